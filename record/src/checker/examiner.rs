//! The steps that one subject goes through, and which validator is believed.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::Arc;

use serde_bytes::ByteBuf;
use spvguard_check::rules::limits_of_checking::{DRIVER_REFUSED, IN_FLIGHT, LOST, TOO_NEW};
use spvguard_check::spirv::{self, Module};
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{BUILT_IN_VERSION, Complaint, Options, novelty, with_values};
use spvguard_check::{Demand, Finding, Listing, Route, Severity, Source, Stage};

use super::external::{self, Validators};
use super::further::faults_after;
use super::sandbox::{Isolation, Sandbox};
use super::shelf::Fetch;
use super::step::{Failure, Gpus, Outcome, Question, Step, Task};
use super::subject::{Criteria, Incident, Key, Subject};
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

pub fn examine(job: Job, sandbox: &mut Sandbox, validators: &Validators) -> Answer {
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

    let mut examination = Examination {
        job,
        code: Arc::new(ByteBuf::from(code)),
        words: &words,
        module: OnceCell::new(),
        listing: None,
        sandbox,
        validators,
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

enum Verdict<'a> {
    Valid,
    /// With the program that says so, or `None` for the built-in validator.
    Faulty(Complaint, Option<&'a OsStr>),
    Unchecked(Box<Finding>),
}

fn ask(
    sandbox: &mut Sandbox,
    program: Option<&OsStr>,
    code: &Arc<ByteBuf>,
    route: Route,
    options: &Options,
) -> Result<Option<Complaint>, Failure> {
    match program {
        Some(program) => external::validate(program, code, options),
        None => Ok(sandbox
            .run(Task { code: code.clone(), route, step: Step::Validate(options.clone()) })?
            .complaint),
    }
}

struct Examination<'a> {
    job: Job,
    code: Arc<ByteBuf>,
    words: &'a [u32],
    /// A module that passes is never read here.
    module: OnceCell<Module<'a>>,
    listing: Option<Listing>,
    sandbox: &'a mut Sandbox,
    validators: &'a Validators,
    demands: Vec<Demand>,
    is_partial: bool,
}

impl<'a> Examination<'a> {
    fn module(&self) -> &Module<'a> {
        self.module.get_or_init(|| Module::read(self.words))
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
                None => [self.apply_rules(Question::Stage(stage.clone())), self.validate_specialized(stage)]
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
                self.job.is_valid = theirs.is_empty();
                // A validator that failed here would fail again for each target.
                let has_failed = theirs.iter().any(|it| it.severity == Severity::Unchecked);
                [theirs, ours, if has_failed { Vec::new() } else { self.validate_for_targets() }].concat()
            }
        }
    }

    fn apply_rules(&mut self, question: Question) -> Vec<Finding> {
        let Criteria { profile, policy, .. } = &*self.job.criteria;
        let gpus = Some(Gpus { profile: profile.clone(), targets: policy.targets.clone() });
        let outcome = self.run(Step::Rules { question, gpus });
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

    fn first_fault(&mut self, options: &Options) -> Vec<Finding> {
        match self.validate(options) {
            Verdict::Valid => Vec::new(),
            Verdict::Faulty(complaint, _) => {
                vec![complaint.into_finding(self.module(), self.job.subject.route)]
            }
            Verdict::Unchecked(finding) => vec![*finding],
        }
    }

    fn all_faults(&mut self) -> Vec<Finding> {
        let (options, route) = (self.job.criteria.options.clone(), self.job.subject.route);
        let (first, program) = match self.validate(&options) {
            Verdict::Valid => return Vec::new(),
            Verdict::Faulty(first, program) => (first, program),
            Verdict::Unchecked(finding) => return vec![*finding],
        };
        let mut findings = vec![first.clone().into_finding(self.module(), route)];
        // Each further look is one more chance for the validator to crash, and there it takes the game along.
        if program.is_some() || self.sandbox.isolation == Isolation::Processes {
            let listing = self.take_listing();
            let module = self.module.get_or_init(|| Module::read(self.words));
            findings.extend(faults_after(&first, module, &listing, route, |words| {
                let code =
                    ByteBuf::from(words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>());
                ask(self.sandbox, program, &code.into(), route, &options).ok()?
            }));
            self.listing = Some(listing);
        }
        findings
    }

    fn validate(&mut self, options: &Options) -> Verdict<'a> {
        let verdict = self.validate_with(self.validators.chosen(), options);
        if self.validators.chosen().is_some()
            || matches!(verdict, Verdict::Valid)
            || novelty(self.module()).is_none()
        {
            return verdict;
        }
        match self.validators.newer() {
            Some(program) => self.validate_with(Some(program), options),
            None => {
                let (year, number) = BUILT_IN_VERSION;
                self.too_new(&format!("the built-in validator (v{year}.{number})"), "something")
            }
        }
    }

    fn passes_built_in(&mut self) -> bool {
        matches!(self.validate_with(None, &self.job.criteria.options.clone()), Verdict::Valid)
    }

    fn validate_with(&mut self, program: Option<&'a OsStr>, options: &Options) -> Verdict<'a> {
        let (route, name) =
            (self.job.subject.route, program.map_or("the validator".into(), OsStr::to_string_lossy));
        match ask(self.sandbox, program, &self.code, route, options) {
            Ok(None) => Verdict::Valid,
            // The program may be older than the module, or than the built-in validator.
            Ok(Some(complaint))
                if program.is_some()
                    && complaint.is_about_unknown_number()
                    && (novelty(self.module()).is_some() || self.passes_built_in()) =>
            {
                self.too_new(&name, &format!("something ({})", complaint.text))
            }
            Ok(Some(complaint)) => Verdict::Faulty(complaint, program),
            Err(failure) => Verdict::Unchecked(failure.finding(&name, route).into()),
        }
    }

    fn too_new(&self, validator: &str, unnamed: &str) -> Verdict<'a> {
        let novelty = novelty(self.module());
        let what = novelty.as_ref().map_or(unnamed, |it| &it.what);
        let mut finding = TOO_NEW.finding(
            self.job.subject.route,
            format!("the module uses {what}, which {validator} does not know"),
        );
        if let Some(novelty) = novelty {
            finding.at(novelty.instruction);
        }
        Verdict::Unchecked(finding.into())
    }

    fn validate_specialized(&mut self, stage: Arc<Stage>) -> Vec<Finding> {
        if !self.job.is_valid
            || stage.specialization.entries.is_empty()
            || with_values(self.module(), &stage.specialization).is_none()
        {
            return Vec::new();
        }
        // The optimizer crashes on what its own validator would refuse, whatever another said.
        let may_be_foreign = self.validators.chosen().is_some() || novelty(self.module()).is_some();
        if self.sandbox.isolation == Isolation::Threads {
            log_once!(
                info,
                "on threads, modules are not validated again with their specialization values (06849)"
            );
        } else if may_be_foreign && !self.passes_built_in() {
            log_once!(
                info,
                "modules too new for the built-in validator are not validated again with their specialization values (06849)"
            );
        } else {
            return self.run(Step::ValidateSpecialized(stage, self.job.criteria.options.clone())).findings;
        }
        self.is_partial = true;
        Vec::new()
    }

    fn take_listing(&mut self) -> Listing {
        if let Some(listing) = self.listing.take() {
            return listing;
        }
        let is_readable = spirv::is_whole(self.words);
        let text = is_readable.then(|| self.run(Step::Disassemble).listing).flatten();
        text.map_or_else(|| Listing::plain(self.module()), Listing::new)
    }

    /// A step that fails gives the finding that says so.
    fn run(&mut self, step: Step) -> Outcome {
        let (who, route) = (step.who(), self.job.subject.route);
        let outcome = self.sandbox.run(Task { code: self.code.clone(), route, step });
        outcome.unwrap_or_else(|failure| Outcome {
            findings: vec![failure.finding(who, route)],
            ..Outcome::default()
        })
    }
}
