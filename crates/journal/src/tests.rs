use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spvguard_calls::{BorrowedCode, Call, CodeStore, Command};

use super::frame::{Frame, START};
use super::paths::{CHECKPOINT, segment_number};
use super::*;

/// A call with this code, or another record for none.
type Entry = Option<Vec<u8>>;

fn record(number: usize, entry: &Entry) -> Record {
    let Some(code) = entry else { return Record::Withheld(number as u64) };
    let thread = BorrowedCode::new(code).hash.0;
    Record::Call(
        number as u64,
        Call { device: 1, thread, command: Command::CreateShaderModule, infos: Vec::new() },
    )
}

fn write(writer: &mut Writer, number: usize, entry: &Entry) {
    writer.append(&Vec::from_iter(entry.as_deref().map(BorrowedCode::new)), &record(number, entry)).unwrap();
}

fn journal(entries: &[Entry]) -> (tempfile::TempDir, JournalPaths) {
    let folder = tempfile::tempdir().unwrap();
    let paths = JournalPaths::of(folder.path());
    let mut writer = Writer::new(paths.clone());
    entries.iter().enumerate().for_each(|(number, entry)| write(&mut writer, number, entry));
    writer.stop_preparing();
    (folder, paths)
}

fn segments(paths: &JournalPaths) -> Vec<PathBuf> {
    let files = fs::read_dir(&paths.main).unwrap().map(|it| it.unwrap().path());
    let mut files: Vec<_> = files.filter(|it| segment_number(it.file_name().unwrap()).is_some()).collect();
    files.sort();
    files
}

fn read_all(reader: &mut Reader) -> Vec<Record> {
    std::iter::from_fn(|| reader.read().unwrap()).collect()
}

fn open(paths: &JournalPaths) -> Reader {
    Reader::open(paths.clone()).unwrap().0
}

fn state<T: serde::de::DeserializeOwned>(paths: &JournalPaths) -> Result<T, ReadError> {
    Reader::open(paths.clone())?.1.unwrap().decode()
}

fn records(entries: &[Entry]) -> Vec<Record> {
    entries.iter().enumerate().map(|(number, entry)| record(number, entry)).collect()
}

fn small_entries() -> impl Strategy<Value = Vec<Entry>> {
    vec(proptest::option::of(vec(any::<u8>(), 0..200)), 1..20)
}

