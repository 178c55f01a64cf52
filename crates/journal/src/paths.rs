//! The files of a run's journal, and the locks that say who is at work on them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use spvguard_os as os;

pub const CHECKPOINT: &str = "checkpoint";
pub const CHECKPOINT_DRAFT: &str = "checkpoint.draft";
const RESERVE: &str = "summary.room";
const OVERFLOW_PREFIX: &str = "spvguard-";
/// The scratch folder is memory, so a journal waits there for `spvguard report` no longer than this.
const OVERFLOW_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Clone, Debug)]
pub struct JournalPaths {
    /// In the run folder.
    pub(crate) main: PathBuf,
    /// Takes over when the run folder cannot be written.
    pub(crate) overflow: PathBuf,
}

/// Who is at work on a journal. Each holds a lock for as long as it lives.
#[derive(Clone, Copy)]
pub enum LockOwner {
    Game,
    Checker,
}

impl LockOwner {
    fn lock_name(self) -> &'static str {
        match self {
            Self::Game => "game.lock",
            Self::Checker => "checker.lock",
        }
    }
}

impl JournalPaths {
    pub fn of(run_folder: &Path) -> Self {
        let path = run_folder.as_os_str().as_encoded_bytes();
        let overflow = format!("{OVERFLOW_PREFIX}{:016x}", xxhash_rust::xxh3::xxh3_64(path));
        Self { main: run_folder.join("journal"), overflow: os::scratch_folder().join(overflow) }
    }

    /// Those that exist, the later one first.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Path> {
        let overflow = Some(self.overflow.as_path()).filter(|it| os::is_own_folder(it));
        overflow.into_iter().chain(Some(self.main.as_path()).filter(|it| it.is_dir()))
    }

    pub fn exists(&self) -> bool {
        self.folders().next().is_some()
    }

    /// Tells a journal from any other folder of that name.
    pub fn is_begun(&self) -> bool {
        self.main.join(LockOwner::Game.lock_name()).exists() || self.has_records()
    }

    /// Windows may keep listing a deleted file while it is open, but does not open it again.
    pub fn has_records(&self) -> bool {
        let mut files = self.folders().flat_map(fs::read_dir).flatten().flatten();
        let holds_records = |name: &OsStr| name == CHECKPOINT || segment_number(name).is_some();
        files.any(|it| holds_records(&it.file_name()) && File::open(it.path()).is_ok())
    }

    /// A file of the user's stays, and its folder with it.
    pub fn remove(&self) {
        let is_own = |name: &OsStr| {
            let text = name.to_str().unwrap_or_default();
            let locks = [LockOwner::Game, LockOwner::Checker].map(LockOwner::lock_name);
            [CHECKPOINT, CHECKPOINT_DRAFT, RESERVE].iter().chain(&locks).any(|it| *it == text)
                || segment_number(name).is_some()
                || text.strip_suffix(".spare").is_some_and(|it| it.parse::<u64>().is_ok())
        };
        for folder in self.folders().filter(|it| !it.is_symlink()) {
            let files = fs::read_dir(folder).into_iter().flatten().flatten();
            files.filter(|it| is_own(&it.file_name())).for_each(|it| _ = fs::remove_file(it.path()));
            _ = fs::remove_dir(folder);
        }
    }

    /// Holds room for the run's summary on a disk that fills up.
    pub fn reserve(&self) -> PathBuf {
        self.main.join(RESERVE)
    }

    /// The file whose lock says that the owner is at work.
    pub fn lock_file(&self, owner: LockOwner) -> Option<File> {
        lock_file_in(&self.main, owner)
    }

    pub fn is_held_by(&self, owner: LockOwner) -> bool {
        self.folders().any(|folder| is_held_in(folder, owner))
    }

    /// Removes those of any run, since its folder may be gone or out of this process's sight.
    pub fn remove_old_overflows() {
        let is_overflow = |name: &OsStr| {
            name.to_str()
                .and_then(|it| it.strip_prefix(OVERFLOW_PREFIX))
                .is_some_and(|it| it.len() == 16 && u64::from_str_radix(it, 16).is_ok())
        };
        let is_old = |file: &fs::DirEntry| {
            let age = file.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            age.is_some_and(|age| age > OVERFLOW_LIFE)
        };
        for entry in fs::read_dir(os::scratch_folder()).into_iter().flatten().flatten() {
            let folder = entry.path();
            if is_overflow(&entry.file_name())
                && os::is_own_folder(&folder)
                && is_old(&entry)
                && !is_held_in(&folder, LockOwner::Game)
            {
                _ = fs::remove_dir_all(folder);
            }
        }
    }
}

pub fn lock_file_in(folder: &Path, owner: LockOwner) -> Option<File> {
    // Windows locks no file that is open only for appending.
    File::options().create(true).read(true).append(true).open(folder.join(owner.lock_name())).ok()
}

fn is_held_in(folder: &Path, owner: LockOwner) -> bool {
    let file = File::open(folder.join(owner.lock_name()));
    file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

pub fn segment_name(number: u64) -> String {
    format!("{number:08}.segment")
}

pub fn segment_number(name: &OsStr) -> Option<u64> {
    name.to_str()?.strip_suffix(".segment")?.parse().ok()
}
