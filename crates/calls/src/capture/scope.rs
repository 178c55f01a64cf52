//! The facts about one create info that decide which of its pointers the driver ignores.

use ash::vk::{
    self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Subset,
    PipelineCreateFlags2KHR as Flags2,
};

use super::failure::OnFailure;
use super::state::{Attachments, DeviceState, Needs};
use super::view::View;
use crate::model::structures::*;
use crate::values;

/// Each `has_` is true only where the driver is certain to need that part.
pub struct Scope<'a> {
    pub device: &'a DeviceState,
    pub on_failure: OnFailure,
    pub is_library: bool,
    pub links_libraries: bool,
    /// The stages come from pipeline binaries, or the shader object from its binary.
    pub is_binary: bool,
    pub uses_heap: bool,
    pub needs: Needs,
    pub dynamic: &'a [Dynamic],
    pub has_subset: bool,
    pub has_vertex_input: bool,
    /// The state before rasterization.
    pub has_geometry: bool,
    pub has_tessellation: bool,
    pub has_fragment_shader: bool,
    pub has_output: bool,
    pub has_render_pass: bool,
    pub attachments: Attachments,
}

/// What a graphics create info builds itself. `given` is from its `VkGraphicsPipelineLibraryCreateInfoEXT`.
pub fn subset(given: Option<u32>, is_or_links_library: bool) -> Subset {
    let whole = Subset::VERTEX_INPUT_INTERFACE
        | Subset::PRE_RASTERIZATION_SHADERS
        | Subset::FRAGMENT_SHADER
        | Subset::FRAGMENT_OUTPUT_INTERFACE;
    given.map_or(if is_or_links_library { Subset::empty() } else { whole }, Subset::from_raw)
}

/// # Safety
/// The driver does not ignore the owner's `pStages`.
pub unsafe fn has_stage(owner: View, stage: vk::ShaderStageFlags) -> bool {
    // SAFETY: the caller's promise.
    unsafe { owner.parts("pStages") }.any(|it| it.number("stage") == u64::from(stage.as_raw()))
}

impl<'a> Scope<'a> {
    pub fn of(info: View, device: &'a DeviceState) -> Self {
        let mut scope = Self {
            device,
            on_failure: OnFailure::default(),
            is_library: false,
            links_libraries: false,
            is_binary: false,
            uses_heap: false,
            needs: Needs { vertex_input: true, fragments: true },
            dynamic: &[],
            has_subset: false,
            has_vertex_input: false,
            has_geometry: false,
            has_tessellation: false,
            has_fragment_shader: false,
            has_output: false,
            has_render_pass: false,
            attachments: Attachments::default(),
        };
        if *info.definition == VkShaderCreateInfoEXT {
            scope.read_shader_object(info);
        } else if info.definition.has("layout") {
            scope.read_pipeline(info);
        }
        if *info.definition == VkGraphicsPipelineCreateInfo {
            scope.read_graphics(info);
        }
        scope
    }

    fn read_shader_object(&mut self, info: View) {
        let flags = info.number("flags");
        self.is_binary = info.number("codeType") != vk::ShaderCodeTypeEXT::SPIRV.as_raw() as u64;
        self.uses_heap = flags & values::SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT != 0;
        // The result is that of the first shader without a handle.
        self.on_failure.ends_the_call = true;
        self.on_failure.is_linked = flags & u64::from(vk::ShaderCreateFlagsEXT::LINK_STAGE.as_raw()) != 0;
    }

    fn read_pipeline(&mut self, info: View) {
        let flags =
            Flags2::from_raw(info.chained(&VkPipelineCreateFlags2CreateInfo).unwrap_or(info).number("flags"));
        self.is_library = flags.contains(Flags2::LIBRARY);
        self.is_binary = info.chained(&VkPipelineBinaryInfoKHR).is_some_and(|it| it.is_set("binaryCount"));
        self.on_failure.ends_the_call = flags.contains(Flags2::EARLY_RETURN_ON_FAILURE);
        self.on_failure.may_need_compiling = flags.contains(Flags2::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
    }

    /// The members are read in an order in which each fact makes the next pointer safe to follow.
    fn read_graphics(&mut self, info: View) {
        // SAFETY: the list of libraries is never ignored.
        let linked =
            info.chained(&VkPipelineLibraryCreateInfoKHR).map(|it| unsafe { it.items::<u64>("pLibraries") });
        for library in linked.unwrap_or_default().iter().map(|it| self.device.needs(*it)) {
            self.links_libraries = true;
            self.needs.vertex_input &= library.vertex_input;
            self.needs.fragments &= library.fragments;
        }
        let part = info.chained(&VkGraphicsPipelineLibraryCreateInfoEXT).map(|it| it.number("flags") as u32);
        let subset = subset(part, self.is_library || self.links_libraries);
        self.has_subset = !subset.is_empty();
        self.has_geometry = subset.contains(Subset::PRE_RASTERIZATION_SHADERS);
        // SAFETY: each pointer is followed under the condition that `ignored` has for it.
        unsafe {
            if self.has_subset
                && let Some(dynamic) = info.parts("pDynamicState").next()
            {
                self.dynamic = dynamic.items("pDynamicStates");
            }
            if self.has_geometry {
                self.needs.vertex_input &= has_stage(info, vk::ShaderStageFlags::VERTEX);
                self.has_tessellation = has_stage(info, vk::ShaderStageFlags::TESSELLATION_CONTROL);
            }
            if self.has_geometry && !self.is_dynamic(Dynamic::RASTERIZER_DISCARD_ENABLE) {
                self.needs.fragments &=
                    !info.parts("pRasterizationState").any(|it| it.is_set("rasterizerDiscardEnable"));
            }
        }
        self.has_vertex_input = subset.contains(Subset::VERTEX_INPUT_INTERFACE) && self.needs.vertex_input;
        self.has_fragment_shader = subset.contains(Subset::FRAGMENT_SHADER) && self.needs.fragments;
        self.has_output = subset.contains(Subset::FRAGMENT_OUTPUT_INTERFACE) && self.needs.fragments;
        self.has_render_pass = info.is_set("renderPass");
        self.attachments = self.attachments(info);
    }

    fn attachments(&self, info: View) -> Attachments {
        if self.has_render_pass {
            return self.device.attachments(info.number("renderPass"), info.number("subpass"));
        } else if !self.has_output {
            // Without the formats, a fragment shader's library must be ready for depth and stencil.
            return Attachments { has_color: false, has_depth_or_stencil: true };
        }
        info.chained(&VkPipelineRenderingCreateInfo).map_or_else(Attachments::default, |it| Attachments {
            // SAFETY: the formats are needed for the output of dynamic rendering.
            has_color: unsafe { it.items::<u32>("pColorAttachmentFormats") }
                .iter()
                .any(|format| *format != 0),
            has_depth_or_stencil: it.is_set("depthAttachmentFormat") || it.is_set("stencilAttachmentFormat"),
        })
    }

    pub fn has_shaders(&self) -> bool {
        self.has_geometry || self.has_fragment_shader
    }

    pub fn is_dynamic(&self, state: Dynamic) -> bool {
        self.dynamic.contains(&state)
    }

    pub fn are_dynamic(&self, states: &[Dynamic]) -> bool {
        states.iter().all(|state| self.is_dynamic(*state))
    }
}
