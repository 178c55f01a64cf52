//! How a process ended.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;

use windows_sys::Win32::Foundation::{
    FALSE, STATUS_ACCESS_VIOLATION, STATUS_BREAKPOINT, STATUS_CONTROL_C_EXIT, STATUS_HEAP_CORRUPTION,
    STATUS_ILLEGAL_INSTRUCTION, STATUS_STACK_BUFFER_OVERRUN, STATUS_STACK_OVERFLOW,
};
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE,
    WaitForSingleObject,
};

use super::{checked, owned};

pub struct Watched(OwnedHandle);

impl Watched {
    pub fn open(pid: u32) -> Option<Self> {
        // SAFETY: it takes only numbers, and the new handle has no other owner.
        unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE, FALSE, pid)) }
            .ok()
            .map(Self)
    }

    /// For a process that has closed its files. Whoever kills one chooses its code, so only an
    /// exception says how it ended.
    pub fn status(&self) -> Option<ExitStatus> {
        const PATIENCE_MS: u32 = 5000;
        let mut code = 0;
        // SAFETY: the handle is open, and the pointer is to a local.
        unsafe {
            WaitForSingleObject(self.0.as_raw_handle(), PATIENCE_MS);
            checked(GetExitCodeProcess(self.0.as_raw_handle(), &mut code)).ok()?;
        }
        Some(ExitStatus::from_raw(code)).filter(|it| cause_of_death(*it).is_some())
    }
}

/// Such as "exception 0xC0000005 (access violation)". `None` for a process that exited.
pub fn cause_of_death(status: ExitStatus) -> Option<String> {
    const SYSTEM_ERRORS: std::ops::Range<u32> = 0xC000_0000..0xC001_0000;
    const FROM_CPP: i32 = 0xE06D_7363_u32.cast_signed();
    let code = status.code()?;
    let name = match code {
        STATUS_ACCESS_VIOLATION => " (access violation)",
        STATUS_BREAKPOINT => " (breakpoint)",
        STATUS_CONTROL_C_EXIT => " (Ctrl-C)",
        STATUS_HEAP_CORRUPTION => " (heap corruption)",
        STATUS_ILLEGAL_INSTRUCTION => " (illegal instruction)",
        STATUS_STACK_BUFFER_OVERRUN => " (abort)",
        STATUS_STACK_OVERFLOW => " (stack overflow)",
        FROM_CPP => " (C++)",
        _ if SYSTEM_ERRORS.contains(&code.cast_unsigned()) => "",
        _ => return None,
    };
    Some(format!("exception {code:#010X}{name}"))
}
