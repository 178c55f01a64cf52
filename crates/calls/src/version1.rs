//! What the journal's version 1 kept of a create info. These types are its format, so they never change.

use std::sync::Arc;

use serde::Deserialize;

use crate::pipeline::{self, Attribute, FragmentState, PushRange, SetLayout};
use crate::resolve::Meaning;
use crate::{
    Code, Handle, Ignore, Lookup, Object, ObjectKind, Policy, ResolvedPipeline, ResolvedStage, Route, Stage,
    StageCode, Target,
};

/// A call's items are the first three.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub enum Digest {
    Module(Code),
    Pipeline(Box<Pipeline>),
    WithShaderGroups(Box<Pipeline>, Vec<ShaderGroup>),
    SetLayout(Vec<Binding>),
    PipelineLayout(LayoutInfo),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ShaderGroup {
    stages: Vec<PipelineStage>,
    attributes: Option<Vec<Attribute>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pipeline {
    route: Route,
    stages: Vec<PipelineStage>,
    libraries: Vec<Handle>,
    is_library: bool,
    flags: Flags,
    layout: LayoutSource,
    state: State,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
enum LayoutSource {
    None,
    Handle(Handle),
    Inline(LayoutInfo),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct LayoutInfo {
    sets: Vec<Handle>,
    push_ranges: Vec<PushRange>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct PipelineStage {
    source: CodeSource,
    stage: Stage,
    name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
enum CodeSource {
    Module(Handle),
    Inline(Code),
    Identifier,
    Binary,
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Flags([bool; 7]);

/// Number, type, count and stages.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Binding(u32, i32, u32, u32);

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Layout {
    sets: Vec<Option<Vec<Binding>>>,
    push_ranges: Vec<PushRange>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct State {
    attributes: Option<Vec<Attribute>>,
    topology: Option<i32>,
    is_topology_dynamic: bool,
    discards: bool,
    stream: Option<u32>,
    has_several_viewports: bool,
    has_views: bool,
    has_render_pass: Option<bool>,
    input_attachment_limit: Option<u32>,
    has_external_format: bool,
    shades_only_some_samples: bool,
    has_alpha_to_coverage: bool,
    has_sample_locations: bool,
    orders_depth_or_stencil_access: bool,
    writes_depth: bool,
    writes_stencil: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct DeviceSetup {
    profile: String,
    dumps_all: bool,
    ignored: Vec<Ignore>,
    validator_arguments: Vec<String>,
    targets: Vec<Target>,
    can_name: bool,
}

impl From<DeviceSetup> for crate::DeviceSetup {
    fn from(
        DeviceSetup { profile, dumps_all, ignored, validator_arguments, targets, can_name }: DeviceSetup,
    ) -> Self {
        let policy = Policy { dumps_all, ignored, validator_arguments, targets, ..Policy::default() };
        Self { profile, policy, can_name, is_watched: false }
    }
}

impl Digest {
    pub fn resolve(self, lookup: Lookup) -> Arc<Object> {
        Object::of_digest(match self {
            Self::Module(code) => Meaning::Module(code),
            Self::Pipeline(pipeline) => Meaning::Pipeline(pipeline.resolve(Vec::new(), lookup).into()),
            Self::WithShaderGroups(pipeline, groups) => {
                Meaning::Pipeline(pipeline.resolve(groups, lookup).into())
            }
            Self::SetLayout(bindings) => Meaning::SetLayout(set_layout(bindings)),
            Self::PipelineLayout(info) => Meaning::Layout(info.resolve(lookup)),
        })
    }
}

pub fn pipeline_object(pipeline: ResolvedPipeline) -> Arc<Object> {
    Object::of_digest(Meaning::Pipeline(pipeline.into()))
}

pub fn layout_object(layout: Layout) -> Arc<Object> {
    Object::of_digest(Meaning::Layout(Arc::new(layout.into())))
}

impl Pipeline {
    fn resolve(self, groups: Vec<ShaderGroup>, lookup: Lookup) -> ResolvedPipeline {
        let Self { route, stages, libraries, is_library, flags, layout, state } = self;
        let layout = match layout {
            LayoutSource::None => None,
            LayoutSource::Handle(handle) => {
                lookup(ObjectKind::PipelineLayout, handle).and_then(|it| it.meaning().layout())
            }
            LayoutSource::Inline(info) => Some(info.resolve(lookup)),
        };
        let libraries: Vec<_> =
            libraries.into_iter().filter_map(|handle| lookup(ObjectKind::Pipeline, handle)).collect();
        let mut resolve = |it: PipelineStage| {
            let code = match it.source {
                CodeSource::Module(handle) => lookup(ObjectKind::Module, handle)
                    .and_then(|it| it.module())
                    .map_or(StageCode::UnknownModule, StageCode::OfModule),
                CodeSource::Inline(code) => StageCode::Inline(code),
                CodeSource::Identifier => StageCode::Identifier,
                CodeSource::Binary => StageCode::Binary,
                CodeSource::Missing => StageCode::Missing,
            };
            let flags = pipeline::Flags { is_library, ..flags.into() };
            ResolvedStage { name: it.name, ..ResolvedStage::new(route, code, it.stage.into(), flags) }
        };
        let shared =
            ResolvedPipeline { is_library, layout, state: state.into(), ..ResolvedPipeline::default() };
        let groups = groups.into_iter().map(|ShaderGroup { stages, attributes }| {
            let state = pipeline::State { attributes, ..shared.state.clone() };
            Arc::new(ResolvedPipeline {
                stages: stages.into_iter().map(&mut resolve).collect(),
                state,
                ..shared.clone()
            })
        });
        let shader_groups = groups.collect();
        let mut pipeline =
            ResolvedPipeline { stages: stages.into_iter().map(resolve).collect(), shader_groups, ..shared };
        pipeline.link(libraries.iter().filter_map(|it| it.pipeline().map(|it| &**it)));
        pipeline
    }
}

impl LayoutInfo {
    fn resolve(self, lookup: Lookup) -> Arc<pipeline::Layout> {
        let set = |handle| match handle {
            0 => Some(Arc::default()),
            _ => lookup(ObjectKind::SetLayout, handle)?.meaning().set_layout(),
        };
        pipeline::Layout {
            sets: self.sets.into_iter().map(set).collect(),
            push_ranges: self.push_ranges,
            unknown: None,
        }
        .into()
    }
}

fn set_layout(bindings: Vec<Binding>) -> Arc<SetLayout> {
    let binding = |Binding(number, kind, count, stages)| pipeline::Binding {
        number,
        kind,
        count,
        stages,
        converts_ycbcr: false,
    };
    SetLayout { bindings: bindings.into_iter().map(binding).collect(), unknown: None }.into()
}

impl From<Layout> for pipeline::Layout {
    fn from(Layout { sets, push_ranges }: Layout) -> Self {
        Self { sets: sets.into_iter().map(|set| set.map(set_layout)).collect(), push_ranges, unknown: None }
    }
}

impl From<Flags> for pipeline::Flags {
    fn from(Flags(flags): Flags) -> Self {
        let [
            is_indirect_bindable,
            indexes_with_64_bits,
            skips_triangles,
            skips_boxes,
            allows_motion,
            is_linked,
            has_no_task,
        ] = flags;
        Self {
            is_indirect_bindable,
            indexes_with_64_bits,
            skips_triangles,
            skips_boxes,
            allows_motion,
            is_linked,
            has_no_task,
            ..Self::default()
        }
    }
}

impl From<State> for pipeline::State {
    fn from(old: State) -> Self {
        Self {
            attributes: old.attributes,
            topology: old.topology,
            is_topology_dynamic: old.is_topology_dynamic,
            discards: old.discards,
            stream: old.stream,
            has_several_viewports: old.has_several_viewports,
            view_mask: old.has_views.into(),
            has_render_pass: old.has_render_pass,
            has_external_format: old.has_external_format,
            fragment: FragmentState {
                input_attachment_limit: old.input_attachment_limit,
                shades_only_some_samples: old.shades_only_some_samples,
                has_alpha_to_coverage: old.has_alpha_to_coverage,
                has_sample_locations: old.has_sample_locations,
                orders_depth_or_stencil_access: old.orders_depth_or_stencil_access,
                writes_depth: old.writes_depth,
                writes_stencil: old.writes_stencil,
                ..FragmentState::default()
            },
            ..Self::default()
        }
    }
}
