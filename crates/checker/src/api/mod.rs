//! The interface that other projects use. It stays the same from release to release, so it shows none of our own types.
#![deny(missing_docs)]

mod device;
mod findings;
mod input;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use spvguard_calls::{BorrowedCode, DeviceId, DeviceSetup, Hazards, Ignore, ResolvedCall, Target, in_memory};

use spvguard_check::validator::{Tool, ValidatorSetting};
use spvguard_os as os;

use crate::engine::{Engine, Options};
use crate::validators::describe;
use crate::worker::Isolation;

pub use device::{Device, DeviceBuilder};
pub use findings::{Finding, Findings, Location};
pub use input::{Code, Pipeline, Stage, StageKind};

/// Holds shaders against a device, with spvguard's rules and SPIRV-Tools.
///
/// It keeps a thread, and a worker process where it has one, so make one for many shaders.
pub struct Checker {
    pub(crate) engine: Engine,
    /// The engine takes each change of the set-up for a new device.
    device: DeviceId,
    setup: DeviceSetup,
}

/// Why a device or a checker could not be made.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Chooses which SPIRV-Tools a [`Checker`] uses, and where it runs.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    setup: DeviceSetup,
    validator: Option<Tool>,
    isolation: Isolation,
}

impl Builder {
    /// Checks in processes of this `spvguard` program, which must be of the same release. A module that crashes
    /// SPIRV-Tools is then `unchecked`, and the validator is the one that the program would choose.
    pub fn workers(self, program: impl Into<PathBuf>) -> Self {
        Self { isolation: Isolation::Workers(program.into()), ..self }
    }

    /// Validates with this `spirv-val` program or SPIRV-Tools shared library.
    pub fn validator(self, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let kind = if Tool::is_named_like_a_library(&path) { Tool::Library } else { Tool::Program };
        Self { validator: Some(kind(path.into())), ..self }
    }

    /// Validates with the SPIRV-Tools that is linked in, so that every machine gives the same verdict.
    pub fn built_in_validator(self) -> Self {
        Self { validator: Some(Tool::BuiltIn), ..self }
    }

    /// Fails where the program for the workers, or a validator that was named, does not work.
    pub fn build(self) -> Result<Checker, Error> {
        let Self { setup, validator, isolation } = self;
        if let Isolation::Workers(program) = &isolation {
            let explain = |why| Error(format!("{} is no spvguard of this release: {why}", program.display()));
            describe(&Tool::BuiltIn, &isolation).map_err(explain)?;
        }
        if let Some(tool @ (Tool::Library(path) | Tool::Program(path))) = &validator {
            describe(tool, &isolation)
                .map_err(|why| Error(format!("{} is no validator: {why}", path.display())))?;
        }
        let search_path =
            os::search_path(env::var_os("PATH").as_ref()).into_iter().map(OsString::from).collect();
        let validator = ValidatorSetting {
            named: validator,
            sdk: env::var_os("VULKAN_SDK").filter(|it| !it.is_empty()),
            search_path,
        };
        let options = Options { validator, cache_folder: None, isolation, threads: 1 };
        let mut engine = Engine::start(&options, || {})
            .map_err(|error| Error(format!("cannot start a thread: {error}")))?;
        engine.add_device(1, setup.clone());
        Ok(Checker { engine, device: 1, setup })
    }
}

impl Checker {
    /// Checks in this process, with the built-in validator or a newer `spirv-val` from `PATH` or `VULKAN_SDK`.
    /// A few modules crash SPIRV-Tools, and so this process: [`Builder::workers`] guards against that.
    pub fn new(device: &Device) -> Result<Self, Error> {
        Self::builder(device).build()
    }

    /// Starts with the choices of [`Checker::new`].
    pub fn builder(device: &Device) -> Builder {
        let setup = DeviceSetup { profile: device.0.to_profile(), ..DeviceSetup::default() };
        Builder { setup, validator: None, isolation: Isolation::InProcess }
    }

    /// Sets `hazards`, `targets` or `ignore` for the later checks. `value` is as for the layer's setting of that name.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let policy = &mut self.setup.policy;
        match name {
            "hazards" => {
                let choice = Hazards::CHOICES.iter().find(|it| it.0.eq_ignore_ascii_case(value.trim()));
                policy.hazards = choice.ok_or(Error("hazards is off, certain or all".into()))?.1;
            }
            "targets" => {
                let words = Vec::from_iter(value.split(',').map(str::trim).filter(|it| !it.is_empty()));
                let found =
                    Target::find_each(&words, |file| file.into()).into_iter().collect::<Result<Vec<_>, _>>();
                let found = found.map_err(|why| Error(why.to_string()))?.concat();
                policy.targets.clear();
                policy.add_targets(found);
            }
            "ignore" => policy.ignored = Ignore::list(value),
            _ => {
                return Err(Error(format!(
                    "there is no setting \"{name}\"; there are hazards, targets and ignore"
                )));
            }
        }
        self.device = self.engine.add_device(self.engine.setups().len() as DeviceId + 1, self.setup.clone());
        Ok(())
    }

    /// The release of SPIRV-Tools that gives the verdicts, and where it is.
    pub fn validator(&self) -> String {
        self.engine.validator()
    }

    /// Checks a module and each of its entry points, as `spvguard check` does with a file. A limit that only a
    /// specialization constant's default passes is a warning.
    pub fn check_module(&mut self, code: &(impl Code + ?Sized)) -> Findings {
        let bytes = code.to_bytes();
        let (code, borrowed) = input::identify(&bytes);
        self.check(&ResolvedCall::WithoutPipeline(code, Vec::new()), vec![borrowed])
    }

    /// Checks a module, and one entry point with its specialization.
    pub fn check_stage(&mut self, stage: &Stage) -> Findings {
        let (code, borrowed) = input::identify(&stage.code);
        self.check(
            &ResolvedCall::WithoutPipeline(code, vec![(stage.route(), stage.details.clone())]),
            vec![borrowed],
        )
    }

    /// Checks each stage, and holds it against the layout, the state and the stage before it.
    pub fn check_pipeline(&mut self, pipeline: &Pipeline) -> Findings {
        let (pipeline, code) = pipeline.resolve();
        self.check(&ResolvedCall::Pipelines(vec![pipeline.into()]), code)
    }

    fn check(&mut self, call: &ResolvedCall, code: Vec<BorrowedCode>) -> Findings {
        let mut findings =
            self.engine.check(self.device, std::slice::from_ref(call), &in_memory(code.clone()));
        let code_of = |shader| code.iter().find(|it| Some(it.hash) == shader).map(|it| it.bytes);
        findings.retain(|it| !it.is_ignored(&self.setup.policy, code_of(it.shader)));
        Findings::new(findings)
    }
}
