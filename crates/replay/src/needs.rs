//! Why a call cannot go to a GPU, apart from its shaders, which are the checker's to judge.

use std::collections::HashSet;

use ash::vk::DescriptorType as Kind;
use spvguard_calls::device::{Extension, Property};
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Element, Shape, Structure};
use spvguard_calls::pipeline::Layout;
use spvguard_calls::text::Count;
use spvguard_calls::{Device, Object, StageCode, WholeCall, with_all_they_use};

/// Kinds of descriptor, with their limits for a stage. Layouts that are updated after binding have the second.
#[rustfmt::skip]
const DESCRIPTOR_LIMITS: [(&[Kind], Property, Property); 5] = [
    (&[Kind::SAMPLER, Kind::COMBINED_IMAGE_SAMPLER], Property::maxPerStageDescriptorSamplers, Property::maxPerStageDescriptorUpdateAfterBindSamplers),
    (&[Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER, Kind::UNIFORM_TEXEL_BUFFER], Property::maxPerStageDescriptorSampledImages, Property::maxPerStageDescriptorUpdateAfterBindSampledImages),
    (&[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER], Property::maxPerStageDescriptorStorageImages, Property::maxPerStageDescriptorUpdateAfterBindStorageImages),
    (&[Kind::UNIFORM_BUFFER, Kind::UNIFORM_BUFFER_DYNAMIC], Property::maxPerStageDescriptorUniformBuffers, Property::maxPerStageDescriptorUpdateAfterBindUniformBuffers),
    (&[Kind::STORAGE_BUFFER, Kind::STORAGE_BUFFER_DYNAMIC], Property::maxPerStageDescriptorStorageBuffers, Property::maxPerStageDescriptorUpdateAfterBindStorageBuffers),
];

pub fn obstacle(call: &WholeCall, device: &Device) -> Option<String> {
    with_all_they_use(&call.objects, &mut HashSet::new()).into_iter().find_map(|object| {
        let Some(info) = object.structure() else { return Some("only a digest of it was recorded".into()) };
        let layout = object.pipeline().and_then(|it| it.layout.as_ref());
        gap(object, &info).or_else(|| in_structure(&info, device)).or_else(|| in_descriptors(layout?, device))
    })
}

/// It names, watches or checks, and changes nothing that is compiled.
pub(crate) fn has_no_bearing(chained: &Structure) -> bool {
    let kinds = [
        &VkDebugUtilsObjectNameInfoEXT,
        &VkValidationFeaturesEXT,
        &VkShaderModuleValidationCacheCreateInfoEXT,
        &VkPipelineBinaryInfoKHR,
    ];
    chained.definition.is_opaque() || kinds.contains(&chained.definition)
}

/// What the recording lacks.
fn gap(object: &Object, info: &Structure) -> Option<String> {
    let mut stages = object.pipeline().into_iter().flat_map(|it| &it.stages);
    let without_code = stages.find_map(|it| match it.code {
        StageCode::Identifier => Some("only a module identifier"),
        StageCode::Binary => Some("only a binary"),
        StageCode::UnknownModule | StageCode::Missing => Some("no code that was recorded"),
        StageCode::Inline(_) | StageCode::OfModule(_) => None,
    });
    let missing = object.missing.iter().find(|it| **it != spvguard_calls::ObjectKind::Other);
    (without_code.map(|what| format!("a stage has {what}")))
        .or(missing.map(|kind| format!("a {kind:?} that it uses was not recorded")))
        .or(info.unknown_anywhere().map(|kind| format!("it has a structure of the unknown type {kind}")))
        .or(object
            .code
            .iter()
            .find(|it| it.flaw.is_some())
            .map(|_| "the pointer to its code, or the size, was faulty".into()))
}

fn in_structure(info: &Structure, device: &Device) -> Option<String> {
    let members = info
        .definition
        .members
        .iter()
        .filter(|it| matches!(it.shape, Shape::Inline(Element::U32) | Shape::List(Element::U32, _)));
    let values = members.flat_map(|it| info.numbers(it.name).chain(info.get(it.name).number()));
    let mut extensions =
        values.chain(info.definition.structure_type.map(|it| it as u64)).filter_map(Extension::of_value);
    let lacking = extensions.find(|it| !it.is_part_of(device));
    (lacking.map(|it| format!("this GPU lacks {}", it.name)))
        .or_else(|| in_limits(info, device))
        .or_else(|| info.children().filter(|it| !has_no_bearing(it)).find_map(|it| in_structure(it, device)))
}

fn in_limits(info: &Structure, device: &Device) -> Option<String> {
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
        it if *it == VkPipelineMultisampleStateCreateInfo => {
            let samples = info.number("rasterizationSamples").max(1);
            let is_offered = device
                .has_flag(Property::framebufferColorSampleCounts, &format!("VK_SAMPLE_COUNT_{samples}_BIT"));
            return (is_offered == Some(false)).then(|| format!("this GPU does not take {samples} samples"));
        }
        _ => return None,
    };
    over(wanted, limit, device.limit(limit)?)
}

fn in_descriptors(layout: &Layout, device: &Device) -> Option<String> {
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
