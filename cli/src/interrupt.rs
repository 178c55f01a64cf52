//! Ctrl-C leaves nothing behind: temporary files, which hold a game's shaders, all lie in one folder that goes with us.

use std::path::PathBuf;
use std::sync::MutexGuard;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use spvguard_os as os;
use spvguard_os::sync::Mutex;
use tempfile::TempDir;

static TEMPORARY_FOLDER: Mutex<Option<PathBuf>> = Mutex::new(None);
static IS_CAUGHT: AtomicBool = AtomicBool::new(false);
static HAS_COME: AtomicBool = AtomicBool::new(false);

/// Call it with one thread. Where no temporary folder can be made, that shows when one is needed.
pub fn prepare() -> io::Result<Option<TempDir>> {
    let mut known = TEMPORARY_FOLDER.lock();
    os::on_interrupt(take)?;
    let folder = tempfile::Builder::new().prefix("spvguard-").tempdir().ok();
    *known = folder.as_ref().map(|it| it.path().into());
    known.iter().for_each(|it| _ = tempfile::env::override_temp_dir(it));
    Ok(folder)
}

/// An interrupt waits for as long as this lives.
pub fn defer() -> MutexGuard<'static, impl Sized> {
    TEMPORARY_FOLDER.lock()
}

/// The first interrupt from here on only shows in `has_come`.
pub fn catch_next() {
    IS_CAUGHT.store(true, Relaxed);
}

pub fn has_come() -> bool {
    HAS_COME.load(Relaxed)
}

/// Gives whether the process is to end.
fn take() -> bool {
    HAS_COME.store(true, Relaxed);
    if IS_CAUGHT.swap(false, Relaxed) {
        return false;
    }
    let known = TEMPORARY_FOLDER.lock();
    if let Some(folder) = &*known {
        // Other threads may still be writing into it.
        (0..100).find(|_| fs::remove_dir_all(folder).is_ok() || !folder.exists());
    }
    // The lock stays held, so that those threads neither begin a new draft nor say that their files are gone.
    std::mem::forget(known);
    true
}
