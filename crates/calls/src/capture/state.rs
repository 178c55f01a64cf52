//! A graphics pipeline's fixed-function state. A pointer is followed only where the driver is
//! certain to need it: anywhere else it may be garbage.

use ash::vk::{self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Subset, Handle};

use super::Needs;
use super::raw;
use crate::pipeline::{Attribute, State};

/// `subset` is what this create info builds, and `needs` what its stages and its libraries leave a use for.
///
/// # Safety
/// Valid usage.
pub unsafe fn read(
    info: &vk::GraphicsPipelineCreateInfo,
    subset: Subset,
    needs: Needs,
    topology_keeps_class: bool,
) -> State {
    // SAFETY: valid usage, and each part is read only for the subset that needs it.
    unsafe {
        let dynamic = if subset.is_empty() { None } else { info.p_dynamic_state.as_ref() };
        let dynamic = dynamic.map_or(&[][..], |it| raw::items(it.p_dynamic_states, it.dynamic_state_count));
        let rendering = raw::find(info.p_next).filter(|_| info.render_pass.is_null());
        let mut reader = Reader { info, dynamic, rendering, state: State::default() };

        if subset.contains(Subset::VERTEX_INPUT_INTERFACE) && needs.vertex_input {
            reader.vertex_input(topology_keeps_class);
        }
        if subset.contains(Subset::PRE_RASTERIZATION_SHADERS) {
            reader.rasterization();
        }
        // With a dynamic discard the fragment state is needed. With a static one it is ignored.
        if needs.fragments && !reader.state.discards {
            let has_fragment_shader = subset.contains(Subset::FRAGMENT_SHADER);
            reader.state.has_render_pass = has_fragment_shader.then_some(!info.render_pass.is_null());
            if subset.contains(Subset::FRAGMENT_OUTPUT_INTERFACE) {
                reader.output();
                // Only the formats say that there is a depth or stencil attachment.
                if has_fragment_shader {
                    reader.depth_and_stencil();
                }
            }
            if raw::find::<vk::RenderingInputAttachmentIndexInfoKHR>(info.p_next).is_some() {
                reader.state.remap_input_attachments();
            }
        }
        reader.state
    }
}

pub fn has_vertex_stage(stages: &[vk::PipelineShaderStageCreateInfo]) -> bool {
    stages.iter().any(|it| it.stage == vk::ShaderStageFlags::VERTEX)
}

/// # Safety
/// `input` is null or valid.
pub unsafe fn attributes(input: *const vk::PipelineVertexInputStateCreateInfo) -> Option<Vec<Attribute>> {
    // SAFETY: the caller's promise.
    let all = unsafe {
        let input = input.as_ref()?;
        raw::items(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count)
    };
    Some(all.iter().map(|it| Attribute { location: it.location, format: it.format.as_raw() }).collect())
}

struct Reader<'a> {
    info: &'a vk::GraphicsPipelineCreateInfo<'a>,
    dynamic: &'a [Dynamic],
    rendering: Option<&'a vk::PipelineRenderingCreateInfo<'a>>,
    state: State,
}

impl<'a> Reader<'a> {
    fn is_static(&self, state: Dynamic) -> bool {
        !self.dynamic.contains(&state)
    }

