//! The `spvguard` program.

mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use spvguard_record::{Printable, checker, protocol};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The job could not be done. clap exits with the same for bad arguments.
const FAILED: u8 = 2;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show a run, after checking what its journal still holds
    Report {
        /// A run folder, or a folder of runs for its latest [default: SPVGUARD_DUMP_DIR]
        run: Option<PathBuf>,
    },
    /// Started by the layer
    #[command(hide = true)]
    Checker { protocol: u32 },
    /// Started by the checker
    #[command(hide = true)]
    Worker,
}

fn main() -> ExitCode {
    let outcome: Result<()> = match Arguments::parse().command {
        Command::Report { run } => report::report(run),
        Command::Checker { protocol: protocol::VERSION } => checker::serve_as_process().map_err(Into::into),
        // The layer says so, where the user has sent its log.
        Command::Checker { .. } => return FAILED.into(),
        Command::Worker => checker::work().map_err(Into::into),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("spvguard: {}", Printable(error));
            FAILED.into()
        },
        |()| ExitCode::SUCCESS,
    )
}
