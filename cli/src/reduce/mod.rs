//! `spvguard reduce`.

mod context;
mod fault;

use spvguard_calls::Shaders;
use spvguard_check::ShaderFacts;
use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use spvguard_calls::text::{Count, Printable, counted};
use spvguard_calls::{Hazards, ShaderHash};
use spvguard_check::diagnostic::Diagnostic;
use spvguard_checker::internal::Engine;
use spvguard_report::outcome::NoteKind;

use crate::inputs::Selection;
use crate::offline::{self, Destination, Inputs, Reading, device};
use crate::replay::job::{Replayer, wanted_devices};
use crate::{Result, at, files, gpus, interrupt, say};
use context::Context;
use fault::Fault;

#[derive(clap::Args)]
#[command(after_help = "Ctrl-C and the time limit keep the smallest module so far.")]
pub struct Arguments {
    /// A module, a run folder or a report, or anything else that check takes
    input: PathBuf,
    /// The shader's hash, the start of it, its debug name or its source file, where the input has several with a finding
    shader: Option<String>,
    /// The module to write. Its disassembly goes beside it, as .spvasm. Only an earlier result is replaced
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Keep the finding with this id or number, in place of the first
    #[arg(long, conflicts_with = "on")]
    id: Option<String>,
    /// Keep names, strings and source
    #[arg(long)]
    keep_names: bool,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    time_limit: u32,
    #[command(flatten)]
    drivers: gpus::Choice,
    #[command(flatten)]
    device: device::Choice,
    #[command(flatten)]
    selection: Selection,
}

pub fn reduce(arguments: &Arguments) -> Result<()> {
    let started = Instant::now();
    let text_file = text_file(arguments)?;
    let mut settings = offline::settings();
    if arguments.id.is_some() {
        settings.policy.hazards = Hazards::All;
    }
    let devices = arguments.device.resolve(&mut settings, None)?;
    let gpus = if arguments.drivers.on.is_empty() { Vec::new() } else { arguments.drivers.find()? };
    if gpus.len() > 1 {
        return Err("--on takes one GPU here".into());
    }
    let (input, named) = run_of_dump(&arguments.input).unwrap_or((arguments.input.clone(), None));
    let (scratch, tools) = (Destination::prepare(None, &[])?, &settings.tools);
    let reading = Reading {
        paths: &[input],
        selection: &arguments.selection,
        tools,
        devices: &devices,
        lists_files: false,
        collects: true,
    };
    let mut inputs = reading.into_folder(scratch.path())?;
    let collection = inputs.take_collection();
    let wanted = wanted_devices(&collection, inputs.plain_device)?;
    let Inputs { run, notes, .. } = inputs;
    if notes.iter().any(|it| it.kind == NoteKind::Failure) && collection.entries.is_empty() {
        return Err("there is nothing to reduce".into());
    }
    let named = arguments.shader.clone().or(named);
    let mut shaders = run.shaders().clone();
    shaders.retain(|hash, _| collection.code.contains_key(hash));
    let shader = choose_shader(named.as_deref(), &shaders, &run.finish(Vec::new())?.1)?;
    let code = collection.read(shader)?;
    let words = spirv::words(&code);
    if !spirv::is_whole(&words) || !code.len().is_multiple_of(4) {
        return Err("the shader is not made of whole instructions, so there is none to cut; `spvguard check` says where it breaks".into());
    }

    let mut engine = offline::engine(tools, &collection)?;
    check_places(&arguments.out, &text_file, &engine)?;
    let contexts = Context::all_of(shader, &collection);
    let mut fault = match gpus.first() {
        Some(working) => Fault::of_driver(
            contexts,
            &words,
            &mut engine,
            Replayer::new(&working.gpu, arguments.drivers.options(false), &wanted),
        )?,
        None => Fault::of_finding(contexts, &words, &mut engine, arguments.id.as_deref())?,
    };
    say(format!("keeping {fault}"));
    let (small, ending) = shrink(words, &mut fault, arguments, started)?;
    write(&small, &arguments.out, &text_file, &engine)?;
    if !arguments.keep_names && spvguard_reduce::has_text(&small) {
        say("some names or strings are still in it; read it before you post it");
    }
    let (before, after) = (counted(code.len() as u64, "byte"), Count(size_of_val(&small[..]) as u64));
    let files = format!("{} and {}", arguments.out.display(), text_file.display());
    crate::show(&format!(
        "{}\n",
        Printable(format!("reduced shader {shader} from {before} to {after}{ending}; wrote {files}"))
    ))
}

