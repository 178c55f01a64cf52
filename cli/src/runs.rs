//! Finds a run folder, and brings it to its end.

use std::path::{Path, PathBuf};
use std::{fs, path};

use spvguard_record::checker;
use spvguard_record::folder::{self, Summary};
use spvguard_record::settings::Tools;

use crate::{Result, at};

/// The folder itself, or the latest run in it.
pub fn find(path: &Path) -> Result<PathBuf> {
    let runs = fs::read_dir(path).map_err(at(path))?.flatten().map(|it| it.path());
    if folder::is_run_folder(path) {
        return Ok(path::absolute(path)?);
    }
    let latest = (runs.filter(|it| folder::is_run_folder(it)))
        .max_by_key(|run| (start_time(run), run.metadata().and_then(|it| it.modified()).ok()));
    Ok(path::absolute(latest.ok_or_else(|| format!("{} is no run folder, and holds none", path.display()))?)?)
}

/// From a name such as `game-20260102T030405Z-678`.
fn start_time(run: &Path) -> Option<String> {
    Some(run.file_name()?.to_str()?.rsplit('-').nth(1)?.into())
}

/// Checks what its journal still holds, and gives its summary.
pub fn finish(run: &Path, tools: &Tools) -> Result<Summary> {
    checker::finish(run, tools)?;
    if !run.exists() {
        return Err("the program made no shader, so the run is not kept".into());
    }
    let summary = folder::read_summary(run).map_err(|error| format!("cannot read its summary: {error}"))?;
    if summary.format > folder::FORMAT { Err("a newer spvguard wrote it".into()) } else { Ok(summary) }
}
