//! What a worker is asked, and what it answers.

use std::ffi::OsString;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use spvguard_calls::pipeline::Context;
use spvguard_calls::{Flaw, Hazards, Route, Stage, Target};
use spvguard_check::validator::{Options, Version};
use spvguard_check::{Demand, Finding};
use spvguard_rewrite::Recipe;

/// A piece of work that may crash or hang, with the code that it is about.
pub type Task = (Step, ByteBuf);

/// The step's output, packed. It fails where a library does not load or lacks an option, and for text that does not assemble.
pub type Reply = Result<ByteBuf, String>;

/// A SPIRV-Tools shared library, or `None` for the built-in one.
pub type LibraryPath = Option<OsString>;

#[derive(Serialize, Deserialize)]
pub enum Step {
    /// Gives a `RulesOutput`. Without `gpus` it is for those of the step before, since their text is longer than most shaders.
    Rules { set: RuleSet, route: Route, hazards: Hazards, gpus: Option<Arc<Gpus>> },
    /// Gives a `NewCode`. The module must be valid.
    Change(Box<Recipe>, LibraryPath),
    /// Gives the stage's `Needs`, where it has its entry point. The two flags are for `Needs::of`.
    Reflect(spvguard_calls::ShaderHash, Arc<Stage>, [bool; 2]),
    /// Gives a `ValidatorInfo`.
    Describe(LibraryPath),
    /// Gives a `Response`.
    Validate(LibraryPath, Options),
    /// Gives the words, where the optimizer can fold them. The module must be valid.
    Freeze(LibraryPath, Options),
    /// Gives the text, where SPIRV-Tools can parse the module.
    Disassemble(LibraryPath),
    /// Gives the words, for this target environment. The task's code is text.
    Assemble(LibraryPath, String),
}

/// What one copy of SPIRV-Tools is, and can do.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ValidatorInfo {
    pub version: Option<Version>,
    pub has_optimizer: bool,
    pub takes_descriptor_layouts: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Gpus {
    pub profile: Arc<str>,
    pub targets: Vec<Target>,
}

/// Which of our rules to apply, with what they need beside the code.
#[derive(Serialize, Deserialize)]
pub enum RuleSet {
    Module(Option<Flaw>),
    StageWithoutCode(Arc<Stage>),
    Stage(Arc<Stage>),
    InPipeline { stage: Arc<Stage>, context: Arc<Context>, previous_code: ByteBuf },
}

#[derive(Default, Serialize, Deserialize)]
pub struct RulesOutput {
    pub findings: Vec<Finding>,
    pub hazards: Vec<Finding>,
    pub demands: Vec<Demand>,
    /// The rules that apply to the module, and that nobody checks.
    pub left_out: Vec<String>,
    /// A stage's values are proven to leave its module as valid as it was.
    pub stays_valid: bool,
    /// Any other values would give the same output.
    pub holds_for_any_values: bool,
}
