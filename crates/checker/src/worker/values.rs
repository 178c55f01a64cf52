//! What a stage's specialization values can change.

use foldhash::HashMap;
use spirv::Module;
use spvguard_calls::{ShaderHash, Stage, StageKind};
use spvguard_check::rules::hazards::is_safe_for_any_values;
use spvguard_check::validator::ValueFlow;

const MOST_MODULES: usize = 1 << 12;

/// Remembers it for the latest modules, since each has many stages.
#[derive(Default)]
pub struct Values(HashMap<ShaderHash, Proofs>);

struct Proofs {
    flow: Option<ValueFlow>,
    /// By entry point.
    decide_nothing: HashMap<(StageKind, Option<String>), bool>,
}

impl Values {
    fn of(&mut self, hash: ShaderHash, module: &Module) -> &mut Proofs {
        if self.0.len() >= MOST_MODULES {
            self.0.clear();
        }
        self.0
            .entry(hash)
            .or_insert_with(|| Proofs { flow: ValueFlow::of(module), decide_nothing: HashMap::default() })
    }

    /// Whether a valid module is proven to be valid with the stage's values too.
    pub fn keep_valid(&mut self, hash: ShaderHash, module: &Module, stage: &Stage) -> bool {
        stage.specialization.entries.is_empty()
            || self
                .of(hash, module)
                .flow
                .as_ref()
                .is_some_and(|it| it.holds_for(module, &stage.specialization))
    }

    /// Whether any other values would give the same findings, with hazards at their default.
    pub fn decide_nothing(&mut self, hash: ShaderHash, module: &Module, stage: &Stage) -> bool {
        let Proofs { flow, decide_nothing } = self.of(hash, module);
        *decide_nothing.entry((stage.kind, stage.entry.clone())).or_insert_with(|| {
            module.is_whole()
                && flow.as_ref().is_some_and(|it| it.holds_for_any(module))
                && is_safe_for_any_values(module, stage)
        })
    }
}
