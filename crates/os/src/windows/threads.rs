//! Threads. Windows has neither signals nor forks to guard against.

use std::io;
use std::ops::Deref;
use std::os::windows::io::AsRawHandle;
use std::thread::{Builder, JoinHandle};

use windows_sys::Win32::System::Threading::{
    GetCurrentThread, GetCurrentThreadId, GetThreadPriority, SetThreadPriority, THREAD_PRIORITY_BELOW_NORMAL,
    THREAD_PRIORITY_IDLE, THREAD_PRIORITY_NORMAL,
};

windows_link::link!("ntdll.dll" "system" fn RtlDllShutdownInProgress() -> u8);

pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// A thread does not inherit a low priority by itself.
pub(crate) fn start_thread(
    thread: Builder,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    // SAFETY: these calls take only numbers.
    let priority = unsafe { GetThreadPriority(GetCurrentThread()) }.min(THREAD_PRIORITY_NORMAL);
    thread.spawn(move || {
        set_own_priority(priority);
        work();
    })
}

/// `ExitProcess` ends them wherever they are, with their locks held, and only then tells the libraries.
pub fn other_threads_are_gone() -> bool {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { RtlDllShutdownInProgress() != 0 }
}

/// For the calling thread, and the threads that it starts from here on.
pub fn lower_priority() {
    set_own_priority(THREAD_PRIORITY_BELOW_NORMAL);
}

fn set_own_priority(priority: i32) {
    // SAFETY: these calls take only numbers.
    unsafe { SetThreadPriority(GetCurrentThread(), priority) };
}

/// Lets a thread that cannot be stopped run only when a core is idle.
pub fn abandon(thread: JoinHandle<()>) {
    // SAFETY: the handle is open.
    unsafe { SetThreadPriority(thread.as_raw_handle(), THREAD_PRIORITY_IDLE) };
}

pub fn thread_id() -> u64 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { GetCurrentThreadId() }.into()
}

#[derive(Clone, Copy)]
pub struct Generation;

impl Generation {
    pub fn current() -> Self {
        Self
    }

    pub fn is_current(self) -> bool {
        true
    }
}

pub struct ClosedInForks<T>(T);

impl<T> ClosedInForks<T> {
    pub fn new(file: T) -> Self {
        Self(file)
    }
}

impl<T> Deref for ClosedInForks<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
