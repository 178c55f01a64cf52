//! A driver in a process of its own, which is started again after each crash.

use std::collections::HashSet;
use std::io::{self, Read, Seek};
use std::process::Child;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use spvguard_calls::text::{Count, clipped};
use spvguard_calls::{CodeStore, Device, WholeCall, with_all_they_use};
use spvguard_os::{self as os, FRAME_MARK, Helper, message};

use crate::protocol::{Reply, Start, Task};
use crate::{Attempt, Frame, Gpu, Outcome, Result};

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// To make a device. A user's short limit is meant for compiling.
const STARTING_TIME: Duration = Duration::from_secs(60);
/// For a process that is told to end, to write its frames.
const DYING_TIME: Duration = Duration::from_secs(2);
const MOST_LINES: usize = 8;

#[derive(Clone, Copy)]
pub struct DriverOptions {
    /// For one call.
    pub time_limit: Duration,
    /// Resident, in bytes.
    pub memory_limit: u64,
    pub wants_statistics: bool,
    /// Listings turn the statistics on too.
    pub wants_listings: bool,
}

pub struct Driver<'a> {
    /// As it was made: with what both the wanted device and the GPU have.
    pub device: Device,
    gpu: &'a Gpu,
    start: Start,
    options: DriverOptions,
    process: Option<Process>,
}

impl<'a> Driver<'a> {
    pub fn start(gpu: &'a Gpu, wanted: &Device, options: DriverOptions) -> Result<Self> {
        let start = Start {
            profile: wanted.to_profile(),
            rank: gpu.rank,
            executable: wanted.extras.application.as_ref().and_then(|it| it.executable.clone()),
            wants_statistics: options.wants_statistics || options.wants_listings,
            wants_listings: options.wants_listings,
        };
        let (process, profile) = Process::start(gpu, &start)?;
        let device = Device::from_profile(&profile).map_err(|why| why.to_string())?;
        Ok(Self { device, gpu, start, options, process: Some(process) })
    }

    /// An invalid shader may have damaged the driver's memory, for which the next call must not be blamed.
    pub fn restart(&mut self) {
        self.process = None;
    }

    /// For a call that `fit` has given.
    pub fn compile(&mut self, call: &WholeCall, code: &dyn CodeStore) -> Attempt {
        let Some(task) = task(call, code) else {
            return Attempt::new(Outcome::Skipped, "the code of one of its shaders was not kept");
        };
        let was_used = self.process.as_ref().is_some_and(|it| it.is_used);
        let mut first = self.attempt(&task);
        if !was_used || ![Outcome::Crashed, Outcome::OutOfMemory].contains(&first.outcome) {
            return first;
        }
        let second = self.attempt(&task);
        // Memory may have been taken by the calls before.
        if second.outcome.is_failure() || first.outcome == Outcome::OutOfMemory {
            return second;
        }
        first.reason += " after other calls, and not in a new process";
        first
    }

    fn attempt(&mut self, task: &Task) -> Attempt {
        let mut process = match self
            .process
            .take()
            .map_or_else(|| Process::start(self.gpu, &self.start).map(|it| it.0), Ok)
        {
            Ok(process) => process,
            Err(why) => {
                return Attempt::new(Outcome::Skipped, format!("the driver did not start again: {why}"));
            }
        };
        process.is_used = true;
        let attempt = match process.ask(task, self.options.time_limit, self.options.memory_limit) {
            Ok(Reply::Compiled(statistics, listing)) => {
                Attempt { statistics, listing, ..Attempt::new(Outcome::Compiled, "") }
            }
            Ok(Reply::Skipped(why)) => Attempt::new(Outcome::Skipped, why),
            Ok(Reply::Refused(why)) => return process.with_output(Attempt::new(Outcome::Refused, why)),
            Err(failure) => return *failure,
        };
        self.process = Some(process);
        attempt
    }
}

fn task(call: &WholeCall, store: &dyn CodeStore) -> Option<Task> {
    let used = with_all_they_use(call.objects.iter().flat_map(|it| &it.uses), &mut HashSet::new());
    let commands = used.into_iter().map(std::slice::from_ref).chain([&call.objects[..]]);
    let commands =
        commands.map(|objects| objects.iter().map(|it| Some((it.key, it.info.clone()?))).collect());
    let code = call.all_code().map(|it| Some((it.hash, store.reader(it.hash)?().ok()?.into())));
    Some(Task { commands: commands.collect::<Option<_>>()?, code: code.collect::<Option<_>>()? })
}

