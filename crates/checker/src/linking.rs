//! Splits a call into the items to check. Each stage gets its context: its layout, the pipeline's state,
//! and the stage before it.

use std::sync::Arc;

use spvguard_calls::pipeline::{Context, State};
use spvguard_calls::{
    DeviceId, Handle, ResolvedCall, ResolvedPipeline, ResolvedStage, Route, StageCode, StageKind,
};

use crate::item::{CheckItem, Incident};

/// What one create info makes.
#[derive(Clone, Debug, Default)]
pub struct Created {
    /// What is checked for it.
    pub own: Vec<CheckItem>,
    /// The stages of the libraries that it links.
    linked: Vec<CheckItem>,
}

/// Gives what each create info of the call makes.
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
    vec![Created { own, linked: Vec::new() }]
}

fn split_pipelines(device: DeviceId, pipelines: &[Arc<ResolvedPipeline>]) -> Vec<Created> {
    // The shader objects of one call may be linked.
    let linked_objects: Vec<_> =
        pipelines.iter().flat_map(|it| &it.stages).filter(|it| it.flags.is_linked).collect();
    pipelines.iter().map(|pipeline| split_pipeline(device, pipeline, &linked_objects)).collect()
}

fn split_pipeline(
    device: DeviceId,
    pipeline: &ResolvedPipeline,
    linked_objects: &[&ResolvedStage],
) -> Created {
    let alone =
        |it: &ResolvedStage| CheckItem::of_stage(device, it.route, it.code.readable(), it.stage.clone());
    let stages: Vec<_> = pipeline.stages.iter().chain(&pipeline.library_stages).collect();
    let mut own = Vec::new();
    for stage in &pipeline.stages {
        if let StageCode::Inline(code) = stage.code {
            own.push(CheckItem::of_module(device, stage.route, code));
        }
        own.push(alone(stage));
    }
    for (index, stage) in stages.iter().enumerate() {
        let linked = match stage.route {
            Route::Graphics => &stages,
            _ if stage.flags.is_linked => linked_objects,
            _ => std::slice::from_ref(stage),
        };
        // The driver ignores a fragment stage whose primitives are all discarded.
        if stage.code.readable().is_some()
            && !(stage.stage.kind == StageKind::FRAGMENT && pipeline.state.discards)
        {
            let previous = previous(stage, linked).filter(|it| it.code.readable().is_some());
            let context = context(pipeline, stage, linked, index < pipeline.stages.len());
            own.push(CheckItem {
                context: Some(Context { previous: previous.map(|it| it.stage.clone()), ..context }.into()),
                previous: previous.and_then(|it| it.code.readable()),
                ..alone(stage)
            });
        }
    }
    own.extend(split_pipelines(device, &pipeline.shader_groups).into_iter().flat_map(|it| it.own));
    Created { own, linked: pipeline.library_stages.iter().map(alone).collect() }
}

/// `linked` has all the stages that it is compiled with, itself included.
fn context(
    pipeline: &ResolvedPipeline,
    stage: &ResolvedStage,
    linked: &[&ResolvedStage],
    is_own: bool,
) -> Context {
    let state = pipeline.state.for_stage(stage.stage.kind);
    Context {
        stages: linked.iter().fold(0, |all, other| all | other.stage.kind.0),
        previous: None,
        flags: stage.flags,
        // A library's stages have been held against the library's own layout and mappings.
        layout: pipeline.layout.clone().filter(|_| is_own),
        heap: stage.heap.clone().filter(|_| is_own),
        graph: pipeline.graph.clone(),
        // The first release's journals mix a pipeline's stages with its shader groups', which have other attributes.
        state: State { attributes: state.attributes.filter(|_| is_single(stage, linked)), ..state },
    }
}

fn previous<'a>(stage: &ResolvedStage, linked: &[&'a ResolvedStage]) -> Option<&'a ResolvedStage> {
    let place = |other: &ResolvedStage| StageKind::GRAPHICS.iter().position(|kind| *kind == other.stage.kind);
    let own = place(stage)?;
    let before = linked.iter().copied().filter(|other| place(other).is_some_and(|it| it < own));
    before.max_by_key(|other| place(other)).filter(|it| is_single(it, linked) && is_single(stage, linked))
}

/// A kind of stage that comes twice is not single: we cannot tell which stages go together.
fn is_single(stage: &ResolvedStage, linked: &[&ResolvedStage]) -> bool {
    linked.iter().filter(|other| other.stage.kind == stage.stage.kind).count() == 1
}

impl Created {
    /// The items of the pipeline, and those of its libraries' stages.
    pub fn items(&self) -> impl Iterator<Item = &CheckItem> {
        self.own.iter().chain(&self.linked)
    }

    pub fn belong_to(&mut self, pipeline: Handle) {
        self.own.iter_mut().chain(&mut self.linked).for_each(|it| it.pipeline = Some(pipeline));
    }

    /// The module that is made, or each stage with code.
    pub fn blamed(&self, incident: &Incident) -> Vec<CheckItem> {
        let is_module = self.items().all(CheckItem::is_module);
        let blamed = self.items().filter(|it| it.code.is_some() && (is_module || it.as_stage().is_some()));
        let most = if let Incident::Fault(_) = incident { 1 } else { usize::MAX };
        blamed
            .filter(|it| incident.concerns(it))
            .take(most)
            .map(|item| CheckItem { incident: Some(incident.clone()), ..item.clone() })
            .collect()
    }
}
