//! `spvguard runs`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use spvguard_calls::text::{Printable, counted};
use spvguard_report::folder::read_summary;
use spvguard_report::{Ending, Summary};
use spvguard_run::history;

use crate::format::TextOrJson;
use crate::{Result, at};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of runs [default: SPVGUARD_DUMP_DIR]
    folder: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: TextOrJson,
}

/// A run as it stands on disk. Nothing is checked for it.
pub struct Listed {
    pub folder: PathBuf,
    pub name: String,
    pub summary: Option<Summary>,
}

impl Listed {
    pub fn new(folder: PathBuf) -> Self {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into();
        Self { summary: read_summary(&folder).ok(), name, folder }
    }

    fn ending(&self) -> String {
        match &self.summary {
            _ if history::is_in_use(&self.folder) => "running".into(),
            Some(Summary { device_lost: Some(_), .. }) => "lost its device".into(),
            Some(summary @ Summary { stalled: Some(_), .. }) => format!("stalled, and {}", summary.fate()),
            Some(Summary { ended: Some(Ending::Clean), incomplete: true, .. }) => "done, incomplete".into(),
            Some(Summary { ended: Some(Ending::Clean), .. }) => "done".into(),
            Some(summary @ Summary { ended: Some(Ending::Died), .. }) => summary.fate(),
            _ => "unfinished".into(),
        }
    }

    fn totals(&self) -> String {
        let Some(summary) = &self.summary else { return String::new() };
        format!("{}, {}", summary.totals(), counted(summary.warnings(), "warning"))
    }
}

/// A line for each, in columns.
pub fn table(runs: &[Listed]) -> String {
    let rows = Vec::from_iter(
        runs.iter().map(|it| [it.name.clone(), it.ending(), it.totals()].map(|it| Printable(it).to_string())),
    );
    let [first, second] =
        [0, 1].map(|column| rows.iter().map(|it| it[column].chars().count()).max().unwrap_or(0));
    rows.iter()
        .map(|[name, ending, totals]| {
            format!("{name:<first$}  {ending:<second$}  {totals}").trim_end().to_owned() + "\n"
        })
        .collect()
}

/// From the oldest. The default folder may not be there yet.
pub fn runs_in(folder: Option<&Path>, default: &Path) -> Result<Vec<Listed>> {
    if folder.is_none() && !default.exists() {
        return Ok(Vec::new());
    }
    let folder = folder.unwrap_or(default);
    Ok(history::runs_in(folder).map_err(at(folder))?.into_iter().map(Listed::new).collect())
}

pub fn list(arguments: &Arguments) -> Result<()> {
    let default = super::settings().dump_dir;
    let mut runs = runs_in(arguments.folder.as_deref(), &default)?;
    runs.sort_by(|one, other| one.name.cmp(&other.name));
    let place = arguments.folder.as_ref().unwrap_or(&default).display();
    let row = |it: &Listed| {
        let summary = it.summary.as_ref().map(|it| it.with_lists_cut(0));
        json!({ "name": it.name, "folder": it.folder.to_string_lossy(), "state": it.ending(), "summary": summary })
    };
    crate::show(&match arguments.format {
        TextOrJson::Text => {
            format!("{}{} in {}\n", table(&runs), counted(runs.len() as u64, "run"), Printable(place))
        }
        TextOrJson::Json => format!("{:#}\n", Value::from_iter(runs.iter().map(row))),
    })
}

/// A launcher or a crash reporter often ends after the game, and its run is then the latest.
pub fn others_with_errors(run: &Path, summary: &Summary) -> Vec<Listed> {
    const MOST_SEARCHED: usize = 200;
    let all = run.parent().filter(|_| summary.launch.is_some()).and_then(|it| history::runs_in(it).ok());
    let others = all.into_iter().flatten().rev().filter(|it| it != run).take(MOST_SEARCHED).map(Listed::new);
    others
        .filter(|it| it.summary.as_ref().is_some_and(|it| it.launch == summary.launch && it.has_error()))
        .collect()
}
