//! Processes that take nothing from the game, and show no window.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::{env, ptr};

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, TRUE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::OutputDebugStringW;
use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
    CreateProcessW, DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT,
    InitializeProcThreadAttributeList, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROCESS_INFORMATION,
    STARTF_FORCEOFFFEEDBACK, STARTF_USESTDHANDLES, STARTUPINFOEXW, UpdateProcThreadAttribute,
};
use windows_sys::core::BOOL;

use super::{Stream, checked, owned, wide};

/// A process is not told of its children here.
pub fn run_in_cloned_process<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    work()
}

pub fn clean_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.creation_flags(CREATE_NO_WINDOW);
    command
}

pub fn own_command() -> Command {
    Command::new(env::current_exe().unwrap_or_default())
}

/// Makes a stream the command's standard input, and gives its other end.
pub fn connect(command: &mut Command) -> io::Result<Stream> {
    let (ours, theirs) = Stream::pair()?;
    command.stdin(theirs.into_handle()?).stdout(Stdio::null());
    Ok(ours)
}

/// The other end of `connect`.
pub fn connection() -> io::Result<Stream> {
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}

/// `line` becomes the program's `connection`. `Command` would hand it every inheritable handle of the game's.
pub fn spawn_detached(program: &Path, arguments: &[&str], line: Stream) -> io::Result<()> {
    let nowhere = || File::options().write(true).open("NUL").map(OwnedHandle::from);
    let log = io::stderr().as_handle().try_clone_to_owned().ok().filter(|it| !it.as_raw_handle().is_null());
    let streams = [line.into_handle()?, nowhere()?, log.map_or_else(nowhere, Ok)?];
    // Only a process that shares a console can write to it. A group of its own keeps Ctrl-C away.
    let console = if io::stderr().is_terminal() { CREATE_NEW_PROCESS_GROUP } else { CREATE_NO_WINDOW };
    let flags = console | BELOW_NORMAL_PRIORITY_CLASS;
    // A launcher may end the game's whole job, and may forbid leaving it.
    create_process(program, arguments, &streams, flags | CREATE_BREAKAWAY_FROM_JOB)
        .or_else(|_| create_process(program, arguments, &streams, flags))
}

/// The arguments are plain words.
fn create_process(
    program: &Path,
    arguments: &[&str],
    streams: &[OwnedHandle; 3],
    flags: u32,
) -> io::Result<()> {
    let handles: [HANDLE; 3] = streams.each_ref().map(AsRawHandle::as_raw_handle);
    let mut words = wide(format!("spvguard {}", arguments.join(" ")));
    let (mut startup, mut created, mut size) = (STARTUPINFOEXW::default(), PROCESS_INFORMATION::default(), 0);
    let plain = &mut startup.StartupInfo;
    (plain.cb, plain.dwFlags) =
        (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK);
    [plain.hStdInput, plain.hStdOutput, plain.hStdError] = handles;
    // SAFETY: the handles are open, the list has the size that the first call asks for, and all that
    // it points to outlives it. The two new handles have no other owner.
    unsafe {
        handles.iter().try_for_each(|it| {
            checked(SetHandleInformation(*it, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))
        })?;
        InitializeProcThreadAttributeList(ptr::null_mut(), 1, 0, &mut size);
        let mut memory = vec![0u64; size.div_ceil(size_of::<u64>())];
        let (list, attribute) = (memory.as_mut_ptr().cast(), PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize);
        checked(InitializeProcThreadAttributeList(list, 1, 0, &mut size))?;
        startup.lpAttributeList = list;
        let (value, length) = (handles.as_ptr().cast(), size_of_val(&handles));
        let outcome = checked(UpdateProcThreadAttribute(
            list,
            0,
            attribute,
            value,
            length,
            ptr::null_mut(),
            ptr::null(),
        ))
        .and_then(|()| {
            checked(CreateProcessW(
                wide(program).as_ptr(),
                words.as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                TRUE,
                flags | EXTENDED_STARTUPINFO_PRESENT,
                ptr::null(),
                ptr::null(),
                (&raw const startup).cast(),
                &mut created,
            ))
        });
        DeleteProcThreadAttributeList(list);
        outcome.map(|()| drop([owned(created.hThread), owned(created.hProcess)]))
    }
}

/// Lets go of the game's folder, and keeps what `spawn_detached` handed over from our own children.
///
/// # Safety
/// It has no condition here, and is `unsafe` as on Linux.
pub unsafe fn leave_the_game() {
    for handle in [io::stdin().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it takes only numbers.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    _ = env::set_current_dir(env::temp_dir());
}

/// `cmd` looks in the working folder first, and `Command` does not.
pub fn command_as_typed(program: &OsStr) -> Command {
    let here = Path::new(".").join(program);
    let found = [here.with_extension("exe"), here].into_iter().rfind(|it| it.is_file());
    Command::new(found.as_deref().map_or(program, Path::as_os_str))
}

/// Waits for the program. The console sends Ctrl-C to both of us, and we stay for the summary.
pub fn run_in_our_place(command: &mut Command) -> io::Result<ExitStatus> {
    // Ignoring it instead would be inherited.
    extern "system" fn stay(_event: u32) -> BOOL {
        TRUE
    }
    // SAFETY: the handler does nothing.
    unsafe { SetConsoleCtrlHandler(Some(stay), TRUE) };
    command.status()
}

/// An `ExitCode` holds only a byte, so this does not return.
pub fn end_like(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}

pub fn program_name() -> Option<String> {
    Some(env::current_exe().ok()?.file_name()?.to_string_lossy().into())
}

pub fn process_group() -> Option<String> {
    None
}

pub fn tell_debugger(text: &str) {
    // SAFETY: the text ends in a zero, and outlives the call.
    unsafe { OutputDebugStringW(wide(text).as_ptr()) }
}

/// Has a thread call `handle` when Ctrl-C or the like arrives. If that gives true, the process ends.
pub fn on_interrupt(handle: fn() -> bool) -> io::Result<()> {
    static HANDLE: std::sync::OnceLock<fn() -> bool> = std::sync::OnceLock::new();
    /// An event that is not taken goes on to the handler that ends the process.
    extern "system" fn take_event(_: u32) -> windows_sys::core::BOOL {
        HANDLE.get().is_some_and(|handle| !handle()).into()
    }
    _ = HANDLE.set(handle);
    // SAFETY: the handler is a function of this program.
    checked(unsafe { windows_sys::Win32::System::Console::SetConsoleCtrlHandler(Some(take_event), 1) })
}
