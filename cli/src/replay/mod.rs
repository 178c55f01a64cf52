//! `spvguard replay`.

pub mod job;
mod row;
mod text;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use spvguard_calls::{BorrowedCode, Command, Device, DeviceId, Object, WholeCall};
use spvguard_check::rules::limits_of_checking::{DRIVER_CRASHED, DRIVER_REFUSED};
use spvguard_checker::internal::Incident;
use spvguard_replay::Outcome as Ending;
use spvguard_report::layout::{REPLAY, json_line};
use spvguard_report::outcome::{Note, NoteKind, Outcome};
use spvguard_run::collection::Collection;
use spvguard_run::offline::OfflineRun;
use spvguard_run::settings::Tools;

use crate::format::{Format, tell};
use crate::gate::Gate;
use crate::gpus::{self, Working};
use crate::inputs::Selection;
use crate::offline::{self, Destination, Inputs, Reading, device};
use crate::progress::{self, on_all_cores};
use crate::{FAILED, FOUND_ERRORS, Result, at, check, say};
use job::{Job, Replayer, Work};
use row::Row;

#[derive(clap::Args)]
#[command(after_help = "Shaders are compiled, and never run.
Exits with 1 if a driver crashed, hung or refused a call, and otherwise with 2 if a call was skipped or an input was not read.")]
pub struct Arguments {
    /// Run folders, reports, Fossilize archives, and all else that check takes
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Keep a run folder here, with replay.jsonl and each shader that a driver failed on
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// As for check, but json gives the lines of replay.jsonl: one for each call
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Show registers, spills and scratch memory, where the driver gives them
    #[arg(long)]
    stats: bool,
    /// Save the driver's own assembly of each call in this new folder, where the driver gives it
    #[arg(long, value_name = "DIR")]
    assembly: Option<PathBuf>,
    /// Let calls that were skipped pass
    #[arg(long)]
    allow_unchecked: bool,
    #[command(flatten)]
    drivers: gpus::Choice,
    #[command(flatten)]
    selection: Selection,
}

pub fn replay(arguments: &Arguments) -> Result<ExitCode> {
    let (mut settings, choice, format) = (offline::settings(), device::Choice::default(), arguments.format);
    let (devices, gpus) = (choice.resolve(&mut settings, None)?, arguments.drivers.find()?);
    let destination = Destination::prepare(arguments.out.as_deref(), &arguments.inputs)?;
    let (folder, tools) = (destination.path(), &settings.tools);
    let (paths, selection) = (&arguments.inputs, &arguments.selection);
    let mut inputs =
        Reading { paths, selection, tools, devices: &devices, lists_files: true, collects: true }
            .into_folder(folder)?;
    let collection = inputs.take_collection();
    text::introduction(&gpus).iter().try_for_each(|line| tell(format, line))?;

    let wanted = job::wanted_devices(&collection, inputs.plain_device)?;
    let rows = Replay { arguments, tools, collection: &collection, wanted }.on(&gpus)?;
    rows.iter().for_each(|row| add_failures(row, &collection, &mut inputs.run));
    let Inputs { mut run, mut notes, files, .. } = inputs;
    let lines: String = rows.iter().map(json_line).collect();
    run.add_file(REPLAY, &lines);
    let (summary, mut diagnostics) =
        run.finish(notes.iter().map(Note::to_string).collect()).map_err(at(folder))?;
    notes.extend(check::shortfall(&summary, &notes).inspect(|note| say(&note.text)));
    notes.extend(rows.iter().flat_map(skips));

    diagnostics.iter_mut().filter(|_| arguments.out.is_none()).for_each(|it| it.file = None);
    let mut outcome = Outcome {
        notes,
        files,
        allows_unchecked: arguments.allow_unchecked,
        ..Gate::default().apply(summary, diagnostics, paths[0].display().to_string())
    };
    outcome.findings.iter_mut().for_each(|it| {
        it.fails = [DRIVER_CRASHED, DRIVER_REFUSED].iter().any(|rule| rule.has_id(&it.diagnostic.id))
    });
    crate::show(&match format {
        Format::Text => text::results(&rows, &gpus, arguments.stats),
        Format::Json => lines,
        other => other.render(&outcome)?.unwrap_or_default(),
    })?;
    text::totals(&rows, &gpus).iter().try_for_each(|line| tell(format, line))?;
    arguments.out.iter().try_for_each(|_| tell(format, &format!("run folder {}", folder.display())))?;

    let has = |is_wanted: fn(Ending) -> bool| {
        rows.iter().flat_map(|it| &it.results).any(|it| is_wanted(it.attempt.outcome))
    };
    Ok(ExitCode::from(match () {
        () if has(Ending::is_failure) => FOUND_ERRORS,
        () if !outcome.is_whole() => FAILED,
        () if has(|it| it == Ending::Skipped) && !arguments.allow_unchecked => {
            tell(format, "not every call could be replayed; --allow-unchecked lets that pass")?;
            FAILED
        }
        () => 0,
    }))
}

