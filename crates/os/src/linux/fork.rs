//! A forked child has our memory and our files, but none of our threads.

use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};

const FREE: i32 = -1;

static GENERATION: AtomicU32 = AtomicU32::new(0);
static CLOSED_IN_FORKS: [AtomicI32; 8] = [const { AtomicI32::new(FREE) }; 8];

/// One process in a line of forks.
#[derive(Clone, Copy)]
pub struct Generation(u32);

impl Generation {
    pub fn current() -> Self {
        watch_forks();
        Self(GENERATION.load(Relaxed))
    }

    pub fn is_current(self) -> bool {
        self.0 == GENERATION.load(Relaxed)
    }
}

/// A socket or a lock whose closing tells others that this process is gone.
pub struct ClosedInForks<T: AsRawFd>(T);

impl<T: AsRawFd> ClosedInForks<T> {
    /// A forked child must neither use nor drop it.
    pub fn new(file: T) -> Self {
        watch_forks();
        replace_slot(FREE, file.as_raw_fd());
        Self(file)
    }
}

impl<T: AsRawFd> Deref for ClosedInForks<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: AsRawFd> Drop for ClosedInForks<T> {
    fn drop(&mut self) {
        replace_slot(self.0.as_raw_fd(), FREE);
    }
}

fn replace_slot(old: i32, new: i32) {
    _ = CLOSED_IN_FORKS.iter().any(|slot| slot.compare_exchange(old, new, Relaxed, Relaxed).is_ok());
}

fn watch_forks() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.swap(true, Relaxed) {
        // SAFETY: the handler is safe in a forked child, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, Relaxed);
    for descriptor in CLOSED_IN_FORKS.iter().map(|slot| slot.swap(FREE, Relaxed)).filter(|it| *it != FREE) {
        // SAFETY: its owner belongs to the parent's run, which the child never touches.
        unsafe { libc::close(descriptor) };
    }
}
