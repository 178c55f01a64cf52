//! One call to replay, and what it takes to put it before one GPU's driver.

use std::collections::HashMap;

use spvguard_calls::device::Feature;
use spvguard_calls::{
    BorrowedCode, Code, CodeStore, Device, DeviceId, DeviceSetup, Hazards, Policy, ResolvedCall, Route,
    ShaderHash, Stage, WholeCall,
};
use spvguard_check::Severity;
use spvguard_check::diagnostic::{Diagnostic, render};
use spvguard_checker::internal::Engine;
use spvguard_replay::{Attempt, Driver, DriverOptions, Gpu, MadeUp, Outcome, fit};
use spvguard_run::collection::{Collection, Content, Entry};

/// A module with more is replayed at these.
const MOST_ENTRY_POINTS: usize = 256;

#[derive(Clone)]
pub struct Job {
    pub device: DeviceId,
    pub work: Work,
}

#[derive(Clone)]
pub enum Work {
    /// With what its archive files it under.
    Call(WholeCall, Option<String>),
    /// It gets a pipeline that we make up. The route is `Alone` where the stage is made up too.
    Module(Code, Route, Stage),
}

impl Job {
    /// One for each entry point of a module with no known stage, and at least one.
    pub fn all_of(Entry { device, content }: &Entry, collection: &Collection) -> Vec<Self> {
        let works = match content.clone() {
            Content::Call(call, name) => vec![Work::Call(call, name)],
            Content::Module(code, Some((route, stage))) => vec![Work::Module(code, route, stage)],
            Content::Module(code, None) => {
                let mut stages = MadeUp::stages_of(&collection.read(code.hash).unwrap_or_default());
                stages.resize(stages.len().clamp(1, MOST_ENTRY_POINTS), Stage::default());
                stages.into_iter().map(|stage| Work::Module(code, Route::Alone, stage)).collect()
            }
        };
        works.into_iter().map(|work| Self { device: *device, work }).collect()
    }

    /// Our own verdict, on the device that it was made for.
    pub fn findings(&self, engine: &mut Engine, code: &dyn CodeStore) -> Vec<Diagnostic> {
        let calls = match &self.work {
            Work::Call(call, _) => call.resolved_with_libraries(),
            Work::Module(module, Route::Alone, _) => vec![ResolvedCall::WithoutPipeline(*module, Vec::new())],
            Work::Module(module, route, stage) => {
                vec![ResolvedCall::WithoutPipeline(*module, vec![(*route, stage.clone())])]
            }
        };
        engine.check(self.device, &calls, code)
    }
}

/// The devices to ask drivers for, by the ids of those that the input was made for.
pub fn wanted_devices(
    collection: &Collection,
    plain: Option<DeviceId>,
) -> crate::Result<HashMap<DeviceId, Device>> {
    // Few programs pay for robust access, and it changes what is compiled.
    let is_robust = |feature: &Feature| feature.to_string().starts_with("robust");
    let everything = Device::boundless();
    let everything = Device {
        features: everything.features.iter().copied().filter(|it| !is_robust(it)).collect(),
        ..everything
    };
    let each = collection.devices.iter().map(|(id, setup)| {
        Ok((*id, if plain == Some(*id) { everything.clone() } else { Device::from_profile(&setup.profile)? }))
    });
    each.collect()
}

/// One thread's driver for one GPU.
pub struct Replayer<'a> {
    gpu: &'a Gpu,
    options: DriverOptions,
    wanted: &'a HashMap<DeviceId, Device>,
    /// The id of the device that it was started for, and the checker's id for the one that it made.
    driver: Option<(DeviceId, DeviceId, Driver<'a>)>,
    last_id: DeviceId,
}

impl<'a> Replayer<'a> {
    pub fn new(gpu: &'a Gpu, options: DriverOptions, wanted: &'a HashMap<DeviceId, Device>) -> Self {
        Self { gpu, options, wanted, driver: None, last_id: wanted.len() as DeviceId }
    }

