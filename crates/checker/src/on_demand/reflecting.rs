//! Gets what a stage needs of its descriptors.

use std::collections::HashMap;

use spvguard_calls::{Device, Route, StageKind};
use spvguard_check::rules::bound::Needs;
use xxhash_rust::xxh3::xxh3_128;

use super::{Thread, Wanted};
use crate::criteria::Key;
use crate::item::packed;
use crate::worker::Step;

const MOST_RECENT: usize = 1 << 14;

pub(super) type Recent = HashMap<Key, Option<Needs>>;

impl Thread {
    pub fn reflect(
        &mut self,
        Wanted { shader, code, stage, pipeline }: &Wanted,
        device: &Device,
    ) -> Option<Needs> {
        let [uniform_buffers, storage_buffers, _] = stage.flags.robustness_on(device);
        let are_robust = [uniform_buffers, storage_buffers];
        let step = Step::Reflect(*shader, stage.stage.clone(), are_robust);
        let key = xxh3_128(&packed(&step));
        let known = self.reflected.lock().get(&key).cloned();
        let mut needs = known.or_else(|| {
            let (needs, recent) = (self.worker.run(step, &code().ok()?).ok()?, &mut *self.reflected.lock());
            if recent.len() > MOST_RECENT {
                recent.clear();
            }
            Some(recent.entry(key).or_insert(needs).clone())
        })??;
        needs.uses_heap = stage.heap.as_ref().is_some_and(|it| it.is_used);
        // The binding table picks a ray tracer's stages.
        let is_first = |kind| kind == StageKind(ash::vk::ShaderStageFlags::RAYGEN_KHR.as_raw());
        let firsts =
            pipeline.stages.iter().chain(&pipeline.library_stages).filter(|it| is_first(it.stage.kind));
        if matches!(stage.route, Route::RayTracing | Route::RayTracingNv)
            && !(is_first(needs.stage) && firsts.count() == 1)
        {
            needs.make_uncertain();
        }
        Some(needs)
    }
}
