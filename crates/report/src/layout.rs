//! The names of a run folder's files, and the form of those that hold lines of JSON.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;
use spvguard_calls::text::decode;
use spvguard_calls::{DeviceId, ShaderHash, StageKind};

pub use spvguard_calls::text::LOG;
/// Lists the others.
pub const OWN_FILES: &str = "files.jsonl";
pub const FINDINGS: &str = "findings.jsonl";
pub const STAGES: &str = "stages.jsonl";
/// Lists every shader, clean ones too.
pub const INVENTORY: &str = "shaders.jsonl";
pub const CALLS: &str = "calls.jsonl";
/// Only from `spvguard replay`.
pub const REPLAY: &str = "replay.jsonl";
pub const SUMMARY: &str = "summary.json";
pub const SUMMARY_TEXT: &str = "summary.txt";
pub const SHADERS: &str = "shaders";
/// What kept calls refer to, and `shaders` lacks.
pub const CODE: &str = "code";

/// A file of JSON lines, as we wrote it or as an editor saved it.
pub fn read_lines<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<Vec<T>> {
    let text = decode(bytes).map_err(io::Error::other)?;
    Ok(serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>()?)
}

/// The lines of a run's file, which may be missing. Until the run `has_ended`, the checker may be in the middle of one.
pub fn read_growing<T: DeserializeOwned>(run: &Path, name: &str, has_ended: bool) -> Result<Vec<T>, String> {
    let mut bytes = match fs::read(run.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes.map_err(|error| format!("{name}: {error}"))?,
    };
    if !has_ended {
        bytes.truncate(memchr::memrchr(b'\n', &bytes).unwrap_or(0));
    }
    read_lines(&bytes).map_err(|error| format!("{name}: {error}"))
}

pub fn device_file(id: DeviceId) -> String {
    if id <= 1 { "device.json".into() } else { format!("device-{id}.json") }
}

pub fn code_file(hash: ShaderHash) -> String {
    format!("{CODE}/{hash}.spv")
}

pub fn is_device_file(name: &str) -> bool {
    name == device_file(name.trim_start_matches("device-").trim_end_matches(".json").parse().unwrap_or(1))
}

pub fn json_line(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default() + "\n"
}

/// Whether this path in a run folder, with `/` in it, is one that is ever read back.
pub fn is_data_file(name: &str) -> bool {
    match name.split_once('/') {
        Some((CODE, file)) => {
            file.strip_suffix(".spv").and_then(|it| it.parse().ok()).is_some_and(|it| code_file(it) == name)
        }
        Some((top, file)) => {
            top == SHADERS && !file.contains(['/', '\\', ':']) && dumped_shader(file.as_ref()).is_some()
        }
        None => [SUMMARY, FINDINGS, STAGES, INVENTORY, CALLS, REPLAY].contains(&name) || is_device_file(name),
    }
}

/// Whether spvguard ever writes a file of this name, apart from the list of them.
pub fn is_run_file(name: &str) -> bool {
    is_data_file(name) || [LOG, SUMMARY_TEXT].contains(&name)
}

/// The shader that a file in `shaders/` is about, where its name is one of ours.
pub fn dumped_shader(file: &Path) -> Option<ShaderHash> {
    let [hash, stage, "spv" | "spvasm" | "txt"] =
        file.file_name()?.to_str()?.split('.').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    hash.parse().ok().filter(|_| StageKind::is_file_suffix(stage))
}

/// The path of each file in a run folder, in `shaders/` and in `code/`, with `/` in it. Links are left out.
pub fn files_in(run: &Path) -> Vec<String> {
    let folders = ["", SHADERS, CODE].into_iter().filter(|it| it.is_empty() || !run.join(it).is_symlink());
    let names = folders.flat_map(|folder| {
        let entries = fs::read_dir(run.join(folder)).into_iter().flatten().flatten();
        entries.filter(|it| it.file_type().is_ok_and(|it| it.is_file())).map(move |it| {
            format!("{folder}/{}", it.file_name().display()).trim_start_matches('/').to_owned()
        })
    });
    BTreeSet::from_iter(names).into_iter().collect()
}
