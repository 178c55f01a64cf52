//! A cache file is a row of records that games append to. Each record has a head, and then its payload.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::criteria::Key;

pub const FILE_SIZE: u64 = if cfg!(test) { 24 << 10 } else { 32 << 20 };
/// Past either limit, the files that were used longest ago are removed.
const FOLDER_SIZE: u64 = 8 * FILE_SIZE;
const MOST_FILES: usize = 1000;
/// The key, the payload's length, the payload's checksum, and a checksum of those three.
pub const HEAD_SIZE: usize = size_of::<Key>() + 3 * size_of::<u32>();
/// Earlier releases' files begin so too, and are trimmed alike.
const PREFIX: &str = "passed-";

/// The newer file and the older one.
pub fn paths(folder: &Path, digest: u64, subject: &str) -> [PathBuf; 2] {
    ["", ".old"].map(|ending| folder.join(format!("{PREFIX}7-{digest:016x}-{subject}{ending}")))
}

fn checksum(bytes: &[u8]) -> u32 {
    xxh3_64(bytes) as u32
}

pub fn add_record(bytes: &mut Vec<u8>, key: Key, payload: &[u8]) {
    let start = bytes.len();
    bytes.extend(
        key.to_le_bytes()
            .iter()
            .chain([payload.len() as u32, checksum(payload)].map(u32::to_le_bytes).as_flattened()),
    );
    bytes.extend(checksum(&bytes[start..]).to_le_bytes());
    bytes.extend(payload);
}

/// The key, the payload and the payload's checksum, where a whole head stands at the start.
fn record_at(bytes: &[u8]) -> Option<(Key, &[u8], u32)> {
    let (head, rest) = bytes.split_first_chunk::<HEAD_SIZE>()?;
    let [length, of_payload, of_head] = [4, 5, 6].map(|word| u32::from_le_bytes(head.as_chunks().0[word]));
    let payload =
        rest.get(..length as usize).filter(|_| checksum(&head[..HEAD_SIZE - size_of::<u32>()]) == of_head)?;
    Some((Key::from_le_bytes(*head.first_chunk()?), payload, of_payload))
}

pub struct Table {
    bytes: Vec<u8>,
    /// Where each key's last record starts, by the key's low half. Keys are hashes.
    starts: HashMap<u64, u32>,
}

impl Table {
    pub fn read(path: &Path) -> Self {
        let size = fs::metadata(path).map_or(0, |it| it.len().min(2 * FILE_SIZE));
        let (mut bytes, mut starts, mut start) = (Vec::with_capacity(size as usize), HashMap::default(), 0);
        _ = File::open(path).and_then(|file| file.take(size).read_to_end(&mut bytes));
        _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        while start < bytes.len() {
            // After damage, the next record may start at any byte.
            start += record_at(&bytes[start..]).map_or(1, |(key, payload, _)| {
                starts.insert(key as u64, start as u32);
                HEAD_SIZE + payload.len()
            });
        }
        Self { bytes, starts }
    }

    pub fn find(&self, wanted: Key) -> Option<&[u8]> {
        let (key, payload, stated) = record_at(&self.bytes[*self.starts.get(&(wanted as u64))? as usize..])?;
        (key == wanted && checksum(payload) == stated).then_some(payload)
    }
}

pub fn append([newer, older]: &[PathBuf; 2], records: &[u8]) -> io::Result<()> {
    let mut file = File::options().create(true).read(true).append(true).open(newer)?;
    // A long write may take several system calls, and another game's must not come between them.
    _ = file.lock();
    file.write_all(records)?;
    if file.metadata()?.len() >= FILE_SIZE {
        // Another game may have been quicker.
        _ = fs::rename(newer, older);
    }
    Ok(())
}

/// The user may name a folder with other files in it.
fn is_own_name(name: &str) -> bool {
    let is_digest = |part: &str| part.len() == 16 && part.bytes().all(|it| it.is_ascii_hexdigit());
    name.strip_prefix(PREFIX).is_some_and(|rest| rest.split('-').nth(1).is_some_and(is_digest))
}

pub fn trim(folder: &Path) {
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
