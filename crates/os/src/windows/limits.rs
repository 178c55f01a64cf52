//! Limits of time and memory on the processes that run SPIRV-Tools.

use std::os::windows::io::AsRawHandle;
use std::process::{Child, ExitStatus};
use std::sync::OnceLock;
use std::time::Duration;
use std::{ptr, thread};

use windows_sys::Win32::Foundation::{ERROR_TIMEOUT, FILETIME};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes, TerminateProcess};

use super::owned;
use crate::sync::Mutex;

/// The process shows no crash dialog either: its crash is expected, and we keep the shader.
pub fn limit_memory(child: &Child, bytes: u64) {
    let mut limits =
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION { ProcessMemoryLimit: bytes as usize, ..Default::default() };
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: the handles are open, and the pointer is to a local of the class and the size that are named.
    // The job lasts as long as its process, without our handle.
    unsafe {
        let Ok(job) = owned(CreateJobObjectW(ptr::null(), ptr::null())) else { return };
        let (job, size) = (job.as_raw_handle(), size_of_val(&limits) as u32);
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size);
        AssignProcessToJobObject(job, child.as_raw_handle());
    }
}

/// Ends this process once it has computed for that much longer. Time spent waiting for a busy
/// machine does not count.
pub fn limit_own_time(limit: Duration) {
    static DEADLINE: Mutex<Duration> = Mutex::new(Duration::MAX);
    static WATCHING: OnceLock<()> = OnceLock::new();
    *DEADLINE.lock() = time_computed() + limit;
    WATCHING.get_or_init(|| {
        // Wine needs this to keep its debugger away.
        super::report_own_crash();
        thread::spawn(|| {
            while time_computed() < *DEADLINE.lock() {
                thread::sleep(Duration::from_millis(250));
            }
            // SAFETY: it takes only numbers.
            unsafe { TerminateProcess(GetCurrentProcess(), ERROR_TIMEOUT) }
        });
    });
}

/// Whether `limit_own_time` ended the process.
pub fn ran_out_of_time(status: ExitStatus) -> bool {
    status.code() == Some(ERROR_TIMEOUT.cast_signed())
}

fn time_computed() -> Duration {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the pointers are to locals.
    unsafe { GetProcessTimes(GetCurrentProcess(), &mut created, &mut exited, &mut kernel, &mut user) };
    Duration::from_nanos(100 * (u64::from(user.dwHighDateTime) << 32 | u64::from(user.dwLowDateTime)))
}
