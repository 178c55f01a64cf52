//! Which steps an item takes, and how their findings become diagnostics.

use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde_bytes::ByteBuf;
use spirv::Module;
use spvguard_calls::{Hazards, Stage};
use spvguard_check::diagnostic::{Diagnostic, OtherStage, Shader};
use spvguard_check::rules::limits_of_checking::{
    DRIVER_CRASHED, DRIVER_REFUSED, IN_FLIGHT, STALLED, SUSPECT,
};
use spvguard_check::stage::with_values;
use spvguard_check::validator::Options;
use spvguard_check::{Finding, Listing, causes};
use tracing::info;

use super::validation::{FirstRun, Validation};
use super::{Facts, Job, JobResult};
use crate::item::{CheckItem, Incident};
use crate::validators::Validator;
use crate::worker::{Failure, Isolation, RuleSet, StepOutput, Task, Worker};

/// `first_output` is there where a batch has taken the first step.
pub fn run(
    job: &Job,
    code: Arc<ByteBuf>,
    first_output: Option<Box<StepOutput>>,
    worker: &mut Worker,
    validator: &Validator,
) -> JobResult {
    let words = spirv::words(&code);
    let module = LazyCell::new(|| Module::read(&words));
    let mut run = JobRun {
        job,
        code: code.clone(),
        first_output,
        words: &words,
        module: &|| &module,
        listing: None,
        worker,
        validator,
        hazards: Vec::new(),
        stays_valid: false,
        facts: Facts { is_valid: job.passed.validator, ..Facts::default() },
    };
    let mut findings = run.findings();
    findings.append(&mut run.hazards);
    let shader = job.item.code.filter(|_| !findings.is_empty() || job.criteria.dumps_anyway(&job.item));
    let shader =
        shader.map(|code| Shader { hash: code.hash, listing: run.take_listing(), code: run.code.to_vec() });
    let stage = job.item.stage.as_deref();
    let previous =
        findings.iter().any(|it| it.in_previous.is_some()).then(|| run.previous_shader()).flatten();
    let findings = findings.iter().map(|it| Diagnostic {
        other_stage: previous
            .as_ref()
            .zip(it.in_previous)
            .and_then(|((shader, stage), at)| OtherStage::new(shader, stage, at)),
        ..Diagnostic::new(it, shader.as_ref(), &module, stage, &validator.release())
    });
    let mut findings = Vec::from_iter(findings);
    causes::note_consequences(&mut findings);
    JobResult { checked: job.checked(findings, shader), facts: run.facts }
}

pub struct JobRun<'a> {
    pub job: &'a Job,
    code: Arc<ByteBuf>,
    first_output: Option<Box<StepOutput>>,
    pub words: &'a [u32],
    /// A module that passes is never read here.
    module: &'a dyn Fn() -> &'a Module<'a>,
    pub listing: Option<Listing>,
    pub worker: &'a mut Worker,
    validator: &'a Validator,
    pub hazards: Vec<Finding>,
    stays_valid: bool,
    pub facts: Facts,
}

impl<'a> JobRun<'a> {
    pub fn module(&self) -> &'a Module<'a> {
        (self.module)()
    }

    fn findings(&mut self) -> Vec<Finding> {
        let CheckItem { route, code, stage, context, incident, .. } = self.job.item.clone();
        match (incident, stage, code) {
            (Some(Incident::Refused(command, result)), ..) => {
                let result = ash::vk::Result::from_raw(result);
                vec![
                    DRIVER_REFUSED
                        .finding(route, format!("the driver answered {command} with VK_{result:?}")),
                ]
            }
            (Some(incident @ (Incident::InFlight(command) | Incident::Interrupted(command))), ..) => {
                let mut finding = IN_FLIGHT
                    .finding(route, format!("the program ended inside {command}, which had this shader"));
                if let Incident::InFlight(_) = incident {
                    finding.help =
                        Some("if the shader has no other finding, send it to the driver's vendor".into());
                }
                vec![finding]
            }
            (Some(Incident::Stalled), ..) => {
                vec![STALLED.finding(route, "the program died while work with this shader made no progress")]
            }
            (Some(Incident::Failed { is_refusal, message }), ..) => {
                vec![if is_refusal { DRIVER_REFUSED } else { DRIVER_CRASHED }.finding(route, &*message)]
            }
            (Some(Incident::Suspect(command)), ..) => {
                let message =
                    format!("{command} reported a lost device, and this shader was in unfinished work");
                vec![SUSPECT.finding(route, message)]
            }
            (None, Some(stage), None) => self.apply_rules(RuleSet::StageWithoutCode(stage)),
            (None, Some(stage), Some(_)) => match context {
                None => [self.apply_rules(RuleSet::Stage(stage.clone())), self.validate_specialized(&stage)]
                    .concat(),
                Some(context) => {
                    let previous_code = self.job.previous.as_ref().and_then(|read| read().ok());
                    self.facts.is_partial = previous_code.is_some() != context.previous.is_some();
                    let previous_code = previous_code.unwrap_or_default().into();
                    self.apply_rules(RuleSet::InPipeline { stage, context, previous_code })
                }
            },
            (None, None, code) => self.module_findings(code.and_then(|it| it.flaw)),
        }
    }

