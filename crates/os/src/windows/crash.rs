//! A process of ours that a driver may take down. Its frames are not reported here.

use std::os::windows::io::AsRawHandle;
use std::process::Child;

use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};

pub use super::cause_of_death as crash_name;
use super::checked;

/// The exit status names the exception, and no dialog is shown.
pub fn report_own_crash() {
    // SAFETY: it takes only numbers.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

pub fn abort(child: &mut Child) {
    _ = child.kill();
}

/// In bytes.
pub fn resident_memory(child: &Child) -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    // SAFETY: the handle is open, and the pointer is to a local of the size that is named.
    checked(unsafe {
        K32GetProcessMemoryInfo(child.as_raw_handle(), &mut counters, size_of_val(&counters) as u32)
    })
    .ok()?;
    Some(counters.WorkingSetSize as u64)
}

/// Ctrl-C reaches every process of a console.
pub fn end_with_parent() {}

/// False for a process that exited, or that Ctrl-C ended.
pub fn has_crashed(status: std::process::ExitStatus) -> bool {
    crash_name(status).is_some()
        && status.code() != Some(windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT)
}
