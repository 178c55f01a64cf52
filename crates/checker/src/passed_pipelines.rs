//! A pipeline whose items all passed gets one entry in the cache, so that a later run need not even unpack it.

use std::collections::VecDeque;

use spvguard_calls::{Command, Object, ResolvedPipeline, Route};
use tracing::debug;

use crate::Checker;
use crate::criteria::{Criteria, Key};
use crate::scheduler::{Pass, ShardId};
use crate::submission::Submission;

/// Those whose items are still being checked, in the order of their submission.
pub type Candidates = VecDeque<Candidate>;

pub struct Candidate {
    shard: ShardId,
    key: Key,
    items: Vec<Key>,
    /// Without demands so far.
    pass: Pass,
}

/// Whether a `Pass` holds all that the pipeline adds to a run.
fn is_plain(pipeline: &ResolvedPipeline, object: &Object) -> bool {
    let stages = &pipeline.stages;
    let is_in_a_stage = |code| stages.iter().any(|it| it.code.readable() == Some(code));
    !pipeline.is_library
        && pipeline.shader_groups.is_empty()
        && object.shaders().all(is_in_a_stage)
        // A shader object may be linked with the others of its call.
        && stages.iter().all(|it| it.code.readable().is_some() && it.name.is_none() && it.route != Route::ShaderObject)
}

#[doc(hidden)]
impl Checker {
    /// In place of `submit_whole`, where each of its pipelines has passed before. Gives whether they have.
    /// `on_new` gets those that this run had not met.
    pub fn close_from_cache(
        &mut self,
        Submission { device, call, incident }: &Submission,
        mut on_new: impl FnMut(&Object),
    ) -> bool {
        let is_wanted = incident.is_none() && call.command != Command::CreateShaderModule;
        let Some(criteria) = is_wanted.then(|| self.criteria(*device)).flatten() else { return false };
        let passes = call.objects.iter().map(|object| {
            let key = criteria.pipeline_key(object)?;
            Some((object, key, self.scheduler.cached(ShardId::of_pipelines(&criteria), key)?))
        });
        let Some(passes) = passes.collect::<Option<Vec<_>>>() else { return false };
        for (object, key, pass) in passes {
            self.totals.modules.extend(object.code.iter().map(|it| it.hash));
            self.totals.stages.stages += u64::from(pass.stages);
            for code in object.shaders() {
                pass.demands.iter().for_each(|demand| self.totals.demands.add(*demand, code.hash));
            }
            if !self.scheduler.knows(key) {
                debug!("pipeline {:016x} passed in an earlier run", object.key);
                self.totals.cached += u64::from(pass.verdicts);
                self.scheduler.close_as_passed(key, pass);
                on_new(object);
            }
        }
        true
    }

    /// `items` are all of the object's, with their modules. It was the first to bring `new` of them.
    pub(crate) fn propose(&mut self, object: &Object, items: Vec<Key>, new: usize, criteria: &Criteria) {
        let Some(pipeline) = object.pipeline().filter(|it| is_plain(it, object)) else { return };
        let shard = ShardId::of_pipelines(criteria);
        let is_unknown =
            |key: &Key| !self.scheduler.knows(*key) && self.scheduler.cached(shard, *key).is_none();
        let Some(key) = criteria.pipeline_key(object).filter(is_unknown) else { return };
        if let (Ok(verdicts), Ok(stages)) = (new.try_into(), pipeline.stages.len().try_into()) {
            let pass = Pass { verdicts, stages, demands: Vec::new() };
            self.candidates.push_back(Candidate { shard, key, items, pass });
        }
    }

    pub(crate) fn cache_passed_pipelines(&mut self) {
        let scheduler = &mut self.scheduler;
        while self.candidates.front().is_some_and(|it| !it.items.iter().any(|key| scheduler.is_open(*key))) {
            let Some(Candidate { shard, key, items, pass }) = self.candidates.pop_front() else { break };
            // The program made it again while it was being checked.
            if scheduler.has_verdict(key) {
                continue;
            }
            let demands = items.iter().map(|key| scheduler.demands_of_pass(*key)).collect::<Option<Vec<_>>>();
            // An entry does not say which shader has a demand.
            if let Some(demands) =
                demands.map(|it| it.concat()).filter(|it| it.is_empty() || pass.stages == 1)
            {
                scheduler.add_to_cache(shard, key, Pass { demands, ..pass });
            }
        }
    }
}
