//! Finds a run folder, and brings it to its end.

use std::fs;
use std::path::{self, Path, PathBuf};

use spvguard_report::{FORMAT, Summary, bundle, folder};
use spvguard_run::folder::is_run_folder;
use spvguard_run::live;
use spvguard_run::settings::Tools;
use tempfile::TempDir;

use crate::{Result, at};

/// A run that is on disk, or unpacked from a report for as long as this lives.
pub struct Run {
    /// The folder, or the zip file.
    pub name: PathBuf,
    unpacked: Option<TempDir>,
}

impl Run {
    /// Of a folder of runs, the latest.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Ok(Self { name: find(path)?, unpacked: None });
        }
        let unpacked = bundle::unpack(path).map_err(at(path))?;
        let unpacked = unpacked
            .ok_or_else(|| at(path)("it is neither a run folder nor a zip file from `spvguard report`"))?;
        Ok(Self { name: path.into(), unpacked: Some(unpacked) })
    }

    pub fn folder(&self) -> &Path {
        self.unpacked.as_ref().map_or(&self.name, |it| it.path())
    }
}

/// The folder itself, or the latest run in it.
pub fn find(path: &Path) -> Result<PathBuf> {
    let runs = fs::read_dir(path).map_err(at(path))?.flatten().map(|it| it.path());
    if is_run_folder(path) {
        return Ok(path::absolute(path)?);
    }
    let latest = (runs.filter(|it| is_run_folder(it)))
        .max_by_key(|run| (start_time(run), run.metadata().and_then(|it| it.modified()).ok()));
    Ok(path::absolute(latest.ok_or_else(|| format!("{} is no run folder, and holds none", path.display()))?)?)
}

/// From a name such as `game-20260102T030405Z-678`.
fn start_time(run: &Path) -> Option<String> {
    Some(run.file_name()?.to_str()?.rsplit('-').nth(1)?.into())
}

/// Checks what its journal still holds, and gives its summary.
pub fn finish(run: &Path, tools: &Tools) -> Result<Summary> {
    live::finish(run, tools)?;
    if !run.exists() {
        return Err("the program made no shader, so the run is not kept".into());
    }
    let summary = folder::read_summary(run).map_err(|error| format!("cannot read its summary: {error}"))?;
    if summary.format > FORMAT { Err("a newer spvguard wrote it".into()) } else { Ok(summary) }
}
