//! Items that differ only in their specialization values. Where those decide nothing, one pass stands for all.

use foldhash::HashMap;
use spvguard_os::sync::Mutex;

use super::{Job, ModuleState, Verdict};
use crate::criteria::Key;
use crate::item::CheckItem;

const MOST_KEPT: usize = 1 << 14;

#[derive(Default)]
pub struct PassedVariants(Mutex<HashMap<Key, Verdict>>);

impl PassedVariants {
    pub fn verdict_for(&self, job: &Job) -> Option<Verdict> {
        let key = key_of(job)?;
        self.0.lock().get(&key).cloned()
    }

    /// The verdict must be a pass that holds for any specialization values.
    pub fn add(&self, job: &Job, verdict: &Verdict) {
        let (key, mut all) = (key_of(job), self.0.lock());
        if all.len() >= MOST_KEPT {
            all.clear();
        }
        all.extend(key.map(|key| (key, verdict.clone())));
    }
}

/// All variants of a stage have the same key. Any other item has none.
fn key_of(Job { item, criteria, module, .. }: &Job) -> Option<Key> {
    let stage = item.stage.as_ref().filter(|_| *module == ModuleState::Valid && item.incident.is_none())?;
    let (stage, context) =
        (Some(stage.without_values().into()), item.context.as_ref().map(|it| it.without_values().into()));
    Some(criteria.key(&CheckItem { stage, context, ..item.clone() }))
}
