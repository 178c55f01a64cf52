//! The create info of a scene's graphics pipeline.

use std::ffi::c_void;
use std::ptr::from_ref;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset};

use super::Scene;
use crate::gpu::{Gpu, Stage};

impl Scene {
    pub(super) fn graphics(
        &self,
        gpu: &Gpu,
        stages: &[Stage],
        p_next: *const c_void,
        subset: Option<Subset>,
    ) -> ash::prelude::VkResult<vk::Pipeline> {
        let is = |name| self.has("state", name);
        let formats = self.numbers("attribute").into_iter().map(|it| vk::Format::from_raw(it.cast_signed()));
        let attributes: Vec<_> = (0..)
            .zip(formats)
            .map(|(location, format)| vk::VertexInputAttributeDescription {
                location,
                format,
                ..Default::default()
            })
            .collect();
        let buffers = [vk::VertexInputBindingDescription::default()];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_attribute_descriptions(&attributes)
            .vertex_binding_descriptions(&buffers);
        let has_patches = self.stages.iter().any(|it| it.kind == vk::ShaderStageFlags::TESSELLATION_CONTROL);
        let topology = self.number("topology").unwrap_or(if has_patches { 10 } else { 3 }).cast_signed();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::from_raw(topology));
        let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
        let viewports = 1 + u32::from(is("viewports"));
        let viewports =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(viewports).scissor_count(viewports);
        let mut stream = vk::PipelineRasterizationStateStreamCreateInfoEXT::default()
            .rasterization_stream(self.number("stream").unwrap_or(0));
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .rasterizer_discard_enable(is("discard"))
            .push_next(&mut stream);
        let mut locations = vk::PipelineSampleLocationsStateCreateInfoEXT::default()
            .sample_locations_enable(is("sample-locations"));
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let samples = samples
            .alpha_to_coverage_enable(is("alpha"))
            .sample_shading_enable(is("some-samples"))
            .push_next(&mut locations);
        let tests = vk::PipelineDepthStencilStateCreateInfo::default()
            .flags(vk::PipelineDepthStencilStateCreateFlags::from_raw(is("ordered").into()))
            .depth_write_enable(is("depth-writes"))
            .front(vk::StencilOpState::default().write_mask(is("stencil-writes").into()));

        let external =
            vk::ExternalFormatANDROID { p_next: p_next.cast_mut(), ..Default::default() }.external_format(1);
        let p_next = if is("external") { from_ref(&external).cast() } else { p_next };
        let [colors, views] = self.numbers("rendering").try_into().unwrap_or([0; 2]);
        let named: Vec<_> =
            self.numbers("colors").into_iter().map(|it| vk::Format::from_raw(it.cast_signed())).collect();
        let colors = if named.is_empty() { vec![vk::Format::R8G8B8A8_UNORM; colors as usize] } else { named };
        let (depth, blending) = (vk::Format::D32_SFLOAT_S8_UINT, self.blending(colors.len()));
        let moved = self.numbers("locations");
        let locations = vk::RenderingAttachmentLocationInfoKHR { p_next, ..Default::default() }
            .color_attachment_locations(&moved);
        let p_next = if moved.is_empty() { p_next } else { from_ref(&locations).cast() };
        let rendering = vk::PipelineRenderingCreateInfo { p_next, ..Default::default() }
            .color_attachment_formats(&colors)
            .view_mask(views);
        let rendering = rendering.depth_attachment_format(depth).stencil_attachment_format(depth);
        let p_next = if self.number("rendering").is_some() { from_ref(&rendering).cast() } else { p_next };
        // As the specification has it, the mapping is part of the fragment shader's state and not of the output's.
        let indices = [1];
        let mapping = vk::RenderingInputAttachmentIndexInfoKHR { p_next, ..Default::default() }
            .color_attachment_input_indices(&indices);
        let is_remapped = is("remapped") && subset.is_none_or(|it| it == Subset::FRAGMENT_SHADER);
        let p_next = if is_remapped { from_ref(&mapping).cast() } else { p_next };
        use vk::DynamicState as Dynamic;
        let optional = [
            ("dynamic-topology", Dynamic::PRIMITIVE_TOPOLOGY),
            ("dynamic-restart", Dynamic::PRIMITIVE_RESTART_ENABLE),
            ("dynamic-mask", Dynamic::COLOR_WRITE_MASK_EXT),
            ("dynamic-blend", Dynamic::COLOR_BLEND_ENABLE_EXT),
        ];
        let dynamic = optional.into_iter().filter(|it| is(it.0)).map(|it| it.1);
        let dynamic: Vec<_> = dynamic.chain([Dynamic::VIEWPORT, Dynamic::SCISSOR]).collect();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let part = vk::GraphicsPipelineLibraryCreateInfoEXT { p_next, ..Default::default() }
            .flags(subset.unwrap_or_default());
        gpu.graphics_with(stages, |info| {
            (info.p_vertex_input_state, info.p_input_assembly_state) = (from_ref(&input).cast(), &assembly);
            (info.p_tessellation_state, info.p_dynamic_state) = (&patches, from_ref(&dynamic).cast());
            (info.p_viewport_state, info.p_rasterization_state) =
                (&viewports, from_ref(&rasterization).cast());
            (info.p_multisample_state, info.p_depth_stencil_state, info.p_next) =
                (from_ref(&samples).cast(), &tests, p_next);
            info.p_color_blend_state = blending.as_ptr().cast();
            info.render_pass = if self.number("rendering").is_some() {
                vk::RenderPass::null()
            } else {
                self.render_pass(gpu)
            };
            if subset.is_some() {
                (info.flags, info.p_next) = (vk::PipelineCreateFlags::LIBRARY_KHR, from_ref(&part).cast());
            }
        })
    }
}
