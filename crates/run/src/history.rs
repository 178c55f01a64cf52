//! The runs that a folder holds, and their removal.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use spvguard_journal::{JournalPaths, LockOwner};
use spvguard_report::folder::read_summary;
use spvguard_report::layout::{FINDINGS, SHADERS};
use spvguard_report::{Ending, FORMAT, OwnFiles};

use crate::folder::{TIME_FORMAT, is_run_folder};

/// A run with nothing to show goes once its program has this many newer ones.
const MOST_NEWER: usize = 20;

/// From a name such as `game-20260102T030405Z-678`: the program, and when it started.
pub fn parse_name(run: &Path) -> Option<(&str, Timestamp)> {
    let mut parts = run.file_name()?.to_str()?.rsplitn(3, '-');
    parts.next()?.parse::<u32>().ok()?;
    let time = DateTime::strptime(TIME_FORMAT, parts.next()?).ok()?.to_zoned(jiff::tz::TimeZone::UTC).ok()?;
    Some((parts.next()?, time.timestamp()))
}

/// Lists the runs in a folder, the oldest first.
pub fn runs_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut runs =
        Vec::from_iter(fs::read_dir(folder)?.flatten().map(|it| it.path()).filter(|it| is_run_folder(it)));
    runs.sort_by_cached_key(|run| {
        (parse_name(run).map(|it| it.1), run.metadata().and_then(|it| it.modified()).ok())
    });
    Ok(runs)
}

/// A run is in use while its game or a checker is still at work on it.
pub fn is_in_use(run: &Path) -> bool {
    [LockOwner::Game, LockOwner::Checker].into_iter().any(|owner| JournalPaths::of(run).is_held_by(owner))
}

/// Fails where the folder stays, such as for a file of the user's.
pub fn remove(run: &Path) -> std::io::Result<()> {
    let (journal, mut own) = (JournalPaths::of(run), OwnFiles::read(run));
    if journal.is_begun() {
        own.claim_log();
        journal.remove();
    }
    own.remove()?;
    fs::remove_dir(run).map_err(|error| match error.kind() {
        ErrorKind::DirectoryNotEmpty => {
            std::io::Error::other("it holds files that spvguard did not write, or that were changed since")
        }
        _ => error,
    })
}

/// Removes the expired runs of the program that `newest` is a run of.
pub fn remove_expired(newest: &Path) {
    let Some(((program, _), folder)) = parse_name(newest).zip(newest.parent()) else { return };
    let mut runs = runs_in(folder).unwrap_or_default();
    runs.retain(|run| parse_name(run).is_some_and(|it| it.0 == program));
    runs.truncate(runs.len().saturating_sub(MOST_NEWER));
    runs.iter().filter(|run| shows_nothing(run)).for_each(|run| _ = remove(run));
}

/// A run without `launch` is kept: the release that wrote it did not say that runs are removed.
fn shows_nothing(run: &Path) -> bool {
    let is_plain =
        || !run.is_symlink() && !run.join(SHADERS).exists() && OwnFiles::read(run).others().is_empty();
    run.join(FINDINGS).metadata().is_ok_and(|it| it.len() == 0)
        && is_plain()
        && read_summary(run).is_ok_and(|it| {
            let is_uneventful = it.ended == Some(Ending::Clean) && !it.incomplete && it.device_lost.is_none();
            is_uneventful && it.launch.is_some() && it.format <= FORMAT
        })
}
