//! The limits of a GPU that a layout or a pipeline's state can pass.

use ash::vk::{DescriptorSetLayoutCreateFlags as LayoutFlags, DescriptorType as Kind};
use spvguard_calls::Device;
use spvguard_calls::device::Property;
use spvguard_calls::model::Structure;
use spvguard_calls::model::structures::*;
use spvguard_calls::pipeline::Layout;
use spvguard_calls::text::Count;

/// Kinds of descriptor, with their limits for a stage. Layouts that are updated after binding have the second.
#[rustfmt::skip]
const DESCRIPTOR_LIMITS: [(&[Kind], Property, Property); 5] = [
    (&[Kind::SAMPLER, Kind::COMBINED_IMAGE_SAMPLER], Property::maxPerStageDescriptorSamplers, Property::maxPerStageDescriptorUpdateAfterBindSamplers),
    (&[Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER, Kind::UNIFORM_TEXEL_BUFFER], Property::maxPerStageDescriptorSampledImages, Property::maxPerStageDescriptorUpdateAfterBindSampledImages),
    (&[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER], Property::maxPerStageDescriptorStorageImages, Property::maxPerStageDescriptorUpdateAfterBindStorageImages),
    (&[Kind::UNIFORM_BUFFER, Kind::UNIFORM_BUFFER_DYNAMIC], Property::maxPerStageDescriptorUniformBuffers, Property::maxPerStageDescriptorUpdateAfterBindUniformBuffers),
    (&[Kind::STORAGE_BUFFER, Kind::STORAGE_BUFFER_DYNAMIC], Property::maxPerStageDescriptorStorageBuffers, Property::maxPerStageDescriptorUpdateAfterBindStorageBuffers),
];

pub fn passed_by_structure(info: &Structure, device: &Device) -> Option<String> {
    let views = info.definition.has("viewMask").then(|| u64::BITS - info.number("viewMask").leading_zeros());
    let most_views = device.limit(Property::maxMultiviewViewCount);
    if let Some(why) = views
        .zip(most_views)
        .and_then(|(views, most)| over(views.into(), Property::maxMultiviewViewCount, most))
    {
        return Some(why);
    }
    let (wanted, limit) = match info.definition {
        it if it.has("setLayoutCount") => (info.number("setLayoutCount"), Property::maxBoundDescriptorSets),
        it if it.has("colorAttachmentCount") => {
            (info.number("colorAttachmentCount"), Property::maxColorAttachments)
        }
        it if *it == VkPushConstantRange => {
            (info.number("offset") + info.number("size"), Property::maxPushConstantsSize)
        }
        it if *it == VkVertexInputAttributeDescription => {
            (info.number("location") + 1, Property::maxVertexInputAttributes)
        }
        it if *it == VkVertexInputBindingDescription => {
            (info.number("stride"), Property::maxVertexInputBindingStride)
        }
        it if *it == VkPipelineVertexInputStateCreateInfo => {
            let bindings = info.parts("pVertexBindingDescriptions").map(|it| it.number("binding") + 1);
            (bindings.max()?, Property::maxVertexInputBindings)
        }
        it if *it == VkPipelineTessellationStateCreateInfo => {
            (info.number("patchControlPoints"), Property::maxTessellationPatchSize)
        }
        it if *it == VkPipelineViewportStateCreateInfo => {
            (info.number("viewportCount"), Property::maxViewports)
        }
        it if *it == VkRayTracingPipelineCreateInfoKHR => {
            (info.number("maxPipelineRayRecursionDepth"), Property::maxRayRecursionDepth)
        }
        it if *it == VkDescriptorSetLayoutCreateInfo
            && info.word("flags") & LayoutFlags::PUSH_DESCRIPTOR_KHR.as_raw() != 0 =>
        {
            (
                info.parts("pBindings").map(|it| it.number("descriptorCount")).sum(),
                Property::maxPushDescriptors,
            )
        }
        it if *it == VkPipelineMultisampleStateCreateInfo => {
            return lacks_samples(info.number("rasterizationSamples"), device);
        }
        it if *it == VkAttachmentDescription || *it == VkAttachmentDescription2 => {
            return lacks_samples(info.number("samples"), device);
        }
        _ => return None,
    };
    over(wanted, limit, device.limit(limit)?)
}

fn lacks_samples(samples: u64, device: &Device) -> Option<String> {
    let bit = format!("VK_SAMPLE_COUNT_{samples}_BIT");
    (samples > 1 && device.has_flag(Property::framebufferColorSampleCounts, &bit) == Some(false))
        .then(|| format!("this GPU does not take {samples} samples"))
}

pub fn passed_by_layout(layout: &Layout, device: &Device) -> Option<String> {
    let bindings = layout.sets.iter().flatten().flat_map(|it| &it.bindings);
    DESCRIPTOR_LIMITS.iter().find_map(|(kinds, limit, after_bind)| {
        let own = bindings.clone().filter(|it| kinds.contains(&Kind::from_raw(it.kind)));
        let in_stage =
            |bit: u32| own.clone().filter(|it| it.stages >> bit & 1 != 0).map(|it| u64::from(it.count)).sum();
        over(
            (0..u32::BITS).map(in_stage).max()?,
            *limit,
            device.limit(*limit).max(device.limit(*after_bind))?,
        )
    })
}

fn over(wanted: u64, name: Property, limit: u64) -> Option<String> {
    (wanted > limit)
        .then(|| format!("it needs a {name} of {}, and this GPU's is {}", Count(wanted), Count(limit)))
}
