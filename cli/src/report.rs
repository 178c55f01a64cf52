//! `spvguard report`.

use std::fs;

use std::path::{Path, PathBuf};

use spvguard_record::log::{Level, LogSettings};
use spvguard_record::settings::Settings;
use spvguard_record::{Printable, checker, folder};

use crate::Result;

pub fn report(run: Option<PathBuf>) -> Result<String> {
    let settings = Settings::read(Vec::new());
    settings.complaints.iter().for_each(|complaint| eprintln!("spvguard: {}", Printable(complaint)));
    let run = find_run(&run.unwrap_or(settings.dump_dir))?;
    let in_run = |error: &dyn std::fmt::Display| format!("{}: {error}", run.display());

    // The findings go to the run's own log, and the summary below names them.
    let log = LogSettings { level: Level::Off, file: None };
    checker::finish(&run, &settings.tools, &log).map_err(|error| in_run(&error))?;
    if !run.exists() {
        return Err(in_run(&"the program made no shader, so the run is not kept").into());
    }
    let summary =
        folder::read_summary(&run).map_err(|error| in_run(&format!("cannot read its summary: {error}")))?;
    if summary.format > folder::FORMAT {
        return Err(in_run(&"a newer spvguard wrote it").into());
    }
    Ok(format!("{}\n{}\n", Printable(run.display()), summary.text(usize::MAX)))
}

fn find_run(path: &Path) -> Result<PathBuf> {
    let path = fs::canonicalize(path).map_err(|error| format!("{}: {error}", path.display()))?;
    if folder::is_run_folder(&path) {
        return Ok(path);
    }
    let runs = fs::read_dir(&path)
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .filter(|it| folder::is_run_folder(it));
    let latest = runs.max_by_key(|run| (start_time(run), run.metadata().and_then(|it| it.modified()).ok()));
    Ok(latest.ok_or_else(|| format!("{} is no run folder, and holds none", path.display()))?)
}

/// From a name such as `game-20260102T030405Z-678`.
fn start_time(run: &Path) -> Option<String> {
    Some(run.file_name()?.to_str()?.rsplit('-').nth(1)?.into())
}
