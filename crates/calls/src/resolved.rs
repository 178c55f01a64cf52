//! A call with its handles looked up, so that it can be understood alone.

use std::sync::Arc;

use crate::pipeline::{Binding, Flags, Layout, State};
use crate::{Code, CodeSource, Handle, Item, LayoutInfo, LayoutSource, Pipeline, Route, ShaderGroup, Stage};

/// Looks up what a call's handles stand for. Each gives `None` for an object that is not known.
pub trait Objects {
    fn module(&mut self, handle: Handle) -> Option<StageCode>;
    fn library(&mut self, handle: Handle) -> Option<ResolvedPipeline>;
    fn layout(&mut self, source: LayoutSource) -> Option<Layout>;
}

#[derive(Clone, Debug)]
pub enum ResolvedCall {
    /// `vkCreateShaderModule`.
    Module(Code),
    /// One for each create info.
    Pipelines(Vec<ResolvedPipeline>),
    /// Code from a file, in the stages that are known of it. With none, each entry point stands for a stage.
    WithoutPipeline(Code, Vec<(Route, Stage)>),
}

#[derive(Clone, Debug, Default)]
pub struct ResolvedPipeline {
    pub stages: Vec<ResolvedStage>,
    /// The stages of the libraries that it links.
    pub library_stages: Vec<ResolvedStage>,
    pub is_library: bool,
    pub layout: Option<Layout>,
    /// Its own and its libraries'.
    pub state: State,
    /// Each shader group, as a pipeline with the rest of the state shared.
    pub shader_groups: Vec<ResolvedPipeline>,
}

#[derive(Clone, Debug)]
pub struct ResolvedStage {
    pub route: Route,
    pub code: StageCode,
    pub stage: Arc<Stage>,
    pub flags: Flags,
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum StageCode {
    /// It comes with this call.
    Inline(Code),
    /// It came with an earlier call.
    OfModule(Code),
    UnknownModule,
    Identifier,
    Binary,
    Missing,
}

impl StageCode {
    pub fn readable(self) -> Option<Code> {
        if let Self::Inline(code) | Self::OfModule(code) = self { Some(code) } else { None }
    }
}

impl ResolvedCall {
    /// `items` are those of one call: a module, or any number of pipelines.
    pub fn new(items: Vec<Item>, objects: &mut impl Objects) -> Self {
        let mut pipelines = Vec::new();
        for item in items {
            pipelines.push(match item {
                Item::Module(code) => return Self::Module(code),
                Item::Pipeline(pipeline) => pipeline.resolve(objects),
                Item::WithShaderGroups(pipeline, groups) => pipeline.resolve_with_groups(groups, objects),
            });
        }
        Self::Pipelines(pipelines)
    }
}

impl LayoutInfo {
    pub fn resolve(self, set_layout: impl Fn(Handle) -> Option<Arc<[Binding]>>) -> Layout {
        // A library may leave a set open, but only one that its own stages do not use.
        let set = |handle| if handle == 0 { Some(Arc::default()) } else { set_layout(handle) };
        Layout { sets: self.sets.into_iter().map(set).collect(), push_ranges: self.push_ranges }
    }
}

impl Pipeline {
    pub fn resolve(self, objects: &mut impl Objects) -> ResolvedPipeline {
        let Self { route, stages, libraries, is_library, flags, layout, mut state } = self;
        let mut library_stages = Vec::new();
        for library in libraries.into_iter().filter_map(|handle| objects.library(handle)) {
            library_stages.extend(library.stages.into_iter().chain(library.library_stages));
            state = state.joined(&library.state);
        }
        let layout = objects.layout(layout);
        let stages = stages.into_iter().map(|it| {
            let code = match it.source {
                CodeSource::Module(handle) => objects.module(handle).unwrap_or(StageCode::UnknownModule),
                CodeSource::Inline(code) => StageCode::Inline(code),
                CodeSource::Identifier => StageCode::Identifier,
                CodeSource::Binary => StageCode::Binary,
                CodeSource::Missing => StageCode::Missing,
            };
            ResolvedStage { route, code, stage: it.stage.into(), flags, name: it.name }
        });
        let stages = stages.collect();
        ResolvedPipeline { stages, library_stages, is_library, layout, state, shader_groups: Vec::new() }
    }

    fn resolve_with_groups(self, groups: Vec<ShaderGroup>, objects: &mut impl Objects) -> ResolvedPipeline {
        let shared = Self { stages: Vec::new(), libraries: Vec::new(), ..self.clone() };
        let groups = groups.into_iter().map(|ShaderGroup { stages, attributes }| {
            let state = State { attributes, ..shared.state.clone() };
            Self { stages, state, ..shared.clone() }.resolve(objects)
        });
        ResolvedPipeline { shader_groups: groups.collect(), ..self.resolve(objects) }
    }
}
