//! Files and folders.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, ptr, thread};

use memmap2::MmapMut;
pub use tempfile::tempfile as memory_file;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_STANDARD_INFO, FileStandardInfo, GetFileInformationByHandleEx,
};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW,
    GetModuleHandleExW,
};

use super::checked;

/// It is the user's own.
pub fn scratch_folder() -> PathBuf {
    std::env::temp_dir()
}

pub fn is_lost_with_container(_: &Path) -> bool {
    false
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn create_new(path: &Path, _is_executable: bool) -> io::Result<File> {
    File::create_new(path)
}

pub fn is_own_folder(path: &Path) -> bool {
    path.is_dir()
}

pub fn is_program(path: &Path) -> bool {
    path.is_file()
}

/// A reader or a virus scanner may hold the old file for a moment, and a running program for good.
pub fn replace_file(draft: impl AsRef<Path>, path: impl AsRef<Path>) -> io::Result<()> {
    for _ in 0..5 {
        match fs::rename(&draft, &path) {
            Err(_) if path.as_ref().is_file() => thread::sleep(Duration::from_millis(20)),
            outcome => return outcome,
        }
    }
    remove_program(&path).and_then(|()| fs::rename(&draft, &path))
}

/// One that is running cannot be deleted, but it can be moved among the temporary files.
pub fn remove_program(path: impl AsRef<Path>) -> io::Result<()> {
    let move_aside =
        || tempfile::Builder::new().prefix("spvguard-old-").make(|aside| fs::rename(&path, aside));
    fs::remove_file(&path).or_else(|error| move_aside().map(drop).map_err(|_| error))
}

pub fn is_deleted(file: &File) -> bool {
    let mut info = FILE_STANDARD_INFO::default();
    // SAFETY: the pointer is to a local of the class and the size that are named.
    let is_known = unsafe {
        GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileStandardInfo,
            (&raw mut info).cast(),
            size_of_val(&info) as u32,
        )
    };
    is_known != 0 && (info.DeletePending != 0 || info.NumberOfLinks == 0)
}

pub fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    // A read of a file on disk is only short at its end.
    let is_whole = file.seek_read(buffer, offset)? == buffer.len();
    is_whole.then_some(()).ok_or(io::ErrorKind::UnexpectedEof.into())
}

/// Windows does not promise that `ReadFile` sees what was stored in a mapping.
pub fn map_reserved(_: &File, _size: usize) -> io::Result<MmapMut> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Keeps the library that has this code loaded until the process ends.
pub fn pin_library() -> Option<HMODULE> {
    let (flags, mut module) =
        (GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, ptr::null_mut());
    // SAFETY: with these flags the name is taken as an address, and not read.
    checked(unsafe { GetModuleHandleExW(flags, pin_library as *const u16, &mut module) })
        .ok()
        .map(|()| module)
}

/// The file that this code was loaded from.
pub fn library_path() -> Option<PathBuf> {
    let mut name = vec![0; 1 << 15];
    // SAFETY: the buffer has the length that is named.
    let length = unsafe { GetModuleFileNameW(pin_library()?, name.as_mut_ptr(), name.len() as u32) };
    Some(OsString::from_wide(&name[..length as usize]).into())
}
