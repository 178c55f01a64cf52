//! Checks a game's run from its journal: as a process beside the game, on threads inside it, or after its death.

mod event_loop;
mod follower;
mod scout;
mod state;
mod syncer;
mod zip;

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use spvguard_checker::internal::Isolation;
use spvguard_journal::{JournalPaths, LockOwner, ReadError};
use spvguard_os::{self as os, ClosedInForks, Stream, Watched, message};
use spvguard_report::Summary;
use tracing::{info, warn};

use crate::log::LogSettings;
use crate::protocol::{self, Reply, StartMessage};
use crate::settings::Tools;
use crate::{folder, log};
use event_loop::EventLoop;

#[derive(Debug, thiserror::Error)]
pub enum CheckerError {
    #[error(transparent)]
    Journal(#[from] ReadError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The life of `spvguard checker`, once it has left the game.
pub fn serve_as_process() -> Result<(), CheckerError> {
    let stream = os::connection()?;
    let start: StartMessage = message::receive(&stream)?;
    // The game has complained of a log file that cannot be opened.
    _ = log::direct(&start.log, Some(&Path::new(&start.run_folder).join(folder::LOG)));
    if !start.is_replacement {
        info!("the checker runs as a process of its own, pid {}", std::process::id());
    }
    let outcome = serve(&start, stream, Isolation::OwnWorkers);
    log::flush(Duration::from_secs(1));
    // Closes the run's log.
    _ = log::direct(&LogSettings::silent(), None);
    remove_leftovers(start.run_folder.as_ref());
    outcome
}

pub fn serve_on_threads(start: &StartMessage, stream: Stream) {
    info!(
        "the checker runs on threads inside the program; with the spvguard program at hand it would run apart"
    );
    if let Err(error) = serve(start, stream, Isolation::InGame) {
        warn!("the checker failed: {error}");
    }
}

fn serve(start: &StartMessage, stream: Stream, isolation: Isolation) -> Result<(), CheckerError> {
    let game = Watched::open(start.pid).filter(|_| isolation.has_workers());
    let folder = Path::new(&start.run_folder);
    as_only_checker(folder, || {
        // It fails for a game that has died already, whose journal is still to be read.
        _ = message::send(&stream, &(protocol::GREETING, Reply::default()));
        os::lower_priority();
        let mut event_loop = EventLoop::new(folder, &start.tools, isolation)?;
        event_loop.removes_old_runs = start.removes_old_runs;
        event_loop.listen(stream, game)?;
        JournalPaths::remove_old_overflows();
        let summary = event_loop.serve()?;
        start.zip.iter().for_each(|order| zip::write(folder, summary.clone(), order));
        Ok(())
    })
}

/// Checks what a run's journal still holds, unless its game is running. Waits for a checker that is at work.
/// Gives the summary where there was something to check.
pub fn finish(run_folder: &Path, tools: &Tools) -> Result<Option<Summary>, CheckerError> {
    let paths = JournalPaths::of(run_folder);
    if !paths.exists() || paths.is_held_by(LockOwner::Game) {
        return Ok(None);
    }
    let check = || EventLoop::new(run_folder, tools, Isolation::OwnWorkers)?.serve();
    let outcome = as_only_checker(run_folder, || {
        paths.has_records().then(|| log::aside(&run_folder.join(folder::LOG), check)).transpose()
    });
    remove_leftovers(run_folder);
    outcome
}

fn as_only_checker<T>(run_folder: &Path, work: impl FnOnce() -> T) -> T {
    // There is none where the run folder cannot be written, and then nothing to guard.
    let lock = JournalPaths::of(run_folder).lock_file(LockOwner::Checker);
    let _held = lock.filter(|file| file.lock().is_ok()).map(ClosedInForks::new);
    work()
}

/// For when our files are closed. Not every file system lets a checker remove a folder with open files in it.
fn remove_leftovers(run_folder: &Path) {
    let paths = JournalPaths::of(run_folder);
    if !paths.has_records() {
        paths.remove();
        // Only a discarded run's folder is empty.
        _ = fs::remove_dir(run_folder);
    }
}
