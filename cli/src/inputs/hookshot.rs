//! The Hookshot program cache and its shader store. `docs/checking.md` has their layout.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use spirv::HEADER_WORDS;
use spvguard_calls::text::counted;
use spvguard_check::diagnostic::Origin;

use super::{Input, InputReader, Outcome, number_at, read_at};

pub const MAGIC: [u8; 4] = 0x3150_5348u32.to_le_bytes();
const STORE_MAGIC: u64 = 0x4B50_534C;
const STORE_VERSION: u64 = 1;
const CACHE_NAME: &str = "hookshot_programs.bin";
const STORE_NAME: &str = "spirv.pack";
/// Of the cache, a record, the store and a stage alike.
const HEAD_SIZE: u64 = 16;
/// Two hashes and a word count.
const BLOB_HEAD_SIZE: u64 = 24;
const LARGEST_RECORD: u64 = 256 << 20;
const MESH_AS_COMPUTE: u64 = 4;
const IN_STORE: u64 = 1 << 63;

#[derive(clap::Args)]
#[command(next_help_heading = "Hookshot caches (by default, their mesh programs that run as compute)")]
pub struct Selection {
    /// Check every program
    #[arg(long)]
    all: bool,
    /// Check the programs whose keys begin with these digits; may be repeated
    #[arg(long = "key", value_name = "HEX", value_parser = key_prefix)]
    keys: Vec<String>,
    /// The folder with spirv.pack [default: the cache's]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

fn key_prefix(word: &str) -> Result<String, &'static str> {
    let word = word.trim().to_lowercase();
    let digits = word.strip_prefix("0x").unwrap_or(&word);
    let is_hex = (1..=16).contains(&digits.len()) && digits.bytes().all(|it| it.is_ascii_hexdigit());
    is_hex.then(|| digits.into()).ok_or("a key has up to 16 hexadecimal digits")
}

impl Selection {
    fn takes(&self, key: u64, kind: u64) -> bool {
        match &self.keys[..] {
            [] => self.all || kind & MESH_AS_COMPUTE != 0,
            prefixes => prefixes.iter().any(|prefix| begins_with(key, prefix)),
        }
    }
}

/// People leave out leading zeros.
fn begins_with(key: u64, prefix: &str) -> bool {
    [format!("{key:016x}"), format!("{key:x}")].iter().any(|digits| digits.starts_with(prefix))
}

/// In a folder, the cache says which of its store's modules count.
pub fn is_store_of_a_cache(path: &Path) -> bool {
    path.ends_with(STORE_NAME) && path.with_file_name(CACHE_NAME).is_file()
}

pub fn read(reader: &mut InputReader, input: &Input, mut file: File) -> io::Result<Outcome> {
    let (size, selection) = (file.metadata()?.len(), reader.selection);
    let Some(store_id) = number_at::<4>(&read_at(&mut file, 0, HEAD_SIZE)?, 4) else {
        return Ok(Err("this Hookshot cache is cut off inside its head".into()));
    };
    let mut store = open_store(selection.store.as_deref(), &input.path, store_id);
    let (mut position, mut programs, mut stages, mut missing) = (HEAD_SIZE, 0, 0, Vec::new());
    let mut unmatched = selection.keys.clone();
    while position < size {
        let head = read_at(&mut file, position, HEAD_SIZE + 4)?;
        let fits = |length: &u64| length.saturating_add(HEAD_SIZE) <= size - position;
        let (Some(key), Some(length)) = (number_at::<8>(&head, 0), number_at::<8>(&head, 8).filter(fits))
        else {
            match number_at::<8>(&head, 8) {
                Some(length) if length > LARGEST_RECORD => reader
                    .fail(input, format!("it is damaged at byte {position}, and was checked up to there")),
                _ => reader
                    .note(input, format!("it is cut off at byte {position}, and was checked up to there")),
            }
            break;
        };
        let start = position + HEAD_SIZE;
        (position, programs) = (start + length, programs + 1);
        reader.advance(HEAD_SIZE + length);
        if !selection.takes(key, number_at::<4>(&head, 16).filter(|_| length >= 4).unwrap_or(0)) {
            continue;
        }
        unmatched.retain(|prefix| !begins_with(key, prefix));
        if length > LARGEST_RECORD {
            reader.fail(input, format!("program {key:016x} is over {} MiB", LARGEST_RECORD >> 20));
            continue;
        }
        for stage in stages_in(&read_at(&mut file, start, length)?) {
            let origin = Origin { key: Some(format!("{key:016x}")), ..input.origin() };
            stages += 1;
            match stage {
                Stage::Inline(code) => reader.add_module(code.into(), origin),
                Stage::Stored(blob) => {
                    match store.as_mut().map_err(|why| why.clone()).and_then(|it| blob.find_in(it)) {
                        Ok(store) => reader.add_whole(store, blob.offset, 4 * blob.words, origin)?,
                        Err(why) => count_missing(&mut missing, why, key),
                    }
                }
            }
        }
    }
    for (why, key, count) in missing {
        let count = counted(count, "stage");
        reader.fail(input, format!("not checked: {count}, the first in program {key:016x}: {why}"));
    }
    if stages > 0 {
        unmatched.iter().for_each(|prefix| reader.fail(input, format!("no key begins with {prefix}")));
        return Ok(Ok(()));
    }
    let programs = counted(programs, "program");
    Ok(Err(match &selection.keys[..] {
        [] if selection.all => format!("this Hookshot cache has no stage in its {programs}"),
        [] => format!("this Hookshot cache has no mesh program run as compute; --all checks its {programs}"),
        keys => {
            format!("of its {programs}, none with a stage has a key that begins with {}", keys.join(" or "))
        }
    }))
}

