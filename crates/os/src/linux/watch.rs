//! How a process ended that is not our child.

use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{fs, mem};

use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::checked;

pub struct Watched {
    pid: u32,
    /// Stays with the process when its number is given to another.
    handle: OwnedFd,
}

impl Watched {
    pub fn open(pid: u32) -> Option<Self> {
        Some(Self {
            pid,
            handle: pidfd_open(Pid::from_raw(pid.try_into().ok()?)?, PidfdFlags::empty()).ok()?,
        })
    }

    /// For a process that has closed its files. One that went on as another program gives success.
    pub fn status(&self) -> Option<ExitStatus> {
        self.before_reaping().or_else(|| self.after_reaping()).map(ExitStatus::from_raw)
    }

    fn before_reaping(&self) -> Option<i32> {
        // proc_pid_stat(5) numbers its fields from 1, and the second is the name in brackets.
        const EXIT_CODE_AFTER_NAME: usize = 52 - 3;
        let stat = fs::read(format!("/proc/{}/stat", self.pid)).ok()?;
        // SAFETY: signal 0 only asks whether the process is still there, and needs no `siginfo`.
        checked(unsafe { libc::syscall(libc::SYS_pidfd_send_signal, self.handle.as_raw_fd(), 0, 0usize, 0) })
            .ok()?;
        String::from_utf8_lossy(&stat)
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(EXIT_CODE_AFTER_NAME)?
            .parse()
            .ok()
    }

    /// Linux keeps it from 6.15 on.
    fn after_reaping(&self) -> Option<i32> {
        let wanted = u64::from(libc::PIDFD_INFO_EXIT);
        // SAFETY: zeros are a valid `pidfd_info`, which is what this request fills in.
        unsafe {
            let mut info: libc::pidfd_info = mem::zeroed();
            info.mask = wanted;
            checked(libc::ioctl(self.handle.as_raw_fd(), libc::PIDFD_GET_INFO, &mut info)).ok()?;
            (info.mask & wanted != 0).then_some(info.exit_code)
        }
    }
}