/// With words on why it ended early, where it did.
fn shrink(
    words: Vec<u32>,
    fault: &mut Fault,
    arguments: &Arguments,
    started: Instant,
) -> Result<(Vec<u32>, &'static str)> {
    interrupt::catch_next();
    let (bar, mut attempts, mut ending) = (ProgressBar::new_spinner(), 0, "");
    let mut best = words.len();
    let options =
        spvguard_reduce::Options { keeps_names: arguments.keep_names, is_invalid: fault.is_invalid };
    let words = fault.with_values(words);
    let small = spvguard_reduce::reduce(words, options, &mut |candidate| {
        ending = match () {
            () if interrupt::has_come() => ", until it was interrupted",
            () if started.elapsed() >= Duration::from_secs(arguments.time_limit.into()) => {
                ", until its time limit"
            }
            () => "",
        };
        let is_kept = ending.is_empty().then(|| fault.is_in(candidate))?;
        (attempts, best) = (attempts + 1, if is_kept { candidate.len() } else { best });
        bar.set_message(format!(
            "{} after {}",
            counted(4 * best as u64, "byte"),
            counted(attempts, "attempt")
        ));
        bar.tick();
        Some(is_kept)
    });
    bar.finish_and_clear();
    Ok((small, ending))
}

/// Fails where a file that is written would be the input.
fn text_file(Arguments { input, out, .. }: &Arguments) -> Result<PathBuf> {
    let mut text_file = out.clone();
    // `bad.small` must not get the text of `bad.spv`.
    match out.extension().is_some_and(|it| it.eq_ignore_ascii_case("spv")) {
        true => _ = text_file.set_extension("spvasm"),
        false => text_file.as_mut_os_string().push(".spvasm"),
    }
    let is_input = |file: &Path| files::is_same_file(file, input);
    match () {
        () if out.is_dir() || out.extension().is_some_and(|it| it.eq_ignore_ascii_case("spvasm")) => {
            Err(at(out)("--out names the binary, such as small.spv, and the .spvasm goes beside it").into())
        }
        () if is_input(out) || is_input(&text_file) => {
            Err(at(out)("that would replace the input; give --out another name").into())
        }
        () => Ok(text_file),
    }
}

/// An earlier result is a module with exactly its disassembly beside it. Anything else is the user's.
fn check_places(file: &Path, text_file: &Path, engine: &Engine) -> Result<()> {
    let Some(taken) = [file, text_file].into_iter().find(|it| files::has_content(it)) else { return Ok(()) };
    let [code, text] = [file, text_file].map(|it| fs::read(it).unwrap_or_default());
    let is_earlier_result =
        !code.is_empty() && text == offline::disassembly(&spirv::words(&code), engine).as_bytes();
    let why = "it is not as `spvguard reduce` wrote it, so it stays; give --out another name";
    let changed = if files::has_content(text_file) { text_file } else { taken };
    if is_earlier_result { Ok(()) } else { Err(at(changed)(why).into()) }
}

/// A dump that lies in its run folder is reduced as the run used it.
fn run_of_dump(file: &Path) -> Option<(PathBuf, Option<String>)> {
    let (run, shader) = crate::runs::of_dump(file)
        .filter(|_| file.is_file() && file.extension().is_some_and(|it| it == "spv"))?;
    Some((run, Some(shader.to_string())))
}

fn choose_shader(
    named: Option<&str>,
    shaders: &BTreeMap<ShaderHash, ShaderFacts>,
    findings: &[Diagnostic],
) -> Result<ShaderHash> {
    let candidates: BTreeSet<_> = match named.map(str::trim) {
        Some(word) => {
            // People also paste the name of a dump.
            let dumped = word.split('.').next().and_then(|it| it.parse::<ShaderHash>().ok());
            let wanted = Shaders(vec![dumped.map_or(word.into(), |it| it.to_string())]);
            shaders.iter().filter(|it| wanted.has(*it.0, &it.1.names())).map(|it| *it.0).collect()
        }
        None => Some(findings.iter().filter_map(|it| it.shader).collect())
            .filter(|it: &BTreeSet<_>| !it.is_empty())
            .unwrap_or_else(|| shaders.keys().copied().collect()),
    };
    match Vec::from_iter(candidates)[..] {
        [only] => Ok(only),
        [] => Err(format!("the input has no shader {}", named.unwrap_or_default()).into()),
        ref several => {
            let shown = Vec::from_iter(several.iter().take(8).map(ShaderHash::to_string)).join(", ");
            Err(format!(
                "name one of its {} by its hash, such as {shown}",
                counted(several.len() as u64, "shader")
            )
            .into())
        }
    }
}

fn write(words: &[u32], file: &Path, text_file: &Path, engine: &Engine) -> Result<()> {
    let (code, text) = (spirv::bytes(words), offline::disassembly(words, engine));
    files::write(file, |file| Ok(file.write_all(&code)?))?;
    files::write(text_file, |file| Ok(file.write_all(text.as_bytes())?))
}
