//! The checks of a module by itself: the validator, for the device and for each target, and our rules.

use std::collections::HashMap;

use spvguard_calls::Flaw;
use spvguard_check::rules::overlap;
use spvguard_check::targets::as_warnings;
use spvguard_check::validator::{Complaint, Options, Validity, Verdict, explain_version};
use spvguard_check::{Finding, Severity, Source};

use super::later_faults::faults_after;
use super::steps::JobRun;
use super::validation::Validation;
use super::{Job, ModuleState};
use crate::validators::Validator;
use crate::worker::{Failure, RuleSet, RulesOutput};

impl JobRun<'_> {
    pub fn judge_module(&mut self, flaw: Option<Flaw>) -> RulesOutput {
        // Our own rules say why such code is no module.
        if !spirv::is_whole(self.words) {
            self.verdict.module = ModuleState::Invalid;
            return self.apply_rules(RuleSet::Module(flaw));
        }
        let theirs = self.all_faults();
        let has = |severity| theirs.iter().any(|it| it.severity == severity);
        let has_failed = has(Severity::Unchecked);
        self.verdict.module =
            if has_failed || has(Severity::Error) { ModuleState::Invalid } else { ModuleState::Valid };
        if self.verdict.is_partial && has_failed {
            self.verdict.module = ModuleState::Unknown;
        }
        let ours = self.apply_rules(RuleSet::Module(flaw));
        // A validator that failed here would fail again for each target.
        let on_targets = if has_failed { Vec::new() } else { self.validate_for_targets() };
        RulesOutput { findings: [overlap::merged(theirs, ours.findings), on_targets].concat(), ..ours }
    }

    fn validate_for_targets(&mut self) -> Vec<Finding> {
        let criteria = &self.job.criteria;
        let mut known: HashMap<Options, Vec<Finding>> = HashMap::new();
        let mut warnings = Vec::new();
        for (target, (options, _)) in criteria.policy.targets.iter().zip(&criteria.targets) {
            let is_valid = self.verdict.module == ModuleState::Valid;
            if is_valid && options.allow_all_of(&criteria.options) {
                continue;
            }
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

    fn all_faults(&mut self) -> Vec<Finding> {
        let (criteria, route, words) = (&self.job.criteria, self.job.item.route, self.words);
        let mut validation = self.validation(&criteria.options);
        let verdict = validation.verdict(words);
        if verdict.as_ref().is_ok_and(|it| *it == Verdict::default()) {
            return Vec::new();
        }
        // Each look for more faults is one more chance for the validator to crash, which must not take the game along.
        let (for_later_faults, module) =
            (validation.may_crash().then_some(validation.validator), self.module());
        self.verdict.is_partial |= verdict.is_err() || for_later_faults.is_none();
        let (validity, debug_info) = match verdict {
            Ok(Verdict { validity, debug_info }) => (Ok(validity), debug_info),
            Err(failure) => (Err(failure), None),
        };
        let later = match (&validity, for_later_faults) {
            (Ok(Validity::Invalid(first)), Some(validator)) => self.later_faults(first, validator),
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
        let started = std::time::Instant::now();
        let faults = faults_after(first, module, &listing, item.route, |words| {
            if let Validity::Invalid(complaint) = validation.verdict(words).ok()?.validity {
                Some(complaint)
            } else {
                None
            }
        });
        self.verdict.is_partial |= started.elapsed() >= crate::worker::TIME_LIMIT;
        self.listing = Some(listing);
        faults
    }
}
