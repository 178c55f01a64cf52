//! The work that may crash or hang, in pieces that a worker can run.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use once_cell::race::OnceBox;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use spirv::Module;
use spvguard_calls::pipeline::Context;
use spvguard_calls::{Device, Flaw, Hazards, Route, ShaderHash, Stage, Target};
use spvguard_check::rules::hazards::{Neighbours, Search};
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{Library, Options, Response, Version};
use spvguard_check::{Demand, Finding, rules};

use super::Reply;
use super::values::Values;

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub code: Arc<ByteBuf>,
    pub step: Step,
    /// Follows a validation that passes. Nearly all do, so this spares most modules a second task.
    pub if_valid: Option<Step>,
}

impl Task {
    pub fn new(code: Arc<ByteBuf>, step: Step) -> Self {
        Self { code, step, if_valid: None }
    }

    /// Of its rules, where it has some.
    pub fn gpus(&mut self) -> Option<&mut Option<Arc<Gpus>>> {
        let Step::Rules { gpus, .. } = self.if_valid.as_mut().unwrap_or(&mut self.step) else { return None };
        Some(gpus)
    }
}

/// A SPIRV-Tools shared library, or `None` for the built-in one.
type LibraryPath = Option<OsString>;

#[derive(Clone, Serialize, Deserialize)]
pub enum Step {
    Rules {
        set: RuleSet,
        route: Route,
        hazards: Hazards,
        /// `None` for those of the step before, since their text is longer than most shaders.
        gpus: Option<Arc<Gpus>>,
    },
    Describe(LibraryPath),
    Validate(LibraryPath, Options),
    /// Runs the optimizer, so only for a valid module.
    Freeze(LibraryPath, Options),
    Disassemble(LibraryPath),
    /// The task's code is text. It is assembled for this target environment.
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
#[derive(Clone, Serialize, Deserialize)]
pub enum RuleSet {
    Module(Option<Flaw>),
    StageWithoutCode(Arc<Stage>),
    Stage(Arc<Stage>),
    InPipeline { stage: Arc<Stage>, context: Arc<Context>, previous_code: ByteBuf },
}

impl RuleSet {
    fn apply(
        &self,
        Code { module, size, previous, .. }: &Code,
        route: Route,
        device: &Device,
    ) -> Vec<Finding> {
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
    hash: ShaderHash,
    size: usize,
    previous: Module<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct StepOutput {
    pub demands: Vec<Demand>,
    pub findings: Vec<Finding>,
    /// They only count in a module that is valid.
    pub hazards: Vec<Finding>,
    /// The rules that apply to the module, and that nobody checks.
    pub left_out: Vec<String>,
    /// A stage's values are proven to leave its module as valid as it was.
    pub stays_valid: bool,
    /// Any other values would give the same output.
    pub holds_for_any_values: bool,
    pub info: ValidatorInfo,
    pub response: Response,
    /// Frozen or assembled.
    pub code: Option<ByteBuf>,
    pub listing: Option<String>,
    /// That of the task's `if_valid`.
    pub following: Option<Box<StepOutput>>,
}

fn boundless() -> &'static Device {
    static BOUNDLESS: OnceBox<Device> = OnceBox::new();
    BOUNDLESS.get_or_init(|| Box::new(Device { is_target: true, ..Device::boundless() }))
}

/// `Gpus`, read.
#[derive(Default)]
struct Devices {
    own: Arc<Device>,
    /// With their names.
    targets: Vec<(String, Arc<Device>)>,
}

/// Keeps the devices that it has read, and the library that it has loaded.
#[derive(Default)]
pub struct StepRunner {
    /// By their profiles.
    known_devices: Vec<(Arc<str>, Arc<Device>)>,
    devices: Devices,
    libraries: Vec<(LibraryPath, Library)>,
    neighbours: Neighbours,
    values: Values,
}

impl StepRunner {
    /// One fails where the library does not load or lacks an option, and for text that does not assemble.
    /// All must be for the same GPUs. Each takes its first step before any takes its second.
    pub fn perform(&mut self, mut tasks: Vec<Task>) -> Vec<Reply> {
        tasks.iter_mut().filter_map(|it| it.gpus()?.take()).for_each(|it| self.use_gpus(&it));
        let begun = Vec::from_iter(tasks.into_iter().map(|Task { code, step, if_valid }| {
            let words = spirv::words(&code);
            Ok::<_, String>((self.take(step, &code, &words)?, if_valid, code, words))
        }));
        let replies = begun.into_iter().map(|begun| {
            let (mut output, if_valid, code, words) = begun?;
            if let Some(step) = if_valid.filter(|_| output.response.complaint.is_none()) {
                // A panic here is not the validator's. The step then comes again by itself.
                let following = catch_unwind(AssertUnwindSafe(|| self.take(step, &code, &words)));
                output.following = following.ok().transpose()?.map(Box::new);
            }
            Ok(output)
        });
        replies.collect()
    }

