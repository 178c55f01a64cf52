//! Processes that the game never learns of.

use std::ffi::{CStr, c_int, c_void};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::{fs, io, mem, ptr};

use memmap2::MmapMut;

use super::{Stream, checked, with_signals_blocked};

/// Runs `work` in a go-between process that shares our memory, while the calling thread sleeps.
/// Its children are not the game's, and its own end raises no SIGCHLD and answers no `wait`.
/// `fork` would run the game's fork handlers and copy its page tables.
pub fn run_in_cloned_process<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    const STACK_SIZE: usize = 1 << 20;

    extern "C" fn enter(task: *mut c_void) -> c_int {
        // SAFETY: the go-between has its own handlers. `task` is the closure below, whose owner sleeps.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            (*task.cast::<&mut dyn FnMut()>())();
        }
        0
    }

    let (mut work, mut outcome) = (Some(work), None);
    let mut task: &mut dyn FnMut() =
        &mut || outcome = work.take().and_then(|it| catch_unwind(AssertUnwindSafe(it)).ok());
    let mut stack = MmapMut::map_anon(STACK_SIZE)?;
    // SAFETY: with CLONE_VFORK this thread sleeps until the go-between ends, so the stack, the task
    // and this thread's locals outlive it and have one user at a time.
    with_signals_blocked(|| unsafe {
        let (flags, top) =
            (libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES, stack.as_mut_ptr_range().end);
        let child = checked(libc::clone(enter, top.cast(), flags, (&raw mut task).cast()))?;
        libc::waitpid(child, ptr::null_mut(), libc::__WCLONE);
        io::Result::Ok(())
    })?;
    outcome.unwrap_or_else(|| Err(io::Error::other("the process that starts it ended early")))
}

/// A command with none of the game's preloads, layers or library paths.
pub fn clean_command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

/// Makes a stream the command's standard input, and gives its other end.
pub fn connect(command: &mut Command) -> io::Result<Stream> {
    let (ours, theirs) = Stream::pair()?;
    command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
    Ok(ours)
}

/// The other end of `connect`.
pub fn connection() -> io::Result<Stream> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Ctrl-C and `timeout` signal the game's whole group, so the program gets one of its own.
/// `line` becomes its `connection`.
pub fn spawn_detached(program: &Path, arguments: &[&str], line: Stream) -> io::Result<()> {
    let mut command = clean_command(program);
    command.args(arguments).stdin(OwnedFd::from(line)).stdout(Stdio::null()).process_group(0);
    run_in_cloned_process(|| command.spawn().map(drop))
}

/// Lets go of what a program started by `spawn_detached` inherited.
///
/// # Safety
/// It closes every descriptor past stderr, so nothing in this process may own one yet.
pub unsafe fn leave_the_game() {
    let names = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<c_int> = names.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    // SAFETY: the caller's promise, and zeros are an empty set of signals.
    unsafe {
        for descriptor in open.into_iter().filter(|it| *it > libc::STDERR_FILENO) {
            libc::close(descriptor);
        }
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::pthread_sigmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
    }
    _ = std::env::set_current_dir("/");
}

/// Such as "signal 11 (Segmentation fault)". `None` for a process that exited.
pub fn cause_of_death(status: ExitStatus) -> Option<String> {
    let signal = status.signal()?;
    // SAFETY: it gives a C string for any number, which is copied before this thread's next call.
    let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy();
    Some(format!("signal {signal} ({name})"))
}

/// This very program, even if its file has been replaced since it started.
pub fn own_command() -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("spvguard");
    command
}

/// The file name of the program that we are in. Wine puts the game's path in place of its own first argument.
pub fn program_name() -> Option<String> {
    let arguments = fs::read("/proc/self/cmdline").unwrap_or_default();
    let arguments = String::from_utf8_lossy(&arguments);
    let first = arguments.split('\0').next().and_then(|it| it.rsplit(['/', '\\']).next());
    let own = || Some(std::env::current_exe().ok()?.file_name()?.to_string_lossy().into());
    first.filter(|it| it.to_lowercase().ends_with(".exe")).map(String::from).or_else(own)
}

/// The same for the processes that one command started, and different after a reboot.
pub fn process_group() -> Option<String> {
    // SAFETY: it takes nothing and cannot fail. In a container the group may be out of sight, or its first process's.
    let group = Some(unsafe { libc::getpgrp() }).filter(|it| *it > 1)?;
    Some(format!("{group} {}", fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?))
}

/// A debugger sees stderr here.
pub fn tell_debugger(_: &str) {}
