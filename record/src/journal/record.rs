//! What the hooks have to tell. These types are the journal's format, the same for any pointer width.

use std::fmt;

use serde::{Deserialize, Serialize};
use spvguard_check::pipeline::{Attribute, Binding, Flags, PushRange, State};
use spvguard_check::{Flaw, Route, Stage};

use crate::ShaderHash;
use crate::settings::Policy;

/// Counts a process's devices from 1.
pub type DeviceId = u32;
pub type CallId = u64;
/// A Vulkan handle. 0 is null.
pub type Handle = u64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    Started(Program),
    Device(DeviceId, DeviceSetup),
    DeviceDestroyed(DeviceId),
    /// The driver is about to get this call. Its code stands in the frames before it.
    Call(CallId, Call),
    /// With a handle for each item, null where it failed.
    Returned {
        call: CallId,
        result: i32,
        handles: Vec<Handle>,
    },
    /// The call was refused, and the driver never saw it.
    Withheld(CallId),
    /// The driver goes on with the call after returning from it.
    Deferred {
        call: CallId,
        operation: Handle,
    },
    DeferredEnded {
        device: DeviceId,
        operation: Handle,
        result: i32,
    },
    SetLayout(Object, Vec<Binding>),
    PipelineLayout(Object, LayoutInfo),
    Destroyed(Object),
    Named(Object, String),
    /// The last instance was destroyed. Another may follow.
    Closed,
    Exited {
        thread: u64,
    },
    /// The run folder could not be written, for this reason.
    Overflowed(String),
    /// Records are missing here.
    Gap,
    /// Comes before `Returned`: the driver did not try these items, or may only have lacked them in its cache.
    Excused {
        call: CallId,
        items: Vec<u32>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub name: String,
    pub pid: u32,
    /// RFC 3339, in UTC.
    pub started: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceSetup {
    /// Vulkan Profiles JSON, which stays readable as the tables grow.
    pub profile: String,
    pub policy: Policy,
    /// Whether the program has an extension to name objects with.
    pub can_name: bool,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Code {
    pub hash: ShaderHash,
    pub flaw: Option<Flaw>,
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
