//! The features that state needs. The registry has these only as the specification's prose.

use ash::vk::{
    self, BlendFactor, DescriptorBindingFlags as Binding, DescriptorType, PipelineCreateFlags as Flags,
    PrimitiveTopology as Topology,
};
use spvguard_calls::device::Feature::{self, *};
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Definition, Structure};

/// Their structures may be given with all their features off.
pub const NEED_NO_FEATURE: [&str; 5] = [
    "VK_EXT_descriptor_indexing",
    "VK_EXT_line_rasterization",
    "VK_EXT_provoking_vertex",
    "VK_KHR_line_rasterization",
    "VK_KHR_multiview",
];

type Test = fn(&Structure) -> bool;
const ALWAYS: Test = |_| true;

#[rustfmt::skip]
static ROWS: &[(&Definition, Feature, Test)] = &[
    (&VkPipelineInputAssemblyStateCreateInfo, geometryShader, |it| (Topology::LINE_LIST_WITH_ADJACENCY..Topology::PATCH_LIST).contains(&topology(it))),
    (&VkPipelineInputAssemblyStateCreateInfo, tessellationShader, |it| topology(it) == Topology::PATCH_LIST),
    (&VkPipelineInputAssemblyStateCreateInfo, primitiveTopologyListRestart, |it| it.is_set("primitiveRestartEnable") && LISTS.contains(&topology(it))),
    (&VkPipelineInputAssemblyStateCreateInfo, primitiveTopologyPatchListRestart, |it| it.is_set("primitiveRestartEnable") && topology(it) == Topology::PATCH_LIST),
    (&VkVertexInputBindingDivisorDescription, vertexAttributeInstanceRateDivisor, |it| it.number("divisor") != 1),
    (&VkVertexInputBindingDivisorDescription, vertexAttributeInstanceRateZeroDivisor, |it| !it.is_set("divisor")),
    (&VkPipelineViewportStateCreateInfo, multiViewport, |it| it.number("viewportCount").max(it.number("scissorCount")) > 1),
    (&VkPipelineRasterizationStateCreateInfo, depthClamp, |it| it.is_set("depthClampEnable")),
    (&VkPipelineRasterizationStateCreateInfo, fillModeNonSolid, |it| matches!(vk::PolygonMode::from_raw(it.enumerant("polygonMode")), vk::PolygonMode::LINE | vk::PolygonMode::POINT)),
    (&VkPipelineRasterizationLineStateCreateInfo, rectangularLines, |it| line_mode(it) == vk::LineRasterizationModeKHR::RECTANGULAR),
    (&VkPipelineRasterizationLineStateCreateInfo, bresenhamLines, |it| line_mode(it) == vk::LineRasterizationModeKHR::BRESENHAM),
    (&VkPipelineRasterizationLineStateCreateInfo, smoothLines, |it| line_mode(it) == vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH),
    (&VkPipelineRasterizationLineStateCreateInfo, stippledRectangularLines, |it| it.is_set("stippledLineEnable") && line_mode(it) <= vk::LineRasterizationModeKHR::RECTANGULAR),
    (&VkPipelineRasterizationLineStateCreateInfo, stippledBresenhamLines, |it| it.is_set("stippledLineEnable") && line_mode(it) == vk::LineRasterizationModeKHR::BRESENHAM),
    (&VkPipelineRasterizationLineStateCreateInfo, stippledSmoothLines, |it| it.is_set("stippledLineEnable") && line_mode(it) == vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH),
    (&VkPipelineRasterizationProvokingVertexStateCreateInfoEXT, provokingVertexLast, |it| it.is_set("provokingVertexMode")),
    (&VkPipelineRasterizationStateStreamCreateInfoEXT, geometryStreams, ALWAYS),
    (&VkPipelineFragmentShadingRateStateCreateInfoKHR, pipelineFragmentShadingRate, |it| it.parts("fragmentSize").any(|size| size.number("width") * size.number("height") > 1)),
    (&VkPipelineMultisampleStateCreateInfo, sampleRateShading, |it| it.is_set("sampleShadingEnable")),
    (&VkPipelineMultisampleStateCreateInfo, alphaToOne, |it| it.is_set("alphaToOneEnable")),
    (&VkPipelineDepthStencilStateCreateInfo, depthBounds, |it| it.is_set("depthBoundsTestEnable")),
    (&VkPipelineColorBlendStateCreateInfo, logicOp, |it| it.is_set("logicOpEnable")),
    (&VkPipelineColorBlendStateCreateInfo, independentBlend, |it| it.list("pAttachments").is_some_and(|all| all.windows(2).any(|pair| pair[0] != pair[1]))),
    (&VkPipelineColorBlendAttachmentState, dualSrcBlend, reads_second_source),
    (&VkGraphicsPipelineCreateInfo, wideLines, |it| has_static(it, vk::DynamicState::LINE_WIDTH, |state| f32::from_bits(state.word("lineWidth")) > 1.0)),
    (&VkGraphicsPipelineCreateInfo, depthBiasClamp, |it| has_static(it, vk::DynamicState::DEPTH_BIAS, |state| state.is_set("depthBiasEnable") && state.is_set("depthBiasClamp"))),
    (&VkGraphicsPipelineCreateInfo, dynamicRendering, |it| !it.is_set("renderPass") && it.part("pRasterizationState").is_some()),
    (&VkGraphicsPipelineCreateInfo, attachmentFragmentShadingRate, |it| it.word("flags") & Flags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_KHR.as_raw() != 0),
    (&VkPipelineRenderingCreateInfo, multiview, |it| it.is_set("viewMask")),
    (&VkSubpassDescription2, multiview, |it| it.is_set("viewMask")),
    (&VkRenderPassMultiviewCreateInfo, multiview, |it| it.numbers("pViewMasks").any(|mask| mask != 0)),
    (&VkFragmentShadingRateAttachmentInfoKHR, attachmentFragmentShadingRate, |it| it.part("pFragmentShadingRateAttachment").is_some()),
    (&VkDescriptorSetLayoutBinding, inlineUniformBlock, |it| it.enumerant("descriptorType") == DescriptorType::INLINE_UNIFORM_BLOCK.as_raw()),
    (&VkDescriptorSetLayoutBindingFlagsCreateInfo, descriptorBindingPartiallyBound, |it| any_binding_has(it, Binding::PARTIALLY_BOUND)),
    (&VkDescriptorSetLayoutBindingFlagsCreateInfo, descriptorBindingVariableDescriptorCount, |it| any_binding_has(it, Binding::VARIABLE_DESCRIPTOR_COUNT)),
    (&VkDescriptorSetLayoutBindingFlagsCreateInfo, descriptorBindingUpdateUnusedWhilePending, |it| any_binding_has(it, Binding::UPDATE_UNUSED_WHILE_PENDING)),
    (&VkDescriptorSetLayoutCreateInfo, descriptorBindingUniformBufferUpdateAfterBind, |it| updates_after_bind(it, &[DescriptorType::UNIFORM_BUFFER])),
    (&VkDescriptorSetLayoutCreateInfo, descriptorBindingStorageBufferUpdateAfterBind, |it| updates_after_bind(it, &[DescriptorType::STORAGE_BUFFER])),
    (&VkDescriptorSetLayoutCreateInfo, descriptorBindingStorageImageUpdateAfterBind, |it| updates_after_bind(it, &[DescriptorType::STORAGE_IMAGE])),
    (&VkDescriptorSetLayoutCreateInfo, descriptorBindingUniformTexelBufferUpdateAfterBind, |it| updates_after_bind(it, &[DescriptorType::UNIFORM_TEXEL_BUFFER])),
    (&VkDescriptorSetLayoutCreateInfo, descriptorBindingStorageTexelBufferUpdateAfterBind, |it| updates_after_bind(it, &[DescriptorType::STORAGE_TEXEL_BUFFER])),
    (&VkDescriptorSetLayoutCreateInfo, descriptorBindingSampledImageUpdateAfterBind,
        |it| updates_after_bind(it, &[DescriptorType::SAMPLER, DescriptorType::COMBINED_IMAGE_SAMPLER, DescriptorType::SAMPLED_IMAGE])),
    (&VkSamplerCreateInfo, samplerAnisotropy, |it| it.is_set("anisotropyEnable")),
    (&VkSamplerCustomBorderColorCreateInfoEXT, customBorderColorWithoutFormat, |it| !it.is_set("format")),
    (&VkSamplerReductionModeCreateInfo, samplerFilterMinmax, |it| it.is_set("reductionMode")),
    (&VkSamplerYcbcrConversionCreateInfo, samplerYcbcrConversion, ALWAYS),
    (&VkPipelineRobustnessCreateInfo, pipelineRobustness, |it| it.values.iter().any(|value| value.number() != Some(0))),
    (&VkRayTracingPipelineCreateInfoKHR, rayTracingPipeline, ALWAYS),
];

