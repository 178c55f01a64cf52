//! Finds a run folder and brings it to its end, and the commands for runs over time.

pub mod clean;
pub mod diff;
pub mod list;

use spvguard_calls::ShaderHash;
use spvguard_report::layout;
use std::path::{self, Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use indicatif::ProgressBar;
use spvguard_calls::text::{Count, Printable};
use spvguard_report::{Contents, FORMAT, Summary, bundle, folder};
use spvguard_run::folder::is_run_folder;
use spvguard_run::settings::{Settings, Tools};
use spvguard_run::{history, live};
use tempfile::TempDir;

use crate::{Result, at, say};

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

/// A settings file in the working folder may say where runs are, and not what program to run.
pub fn settings() -> Settings {
    let settings =
        Settings { tools: Settings::read_without_working_folder().tools, ..Settings::read(Vec::new()) };
    settings.complaints.iter().for_each(say);
    settings
}

/// A name that `spvguard runs` lists serves as a path does.
pub fn locate(path: &Path, settings: &Settings) -> PathBuf {
    let listed = settings.dump_dir.join(path);
    if !path.exists() && is_run_folder(&listed) { listed } else { path.into() }
}

/// The folder itself, or the latest run in it.
pub fn find(path: &Path) -> Result<PathBuf> {
    let latest =
        if is_run_folder(path) { Some(path.into()) } else { history::runs_in(path).map_err(at(path))?.pop() };
    Ok(path::absolute(latest.ok_or_else(|| format!("{} is no run folder, and holds none", path.display()))?)?)
}

/// As `finish`, with all that the run has found. Fails for a run that is damaged.
pub fn read(run: &Path, tools: &Tools) -> Result<Contents> {
    Contents::read(run, finish(run, tools)?)
}

/// Checks what its journal still holds, and gives its summary.
pub fn finish(run: &Path, tools: &Tools) -> Result<Summary> {
    let checked = with_progress(run, || live::finish(run, tools))?;
    if !run.exists() {
        return Err("the program made no shader, so the run is not kept".into());
    }
    let summary = checked.map_or_else(|| folder::read_summary(run), Ok);
    let summary = summary.map_err(|error| format!("cannot read its summary: {error}"))?;
    if summary.format > FORMAT { Err("a newer spvguard wrote it".into()) } else { Ok(summary) }
}

/// Whichever process checks the run keeps its summary current. Where stderr is no terminal, a line stands for the bar.
fn with_progress<T>(run: &Path, work: impl FnOnce() -> T) -> T {
    const TICKS_PER_LINE: u32 = 10;
    let (working, end) = channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (bar, mut told) = (ProgressBar::new_spinner(), 0);
            for tick in (0..)
                .take_while(|_| end.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout))
            {
                let summary = folder::read_summary(run).unwrap_or_default();
                for line in summary.last_call_lines().iter().skip(told) {
                    bar.suspend(|| say(line.trim_start()));
                    told += 1;
                }
                let left = Some(summary.backlog >> 20)
                    .filter(|it| *it > 0)
                    .map(|it| format!("; {} MiB to go", Count(it)));
                let text = format!("still checking, so far {}{}", summary.totals(), left.unwrap_or_default());
                if bar.is_hidden() && tick % TICKS_PER_LINE == 0 {
                    say(&text);
                }
                bar.set_message(Printable(text).to_string());
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work()
    })
}

/// The run folder that a dump lies in, and the hash in the dump's name.
pub fn of_dump(file: &Path) -> Option<(PathBuf, ShaderHash)> {
    let file = std::path::absolute(file).ok()?;
    let run =
        file.parent().filter(|it| it.ends_with(layout::SHADERS))?.parent().filter(|it| is_run_folder(it))?;
    Some((run.into(), layout::dumped_shader(&file)?))
}
