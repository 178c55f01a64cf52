//! The checking of one item, on a checking thread.

mod batch;
mod later_faults;
mod module;
mod steps;
mod validation;
mod variants;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde_bytes::ByteBuf;
use spirv::Module;
use spvguard_calls::{CodeReader, Hazards};
use spvguard_check::diagnostic::{Diagnostic, Shader};
use spvguard_check::rules::limits_of_checking::LOST;
use spvguard_check::{Demand, Finding, Listing};

use crate::criteria::{Criteria, Key};
use crate::item::CheckItem;
use crate::validators::Validator;
use crate::worker::{Failure, RuleSet, Step, Task, Worker};
pub use batch::{Batching, take_first_steps};
pub use module::PassedChecks;
pub use variants::PassedVariants;

pub struct Job {
    pub key: Key,
    pub item: CheckItem,
    pub criteria: Arc<Criteria>,
    pub code: Option<CodeReader>,
    pub previous: Option<CodeReader>,
    /// What a module passed in an earlier run. A stage only learns whether its module passed the validator.
    pub passed: PassedChecks,
    pub batching: Batching,
}

/// An item with its verdict.
pub struct Checked {
    pub key: Key,
    pub item: CheckItem,
    pub criteria: Arc<Criteria>,
    pub findings: Vec<Diagnostic>,
    /// Where it may be dumped.
    pub shader: Option<Shader>,
}

pub struct JobResult {
    pub checked: Checked,
    pub(crate) facts: Facts,
}

/// What a job has learnt beside its findings.
#[derive(Default)]
pub struct Facts {
    pub demands: Vec<Demand>,
    /// Whether a validator passed the module.
    pub is_valid: bool,
    /// Of a module.
    pub passed: PassedChecks,
    /// A check was left out, so a pass must not be cached.
    pub is_partial: bool,
    pub holds_for_any_values: bool,
}

impl JobResult {
    /// A stage of a module that did not pass has not had all its checks.
    pub(crate) fn is_pass(&self) -> bool {
        self.checked.findings.is_empty() && self.facts.is_valid && !self.facts.is_partial
    }
}

impl Job {
    pub fn run(self, worker: &mut Worker, validator: &Validator, variants: &PassedVariants) -> JobResult {
        let key = PassedVariants::key(&self);
        if let Some(demands) = key.and_then(|it| variants.get(it)) {
            return JobResult {
                checked: self.checked(Vec::new(), None),
                facts: Facts { demands, is_valid: true, ..Facts::default() },
            };
        }
        let result = self.check(worker, validator);
        if let Some(key) = key.filter(|_| result.is_pass() && result.facts.holds_for_any_values) {
            variants.add(key, &result.facts.demands);
        }
        result
    }

    /// There is a result whatever happens, since callers wait for it.
    fn check(mut self, worker: &mut Worker, validator: &Validator) -> JobResult {
        let batching = std::mem::take(&mut self.batching);
        let check = || {
            let (code, first_output) = match batching {
                Batching::Done(code, output) => (Some(code), Some(output)),
                _ => (self.read_code(), None),
            };
            let Some(code) = code else {
                let hash = self.item.code.map(|it| it.hash.to_string()).unwrap_or_default();
                let message = format!("the code of shader {hash} could not be read back");
                return self.unchecked(&LOST.finding(self.item.route, message), None);
            };
            steps::run(&self, code, first_output, worker, validator)
        };
        catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| {
            // The worker may be in the middle of a step.
            worker.restart();
            self.after_panic()
        })
    }

    /// Empty for a stage that names none.
    fn read_code(&self) -> Option<Arc<ByteBuf>> {
        let code = if self.item.code.is_some() { self.code.as_ref()?().ok()? } else { Vec::new() };
        Some(Arc::new(code.into()))
    }

    /// A module's validation, and its rules where it is valid.
    fn first_task(&self, code: Arc<ByteBuf>, validator: &Validator) -> Task {
        let Self { item, criteria, .. } = self;
        let rules =
            self.rules_step(RuleSet::Module(item.code.and_then(|it| it.flaw)), criteria.policy.hazards);
        Task {
            code,
            step: Step::Validate(validator.library(), criteria.options.clone()),
            if_valid: Some(rules),
        }
    }

    fn rules_step(&self, set: RuleSet, hazards: Hazards) -> Step {
        Step::Rules { set, route: self.item.route, hazards, gpus: Some(self.criteria.gpus.clone()) }
    }

    fn after_panic(&self) -> JobResult {
        let finding = Failure::Crashed("it panicked".into()).finding("spvguard's checker", self.item.route);
        // The code is kept without a listing, since reading it may be what panicked.
        let code = catch_unwind(AssertUnwindSafe(|| self.read_code())).ok().flatten();
        let hash = self.item.code.map(|it| it.hash);
        let shader = hash.zip(code).map(|(hash, code)| Shader {
            hash,
            code: code.to_vec(),
            listing: Listing::new(String::new()),
        });
        let mut result = self.unchecked(&finding, shader);
        result.checked.findings[0].shader = hash;
        result
    }

    fn unchecked(&self, finding: &Finding, shader: Option<Shader>) -> JobResult {
        let finding =
            Diagnostic::new(finding, shader.as_ref(), &Module::read(&[]), self.item.stage.as_deref(), "");
        JobResult {
            checked: self.checked(vec![finding], shader),
            facts: Facts { is_valid: self.passed.validator, is_partial: true, ..Facts::default() },
        }
    }

    fn checked(&self, findings: Vec<Diagnostic>, shader: Option<Shader>) -> Checked {
        Checked { key: self.key, item: self.item.clone(), criteria: self.criteria.clone(), findings, shader }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    use spvguard_calls::{Code, ResolvedCall, ShaderHash};

    use super::*;
    use crate::{Checker, Device, Severity};

    #[test]
    fn a_panic_leaves_its_shader_unchecked_and_the_thread_goes_on() {
        let mut checker = Checker::new(&Device::default()).unwrap();
        let (code, has_panicked) =
            (Code { hash: ShaderHash::of(b"code"), flaw: None }, AtomicBool::new(false));
        let reader: CodeReader = Arc::new(move || {
            assert!(has_panicked.swap(true, Relaxed), "the panic that is tested");
            Ok(b"code".into())
        });
        checker.submit(1, &ResolvedCall::Module(code), &HashMap::from([(code.hash, reader)]));
        let Checked { findings, shader, .. } = checker.finish(checker.next_result(1).unwrap());

        let found: Vec<_> = findings.iter().map(|it| (it.severity, it.id.as_str(), it.shader)).collect();
        assert_eq!(found, [(Severity::Unchecked, "SPVGUARD-validator-crashed", Some(code.hash))]);
        assert_eq!(shader.unwrap().code, b"code");
        assert!(checker.check_module(b"more code").has_error());
    }
}
