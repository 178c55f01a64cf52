//! The keys of what passed, across runs. Whatever goes wrong here only costs time.
//!
//! A file is a row of 16-byte keys that games append to. A full one becomes the older of two, and
//! a key that is found there is appended again, so what is in use stays.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tracing::debug;

use super::subject::Key;

const FILE_SIZE: u64 = 4 << 20;
const KEY_SIZE: usize = size_of::<Key>();
const NEWER: &str = "passed-1";
const OLDER: &str = "passed-1.old";

#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    /// Sorted.
    newer: Vec<Key>,
    older: Vec<Key>,
    unsaved: Vec<Key>,
}

impl Cache {
    pub fn open(folder: &Path) -> Self {
        let (newer, older) = (read_keys(&folder.join(NEWER)), read_keys(&folder.join(OLDER)));
        Self { folder: Some(folder.into()), newer, older, unsaved: Vec::new() }
    }

    pub fn has_passed(&mut self, key: Key) -> bool {
        if self.newer.binary_search(&key).is_ok() {
            return true;
        }
        self.older.binary_search(&key).inspect(|_| self.unsaved.push(key)).is_ok()
    }

    pub fn add(&mut self, key: Key) {
        self.unsaved.push(key);
    }

    pub fn save(&mut self) {
        let unsaved = std::mem::take(&mut self.unsaved);
        let Some(folder) = &self.folder else { return };
        if let Err(error) = unsaved.chunks(1024).try_for_each(|keys| append(folder, keys)) {
            debug!("verdicts are not kept: {error}");
            self.folder = None;
        }
    }
}

fn read_keys(path: &Path) -> Vec<Key> {
    let mut bytes = Vec::new();
    _ = File::open(path).and_then(|file| file.take(2 * FILE_SIZE).read_to_end(&mut bytes));
    let mut keys: Vec<_> = bytes.as_chunks().0.iter().map(|key| Key::from_le_bytes(*key)).collect();
    keys.sort_unstable();
    keys
}

fn append(folder: &Path, keys: &[Key]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = File::options().create(true).append(true).open(folder.join(NEWER))?;
    // Fills up a key that was cut off, which then matches nothing.
    let length = file.metadata()?.len();
    let mut bytes = vec![0; (length.next_multiple_of(KEY_SIZE as u64) - length) as usize];
    bytes.extend(keys.iter().flat_map(|key| key.to_le_bytes()));
    file.write_all(&bytes)?;
    if length + bytes.len() as u64 >= FILE_SIZE {
        // Another game may have been quicker.
        _ = fs::rename(folder.join(NEWER), folder.join(OLDER));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn save(folder: &Path, keys: impl IntoIterator<Item = Key>) {
        let mut cache = Cache::open(folder);
        keys.into_iter().for_each(|key| cache.add(key));
        cache.save();
    }

    #[test]
    fn a_cut_off_file_loses_one_key() {
        let folder = tempfile::tempdir().unwrap();
        save(folder.path(), [1, Key::MAX]);
        File::options().write(true).open(folder.path().join(NEWER)).unwrap().set_len(27).unwrap();
        save(folder.path(), [3]);
        let mut cache = Cache::open(folder.path());
        assert_eq!([1, Key::MAX, 3].map(|key| cache.has_passed(key)), [true, false, true]);
    }

    #[test]
    fn two_games_at_once_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        std::thread::scope(|scope| {
            for game in 0..2 {
                scope.spawn(move || (0..200).for_each(|round| save(path, [2 * round + game])));
            }
        });
        let mut cache = Cache::open(path);
        assert!((0..400).all(|key| cache.has_passed(key)));
    }

    #[test]
    fn the_size_is_limited_and_what_is_in_use_stays() {
        let folder = tempfile::tempdir().unwrap();
        let per_file = Key::from(FILE_SIZE) / KEY_SIZE as Key;
        save(folder.path(), 0..per_file);
        let mut cache = Cache::open(folder.path());
        assert!(cache.has_passed(7));
        cache.save();
        save(folder.path(), per_file..2 * per_file);

        let mut cache = Cache::open(folder.path());
        assert_eq!([7, 8].map(|key| cache.has_passed(key)), [true, false]);
        let size: u64 =
            fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().metadata().unwrap().len()).sum();
        assert!(size <= 2 * FILE_SIZE);
    }
}
