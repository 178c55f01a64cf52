//! What a pipeline puts around one of its stages. `Display` gives each part as a finding shows it.

mod attachments;
mod graph;
mod heap;
mod layout;
mod state;

use crate::Device;
use crate::device::Feature;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Stage, StageKind};
pub use attachments::{Blend, BlendReads, ColorTarget, InputAttachment};
pub use graph::{Graph, GraphResource, Tensor};
pub use heap::{Heap, Mapping, MappingSource};
pub use layout::{Binding, Layout, PushRange, SetLayout};
pub use state::{Attribute, FragmentState, State};

/// The `sType` of a structure that is newer than our tables. It may allow what our rules forbid.
pub type Unknown = Option<i32>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The `VkShaderStageFlags` of the stages that are linked together.
    pub stages: u32,
    /// The stage whose outputs are this one's inputs, where its code is known.
    pub previous: Option<Arc<Stage>>,
    pub flags: Flags,
    /// `None` where there is none to check against.
    pub layout: Option<Arc<Layout>>,
    pub heap: Option<Arc<Heap>>,
    pub graph: Option<Arc<Graph>>,
    pub state: State,
}

impl Context {
    pub fn has(&self, kind: StageKind) -> bool {
        self.stages & kind.0 != 0
    }

    pub fn last_before_rasterization(&self) -> Option<StageKind> {
        StageKind::GRAPHICS.into_iter().rfind(|kind| *kind != StageKind::FRAGMENT && self.has(*kind))
    }
}

/// Pipelines and shader objects have other bits for these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flags {
    pub is_indirect_bindable: bool,
    pub is_indirect_bindable_nv: bool,
    pub indexes_with_64_bits: bool,
    pub skips_triangles: bool,
    pub skips_boxes: bool,
    pub allows_motion: bool,
    pub is_library: bool,
    pub is_execution_graph: bool,
    /// Whether uniform buffers, storage buffers and images are accessed robustly. `None` leaves it to the device.
    pub robustness: [Option<bool>; 3],
    /// Shader objects only.
    pub is_linked: bool,
    pub has_no_task: bool,
}

/// A `VkFormat` by its name.
pub fn format_name(format: i32) -> String {
    format!("{:?}", ash::vk::Format::from_raw(format))
}

impl Context {
    /// Copies the context, with `Stage::without_values` applied to the stage before.
    pub fn without_values(&self) -> Self {
        Self { previous: self.previous.as_ref().map(|it| it.without_values().into()), ..self.clone() }
    }
}

impl Flags {
    /// Whether uniform buffers, storage buffers and images are robust. The device decides where the stage does not.
    pub fn robustness_on(self, device: &Device) -> [bool; 3] {
        let buffers = device.has(Feature::robustBufferAccess);
        let images = device.has(Feature::robustImageAccess) || device.has(Feature::robustImageAccess2);
        [0, 1, 2].map(|at| self.robustness[at].unwrap_or([buffers, buffers, images][at]))
    }
}
