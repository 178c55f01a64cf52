//! Where a process of ours was when a driver took it down. Never for a game's process, whose signals are its own.

use std::ffi::{CStr, c_int, c_void};
use std::io::{Cursor, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::{fs, mem, ptr};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
use rustix::process::{Pid, Signal};

use crate::FRAME_MARK;

const MOST_FRAMES: usize = 48;
const CRASHES: [(c_int, &str); 6] = [
    (SIGABRT, "SIGABRT"),
    (SIGBUS, "SIGBUS"),
    (SIGFPE, "SIGFPE"),
    (SIGILL, "SIGILL"),
    (SIGSEGV, "SIGSEGV"),
    (SIGTRAP, "SIGTRAP"),
];

/// From here on, a crash writes a line for each frame to stderr: `FRAME_MARK`, the offset in hexadecimal, and the
/// file. The process still dies of its signal, and leaves no core file.
pub fn report_own_crash() {
    // A stack that has overflowed has no room for the handler.
    let stack = Vec::leak(vec![0u8; 1 << 18]);
    // SAFETY: the stack is never freed, zeros are a valid `sigaction`, and every other pointer is to a local.
    unsafe {
        // The first call loads the unwinder, which a handler must not do.
        libc::backtrace(&mut ptr::null_mut(), 1);
        libc::setrlimit(libc::RLIMIT_CORE, &mem::zeroed());
        libc::sigaltstack(
            &libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() },
            ptr::null_mut(),
        );
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = write_frames as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        for (signal, _) in CRASHES {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// It allocates nothing, since the heap may be what is broken.
extern "C" fn write_frames(signal: c_int) {
    let mut addresses = [ptr::null_mut::<c_void>(); MOST_FRAMES];
    // SAFETY: the array has that much room. Zeros are a valid `Dl_info`, and its name is null or a C string.
    unsafe {
        let place_of = |address| {
            let mut place: libc::Dl_info = mem::zeroed();
            libc::dladdr(address, &mut place);
            place
        };
        let ours = place_of(write_frames as *const c_void).dli_fbase;
        let count = libc::backtrace(addresses.as_mut_ptr(), MOST_FRAMES as c_int);
        let places = addresses[..count as usize].iter().map(|it| (it.addr(), place_of(*it)));
        // After the handler comes the kernel's way back from it.
        for (address, place) in places.skip_while(|it| it.1.dli_fbase == ours).skip(1) {
            if place.dli_fbase != ours && !place.dli_fname.is_null() {
                let mut line = Cursor::new([0; 1024]);
                _ = write!(line, "\n{FRAME_MARK}{:x} ", address - place.dli_fbase.addr());
                _ = line.write_all(CStr::from_ptr(place.dli_fname).to_bytes());
                libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize);
            }
        }
        libc::raise(signal);
    }
}

/// Such as "SIGSEGV". `None` for a process that exited.
pub fn crash_name(status: ExitStatus) -> Option<String> {
    let known = CRASHES.iter().find(|it| status.signal() == Some(it.0));
    known.map(|it| it.1.into()).or_else(|| super::cause_of_death(status))
}

/// False for a process that exited, or that a signal from outside ended.
pub fn has_crashed(status: ExitStatus) -> bool {
    CRASHES.iter().any(|it| status.signal() == Some(it.0))
}

/// Has a child that reports its own crash say where it is, and end.
pub fn abort(child: &mut Child) {
    _ = rustix::process::kill_process(Pid::from_child(child), Signal::ABORT);
}

/// In bytes. Drivers reserve far more addresses than they use, so a limit on those would stop them.
pub fn resident_memory(child: &Child) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let line = status.lines().find_map(|it| it.strip_prefix("VmRSS:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// A child that hangs would otherwise outlive us. It ends with the thread that started it.
pub fn end_with_parent() {
    _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
}
