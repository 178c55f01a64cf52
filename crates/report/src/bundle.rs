//! The zip file for a bug report: a run folder without its log, and the page.

use crate::inventory::ShaderLine;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::SystemTime;

use spvguard_calls::text::decode;
use spvguard_calls::with_all_they_use;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::contents::Contents;
use crate::calls::CallLine;
use crate::layout::{self, is_device_file};
use crate::{Result, StageLine, page};

const PAGE: &str = "report.html";
const LARGEST_FILE: u64 = 1 << 30;
const LARGEST_CONTENT: u64 = 4 << 30;

/// What chats and issue trackers take.
pub const ATTACHABLE: usize = 10_000_000;
/// In a brief report: of stages, and of calls.
const MOST_USES_OF_A_SHADER: usize = 20;

pub struct Packed {
    pub bytes: Vec<u8>,
    /// The number of shaders in whose code a name was masked.
    pub masked: u64,
}

/// With as much of the brief contents as can be attached.
pub fn pack_briefly(contents: &Contents) -> Result<Packed> {
    let mut most = contents.findings.len().max(1);
    loop {
        let brief = contents.brief(most);
        let packed = pack(&brief)?;
        if packed.bytes.len() < ATTACHABLE || most == 0 {
            return Ok(packed);
        }
        most = brief.findings.len() / 2;
    }
}

pub fn pack(contents: &Contents) -> Result<Packed> {
    let Contents { folder: run, summary, findings, dumps, mask, is_brief, .. } = contents;
    let mut zip = ZipWriter::new(io::Cursor::new(Vec::new()));
    let has_room = |uses: &mut HashMap<_, usize>, hash| {
        !is_brief
            || dumps.contains_key(&hash)
                && *uses.entry(hash).and_modify(|it| *it += 1).or_insert(1) <= MOST_USES_OF_A_SHADER
    };
    let mut add = |name: &str, bytes: &[u8]| -> Result<()> {
        zip.start_file(name, SimpleFileOptions::default())?;
        Ok(zip.write_all(bytes)?)
    };
    add(PAGE, page::render(contents, None)?.as_bytes())?;
    add(layout::SUMMARY_TEXT, (summary.text(usize::MAX) + "\n").as_bytes())?;
    add(layout::SUMMARY, &serde_json::to_vec_pretty(summary)?)?;
    add(layout::FINDINGS, findings.iter().map(layout::json_line).collect::<String>().as_bytes())?;
    for name in layout::files_in(run) {
        if is_device_file(&name) {
            let text = decode(&fs::read(run.join(&name))?)?;
            let profile: serde_json::Value =
                serde_json::from_str(&text).map_err(|error| format!("{name}: {error}"))?;
            add(&name, format!("{:#}\n", mask.json(&profile)?).as_bytes())?;
        } else if name == layout::STAGES {
            let stages: Vec<StageLine> = layout::read_growing(run, &name, summary.ended.is_some())?;
            let mut uses = HashMap::new();
            let kept =
                stages.iter().filter(|it| dumps.contains_key(&it.shader) && has_room(&mut uses, it.shader));
            add(
                &name,
                kept.map(|it| Ok(layout::json_line(&mask.json(it)?))).collect::<Result<String>>()?.as_bytes(),
            )?;
        }
    }

    let mut inventory = contents.inventory()?;
    inventory.retain(|hash, _| contents.has_shaders && !is_brief || dumps.contains_key(hash));
    if !inventory.is_empty() {
        let lines = inventory
            .into_iter()
            .map(|(shader, facts)| Ok(layout::json_line(&ShaderLine { shader, facts: mask.json(&facts)? })));
        add(layout::INVENTORY, lines.collect::<Result<String>>()?.as_bytes())?;
    }
    if !contents.replay.is_empty() && !is_brief {
        add(layout::REPLAY, contents.replay.iter().map(layout::json_line).collect::<String>().as_bytes())?;
    }

    let mut masked = 0;
    for name in dumps.values().flatten() {
        let bytes = fs::read(run.join(name))?;
        let shared = match name.rsplit('.').next() {
            Some("spv") => mask.code(&bytes),
            Some("spvasm") => mask.assembly(&bytes),
            _ => mask.text(&bytes),
        };
        masked += u64::from(name.ends_with(".spv") && shared != bytes);
        add(name, &shared)?;
    }
    let kept = contents.calls()?;
    let is_dumped = |hash| dumps.get(&hash).is_some_and(|files| files.iter().any(|it| it.ends_with(".spv")));
    let (mut lines, mut seen, mut others) = (Vec::new(), HashSet::new(), BTreeSet::new());
    // A module that a brief report leaves out has no call there.
    let calls = kept.calls.iter().filter(|it| {
        it.call.objects.iter().all(|it| it.module().is_none_or(|it| dumps.contains_key(&it.hash)))
    });
    let mut uses = HashMap::new();
    for it in calls
        .filter(|it| it.in_flight || !is_brief || it.call.all_code().any(|it| has_room(&mut uses, it.hash)))
    {
        let objects = with_all_they_use(&it.call.objects, &mut seen);
        others.extend(
            objects.iter().flat_map(|it| &it.code).map(|it| it.hash).filter(|hash| !is_dumped(*hash)),
        );
        for line in objects.into_iter().filter_map(|it| CallLine::of_object(it)).chain([it.line()]) {
            lines.push(layout::json_line(&mask.json(&line)?));
        }
    }
    if !lines.is_empty() {
        add(layout::CALLS, lines.concat().as_bytes())?;
    }
    for (hash, path) in kept.code.iter().filter(|it| others.contains(it.0)) {
        let bytes = fs::read(path)?;
        let shared = mask.code(&bytes);
        masked += u64::from(shared != bytes);
        add(&layout::code_file(*hash), &shared)?;
    }
    Ok(Packed { bytes: zip.finish()?.into_inner(), masked })
}

