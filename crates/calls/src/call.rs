//! A call as a program makes it, with handles for the objects that it uses. Part of the journal's format.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::Packed;
use crate::{Code, version1};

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
    pub infos: Vec<CreateInfo>,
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
    CreateDataGraphPipelinesARM,
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "vk{self:?}")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CreateInfo {
    Whole(WholeInfo),
    /// A journal of version 1 holds this digest in place of the create info.
    #[serde(skip)]
    Digest(version1::Digest),
}

/// It says where its handles are and which code it holds, so that it need not be unpacked for those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WholeInfo {
    pub packed: Packed,
    /// The kind and the offset of each that is not null.
    pub handles: Vec<(ObjectKind, usize)>,
    pub code: Vec<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId {
    pub device: DeviceId,
    pub kind: ObjectKind,
    pub handle: Handle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ObjectKind {
    Module,
    Pipeline,
    Shader,
    SetLayout,
    PipelineLayout,
    Sampler,
    YcbcrConversion,
    RenderPass,
    /// The layer does not follow objects of this kind.
    Other,
}

/// The debug names that the program gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugNames {
    pub shader_name: Option<String>,
    pub pipeline_name: Option<String>,
}
