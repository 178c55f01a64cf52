//! What a create info's flags mean, whether it comes from a game or from an archive.

use ash::vk::{GraphicsPipelineLibraryFlagsEXT as Subset, PipelineCreateFlags2KHR as Flags2};

use crate::pipeline::{Flags, State};
use crate::{Handle, LayoutSource, Pipeline, Route, values};

impl Pipeline {
    /// With no stages, libraries or state yet.
    pub fn new(route: Route, flags: Flags2, layout: Handle) -> Self {
        let has = |bit| flags.contains(Flags2::from_raw(bit));
        Self {
            route,
            stages: Vec::new(),
            libraries: Vec::new(),
            is_library: flags.contains(Flags2::LIBRARY),
            flags: Flags {
                is_indirect_bindable: has(values::PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT),
                indexes_with_64_bits: has(values::PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT),
                skips_triangles: flags.contains(Flags2::RAY_TRACING_SKIP_TRIANGLES),
                skips_boxes: flags.contains(Flags2::RAY_TRACING_SKIP_AABBS),
                allows_motion: flags.contains(Flags2::RAY_TRACING_ALLOW_MOTION_NV),
                ..Flags::default()
            },
            layout: if layout == 0 { LayoutSource::None } else { LayoutSource::Handle(layout) },
            state: State::default(),
        }
    }

    /// What a graphics create info builds itself. `given` is from its `VkGraphicsPipelineLibraryCreateInfoEXT`.
    pub fn subset(&self, given: Option<Subset>) -> Subset {
        let whole = Subset::VERTEX_INPUT_INTERFACE
            | Subset::PRE_RASTERIZATION_SHADERS
            | Subset::FRAGMENT_SHADER
            | Subset::FRAGMENT_OUTPUT_INTERFACE;
        given.unwrap_or(if self.is_library || !self.libraries.is_empty() { Subset::empty() } else { whole })
    }
}
