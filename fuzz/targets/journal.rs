//! Any bytes as a journal: a checkpoint and two segments.
#![no_main]

use std::fs;

use spvguard_calls::ShaderHash;
use spvguard_calls::model::Structure;
use spvguard_journal::{JournalPaths, Reader, Record};
use spvguard_os as os;

/// A fuzzer cannot guess a checksum, so a piece that starts with 0 to 3 becomes a whole frame.
fn framed(piece: &[u8]) -> Vec<u8> {
    let Some((kind @ 0..4, payload)) = piece.split_first() else { return piece.into() };
    let kind = [b"SPVG", b"code", b"recd", b"stat"][usize::from(*kind)];
    [kind, &(payload.len() as u32).to_le_bytes()[..], &ShaderHash::of(payload).0.to_le_bytes(), payload]
        .concat()
}

fn resolve(record: Record) {
    let infos = match record {
        Record::Call(_, call) => call.infos,
        Record::Created(_, info) => vec![info],
        _ => Vec::new(),
    };
    for structure in infos.into_iter().filter_map(|info| info.resolve(&mut |_, _| None)?.structure()) {
        _ = Structure::from_typed_json(&structure.to_json());
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let run = tempfile::tempdir_in(os::scratch_folder()).unwrap();
    let folder = run.path().join("journal");
    fs::create_dir(&folder).unwrap();
    for (name, bytes) in
        ["00000001.segment", "checkpoint", "00000002.segment"].iter().zip(input.split(|byte| *byte == 0xfd))
    {
        fs::write(folder.join(name), bytes.split(|byte| *byte == 0xfe).flat_map(framed).collect::<Vec<_>>())
            .unwrap();
    }
    let Ok((mut reader, _)) = Reader::open(JournalPaths::of(run.path())) else { return };
    let records = std::iter::from_fn(|| reader.read().ok()?).map(resolve).count();
    assert!(records <= input.len() + 2);
    reader.checkpoint(&Default::default(), &7u8).unwrap();
    assert_eq!(Reader::open(JournalPaths::of(run.path())).unwrap().1.unwrap().decode::<u8>().unwrap(), 7);
});
