//! `spvguard run`.

use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, io};

use spvguard_record::settings::{Settings, Target};
use spvguard_record::{LAYER_NAME, os, roll};

use crate::{FAILED, FOUND_ERRORS, Result, at, runs, say, setup};

const GROUPS_SHOWN: usize = 20;
const NEVER_LOADED: &str = "nothing was checked: the layer saw no Vulkan device. The program may not use Vulkan or \
    may have ended before making a device, may hand the game to a process that was already running, may run as \
    administrator, or may be in a sandbox or of another architecture. With a loader before 1.3.234, use \
    `spvguard install`. `spvguard doctor` tests the set-up.";
const NO_SHADER: &str = "nothing was checked: the layer was on, but the program made no shader. It may only have \
    asked about the GPU, ended before drawing, or drawn with another API.";

#[derive(clap::Args)]
#[command(after_help = "As a Steam launch option: spvguard run -- %command%

The exit status is the program's. The SPVGUARD_* variables apply as well.")]
pub struct Arguments {
    /// Where the program succeeds, exit with 1 for an error in a shader and with 2 if no shader was checked
    #[arg(long)]
    fail_on_error: bool,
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
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    words: Vec<OsString>,
}

pub fn play(arguments: Arguments) -> Result<ExitCode> {
    // The layer complains of the variables itself.
    let settings = Settings::read(Vec::new());
    let private = setup::private_copy()?;
    let roll = tempfile::Builder::new().prefix("roll-").tempfile_in(&private.prefix)?.into_temp_path();
    let mut command = command(&arguments, private.manifests().as_os_str())?;
    let status = match os::run_in_our_place(command.env(roll::VARIABLE, &roll)) {
        Ok(status) => status,
        Err(error) => {
            say(format!("cannot run {}: {error}", arguments.words[0].display()));
            // As a shell has it.
            return Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }.into());
        }
    };
    let folders = roll::read(&roll).unwrap_or_default();
    drop(roll);
    let verdict = summarize(&folders, &settings);
    Ok(if arguments.fail_on_error && status.success() { verdict } else { os::end_like(status) })
}

fn command(arguments: &Arguments, manifests: &OsStr) -> Result<Command> {
    let mut command = os::command_as_typed(&arguments.words[0]);
    command.args(&arguments.words[1..]);
    // The loader does not read the second where the first is set.
    let search =
        ["VK_LAYER_PATH"].into_iter().find(|it| env::var_os(it).is_some()).unwrap_or("VK_ADD_LAYER_PATH");
    for (variable, ours) in [(search, manifests), ("VK_INSTANCE_LAYERS", LAYER_NAME.as_ref())] {
        let others = env::var_os(variable).unwrap_or_default();
        let others = env::split_paths(&others).filter(|it| ![ours, "".as_ref()].contains(&it.as_os_str()));
        command.env(
            variable,
            env::join_paths([ours.into()].into_iter().chain(others)).map_err(at(ours.as_ref()))?,
        );
    }
    // The program may change its working folder before it makes a device.
    let targets = arguments.targets.as_deref().map(absolute_targets).transpose()?;
    let dump_dir = arguments.dump_dir.as_ref().map(std::path::absolute).transpose()?;
    let words = [
        ("SPVGUARD_MODE", &arguments.mode),
        ("SPVGUARD_DUMP", &arguments.dump),
        ("SPVGUARD_TARGETS", &targets),
    ];
    command.envs(words.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?))));
    command.envs(dump_dir.map(|folder| ("SPVGUARD_DUMP_DIR", folder)));
    Ok(command)
}

fn absolute_targets(list: &str) -> Result<String> {
    let words = list.split(',').map(str::trim).filter(|word| !word.is_empty()).map(|word| {
        Target::find(word, |file| file.into()).map_err(|why| format!("--targets {word}: {why}"))?;
        let is_name = spvguard_check::targets::find(word).is_some();
        Ok(if is_name { word.into() } else { std::path::absolute(word)?.display().to_string() })
    });
    Ok(words.collect::<Result<Vec<_>>>()?.join(","))
}

/// Gives what `--fail-on-error` exits with.
fn summarize(folders: &[PathBuf], settings: &Settings) -> ExitCode {
    let (mut has_shader, mut has_error, mut is_whole) = (false, false, true);
    for folder in folders {
        match runs::finish(folder, &settings.tools) {
            Ok(summary) if summary.saw_no_shader() && summary.ended.is_some() => {}
            Ok(summary) => {
                _ = writeln!(io::stderr(), "spvguard: {}", summary.text(GROUPS_SHOWN));
                say(format!("run folder {}", folder.display()));
                has_shader = true;
                has_error |= summary.has_error();
                is_whole &= summary.is_whole();
            }
            // A run without shaders is removed, and one that could not be written has a gap above it.
            Err(_) if !folder.exists() && folder.parent().is_some_and(|it| it.is_dir()) => {}
            Err(error) => {
                say(at(folder)(error));
                (has_shader, is_whole) = (true, false);
            }
        }
    }
    if !has_shader {
        say(if folders.is_empty() { NEVER_LOADED } else { NO_SHADER });
    }
    ExitCode::from(if has_error {
        FOUND_ERRORS
    } else if has_shader && is_whole {
        0
    } else {
        FAILED
    })
}
