//! Which steps an item takes: our rules, the validator, and the validator again for targets and specialization.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::{Arc, Once};

use serde_bytes::ByteBuf;
use spvguard_calls::{Hazards, Stage};
use spvguard_check::diagnostic::{Diagnostic, OtherStage, Shader};
use spvguard_check::rules::limits_of_checking::{DRIVER_CRASHED, DRIVER_REFUSED, IN_FLIGHT, SUSPECT};
use spvguard_check::rules::overlap;
use spvguard_check::spirv::{self, Module};
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{Options, Validity, Verdict, explain_version, with_values};
use spvguard_check::{Finding, Listing, Severity, Source, causes};
use tracing::info;

use super::later_faults::faults_after;
use super::validation::Validation;
use super::{Facts, Job, JobResult};
use crate::criteria::Criteria;
use crate::item::{CheckItem, Incident};
use crate::validators::Validator;
use crate::worker::{Failure, Isolation, RuleSet, Step, StepOutput, Task, Worker};

pub fn run(job: &Job, code: Vec<u8>, worker: &mut Worker, validator: &Validator) -> JobResult {
    let words = spirv::words(&code);
    let module = LazyCell::new(|| Module::read(&words));
    let mut run = JobRun {
        job,
        code: Arc::new(ByteBuf::from(code)),
        words: &words,
        module: &|| &module,
        listing: None,
        worker,
        validator,
        hazards: Vec::new(),
        stays_valid: false,
        facts: Facts { is_valid: job.is_valid, ..Facts::default() },
    };
    let mut findings = run.findings();
    findings.extend(run.hazards.drain(..).filter(|_| run.facts.is_valid));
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

struct JobRun<'a> {
    job: &'a Job,
    code: Arc<ByteBuf>,
    words: &'a [u32],
    /// A module that passes is never read here.
    module: &'a dyn Fn() -> &'a Module<'a>,
    listing: Option<Listing>,
    worker: &'a mut Worker,
    validator: &'a Validator,
    hazards: Vec<Finding>,
    stays_valid: bool,
    facts: Facts,
}

impl<'a> JobRun<'a> {
    fn module(&self) -> &'a Module<'a> {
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
            (Some(Incident::InFlight(command)), ..) => {
                vec![
                    IN_FLIGHT
                        .finding(route, format!("the program ended inside {command}, which had this shader")),
                ]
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
            (None, None, code) => {
                let ours = self.apply_rules(RuleSet::Module(code.and_then(|it| it.flaw)));
                if !spirv::is_whole(self.words) {
                    return ours;
                }
                let theirs = if self.job.is_valid { Vec::new() } else { self.all_faults() };
                self.facts.is_newly_validated = theirs.is_empty() && !self.job.is_valid;
                self.facts.is_valid = theirs.iter().all(|it| it.severity == Severity::Warning);
                // A validator that failed here would fail again for each target.
                let has_failed = theirs.iter().any(|it| it.severity == Severity::Unchecked);
                let on_targets = if has_failed { Vec::new() } else { self.validate_for_targets() };
                [overlap::merged(theirs, ours), on_targets].concat()
            }
        }
    }

