//! When the driver ignores a pointer or a handle, which may then be garbage.
//!
//! A member without a row is always read, unless the registry makes no promise for it: then it never is.
//! A structure that may be null because all its state is dynamic is not ignored: where it is given, it is valid.

use ash::vk::{self, DynamicState as D};

use super::scope::has_stage;
use super::{Scope, View};
use crate::model::structures::*;
use crate::model::{Definition, Member};
use crate::values;

/// A member's position in a create info.
pub struct Place<'a> {
    pub scope: &'a Scope<'a>,
    pub owner: View,
    /// The structure in whose chain the owner is.
    pub head: Option<View>,
}

pub type IsIgnored = fn(&Place) -> bool;

const ALWAYS: IsIgnored = |_| true;
const WITH_BINARY: IsIgnored = |it| it.scope.is_binary;
const WITHOUT_LAYOUT: IsIgnored = |it| it.scope.is_binary || it.scope.uses_heap;
const WITHOUT_RENDERING_OUTPUT: IsIgnored = |it| it.scope.has_render_pass || !it.scope.has_output;
const WITHOUT_RENDERING_INPUT: IsIgnored = |it| it.scope.has_render_pass || !it.scope.has_fragment_shader;
const DEPTH_CLAMP_RANGE: D = D::from_raw(values::DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT as i32);

