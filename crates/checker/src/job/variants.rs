//! Items that differ only in their specialization values. Where those decide nothing, one pass stands for all.

use std::sync::Arc;

use foldhash::HashMap;

use spvguard_calls::Stage;
use spvguard_calls::pipeline::Context;
use spvguard_check::Demand;
use spvguard_os::sync::Mutex;

use super::Job;
use crate::criteria::Key;
use crate::item::CheckItem;

const MOST_KEPT: usize = 1 << 14;

/// Shared by the checking threads.
#[derive(Default)]
pub struct PassedVariants(Mutex<HashMap<Key, Vec<Demand>>>);

impl PassedVariants {
    /// The same for all variants of a stage. `None` for any other item.
    pub fn key(Job { item, criteria, passed, .. }: &Job) -> Option<Key> {
        // The map stays, since its own rules are about sizes and offsets.
        let without_values = |stage: &Arc<Stage>| {
            let mut stage = Stage::clone(stage);
            stage.specialization.entries.iter_mut().for_each(|it| it.value = it.value.and(Some(0)));
            Arc::new(stage)
        };
        let stage = Some(without_values(
            item.stage.as_ref().filter(|_| passed.validator && item.incident.is_none())?,
        ));
        let context = item
            .context
            .as_deref()
            .map(|it| Context { previous: it.previous.as_ref().map(without_values), ..it.clone() }.into());
        Some(criteria.key(&CheckItem { stage, context, ..item.clone() }))
    }

    pub fn get(&self, key: Key) -> Option<Vec<Demand>> {
        self.0.lock().get(&key).cloned()
    }

    pub fn add(&self, key: Key, demands: &[Demand]) {
        let mut all = self.0.lock();
        if all.len() >= MOST_KEPT {
            all.clear();
        }
        all.insert(key, demands.into());
    }
}
