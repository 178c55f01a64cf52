//! The checks of a module by itself: the validator, for the device and for each target, and our rules.

use std::collections::HashMap;

use spvguard_calls::{Flaw, Hazards};
use spvguard_check::rules::overlap;
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{Complaint, Options, Validity, Verdict, explain_version};
use spvguard_check::{Finding, Severity, Source};

use super::Job;
use super::later_faults::faults_after;
use super::steps::JobRun;
use super::validation::Validation;
use crate::validators::Validator;
use crate::worker::{Failure, RuleSet, StepOutput};

/// The checks that a module has passed. One that is dumped is checked in each run, but without these.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PassedChecks {
    pub validator: bool,
    pub rules: bool,
    pub hazards: bool,
    /// The validator passed what is left without its one fault.
    pub remainder: bool,
}

impl JobRun<'_> {
    pub fn module_findings(&mut self, flaw: Option<Flaw>) -> Vec<Finding> {
        let Job { criteria, passed, .. } = self.job;
        self.facts.passed = *passed;
        if !spirv::is_whole(self.words) {
            return self.module_rules(flaw, None);
        }
        let (mut theirs, mut rules_output) = (Vec::new(), None);
        if !passed.validator {
            let words = self.words;
            let first_run = Some(self.first_run());
            let mut validation = Validation { first_run, ..self.validation(&criteria.options) };
            let verdict = validation.verdict(words);
            // Each look for more faults is one more chance for the validator to crash, which must not take the game along.
            let for_later_faults = validation.may_crash().then_some(validation.validator);
            rules_output = validation.following;
            theirs = self.all_faults(verdict, for_later_faults);
        }
        self.facts.passed.validator = theirs.is_empty();
        self.facts.is_valid = theirs.iter().all(|it| it.severity == Severity::Warning);
        let ours = self.module_rules(flaw, rules_output);
        // A validator that failed here would fail again for each target.
        let has_failed = theirs.iter().any(|it| it.severity == Severity::Unchecked);
        let on_targets = if has_failed { Vec::new() } else { self.validate_for_targets() };
        [overlap::merged(theirs, ours), on_targets].concat()
    }

    /// `output` is there where the rules have followed the validation.
    fn module_rules(&mut self, flaw: Option<Flaw>, output: Option<StepOutput>) -> Vec<Finding> {
        let hazards = if self.job.passed.hazards { Hazards::Off } else { self.hazards_to_search() };
        if self.job.passed.rules && hazards == Hazards::Off {
            return Vec::new();
        }
        let output =
            output.map_or_else(|| self.worker.run(self.rules_task(RuleSet::Module(flaw), hazards)), Ok);
        let findings = self.take_rules_output(output);
        if !self.facts.is_partial {
            // Demands come from the rules, and every summary needs them.
            self.facts.passed.rules = findings.is_empty() && self.facts.demands.is_empty();
            self.facts.passed.hazards |= hazards != Hazards::Off && self.hazards.is_empty();
        }
        findings
    }

    fn validate_for_targets(&mut self) -> Vec<Finding> {
        let criteria = &self.job.criteria;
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

    fn first_fault(&mut self, options: &Options) -> Vec<Finding> {
        let words = self.words;
        let validity = self.validation(options).verdict(words).map(|it| it.validity);
        self.finding(validity, options).into_iter().collect()
    }

    /// `None` for a valid module.
    fn finding(&mut self, validity: Result<Validity, Failure>, options: &Options) -> Option<Finding> {
        let validity = match validity {
            Ok(Validity::Valid) => return None,
            Ok(Validity::Invalid(complaint)) => Ok(Validity::Invalid(self.with_names(complaint))),
            other => other,
        };
        let module = self.module();
        self.validation(options).finding(validity, module)
    }

    fn with_names(&mut self, complaint: Complaint) -> Complaint {
        let listing = self.take_listing();
        complaint.with_names(self.module(), self.listing.insert(listing))
    }

    fn all_faults(
        &mut self,
        verdict: Result<Verdict, Failure>,
        for_later_faults: Option<Validator>,
    ) -> Vec<Finding> {
        if verdict.as_ref().is_ok_and(|it| *it == Verdict::default()) {
            return Vec::new();
        }
        let (criteria, route, module) = (&self.job.criteria, self.job.item.route, self.module());
        let (validity, debug_info) = match verdict {
            Ok(Verdict { validity, debug_info }) => (Ok(validity), debug_info),
            Err(failure) => (Err(failure), None),
        };
        let later = match (&validity, for_later_faults) {
            (Ok(Validity::Invalid(first)), Some(validator)) if !self.job.passed.remainder => {
                self.later_faults(first, validator)
            }
            _ => Vec::new(),
        };
        let is_invalid = matches!(validity, Ok(Validity::Invalid(_)));
        let mut first = self.finding(validity, &criteria.options);
        first
            .as_mut()
            .filter(|_| is_invalid)
            .and_then(|it| explain_version(it, module, &criteria.device, &criteria.options));
        let warning = debug_info.map(|it| self.with_names(it).into_warning(module, route));
        first.into_iter().chain(later).chain(warning).collect()
    }

    fn later_faults(&mut self, first: &Complaint, validator: Validator) -> Vec<Finding> {
        let (Job { criteria, item, .. }, module, listing) = (self.job, self.module(), self.take_listing());
        let mut validation = Validation { validator, ..self.validation(&criteria.options) };
        let mut ends_valid = false;
        let faults = faults_after(first, module, &listing, item.route, |words| {
            let validity = validation.verdict(words).ok()?.validity;
            ends_valid = validity == Validity::Valid;
            if let Validity::Invalid(complaint) = validity { Some(complaint) } else { None }
        });
        self.facts.passed.remainder = ends_valid && faults.is_empty();
        self.listing = Some(listing);
        faults
    }
}
