//! `spvguard check`.

mod destination;
mod device;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spvguard_calls::Program;
use spvguard_report::CHECK_PROGRAM;
use spvguard_report::outcome::{Note, Outcome};
use spvguard_run::folder::{LOG, new_run};
use spvguard_run::log::{self, LogSettings};
use spvguard_run::offline::OfflineRun;
use spvguard_run::settings::{FILE_NAME, Settings};

use crate::format::{Format, tell};
use crate::gate::GateArguments;
use crate::inputs::{InputReader, Selection};
use crate::{FAILED, FOUND_ERRORS, Result, at, say};
use destination::Destination;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 for no error, 1 for errors, and 2 if some input could not be read or judged.
SPVGUARD_IGNORE, SPVGUARD_DUMP, SPVGUARD_CACHE_DIR and the other variables apply as in a game."
)]
pub struct Arguments {
    /// .spv and .spvasm files, folders, Fossilize archives, Hookshot caches, run folders, reports, any file with SPIR-V inside, or - for stdin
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
    log::direct(&LogSettings::silent(), Some(&folder.join(LOG)))?;

    let program = Program { name: CHECK_PROGRAM.into(), ..new_run(folder).0 };
    let run = OfflineRun::start(folder, program, &settings.tools, tempfile::tempfile_in(folder)?)?;
    let mut reader = InputReader::new(run, &arguments.selection, &settings.tools, &devices, folder);
    reader.files = (arguments.format == Format::Junit).then(Vec::new);
    reader.read_all(&arguments.inputs);
    let InputReader { run, mut notes, files, .. } = reader;
    let (summary, mut diagnostics) =
        run.finish(notes.iter().map(Note::to_string).collect()).map_err(at(folder))?;
    notes.extend(text::shortfall(&summary, &notes).inspect(|note| say(&note.text)));

    if arguments.out.is_none() {
        diagnostics.iter_mut().for_each(|diagnostic| diagnostic.file = None);
    }
    let input = arguments.inputs[0].display().to_string();
    let outcome =
        Outcome { notes, files: files.unwrap_or_default(), ..gate.apply(summary, diagnostics, input) };
    crate::show(&arguments.format.render(&outcome)?.unwrap_or_else(|| text::findings(&outcome)))?;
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
