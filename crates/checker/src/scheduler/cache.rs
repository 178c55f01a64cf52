//! The keys of what passed, across runs. Whatever goes wrong here only costs time.
//!
//! Each set of criteria, and so nearly each game, has files of its own, so that a small program reads little. A file is
//! a row of entries that games append to. A pass takes one for each demand and then one for its counts, each with
//! its key. A full file becomes the older of two, and a key that is found there is appended again, so what is in use stays.

use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;
use hashbrown::HashTable;
use spvguard_calls::StageKind;
use spvguard_check::{Demand, Resource};
use tracing::debug;
use xxhash_rust::xxh3::xxh3_64;

use crate::criteria::{Criteria, Key};
use crate::item::{CheckItem, packed};
use crate::job::PassedChecks;

const FILE_SIZE: u64 = if cfg!(test) { 24 << 10 } else { 32 << 20 };
/// Past either, the files that were used longest ago go.
const FOLDER_SIZE: u64 = 8 * FILE_SIZE;
const MOST_FILES: usize = 1000;
const ENTRY_SIZE: usize = 3 * size_of::<u32>() + size_of::<Key>();
/// How many entries are looked through before the index is asked.
const NEARBY: usize = 8;
const PREFIX: &str = "passed-";

/// Two numbers, the checksum of the whole pass, and its key.
type Entry = [u8; ENTRY_SIZE];

fn key_of(entry: &Entry) -> Key {
    Key::from_le_bytes(*entry.last_chunk().expect("it ends in a key"))
}

/// One for each of `PassedChecks`. Keys are hashes, so no item has a key this close to another's.
fn keys_of_checks(module: Key) -> [Key; 4] {
    [1, 2, 3, 4].map(|check| module ^ check)
}

fn numbers_of(entry: &Entry) -> [u32; 2] {
    [0, 1].map(|index| u32::from_le_bytes(entry.as_chunks().0[index]))
}

/// Whether it is the one with a pass's counts.
fn is_last(entry: &Entry) -> bool {
    numbers_of(entry)[1] == 0
}

/// A file's entries. They stay in its order, which is about that in which a game asks for them.
struct Table {
    bytes: Vec<u8>,
    /// The place after the pass that was last found.
    cursor: Cell<usize>,
    /// Where each pass has its last entry. Keys are hashes already.
    index: OnceCell<HashTable<u32>>,
}

impl Table {
    fn entries(&self) -> &[Entry] {
        self.bytes.as_chunks().0
    }

    /// The entries of its pass.
    fn find(&self, key: Key) -> Option<&[Entry]> {
        let last = self.find_nearby(key).or_else(|| self.find_anywhere(key))?;
        self.cursor.set(last + 1);
        // Two games may have appended the same pass.
        self.entries()[..=last].chunk_by(|one, next| !is_last(one) && key_of(one) == key_of(next)).next_back()
    }

    /// Far quicker than the index, which is too large for the processor's cache.
    fn find_nearby(&self, key: Key) -> Option<usize> {
        let mut nearby = self.entries().iter().enumerate().skip(self.cursor.get()).take(NEARBY);
        nearby.find(|it| is_last(it.1) && key_of(it.1) == key).map(|it| it.0)
    }

    fn find_anywhere(&self, key: Key) -> Option<usize> {
        let key_at = |place: &u32| key_of(&self.entries()[*place as usize]);
        let index = self.index.get_or_init(|| {
            let mut index = HashTable::with_capacity(self.entries().len());
            for (place, entry) in (0..).zip(self.entries()).filter(|it| is_last(it.1)) {
                let key = key_of(entry);
                index.entry(key as u64, |it| key_at(it) == key, |it| key_at(it) as u64).or_insert(place);
            }
            index
        });
        index.find(key as u64, |it| key_at(it) == key).map(|it| *it as usize)
    }
}

/// What a run needs to know of an item, or of a whole pipeline, that passed.
#[derive(Default)]
pub struct Pass {
    pub demands: Vec<Demand>,
    /// Of a pipeline: how many verdicts it stands for.
    pub verdicts: u16,
    pub stages: u16,
}

impl Pass {
    fn read(entries: &[Entry]) -> Option<Self> {
        let (last, demands) = entries.split_last()?;
        let demands = demands.iter().map(numbers_of).map(|[what, amount]| Demand {
            kind: StageKind(what >> 1),
            resource: Resource::ALL[what as usize & 1],
            amount: amount.into(),
        });
        let [counts, _] = numbers_of(last);
        let pass =
            Self { demands: demands.collect(), verdicts: (counts >> 16) as u16, stages: counts as u16 };
        pass.entries(key_of(last)).eq(entries.iter().copied()).then_some(pass)
    }

