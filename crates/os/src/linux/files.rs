//! Folders, mapped files and locks.

use std::ffi::{CStr, OsStr, c_void};
use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{io, mem};

use memmap2::{Advice, MmapMut};
use rustix::fs::{FallocateFlags, MemfdFlags};

use super::checked;

pub use std::fs::{remove_file as remove_program, rename as replace_file};

/// In memory, so that it still has room when the disk has none.
pub fn scratch_folder() -> PathBuf {
    "/dev/shm".into()
}

/// Steam's container and Flatpak have a root in memory, on which they mount the folders that they share.
pub fn is_lost_with_container(folder: &Path) -> bool {
    let device = |path: &Path| Some(fs::metadata(path).ok()?.dev());
    let is_on_root = folder.ancestors().find_map(device) == device("/".as_ref());
    is_on_root && File::open("/").and_then(|root| file_system(&root)).is_ok_and(|it| it == libc::TMPFS_MAGIC)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

pub fn create_new(path: &Path, is_executable: bool) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(if is_executable { 0o755 } else { 0o644 }).open(path)
}

/// Anyone can make a folder of any name in the scratch folder.
pub fn is_own_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|it| it.is_dir() && it.uid() == rustix::process::geteuid().as_raw())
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

/// For a file that another process stores into through a mapping. A read sees those stores here.
pub use read_at as read_mapped;

/// A write to anything else waits for a reader.
pub fn is_on_disk(file: &impl AsFd) -> bool {
    file.as_fd().try_clone_to_owned().and_then(|it| File::from(it).metadata()).is_ok_and(|it| it.is_file())
}

/// Gives the file `size` bytes and maps them, such that no store can fault for want of room.
pub fn map_reserved(file: &File, size: usize) -> io::Result<MmapMut> {
    // Where each write takes new blocks (btrfs, ZFS), a full disk raises SIGBUS even in reserved space.
    let in_place =
        [libc::EXT4_SUPER_MAGIC, libc::XFS_SUPER_MAGIC, libc::TMPFS_MAGIC, libc::OVERLAYFS_SUPER_MAGIC];
    if !in_place.contains(&file_system(file)?) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    rustix::fs::fallocate(file, FallocateFlags::empty(), 0, size as u64)?;
    // SAFETY: the file is new and ours, and nobody else writes to it or cuts it short.
    let map = unsafe { MmapMut::map_mut(file) }?;
    map.advise(Advice::DontFork)?;
    Ok(map)
}

fn file_system(file: &File) -> io::Result<libc::c_long> {
    // SAFETY: zeros are a valid `statfs64`, which the call fills in.
    unsafe {
        let mut system: libc::statfs64 = mem::zeroed();
        checked(libc::fstatfs64(file.as_raw_fd(), &mut system))?;
        Ok(system.f_type)
    }
}

/// A file with no name, on no disk.
pub fn memory_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create(c"spvguard", MemfdFlags::CLOEXEC)?.into())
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

/// The standard library's stderr has a lock, which a thread that waits for a reader holds through a fork.
pub fn write_to_stderr(text: &str) -> io::Result<()> {
    // SAFETY: the file is never dropped, and a write to a descriptor that is closed only fails.
    ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) }).write_all(text.as_bytes())
}

/// Brings the folder's list of files to the disk.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