const LISTS: [Topology; 5] = [
    Topology::POINT_LIST,
    Topology::LINE_LIST,
    Topology::TRIANGLE_LIST,
    Topology::LINE_LIST_WITH_ADJACENCY,
    Topology::TRIANGLE_LIST_WITH_ADJACENCY,
];

pub fn of(part: &Structure) -> impl Iterator<Item = Feature> {
    ROWS.iter().filter(|row| part.is(row.0) && row.2(part)).map(|row| row.1)
}

/// The second and the third extension for dynamic state have features that are named after a state each.
pub fn of_dynamic_state(name: &str) -> Option<Feature> {
    let state = name.strip_prefix("VK_DYNAMIC_STATE_")?.rsplit_once('_')?.0.replace('_', "");
    Feature::ALL.iter().copied().find(|feature| {
        let name = feature.to_string();
        name.strip_prefix("extendedDynamicState")
            .and_then(|it| it.get(1..))
            .is_some_and(|it| it.eq_ignore_ascii_case(&state))
    })
}

fn topology(assembly: &Structure) -> Topology {
    Topology::from_raw(assembly.enumerant("topology"))
}

fn line_mode(lines: &Structure) -> vk::LineRasterizationModeKHR {
    vk::LineRasterizationModeKHR::from_raw(lines.enumerant("lineRasterizationMode"))
}