    fn entries(&self, key: Key) -> impl Iterator<Item = Entry> {
        // What passed is within a 32-bit limit.
        let demands = self
            .demands
            .iter()
            .map(|it| [it.kind.0 << 1 | it.resource as u32, u32::try_from(it.amount).unwrap_or(u32::MAX)]);
        let counts = [u32::from(self.verdicts) << 16 | u32::from(self.stages), 0];
        let checksum = xxh3_64(&packed(&(key, Vec::from_iter(demands.clone()), counts))) as u32;
        demands.chain([counts]).flat_map(move |[first, second]| {
            Entry::try_from(
                [[first, second, checksum].map(u32::to_le_bytes).as_flattened(), &key.to_le_bytes()].concat(),
            )
        })
    }
}

/// Says which files a key belongs in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShardId {
    /// That of the criteria.
    digest: u128,
    subject: Subject,
}

/// Most keys are those of stages, and a run whose pipelines have all passed before reads none of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Subject {
    Modules,
    Stages,
    Pipelines,
}

impl ShardId {
    pub fn of_item(criteria: &Criteria, item: &CheckItem) -> Self {
        Self {
            digest: criteria.digest,
            subject: if item.is_module() { Subject::Modules } else { Subject::Stages },
        }
    }

    pub fn of_pipelines(criteria: &Criteria) -> Self {
        Self { digest: criteria.digest, subject: Subject::Pipelines }
    }

    fn file_name(self) -> String {
        format!("{PREFIX}6-{:016x}-{:?}", self.digest as u64, self.subject).to_lowercase()
    }
}

#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    shards: HashMap<ShardId, Shard>,
    is_trimmed: bool,
}

struct Shard {
    /// The newer and the older.
    files: [PathBuf; 2],
    tables: [Table; 2],
    unsaved: Vec<Entry>,
}

impl Cache {
    pub fn open(folder: &Path) -> Self {
        Self { folder: Some(folder.into()), ..Self::default() }
    }

    fn shard(&mut self, id: ShardId) -> Option<&mut Shard> {
        let folder = self.folder.as_ref()?;
        Some(self.shards.entry(id).or_insert_with(|| {
            let files = ["", ".old"].map(|ending| folder.join(id.file_name() + ending));
            Shard { tables: files.each_ref().map(|it| read_table(it)), files, unsaved: Vec::new() }
        }))
    }

    /// `None` for what is not known to pass.
    pub fn passed(&mut self, id: ShardId, key: Key) -> Option<Pass> {
        let Shard { tables: [newer, older], unsaved, .. } = self.shard(id)?;
        Pass::read(newer.find(key).or_else(|| older.find(key).inspect(|entries| unsaved.extend(*entries)))?)
    }

    pub fn add(&mut self, id: ShardId, key: Key, pass: &Pass) {
        self.shard(id).into_iter().for_each(|shard| shard.unsaved.extend(pass.entries(key)));
    }

    pub fn passed_checks(&mut self, id: ShardId, module: Key) -> PassedChecks {
        let [validator, rules, hazards, remainder] =
            keys_of_checks(module).map(|key| self.passed(id, key).is_some());
        PassedChecks { validator, rules, hazards, remainder }
    }

    pub fn add_passed_checks(&mut self, id: ShardId, module: Key, checks: PassedChecks) {
        let PassedChecks { validator, rules, hazards, remainder } = checks;
        for (key, has_passed) in
            keys_of_checks(module).into_iter().zip([validator, rules, hazards, remainder])
        {
            if has_passed && self.passed(id, key).is_none() {
                self.add(id, key, &Pass::default());
            }
        }
    }

    pub fn save(&mut self) {
        let Some(folder) = &self.folder else { return };
        let saved = self.shards.values_mut().filter(|it| !it.unsaved.is_empty()).try_for_each(|shard| {
            if !std::mem::replace(&mut self.is_trimmed, true) {
                trim(folder);
            }
            fs::create_dir_all(folder)?;
            // Between two appends another game may write, so no pass is split. About one key in 1,024 ends an append.
            std::mem::take(&mut shard.unsaved)
                .split_inclusive(|entry| is_last(entry) && key_of(entry).is_multiple_of(1024))
                .try_for_each(|entries| append(&shard.files, entries))
        });
        if let Err(error) = saved {
            debug!("verdicts are not kept: {error}");
            *self = Self::default();
        }
    }
}

fn read_table(path: &Path) -> Table {
    let mut bytes =
        Vec::with_capacity(fs::metadata(path).map_or(0, |it| it.len().min(2 * FILE_SIZE)) as usize);
    _ = File::open(path).and_then(|file| file.take(2 * FILE_SIZE).read_to_end(&mut bytes));
    _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Table { bytes, cursor: Cell::new(0), index: OnceCell::new() }
}

