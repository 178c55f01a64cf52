//! Runs a `spirv-val` program, within limits of time and memory.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

use spvguard_check::validator::{Complaint, DESCRIPTOR_LAYOUTS, Options, Response, Version};
use spvguard_os as os;

use super::{Failure, MEMORY_LIMIT, TIME_LIMIT, ValidatorInfo};

pub fn describe(program: &OsStr) -> Result<ValidatorInfo, Failure> {
    let ask = |option: &str| run(program, &[option.into()], &[]).map(|it| it.1);
    let answer = ask("--version")?;
    let version = Version::find_in(&answer).ok_or_else(|| {
        Failure::Unavailable(format!("--version gives \"{}\"", answer.lines().next().unwrap_or_default()))
    })?;
    let takes_descriptor_layouts =
        version > Version::BUILT_IN && ask("--help")?.contains(DESCRIPTOR_LAYOUTS[0].0);
    Ok(ValidatorInfo { version: Some(version), has_optimizer: false, takes_descriptor_layouts })
}

pub fn validate(program: &OsStr, code: &[u8], options: &Options) -> Result<Response, Failure> {
    let (status, output) = run(program, &[options.arguments(), vec!["-".into()]].concat(), code)?;
    match (status.code().filter(|_| os::cause_of_death(status).is_none()), Complaint::from_output(&output)) {
        (Some(0), _) => Ok(Response::valid(&output)),
        (Some(_), Some(complaint)) => Ok(complaint.into()),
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
        let status = os::run_in_cloned_process(|| wait_or_kill(command.spawn()?))?;
        io::Result::Ok(status.map(|status| (status, os::last_text_of(&output))))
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
