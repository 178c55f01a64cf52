//! Applies our own rules and searches for hazards, for the device and for each target.

use std::cell::LazyCell;
use std::sync::Arc;

use once_cell::race::OnceBox;
use spirv::Module;
use spvguard_calls::{Device, Hazards, Route, ShaderHash};
use spvguard_check::rules::hazards::{Neighbours, Search};
use spvguard_check::targets::as_warnings;
use spvguard_check::{Finding, rules};

use super::proofs::Proofs;
use super::protocol::{Gpus, RuleSet, RulesOutput};

#[derive(Default)]
pub struct RuleRunner {
    /// The devices that have been read, by their profiles.
    known: Vec<(Arc<str>, Arc<Device>)>,
    own: Arc<Device>,
    /// The name and the device of each target.
    targets: Vec<(String, Arc<Device>)>,
    neighbours: Neighbours,
    proofs: Proofs,
}

/// An item's code, read once for the device and all targets.
struct Subject<'a> {
    set: &'a RuleSet,
    route: Route,
    code: &'a [u8],
    module: Module<'a>,
    previous: Module<'a>,
}

/// A fault that this device has too is the shader's own, and no target's.
fn boundless() -> &'static Device {
    static BOUNDLESS: OnceBox<Device> = OnceBox::new();
    BOUNDLESS.get_or_init(|| Box::new(Device { is_target: true, ..Device::boundless() }))
}

impl RuleRunner {
    pub fn use_gpus(&mut self, Gpus { profile, targets }: &Gpus) {
        self.own = self.device(profile, false);
        self.targets = targets.iter().map(|it| (it.name.clone(), self.device(&it.profile, true))).collect();
    }

    fn device(&mut self, profile: &Arc<str>, is_target: bool) -> Arc<Device> {
        if let Some(known) = self.known.iter().find(|it| it.1.is_target == is_target && it.0 == *profile) {
            return known.1.clone();
        }
        let device = Device::from_profile(profile).expect("the engine has read this profile before");
        let device = Arc::new(Device { is_target, ..device });
        self.known.push((profile.clone(), device.clone()));
        device
    }

    pub fn apply(
        &mut self,
        set: &RuleSet,
        code: &[u8],
        words: &[u32],
        route: Route,
        level: Hazards,
    ) -> RulesOutput {
        let previous = spirv::words(previous_code(set));
        let subject =
            Subject { set, route, code, module: Module::read(words), previous: Module::read(&previous) };
        let (module, mut output) =
            (&subject.module, RulesOutput { findings: self.findings(&subject), ..RulesOutput::default() });
        match set {
            RuleSet::Stage(stage) => output.demands = rules::demands(module, Some(stage)),
            RuleSet::Module(_) if route == Route::Alone => output.demands = rules::demands(module, None),
            _ => {}
        }
        // This is asked before the proofs and the hazards, which read every constant.
        let has_read_values = module.was_asked_for_settable() || subject.previous.was_asked_for_settable();
        output.holds_for_any_values = !has_read_values && self.values_decide_nothing(&subject, level);
        match set {
            RuleSet::Stage(stage) => {
                output.stays_valid = self.proofs.keep_valid(ShaderHash::of(code), module, stage)
            }
            RuleSet::Module(_) => output.left_out = rules::catalogue::left_out_for(module),
            _ => {}
        }
        RulesOutput { hazards: self.hazards(&subject, level), ..output }
    }

    fn findings(&self, subject: &Subject) -> Vec<Finding> {
        let (mut findings, anywhere) =
            (subject.findings_on(&self.own), LazyCell::new(|| subject.findings_on(boundless())));
        for (name, device) in &self.targets {
            let found = Some(subject.findings_on(device)).filter(|it| !it.is_empty());
            findings.extend(found.into_iter().flat_map(|it| as_warnings(it, &anywhere, name)));
        }
        findings
    }

    /// Whether neither the validator nor a hazard depends on the values. False where there are none, which spares the proof.
    fn values_decide_nothing(
        &mut self,
        Subject { set, code, module, previous, .. }: &Subject,
        level: Hazards,
    ) -> bool {
        let (stage, before) = match set {
            RuleSet::Stage(stage) => (stage, None),
            RuleSet::InPipeline { stage, context, .. } => (stage, context.previous.as_ref()),
            _ => return false,
        };
        [stage].into_iter().chain(before).any(|it| !it.specialization.entries.is_empty())
            && self.proofs.decide_nothing(ShaderHash::of(code), module, stage, level)
            && before.is_none_or(|it| {
                self.proofs.decide_nothing(ShaderHash::of(previous_code(set)), previous, it, level)
            })
    }

    fn hazards(
        &mut self,
        Subject { set, route, module, previous, .. }: &Subject,
        level: Hazards,
    ) -> Vec<Finding> {
        let others = self.targets.iter().map(|it| &*it.1).chain(self.targets.first().map(|_| boundless()));
        let devices: Vec<_> = [&*self.own].into_iter().chain(others).collect();
        let search = Search { level, route: *route, devices: &devices };
        let mut found = match set {
            RuleSet::Module(_) => search.in_module(module),
            RuleSet::Stage(stage) => search.in_stage(module, stage),
            RuleSet::InPipeline { stage, context, .. } => {
                return self.neighbours.search(&search, (module, stage), previous, context);
            }
            RuleSet::StageWithoutCode(_) => return Vec::new(),
        };
        let (anywhere, mut own) = (found.last().cloned().unwrap_or_default(), found.remove(0));
        own.extend(
            found
                .into_iter()
                .zip(&self.targets)
                .flat_map(|(found, (name, _))| as_warnings(found, &anywhere, name)),
        );
        own
    }
}

impl Subject<'_> {
    fn findings_on(&self, device: &Device) -> Vec<Finding> {
        let Self { module, route, .. } = self;
        match self.set {
            RuleSet::Module(flaw) => rules::check_module(module, self.code.len(), *flaw, *route, device),
            RuleSet::StageWithoutCode(stage) => rules::check_stage_setup(stage, *route, device),
            RuleSet::Stage(stage) => rules::check_stage(module, stage, *route, device),
            RuleSet::InPipeline { stage, context, .. } => {
                rules::check_in_pipeline(module, stage, &self.previous, context, *route, device)
            }
        }
    }
}

fn previous_code(set: &RuleSet) -> &[u8] {
    if let RuleSet::InPipeline { previous_code, .. } = set { previous_code } else { &[] }
}
