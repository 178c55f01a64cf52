//! The zip file for a bug report: a run folder without its log, and the page.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::contents::{Contents, own_files};
use crate::layout::{self, is_device_file};
use crate::{Result, StageLine, dumped_shader};

const PAGE: &str = "report.html";
const LARGEST_FILE: u64 = 1 << 30;
const LARGEST_CONTENT: u64 = 4 << 30;

/// Gives the number of shaders in whose code a home folder was masked.
pub fn pack(contents: &Contents, page: &str, file: &mut File) -> Result<u64> {
    let Contents { folder: run, summary, findings, dumps, homes } = contents;
    let mut zip = ZipWriter::new(file);
    let mut add = |name: &str, bytes: &[u8]| -> Result<()> {
        zip.start_file(name, SimpleFileOptions::default())?;
        Ok(zip.write_all(bytes)?)
    };
    add(PAGE, page.as_bytes())?;
    add(layout::SUMMARY_TEXT, (summary.text(usize::MAX) + "\n").as_bytes())?;
    add(layout::SUMMARY, &serde_json::to_vec_pretty(summary)?)?;
    add(layout::FINDINGS, findings.iter().map(layout::json_line).collect::<String>().as_bytes())?;
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    for path in own_files(run) {
        let name = name_of(&path);
        if is_device_file(&name) {
            add(&name, &fs::read(path)?)?;
        } else if name == layout::STAGES {
            let stages: Vec<StageLine> = layout::read_lines(&fs::read(path)?)?;
            let kept = stages.iter().filter(|it| dumps.contains_key(&it.shader));
            add(&name, kept.map(layout::json_line).collect::<String>().as_bytes())?;
        }
    }

    let mut masked = 0;
    for path in dumps.values().flatten() {
        let (bytes, is_code) = (fs::read(path)?, path.extension().is_some_and(|it| it == "spv"));
        let shared = if is_code { homes.out_of_code(&bytes) } else { homes.out_of_text(&bytes) };
        masked += u64::from(is_code && *shared != *bytes);
        add(&format!("{}/{}", layout::SHADERS, name_of(path)), &shared)?;
    }
    zip.finish()?;
    Ok(masked)
}

pub fn is_zip(path: &Path) -> bool {
    let mut head = [0; 4];
    // A pipe could be read only once.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && head == *b"PK\x03\x04"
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
    fs::create_dir(run.path().join(layout::SHADERS))?;
    let mut room = LARGEST_CONTENT;
    for index in 0..zip.len() {
        let entry = zip.by_index(index)?;
        let name = entry.name()?.into_owned();
        if !is_own_name(&name) {
            continue;
        }
        let size = entry.size();
        if size > room.min(LARGEST_FILE) {
            let [file, all] = [LARGEST_FILE, LARGEST_CONTENT].map(|it| it >> 30);
            return Err(format!("it unpacks to more than {file} GiB in one file, or {all} GiB in all").into());
        }
        room -= size;
        // One byte more reaches the end, where the checksum is compared.
        let copied = io::copy(&mut entry.take(size + 1), &mut File::create(run.path().join(&name))?);
        if copied.map_err(|error| format!("{name}: {error}"))? != size {
            return Err(format!("{name} is not of the size that the zip file states").into());
        }
    }
    Ok(Some(run))
}

fn is_own_name(name: &str) -> bool {
    match name.split_once('/') {
        Some((top, file)) => {
            top == layout::SHADERS
                && !file.contains(['/', '\\', ':'])
                && dumped_shader(file.as_ref()).is_some()
        }
        None => [layout::SUMMARY, layout::FINDINGS, layout::STAGES].contains(&name) || is_device_file(name),
    }
}
