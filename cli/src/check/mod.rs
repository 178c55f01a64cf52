//! `spvguard check`.

mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use spvguard_report::outcome::{Note, Outcome};

use crate::format::{Format, tell};
use crate::gate::GateArguments;
use crate::inputs::Selection;
use crate::offline::{self, Destination, Inputs, Reading, device};
use crate::{FAILED, FOUND_ERRORS, Result, at, say};
pub use text::shortfall;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 for no error, 1 for errors, and 2 if some input could not be read or judged.
SPVGUARD_IGNORE, SPVGUARD_DUMP, SPVGUARD_CACHE_DIR and the other variables apply as in a game."
)]
pub struct Arguments {
    /// .spv, .spvasm and GLSL files, folders, Fossilize archives, Hookshot caches, run folders, reports, any file with SPIR-V inside, or - for stdin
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
    let mut settings = offline::settings();
    let devices = arguments.device.resolve(&mut settings, Some(arguments.format))?;
    let gate = arguments.gate.read(&settings.tools)?;
    let destination = Destination::prepare(arguments.out.as_deref(), &arguments.inputs)?;
    let folder = destination.path();
    let (paths, selection, lists_files) =
        (&arguments.inputs, &arguments.selection, arguments.format == Format::Junit);
    let reading =
        Reading { paths, selection, tools: &settings.tools, devices: &devices, lists_files, collects: false };
    let inputs = reading.into_folder(folder)?;
    let Inputs { run, mut notes, files, .. } = inputs;
    let (summary, mut diagnostics) =
        run.finish(notes.iter().map(Note::to_string).collect()).map_err(at(folder))?;
    notes.extend(shortfall(&summary, &notes).inspect(|note| say(&note.text)));

    if arguments.out.is_none() {
        diagnostics.iter_mut().for_each(|diagnostic| diagnostic.file = None);
    }
    let input = arguments.inputs[0].display().to_string();
    let outcome = Outcome { notes, files, ..gate.apply(summary, diagnostics, input) };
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