fn reads_second_source(attachment: &Structure) -> bool {
    let factors =
        ["srcColorBlendFactor", "dstColorBlendFactor", "srcAlphaBlendFactor", "dstAlphaBlendFactor"];
    factors.iter().any(|it| BlendFactor::from_raw(attachment.enumerant(it)) >= BlendFactor::SRC1_COLOR)
}

/// `test` gets the rasterization state, unless that part of it is dynamic.
fn has_static(pipeline: &Structure, state: vk::DynamicState, test: Test) -> bool {
    !super::adapt::is_dynamic(pipeline, state) && pipeline.part("pRasterizationState").is_some_and(test)
}

fn any_binding_has(flags: &Structure, wanted: Binding) -> bool {
    flags.numbers("pBindingFlags").any(|it| Binding::from_raw(it as u32).contains(wanted))
}

fn updates_after_bind(layout: &Structure, kinds: &[DescriptorType]) -> bool {
    let flags = layout.chained(&VkDescriptorSetLayoutBindingFlagsCreateInfo).into_iter();
    layout.parts("pBindings").zip(flags.flat_map(|it| it.numbers("pBindingFlags"))).any(|(binding, flags)| {
        Binding::from_raw(flags as u32).contains(Binding::UPDATE_AFTER_BIND)
            && kinds.contains(&DescriptorType::from_raw(binding.enumerant("descriptorType")))
    })
}

#[cfg(test)]
mod tests {
    use spvguard_calls::model::Value;

    use super::*;
    use crate::generated::providers::VkDynamicState;

    #[test]
    fn each_feature_of_a_dynamic_state_is_found_by_its_name() {
        let mut found = Vec::from_iter(VkDynamicState.iter().filter_map(|it| of_dynamic_state(it.1)));
        found.sort();
        let is_of_one_state =
            |it: &Feature| it.to_string().strip_prefix("extendedDynamicState").is_some_and(|it| it.len() > 1);
        assert_eq!(found, Vec::from_iter(Feature::ALL.iter().copied().filter(is_of_one_state)));
    }

    #[test]
    fn a_switch_that_is_on_needs_its_feature() {
        let needed = |number| {
            let parts = ROWS.iter().map(|row| {
                let mut part = Structure::blank(row.0);
                part.values
                    .iter_mut()
                    .filter(|it| it.number().is_some())
                    .for_each(|it| *it = Value::Number(number));
                part
            });
            Vec::from_iter(parts.flat_map(|part| Vec::from_iter(of(&part))))
        };
        for feature in
            [depthClamp, fillModeNonSolid, alphaToOne, logicOp, provokingVertexLast, samplerAnisotropy]
        {
            assert_eq!([0, 1].map(|it| needed(it).contains(&feature)), [false, true], "{feature}");
        }
    }
}
