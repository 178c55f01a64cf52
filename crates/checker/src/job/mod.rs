//! The checking of one item, on a checking thread.

mod later_faults;
mod module;
mod steps;
mod validation;
mod variants;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spirv::Module;
use spvguard_calls::CodeReader;
use spvguard_check::diagnostic::{Diagnostic, Shader};
use spvguard_check::rules::limits_of_checking::LOST;
use spvguard_check::{Demand, Finding, Listing};
use spvguard_os::sync::Mutex;

use crate::cache::Cache;
use crate::criteria::{Criteria, Key};
use crate::item::CheckItem;
use crate::validators::Validator;
use crate::worker::{Failure, Worker};
use variants::PassedVariants;

pub use validation::Validation;

/// What all checking threads use.
pub struct Shared {
    pub validator: Validator,
    pub cache: Mutex<Cache>,
    pub variants: PassedVariants,
}

pub struct Job {
    pub key: Key,
    pub item: CheckItem,
    pub criteria: Arc<Criteria>,
    pub code: Option<CodeReader>,
    pub previous: Option<CodeReader>,
    /// With an earlier run's verdict, nothing is checked. The findings are only placed in the listing.
    pub cached: Option<Verdict>,
    /// What is known of a stage's module.
    pub module: ModuleState,
}

/// What the validator made of a module.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum ModuleState {
    Valid,
    Invalid,
    #[default]
    Unknown,
}

/// All that checking an item gives. The cache holds it as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub demands: Vec<Demand>,
    pub module: ModuleState,
    /// A check failed or was left out, so another run may find more. Such a verdict is not cached.
    pub is_partial: bool,
}

impl Verdict {
    /// A stage of a module that is not valid has not had all its checks.
    pub fn is_pass(&self) -> bool {
        self.findings.is_empty() && self.module == ModuleState::Valid && !self.is_partial
    }
}

/// An item with its findings, as they are reported.
pub struct Checked {
    pub key: Key,
    pub item: CheckItem,
    pub criteria: Arc<Criteria>,
    pub findings: Vec<Diagnostic>,
    /// It is there wherever the shader may be dumped.
    pub shader: Option<Shader>,
}

pub struct JobResult {
    pub checked: Checked,
    pub(crate) verdict: Verdict,
    pub(crate) is_for_cache: bool,
}

impl Job {
    /// There is a result whatever happens, since callers wait for it.
    pub fn run(self, worker: &mut Worker, shared: &Shared) -> JobResult {
        if let Some(verdict) = shared.variants.verdict_for(&self) {
            return self.result(verdict, Vec::new(), None);
        }
        let check = || {
            let Some(code) = self.read_code() else {
                let hash = self.item.code.map(|it| it.hash.to_string()).unwrap_or_default();
                let message = format!("the code of shader {hash} could not be read back");
                return self.unchecked(LOST.finding(self.item.route, message), None);
            };
            steps::run(&self, &code, worker, shared)
        };
        catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| {
            // The worker may be in the middle of a step.
            worker.restart();
            self.after_panic()
        })
    }

    /// Empty for a stage that names no code.
    fn read_code(&self) -> Option<Vec<u8>> {
        if self.item.code.is_some() { self.code.as_ref()?().ok() } else { Some(Vec::new()) }
    }

    fn after_panic(&self) -> JobResult {
        let finding = Failure::Crashed("it panicked".into()).finding("spvguard's checker", self.item.route);
        // The code is kept without a listing, since reading it may be what panicked.
        let code = catch_unwind(AssertUnwindSafe(|| self.read_code())).ok().flatten();
        let hash = self.item.code.map(|it| it.hash);
        let shader =
            hash.zip(code).map(|(hash, code)| Shader { hash, code, listing: Listing::new(String::new()) });
        let mut result = self.unchecked(finding, shader);
        result.checked.findings[0].shader = hash;
        result
    }

    fn unchecked(&self, finding: Finding, shader: Option<Shader>) -> JobResult {
        let placed =
            Diagnostic::new(&finding, shader.as_ref(), &Module::read(&[]), self.item.stage.as_deref(), "");
        self.result(
            Verdict { findings: vec![finding], is_partial: true, ..Verdict::default() },
            vec![placed],
            shader,
        )
    }

    fn result(&self, verdict: Verdict, findings: Vec<Diagnostic>, shader: Option<Shader>) -> JobResult {
        let Self { key, item, criteria, cached, .. } = self;
        let is_for_cache = cached.is_none()
            && item.incident.is_none()
            && !verdict.is_partial
            && verdict.module != ModuleState::Unknown;
        JobResult {
            checked: Checked { key: *key, item: item.clone(), criteria: criteria.clone(), findings, shader },
            verdict,
            is_for_cache,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::Relaxed;

    use spvguard_calls::{Code, ResolvedCall, ShaderHash};
    use spvguard_check::Severity;

    use super::*;
    use crate::engine::Request;
    use crate::{Checker, Device};

    #[test]
    fn a_panic_leaves_its_shader_unchecked_and_the_thread_goes_on() {
        let mut checker = Checker::new(&Device::default()).unwrap();
        let (code, reads) = (Code { hash: ShaderHash::of(b"code"), flaw: None }, AtomicU32::new(0));
        let reader: CodeReader = Arc::new(move || {
            // The inventory reads the code first, and then the checking thread does.
            assert!(reads.fetch_add(1, Relaxed) != 1, "the panic that is tested");
            Ok(b"code".into())
        });
        let engine = &mut checker.engine;
        engine.submit(
            Request::Described(1, &ResolvedCall::Module(code)),
            &HashMap::from([(code.hash, reader)]),
        );
        let Checked { findings, shader, .. } = engine.finish(engine.next_result(1).unwrap());
        let found: Vec<_> = findings.iter().map(|it| (it.severity, it.id.as_str(), it.shader)).collect();
        assert_eq!(found, [(Severity::Unchecked, "SPVGUARD-validator-crashed", Some(code.hash))]);
        assert_eq!(shader.unwrap().code, b"code");
        assert!(checker.check_module(b"more code").has_error());
    }
}
