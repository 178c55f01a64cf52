//! One checker for every use: as a process beside the game, on threads inside it, after its
//! death, or on files.

mod batch;
mod cache;
mod examiner;
mod external;
mod further;
mod handles;
mod judge;
mod layouts;
mod ledger;
mod linking;
mod margins;
mod run;
mod sandbox;
mod session;
mod shelf;
mod step;
mod subject;
mod validation;
mod validators;

use std::path::Path;
use std::{fs, io};

use tracing::{info, warn};

use crate::journal::{Home, Party, UnknownVersion};
use crate::log::LogSettings;
use crate::os::{self, ClosedInForks, Stream, Watched};
use crate::protocol::{self, Briefing, Reply};
use crate::settings::Tools;
use crate::{folder, log};
pub use batch::Batch;
use sandbox::Isolation;
pub use sandbox::work;
use session::Session;
pub use shelf::Fetch;
pub use validators::{CARRIED_FOLDER, Selection, select_validator};

#[derive(Debug, thiserror::Error)]
pub enum CheckerError {
    #[error(transparent)]
    Version(#[from] UnknownVersion),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The whole life of `spvguard checker`.
pub fn serve_as_process() -> Result<(), CheckerError> {
    os::leave_the_game();
    let line = os::connection()?;
    let briefing: Briefing = protocol::receive(&line)?;
    // The game has complained of a log file that cannot be opened.
    _ = log::direct(&briefing.log, Some(&Path::new(&briefing.run_folder).join(folder::LOG)));
    if !briefing.is_replacement {
        info!("the checker runs as a process of its own, pid {}", std::process::id());
    }
    let outcome = serve(&briefing, line, Isolation::Processes);
    // Closes the run's log.
    _ = log::direct(&LogSettings::silent(), None);
    remove_leftovers(briefing.run_folder.as_ref());
    outcome
}

pub fn serve_on_threads(briefing: &Briefing, line: Stream) {
    info!(
        "the checker runs on threads inside the program; with the spvguard program at hand it would run apart"
    );
    if let Err(error) = serve(briefing, line, Isolation::Threads) {
        warn!("the checker failed: {error}");
    }
}

fn serve(briefing: &Briefing, line: Stream, isolation: Isolation) -> Result<(), CheckerError> {
    let game = Watched::open(briefing.pid).filter(|_| isolation == Isolation::Processes);
    let folder = Path::new(&briefing.run_folder);
    as_only_checker(folder, || {
        // It fails for a game that has died already, whose journal is still to be read.
        _ = protocol::send(&line, &(protocol::GREETING, Reply::new()));
        os::lower_priority();
        let mut session = Session::new(folder, &briefing.tools, isolation)?;
        session.listen(line, game)?;
        session.serve()
    })
}

/// Checks what a run's journal still holds, unless its game is running. Waits for a checker that is at work.
pub fn finish(run_folder: &Path, tools: &Tools) -> Result<(), CheckerError> {
    let home = Home::of(run_folder);
    if !home.exists() || home.is_held_by(Party::Game) {
        return Ok(());
    }
    let check = || Session::new(run_folder, tools, Isolation::Processes)?.serve();
    let outcome = as_only_checker(run_folder, || {
        if home.has_records() { log::aside(&run_folder.join(folder::LOG), check) } else { Ok(()) }
    });
    remove_leftovers(run_folder);
    outcome
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn as_only_checker<T>(run_folder: &Path, work: impl FnOnce() -> T) -> T {
    // There is none where the run folder cannot be written, and then nothing to guard.
    let lock = Home::of(run_folder).lock_file(Party::Checker);
    let _held = lock.filter(|file| file.lock().is_ok()).map(ClosedInForks::new);
    work()
}

/// For when our files are closed. Not every file system lets a session remove a folder with open files in it.
fn remove_leftovers(run_folder: &Path) {
    let home = Home::of(run_folder);
    if !home.has_records() {
        home.remove();
        // Only a discarded run's folder is empty.
        _ = fs::remove_dir(run_folder);
    }
}
