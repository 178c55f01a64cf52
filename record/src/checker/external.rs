//! `spirv-val` programs: the user's choice, or a newer one for what the built-in does not know.

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};
use std::process::ExitStatus;
use std::time::{Duration, Instant};
use std::{fs, thread};

use once_cell::sync::OnceCell;
use spvguard_check::validator::{BUILT_IN_VERSION, Complaint, Options};

use super::sandbox::read_back;
use super::step::{Failure, MEMORY_LIMIT, TIME_LIMIT};
use crate::os;
use crate::settings::Validator;

pub struct Validators {
    setting: Validator,
    newer: OnceCell<Option<OsString>>,
}

impl Validators {
    pub fn new(setting: Validator) -> Self {
        Self { setting, newer: OnceCell::new() }
    }

    /// Changes when any of the programs is replaced, and costs no run of them.
    pub fn fingerprint(&self) -> String {
        let programs = match &self.setting {
            Validator::BuiltIn { others } => others.as_slice(),
            Validator::Program(program) => std::slice::from_ref(program),
        };
        let stamps: Vec<_> =
            programs.iter().flat_map(fs::metadata).map(|it| (it.len(), it.modified().ok())).collect();
        format!("{BUILT_IN_VERSION:?} {:?} {stamps:?}", self.setting)
    }

    /// The one for every shader.
    pub fn chosen(&self) -> Option<&OsStr> {
        if let Validator::Program(program) = &self.setting { Some(program) } else { None }
    }

    /// The newest at hand, if it is newer than the built-in one.
    pub fn newer(&self) -> Option<&OsStr> {
        let Validator::BuiltIn { others } = &self.setting else { return None };
        let newest = || {
            let versions = others.iter().filter_map(|program| Some((version(program)?, program)));
            versions.filter(|it| it.0 > BUILT_IN_VERSION).max().map(|it| it.1.clone())
        };
        self.newer.get_or_init(newest).as_deref()
    }
}

/// It prints "SPIRV-Tools v2026.3-dev ..." or, as some packagers build it, "SPIRV-Tools 2026.2 ...".
fn version(program: &OsStr) -> Option<(u32, u32)> {
    let (_, output) = run(program, &["--version".into()], &[]).ok()?;
    let mut numbers = output
        .split_once("SPIRV-Tools ")?
        .1
        .trim_start_matches('v')
        .split(|letter: char| !letter.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

pub fn validate(program: &OsStr, code: &[u8], options: &Options) -> Result<Option<Complaint>, Failure> {
    let whole_words = code.as_chunks::<4>().0.as_flattened();
    let (status, output) = run(program, &[options.arguments(), vec!["-".into()]].concat(), whole_words)?;
    match (status.code().filter(|_| os::cause_of_death(status).is_none()), Complaint::from_output(&output)) {
        (Some(0), _) => Ok(None),
        (Some(_), Some(complaint)) => Ok(Some(complaint)),
        (Some(_), None) => {
            let first_line = output.lines().next().map_or(status.to_string(), String::from);
            Err(Failure::Unavailable(first_line))
        }
        (None, _) => Err(Failure::of_process(status, &output)),
    }
}

fn run(program: &OsStr, arguments: &[String], input: &[u8]) -> Result<(ExitStatus, String), Failure> {
    let attempt = || {
        let (mut stdin, output) = (os::memory_file()?, os::memory_file()?);
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let mut command = os::clean_command(program);
        command.args(arguments).stdin(stdin).stdout(output.try_clone()?).stderr(output.try_clone()?);
        // On threads, this runs inside the game.
        let status = os::apart(|| wait_or_kill(command.spawn()?))?;
        io::Result::Ok(status.map(|status| (status, read_back(&output))))
    };
    attempt().map_err(|error| Failure::Unavailable(error.to_string()))?.ok_or(Failure::TimedOut)
}

fn wait_or_kill(mut child: std::process::Child) -> io::Result<Option<ExitStatus>> {
    os::limit_memory(&child, MEMORY_LIMIT);
    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(Duration::from_millis(1) + started.elapsed() / 16);
    }
    child.kill().and_then(|()| child.wait()).map(|_| None)
}