    fn apply_rules(&mut self, set: RuleSet) -> Vec<Finding> {
        let (Criteria { gpus, policy, .. }, route) = (&*self.job.criteria, self.job.item.route);
        // A module is searched before its verdict, which saves reading it again.
        let hazards =
            if self.facts.is_valid || self.job.item.is_module() { policy.hazards } else { Hazards::Off };
        let output = self.run(Step::Rules { set, route, hazards, gpus: Some(gpus.clone()) });
        let output = output.unwrap_or_else(|failure| StepOutput {
            findings: vec![failure.finding("spvguard's rule checker", route)],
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

    fn validate_for_targets(&mut self) -> Vec<Finding> {
        let criteria = self.job.criteria.clone();
        let mut known: HashMap<Options, Vec<Finding>> = HashMap::new();
        let mut warnings = Vec::new();
        for (target, (options, _)) in criteria.policy.targets.iter().zip(&criteria.targets) {
            if self.facts.is_valid && options.allow_all_of(&criteria.options) {
                continue;
            }
            let is_valid = self.facts.is_valid;
            let mut under = |options: &Options| {
                known.entry(options.clone()).or_insert_with(|| self.first_fault(options)).clone()
            };
            let anywhere = if is_valid { Vec::new() } else { under(&criteria.boundless_options) };
            let help =
                Some(format!("that GPU validates as with spirv-val {}", options.arguments().join(" ")));
            let found = as_warnings(under(options), &anywhere, &target.name);
            warnings.extend(found.into_iter().map(|it| Finding {
                help: help.clone(),
                source: Source::Rules,
                ..it
            }));
        }
        warnings
    }

    fn validation<'v>(&'v mut self, options: &'v Options) -> Validation<'v> {
        Validation {
            worker: self.worker,
            validator: self.validator.clone(),
            options,
            route: self.job.item.route,
        }
    }

    fn first_fault(&mut self, options: &Options) -> Vec<Finding> {
        let module = self.module();
        let mut validation = self.validation(options);
        let validity = validation.verdict(module.words).map(|it| it.validity);
        validation.finding(validity, module).into_iter().collect()
    }

    fn all_faults(&mut self) -> Vec<Finding> {
        let (criteria, route, words) = (self.job.criteria.clone(), self.job.item.route, self.words);
        let mut validation = self.validation(&criteria.options);
        let verdict = validation.verdict(words);
        if verdict.as_ref().is_ok_and(|it| *it == Verdict::default()) {
            return Vec::new();
        }
        // Each look for more faults is one more chance for the validator to crash, which must not take the game along.
        let (validator, may_look_for_more) = (validation.validator.clone(), validation.may_crash());
        let module = self.module();
        let (validity, debug_info) = match verdict {
            Ok(Verdict { validity, debug_info }) => (Ok(validity), debug_info),
            Err(failure) => (Err(failure), None),
        };
        let mut later = Vec::new();
        if may_look_for_more && let Ok(Validity::Invalid(first)) = &validity {
            let listing = self.take_listing();
            let mut validation = Validation { validator, ..self.validation(&criteria.options) };
            later = faults_after(first, module, &listing, route, |words| {
                match validation.verdict(words).ok()?.validity {
                    Validity::Invalid(complaint) => Some(complaint),
                    _ => None,
                }
            });
            self.listing = Some(listing);
        }
        let is_invalid = matches!(validity, Ok(Validity::Invalid(_)));
        let mut first = self.validation(&criteria.options).finding(validity, module);
        first
            .as_mut()
            .filter(|_| is_invalid)
            .and_then(|it| explain_version(it, module, &criteria.device, &criteria.options));
        let warning = debug_info.map(|it| it.into_warning(module, route));
        first.into_iter().chain(later).chain(warning).collect()
    }

    fn validate_specialized(&mut self, stage: &Stage) -> Vec<Finding> {
        if !self.facts.is_valid || self.stays_valid {
            return Vec::new();
        }
        let (module, criteria) = (self.module(), self.job.criteria.clone());
        let Some(words) = with_values(module, &stage.specialization) else { return Vec::new() };
        if self.worker.isolation == Isolation::InGame {
            static SAID: Once = Once::new();
            SAID.call_once(|| {
                info!("on threads, a module is not validated again with specialization values that could make it invalid (06849)")
            });
            self.facts.is_partial = true;
            return Vec::new();
        }
        self.validation(&criteria.options).specialized_finding(words, module).into_iter().collect()
    }

    fn take_listing(&mut self) -> Listing {
        self.listing.take().unwrap_or_else(|| self.disassemble(self.code.clone(), self.module()))
    }

    fn disassemble(&mut self, code: Arc<ByteBuf>, module: &Module) -> Listing {
        let task = module.is_whole().then(|| Task::new(code, Step::Disassemble(self.validator.library())));
        let text = task.and_then(|task| self.worker.run(task).ok()?.listing);
        text.map_or_else(|| Listing::plain(module), Listing::new)
    }

    fn previous_shader(&mut self) -> Option<(Shader, Arc<Stage>)> {
        let Job { item, previous, .. } = self.job;
        let (code, stage) = (previous.as_ref()?().ok()?, item.context.as_ref()?.previous.clone()?);
        let listing = self.disassemble(Arc::new(code.clone().into()), &Module::read(&spirv::words(&code)));
        Some((Shader { hash: item.previous?.hash, code, listing }, stage))
    }

    fn run(&mut self, step: Step) -> Result<StepOutput, Failure> {
        self.worker.run(Task::new(self.code.clone(), step))
    }
}
