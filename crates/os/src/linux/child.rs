//! A program that runs as if we were not in between.

use std::ffi::OsStr;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::{io, mem, ptr};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

pub fn command_as_typed(program: &OsStr) -> Command {
    Command::new(program)
}

/// Waits for the program, and passes on the signals that others send us meanwhile. Call it with one thread.
pub fn run_in_our_place(command: &mut Command) -> io::Result<ExitStatus> {
    // SAFETY: zeros are an empty set and a valid `siginfo_t`, and every pointer is to a local. Between
    // fork and exec only two calls are made, both safe there. The child is not reaped before `kill`.
    unsafe {
        let (mut awaited, mut before) = (mem::zeroed(), mem::zeroed());
        for signal in [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
            libc::sigaddset(&mut awaited, signal);
        }
        let on_child = libc::signal(SIGCHLD, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_BLOCK, &awaited, &mut before);
        let unblock = move || _ = libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        command.pre_exec(move || {
            libc::signal(SIGCHLD, on_child);
            unblock();
            Ok(())
        });
        let mut child = command.spawn()?;
        loop {
            let mut info: libc::siginfo_t = mem::zeroed();
            let signal = libc::sigwaitinfo(&awaited, &mut info);
            if let Some(status) = child.try_wait()? {
                // One that went to the whole group must not end us before the summary.
                while libc::sigtimedwait(&awaited, ptr::null_mut(), &mem::zeroed()) > 0 {}
                unblock();
                return Ok(status);
            }
            // A terminal signals the program itself. Only a hang-up goes to the session's leader alone.
            let is_ours_alone = info.si_code != libc::SI_KERNEL || signal == SIGHUP;
            if signal > 0 && signal != SIGCHLD && is_ours_alone {
                libc::kill(child.id().cast_signed(), signal);
            }
        }
    }
}

/// Ends as that program did. For a signal, this does not return.
pub fn end_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // SAFETY: the pointer is to a local. The core file is the program's, and ours would replace it.
        unsafe {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::signal(signal, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
            libc::raise(signal);
        }
    }
    ExitCode::from(status.code().unwrap_or(1) as u8)
}

/// Has a thread call `handle` when Ctrl-C or the like arrives. If that gives true, the process ends of the signal.
/// Call it with one thread.
pub fn on_interrupt(handle: fn() -> bool) -> io::Result<()> {
    // SAFETY: zeros are an empty set and a valid `sigaction`, and every pointer is to a local.
    unsafe {
        let mut awaited = mem::zeroed();
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            // Under `nohup`, or in a script's background, it stays ignored.
            if action.sa_sigaction != libc::SIG_IGN {
                libc::sigaddset(&mut awaited, signal);
            }
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &awaited, ptr::null_mut());
        let wait = move || loop {
            let signal = libc::sigwaitinfo(&awaited, ptr::null_mut());
            if signal > 0 && handle() {
                end_like(ExitStatus::from_raw(signal));
            }
        };
        crate::spawn_thread("interrupts", wait).map(drop)
    }
}