struct Replay<'a> {
    arguments: &'a Arguments,
    tools: &'a Tools,
    collection: &'a Collection,
    wanted: HashMap<DeviceId, Device>,
}

impl Replay<'_> {
    /// One GPU after the other, so that each core has one driver in memory.
    fn on(&self, gpus: &[Working]) -> Result<Vec<Row>> {
        let Self { arguments, tools, collection, wanted } = self;
        let jobs = Vec::from_iter(collection.entries.iter().flat_map(|it| Job::all_of(it, collection)));
        let bar = progress::bar((jobs.len() * (gpus.len() + 1)) as u64).with_message("checking");
        let new_engine = || offline::engine(tools, collection);
        let options = spvguard_replay::DriverOptions {
            wants_listings: arguments.assembly.is_some(),
            ..arguments.drivers.options(arguments.stats)
        };
        arguments.assembly.iter().try_for_each(|it| std::fs::create_dir(it).map_err(at(it)))?;
        let mut rows = on_all_cores(&jobs, new_engine, |engine, job| {
            bar.inc(1);
            Row::new(job.clone(), job.findings(engine, &collection.code), collection, &wanted[&job.device])
        })?;
        for Working { gpu, .. } in gpus {
            bar.set_message(gpu.name.clone());
            let start = || Ok((new_engine()?, Replayer::new(gpu, options, wanted)));
            let numbered = Vec::from_iter((1..).zip(&rows));
            let attempts = on_all_cores(&numbered, start, |(engine, replayer), (number, row)| {
                bar.inc(1);
                let mut attempt = replayer.replay(&row.job, &row.errors, engine, &collection.code);
                // The listings of a large archive would not fit in memory.
                let listing = std::mem::take(&mut attempt.listing);
                arguments
                    .assembly
                    .iter()
                    .for_each(|folder| save_listing(folder, *number, row, &gpu.name, &listing));
                attempt
            })?;
            rows.iter_mut().zip(attempts).for_each(|(row, attempt)| row.add(gpu, attempt));
        }
        bar.finish_and_clear();
        Ok(rows)
    }
}

fn save_listing(folder: &std::path::Path, number: usize, row: &Row, gpu: &str, listing: &str) {
    let Some(first) = row.shaders.first().filter(|_| !listing.is_empty()) else { return };
    let gpu = gpu.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let path = folder.join(format!("{}.{number}.{gpu}.txt", first.shader));
    if let Err(error) = std::fs::write(&path, spvguard_report::printable_lines(listing)) {
        say(at(&path)(error));
    }
}

/// As findings, so that the run folder has the shader and its call.
fn add_failures(row: &Row, collection: &Collection, run: &mut OfflineRun) {
    for result in row.results.iter().filter(|it| it.attempt.outcome.is_failure()) {
        let call = match &row.job.work {
            Work::Call(call, _) => call.clone(),
            Work::Module(module, ..) => {
                let code = collection.read(module.hash).unwrap_or_default();
                WholeCall {
                    command: Command::CreateShaderModule,
                    objects: vec![Object::of_module(BorrowedCode { hash: module.hash, bytes: &code })],
                }
            }
        };
        let message = format!("on {}: {}", result.gpu, result.attempt).into();
        let incident = Incident::Failed { is_refusal: result.attempt.outcome == Ending::Refused, message };
        run.add_incident(row.job.device, call, incident, &collection.code);
    }
}

fn skips(row: &Row) -> impl Iterator<Item = Note> {
    row.results.iter().filter(|it| it.attempt.outcome == Ending::Skipped).map(|it| Note {
        file: row.file.clone(),
        text: format!("skipped on {}: {}", it.gpu, it.attempt.reason),
        kind: NoteKind::Unchecked,
    })
}
