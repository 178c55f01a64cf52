//! A program in a process group of its own. For as long as it lives, an interrupt is only noted.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use libc::{SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Job {
    pub child: Child,
    _noting: [Noting; 3],
}

/// A signal, with the handler that it had before.
struct Noting(c_int, sighandler_t);

impl Job {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        extern "C" fn note(_: c_int) {
            IS_INTERRUPTED.store(true, Relaxed);
        }
        // SAFETY: the handler only stores an atomic.
        let noting = [SIGHUP, SIGINT, SIGTERM]
            .map(|it| Noting(it, unsafe { libc::signal(it, note as *const () as sighandler_t) }));
        Ok(Self { child: command.process_group(0).spawn()?, _noting: noting })
    }

    pub fn is_interrupted(&self) -> bool {
        IS_INTERRUPTED.swap(false, Relaxed)
    }

    pub fn kill(&mut self) {
        // SAFETY: the child is not reaped yet, so the group is still its own.
        unsafe { libc::kill(-self.child.id().cast_signed(), libc::SIGKILL) };
    }
}

impl Drop for Noting {
    fn drop(&mut self) {
        // SAFETY: the handler is the one that the signal had.
        unsafe { libc::signal(self.0, self.1) };
    }
}