#[rustfmt::skip]
static ROWS: &[(&Definition, &str, IsIgnored)] = &[
    (&VkGraphicsPipelineCreateInfo, "pStages", |it| !it.scope.has_shaders()),
    (&VkGraphicsPipelineCreateInfo, "pVertexInputState", |it| vertex_input(it.scope)),
    (&VkGraphicsPipelineCreateInfo, "pInputAssemblyState", |it| !it.scope.has_vertex_input),
    (&VkGraphicsPipelineCreateInfo, "pTessellationState", |it| !it.scope.has_tessellation),
    (&VkGraphicsPipelineCreateInfo, "pViewportState", |it| !it.scope.has_geometry || !it.scope.needs.fragments),
    (&VkGraphicsPipelineCreateInfo, "pRasterizationState", |it| !it.scope.has_geometry),
    // Only this structure can tell the driver of sample shading in a fragment shader's library.
    (&VkGraphicsPipelineCreateInfo, "pMultisampleState", |it| !it.scope.has_output && !it.scope.has_fragment_shader),
    (&VkGraphicsPipelineCreateInfo, "pDepthStencilState", |it| !it.scope.has_fragment_shader || !it.scope.attachments.has_depth_or_stencil),
    (&VkGraphicsPipelineCreateInfo, "pColorBlendState", |it| !it.scope.has_output || !it.scope.attachments.has_color),
    (&VkGraphicsPipelineCreateInfo, "pDynamicState", |it| !it.scope.has_subset),
    (&VkGraphicsPipelineCreateInfo, "layout", |it| !it.scope.has_shaders() && !it.scope.links_libraries),
    (&VkGraphicsPipelineCreateInfo, "renderPass", |it| !it.scope.has_shaders() && !it.scope.has_output),

    // A base pipeline is only a hint, and a binary means nothing to another driver.
    (&VkPipelineBinaryInfoKHR, "pPipelineBinaries", ALWAYS),
    (&VkGraphicsPipelineCreateInfo, "basePipelineHandle", ALWAYS),
    (&VkComputePipelineCreateInfo, "basePipelineHandle", ALWAYS),
    (&VkRayTracingPipelineCreateInfoKHR, "basePipelineHandle", ALWAYS),
    (&VkRayTracingPipelineCreateInfoNV, "basePipelineHandle", ALWAYS),

    (&VkPipelineViewportStateCreateInfo, "pViewports", |it| it.scope.is_dynamic(D::VIEWPORT) || it.scope.is_dynamic(D::VIEWPORT_WITH_COUNT)),
    (&VkPipelineViewportStateCreateInfo, "pScissors", |it| it.scope.is_dynamic(D::SCISSOR) || it.scope.is_dynamic(D::SCISSOR_WITH_COUNT)),
    (&VkPipelineViewportWScalingStateCreateInfoNV, "pViewportWScalings",
        |it| it.is_dynamic_or_off(D::VIEWPORT_W_SCALING_NV, "viewportWScalingEnable", D::VIEWPORT_W_SCALING_ENABLE_NV)),
    (&VkPipelineViewportShadingRateImageStateCreateInfoNV, "pShadingRatePalettes",
        |it| it.is_dynamic_or_off(D::VIEWPORT_SHADING_RATE_PALETTE_NV, "shadingRateImageEnable", D::SHADING_RATE_IMAGE_ENABLE_NV)),
    (&VkPipelineViewportSwizzleStateCreateInfoNV, "pViewportSwizzles", |it| it.scope.is_dynamic(D::VIEWPORT_SWIZZLE_NV)),
    (&VkPipelineViewportExclusiveScissorStateCreateInfoNV, "pExclusiveScissors", |it| it.scope.is_dynamic(D::EXCLUSIVE_SCISSOR_NV)),
    (&VkPipelineViewportCoarseSampleOrderStateCreateInfoNV, "pCustomSampleOrders", |it| it.scope.is_dynamic(D::VIEWPORT_COARSE_SAMPLE_ORDER_NV)),
    // The range holds only in the mode that is not 0.
    (&VkPipelineViewportDepthClampControlCreateInfoEXT, "pDepthClampRange",
        |it| it.is_dynamic_or_off(DEPTH_CLAMP_RANGE, "depthClampMode", DEPTH_CLAMP_RANGE)),
    (&VkPipelineDiscardRectangleStateCreateInfoEXT, "pDiscardRectangles", |it| !it.scope.has_geometry || it.scope.is_dynamic(D::DISCARD_RECTANGLE_EXT)),

    (&VkPipelineMultisampleStateCreateInfo, "pSampleMask", |it| it.scope.is_dynamic(D::SAMPLE_MASK_EXT)),
    (&VkPipelineSampleLocationsStateCreateInfoEXT, "sampleLocationsInfo",
        |it| it.is_dynamic_or_off(D::SAMPLE_LOCATIONS_EXT, "sampleLocationsEnable", D::SAMPLE_LOCATIONS_ENABLE_EXT)),
    (&VkPipelineCoverageModulationStateCreateInfoNV, "pCoverageModulationTable",
        |it| it.is_dynamic_or_off(D::COVERAGE_MODULATION_TABLE_NV, "coverageModulationTableEnable", D::COVERAGE_MODULATION_TABLE_ENABLE_NV)),
    (&VkPipelineColorBlendStateCreateInfo, "pAttachments",
        |it| it.scope.are_dynamic(&[D::COLOR_BLEND_ENABLE_EXT, D::COLOR_BLEND_EQUATION_EXT, D::COLOR_WRITE_MASK_EXT])),
    (&VkPipelineColorWriteCreateInfoEXT, "pColorWriteEnables", |it| it.scope.is_dynamic(D::COLOR_WRITE_ENABLE_EXT)),

    (&VkPipelineRenderingCreateInfo, "pColorAttachmentFormats", WITHOUT_RENDERING_OUTPUT),
    (&VkCustomResolveCreateInfoEXT, "pColorAttachmentFormats", WITHOUT_RENDERING_OUTPUT),
    (&VkAttachmentSampleCountInfoAMD, "pColorAttachmentSamples", WITHOUT_RENDERING_OUTPUT),
    (&VkRenderingAttachmentLocationInfo, "pColorAttachmentLocations", WITHOUT_RENDERING_OUTPUT),
    (&VkRenderingInputAttachmentIndexInfo, "pColorAttachmentInputIndices", WITHOUT_RENDERING_INPUT),
    (&VkRenderingInputAttachmentIndexInfo, "pDepthInputAttachmentIndex", WITHOUT_RENDERING_INPUT),
    (&VkRenderingInputAttachmentIndexInfo, "pStencilInputAttachmentIndex", WITHOUT_RENDERING_INPUT),

    (&VkGraphicsPipelineShaderGroupsCreateInfoNV, "pGroups", |it| !it.scope.has_shaders()),
    (&VkGraphicsShaderGroupCreateInfoNV, "pVertexInputState", |it| vertex_input(it.scope) || !it.group_has(vk::ShaderStageFlags::VERTEX)),
    (&VkGraphicsShaderGroupCreateInfoNV, "pTessellationState",
        |it| !it.group_has(vk::ShaderStageFlags::TESSELLATION_CONTROL)),

    (&VkPipelineShaderStageCreateInfo, "module", WITH_BINARY),
    (&VkPipelineShaderStageCreateInfo, "pName", WITH_BINARY),
    (&VkPipelineShaderStageCreateInfo, "pSpecializationInfo", WITH_BINARY),
    (&VkPipelineShaderStageCreateInfo, "pNext", WITH_BINARY),
    (&VkShaderDescriptorSetAndBindingMappingInfoEXT, "pMappings", WITH_BINARY),
    (&VkShaderModuleCreateInfo, "pCode", |it| it.head.is_some_and(has_other_code)),

    (&VkShaderCreateInfoEXT, "pCode", WITH_BINARY),
    (&VkShaderCreateInfoEXT, "pName", WITH_BINARY),
    (&VkShaderCreateInfoEXT, "pSpecializationInfo", WITH_BINARY),
    (&VkShaderCreateInfoEXT, "pSetLayouts", WITHOUT_LAYOUT),
    (&VkShaderCreateInfoEXT, "pPushConstantRanges", WITHOUT_LAYOUT),

    (&VkDescriptorSetLayoutBinding, "pImmutableSamplers", |it| !takes_samplers(it.owner)),
];

