//! Folders, mapped files and locks.

use std::ffi::{CStr, OsStr, c_void};
use std::fs::{self, DirBuilder, File};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{io, mem};

use memmap2::{Advice, MmapMut};

use super::checked;

/// In memory, so that it still has room when the disk has none.
pub const SCRATCH_FOLDER: &str = "/dev/shm";

/// A variable that names the folder, and where it is below the home folder without one.
pub type UserFolder = (&'static str, &'static str);
pub const STATE_FOLDER: UserFolder = ("XDG_STATE_HOME", ".local/state");
pub const CACHE_FOLDER: UserFolder = ("XDG_CACHE_HOME", ".cache");
pub const DATA_FOLDER: UserFolder = ("XDG_DATA_HOME", ".local/share");

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

pub fn create_new(path: &Path, is_executable: bool) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(if is_executable { 0o755 } else { 0o644 }).open(path)
}

/// Anyone can make a folder of any name in the scratch folder.
pub fn is_own_folder(path: &Path) -> bool {
    // SAFETY: it takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    fs::symlink_metadata(path).is_ok_and(|it| it.is_dir() && it.uid() == user)
}

pub fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

pub fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|it| it.nlink() == 0)
}

pub fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// Gives the file `size` bytes and maps them, such that no store can fault for want of room.
pub fn map_reserved(file: &File, size: usize) -> io::Result<MmapMut> {
    if !overwrites_in_place(file)? {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // SAFETY: it takes only numbers.
    checked(unsafe { libc::fallocate(file.as_raw_fd(), 0, 0, size as libc::off_t) })?;
    // SAFETY: the file is new and ours, and nobody else writes to it or cuts it short.
    let map = unsafe { MmapMut::map_mut(file) }?;
    map.advise(Advice::DontFork)?;
    Ok(map)
}

/// Where each write takes new blocks (btrfs, ZFS), a full disk raises SIGBUS even in reserved space.
fn overwrites_in_place(file: &File) -> io::Result<bool> {
    // SAFETY: zeros are a valid `statfs`, which the call fills in.
    let system = unsafe {
        let mut system: libc::statfs = mem::zeroed();
        checked(libc::fstatfs(file.as_raw_fd(), &mut system))?;
        system.f_type
    };
    Ok([libc::EXT4_SUPER_MAGIC, libc::XFS_SUPER_MAGIC, libc::TMPFS_MAGIC, libc::OVERLAYFS_SUPER_MAGIC]
        .contains(&system))
}

/// A file with no name, on no disk.
pub fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    unsafe { Ok(File::from_raw_fd(checked(libc::memfd_create(c"spvguard".as_ptr(), libc::MFD_CLOEXEC))?)) }
}

/// The file that this code was loaded from, with symlinks resolved.
pub fn library_path() -> Option<PathBuf> {
    // SAFETY: zeros are a valid `Dl_info`. The name, where given, lives as long as this code is loaded.
    let name = unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        libc::dladdr(library_path as *const c_void, &mut info);
        CStr::from_ptr(info.dli_fname.as_ref()?)
    };
    fs::canonicalize(OsStr::from_bytes(name.to_bytes())).ok()
}
