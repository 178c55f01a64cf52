//! Which steps an item takes, and how their findings become diagnostics.

use spvguard_check::rules::driver_bugs;
use std::cell::LazyCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use spirv::Module;
use spvguard_calls::{Hazards, ShaderHash, Stage};
use spvguard_check::diagnostic::{Diagnostic, OtherStage, Shader};
use spvguard_check::stage::with_values;
use spvguard_check::validator::Options;
use spvguard_check::{Finding, Listing, causes};
use tracing::info;

use super::validation::Validation;
use super::{Job, JobResult, ModuleState, Shared, Verdict};
use crate::item::{CheckItem, Incident};
use crate::worker::{Isolation, RuleSet, RulesOutput, Worker};

pub fn run(job: &Job, code: &[u8], worker: &mut Worker, shared: &Shared) -> JobResult {
    let words = spirv::words(code);
    let module = LazyCell::new(|| Module::read(&words));
    let verdict = Verdict { module: job.module, ..Verdict::default() };
    let mut run =
        JobRun { job, shared, worker, code, words: &words, module: &|| &module, listing: None, verdict };
    let verdict = job.cached.clone().unwrap_or_else(|| run.judge());
    run.place(verdict)
}

pub struct JobRun<'a> {
    pub job: &'a Job,
    shared: &'a Shared,
    pub worker: &'a mut Worker,
    code: &'a [u8],
    pub words: &'a [u32],
    /// A module that passes is never read on this side of the worker.
    module: &'a dyn Fn() -> &'a Module<'a>,
    pub listing: Option<Listing>,
    /// The verdict holds what the steps so far have found.
    pub verdict: Verdict,
}

impl<'a> JobRun<'a> {
    pub fn module(&self) -> &'a Module<'a> {
        (self.module)()
    }

    fn judge(&mut self) -> Verdict {
        let (CheckItem { code, stage, context, incident, .. }, failures) =
            (self.job.item.clone(), self.worker.failures);
        let RulesOutput { findings, hazards, holds_for_any_values, .. } = match (incident, stage, code) {
            (Some(incident), ..) => {
                RulesOutput { findings: self.explain(&incident), ..RulesOutput::default() }
            }
            (None, None, code) => self.judge_module(code.and_then(|it| it.flaw)),
            (None, Some(stage), None) => self.apply_rules(RuleSet::StageWithoutCode(stage)),
            (None, Some(stage), Some(_)) => match context {
                None => {
                    let mut output = self.apply_rules(RuleSet::Stage(stage.clone()));
                    output
                        .findings
                        .extend((!output.stays_valid).then(|| self.validate_specialized(&stage)).flatten());
                    output
                }
                Some(context) => {
                    let previous_code = self.job.previous.as_ref().and_then(|read| read().ok());
                    self.verdict.is_partial = previous_code.is_some() != context.previous.is_some();
                    self.apply_rules(RuleSet::InPipeline {
                        stage,
                        context,
                        previous_code: previous_code.unwrap_or_default().into(),
                    })
                }
            },
        };
        let mut verdict =
            Verdict { findings: [findings, hazards].concat(), ..std::mem::take(&mut self.verdict) };
        // A module can pass in a second attempt. Any other verdict after a failure may not come again.
        verdict.is_partial |= self.worker.failures > failures && !verdict.findings.is_empty();
        if verdict.is_pass() && holds_for_any_values {
            self.shared.variants.add(self.job, &verdict);
        }
        verdict
    }

    /// The incident's own finding, and the known bugs of the driver that may be its cause.
    fn explain(&self, incident: &Incident) -> Vec<Finding> {
        let Job { item, criteria, .. } = self.job;
        let mut findings = Vec::from_iter(incident.finding(item.route, || self.module()));
        if incident.may_be_failure_of_driver() {
            findings.extend(driver_bugs::after_failure(self.module(), item.route, &criteria.device));
        }
        findings
    }

