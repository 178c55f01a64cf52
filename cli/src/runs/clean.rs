//! `spvguard clean`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use spvguard_calls::text::counted;
use spvguard_report::OwnFiles;
use spvguard_run::folder::is_run_folder;
use spvguard_run::history;

use super::list::{Listed, runs_in, table};
use crate::{Result, at, say};

#[derive(clap::Args)]
#[command(
    after_help = "It shows what it would remove, and asks. A run that is in use stays, and so does any file that spvguard did not write or that was changed since."
)]
pub struct Arguments {
    /// Runs, by folder or name, or folders of runs [default: SPVGUARD_DUMP_DIR]
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Only runs that started longer ago
    #[arg(long, value_name = "DAYS")]
    older_than: Option<u32>,
    /// Keep this many of each program's latest runs
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    keep: usize,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn clean(arguments: &Arguments) -> Result<()> {
    let runs = chosen(arguments)?;
    if runs.is_empty() {
        return crate::show("there is no run to remove\n");
    }
    let bytes: u64 = runs
        .iter()
        .flat_map(|it| OwnFiles::read(&it.folder).paths())
        .flat_map(|it| it.metadata())
        .map(|it| it.len())
        .sum();
    let what = format!("{} ({:.1} MB)", counted(runs.len() as u64, "run"), bytes as f64 / 1e6);
    crate::show(&table(&runs))?;
    if !arguments.yes && !is_confirmed(&format!("remove {what}? [y/N] "))? {
        return crate::show("nothing was removed\n");
    }
    let failures = runs.iter().filter_map(|it| history::remove(&it.folder).map_err(at(&it.folder)).err());
    match failures.inspect(|why| say(why)).count() as u64 {
        0 => crate::show(&format!("removed {what}\n")),
        count => Err(format!("{} could not be removed whole", counted(count, "folder")).into()),
    }
}

fn chosen(arguments: &Arguments) -> Result<Vec<Listed>> {
    let settings = super::settings();
    let mut runs = if arguments.runs.is_empty() { runs_in(None, &settings.dump_dir)? } else { Vec::new() };
    for path in arguments.runs.iter().map(|it| super::locate(it, &settings)) {
        runs.extend(if is_run_folder(&path) {
            vec![Listed::new(std::path::absolute(path)?)]
        } else {
            runs_in(Some(&path), &path)?
        });
    }
    let started = |run: &Listed| {
        let by_name = history::parse_name(&run.folder).map(|it| SystemTime::from(it.1));
        by_name.or_else(|| run.folder.metadata().and_then(|it| it.modified()).ok())
    };
    runs.sort_by_cached_key(|it| std::cmp::Reverse((started(it), it.folder.clone())));
    runs.dedup_by(|one, other| one.folder == other.folder);

    let least_age = arguments.older_than.map(|days| Duration::from_secs(u64::from(days) * 24 * 60 * 60));
    let mut seen = HashMap::<_, usize>::new();
    runs.retain(|run| {
        let program = history::parse_name(&run.folder).map(|it| it.0.to_owned());
        let rank = *seen.entry(program).and_modify(|it| *it += 1).or_default();
        let age = started(run).and_then(|it| it.elapsed().ok());
        rank >= arguments.keep
            && age >= least_age
            && !run.folder.is_symlink()
            && !history::is_in_use(&run.folder)
    });
    runs.reverse();
    Ok(runs)
}

fn is_confirmed(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question}")?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        return Err("there was no answer, so nothing was removed; --yes removes without asking".into());
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