    /// `findings` are the job's own. Errors beside those mean that this GPU cannot take it.
    /// Where it cannot take a recorded call, each of the call's stages is tried in a made-up pipeline.
    pub fn replay(
        &mut self,
        job: &Job,
        findings: &[Diagnostic],
        engine: &mut Engine,
        code: &dyn CodeStore,
    ) -> Attempt {
        let mut task = Task { replayer: self, device: job.device, findings, engine };
        let call = match &job.work {
            Work::Call(call, _) => call,
            Work::Module(module, _, stage) => return task.in_made_up_pipeline(*module, stage, code),
        };
        let recorded = task.call(call, code);
        if recorded.outcome != Outcome::Skipped {
            return recorded;
        }
        let stages = stages_of(&call.resolved());
        let attempts = stages.iter().map(|(module, _, stage)| task.in_made_up_pipeline(*module, stage, code));
        match attempts.reduce(worse) {
            Some(attempt) if attempt.outcome == Outcome::Skipped => attempt,
            Some(attempt) => Attempt { made_up: Some(recorded.reason), ..attempt },
            None => recorded,
        }
    }
    fn driver_for(
        &mut self,
        device: DeviceId,
        engine: &mut Engine,
    ) -> Result<(DeviceId, &mut Driver<'a>), String> {
        let (_, id, driver) = match self.driver.take().filter(|it| it.0 == device) {
            Some(same) => self.driver.insert(same),
            None => {
                let driver = Driver::start(self.gpu, &self.wanted[&device], self.options)?;
                let policy = Policy { hazards: Hazards::Off, ..Policy::default() };
                self.last_id += 1;
                let id = engine.add_device(
                    self.last_id,
                    DeviceSetup { profile: driver.device.to_profile(), policy, ..DeviceSetup::default() },
                );
                self.driver.insert((device, id, driver))
            }
        };
        Ok((*id, driver))
    }
}

/// One job on its way to a driver.
struct Task<'t, 'a> {
    replayer: &'t mut Replayer<'a>,
    device: DeviceId,
    /// The job's own.
    findings: &'t [Diagnostic],
    engine: &'t mut Engine,
}

impl Task<'_, '_> {
    fn in_made_up_pipeline(&mut self, module: Code, stage: &Stage, code: &dyn CodeStore) -> Attempt {
        let bytes = code.reader(module.hash).and_then(|read| read().ok()).filter(|_| module.flaw.is_none());
        let bytes = bytes.ok_or("its code could not be read".into());
        let made_up =
            bytes.and_then(|bytes| MadeUp::new(BorrowedCode { hash: module.hash, bytes: &bytes }, stage));
        made_up.map_or_else(skipped, |it| self.call(&it.call, &it.code))
    }

    fn call(&mut self, call: &WholeCall, code: &dyn CodeStore) -> Attempt {
        self.try_call(call, code).unwrap_or_else(skipped)
    }

    fn try_call(&mut self, call: &WholeCall, code: &dyn CodeStore) -> Result<Attempt, String> {
        let recorded = &self.replayer.wanted[&self.device];
        let (id, driver) = self.replayer.driver_for(self.device, self.engine)?;
        let call = fit(call, recorded, &driver.device)?;
        let here = self.engine.check(id, &call.resolved_with_libraries(), code);
        let count =
            |all: &[Diagnostic], like: &Diagnostic| errors(all).filter(|it| kind(it) == kind(like)).count();
        let is_new = |it: &&Diagnostic| {
            count(&here, it) > count(self.findings, it)
                && errors(self.findings).all(|own| own.message != it.message)
        };
        if let Some(new) = errors(&here).find(is_new) {
            return Err(format!("here it would be {}", render::headline(new)));
        }
        let attempt = driver.compile(&call, code);
        if errors(&here).next().is_some() {
            driver.restart();
        }
        Ok(attempt)
    }
}

fn skipped(why: String) -> Attempt {
    Attempt::new(Outcome::Skipped, why)
}

/// Of two stages' attempts, the one that stands for both.
fn worse(mut first: Attempt, second: Attempt) -> Attempt {
    match (first.outcome, second.outcome) {
        (Outcome::Compiled, Outcome::Compiled) => {
            first.statistics.extend(second.statistics);
            first.listing += &second.listing;
            first
        }
        (Outcome::Compiled, _) => second,
        (Outcome::Skipped, outcome) if outcome.is_failure() => second,
        _ => first,
    }
}

/// Those that have code, with the stages of the libraries.
pub fn stages_of(call: &ResolvedCall) -> Vec<(Code, Route, Stage)> {
    let ResolvedCall::Pipelines(pipelines) = call else { return Vec::new() };
    let stages = pipelines.iter().flat_map(|it| it.library_stages.iter().chain(&it.stages));
    stages.filter_map(|it| Some((it.code.readable()?, it.route, (*it.stage).clone()))).collect()
}

pub fn errors(findings: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    findings.iter().filter(|it| it.severity == Severity::Error)
}

fn kind(finding: &Diagnostic) -> (Option<ShaderHash>, &str) {
    (finding.shader, &finding.id)
}