    /// Gives each finding its lines of disassembly and source.
    fn place(mut self, verdict: Verdict) -> JobResult {
        let Job { item, criteria, .. } = self.job;
        let dumped = item.code.filter(|_| !verdict.findings.is_empty() || criteria.dumps_anyway(item));
        let shader =
            dumped.map(|it| Shader { hash: it.hash, listing: self.take_listing(), code: self.code.into() });
        let previous = verdict
            .findings
            .iter()
            .any(|it| it.in_previous.is_some())
            .then(|| self.previous_shader())
            .flatten();
        let placed = verdict.findings.iter().map(|it| Diagnostic {
            other_stage: previous
                .as_ref()
                .zip(it.in_previous)
                .and_then(|((shader, stage), at)| OtherStage::new(shader, stage, at)),
            ..Diagnostic::new(
                it,
                shader.as_ref(),
                self.module(),
                item.stage.as_deref(),
                &self.shared.validator.release(),
            )
        });
        let mut placed = Vec::from_iter(placed);
        causes::note_consequences(&mut placed);
        self.job.result(verdict, placed, shader)
    }

    pub fn apply_rules(&mut self, set: RuleSet) -> RulesOutput {
        let Job { item, criteria, .. } = self.job;
        // Hazards count only in a module that is valid.
        let hazards =
            if self.verdict.module == ModuleState::Valid { criteria.policy.hazards } else { Hazards::Off };
        let output = self
            .worker
            .apply_rules(self.code, set, item.route, hazards, &criteria.gpus)
            .unwrap_or_else(|failure| RulesOutput {
                findings: vec![failure.finding("spvguard's rule checker", item.route)],
                ..RulesOutput::default()
            });
        for note in &output.left_out {
            // The cache would silence the next run.
            self.verdict.is_partial = true;
            item.code.inspect(|code| info!("shader {}: {note}", code.hash));
        }
        self.verdict.demands.clone_from(&output.demands);
        output
    }

    pub fn validation<'v>(&'v mut self, options: &'v Options) -> Validation<'v> {
        Validation {
            worker: self.worker,
            validator: self.shared.validator.clone(),
            options,
            route: self.job.item.route,
        }
    }

    fn validate_specialized(&mut self, stage: &Stage) -> Option<Finding> {
        let module = (self.verdict.module == ModuleState::Valid).then(|| self.module())?;
        let words = with_values(module, &stage.specialization)?;
        if self.worker.isolation == Isolation::InGame {
            static IS_SAID: AtomicBool = AtomicBool::new(false);
            if !IS_SAID.swap(true, Relaxed) {
                info!(
                    "on threads, a module is not validated again with specialization values that could make it invalid (06849)"
                );
            }
            self.verdict.is_partial = true;
            return None;
        }
        self.validation(&self.job.criteria.options).specialized_finding(words, module)
    }

    pub fn take_listing(&mut self) -> Listing {
        let hash = self.job.item.code.map(|it| it.hash).unwrap_or(ShaderHash(0));
        self.listing.take().unwrap_or_else(|| self.listing_of(hash, self.words))
    }

    fn listing_of(&mut self, hash: ShaderHash, words: &[u32]) -> Listing {
        let (Shared { cache, validator, .. }, criteria, failures) =
            (self.shared, &self.job.criteria, self.worker.failures);
        let cached = cache.lock().listing(criteria, hash);
        cached.map(Listing::new).unwrap_or_else(|| {
            let listing = self.worker.listing(validator.library(), words);
            (self.worker.failures == failures)
                .then(|| cache.lock().put_listing(criteria, hash, listing.text()));
            listing
        })
    }

    fn previous_shader(&mut self) -> Option<(Shader, &'a Stage)> {
        let Job { item, previous, .. } = self.job;
        let (code, hash) = (previous.as_ref()?().ok()?, item.previous?.hash);
        let listing = self.listing_of(hash, &spirv::words(&code));
        Some((Shader { hash, code, listing }, item.context.as_ref()?.previous.as_deref()?))
    }
}
