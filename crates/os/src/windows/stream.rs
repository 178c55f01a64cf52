//! A named pipe that behaves as a Unix socket does: one thread may read while another writes or shuts it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, FALSE, HANDLE, TRUE, WAIT_TIMEOUT};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForSingleObject};
use windows_sys::core::BOOL;

use super::{checked, owned, wide};
use crate::sync::Mutex;

/// The game's first message fits, so it can be sent before its reader has started.
const BUFFER_SIZE: u32 = 256 << 10;

pub struct Stream(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    /// `None` once it is shut.
    pipe: Option<Arc<OwnedHandle>>,
    read_timeout: Option<Duration>,
    write_timeout: Option<Duration>,
}

impl From<OwnedHandle> for Stream {
    fn from(pipe: OwnedHandle) -> Self {
        Self(Arc::new(Mutex::new(Shared { pipe: Some(pipe.into()), ..Shared::default() })))
    }
}

impl Stream {
    pub fn pair() -> io::Result<(Self, Self)> {
        let name = format!(r"\\.\pipe\spvguard-{:016x}", RandomState::new().hash_one(std::process::id()));
        let mode = PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
        // SAFETY: the name ends in a zero, and the new handle has no other owner.
        let first = unsafe {
            owned(CreateNamedPipeW(
                wide(&name).as_ptr(),
                mode,
                PIPE_REJECT_REMOTE_CLIENTS,
                1,
                BUFFER_SIZE,
                BUFFER_SIZE,
                0,
                ptr::null(),
            ))
        }?;
        // The pipe takes one client, so this fails if another came first.
        let second = File::options().read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED).open(name)?;
        Ok((first.into(), OwnedHandle::from(second).into()))
    }

    pub(super) fn into_handle(self) -> io::Result<OwnedHandle> {
        self.0.lock().pipe.as_ref().ok_or(io::ErrorKind::BrokenPipe)?.try_clone()
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self(self.0.clone()))
    }

    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.lock().read_timeout = timeout;
        Ok(())
    }

    pub fn set_write_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.lock().write_timeout = timeout;
        Ok(())
    }

    /// Both ways. The handle closes as the last transfer ends.
    pub fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        if let Some(pipe) = self.0.lock().pipe.take() {
            // SAFETY: the handle is open, and null stands for all of its transfers.
            unsafe { CancelIoEx(pipe.as_raw_handle(), ptr::null()) };
        }
        Ok(())
    }

    /// `start` runs under the lock, so that `shutdown` either prevents the transfer or cancels it.
    fn transfer(
        &self,
        timeout: impl FnOnce(&Shared) -> Option<Duration>,
        start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<usize> {
        let shared = self.0.lock();
        let (pipe, timeout) = (shared.pipe.clone().ok_or(io::ErrorKind::BrokenPipe)?, timeout(&shared));
        let (pipe, timeout) = (pipe.as_raw_handle(), timeout.map_or(INFINITE, |it| it.as_millis() as u32));
        // SAFETY: the handles stay open, and this does not return before the system is done with `state`.
        unsafe {
            let event = owned(CreateEventW(ptr::null(), TRUE, FALSE, ptr::null()))?;
            let (mut state, mut count) =
                (OVERLAPPED { hEvent: event.as_raw_handle(), ..Default::default() }, 0);
            let state = &raw mut state;
            match checked(start(pipe, state)) {
                Err(error) if error.raw_os_error() != Some(ERROR_IO_PENDING.cast_signed()) => {
                    return Err(error);
                }
                _ => drop(shared),
            }
            let is_late = WaitForSingleObject(event.as_raw_handle(), timeout) == WAIT_TIMEOUT;
            if is_late {
                CancelIoEx(pipe, state);
            }
            match checked(GetOverlappedResult(pipe, state, &mut count, TRUE)) {
                Err(_) if is_late => Err(io::ErrorKind::WouldBlock.into()),
                outcome => outcome.map(|()| count as usize),
            }
        }
    }
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(BUFFER_SIZE as usize) as u32;
        // SAFETY: the buffer has that length, and outlives the transfer.
        let start =
            |pipe, state| unsafe { ReadFile(pipe, buffer.as_mut_ptr(), length, ptr::null_mut(), state) };
        self.transfer(|it| it.read_timeout, start)
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(BUFFER_SIZE as usize) as u32;
        // SAFETY: the bytes have that length, and outlive the transfer.
        let start = |pipe, state| unsafe { WriteFile(pipe, bytes.as_ptr(), length, ptr::null_mut(), state) };
        self.transfer(|it| it.write_timeout, start)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