/// Sizes that fill segments, and some that no segment holds.
fn large_entries() -> impl Strategy<Value = Vec<Entry>> {
    let size = prop_oneof![0..100usize, 500_000..2_000_000usize, Just(5 << 20)];
    vec(proptest::option::of((any::<u8>(), size).prop_map(|(byte, size)| vec![byte; size])), 1..12)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_is_read_in_order(entries in large_entries()) {
        let (_folder, paths) = journal(&entries);
        let mut reader = open(&paths);
        prop_assert_eq!(read_all(&mut reader), records(&entries));
        for code in entries.iter().flatten() {
            prop_assert!(&reader.reader(BorrowedCode::new(code).hash).unwrap()().unwrap() == code);
        }
    }

    #[test]
    fn a_torn_end_loses_only_what_is_after_it(entries in small_entries(), cut in any::<prop::sample::Index>(), is_zeroed: bool) {
        let (_folder, paths) = journal(&entries);
        let last = segments(&paths).pop().unwrap();
        let mut bytes = fs::read(&last).unwrap();
        let (size, used) = (bytes.len(), bytes.iter().rposition(|byte| *byte != 0).unwrap());
        bytes.truncate(cut.index(used));
        bytes.resize(if is_zeroed { size } else { bytes.len() }, 0);
        fs::write(last, bytes).unwrap();
        let read = read_all(&mut open(&paths));
        prop_assert!(read.len() < entries.len() && records(&entries).starts_with(&read));
    }

    #[test]
    fn damage_never_gives_a_record_that_was_not_written(entries in small_entries(), at in 0..2000usize, byte in 1..=255u8) {
        let (_folder, paths) = journal(&entries);
        let first = &segments(&paths)[0];
        let mut bytes = fs::read(first).unwrap();
        let at = at % bytes.len();
        bytes[at] ^= byte;
        fs::write(first, bytes).unwrap();
        let written = records(&entries);
        prop_assert!(read_all(&mut open(&paths)).iter().all(|it| *it == Record::Gap || written.contains(it)));
    }

    #[test]
    fn a_checkpoint_keeps_the_live_code_and_the_rest_of_the_queue(entries in large_entries(), at in any::<prop::sample::Index>()) {
        let (_folder, paths) = journal(&entries);
        let (done, mut reader) = (at.index(entries.len()) + 1, open(&paths));
        (0..done).for_each(|_| _ = reader.read().unwrap().unwrap());
        let kept = entries[..done].iter().flatten().next();
        let live: HashSet<_> = kept.iter().map(|code| BorrowedCode::new(code).hash).collect();
        reader.checkpoint(&live, &"state").unwrap();

        let (mut resumed, state) = Reader::open(paths.clone()).unwrap();
        prop_assert_eq!(state.unwrap().decode::<String>().unwrap(), "state");
        prop_assert!(live.iter().map(|hash| resumed.reader(*hash).unwrap()().unwrap()).next().as_ref() == kept);
        prop_assert_eq!(read_all(&mut resumed), &records(&entries)[done..]);
        prop_assert_eq!(read_all(&mut reader), &records(&entries)[done..]);
    }
}

#[test]
fn a_reader_keeps_up_with_a_writer() {
    let folder = tempfile::tempdir().unwrap();
    let paths = JournalPaths::of(folder.path());
    let entries: Vec<Entry> = (0..3000).map(|number| Some(vec![number as u8; number * 7])).collect();
    let (mut reader, mut writer, mut read) = (open(&paths), Writer::new(paths.clone()), Vec::new());
    std::thread::scope(|scope| {
        let writing = scope
            .spawn(|| entries.iter().enumerate().for_each(|(number, it)| write(&mut writer, number, it)));
        while !writing.is_finished() {
            read.extend(read_all(&mut reader));
        }
    });
    writer.stop_preparing();
    read.extend(read_all(&mut reader));
    assert!(read == records(&entries));
}

#[test]
fn a_missing_segment_is_a_gap() {
    let entries = [1, 2, 3].map(|byte| Some(vec![byte; 5 << 20]));
    let (_folder, paths) = journal(&entries);
    fs::remove_file(&segments(&paths)[1]).unwrap();
    assert_eq!(read_all(&mut open(&paths)), [record(0, &entries[0]), Record::Gap, record(2, &entries[2])]);
}

#[test]
fn a_newer_version_is_refused() {
    let (_folder, paths) = journal(&[None]);
    let mut file = fs::File::create(&segments(&paths)[0]).unwrap();
    Frame::new(START, &(VERSION + 1).to_le_bytes()).write(&mut file).unwrap();
    assert!(open(&paths).read().unwrap_err().to_string().contains("use a newer one"));
}

#[test]
fn a_checkpoint_that_cannot_be_decoded_is_an_error() {
    let (_folder, paths) = journal(&[None]);
    open(&paths).checkpoint(&HashSet::new(), &7u8).unwrap();
    assert!(matches!(state::<u8>(&paths), Ok(7)));
    assert!(matches!(state::<[u8; 2]>(&paths), Err(ReadError::DamagedCheckpoint(_))));

    let file = paths.main.join(CHECKPOINT);
    let bytes = fs::read(&file).unwrap();
    for length in 0..bytes.len() {
        fs::write(&file, &bytes[..length]).unwrap();
        assert!(matches!(state::<u8>(&paths), Err(ReadError::DamagedCheckpoint(_))));
    }
}
