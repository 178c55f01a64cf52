//! The steps that one subject goes through.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde_bytes::ByteBuf;
use spvguard_check::rules::limits_of_checking::{DRIVER_REFUSED, IN_FLIGHT, LOST};
use spvguard_check::rules::overlap;
use spvguard_check::spirv::{self, Module};
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{Options, Validity, Verdict, with_values};
use spvguard_check::{Demand, Finding, Listing, Severity, Source, Stage};

use super::further::faults_after;
use super::sandbox::{Isolation, Sandbox};
use super::shelf::Fetch;
use super::step::{Failure, Gpus, Outcome, Question, Step, Task};
use super::subject::{Criteria, Incident, Key, Subject};
use super::validation::Validation;
use super::validators::Validator;
use crate::folder::Shader;
use crate::log_once;

pub struct Job {
    pub key: Key,
    pub subject: Subject,
    pub criteria: Arc<Criteria>,
    pub code: Option<Fetch>,
    pub previous: Option<Fetch>,
    /// Whether a validator passed the module. A module's own job sets it.
    pub is_valid: bool,
}

pub struct Answer {
    pub job: Job,
    pub findings: Vec<Finding>,
    pub demands: Vec<Demand>,
    /// Where it may be dumped.
    pub shader: Option<Shader>,
    /// A check was left out, so a pass must not be cached.
    pub is_partial: bool,
}

pub fn examine(job: Job, sandbox: &mut Sandbox, validator: &Validator) -> Answer {
    let (code, lost) = match job.code.as_ref().map(|fetch| fetch()) {
        Some(Ok(code)) => (code, false),
        _ => (Vec::new(), job.subject.code.is_some()),
    };
    if lost {
        let hash = job.subject.code.map(|it| it.hash.to_string()).unwrap_or_default();
        let findings = vec![
            LOST.finding(job.subject.route, format!("the code of shader {hash} could not be read back")),
        ];
        return Answer { job, findings, demands: Vec::new(), shader: None, is_partial: true };
    }

    let words = spirv::words(&code);
    let module = LazyCell::new(|| Module::read(&words));
    let mut examination = Examination {
        job,
        code: Arc::new(ByteBuf::from(code)),
        words: &words,
        module: &|| &module,
        listing: None,
        sandbox,
        validator,
        demands: Vec::new(),
        is_partial: false,
    };
    let findings = examination.findings();
    let Job { subject, criteria, .. } = &examination.job;
    let is_dumped = !findings.is_empty() || criteria.policy.dumps_all && subject.is_module();
    let shader = subject.code.filter(|_| is_dumped).map(|code| Shader {
        hash: code.hash,
        listing: examination.take_listing(),
        code: examination.code.to_vec(),
    });
    Answer {
        job: examination.job,
        findings,
        demands: examination.demands,
        shader,
        is_partial: examination.is_partial,
    }
}

struct Examination<'a> {
    job: Job,
    code: Arc<ByteBuf>,
    words: &'a [u32],
    /// A module that passes is never read here.
    module: &'a dyn Fn() -> &'a Module<'a>,
    listing: Option<Listing>,
    sandbox: &'a mut Sandbox,
    validator: &'a Validator,
    demands: Vec<Demand>,
    is_partial: bool,
}

impl<'a> Examination<'a> {
    fn module(&self) -> &'a Module<'a> {
        (self.module)()
    }