fn vertex_input(scope: &Scope) -> bool {
    !scope.has_vertex_input || scope.is_dynamic(D::VERTEX_INPUT_EXT)
}

/// A stage with a module or an identifier does not use its inline code.
fn has_other_code(head: View) -> bool {
    let identifier = head.chained(&VkPipelineShaderStageModuleIdentifierCreateInfoEXT);
    head.definition.has("module") && head.is_set("module")
        || identifier.is_some_and(|it| it.is_set("identifierSize"))
}

fn takes_samplers(binding: View) -> bool {
    let kind = vk::DescriptorType::from_raw(binding.number("descriptorType") as i32);
    [vk::DescriptorType::SAMPLER, vk::DescriptorType::COMBINED_IMAGE_SAMPLER].contains(&kind)
}

impl Place<'_> {
    /// Whether the state is dynamic, or the owner's `switch` is off and no command can turn it on.
    fn is_dynamic_or_off(&self, state: D, switch: &str, switch_state: D) -> bool {
        self.scope.is_dynamic(state) || !self.owner.is_set(switch) && !self.scope.is_dynamic(switch_state)
    }

    fn group_has(&self, stage: vk::ShaderStageFlags) -> bool {
        // SAFETY: a shader group that is read has its stages.
        unsafe { has_stage(self.owner, stage) }
    }
}

/// `None` for one that is always read.
pub fn member(owner: &Definition, member: &Member) -> Option<IsIgnored> {
    row(owner, member.name).or(member.is_conditional.then_some(ALWAYS))
}

pub fn chain(owner: &Definition) -> Option<IsIgnored> {
    row(owner, "pNext")
}

fn row(owner: &Definition, member: &str) -> Option<IsIgnored> {
    ROWS.iter().find(|row| row.0 == owner && row.1 == member).map(|row| row.2)
}

/// The rows of the table, for its tests.
pub fn members_that_may_be_ignored() -> impl Iterator<Item = (&'static Definition, &'static str)> {
    ROWS.iter().map(|row| (row.0, row.1))
}