    fn apply_rules(&mut self, set: RuleSet) -> Vec<Finding> {
        let output = self.worker.run(self.rules_task(set, self.hazards_to_search()));
        self.take_rules_output(output)
    }

    /// They only count in a module that is valid.
    pub fn hazards_to_search(&self) -> Hazards {
        if self.facts.is_valid { self.job.criteria.policy.hazards } else { Hazards::Off }
    }

    pub fn rules_task(&self, set: RuleSet, hazards: Hazards) -> Task {
        Task::new(self.code.clone(), self.job.rules_step(set, hazards))
    }

    /// Gives the findings. The hazards go to `self.hazards`.
    pub fn take_rules_output(&mut self, output: Result<StepOutput, Failure>) -> Vec<Finding> {
        self.facts.is_partial |= output.is_err();
        let output = output.unwrap_or_else(|failure| StepOutput {
            findings: vec![failure.finding("spvguard's rule checker", self.job.item.route)],
            ..StepOutput::default()
        });
        for note in &output.left_out {
            // The cache would silence the next run.
            self.facts.is_partial = true;
            self.job.item.code.inspect(|code| info!("shader {}: {note}", code.hash));
        }
        (self.facts.demands, self.hazards, self.stays_valid) =
            (output.demands, output.hazards, output.stays_valid);
        self.facts.holds_for_any_values = output.holds_for_any_values;
        output.findings
    }

    pub fn first_run(&mut self) -> FirstRun {
        match self.first_output.take() {
            Some(output) => FirstRun::Done(output),
            None => FirstRun::Due(self.job.first_task(self.code.clone(), self.validator).into()),
        }
    }

    pub fn validation<'v>(&'v mut self, options: &'v Options) -> Validation<'v> {
        Validation::new(self.worker, self.validator.clone(), options, self.job.item.route)
    }

    fn validate_specialized(&mut self, stage: &Stage) -> Vec<Finding> {
        if !self.facts.is_valid || self.stays_valid {
            return Vec::new();
        }
        let (module, criteria) = (self.module(), self.job.criteria.clone());
        let Some(words) = with_values(module, &stage.specialization) else { return Vec::new() };
        if self.worker.isolation == Isolation::InGame {
            static IS_SAID: AtomicBool = AtomicBool::new(false);
            if !IS_SAID.swap(true, Relaxed) {
                info!(
                    "on threads, a module is not validated again with specialization values that could make it invalid (06849)"
                );
            }
            self.facts.is_partial = true;
            return Vec::new();
        }
        self.validation(&criteria.options).specialized_finding(words, module).into_iter().collect()
    }

    pub fn take_listing(&mut self) -> Listing {
        let module = self.module();
        self.listing.take().unwrap_or_else(|| self.worker.listing(self.validator.library(), module))
    }

    fn previous_shader(&mut self) -> Option<(Shader, Arc<Stage>)> {
        let Job { item, previous, .. } = self.job;
        let (code, stage) = (previous.as_ref()?().ok()?, item.context.as_ref()?.previous.clone()?);
        let listing = self.worker.listing(self.validator.library(), &Module::read(&spirv::words(&code)));
        Some((Shader { hash: item.previous?.hash, code, listing }, stage))
    }
}
