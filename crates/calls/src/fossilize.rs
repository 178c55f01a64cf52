//! The records of a Fossilize archive: which tag and which member of the JSON hold each kind of create info.

use crate::model::Definition;
use crate::model::structures::*;

pub const MAGIC: &[u8] = b"\x81FOSSILIZEDB\0\0\0";
/// The format of a payload that is compressed.
pub const DEFLATE: u32 = 2;
/// We write the container and the JSON in this version.
pub const VERSION: u8 = 6;

pub const APPLICATION: u8 = 0;
pub const SAMPLER: u8 = 1;
pub const SET_LAYOUT: u8 = 2;
pub const PIPELINE_LAYOUT: u8 = 3;
pub const MODULE: u8 = 4;
pub const RENDER_PASS: u8 = 5;
pub const GRAPHICS: u8 = 6;
pub const COMPUTE: u8 = 7;
pub const APPLICATION_LINK: u8 = 8;
pub const RAY_TRACING: u8 = 9;
pub const LAST_TAG: u8 = 10;

pub static RECORDS: [(u8, &str, &Definition); 9] = [
    (SAMPLER, "samplers", &VkSamplerCreateInfo),
    (SET_LAYOUT, "setLayouts", &VkDescriptorSetLayoutCreateInfo),
    (PIPELINE_LAYOUT, "pipelineLayouts", &VkPipelineLayoutCreateInfo),
    (MODULE, "shaderModules", &VkShaderModuleCreateInfo),
    (RENDER_PASS, "renderPasses", &VkRenderPassCreateInfo),
    (RENDER_PASS, "renderPasses2", &VkRenderPassCreateInfo2),
    (GRAPHICS, "graphicsPipelines", &VkGraphicsPipelineCreateInfo),
    (COMPUTE, "computePipelines", &VkComputePipelineCreateInfo),
    (RAY_TRACING, "raytracingPipelines", &VkRayTracingPipelineCreateInfoKHR),
];

/// What Fossilize's replayer takes in a chain, as of August 2026. It skips a pipeline that has anything else.
#[rustfmt::skip]
pub static CHAINED: &[&Definition] = &[
    &VkAttachmentDescriptionStencilLayout, &VkAttachmentReferenceStencilLayout, &VkCustomResolveCreateInfoEXT,
    &VkDepthBiasRepresentationInfoEXT, &VkDescriptorSetLayoutBindingFlagsCreateInfo,
    &VkFragmentShadingRateAttachmentInfoKHR, &VkGraphicsPipelineLibraryCreateInfoEXT, &VkMemoryBarrier2,
    &VkMultisampledRenderToSingleSampledInfoEXT, &VkMutableDescriptorTypeCreateInfoEXT,
    &VkPipelineColorBlendAdvancedStateCreateInfoEXT, &VkPipelineColorWriteCreateInfoEXT,
    &VkPipelineCreateFlags2CreateInfo, &VkPipelineDiscardRectangleStateCreateInfoEXT,
    &VkPipelineFragmentDensityMapLayeredCreateInfoVALVE, &VkPipelineFragmentShadingRateStateCreateInfoKHR,
    &VkPipelineLibraryCreateInfoKHR, &VkPipelineRasterizationConservativeStateCreateInfoEXT,
    &VkPipelineRasterizationDepthClipStateCreateInfoEXT, &VkPipelineRasterizationLineStateCreateInfo,
    &VkPipelineRasterizationProvokingVertexStateCreateInfoEXT, &VkPipelineRasterizationStateStreamCreateInfoEXT,
    &VkPipelineRenderingCreateInfo, &VkPipelineRobustnessCreateInfo, &VkPipelineSampleLocationsStateCreateInfoEXT,
    &VkPipelineShaderStageRequiredSubgroupSizeCreateInfo, &VkPipelineTessellationDomainOriginStateCreateInfo,
    &VkPipelineVertexInputDivisorStateCreateInfo, &VkPipelineViewportDepthClampControlCreateInfoEXT,
    &VkPipelineViewportDepthClipControlCreateInfoEXT, &VkRayTracingPipelineClusterAccelerationStructureCreateInfoNV,
    &VkRenderPassCreationControlEXT, &VkRenderPassFragmentDensityMapCreateInfoEXT,
    &VkRenderPassInputAttachmentAspectCreateInfo, &VkRenderPassMultiviewCreateInfo,
    &VkRenderingAttachmentLocationInfo, &VkRenderingInputAttachmentIndexInfo,
    &VkSamplerBorderColorComponentMappingCreateInfoEXT, &VkSamplerCustomBorderColorCreateInfoEXT,
    &VkSamplerReductionModeCreateInfo, &VkSamplerYcbcrConversionCreateInfo,
    &VkShaderDescriptorSetAndBindingMappingInfoEXT, &VkSubpassDescriptionDepthStencilResolve,
];

/// The structures of features that an archive has. The replayer turns off those of them that an archive does not
/// list as on, and refuses an archive that has any other.
pub const FEATURES: [&str; 12] = [
    "VkPhysicalDeviceDescriptorBufferFeaturesEXT",
    "VkPhysicalDeviceFragmentShadingRateEnumsFeaturesNV",
    "VkPhysicalDeviceFragmentShadingRateFeaturesKHR",
    "VkPhysicalDeviceImage2DViewOf3DFeaturesEXT",
    "VkPhysicalDeviceImageRobustnessFeatures",
    "VkPhysicalDeviceMaintenance8FeaturesKHR",
    "VkPhysicalDeviceMeshShaderFeaturesEXT",
    "VkPhysicalDeviceMeshShaderFeaturesNV",
    "VkPhysicalDevicePipelineRobustnessFeatures",
    "VkPhysicalDevicePrimitivesGeneratedQueryFeaturesEXT",
    "VkPhysicalDeviceRobustness2FeaturesKHR",
    "VkPhysicalDeviceShaderObjectFeaturesEXT",
];
