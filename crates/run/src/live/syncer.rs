//! Brings the journal and the run folder to the disk, since a hung GPU often ends in a hard reset.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use spvguard_journal::{JournalPaths, JournalSync};
use spvguard_os as os;
use spvguard_os::sync::Mutex;

const INTERVAL: Duration = Duration::from_millis(400);

/// It has a thread, so that no verdict waits for the disk. A failure shows where the files are written.
pub struct Syncer(Arc<Unsynced>);

#[derive(Default)]
struct Unsynced {
    files: Mutex<BTreeSet<PathBuf>>,
    /// Held while files that were taken out are on their way.
    at_work: Mutex<()>,
}

impl Syncer {
    pub fn start(run_folder: &Path) -> io::Result<Self> {
        let (shared, mut journal) =
            (Arc::<Unsynced>::default(), JournalSync::new(JournalPaths::of(run_folder)));
        let weak = Arc::downgrade(&shared);
        os::spawn_thread("spvguard-sync", move || {
            loop {
                std::thread::sleep(INTERVAL);
                let Some(unsynced) = weak.upgrade() else { return };
                _ = journal.sync();
                // The journal can give all the rest again, so a flood of dumps must not keep it waiting.
                unsynced.sync(INTERVAL);
            }
        })?;
        Ok(Self(shared))
    }

    pub fn add(&self, files: impl IntoIterator<Item = PathBuf>) {
        self.0.files.lock().extend(files);
    }

    /// Returns once all that was added is on the disk.
    pub fn sync_files(&self) {
        self.0.sync(Duration::MAX);
    }
}

impl Unsynced {
    fn sync(&self, time: Duration) {
        let (_at_work, started, mut folders) = (self.at_work.lock(), Instant::now(), BTreeSet::new());
        let next = || self.files.lock().pop_first();
        while let Some(path) = (started.elapsed() < time).then(next).flatten() {
            _ = File::options().write(true).open(&path).and_then(|file| file.sync_data());
            folders.extend(path.parent().map(Path::to_owned));
        }
        folders.iter().for_each(|it| _ = os::sync_folder(it));
    }
}
