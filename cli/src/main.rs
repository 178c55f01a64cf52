//! The `spvguard` program.

mod catalogue;
mod report;

use std::io::Write;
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
    /// List every rule, with what it means and how it is usually fixed
    Rules {
        #[arg(long, value_enum, default_value_t)]
        format: catalogue::Format,
    },
    /// Show one rule
    Explain {
        /// Its id, or the number at the end of it
        id: String,
    },
    /// List the GPUs and profiles that SPVGUARD_TARGETS knows by name
    Targets {
        #[arg(long, value_enum, default_value_t)]
        format: catalogue::Format,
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
        Command::Report { run } => report::report(run).and_then(show),
        Command::Rules { format } => show(catalogue::rules(format)),
        Command::Explain { id } => catalogue::explain(&id).and_then(show),
        Command::Targets { format } => show(catalogue::targets(format)),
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

/// A reader such as `head` may leave early.
fn show(text: String) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