struct Process {
    helper: Helper,
    is_used: bool,
}

impl Process {
    /// With the profile of its device.
    fn start(gpu: &Gpu, start: &Start) -> Result<(Self, String)> {
        let spawn = || -> io::Result<Self> {
            let mut command = gpu.command()?;
            let executable = start.executable.iter().filter(|it| !it.contains('\0'));
            command.envs(executable.map(|it| ("MESA_DRICONF_EXECUTABLE_OVERRIDE", it)));
            // Other layers print to stdout, and our own is for results.
            let helper = Helper::start(&mut command, LOOK_EVERY, |it| it.arg("driver").stdout(io::stderr()))?;
            Ok(Self { helper, is_used: false })
        };
        let mut process = spawn().map_err(|error| format!("cannot start a process: {error}"))?;
        let answer: Result<String> = process.ask(start, STARTING_TIME, u64::MAX).map_err(|failure| {
            let said = failure.said.last().map(|line| format!(": {line}")).unwrap_or_default();
            format!("{} as it started{said}", failure.reason)
        })?;
        Ok((process, answer?))
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        time: Duration,
        memory: u64,
    ) -> std::result::Result<T, Box<Attempt>> {
        _ = self.helper.stderr.set_len(0).and_then(|()| self.helper.stderr.rewind());
        let mut watch = Watch { process: &self.helper, started: Instant::now(), time, memory, passed: None };
        let answer =
            message::send(&watch.process.stream, request).and_then(|()| message::receive(&mut watch));
        let passed = watch.passed;
        answer.map_err(|_| {
            let failure = match passed {
                Some(Outcome::Hung) => Attempt::new(
                    Outcome::Hung,
                    format!("the driver did not finish in {} s", time.as_secs_f64()),
                ),
                Some(outcome) => {
                    Attempt::new(outcome, format!("the driver took more than {} MiB", Count(memory >> 20)))
                }
                None => self.crash(),
            };
            self.end();
            self.with_output(failure).into()
        })
    }

    fn crash(&mut self) -> Attempt {
        let status = self.helper.wait_for_end();
        let signal = os::crash_name(status);
        let reason = match &signal {
            Some(signal) => format!("the driver crashed with {signal}"),
            None => format!("the driver ended its process with {status}"),
        };
        Attempt { signal, ..Attempt::new(Outcome::Crashed, reason) }
    }

    fn end(&mut self) {
        let (started, is_alive) = (Instant::now(), |child: &mut Child| matches!(child.try_wait(), Ok(None)));
        if is_alive(&mut self.helper.child) {
            os::abort(&mut self.helper.child);
        }
        while is_alive(&mut self.helper.child) && started.elapsed() < DYING_TIME {
            std::thread::sleep(LOOK_EVERY);
        }
    }

    fn with_output(&mut self, attempt: Attempt) -> Attempt {
        let text = os::last_text_of(&self.helper.stderr);
        let said = Vec::from_iter(
            text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with(FRAME_MARK)),
        );
        let said = said[said.len().saturating_sub(MOST_LINES)..].iter().map(|it| clipped(it, 300)).collect();
        let mut frames = Vec::from_iter(text.lines().filter_map(Frame::parse));
        // Below the driver there is only the start of the thread.
        frames.truncate(
            frames.iter().rposition(|it| !it.is_in_runtime()).map_or(frames.len(), |last| last + 1),
        );
        Attempt { frames, said, ..attempt }
    }
}

/// Reads from a process for as long as it keeps to its limits.
struct Watch<'a> {
    process: &'a Helper,
    started: Instant,
    time: Duration,
    memory: u64,
    passed: Option<Outcome>,
}

impl Read for Watch<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.passed.is_none() {
            match (&self.process.stream).read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            // What it prints is in memory too.
            let printed = self.process.stderr.metadata().map_or(0, |it| it.len());
            let is_too_large = os::resident_memory(&self.process.child).unwrap_or(0) + printed > self.memory;
            self.passed = is_too_large
                .then_some(Outcome::OutOfMemory)
                .or((self.started.elapsed() > self.time).then_some(Outcome::Hung));
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}
