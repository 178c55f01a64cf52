//! `spvguard check`.

mod baseline;
mod destination;
mod device;
mod junit;
mod sarif;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use spvguard_check::Severity;
use spvguard_record::checker::Batch;
use spvguard_record::folder::{self, Entry, Summary};
use spvguard_record::journal::{DeviceSetup, Program};
use spvguard_record::log::{self, LogSettings};

use crate::inputs::{Feed, Note, Selection};
use crate::{FAILED, FOUND_ERRORS, Result, at, say};
use baseline::Baseline;
use destination::Destination;

/// What a run folder of ours calls its program.
const PROGRAM: &str = "spvguard check";

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 for no error, 1 for errors, and 2 if some input could not be checked.
SPVGUARD_IGNORE, SPVGUARD_DUMP, SPVGUARD_CACHE_DIR and the other variables apply as in a game.")]
pub struct Arguments {
    /// .spv files, folders, Fossilize archives, Hookshot caches, run folders, reports, any file with SPIR-V inside, or - for stdin
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Keep the run folder here, with each offender's code, disassembly and reasons
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// An earlier check's `--format json` output or run folder; only errors that are not in it fail
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    device: device::Choice,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    /// The lines of findings.jsonl
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// JUnit XML, with a test for each file
    Junit,
}

/// All that a check has to tell.
struct Outcome {
    summary: Summary,
    findings: Vec<Found>,
    notes: Vec<Note>,
    files: Vec<String>,
    has_baseline: bool,
}

struct Found {
    entry: Entry,
    /// It is in the baseline.
    is_known: bool,
}

impl Found {
    fn fails(&self) -> bool {
        self.entry.severity == Severity::Error && !self.is_known
    }
}

impl Outcome {
    fn is_whole(&self) -> bool {
        self.summary.is_whole() && self.notes.iter().all(|note| !note.is_failure)
    }
}

pub fn check(arguments: &Arguments) -> Result<ExitCode> {
    let mut settings = crate::settings();
    let (device, description) = arguments.device.resolve(&mut settings)?;
    let baseline =
        arguments.baseline.as_ref().map(|path| Baseline::read(path).map_err(at(path))).transpose()?;
    let destination = Destination::prepare(arguments.out.as_deref(), &arguments.inputs)?;
    let folder = destination.path();
    log::direct(&LogSettings::silent(), Some(&folder.join(folder::LOG)))?;
    let is_text = arguments.format == Format::Text;
    let tell = |line: &str| {
        if !is_text {
            say(line);
        }
        crate::show(&if is_text { format!("{}\n", spvguard_record::Printable(line)) } else { String::new() })
    };
    tell(&format!("checking against {description}"))?;

    let program = Program { name: PROGRAM.into(), ..folder::new_run(folder).0 };
    let setup = DeviceSetup { profile: device.to_profile(), policy: settings.policy.clone(), can_name: true };
    let batch = Batch::start(folder, program, setup, &settings.tools, tempfile::tempfile_in(folder)?)?;
    let mut feed = Feed::new(batch, &arguments.selection, &settings.tools, folder);
    feed.files = (arguments.format == Format::Junit).then(Vec::new);
    feed.read_all(&arguments.inputs);
    let Feed { batch, mut notes, files, .. } = feed;
    let (summary, mut entries) =
        batch.finish(notes.iter().map(Note::to_string).collect()).map_err(at(folder))?;
    notes.extend(text::shortfall(&summary, &notes).inspect(|note| say(&note.text)));

    if arguments.out.is_none() {
        entries.iter_mut().for_each(|entry| entry.file = None);
    }
    let has_baseline = baseline.is_some();
    let findings = baseline.unwrap_or_default().mark(entries);
    let outcome = Outcome { summary, findings, notes, files: files.unwrap_or_default(), has_baseline };
    crate::show(&match arguments.format {
        Format::Text => text::findings(&outcome),
        Format::Json => outcome.findings.iter().map(|it| folder::json_line(&it.entry)).collect(),
        Format::Sarif => sarif::log(&outcome),
        Format::Junit => junit::report(&outcome)?,
    })?;
    text::closing(&outcome, arguments.out.as_ref().map(|_| folder)).iter().try_for_each(|line| tell(line))?;
    Ok(ExitCode::from(match outcome.findings.iter().any(Found::fails) {
        _ if !outcome.is_whole() => FAILED,
        true => FOUND_ERRORS,
        false => 0,
    }))
}
