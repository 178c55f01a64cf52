//! `spvguard run`.

pub mod launch;
mod totals;

use crate::format::Format;
use spvguard_calls::rewrites::Rewrites;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use spvguard_calls::Target;
use spvguard_calls::device::targets;
use spvguard_os as os;
use spvguard_run::settings::Settings;

use crate::gate::GateArguments;
use crate::{Result, at, say};
use launch::Launch;
use spvguard_calls::sanitizer::Kind;
use totals::Runs;

#[derive(clap::Args)]
#[command(after_help = "As a Steam launch option: spvguard run -- %command%

The exit status is the program's. With --fail-on or --baseline, a program that succeeds exits as check does.
The SPVGUARD_* variables apply as well.")]
pub struct Arguments {
    #[command(flatten)]
    gate: GateArguments,
    /// Print the findings of all its processes on stdout at the end, after the program's own output
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// wait: the verdict comes before the driver is called; refuse: and a faulty call fails
    #[arg(long, value_parser = ["background", "wait", "refuse"], ignore_case = true)]
    mode: Option<String>,
    /// Also warn of what would fail on these GPUs: names from `spvguard targets` or profile files, with commas
    #[arg(long, value_name = "LIST")]
    targets: Option<String>,
    /// Which shaders to save
    #[arg(long, value_parser = ["offenders", "all"], ignore_case = true)]
    dump: Option<String>,
    /// Where run folders go [default: spvguard in the user's state folder]
    #[arg(long, value_name = "DIR")]
    dump_dir: Option<PathBuf>,
    /// Shaders to use in place of the program's: .spv, .spvasm or GLSL files, each named after a shader's hash or name
    #[arg(long, value_name = "DIR")]
    replace: Option<PathBuf>,
    /// Follow binds and submits, to name the suspects if the device is lost
    #[arg(long)]
    watch: bool,
    /// Put checks into the shaders: on (bounds, loops, math), all (and uninitialized, uniformity, races, addresses, descriptors), or kinds with commas
    #[arg(long, value_name = "KINDS", num_args = 0..=1, default_missing_value = "on", value_parser = kinds)]
    sanitize: Option<String>,
    /// Change the shaders, to see whether a glitch goes: rewrites with commas, each as NAME or NAME:SHADER; `spvguard rewrite --help` lists them
    #[arg(long, value_name = "LIST", value_parser = rewrites)]
    rewrite: Option<String>,
    /// Sanitize or rewrite only these shaders: hashes, their starts or names, with commas
    #[arg(long, value_name = "LIST")]
    only: Option<String>,
    /// The turns after which the sanitizer takes a loop for endless [default: 2000000]
    #[arg(long, value_name = "TURNS", value_parser = clap::value_parser!(u32).range(1..=1 << 31))]
    loop_budget: Option<u32>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    words: Vec<OsString>,
}

fn kinds(list: &str) -> std::result::Result<String, String> {
    list.split(',')
        .flat_map(str::split_whitespace)
        .try_for_each(|word| Kind::named(word).map(drop))
        .map(|()| list.into())
}

fn rewrites(list: &str) -> std::result::Result<String, String> {
    Rewrites::parse(list).1.pop().map_or(Ok(list.into()), Err)
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    // The layer complains of the variables itself.
    let settings = Settings::read(Vec::new());
    let gate = arguments.gate.read(&settings.tools)?;
    let (launch, mut command) = Launch::prepare(&arguments.words)?;
    add_settings(&mut command, &arguments)?;
    let status = match os::run_in_our_place(&mut command) {
        Ok(status) => status,
        Err(error) => {
            say(format!("cannot run {}: {error}", arguments.words[0].display()));
            // As a shell has it.
            return Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }.into());
        }
    };
    let folders = launch.folders();
    let runs = Runs::finish(&folders, &settings.tools, &gate);
    let is_gated = arguments.gate.fail_on.is_some() || arguments.gate.baseline.is_some();
    let verdict = (is_gated && status.success()).then(|| runs.verdict());
    say(runs.total());
    arguments.format.render(&runs.into_outcome())?.map_or(Ok(()), |it| crate::show(&it))?;
    Ok(verdict.map_or_else(|| os::end_like(status), ExitCode::from))
}

fn add_settings(command: &mut Command, arguments: &Arguments) -> Result<()> {
    // The program may change its working folder before it makes a device.
    let targets = arguments.targets.as_deref().map(absolute_targets).transpose()?;
    arguments.replace.as_ref().map(|folder| folder.read_dir().map_err(at(folder))).transpose()?;
    let words = [
        ("SPVGUARD_MODE", &arguments.mode),
        ("SPVGUARD_DUMP", &arguments.dump),
        ("SPVGUARD_TARGETS", &targets),
        ("SPVGUARD_SANITIZE", &arguments.sanitize),
        ("SPVGUARD_REWRITE", &arguments.rewrite),
        ("SPVGUARD_ONLY", &arguments.only),
        ("SPVGUARD_LOOP_BUDGET", &arguments.loop_budget.map(|it| it.to_string())),
        ("SPVGUARD_WATCH", &arguments.watch.then(|| "on".into())),
    ];
    command.envs(words.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?))));
    for (name, folder) in
        [("SPVGUARD_DUMP_DIR", &arguments.dump_dir), ("SPVGUARD_REPLACE_DIR", &arguments.replace)]
    {
        command.envs(folder.as_ref().map(std::path::absolute).transpose()?.map(|it| (name, it)));
    }
    Ok(())
}

fn absolute_targets(list: &str) -> Result<String> {
    let words: Vec<_> = list.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
    let words = words.iter().zip(Target::find_each(&words, |file| file.into())).map(|(&word, found)| {
        found.map_err(|why| format!("--targets {word}: {why}"))?;
        let is_name = targets::find(word).is_some();
        Ok(if is_name { word.into() } else { std::path::absolute(word)?.display().to_string() })
    });
    Ok(words.collect::<Result<Vec<_>>>()?.join(","))
}
