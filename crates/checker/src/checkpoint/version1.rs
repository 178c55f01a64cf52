//! A checkpoint of the journal's version 1. These types are its format, so they never change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use spvguard_calls::version1::Digest;
use spvguard_calls::{
    CallId, Code, Command, DeviceId, Handle, InFlight, Object, ObjectKind, ResolvedPipeline, ResolvedStage,
    Route, ShaderHash, Stage, StageCode, StageCounts, WholeCall, pipeline, version1 as old,
};
use spvguard_check::LargestDemands;

use super::Tally;
use crate::engine::Names;
use crate::engine::{Engine, Request};
use crate::item::{CheckItem, Incident, Nameable};
use crate::tracker::{Handles, ObjectTracker, Progress};

#[derive(Deserialize)]
pub struct CheckpointVersion1 {
    devices: BTreeMap<DeviceId, DeviceId>,
    setups: BTreeMap<DeviceId, old::DeviceSetup>,
    objects: Handles<Created>,
    set_layouts: Handles<Vec<old::Binding>>,
    layouts: Handles<old::Layout>,
    demands: LargestDemands,
    calls: BTreeMap<CallId, OpenCall>,
    names: Names,
    modules: BTreeSet<ShaderHash>,
    stages: StageCounts,
    in_flight: Vec<InFlight>,
    has_gap: bool,
    open: Vec<Item>,
}

#[derive(Deserialize)]
struct OpenCall {
    device: DeviceId,
    thread: u64,
    command: Command,
    created: Vec<Created>,
    deferred_by: Option<Handle>,
}

#[derive(Deserialize)]
struct Created {
    own: Vec<Item>,
    stages: Vec<(Item, old::Flags)>,
    state: old::State,
    keeps_code: bool,
}

#[derive(Clone, Deserialize)]
struct Item {
    device: DeviceId,
    route: Route,
    code: Option<Code>,
    stage: Option<Arc<Stage>>,
    context: Option<Context>,
    previous: Option<Code>,
    incident: Option<Incident>,
}

#[derive(Clone, Deserialize)]
struct Context {
    stages: u32,
    previous: Option<Arc<Stage>>,
    flags: old::Flags,
    layout: Option<old::Layout>,
    state: old::State,
}

impl CheckpointVersion1 {
    /// Does for a checkpoint of version 1 what `Checkpoint::restore` does.
    pub fn restore(self, engine: &mut Engine) -> (ObjectTracker, Vec<Request<'static>>) {
        let Self { demands, names, modules, stages, in_flight, has_gap, .. } = self;
        let tally = Tally { demands, names, modules, stages, in_flight, has_gap };
        let mut tracker = tally.restore(
            self.devices,
            self.setups.into_iter().map(|(id, it)| (id, it.into())).collect(),
            engine,
        );
        tracker.objects = (self
            .objects
            .filter_map(|id, it| it.keeps_code.then(|| it.object(id.kind == ObjectKind::Module))))
        .with(
            self.set_layouts
                .filter_map(|_, it| Some(Digest::SetLayout(it.clone()).resolve(&mut |_, _| None))),
        )
        .with(self.layouts.filter_map(|_, it| Some(old::layout_object(it.clone()))));
        tracker.nameable = self.objects.filter_map(|_, it| {
            Some(Nameable::all(&it.own.iter().cloned().map(CheckItem::from).collect::<Vec<_>>()))
        });
        for (id, OpenCall { device, thread, command, created, deferred_by }) in self.calls {
            let objects =
                created.iter().map(|it| it.object(command == Command::CreateShaderModule)).collect();
            let progress = Progress { device, thread, deferred_by, excused: BTreeSet::new() };
            tracker.reopen(id, progress, WholeCall { command, objects });
        }
        (tracker, vec![Request::Items(self.open.into_iter().map(CheckItem::from).collect())])
    }
}

impl Created {
    fn object(&self, is_module: bool) -> Arc<Object> {
        if let Some(code) = self.own.first().and_then(|it| it.code).filter(|_| is_module) {
            return Digest::Module(code).resolve(&mut |_, _| None);
        }
        let stages = self.stages.iter().filter_map(|(item, flags)| {
            let code = item.code.map_or(StageCode::Missing, StageCode::OfModule);
            Some(ResolvedStage::new(item.route, code, item.stage.clone()?, (*flags).into()))
        });
        old::pipeline_object(ResolvedPipeline {
            stages: stages.collect(),
            is_library: self.keeps_code,
            state: self.state.clone().into(),
            ..ResolvedPipeline::default()
        })
    }
}

impl From<Item> for CheckItem {
    fn from(Item { device, route, code, stage, context, previous, incident }: Item) -> Self {
        let context = context.map(|Context { stages, previous, flags, layout, state }| {
            let layout = layout.map(|it| Arc::new(it.into()));
            Arc::new(pipeline::Context {
                stages,
                previous,
                flags: flags.into(),
                layout,
                state: state.into(),
                heap: None,
                graph: None,
            })
        });
        Self { device, route, code, stage, context, previous, incident, pipeline: None }
    }
}
