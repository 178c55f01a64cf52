//! Threads and system calls that the game's signal handlers never hear of.

use std::os::unix::thread::JoinHandleExt;
use std::thread::{Builder, JoinHandle};
use std::{io, mem, ptr};

use libc::{c_int, sigset_t};

/// Raised by the thread's own instruction. Blocked, they would kill the process.
const FAULTS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];

/// Raised by a write to a closed pipe, or past the limit on file sizes.
const WRITE_ERRORS: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

const NICENESS: c_int = 10;

/// Runs `work` with signals blocked, and swallows those that its own writes raise.
pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let _shield = Shield::raise();
    work()
}

struct Shield {
    mask: sigset_t,
    pending: sigset_t,
}

impl Shield {
    fn raise() -> Self {
        // SAFETY: zeros are a valid set, and every pointer is to a local.
        unsafe {
            let (mut blocked, mut mask) = (mem::zeroed(), mem::zeroed());
            libc::sigfillset(&mut blocked);
            for signal in FAULTS {
                libc::sigdelset(&mut blocked, signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut mask);
            Self { mask, pending: pending_signals() }
        }
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        let pending = pending_signals();
        // SAFETY: zeros are an empty set and a zero timeout, and every pointer is to a local or a field.
        unsafe {
            for signal in WRITE_ERRORS {
                if libc::sigismember(&pending, signal) > libc::sigismember(&self.pending, signal) {
                    let mut only = mem::zeroed();
                    libc::sigaddset(&mut only, signal);
                    libc::sigtimedwait(&only, ptr::null_mut(), &mem::zeroed());
                }
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask, ptr::null_mut());
        }
    }
}

fn pending_signals() -> sigset_t {
    // SAFETY: zeros are a valid set, which the call fills in.
    unsafe {
        let mut pending = mem::zeroed();
        libc::sigpending(&mut pending);
        pending
    }
}

/// The thread inherits the shield, so no signal meant for the game is delivered to it.
pub(crate) fn start_thread(
    thread: Builder,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    with_signals_blocked(|| thread.spawn(work))
}

/// Exit handlers run while every thread still lives.
pub fn other_threads_are_gone() -> bool {
    false
}

/// For the calling thread, and the threads and processes that it starts from here on.
pub fn lower_priority() {
    // SAFETY: zeros are a valid parameter for this policy, and 0 names the calling thread.
    unsafe {
        // A batch thread never preempts another when it wakes.
        libc::sched_setscheduler(0, libc::SCHED_BATCH, &mem::zeroed());
        let niceness = libc::getpriority(libc::PRIO_PROCESS, 0).max(NICENESS);
        libc::setpriority(libc::PRIO_PROCESS, 0, niceness);
    }
}

/// Lets a thread that cannot be stopped run only when a core is idle.
pub fn abandon(thread: JoinHandle<()>) {
    // SAFETY: the handle keeps the thread's id valid, and zeros are a valid parameter for this policy.
    unsafe { libc::pthread_setschedparam(thread.as_pthread_t(), libc::SCHED_IDLE, &mem::zeroed()) };
}

/// Tells apart the threads that are alive at one time.
pub fn thread_id() -> u64 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::pthread_self() as usize as u64 }
}
