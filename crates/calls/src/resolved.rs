//! What rules read of a call, which can be understood alone.

use std::sync::Arc;

use foldhash::HashSet;

use crate::pipeline::{Flags, Graph, Heap, Layout, State};
use crate::{Code, Route, Stage};

#[derive(Clone, Debug)]
pub enum ResolvedCall {
    /// `vkCreateShaderModule`.
    Module(Code),
    /// Each create info gives one pipeline. A shader object is a pipeline of one stage.
    Pipelines(Vec<Arc<ResolvedPipeline>>),
    /// Code from a file, in the stages that are known of it. With none, each entry point stands for a stage.
    WithoutPipeline(Code, Vec<(Route, Stage)>),
}

#[derive(Clone, Debug, Default)]
pub struct ResolvedPipeline {
    pub stages: Vec<ResolvedStage>,
    /// The stages of the libraries that it links.
    pub library_stages: Vec<ResolvedStage>,
    pub is_library: bool,
    pub layout: Option<Arc<Layout>>,
    /// The state of the pipeline and of its libraries, merged.
    pub state: State,
    /// Each shader group, as a pipeline with the rest of the state shared.
    pub shader_groups: Vec<Arc<ResolvedPipeline>>,
    pub graph: Option<Arc<Graph>>,
}

impl ResolvedPipeline {
    /// Its stages and then its shader groups', without those of its libraries.
    pub fn own_stages(&self) -> impl Iterator<Item = &ResolvedStage> {
        self.stages.iter().chain(self.shader_groups.iter().flat_map(|it| &it.stages))
    }
    pub(crate) fn link<'a>(&mut self, libraries: impl Iterator<Item = &'a Self>) {
        // Several libraries may hold the same one.
        let mut seen = HashSet::default();
        for library in libraries {
            let stages = library.stages.iter().chain(&library.library_stages);
            self.library_stages.extend(stages.filter(|it| seen.insert(Arc::as_ptr(&it.stage))).cloned());
            self.state = std::mem::take(&mut self.state).joined(&library.state);
        }
    }
}

#[derive(Clone, Debug)]
pub struct ResolvedStage {
    pub route: Route,
    pub code: StageCode,
    pub stage: Arc<Stage>,
    pub flags: Flags,
    /// Inline code has no handle, so its debug name comes with it.
    pub name: Option<String>,
    pub heap: Option<Arc<Heap>>,
}

impl ResolvedStage {
    pub fn new(route: Route, code: StageCode, stage: Arc<Stage>, flags: Flags) -> Self {
        Self { route, code, stage, flags, name: None, heap: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum StageCode {
    /// The code comes with this call.
    Inline(Code),
    /// The code came with an earlier call.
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
