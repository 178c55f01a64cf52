//! What a pipeline puts around one of its stages.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Stage, StageKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The `VkShaderStageFlags` of the stages that are linked together.
    pub stages: u32,
    /// The stage whose outputs are this one's inputs, where its code is known.
    pub previous: Option<Arc<Stage>>,
    pub flags: Flags,
    /// `None` where there is none to check against.
    pub layout: Option<Layout>,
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
    pub indexes_with_64_bits: bool,
    pub skips_triangles: bool,
    pub skips_boxes: bool,
    pub allows_motion: bool,
    /// Shader objects only.
    pub is_linked: bool,
    pub has_no_task: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// `None` for a set that is not known. One that is left open has no bindings.
    pub sets: Vec<Option<Arc<[Binding]>>>,
    pub push_ranges: Vec<PushRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub number: u32,
    /// A `VkDescriptorType`.
    pub kind: i32,
    pub count: u32,
    pub stages: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PushRange {
    pub stages: u32,
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub location: u32,
    /// A `VkFormat`.
    pub format: i32,
}

/// The fixed-function state that rules read. What is dynamic, or in another library, is `None` or `false`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub attributes: Option<Vec<Attribute>>,
    /// A `VkPrimitiveTopology`. A dynamic one keeps its class, unless the device lifts that.
    pub topology: Option<i32>,
    pub is_topology_dynamic: bool,
    pub discards: bool,
    pub stream: Option<u32>,
    pub has_several_viewports: bool,
    /// With dynamic rendering.
    pub has_views: bool,
    pub has_render_pass: Option<bool>,
    /// With dynamic rendering: the first input attachment index that has no attachment.
    pub input_attachment_limit: Option<u32>,
    pub has_external_format: bool,
    pub shades_only_some_samples: bool,
    pub has_alpha_to_coverage: bool,
    pub has_sample_locations: bool,
    pub orders_depth_or_stencil_access: bool,
    pub writes_depth: bool,
    pub writes_stencil: bool,
}

impl State {
    /// Any index may then have an attachment.
    pub fn remap_input_attachments(&mut self) {
        self.input_attachment_limit = Some(u32::MAX);
    }

    /// The state of two libraries together.
    pub fn joined(self, other: &Self) -> Self {
        Self {
            attributes: self.attributes.or_else(|| other.attributes.clone()),
            topology: self.topology.or(other.topology),
            is_topology_dynamic: self.is_topology_dynamic || other.is_topology_dynamic,
            discards: self.discards || other.discards,
            stream: self.stream.or(other.stream),
            has_several_viewports: self.has_several_viewports || other.has_several_viewports,
            has_views: self.has_views || other.has_views,
            has_render_pass: self.has_render_pass.or(other.has_render_pass),
            // One library has the count of color attachments, and another may lift it.
            input_attachment_limit: self.input_attachment_limit.max(other.input_attachment_limit),
            has_external_format: self.has_external_format || other.has_external_format,
            shades_only_some_samples: self.shades_only_some_samples || other.shades_only_some_samples,
            has_alpha_to_coverage: self.has_alpha_to_coverage || other.has_alpha_to_coverage,
            has_sample_locations: self.has_sample_locations || other.has_sample_locations,
            orders_depth_or_stencil_access: self.orders_depth_or_stencil_access
                || other.orders_depth_or_stencil_access,
            writes_depth: self.writes_depth || other.writes_depth,
            writes_stencil: self.writes_stencil || other.writes_stencil,
        }
    }
}
