//! Splits a call into the items to check. Each stage gets its context: its layout, the pipeline's state,
//! and the stage before it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::pipeline::{Context, Flags, Layout, State};
use spvguard_calls::{DeviceId, ResolvedCall, ResolvedPipeline, ResolvedStage, Route, StageCode, StageKind};

use crate::item::CheckItem;

/// What one create info makes. Part of a checkpoint's format.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Created {
    /// What is checked for it.
    pub own: Vec<CheckItem>,
    /// Its stages, and those of the libraries that it links.
    stages: Vec<LinkedStage>,
    state: State,
    /// A later call may hand its code to the driver again.
    pub keeps_code: bool,
}

/// One for each create info.
pub fn split(device: DeviceId, call: &ResolvedCall) -> Vec<Created> {
    let own = match call {
        ResolvedCall::Pipelines(pipelines) => return split_pipelines(device, pipelines),
        ResolvedCall::Module(code) => vec![CheckItem::of_module(device, Route::Module, *code)],
        ResolvedCall::WithoutPipeline(code, stages) if stages.is_empty() => {
            vec![CheckItem { route: Route::Alone, ..CheckItem::of_module(device, Route::Module, *code) }]
        }
        ResolvedCall::WithoutPipeline(code, stages) => {
            let stages = stages.iter().cloned();
            stages
                .map(|(route, stage)| CheckItem::of_stage(device, route, Some(*code), stage.into()))
                .collect()
        }
    };
    vec![Created { own, keeps_code: true, ..Created::default() }]
}

fn split_pipelines(device: DeviceId, pipelines: &[ResolvedPipeline]) -> Vec<Created> {
    // The shader objects of one call may be linked.
    let linked_objects = pipelines.iter().flat_map(|it| &it.stages).filter(|it| it.flags.is_linked);
    let linked_objects: Vec<_> = linked_objects.map(|it| LinkedStage::new(device, it)).collect();
    pipelines.iter().map(|pipeline| split_pipeline(device, pipeline, &linked_objects)).collect()
}

fn split_pipeline(device: DeviceId, pipeline: &ResolvedPipeline, linked_objects: &[LinkedStage]) -> Created {
    let all = pipeline.stages.iter().chain(&pipeline.library_stages);
    let stages: Vec<_> = all.map(|it| LinkedStage::new(device, it)).collect();
    let mut own = Vec::new();
    for (given, stage) in pipeline.stages.iter().zip(&stages) {
        if let StageCode::Inline(code) = given.code {
            own.push(CheckItem::of_module(device, given.route, code));
        }
        own.push(stage.item.clone());
    }
    for (index, stage) in stages.iter().enumerate() {
        let linked = match stage.item.route {
            Route::Graphics => &stages,
            _ if stage.flags.is_linked => linked_objects,
            _ => std::slice::from_ref(stage),
        };
        // A library's stages have been held against the library's own layout.
        let layout = pipeline.layout.as_ref().filter(|_| index < pipeline.stages.len());
        own.extend(stage.in_context(linked, layout, &pipeline.state));
    }
    own.extend(split_pipelines(device, &pipeline.shader_groups).into_iter().flat_map(|it| it.own));
    Created { own, stages, state: pipeline.state.clone(), keeps_code: pipeline.is_library }
}

impl Created {
    /// Its own, and the stages of its libraries.
    pub fn items(&self) -> impl Iterator<Item = &CheckItem> {
        self.own.iter().chain(self.stages.iter().map(|stage| &stage.item))
    }

    /// As a pipeline that links it sees it.
    pub fn as_library(&self) -> ResolvedPipeline {
        let stages = self.stages.iter().filter_map(|LinkedStage { item, flags }| {
            let code = item.code.map_or(StageCode::Missing, StageCode::OfModule);
            Some(ResolvedStage {
                route: item.route,
                code,
                stage: item.stage.clone()?,
                flags: *flags,
                name: None,
            })
        });
        ResolvedPipeline {
            stages: stages.collect(),
            state: self.state.clone(),
            ..ResolvedPipeline::default()
        }
    }
}

/// A stage with the flags that it was compiled under. Part of a checkpoint's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct LinkedStage {
    item: CheckItem,
    flags: Flags,
}

impl LinkedStage {
    fn new(device: DeviceId, ResolvedStage { route, code, stage, flags, .. }: &ResolvedStage) -> Self {
        Self { item: CheckItem::of_stage(device, *route, code.readable(), stage.clone()), flags: *flags }
    }

    fn kind(&self) -> StageKind {
        self.item.stage.as_ref().map(|it| it.kind).unwrap_or_default()
    }

    /// `linked` has all the stages that it is compiled with, itself included. `None` where there is nothing to check.
    fn in_context(
        &self,
        linked: &[LinkedStage],
        layout: Option<&Layout>,
        state: &State,
    ) -> Option<CheckItem> {
        let kind = self.kind();
        // The driver ignores such a fragment stage.
        if self.item.code.is_none() || kind == StageKind::FRAGMENT && state.discards {
            return None;
        }
        // The first release's journals mix a pipeline's stages with its shader groups', which have other attributes.
        let attributes = state.attributes.clone().filter(|_| self.is_single(linked));
        let previous = self.previous(linked).map(|it| &it.item).filter(|it| it.code.is_some());
        let context = Context {
            stages: linked.iter().fold(0, |all, other| all | other.kind().0),
            previous: previous.and_then(|it| it.stage.clone()),
            flags: self.flags,
            layout: layout.cloned(),
            state: State { attributes, ..state.clone() },
        };
        Some(CheckItem {
            context: Some(Arc::new(context)),
            previous: previous.and_then(|it| it.code),
            ..self.item.clone()
        })
    }

    fn previous<'a>(&self, linked: &'a [LinkedStage]) -> Option<&'a LinkedStage> {
        let place = |other: &LinkedStage| StageKind::GRAPHICS.iter().position(|kind| *kind == other.kind());
        let own = place(self)?;
        let before = linked.iter().filter(|other| place(other).is_some_and(|it| it < own));
        before.max_by_key(|other| place(other)).filter(|it| it.is_single(linked) && self.is_single(linked))
    }

    /// Where a kind of stage comes twice, we cannot tell which go together.
    fn is_single(&self, linked: &[LinkedStage]) -> bool {
        linked.iter().filter(|other| other.kind() == self.kind()).count() == 1
    }
}