    fn findings(&mut self) -> Vec<Finding> {
        let Subject { route, code, stage, context, incident, .. } = self.job.subject.clone();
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
            (None, Some(stage), None) => self.apply_rules(Question::StageWithoutCode(stage)),
            (None, Some(stage), Some(_)) => match context {
                None => [self.apply_rules(Question::Stage(stage.clone())), self.validate_specialized(&stage)]
                    .concat(),
                Some(context) => {
                    let previous_code = self.job.previous.as_ref().and_then(|fetch| fetch().ok());
                    self.is_partial = previous_code.is_some() != context.previous.is_some();
                    let previous_code = previous_code.unwrap_or_default().into();
                    self.apply_rules(Question::InPipeline { stage, context, previous_code })
                }
            },
            (None, None, code) => {
                let ours = self.apply_rules(Question::Module(code.and_then(|it| it.flaw)));
                if !spirv::is_whole(self.words) {
                    return ours;
                }
                let theirs = self.all_faults();
                self.job.is_valid = theirs.iter().all(|it| it.severity == Severity::Warning);
                // A validator that failed here would fail again for each target.
                let has_failed = theirs.iter().any(|it| it.severity == Severity::Unchecked);
                let on_targets = if has_failed { Vec::new() } else { self.validate_for_targets() };
                [overlap::merged(theirs, ours), on_targets].concat()
            }
        }
    }

    fn apply_rules(&mut self, question: Question) -> Vec<Finding> {
        let (Criteria { profile, policy, .. }, route) = (&*self.job.criteria, self.job.subject.route);
        let gpus = Some(Gpus { profile: profile.clone(), targets: policy.targets.clone() });
        let outcome = self.run(Step::Rules { question, route, gpus });
        let outcome = outcome.unwrap_or_else(|failure| Outcome {
            findings: vec![failure.finding("spvguard's rule checker", route)],
            ..Outcome::default()
        });
        self.demands = outcome.demands;
        outcome.findings
    }

    fn validate_for_targets(&mut self) -> Vec<Finding> {
        let criteria = self.job.criteria.clone();
        let mut known: HashMap<Options, Vec<Finding>> = HashMap::new();
        let mut warnings = Vec::new();
        for (target, (options, _)) in criteria.policy.targets.iter().zip(&criteria.targets) {
            if self.job.is_valid && options.allow_all_of(&criteria.options) {
                continue;
            }
            let is_valid = self.job.is_valid;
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
            sandbox: self.sandbox,
            validator: self.validator.clone(),
            options,
            route: self.job.subject.route,
        }
    }

    fn first_fault(&mut self, options: &Options) -> Vec<Finding> {
        let module = self.module();
        let mut validation = self.validation(options);
        let validity = validation.verdict(module.words).map(|it| it.validity);
        validation.finding(validity, module).into_iter().collect()
    }

    fn all_faults(&mut self) -> Vec<Finding> {
        let (criteria, route, words) = (self.job.criteria.clone(), self.job.subject.route, self.words);
        let mut validation = self.validation(&criteria.options);
        let verdict = validation.verdict(words);
        if verdict.as_ref().is_ok_and(|it| *it == Verdict::default()) {
            return Vec::new();
        }
        // Each further look is one more chance for the validator to crash, which must not take the game along.
        let (validator, may_look_further) = (validation.validator.clone(), validation.is_isolated());
        let module = self.module();
        let (validity, debug_info) = match verdict {
            Ok(Verdict { validity, debug_info }) => (Ok(validity), debug_info),
            Err(failure) => (Err(failure), None),
        };
        let mut further = Vec::new();
        if may_look_further && let Ok(Validity::Invalid(first)) = &validity {
            let listing = self.take_listing();
            let mut validation = Validation { validator, ..self.validation(&criteria.options) };
            further = faults_after(first, module, &listing, route, |words| {
                match validation.verdict(words).ok()?.validity {
                    Validity::Invalid(complaint) => Some(complaint),
                    _ => None,
                }
            });
            self.listing = Some(listing);
        }
        let first = self.validation(&criteria.options).finding(validity, module);
        let warning = debug_info.map(|it| it.into_warning(module, route));
        first.into_iter().chain(further).chain(warning).collect()
    }

    fn validate_specialized(&mut self, stage: &Stage) -> Vec<Finding> {
        if !self.job.is_valid || stage.specialization.entries.is_empty() {
            return Vec::new();
        }
        let (module, criteria) = (self.module(), self.job.criteria.clone());
        let Some(words) = with_values(module, &stage.specialization) else { return Vec::new() };
        if self.sandbox.isolation == Isolation::Threads {
            log_once!(
                info,
                "on threads, modules are not validated again with their specialization values (06849)"
            );
            self.is_partial = true;
            return Vec::new();
        }
        self.validation(&criteria.options).specialized_finding(words, module).into_iter().collect()
    }

    fn take_listing(&mut self) -> Listing {
        if let Some(listing) = self.listing.take() {
            return listing;
        }
        let step = spirv::is_whole(self.words).then(|| Step::Disassemble(self.validator.library()));
        let text = step.and_then(|step| self.run(step).ok()?.listing);
        text.map_or_else(|| Listing::plain(self.module()), Listing::new)
    }

    fn run(&mut self, step: Step) -> Result<Outcome, Failure> {
        self.sandbox.run(Task::new(self.code.clone(), step))
    }
}
