//! `spvguard check`.

mod destination;
mod device;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spvguard_record::checker::Batch;
use spvguard_record::folder;
use spvguard_record::journal::Program;
use spvguard_record::log::{self, LogSettings};
use spvguard_record::settings::{FILE_NAME, Settings};

use crate::inputs::{Feed, Selection};
use crate::outcome::{Format, GateArguments, Note, Outcome, tell};
use crate::{FAILED, FOUND_ERRORS, Result, at, say};
use destination::Destination;

/// What a run folder of ours calls its program.
pub const PROGRAM: &str = "spvguard check";

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 for no error, 1 for errors, and 2 if some input could not be read or judged.
SPVGUARD_IGNORE, SPVGUARD_DUMP, SPVGUARD_CACHE_DIR and the other variables apply as in a game."
)]
pub struct Arguments {
    /// .spv files, folders, Fossilize archives, Hookshot caches, run folders, reports, any file with SPIR-V inside, or - for stdin
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Keep the run folder here, with each offender's code, disassembly and reasons
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    gate: GateArguments,
    #[command(flatten)]
    device: device::Choice,
    #[command(flatten)]
    selection: Selection,
}

pub fn check(arguments: &Arguments) -> Result<ExitCode> {
    let mut settings = settings();
    let devices = arguments.device.resolve(&mut settings, arguments.format)?;
    let gate = arguments.gate.read(&settings.tools)?;
    let destination = Destination::prepare(arguments.out.as_deref(), &arguments.inputs)?;
    let folder = destination.path();
    log::direct(&LogSettings::silent(), Some(&folder.join(folder::LOG)))?;

    let program = Program { name: PROGRAM.into(), ..folder::new_run(folder).0 };
    let batch = Batch::start(folder, program, &settings.tools, tempfile::tempfile_in(folder)?)?;
    let mut feed = Feed::new(batch, &arguments.selection, &settings.tools, &devices, folder);
    feed.files = (arguments.format == Format::Junit).then(Vec::new);
    feed.read_all(&arguments.inputs);
    let Feed { batch, mut notes, files, .. } = feed;
    let (summary, mut entries) =
        batch.finish(notes.iter().map(Note::to_string).collect()).map_err(at(folder))?;
    notes.extend(text::shortfall(&summary, &notes).inspect(|note| say(&note.text)));

    if arguments.out.is_none() {
        entries.iter_mut().for_each(|entry| entry.file = None);
    }
    let input = arguments.inputs[0].display().to_string();
    let outcome = Outcome { notes, files: files.unwrap_or_default(), ..gate.apply(summary, entries, input) };
    crate::show(&outcome.render(arguments.format)?.unwrap_or_else(|| text::findings(&outcome)))?;
    let closing = text::closing(&outcome, arguments.out.as_ref().map(|_| folder));
    closing.iter().try_for_each(|line| tell(arguments.format, line))?;
    Ok(ExitCode::from(match () {
        () if !outcome.is_whole() => FAILED,
        () if outcome.has_fault() => FOUND_ERRORS,
        () if outcome.fails_for_unchecked() => FAILED,
        () => 0,
    }))
}

/// A checkout in CI must not be able to turn its own check off, or to name a program to run.
fn settings() -> Settings {
    let settings = Settings::read_without_working_folder();
    settings.complaints.iter().for_each(say);
    let here = Path::new(FILE_NAME).canonicalize().ok();
    if here.is_some() && here != settings.file.as_ref().and_then(|it| it.canonicalize().ok()) {
        say(format!(
            "{FILE_NAME} in the working folder is passed over; VK_LAYER_SETTINGS_PATH names a file to read"
        ));
    }
    settings
}