    /// A struct is ignored once all its states are dynamic, so one static state proves it valid.
    ///
    /// # Safety
    /// The pipeline needs the struct, and `states` are among those that it holds.
    unsafe fn with_any_static<T>(&self, pointer: *const T, states: &[Dynamic]) -> Option<&'a T> {
        states.iter().find(|state| self.is_static(**state))?;
        // SAFETY: the caller's promise.
        unsafe { pointer.as_ref() }
    }

    /// # Safety
    /// The pipeline needs vertex input state.
    unsafe fn vertex_input(&mut self, topology_keeps_class: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.is_static(Dynamic::VERTEX_INPUT_EXT) {
                self.state.attributes = attributes(self.info.p_vertex_input_state);
            }
            let states = [Dynamic::PRIMITIVE_TOPOLOGY, Dynamic::PRIMITIVE_RESTART_ENABLE];
            if topology_keeps_class || states.iter().any(|it| self.is_static(*it)) {
                self.state.topology =
                    self.info.p_input_assembly_state.as_ref().map(|it| it.topology.as_raw());
            }
        }
        self.state.is_topology_dynamic = !self.is_static(Dynamic::PRIMITIVE_TOPOLOGY);
    }

    /// # Safety
    /// The pipeline needs pre-rasterization state.
    unsafe fn rasterization(&mut self) {
        self.state.has_views = self.rendering.is_some_and(|it| it.view_mask != 0);
        // SAFETY: the caller's promise, and the viewports are read only where something is rasterized.
        unsafe {
            let states = [Dynamic::RASTERIZER_DISCARD_ENABLE, Dynamic::DEPTH_CLAMP_ENABLE_EXT];
            if let Some(rasterization) = self.with_any_static(self.info.p_rasterization_state, &states) {
                self.state.discards =
                    self.is_static(states[0]) && rasterization.rasterizer_discard_enable != vk::FALSE;
                let chosen =
                    raw::find::<vk::PipelineRasterizationStateStreamCreateInfoEXT>(rasterization.p_next);
                self.state.stream = self
                    .is_static(Dynamic::RASTERIZATION_STREAM_EXT)
                    .then(|| chosen.map_or(0, |it| it.rasterization_stream));
            }
            if !self.state.discards {
                let viewports =
                    self.with_any_static(self.info.p_viewport_state, &[Dynamic::VIEWPORT_WITH_COUNT]);
                self.state.has_several_viewports = viewports.is_some_and(|it| it.viewport_count > 1);
            }
        }
    }

    /// # Safety
    /// The pipeline needs fragment output state.
    unsafe fn output(&mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.info.render_pass.is_null() {
                self.state.input_attachment_limit =
                    Some(self.rendering.map_or(0, |it| it.color_attachment_count));
                self.state.has_external_format = raw::find::<vk::ExternalFormatANDROID>(self.info.p_next)
                    .is_some_and(|it| it.external_format != 0);
            }
            if let Some(samples) =
                self.with_any_static(self.info.p_multisample_state, &[Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT])
            {
                let locations = raw::find::<vk::PipelineSampleLocationsStateCreateInfoEXT>(samples.p_next);
                self.state.has_alpha_to_coverage = samples.alpha_to_coverage_enable != vk::FALSE;
                self.state.shades_only_some_samples =
                    samples.sample_shading_enable != vk::FALSE && samples.min_sample_shading < 1.0;
                self.state.has_sample_locations = self.is_static(Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT)
                    && locations.is_some_and(|it| it.sample_locations_enable != vk::FALSE);
            }
        }
    }

    /// # Safety
    /// The pipeline needs fragment shader and fragment output state.
    unsafe fn depth_and_stencil(&mut self) {
        let formats = self.rendering.map(|it| [it.depth_attachment_format, it.stencil_attachment_format]);
        if formats.is_none_or(|formats| formats == [vk::Format::UNDEFINED; 2]) {
            return;
        }
        let states = [Dynamic::DEPTH_WRITE_ENABLE, Dynamic::STENCIL_OP];
        // SAFETY: the caller's promise, and there is such an attachment.
        if let Some(tests) = unsafe { self.with_any_static(self.info.p_depth_stencil_state, &states) } {
            use vk::PipelineDepthStencilStateCreateFlags as Flags;
            let ordered = Flags::RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_EXT
                | Flags::RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_EXT;
            self.state.orders_depth_or_stencil_access = tests.flags.intersects(ordered);
            self.state.writes_depth =
                self.is_static(Dynamic::DEPTH_WRITE_ENABLE) && tests.depth_write_enable != vk::FALSE;
            self.state.writes_stencil = self.is_static(Dynamic::STENCIL_WRITE_MASK)
                && tests.front.write_mask | tests.back.write_mask != 0;
        }
    }
}
