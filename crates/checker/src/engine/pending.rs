//! A recorded call waits until each of its items has a verdict. Then it is handed back, so that an offender's call can be
//! kept. A pipeline that passed gets one record in the cache, so that a later run need not even unpack it.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::{CodeReader, CodeStore, Command, Object, ResolvedPipeline, Route, ShaderHash};
use spvguard_check::Demand;
use tracing::debug;

use super::{Engine, Submission};
use crate::cache::Address;
use crate::criteria::{Criteria, Key};
use crate::item::Incident;

pub struct Pending {
    pub submission: Submission,
    /// Each create info of the call has one part.
    pub parts: Vec<Part>,
    /// The call is kept whatever its verdicts are.
    pub is_kept_anyway: bool,
    pub code: HashMap<ShaderHash, CodeReader>,
    criteria: Arc<Criteria>,
    is_urgent: bool,
}

/// The items of one create info.
#[derive(Default)]
pub struct Part {
    /// The keys of the items that it was the first to bring, and of their modules.
    pub brought: Vec<Key>,
    pub(super) new_items: usize,
    /// The keys of all its items, and of their modules.
    pub(super) all: Vec<Key>,
}

/// All that a pipeline which passed adds to a run.
#[derive(Serialize, Deserialize)]
struct PassedPipeline {
    demands: Vec<Demand>,
    verdicts: usize,
    stages: u64,
}

impl Pending {
    pub(super) fn new(
        submission: Submission,
        parts: Vec<Part>,
        criteria: Arc<Criteria>,
        is_urgent: bool,
    ) -> Self {
        let is_kept_anyway =
            submission.incident.as_ref().is_some_and(Incident::is_evidence) || criteria.policy.dumps_all;
        Self { submission, parts, is_kept_anyway, code: HashMap::new(), criteria, is_urgent }
    }
}

impl Engine {
    pub(super) fn hold(&mut self, mut pending: Pending, store: &dyn CodeStore) {
        let may_have_finding =
            |it: &Part| it.brought.iter().any(|key| self.scheduler.demands_of_pass(*key).is_none());
        if !pending.is_kept_anyway && !self.waits(&pending) && !pending.parts.iter().any(may_have_finding) {
            return self.cache_passed_pipelines(&pending);
        }
        pending.code = pending
            .submission
            .call
            .all_code()
            .filter_map(|it| Some((it.hash, store.reader(it.hash)?)))
            .collect();
        if pending.is_urgent { self.pending.push_front(pending) } else { self.pending.push_back(pending) }
    }

    fn waits(&self, pending: &Pending) -> bool {
        pending.parts.iter().flat_map(|it| &it.all).any(|key| self.scheduler.is_open(*key))
    }

    /// The next call that has all its verdicts.
    pub fn take_checked_call(&mut self) -> Option<Pending> {
        let checked = (!self.waits(self.pending.front()?)).then(|| self.pending.pop_front())??;
        self.cache_passed_pipelines(&checked);
        Some(checked)
    }

    /// An urgent call's code may lie further on in the journal than a checkpoint reaches.
    pub fn has_urgent_calls(&self) -> bool {
        self.pending.front().is_some_and(|it| it.is_urgent)
    }

    fn cache_passed_pipelines(&mut self, Pending { submission, parts, criteria, .. }: &Pending) {
        for (object, part) in
            submission.call.objects.iter().zip(parts).filter(|_| submission.incident.is_none())
        {
            let passed = || {
                let key = criteria.pipeline_key(object).filter(|key| !self.scheduler.knows(*key))?;
                let stages = object.pipeline().filter(|it| is_plain(it, object))?.stages.len() as u64;
                let demands = part
                    .all
                    .iter()
                    .map(|key| self.scheduler.demands_of_pass(*key))
                    .collect::<Option<Vec<_>>>()?
                    .concat();
                // The record does not say which shader has a demand.
                (demands.is_empty() || stages == 1)
                    .then_some((key, PassedPipeline { demands, verdicts: part.new_items, stages }))
            };
            if let Some((key, passed)) = passed() {
                let (address, cache) = (Address::of_pipeline(criteria, key), &mut self.shared.cache.lock());
                // It may be there, beside a pipeline of its call that did not pass.
                cache.get::<PassedPipeline>(address).is_none().then(|| cache.put(address, &passed));
                self.scheduler.close_pipeline(key, 0);
            }
        }
    }

    /// `None` unless each of the call's pipelines passed in an earlier run. Gives those that this run had not met.
    pub(super) fn close_from_cache(
        &mut self,
        Submission { device, call, .. }: &Submission,
        store: &dyn CodeStore,
    ) -> Option<Vec<Arc<Object>>> {
        let criteria = self.criteria(*device).filter(|_| call.command != Command::CreateShaderModule)?;
        let look_up = |object| {
            let key = criteria.pipeline_key(object)?;
            Some((key, self.shared.cache.lock().get::<PassedPipeline>(Address::of_pipeline(&criteria, key))?))
        };
        let (all, mut new) =
            (call.objects.iter().map(|it| look_up(it)).collect::<Option<Vec<_>>>()?, Vec::new());
        for (object, (key, passed)) in call.objects.iter().zip(all) {
            object.shaders().for_each(|it| self.add_shader(it.hash, store));
            self.totals.inventory.count_pipeline(object.shaders().map(|it| it.hash));
            self.totals.stages.stages += passed.stages;
            for code in object.shaders() {
                passed.demands.iter().for_each(|demand| self.totals.demands.add(*demand, code.hash));
            }
            if !self.scheduler.knows(key) {
                debug!("pipeline {:016x} passed in an earlier run", object.key);
                self.totals.cached += passed.verdicts as u64;
                self.scheduler.close_pipeline(key, passed.verdicts);
                new.push(object.clone());
            }
        }
        Some(new)
    }
}

/// Whether a `PassedPipeline` can hold all that the pipeline adds to a run.
fn is_plain(pipeline: &ResolvedPipeline, object: &Object) -> bool {
    let stages = &pipeline.stages;
    let is_in_a_stage = |code| stages.iter().any(|it| it.code.readable() == Some(code));
    !pipeline.is_library
        && pipeline.shader_groups.is_empty()
        && object.shaders().all(is_in_a_stage)
        // A shader object may be linked with the others of its call.
        && stages.iter().all(|it| it.code.readable().is_some() && it.name.is_none() && it.route != Route::ShaderObject)
}
