//! Which stages of a call are sanitized.

use std::sync::Arc;

use spvguard_calls::sanitizer::{Order, Outcome};
use spvguard_calls::{CodeStore, DeviceId, ResolvedPipeline, ResolvedStage, Route, StageCode};

use super::Engine;
use crate::criteria::{Criteria, Key};
use crate::item::CheckItem;
use crate::sanitizer::{self, Task, Wanted};

/// A call whose items all have their verdicts.
pub struct CheckedCall<'a> {
    pub device: DeviceId,
    pub pipelines: &'a [Arc<ResolvedPipeline>],
    pub code: &'a dyn CodeStore,
    /// Whether the item with that key has an error that the user does not ignore.
    pub has_error: &'a dyn Fn(Key) -> bool,
}

impl Engine {
    /// `deliver` gets the outcomes on another thread: for each create info, those of its stages and then of its shader groups'.
    /// `None` where it is never called.
    pub fn sanitize(
        &self,
        call: &CheckedCall,
        order: &Order,
        deliver: impl FnOnce(Vec<Vec<Outcome>>) + Send + 'static,
    ) -> Option<()> {
        let criteria = self.criteria.get(&call.device)?.clone()?;
        let of_pipeline = |pipeline: &Arc<ResolvedPipeline>| {
            let stages = [pipeline].into_iter().chain(&pipeline.shader_groups).flat_map(|it| &it.stages);
            stages.map(|stage| self.wanted(call, &criteria, order, pipeline, stage)).collect()
        };
        let stages = call.pipelines.iter().map(of_pipeline).collect();
        let threads = self.sanitizer.get_or_init(|| {
            sanitizer::start(self.options.threads, &self.options.isolation, &self.shared).ok()
        });
        threads
            .as_ref()?
            .send(Task { stages, criteria, options: order.options.clone(), deliver: Box::new(deliver) })
            .ok()
    }

    fn wanted(
        &self,
        call: &CheckedCall,
        criteria: &Criteria,
        order: &Order,
        pipeline: &Arc<ResolvedPipeline>,
        stage: &ResolvedStage,
    ) -> Result<Wanted, Outcome> {
        let unchanged = |why: &str| Outcome::Unchanged(why.into());
        let code = match stage.code {
            StageCode::Inline(code) | StageCode::OfModule(code) if stage.route != Route::DataGraph => code,
            _ if stage.route == Route::DataGraph => return Err(unchanged("it is a data graph")),
            _ => return Err(unchanged("it came without its code")),
        };
        if !order
            .wants(code.hash, stage.name.as_ref().or(self.names.shaders.get(&code.hash)).map(String::as_str))
        {
            return Err(Outcome::LeftOut);
        } else if let Some((_, why)) = order.obstacles.iter().find(|it| it.0 & stage.stage.kind.0 != 0) {
            return Err(unchanged(why));
        }
        let alone = CheckItem::of_stage(call.device, stage.route, Some(code), stage.stage.clone());
        let mut keys = [alone.module(), Some(alone)].into_iter().flatten().map(|it| criteria.key(&it));
        if keys.any(|key| (call.has_error)(key) || self.scheduler.lacks_valid_module(key)) {
            return Err(unchanged("it is not known to be valid"));
        }
        let reader = call.code.reader(code.hash).ok_or(unchanged("its code could not be read back"))?;
        Ok(Wanted { shader: code.hash, code: reader, stage: stage.clone(), pipeline: pipeline.clone() })
    }
}
