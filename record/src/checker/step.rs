//! The work that may crash or hang, in pieces that a sandbox can run.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::fmt;
use std::sync::Arc;

use once_cell::sync::Lazy;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use spvguard_check::pipeline::Context;
use spvguard_check::rules::limits_of_checking::{CRASHED, NO_VALIDATOR, OUT_OF_MEMORY, TIMED_OUT};
use spvguard_check::spirv::{self, Module};
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{Library, Options, Response, Version};
use spvguard_check::{Demand, Device, Finding, Flaw, Route, Stage, rules};

use crate::settings::Target;

pub const TIME_LIMIT: std::time::Duration = std::time::Duration::from_secs(10);
pub const MEMORY_LIMIT: u64 = 2 << 30;

/// From C++, twice from mimalloc, and from Rust.
const OUT_OF_MEMORY_WORDS: [&str; 4] =
    ["bad_alloc", "out of memory in 'new'", "unable to allocate", "memory allocation of"];
/// What Rust says of any C++ exception. Windows has no mimalloc to say more, and SPIRV-Tools seldom throws another.
const EXCEPTION: &str = "foreign exception";

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub code: Arc<ByteBuf>,
    pub step: Step,
}

impl Task {
    pub fn new(code: Arc<ByteBuf>, step: Step) -> Self {
        Self { code, step }
    }
}

/// A SPIRV-Tools shared library, or `None` for the built-in one.
type LibraryPath = Option<OsString>;

#[derive(Clone, Serialize, Deserialize)]
pub enum Step {
    Rules {
        question: Question,
        route: Route,
        /// `None` for those of the step before, since their text is longer than most shaders.
        gpus: Option<Gpus>,
    },
    Describe(LibraryPath),
    Validate(LibraryPath, Options),
    /// Runs the optimizer, so only for a valid module.
    Freeze(LibraryPath, Options),
    Disassemble(LibraryPath),
}

/// What one copy of SPIRV-Tools is, and can do.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Abilities {
    pub version: Option<Version>,
    pub has_optimizer: bool,
    pub takes_descriptor_layouts: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Gpus {
    pub profile: Arc<str>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Question {
    Module(Option<Flaw>),
    StageWithoutCode(Arc<Stage>),
    Stage(Arc<Stage>),
    InPipeline { stage: Arc<Stage>, context: Arc<Context>, previous_code: ByteBuf },
}

impl Question {
    fn ask(&self, Code { module, size, previous }: &Code, route: Route, device: &Device) -> Vec<Finding> {
        match self {
            Self::Module(flaw) => rules::check_module(module, *size, *flaw, route, device),
            Self::StageWithoutCode(stage) => rules::check_stage_setup(stage, route, device),
            Self::Stage(stage) => rules::check_stage(module, stage, route, device),
            Self::InPipeline { stage, context, .. } => {
                rules::check_in_pipeline(module, stage, previous, context, route, device)
            }
        }
    }

    fn previous_code(&self) -> &[u8] {
        if let Self::InPipeline { previous_code, .. } = self { previous_code } else { &[] }
    }
}

/// Read once for the device and all targets.
struct Code<'a> {
    module: Module<'a>,
    size: usize,
    previous: Module<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub demands: Vec<Demand>,
    pub findings: Vec<Finding>,
    pub abilities: Abilities,
    pub response: Response,
    pub frozen: Option<ByteBuf>,
    pub listing: Option<String>,
}

#[derive(Debug)]
pub enum Failure {
    Crashed(String),
    TimedOut,
    OutOfMemory,
    Unavailable(String),
}

impl Failure {
    /// Tells a process that ran out of memory from one that crashed, by its last words.
    pub fn of_process(status: std::process::ExitStatus, output: &str) -> Self {
        if crate::os::ran_out_of_time(status) {
            Self::TimedOut
        } else if OUT_OF_MEMORY_WORDS.iter().any(|words| output.contains(words))
            || cfg!(windows) && output.contains(EXCEPTION)
        {
            Self::OutOfMemory
        } else {
            Self::Crashed(crate::os::cause_of_death(status).unwrap_or_else(|| status.to_string()))
        }
    }

