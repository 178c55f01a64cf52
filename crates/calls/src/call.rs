//! A call as a program makes it, with handles for the objects that it uses.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::pipeline::{Attribute, Flags, PushRange, State};
use crate::{Code, Route, Stage};

/// Counts a process's devices from 1.
pub type DeviceId = u32;
pub type CallId = u64;
/// A Vulkan handle. 0 is null.
pub type Handle = u64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub device: DeviceId,
    pub thread: u64,
    pub command: Command,
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Command {
    CreateShaderModule,
    CreateShadersEXT,
    CreateComputePipelines,
    CreateGraphicsPipelines,
    CreateRayTracingPipelinesKHR,
    CreateRayTracingPipelinesNV,
    CreatePipelineBinariesKHR,
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "vk{self:?}")
    }
}

/// One create info of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    Module(Code),
    /// A shader object is a pipeline of one stage.
    Pipeline(Box<Pipeline>),
    WithShaderGroups(Box<Pipeline>, Vec<ShaderGroup>),
}

/// Of `VK_NV_device_generated_commands`: what takes the place of the pipeline's stages and vertex input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShaderGroup {
    pub stages: Vec<PipelineStage>,
    pub attributes: Option<Vec<Attribute>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub route: Route,
    pub stages: Vec<PipelineStage>,
    pub libraries: Vec<Handle>,
    pub is_library: bool,
    pub flags: Flags,
    pub layout: LayoutSource,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LayoutSource {
    None,
    Handle(Handle),
    Inline(LayoutInfo),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutInfo {
    pub sets: Vec<Handle>,
    pub push_ranges: Vec<PushRange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PipelineStage {
    pub source: CodeSource,
    pub stage: Stage,
    /// Inline code has no handle, so its debug name comes with it.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CodeSource {
    Module(Handle),
    Inline(Code),
    Identifier,
    Binary,
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Object {
    pub device: DeviceId,
    pub kind: ObjectKind,
    pub handle: Handle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ObjectKind {
    Module,
    Pipeline,
    Shader,
    SetLayout,
    PipelineLayout,
}

/// The debug names that the program gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugNames {
    pub shader_name: Option<String>,
    pub pipeline_name: Option<String>,
}
