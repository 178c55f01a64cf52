//! Every shader of a run, clean ones too.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spvguard_calls::{CodeStore, ObjectKind, ShaderHash};
use spvguard_check::ShaderFacts;

use super::Engine;
use crate::item::Nameable;

/// Part of a checkpoint's format.
#[derive(Default, Serialize, Deserialize)]
pub struct Inventory {
    pub shaders: BTreeMap<ShaderHash, ShaderFacts>,
    /// When the game made the calls that are submitted now, in the unit of `ShaderFacts::first_made_ms`.
    pub clock: Option<u64>,
    /// The shaders whose facts have changed since they were last saved.
    #[serde(skip)]
    pub changed: BTreeSet<ShaderHash>,
}

impl Inventory {
    fn change(&mut self, shader: ShaderHash, change: impl FnOnce(&mut ShaderFacts)) {
        if let Some(facts) = self.shaders.get_mut(&shader) {
            change(facts);
            self.changed.insert(shader);
        }
    }

    /// `shaders` are those of one pipeline.
    pub(super) fn count_pipeline(&mut self, shaders: impl Iterator<Item = ShaderHash>) {
        BTreeSet::from_iter(shaders).into_iter().for_each(|it| self.change(it, |facts| facts.pipelines += 1));
    }
}

impl Engine {
    pub(super) fn add_shader(&mut self, shader: ShaderHash, store: &dyn CodeStore) {
        let Inventory { shaders, clock, changed } = &mut self.totals.inventory;
        shaders.entry(shader).or_insert_with(|| {
            changed.insert(shader);
            let code = store.reader(shader).and_then(|read| read().ok()).unwrap_or_default();
            let name = self.names.shaders.get(&shader).cloned();
            ShaderFacts { name, first_made_ms: *clock, ..ShaderFacts::of_code(&code) }
        });
    }

    /// The first name stays.
    pub fn name_shader(&mut self, shader: ShaderHash, name: &str) {
        let first = self.names.shaders.entry(shader).or_insert_with(|| name.into());
        self.totals.inventory.change(shader, |facts| _ = facts.name.get_or_insert_with(|| first.clone()));
    }

    /// `items` are those of the object that is named. Gives the ones that had no such name.
    pub fn name_object(&mut self, items: &[Nameable], kind: ObjectKind, name: &str) -> Vec<Nameable> {
        let newly_named = self.names.give(items, kind, name);
        for shader in items.iter().filter_map(|it| it.shader) {
            match kind {
                ObjectKind::Pipeline => {
                    self.totals.inventory.change(shader, |facts| facts.add_pipeline_name(name))
                }
                _ => self.name_shader(shader, name),
            }
        }
        newly_named
    }
}
