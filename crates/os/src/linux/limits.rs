//! Limits of time and memory on the processes that run SPIRV-Tools.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::Duration;
use std::{mem, ptr};

use rustix::process::{Pid, Resource, Rlimit, prlimit};

/// The process leaves no core file either: its crash is expected, and we keep the shader.
pub fn limit_memory(child: &Child, bytes: u64) {
    for (resource, limit) in [(Resource::As, Some(bytes)), (Resource::Core, Some(0))] {
        _ = prlimit(Some(Pid::from_child(child)), resource, Rlimit { current: limit, maximum: limit });
    }
}

/// Ends this process once it has computed for that much longer. Waiting for a busy machine, or for
/// the kernel to find memory, does not count.
pub fn limit_own_time(limit: Duration) {
    // SAFETY: zeros are an empty set and a stopped timer, and every pointer is to a local.
    unsafe {
        let (mut timer, mut only): (libc::itimerval, _) = (mem::zeroed(), mem::zeroed());
        libc::sigaddset(&mut only, libc::SIGVTALRM);
        libc::signal(libc::SIGVTALRM, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, ptr::null_mut());
        timer.it_value.tv_sec = limit.as_secs() as libc::time_t;
        libc::setitimer(libc::ITIMER_VIRTUAL, &timer, ptr::null_mut());
    }
}

/// Whether `limit_own_time` ended the process.
pub fn ran_out_of_time(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGVTALRM)
}
