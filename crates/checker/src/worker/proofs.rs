//! What a stage's specialization values can change.

use foldhash::HashMap;
use spirv::Module;
use spvguard_calls::{Hazards, ShaderHash, Stage, StageKind};
use spvguard_check::rules::hazards::is_safe_for_any_values;
use spvguard_check::validator::ValueFlow;

const MOST_MODULES: usize = 1 << 12;

/// Remembers what is proven of the latest modules, since each has many stages.
#[derive(Default)]
pub struct Proofs(HashMap<ShaderHash, OfModule>);

struct OfModule {
    flow: Option<ValueFlow>,
    /// Whether the values decide no hazard, by entry point and by whether all hazards are searched for.
    decide_nothing: HashMap<(StageKind, Option<String>, bool), bool>,
}

impl Proofs {
    fn of(&mut self, hash: ShaderHash, module: &Module) -> &mut OfModule {
        if self.0.len() >= MOST_MODULES {
            self.0.clear();
        }
        self.0
            .entry(hash)
            .or_insert_with(|| OfModule { flow: ValueFlow::of(module), decide_nothing: HashMap::default() })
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

    /// Whether no values could make the module invalid, or give the stage a hazard.
    pub fn decide_nothing(
        &mut self,
        hash: ShaderHash,
        module: &Module,
        stage: &Stage,
        level: Hazards,
    ) -> bool {
        let OfModule { flow, decide_nothing } = self.of(hash, module);
        *decide_nothing.entry((stage.kind, stage.entry.clone(), level == Hazards::All)).or_insert_with(|| {
            module.is_whole()
                && flow.as_ref().is_some_and(|it| it.holds_for_any(module))
                && is_safe_for_any_values(module, stage, level)
        })
    }
}
