//! The keys of what passed, across runs. Whatever goes wrong here only costs time.
//!
//! A file is a row of entries that games append to: a demand, then the key, which stands once for
//! each of its demands. A full file becomes the older of two, and a key that is found there is
//! appended again, so what is in use stays.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use spvguard_calls::StageKind;
use spvguard_check::{Demand, Resource};
use tracing::debug;

use crate::criteria::Key;

const FILE_SIZE: u64 = 4 << 20;
const ENTRY_SIZE: usize = 2 * size_of::<u32>() + size_of::<Key>();
const NEWER: &str = "passed-2";
const OLDER: &str = "passed-2.old";

/// The key comes last, so an entry that was cut off has none.
type Entry = [u8; ENTRY_SIZE];

fn key_of(entry: &Entry) -> Key {
    let [_, _, _, _, _, _, _, _, key @ ..] = *entry;
    Key::from_le_bytes(key)
}

fn demand_of(entry: &Entry) -> Option<Demand> {
    let [what, amount] = [0, 1].map(|index| u32::from_le_bytes(entry.as_chunks().0[index]));
    let (kind, resource) = (StageKind(what >> 1), Resource::ALL[what as usize & 1]);
    (amount > 0).then_some(Demand { kind, resource, amount: amount.into() })
}

fn find(sorted: &[Entry], key: Key) -> Option<&[Entry]> {
    let rest = &sorted[sorted.partition_point(|entry| key_of(entry) < key)..];
    Some(&rest[..rest.partition_point(|entry| key_of(entry) == key)]).filter(|it| !it.is_empty())
}

#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    /// Sorted by key.
    newer: Vec<Entry>,
    older: Vec<Entry>,
    unsaved: Vec<Entry>,
}

impl Cache {
    pub fn open(folder: &Path) -> Self {
        let (newer, older) = (read_entries(&folder.join(NEWER)), read_entries(&folder.join(OLDER)));
        Self { folder: Some(folder.into()), newer, older, unsaved: Vec::new() }
    }

    /// `None` for what is not known to pass.
    pub fn passed(&mut self, key: Key) -> Option<Vec<Demand>> {
        let entries = find(&self.newer, key)
            .or_else(|| find(&self.older, key).inspect(|it| self.unsaved.extend(*it)))?;
        Some(entries.iter().filter_map(demand_of).collect())
    }

    pub fn add(&mut self, key: Key, demands: &[Demand]) {
        // What passed is within a 32-bit limit.
        let numbers = demands
            .iter()
            .map(|it| [it.kind.0 << 1 | it.resource as u32, u32::try_from(it.amount).unwrap_or(u32::MAX)]);
        let entries = numbers.chain(demands.is_empty().then_some([0; 2])).flat_map(|numbers| {
            Entry::try_from([numbers.map(u32::to_le_bytes).as_flattened(), &key.to_le_bytes()].concat())
        });
        self.unsaved.extend(entries);
    }

    pub fn save(&mut self) {
        let unsaved = std::mem::take(&mut self.unsaved);
        let Some(folder) = &self.folder else { return };
        if let Err(error) = unsaved.chunks(1024).try_for_each(|entries| append(folder, entries)) {
            debug!("verdicts are not kept: {error}");
            self.folder = None;
        }
    }
}

fn read_entries(path: &Path) -> Vec<Entry> {
    let mut bytes = Vec::new();
    _ = File::open(path).and_then(|file| file.take(2 * FILE_SIZE).read_to_end(&mut bytes));
    let mut entries = bytes.as_chunks().0.to_vec();
    entries.sort_unstable_by_key(key_of);
    entries
}

fn append(folder: &Path, entries: &[Entry]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = File::options().create(true).read(true).append(true).open(folder.join(NEWER))?;
    // Another game's write shows in the length page by page, and would look cut off.
    _ = file.lock();
    // Fills up an entry that was cut off, which then matches nothing.
    let length = file.metadata()?.len();
    let mut bytes = vec![0; (length.next_multiple_of(ENTRY_SIZE as u64) - length) as usize];
    bytes.extend(entries.as_flattened());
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
        keys.into_iter().for_each(|key| cache.add(key, &[]));
        cache.save();
    }

    #[test]
    fn a_cut_off_file_loses_one_key() {
        let folder = tempfile::tempdir().unwrap();
        save(folder.path(), [1, Key::MAX]);
        File::options().write(true).open(folder.path().join(NEWER)).unwrap().set_len(43).unwrap();
        save(folder.path(), [3]);
        let mut cache = Cache::open(folder.path());
        assert_eq!([1, Key::MAX, 3].map(|key| cache.passed(key).is_some()), [true, false, true]);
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
        assert!((0..400).all(|key| cache.passed(key).is_some()));
    }

    #[test]
    fn the_size_is_limited_and_what_is_in_use_stays() {
        let folder = tempfile::tempdir().unwrap();
        let per_file = Key::from(FILE_SIZE).div_ceil(ENTRY_SIZE as Key);
        save(folder.path(), 0..per_file);
        let mut cache = Cache::open(folder.path());
        assert!(cache.passed(7).is_some());
        cache.save();
        save(folder.path(), per_file..2 * per_file);

        let mut cache = Cache::open(folder.path());
        assert_eq!([7, 8].map(|key| cache.passed(key).is_some()), [true, false]);
        let size: u64 =
            fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().metadata().unwrap().len()).sum();
        assert!(size <= 2 * FILE_SIZE);
    }
}
