//! Files and folders.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::{FileExt, MetadataExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, ptr, thread};

use memmap2::{MmapMut, MmapOptions};
pub use tempfile::tempfile as memory_file;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_COMPRESSED, FILE_ATTRIBUTE_SPARSE_FILE, FILE_REMOTE_PROTOCOL_INFO, FILE_STANDARD_INFO,
    FILE_TYPE_DISK, FileRemoteProtocolInfo, FileStandardInfo, GetFileInformationByHandleEx, GetFileType,
    GetVolumeInformationByHandleW,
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

/// Windows does not promise that `ReadFile` sees what was stored in a mapping. Two mappings of a local file do agree.
/// It is mapped only for the copy, since a mapped file cannot be deleted.
pub fn read_mapped(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    if !buffer.is_empty() {
        let map = MmapOptions::new().offset(offset).len(buffer.len()).map_raw_read_only(file)?;
        // SAFETY: the mapping has that many bytes. Those that change meanwhile fail their checksum.
        unsafe { map.as_ptr().copy_to_nonoverlapping(buffer.as_mut_ptr(), buffer.len()) };
    }
    Ok(())
}

/// A write to anything else waits for a reader.
pub fn is_on_disk(file: &impl AsRawHandle) -> bool {
    // SAFETY: it takes any handle.
    unsafe { GetFileType(file.as_raw_handle()) == FILE_TYPE_DISK }
}

/// Gives the file `size` bytes and maps them, such that no store can fault for want of room.
pub fn map_reserved(file: &File, size: usize) -> io::Result<MmapMut> {
    if !is_written_in_place(file) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // Under Wine, a length alone reserves nothing.
    io::copy(&mut io::repeat(0).take(size as u64), &mut BufWriter::with_capacity(256 << 10, file))?;
    if file.metadata()?.len() != size as u64 {
        return Err(io::ErrorKind::StorageFull.into());
    }
    // SAFETY: the file is new and ours, and nobody else writes to it or cuts it short.
    unsafe { MmapMut::map_mut(file) }
}

/// On another machine, on ReFS, or in a compressed file, a store may need room that is not there.
fn is_written_in_place(file: &File) -> bool {
    let (handle, none) = (file.as_raw_handle(), ptr::null_mut());
    let (mut system, mut protocol) = ([0; 16], FILE_REMOTE_PROTOCOL_INFO::default());
    // SAFETY: each pointer is null, or to a local of the size that is named.
    let is_remote = unsafe {
        GetVolumeInformationByHandleW(
            handle,
            ptr::null_mut(),
            0,
            none,
            none,
            none,
            system.as_mut_ptr(),
            system.len() as u32,
        );
        GetFileInformationByHandleEx(
            handle,
            FileRemoteProtocolInfo,
            (&raw mut protocol).cast(),
            size_of_val(&protocol) as u32,
        ) != 0
    };
    let is_plain = |it: fs::Metadata| {
        it.file_attributes() & (FILE_ATTRIBUTE_COMPRESSED | FILE_ATTRIBUTE_SPARSE_FILE) == 0
    };
    String::from_utf16_lossy(&system).starts_with("NTFS\0")
        && !is_remote
        && file.metadata().is_ok_and(is_plain)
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

pub fn write_to_stderr(text: &str) -> io::Result<()> {
    io::stderr().write_all(text.as_bytes())
}

/// Windows brings a file's name to the disk with the file.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}