pub fn is_zip(path: &Path) -> bool {
    let mut head = [0; 4];
    // A pipe could be read only once.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && head == *b"PK\x03\x04"
}

/// Whether `pack` wrote this file.
pub fn is_report(path: &Path) -> bool {
    let zip = File::open(path).ok().and_then(|it| ZipArchive::new(it).ok());
    zip.is_some_and(|zip| [PAGE, layout::SUMMARY].iter().all(|it| zip.index_for_name(it).is_some()))
}

/// `None` for a file that is no report. Only a run folder's own names are unpacked.
pub fn unpack(path: &Path) -> Result<Option<TempDir>> {
    let file = File::open(path)?;
    if !is_zip(path) {
        return Ok(None);
    }
    let mut zip =
        ZipArchive::new(file).map_err(|error| format!("this zip file is cut off or damaged: {error}"))?;
    if [layout::SUMMARY, layout::FINDINGS].iter().any(|name| zip.index_for_name(name).is_none()) {
        return Ok(None);
    }
    let run = tempfile::Builder::new().prefix("spvguard-").tempdir()?;
    [layout::SHADERS, layout::CODE].iter().try_for_each(|name| fs::create_dir(run.path().join(name)))?;
    let (mut room, started) = (LARGEST_CONTENT, SystemTime::now());
    for index in 0..zip.len() {
        let entry = zip.by_index(index)?;
        let name = entry.name()?.into_owned();
        if !layout::is_data_file(&name) {
            continue;
        }
        let size = entry.size();
        if size > room.min(LARGEST_FILE) {
            let [file, all] = [LARGEST_FILE, LARGEST_CONTENT].map(|it| it >> 30);
            return Err(format!("it unpacks to more than {file} GiB in one file, or {all} GiB in all").into());
        }
        room -= size;
        // One byte more reaches the end, where the checksum is compared.
        let mut file = File::create(run.path().join(&name))?;
        let copied = io::copy(&mut entry.take(size + 1), &mut file);
        // `OwnFiles` takes a file that is newer than the summary for one that the user has changed.
        file.set_modified(started)?;
        if copied.map_err(|error| format!("{name}: {error}"))? != size {
            return Err(format!("{name} is not of the size that the zip file states").into());
        }
    }
    Ok(Some(run))
}