    pub fn finding(&self, who: &str, route: Route) -> Finding {
        match self {
            Self::Crashed(how) => CRASHED.finding(route, format!("{who} crashed on this shader: {how}")),
            Self::TimedOut => {
                TIMED_OUT.finding(route, format!("{who} did not finish in {} s", TIME_LIMIT.as_secs()))
            }
            Self::OutOfMemory => {
                OUT_OF_MEMORY.finding(route, format!("{who} needs more than {} GiB", MEMORY_LIMIT >> 30))
            }
            Self::Unavailable(why) => NO_VALIDATOR.finding(route, format!("{who} could not be run: {why}")),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Crashed(how) => write!(f, "it crashed: {how}"),
            Self::TimedOut => f.write_str("it does not answer"),
            Self::OutOfMemory => f.write_str("it ran out of memory"),
            Self::Unavailable(why) => f.write_str(why),
        }
    }
}

/// Keeps the devices that it has read, and the library that it has loaded.
#[derive(Default)]
pub struct Performer {
    devices: Vec<(Arc<str>, Device)>,
    last_gpus: Gpus,
    libraries: Vec<(LibraryPath, Library)>,
}

impl Performer {
    /// Fails where the library does not load, or lacks an option.
    pub fn perform(&mut self, Task { code, step }: Task) -> Result<Outcome, String> {
        let (words, mut outcome) = (spirv::words(&code), Outcome::default());
        match step {
            Step::Rules { question, route, gpus } => {
                self.last_gpus = gpus.unwrap_or(std::mem::take(&mut self.last_gpus));
                let previous = spirv::words(question.previous_code());
                let code = Code {
                    module: Module::read(&words),
                    size: code.len(),
                    previous: Module::read(&previous),
                };
                outcome = self.apply_rules(&question, &code, route);
            }
            Step::Describe(path) => {
                let library = self.library(path)?;
                outcome.abilities = Abilities {
                    version: library.version(),
                    has_optimizer: library.has_optimizer(),
                    takes_descriptor_layouts: library.takes_descriptor_layouts(),
                };
            }
            Step::Validate(path, options) => {
                outcome.response = self.library(path)?.validate(&words, &options)?
            }
            Step::Freeze(path, options) => {
                outcome.frozen =
                    self.library(path)?.freeze(&words, &options).map(|it| spirv::bytes(&it).into());
            }
            Step::Disassemble(path) => outcome.listing = self.library(path)?.disassemble(&words),
        }
        Ok(outcome)
    }

    fn library(&mut self, path: LibraryPath) -> Result<&Library, String> {
        let index = self.libraries.iter().position(|it| it.0 == path).unwrap_or(self.libraries.len());
        if index == self.libraries.len() {
            let library =
                path.as_ref().map_or_else(|| Ok(Library::built_in()), |it| Library::load(it.as_ref()))?;
            self.libraries.push((path, library));
        }
        Ok(&self.libraries[index].1)
    }

    fn apply_rules(&mut self, question: &Question, code: &Code, route: Route) -> Outcome {
        static BOUNDLESS: Lazy<Device> = Lazy::new(Device::boundless);
        let Gpus { profile, targets } = self.last_gpus.clone();
        let mut findings = question.ask(code, route, self.device(profile));
        let anywhere = LazyCell::new(|| question.ask(code, route, &BOUNDLESS));
        for Target { name, profile } in targets {
            let found = question.ask(code, route, self.device(profile));
            if !found.is_empty() {
                findings.extend(as_warnings(found, &anywhere, &name));
            }
        }

        let demands = match question {
            Question::Stage(stage) => rules::demands(&code.module, Some(stage)),
            Question::Module(_) if route == Route::Alone => rules::demands(&code.module, None),
            _ => Vec::new(),
        };
        Outcome { findings, demands, ..Outcome::default() }
    }

    fn device(&mut self, profile: Arc<str>) -> &Device {
        let index = self.devices.iter().position(|it| it.0 == profile).unwrap_or_else(|| {
            let device = Device::from_profile(&profile).expect("the checker has read this profile before");
            self.devices.push((profile, device));
            self.devices.len() - 1
        });
        &self.devices[index].1
    }
}
