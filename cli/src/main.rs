//! The `spvguard` program. `perform` leads to each subcommand, and `inputs` has the readers of offline input.

#[cfg(unix)]
mod allocator;
mod bisect;
mod catalogue;
mod check;
mod files;
mod format;
mod gate;
mod gpus;
mod help;
mod inputs;
mod interrupt;
mod offline;
mod progress;
mod reduce;
mod replay;
mod report;
mod rewrite;
mod run;
mod runs;
mod setup;
mod shaders;
mod sources;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use spvguard_calls::text::Printable;
use spvguard_checker::internal::serve_as_worker;
use spvguard_run::{live, protocol};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FOUND_ERRORS: u8 = 1;
/// The job could not be done. clap exits with the same for bad arguments.
const FAILED: u8 = 2;

const NOT_ALL_JUDGED: &str = "not everything could be judged; --allow-unchecked lets that pass";

const EXAMPLES: &str = "Examples:
  spvguard run -- vkcube                      play with the layer on
  spvguard run --sanitize -- vkcube           also catch NaNs, endless loops and bad indexes while it runs
  spvguard bisect -- vkcube                   find the shader behind a glitch
  spvguard check --device local shaders/      check files against this machine's GPU
  spvguard report --zip report.zip            pack the latest run for a bug report
  spvguard replay --on amd:navi10 report.zip  get a tester's crash back, with no such GPU
  spvguard install && spvguard doctor         then SPVGUARD=1 turns the layer on in any program";

#[derive(Parser)]
#[command(name = "spvguard", version, about, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program with the layer on, and print the summary at its end
    Run(run::Arguments),
    /// Check shaders without playing: files, folders, archives, caches and earlier runs
    Check(check::Arguments),
    /// Show the latest run or a given one, or make a page or a zip file of it
    Report(report::Arguments),
    /// List the shaders that a run has kept, with their names
    Shaders(shaders::ListArguments),
    /// Show one of them as GLSL, HLSL or MSL
    Show(shaders::ShowArguments),
    /// List the runs so far, with how each ended and its totals
    Runs(runs::list::Arguments),
    /// Say which kinds of fault and which shaders are new, fixed or unchanged between runs
    Diff(runs::diff::Arguments),
    /// Remove runs, after showing them and asking
    Clean(runs::clean::Arguments),
    /// Hand the calls of a run, or plain shaders, to a real driver: this machine's, or Mesa's for a GPU that is not here
    Replay(replay::Arguments),
    /// List the GPUs that --on can name on this machine
    Gpus(gpus::Arguments),
    /// Shrink a shader to the smallest module with the same finding, or the same crash of a driver
    Reduce(reduce::Arguments),
    /// Find the shader behind a glitch, and a rewrite that ends it, by playing again and again
    Bisect(bisect::Arguments),
    /// Write a shader with rewrites in it, or with the sanitizer's checks
    Rewrite(rewrite::Arguments),
    /// Show what a rule means and how it is usually fixed
    Explain {
        /// Its id, or the number at the end of it
        id: String,
    },
    /// List every rule
    Rules {
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: format::TextOrJson,
    },
    /// List the GPUs and profiles that --device and --targets know by name
    Targets {
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: format::TextOrJson,
    },
    /// Register the layer for this user, so that SPVGUARD=1 turns it on; needs no root
    Install {
        /// Write only below this folder [default: ~/.local, or %LOCALAPPDATA%\Programs\spvguard]
        #[arg(long, value_name = "DIR")]
        prefix: Option<PathBuf>,
    },
    /// Remove what install laid down
    Uninstall {
        /// As given to install [default: as for install]
        #[arg(long, value_name = "DIR")]
        prefix: Option<PathBuf>,
    },
    /// Prove that the installed layer catches a faulty shader, or name what is missing
    Doctor,
    /// Print the script by which a shell completes these commands
    Completions {
        #[arg(value_enum, ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
    /// Started by doctor
    #[command(hide = true)]
    Probe,
    /// Started by the layer
    #[command(hide = true)]
    Checker { protocol: u32 },
    /// Started by replay
    #[command(hide = true)]
    Driver,
    /// Started by the layer, for a replacement
    #[command(hide = true)]
    Assemble { target_env: String, file: PathBuf },
    /// Started by the checker
    #[command(hide = true)]
    Worker { fingerprint: String },
}

fn main() -> ExitCode {
    perform(Arguments::parse().command).unwrap_or_else(|error| {
        let _waits_for_an_interrupt = interrupt::defer();
        say(error);
        FAILED.into()
    })
}

fn perform(command: Command) -> Result<ExitCode> {
    use Command::*;
    let has_temporary_files = matches!(
        command,
        Check(_) | Report(_) | Diff(_) | Replay(_) | Gpus(_) | Reduce(_) | Shaders(_) | Show(_)
    );
    let _temporary_folder = has_temporary_files.then(interrupt::prepare).transpose()?;
    match command {
        Run(arguments) => return run::run(arguments),
        Check(arguments) => return check::check(&arguments),
        Report(arguments) => report::report(&arguments)?,
        Shaders(arguments) => shaders::list(&arguments)?,
        Show(arguments) => shaders::show(&arguments)?,
        Runs(arguments) => runs::list::list(&arguments)?,
        Diff(arguments) => return runs::diff::diff(&arguments),
        Clean(arguments) => runs::clean::clean(&arguments)?,
        Replay(arguments) => return replay::replay(&arguments),
        Gpus(arguments) => gpus::list(&arguments)?,
        Reduce(arguments) => reduce::reduce(&arguments)?,
        Bisect(arguments) => return bisect::bisect(&arguments),
        Rewrite(arguments) => rewrite::rewrite(&arguments)?,
        Explain { id } => show(&catalogue::explain(&id)?)?,
        Rules { format } => show(&catalogue::rules(format))?,
        Targets { format } => show(&catalogue::targets(format))?,
        Install { prefix } => show(&setup::install(prefix)?)?,
        Uninstall { prefix } => show(&setup::uninstall(prefix)?)?,
        Doctor => setup::doctor()?,
        Completions { shell } => show(&help::completions(Arguments::command(), shell))?,
        Man { folder } => help::write_man_pages(Arguments::command(), &folder)?,
        Probe => setup::probe()?,
        Checker { protocol: protocol::VERSION } => {
            // SAFETY: this command has opened no file so far.
            unsafe { spvguard_os::leave_the_game() };
            live::serve_as_process()?
        }
        // The layer says so, where the user has sent its log.
        Checker { .. } => return Ok(FAILED.into()),
        Driver => spvguard_replay::serve_as_driver()?,
        Assemble { target_env, file } => {
            std::io::stdout().write_all(&offline::assemble(&file, &target_env)?)?
        }
        Worker { fingerprint } => {
            #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
            allocator::cxx::use_mimalloc();
            serve_as_worker(&fingerprint)?
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A reader such as `head` may leave early.
fn show(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// One line on stderr.
fn say(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "spvguard: {}", Printable(message));
}

/// For `map_err`: puts the path before an error.
fn at<E: std::fmt::Display>(path: &std::path::Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
