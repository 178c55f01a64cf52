//! `spvguard diff`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spvguard_report::diff::Diff;
use spvguard_report::layout::json_line;
use spvguard_report::{Summary, bundle, page};
use spvguard_run::folder::is_run_folder;
use spvguard_run::settings::Settings;
use walkdir::WalkDir;

use super::Run;
use crate::files::Output;
use crate::format::TextOrJson;
use crate::{FAILED, FOUND_ERRORS, Result, at, say};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if NEW has a kind of error that OLD lacks, and otherwise with 2 if NEW is unfinished or incomplete."
)]
pub struct Arguments {
    /// A run folder or its name, a report's zip file, or a folder with many of those
    old: PathBuf,
    /// The same
    new: PathBuf,
    /// json gives a line for each kind of fault
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: TextOrJson,
    /// Also write the page of NEW, or of its latest run, with the changes
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn diff(arguments: &Arguments) -> Result<ExitCode> {
    let settings = super::settings();
    arguments
        .html
        .iter()
        .try_for_each(|it| Output::Page.check_place(it, &[&arguments.old, &arguments.new]))?;
    let ((old, _), (new, latest)) =
        (read_side(&arguments.old, &settings)?, read_side(&arguments.new, &settings)?);
    let diff = Diff::new(&old, &new);
    match arguments.format {
        TextOrJson::Text => crate::show(&diff.text())?,
        TextOrJson::Json => {
            crate::show(&String::from_iter(diff.groups.iter().map(json_line)))?;
            diff.notes.iter().chain([&diff.totals()]).for_each(say);
        }
    }
    if let Some(path) = &arguments.html {
        let run = Run::open(&latest)?;
        let contents = super::read(run.folder(), &settings.tools)?;
        let page = page::render(&contents.into_shareable(true)?, Some(&diff))?;
        Output::Page.write(path, |file| Ok(file.write_all(page.as_bytes())?))?;
        say(format!("wrote {}", path.display()));
    }
    Ok(ExitCode::from(match () {
        () if diff.has_new_error() => FOUND_ERRORS,
        () if !new.iter().all(Summary::is_whole) => FAILED,
        () => 0,
    }))
}

/// With the path of the run that started last.
fn read_side(path: &Path, settings: &Settings) -> Result<(Vec<Summary>, PathBuf)> {
    let path = super::locate(path, settings);
    let (mut walk, mut runs) =
        (WalkDir::new(&path).follow_links(true).sort_by_file_name().into_iter(), Vec::new());
    while let Some(entry) = walk.next().transpose()? {
        let is_folder = entry.file_type().is_dir() && is_run_folder(entry.path());
        if is_folder {
            walk.skip_current_dir();
        }
        if is_folder || bundle::is_zip(entry.path()) || entry.depth() == 0 && !entry.file_type().is_dir() {
            let summary = super::read(Run::open(entry.path())?.folder(), &settings.tools)
                .map_err(at(entry.path()))?
                .summary;
            runs.push((summary, entry.into_path()));
        }
    }
    let latest = runs.iter().max_by_key(|it| &it.0.program.started).map(|it| it.1.clone());
    let latest = latest.ok_or_else(|| at(&path)("it holds no run folder and no report"))?;
    Ok((runs.into_iter().map(|it| it.0).collect(), latest))
}