    fn take(&mut self, step: Step, code: &[u8], words: &[u32]) -> Result<StepOutput, String> {
        let mut output = StepOutput::default();
        match step {
            Step::Rules { set, route, hazards, .. } => {
                let previous = spirv::words(set.previous_code());
                let (module, previous) = (Module::read(words), Module::read(&previous));
                let code = Code { module, hash: ShaderHash::of(code), size: code.len(), previous };
                output = self.apply_rules(&set, &code, route);
                output.stays_valid = matches!(&set, RuleSet::Stage(stage) if self.values.keep_valid(code.hash, &code.module, stage));
                output.holds_for_any_values =
                    hazards != Hazards::All && self.values_decide_nothing(&set, &code);
                if !output.holds_for_any_values {
                    output.hazards = self.search_hazards(&set, &code, route, hazards);
                }
            }
            Step::Describe(path) => {
                let library = self.library(path)?;
                output.info = ValidatorInfo {
                    version: library.version(),
                    has_optimizer: library.has_optimizer(),
                    takes_descriptor_layouts: library.takes_descriptor_layouts(),
                };
            }
            Step::Validate(path, options) => {
                output.response = self.library(path)?.validate(words, &options)?
            }
            Step::Freeze(path, options) => {
                output.code = self.library(path)?.freeze(words, &options).map(|it| spirv::bytes(&it).into());
            }
            Step::Disassemble(path) => {
                // Every later release can assemble the built-in one's names.
                output.listing = self.library(None)?.disassemble(words);
                if output.listing.is_none() && path.is_some() {
                    output.listing = self.library(path)?.disassemble(words);
                }
            }
            Step::Assemble(path, target_env) => {
                let words = self.library(path)?.assemble(&String::from_utf8_lossy(code), &target_env)?;
                output.code = Some(spirv::bytes(&words).into());
            }
        }
        Ok(output)
    }

    /// Then there is no hazard to search for either. False where there are no values, which spares the proof.
    fn values_decide_nothing(&mut self, set: &RuleSet, code: &Code) -> bool {
        let (stage, before) = match set {
            RuleSet::Stage(stage) => (stage, None),
            RuleSet::InPipeline { stage, context, .. } => (stage, context.previous.as_ref()),
            _ => return false,
        };
        [stage].into_iter().chain(before).any(|it| !it.specialization.entries.is_empty())
            && self.values.decide_nothing(code.hash, &code.module, stage)
            && before.is_none_or(|it| {
                self.values.decide_nothing(ShaderHash::of(set.previous_code()), &code.previous, it)
            })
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

    fn apply_rules(&self, set: &RuleSet, code: &Code, route: Route) -> StepOutput {
        let mut findings = set.apply(code, route, &self.devices.own);
        let anywhere = LazyCell::new(|| set.apply(code, route, boundless()));
        for (name, device) in &self.devices.targets {
            let found = set.apply(code, route, device);
            if !found.is_empty() {
                findings.extend(as_warnings(found, &anywhere, name));
            }
        }

        let demands = match set {
            RuleSet::Stage(stage) => rules::demands(&code.module, Some(stage)),
            RuleSet::Module(_) if route == Route::Alone => rules::demands(&code.module, None),
            _ => Vec::new(),
        };
        let is_module = matches!(set, RuleSet::Module(_));
        let left_out = if is_module { rules::catalogue::left_out_for(&code.module) } else { Vec::new() };
        StepOutput { findings, demands, left_out, ..StepOutput::default() }
    }

    fn search_hazards(&mut self, set: &RuleSet, code: &Code, route: Route, level: Hazards) -> Vec<Finding> {
        let Devices { own, targets } = &self.devices;
        let others = targets.iter().map(|it| &*it.1).chain(targets.first().map(|_| boundless()));
        let devices: Vec<_> = [&**own].into_iter().chain(others).collect();
        let search = Search { level, route, devices: &devices };
        let mut found = match set {
            RuleSet::Module(_) => search.in_module(&code.module),
            RuleSet::Stage(stage) => search.in_stage(&code.module, stage),
            RuleSet::InPipeline { stage, context, .. } => {
                return self.neighbours.search(&search, (&code.module, stage), &code.previous, context);
            }
            RuleSet::StageWithoutCode(_) => return Vec::new(),
        };
        let (anywhere, mut own) = (found.last().cloned().unwrap_or_default(), found.remove(0));
        own.extend(
            found.into_iter().zip(targets).flat_map(|(found, (name, _))| as_warnings(found, &anywhere, name)),
        );
        own
    }

    fn use_gpus(&mut self, Gpus { profile, targets }: &Gpus) {
        let own = self.device(profile, false);
        let targets = targets.iter().map(|it| (it.name.clone(), self.device(&it.profile, true))).collect();
        self.devices = Devices { own, targets };
    }

    fn device(&mut self, profile: &Arc<str>, is_target: bool) -> Arc<Device> {
        if let Some(known) =
            self.known_devices.iter().find(|it| it.1.is_target == is_target && it.0 == *profile)
        {
            return known.1.clone();
        }
        let device = Device::from_profile(profile).expect("the checker has read this profile before");
        let device = Arc::new(Device { is_target, ..device });
        self.known_devices.push((profile.clone(), device.clone()));
        device
    }
}
