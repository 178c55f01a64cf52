//! The work that may crash or hang, in pieces that a sandbox can run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use spvguard_check::rules::limits_of_checking::{
    CRASHED, NO_VALIDATOR, OUT_OF_MEMORY, TIMED_OUT, UNKNOWN_VALUE,
};
use spvguard_check::spirv::{self, Module};
use spvguard_check::validator::{Options, built_in, with_values};
use spvguard_check::{Device, Finding, Flaw, Route, Stage, rules};

pub const TIME_LIMIT: std::time::Duration = std::time::Duration::from_secs(10);
pub const MEMORY_LIMIT: u64 = 2 << 30;

/// From C++, from Rust, and from Rust when a C++ exception reaches it. SPIRV-Tools throws none of its own.
const OUT_OF_MEMORY_WORDS: [&str; 3] = ["bad_alloc", "memory allocation of", "foreign exception"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub code: Arc<ByteBuf>,
    pub route: Route,
    pub step: Step,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Step {
    ModuleRules {
        flaw: Option<Flaw>,
        profile: Arc<str>,
    },
    StageRules {
        stage: Arc<Stage>,
        profile: Arc<str>,
    },
    Validate(Options),
    /// Runs the optimizer, so only for a module that passed `Validate`.
    ValidateSpecialized(Arc<Stage>, Options),
    Disassemble,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub findings: Vec<Finding>,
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
            Self::Crashed(crate::os::fatal_signal(status).unwrap_or_else(|| status.to_string()))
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
            Self::ModuleRules { .. } | Self::StageRules { .. } => "spvguard's rule checker",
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
}

impl Performer {
    pub fn perform(&mut self, Task { code, route, step }: Task) -> Outcome {
        let words = spirv::words(&code);
        let findings = match step {
            Step::ModuleRules { flaw, profile } => {
                rules::check_module(&code, flaw, route, self.device(profile))
            }
            Step::StageRules { stage, profile } => {
                rules::check_stage(&code, &stage, route, self.device(profile))
            }
            Step::Validate(options) => {
                let complaint = built_in::validate(&words, &options);
                complaint.map(|it| it.into_finding(&Module::read(&words), route)).into_iter().collect()
            }
            Step::ValidateSpecialized(stage, options) => {
                validate_specialized(&Module::read(&words), &stage, &options, route).into_iter().collect()
            }
            Step::Disassemble => {
                return Outcome { findings: Vec::new(), listing: built_in::disassemble(&words) };
            }
        };
        Outcome { findings, listing: None }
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
