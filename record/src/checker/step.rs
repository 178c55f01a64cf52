//! The work that may crash or hang, in pieces that a sandbox can run.

use std::cell::LazyCell;
use std::sync::Arc;

use once_cell::sync::Lazy;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use spvguard_check::pipeline::Context;
use spvguard_check::rules::limits_of_checking::{
    CRASHED, NO_VALIDATOR, OUT_OF_MEMORY, TIMED_OUT, UNKNOWN_VALUE,
};
use spvguard_check::spirv::{self, Module};
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{Complaint, Options, built_in, with_values};
use spvguard_check::{Demand, Device, Finding, Flaw, Route, Stage, rules};

use crate::settings::Target;

pub const TIME_LIMIT: std::time::Duration = std::time::Duration::from_secs(10);
pub const MEMORY_LIMIT: u64 = 2 << 30;

/// From C++, from mimalloc, from Rust, and from Rust when a C++ exception reaches it. SPIRV-Tools throws
/// none of its own.
const OUT_OF_MEMORY_WORDS: [&str; 4] =
    ["bad_alloc", "out of memory in 'new'", "memory allocation of", "foreign exception"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub code: Arc<ByteBuf>,
    pub route: Route,
    pub step: Step,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Step {
    Rules {
        question: Question,
        /// `None` for those of the step before, since their text is longer than most shaders.
        gpus: Option<Gpus>,
    },
    Validate(Options),
    /// Runs the optimizer, so only for a module that passed `Validate`.
    ValidateSpecialized(Arc<Stage>, Options),
    Disassemble,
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
    pub complaint: Option<Complaint>,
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
        } else if OUT_OF_MEMORY_WORDS.iter().any(|words| output.contains(words)) {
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

impl Step {
    pub fn who(&self) -> &'static str {
        match self {
            Self::Rules { .. } => "spvguard's rule checker",
            Self::Validate(_) => "the validator",
            Self::ValidateSpecialized(..) => "the optimizer that applies specialization values",
            Self::Disassemble => "the disassembler",
        }
    }
}

/// Keeps the devices that it has read.
#[derive(Default)]
pub struct Performer {
    devices: Vec<(Arc<str>, Device)>,
    last_gpus: Gpus,
}

impl Performer {
    pub fn perform(&mut self, Task { code, route, step }: Task) -> Outcome {
        let words = spirv::words(&code);
        let findings = match step {
            Step::Rules { question, gpus } => {
                self.last_gpus = gpus.unwrap_or(std::mem::take(&mut self.last_gpus));
                let previous = spirv::words(question.previous_code());
                let code = Code {
                    module: Module::read(&words),
                    size: code.len(),
                    previous: Module::read(&previous),
                };
                return self.apply_rules(&question, &code, route);
            }
            Step::Validate(options) => {
                return Outcome { complaint: built_in::validate(&words, &options), ..Outcome::default() };
            }
            Step::ValidateSpecialized(stage, options) => {
                validate_specialized(&Module::read(&words), &stage, &options, route).into_iter().collect()
            }
            Step::Disassemble => {
                return Outcome { listing: built_in::disassemble(&words), ..Outcome::default() };
            }
        };
        Outcome { findings, ..Outcome::default() }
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

fn validate_specialized(module: &Module, stage: &Stage, options: &Options, route: Route) -> Option<Finding> {
    match built_in::validate_frozen(&with_values(module, &stage.specialization)?, options) {
        Ok(complaint) => Some(complaint?.into_specialized_finding(module, route)),
        Err(why) => Some(UNKNOWN_VALUE.finding(route, format!("not validated as specialized: {why}"))),
    }
}