/// The user may name a folder with other files in it.
fn is_own_name(name: &str) -> bool {
    let is_digest = |part: &str| part.len() == 16 && part.bytes().all(|it| it.is_ascii_hexdigit());
    name.strip_prefix(PREFIX).is_some_and(|rest| rest.split('-').nth(1).is_some_and(is_digest))
}

fn trim(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let own = entries.filter(|it| is_own_name(&it.file_name().to_string_lossy()));
    let mut files = Vec::from_iter(own.filter_map(|it| Some((it.path(), it.metadata().ok()?))));
    files.sort_by_key(|it| Reverse(it.1.modified().ok()));
    let mut total = 0;
    for (rank, (path, about)) in files.iter().enumerate() {
        total += about.len();
        if total > FOLDER_SIZE || rank >= MOST_FILES {
            _ = fs::remove_file(path);
        }
    }
}

fn append([newer, older]: &[PathBuf; 2], entries: &[Entry]) -> io::Result<()> {
    let mut file = File::options().create(true).read(true).append(true).open(newer)?;
    // Another game's write shows in the length page by page, and would look cut off.
    _ = file.lock();
    // Fills up an entry that was cut off, which then matches nothing.
    let length = file.metadata()?.len();
    let mut bytes = vec![0; (length.next_multiple_of(ENTRY_SIZE as u64) - length) as usize];
    bytes.extend(entries.as_flattened());
    file.write_all(&bytes)?;
    if length + bytes.len() as u64 >= FILE_SIZE {
        // Another game may have been quicker.
        _ = fs::rename(newer, older);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard(digest: u128) -> ShardId {
        ShardId { digest, subject: Subject::Modules }
    }

    fn save(folder: &Path, keys: impl IntoIterator<Item = Key>) {
        let mut cache = Cache::open(folder);
        keys.into_iter().for_each(|key| cache.add(shard(0), key, &Pass::default()));
        cache.save();
    }

    #[test]
    fn a_cut_off_file_loses_one_key() {
        let folder = tempfile::tempdir().unwrap();
        save(folder.path(), [1, Key::MAX]);
        let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        File::options().write(true).open(file).unwrap().set_len(43).unwrap();
        save(folder.path(), [3]);
        let mut cache = Cache::open(folder.path());
        assert_eq!([1, Key::MAX, 3].map(|key| cache.passed(shard(0), key).is_some()), [true, false, true]);
    }

    #[test]
    fn a_pass_that_is_there_twice_is_found_whole_in_any_order() {
        let (folder, mut keys) =
            (tempfile::tempdir().unwrap(), Vec::from_iter((0..50).flat_map(|it| [it; 2])));
        let demands = |key: Key| {
            let demand = |amount| Demand { kind: StageKind(32), resource: Resource::SharedMemory, amount };
            Vec::from_iter((1..=key as u64 % 3).map(demand))
        };
        let mut cache = Cache::open(folder.path());
        keys.iter()
            .for_each(|key| cache.add(shard(0), *key, &Pass { demands: demands(*key), ..Pass::default() }));
        cache.save();

        let mut cache = Cache::open(folder.path());
        for step in [1, 2, 7, 49] {
            keys.sort_by_key(|key| key * step % 51);
            assert!(keys.iter().all(|key| cache.passed(shard(0), *key).unwrap().demands == demands(*key)));
            assert!(cache.passed(shard(0), 50).is_none());
        }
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
        assert!((0..400).all(|key| cache.passed(shard(0), key).is_some()));
    }

    #[test]
    fn of_many_games_those_that_were_played_last_stay() {
        let folder = tempfile::tempdir().unwrap();
        for game in 1..=20 {
            let mut cache = Cache::open(folder.path());
            assert!(game == 1 || cache.passed(shard(1), 0).is_some());
            (0..1000).for_each(|key| cache.add(shard(game), key, &Pass::default()));
            cache.save();
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let mut cache = Cache::open(folder.path());
        assert_eq!([1, 2, 20].map(|game| cache.passed(shard(game), 0).is_some()), [true, false, true]);
    }

    #[test]
    fn the_size_is_limited_and_what_is_in_use_stays() {
        let folder = tempfile::tempdir().unwrap();
        let per_file = Key::from(FILE_SIZE).div_ceil(ENTRY_SIZE as Key);
        save(folder.path(), 0..per_file);
        let mut cache = Cache::open(folder.path());
        assert!(cache.passed(shard(0), 7).is_some());
        cache.save();
        save(folder.path(), per_file..2 * per_file);

        let mut cache = Cache::open(folder.path());
        assert_eq!([7, 8].map(|key| cache.passed(shard(0), key).is_some()), [true, false]);
        let size: u64 =
            fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().metadata().unwrap().len()).sum();
        assert!(size <= 2 * FILE_SIZE);
    }
}