/// For each reason: the first program, and the number of stages.
fn count_missing(missing: &mut Vec<(String, u64, u64)>, why: String, key: u64) {
    match missing.iter_mut().find(|it| it.0 == why) {
        Some(known) => known.2 += 1,
        None => missing.push((why, key, 1)),
    }
}

fn open_store(given: Option<&Path>, cache: &Path, id: u64) -> Result<File, String> {
    let path = match given {
        Some(file) if file.is_file() => file.into(),
        Some(folder) => folder.join(STORE_NAME),
        None => cache.with_file_name(STORE_NAME),
    };
    let unreadable = |error| format!("{}: {error}; --store names the store's folder", path.display());
    let mut file = File::open(&path).map_err(unreadable)?;
    let head = read_at(&mut file, 0, HEAD_SIZE).map_err(unreadable)?;
    match [0, 4, 8].map(|offset| number_at::<4>(&head, offset)) {
        [Some(STORE_MAGIC), Some(STORE_VERSION), Some(own)] if own == id && id != 0 => Ok(file),
        [Some(STORE_MAGIC), Some(STORE_VERSION), Some(own)] => {
            Err(format!("{} is store {own:#x}, and the cache belongs to store {id:#x}", path.display()))
        }
        _ => Err(format!("{} is no shader store of version {STORE_VERSION}", path.display())),
    }
}

#[derive(Debug, PartialEq)]
enum Stage<'a> {
    Inline(&'a [u8]),
    Stored(Blob),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Blob {
    offset: u64,
    hashes: [u64; 2],
    words: u64,
}

impl Blob {
    fn find_in(self, store: &mut File) -> Result<&mut File, String> {
        let size = store.metadata().map_err(|error| error.to_string())?.len();
        let start = self
            .offset
            .checked_sub(BLOB_HEAD_SIZE)
            .filter(|_| self.offset.saturating_add(4 * self.words) <= size);
        let head = read_at(store, start.ok_or("its words lie outside the store")?, BLOB_HEAD_SIZE)
            .map_err(|error| error.to_string())?;
        let is_same = [0, 8, 16].map(|at| number_at::<8>(&head, at))
            == [self.hashes[0], self.hashes[1], self.words].map(Some);
        if is_same { Ok(store) } else { Err("the store has other hashes in its place".into()) }
    }
}

/// The fields between stages have no fixed layout, so every place is tried.
fn stages_in(record: &[u8]) -> Vec<Stage<'_>> {
    let (mut stages, mut at) = (Vec::new(), 0);
    while at < record.len() {
        let found = stage_at(&record[at..]);
        at += found.as_ref().map_or(1, |it| it.1);
        stages.extend(found.map(|it| it.0));
    }
    stages
}

/// With the number of bytes that it takes.
fn stage_at(bytes: &[u8]) -> Option<(Stage<'_>, usize)> {
    number_at::<4>(bytes, 0).filter(|guest_stage| *guest_stage <= 7)?;
    number_at::<4>(bytes, 4).filter(|stage| stage.is_power_of_two() && *stage <= 1 << 15)?;
    let (count, rest) = (number_at::<8>(bytes, 8)?, &bytes[HEAD_SIZE as usize..]);
    let words = u64::from(u32::try_from(count & !IN_STORE).ok()?);
    if count & IN_STORE != 0 && words >= HEADER_WORDS as u64 {
        let [offset, first, second] = [0, 8, 16].map(|at| number_at::<8>(rest, at));
        let blob = Blob { offset: offset?, hashes: [first?, second?], words };
        return Some((Stage::Stored(blob), (HEAD_SIZE + BLOB_HEAD_SIZE) as usize));
    }
    // Words that run past the record are a module that is cut off, and a finding says so.
    let code = &rest[..rest.len().min(4 * words as usize)];
    code.starts_with(&spirv::MAGIC.to_le_bytes())
        .then_some((Stage::Inline(code), HEAD_SIZE as usize + code.len()))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn stages_are_found_between_any_fields(fields in vec(vec(prop_oneof![0..3u8, any::<u8>()], 0..30), 3), offset: u64, hashes: [u64; 2]) {
            let code = [spirv::MAGIC, 1, 2, 3, 4].map(u32::to_le_bytes).concat();
            let numbers = |numbers: &[u64]| numbers.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
            let (inline, stored) = (numbers(&[0x20 << 32 | 7, 5]), numbers(&[1 << 32, IN_STORE | 9, offset, hashes[0], hashes[1]]));
            let record = [&fields[0][..], &inline, &code, &fields[1], &stored, &fields[2]].concat();
            prop_assert_eq!(stages_in(&record), [Stage::Inline(&code), Stage::Stored(Blob { offset, hashes, words: 9 })]);
        }
    }

    #[test]
    fn a_key_is_taken_as_people_type_it() {
        for word in ["00AB", " 0x00ab ", "abc"] {
            assert!(begins_with(0x00ab_cdef_0000_0000, &key_prefix(word).unwrap()));
        }
        assert!(!begins_with(0x10ab << 48, "ab") && key_prefix("xyz").is_err() && key_prefix("0x").is_err());
    }
}
