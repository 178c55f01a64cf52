//! The fixed-function state that rules read. What is dynamic, or in another library, is `None` or `false`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ColorTarget, InputAttachment, Unknown, format_name};
use crate::StageKind;

/// Part of the journal's version 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub location: u32,
    /// A `VkFormat`.
    pub format: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub attributes: Option<Vec<Attribute>>,
    pub unknown_in_vertex_input: Unknown,
    /// A `VkPrimitiveTopology`. A dynamic one keeps its class, unless the device lifts that.
    pub topology: Option<i32>,
    pub is_topology_dynamic: bool,
    pub discards: bool,
    pub stream: Option<u32>,
    pub has_several_viewports: bool,
    /// The view mask of the subpass or of dynamic rendering.
    pub view_mask: u32,
    pub has_render_pass: Option<bool>,
    /// The color is resolved to an Android hardware buffer's own format.
    pub has_external_format: bool,
    pub unknown_before_fragments: Unknown,
    pub fragment: FragmentState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FragmentState {
    /// With dynamic rendering: the first input attachment index that has no attachment.
    pub input_attachment_limit: Option<u32>,
    /// The input attachments are known only where the render pass is.
    pub input_attachments: Option<Vec<InputAttachment>>,
    pub colors: Vec<ColorTarget>,
    pub has_fragment_region: bool,
    pub shades_only_some_samples: bool,
    pub has_alpha_to_coverage: bool,
    /// Alpha to coverage is static, and off.
    pub lacks_alpha_to_coverage: bool,
    pub has_sample_locations: bool,
    pub orders_depth_or_stencil_access: bool,
    pub writes_depth: bool,
    pub writes_stencil: bool,
    pub unknown: Unknown,
}

impl State {
    /// The state of two libraries together.
    pub fn joined(self, other: &Self) -> Self {
        Self {
            attributes: self.attributes.or_else(|| other.attributes.clone()),
            unknown_in_vertex_input: self.unknown_in_vertex_input.or(other.unknown_in_vertex_input),
            topology: self.topology.or(other.topology),
            is_topology_dynamic: self.is_topology_dynamic || other.is_topology_dynamic,
            discards: self.discards || other.discards,
            stream: self.stream.or(other.stream),
            has_several_viewports: self.has_several_viewports || other.has_several_viewports,
            view_mask: self.view_mask | other.view_mask,
            has_render_pass: self.has_render_pass.or(other.has_render_pass),
            has_external_format: self.has_external_format || other.has_external_format,
            unknown_before_fragments: self.unknown_before_fragments.or(other.unknown_before_fragments),
            fragment: self.fragment.joined(&other.fragment),
        }
    }

    pub fn shown_topology(&self) -> Option<String> {
        let dynamic = if self.is_topology_dynamic { ", dynamic within its class" } else { "" };
        self.topology.map(|it| format!("topology {:?}{dynamic}", ash::vk::PrimitiveTopology::from_raw(it)))
    }

    /// Without what only other stages are held against, so that more pipelines share a verdict.
    pub fn for_stage(&self, kind: StageKind) -> Self {
        if kind == StageKind::FRAGMENT {
            let Self { view_mask, has_render_pass, has_external_format, .. } = *self;
            return Self {
                view_mask,
                has_render_pass,
                has_external_format,
                fragment: self.fragment.clone(),
                ..Self::default()
            };
        }
        let attributes = self.attributes.clone().filter(|_| kind == StageKind::VERTEX);
        Self { attributes, fragment: FragmentState::default(), ..*self }
    }
}

impl FragmentState {
    /// Whether the state lets a shader ask for early tests, and gives the same result with them.
    pub fn allows_early_tests(&self) -> bool {
        self.lacks_alpha_to_coverage && !self.orders_depth_or_stencil_access
    }
    fn joined(self, other: &Self) -> Self {
        Self {
            // One library has the count of color attachments, and another may lift it.
            input_attachment_limit: self.input_attachment_limit.max(other.input_attachment_limit),
            input_attachments: self.input_attachments.or_else(|| other.input_attachments.clone()),
            colors: if self.colors.is_empty() { other.colors.clone() } else { self.colors },
            has_fragment_region: self.has_fragment_region || other.has_fragment_region,
            shades_only_some_samples: self.shades_only_some_samples || other.shades_only_some_samples,
            has_alpha_to_coverage: self.has_alpha_to_coverage || other.has_alpha_to_coverage,
            lacks_alpha_to_coverage: self.lacks_alpha_to_coverage || other.lacks_alpha_to_coverage,
            has_sample_locations: self.has_sample_locations || other.has_sample_locations,
            orders_depth_or_stencil_access: self.orders_depth_or_stencil_access
                || other.orders_depth_or_stencil_access,
            writes_depth: self.writes_depth || other.writes_depth,
            writes_stencil: self.writes_stencil || other.writes_stencil,
            unknown: self.unknown.or(other.unknown),
        }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "vertex attribute at location {}: {}", self.location, format_name(self.format))
    }
}
