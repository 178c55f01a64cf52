//! Which stages of a call are sanitized or rewritten, or have their descriptors checked.

use spvguard_calls::{ShaderHash, StageKind};
use spvguard_check::rules::bound::Needs;
use std::sync::Arc;

use spvguard_calls::Shaders;
use spvguard_calls::sanitizer::{Order, Outcome};
use spvguard_calls::{CodeStore, DeviceId, ResolvedPipeline, ResolvedStage, Route, StageCode};

use super::Engine;
use crate::criteria::{Criteria, Key};
use crate::item::CheckItem;
use crate::on_demand::{self, Changes, Thread, Wanted};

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
    pub fn change(
        &self,
        call: &CheckedCall,
        order: &Order,
        deliver: impl FnOnce(Vec<Vec<Outcome>>) + Send + 'static,
    ) -> Option<()> {
        let criteria = self.criteria.get(&call.device)?.clone()?;
        let of_pipeline = |pipeline: &Arc<ResolvedPipeline>| {
            pipeline.own_stages().map(|stage| self.wanted(call, &criteria, order, pipeline, stage)).collect()
        };
        let stages: Vec<Vec<_>> = call.pipelines.iter().map(of_pipeline).collect();
        self.hand_over(move |thread| {
            let mut outcome = |it: Result<(Wanted, Changes, Option<String>), _>| {
                let (wanted, changes, gap) = match it {
                    Ok(it) => it,
                    Err(known) => return known,
                };
                let mut outcome = thread.change(&wanted, &criteria, &changes);
                if let Outcome::Made(code) = &mut outcome {
                    code.gaps.extend(gap);
                }
                outcome
            };
            deliver(stages.into_iter().map(|it| it.into_iter().map(&mut outcome).collect()).collect());
        })
    }

    /// As `change`, for the stages that run in each pipeline, with those of its libraries. The call needs no verdict.
    /// A stage that the worker fails on gives `None`.
    pub fn reflect(
        &self,
        call: &CheckedCall,
        only: &Shaders,
        deliver: impl FnOnce(Vec<Vec<Option<Needs>>>) + Send + 'static,
    ) -> Option<()> {
        let criteria = self.criteria.get(&call.device)?.clone()?;
        let of_pipeline = |pipeline: &Arc<ResolvedPipeline>| {
            let runs = |it: &&ResolvedStage| {
                !(pipeline.is_library || it.stage.kind == StageKind::FRAGMENT && pipeline.state.discards)
            };
            let wanted =
                pipeline.stages.iter().chain(&pipeline.library_stages).filter(runs).filter_map(|stage| {
                    let shader = stage
                        .code
                        .readable()
                        .map(|it| it.hash)
                        .filter(|it| only.has(*it, &self.names_of(*it, stage)))?;
                    Some(Wanted {
                        shader,
                        code: call.code.reader(shader)?,
                        stage: stage.clone(),
                        pipeline: pipeline.clone(),
                    })
                });
            Vec::from_iter(wanted)
        };
        let stages = Vec::from_iter(call.pipelines.iter().map(of_pipeline));
        self.hand_over(move |thread| {
            deliver(
                stages
                    .iter()
                    .map(|all| all.iter().map(|it| thread.reflect(it, &criteria.device)).collect())
                    .collect(),
            );
        })
    }

    fn hand_over(&self, task: impl FnOnce(&mut Thread) + Send + 'static) -> Option<()> {
        let start = || on_demand::start(self.options.threads, &self.options.isolation, &self.shared).ok();
        self.on_demand.get_or_init(start).as_ref()?.send(Box::new(task)).ok()
    }

    /// Equal code may have another name in each stage.
    fn names_of<'a>(&'a self, shader: ShaderHash, stage: &'a ResolvedStage) -> Vec<&'a str> {
        let facts = self.totals.inventory.shaders.get(&shader);
        facts.into_iter().flat_map(|it| it.names()).chain(stage.name.as_deref()).collect()
    }

    /// Where only the rewrites can be made, the text says why.
    fn wanted(
        &self,
        call: &CheckedCall,
        criteria: &Criteria,
        order: &Order,
        pipeline: &Arc<ResolvedPipeline>,
        stage: &ResolvedStage,
    ) -> Result<(Wanted, Changes, Option<String>), Outcome> {
        let unchanged = |why: &str| Outcome::Unchanged(why.into());
        let code = match stage.code {
            StageCode::Inline(code) | StageCode::OfModule(code) if stage.route != Route::DataGraph => code,
            _ if stage.route == Route::DataGraph => return Err(unchanged("it is a data graph")),
            _ => return Err(unchanged("it came without its code")),
        };
        let names = self.names_of(code.hash, stage);
        let (mut options, rewrites) = (order.options.clone(), order.rewrites.of(code.hash, &names));
        let obstacle = order.obstacles.iter().find(|it| it.0 & stage.stage.kind.0 != 0).map(|it| &it.1);
        if !order.only.has(code.hash, &names) || options.kinds.is_empty() && rewrites.is_empty() {
            return Err(Outcome::LeftOut);
        } else if let Some(why) = obstacle {
            if rewrites.is_empty() {
                return Err(unchanged(why));
            }
            options.kinds.clear();
        }
        let alone = CheckItem::of_stage(call.device, stage.route, Some(code), stage.stage.clone());
        let mut keys = [alone.module(), Some(alone)].into_iter().flatten().map(|it| criteria.key(&it));
        if keys.any(|key| (call.has_error)(key) || self.scheduler.lacks_valid_module(key)) {
            return Err(unchanged("it is not known to be valid"));
        }
        let reader = call.code.reader(code.hash).ok_or(unchanged("its code could not be read back"))?;
        let wanted =
            Wanted { shader: code.hash, code: reader, stage: stage.clone(), pipeline: pipeline.clone() };
        Ok((
            wanted,
            Changes { options, rewrites },
            obstacle.map(|why| format!("no check at all, since {why}")),
        ))
    }
}
