//! Descriptors and push constants, against the layout. Only what the code uses counts: from
//! SPIR-V 1.4 on, compilers list unused variables in the entry point too.

use ash::vk::DescriptorType;
use spvguard_calls::pipeline::Layout;

use super::{Findings, PipelineView, rules};
use crate::Severity;
use spirv::{Part, StorageClass, Variable};

rules! {
    BINDING: [
        "VkComputePipelineCreateInfo-layout-07988", "VkGraphicsPipelineCreateInfo-layout-07988", "VkRayTracingPipelineCreateInfoKHR-layout-07988",
        "VkRayTracingPipelineCreateInfoNV-layout-07988", "VkShaderCreateInfoEXT-codeType-10383"
    ], "The shader uses a binding that the layout does not give to its stage.", "add the binding to the set layout, with this stage in its stageFlags";
    KIND: [
        "VkComputePipelineCreateInfo-layout-07990", "VkGraphicsPipelineCreateInfo-layout-07990", "VkRayTracingPipelineCreateInfoKHR-layout-07990",
        "VkRayTracingPipelineCreateInfoNV-layout-07990", "VkShaderCreateInfoEXT-codeType-10384"
    ], "A binding has another type in the layout than in the shader.", "check the binding numbers, and derive the layout from the shader";
    COUNT: [
        "VkComputePipelineCreateInfo-layout-07991", "VkGraphicsPipelineCreateInfo-layout-07991", "VkRayTracingPipelineCreateInfoKHR-layout-07991",
        "VkRayTracingPipelineCreateInfoNV-layout-07991", "VkShaderCreateInfoEXT-codeType-10385"
    ], "An array of descriptors is longer in the shader than in the layout.", "raise descriptorCount, or leave the array without a size";
    INLINE_ARRAY: [
        "VkComputePipelineCreateInfo-None-10391", "VkGraphicsPipelineCreateInfo-None-10391", "VkRayTracingPipelineCreateInfoKHR-None-10391",
        "VkRayTracingPipelineCreateInfoNV-None-10391", "VkShaderCreateInfoEXT-codeType-10386"
    ], "An inline uniform block is declared as an array.", "put the array inside the block";
    PUSH_STAGE: [
        "VkComputePipelineCreateInfo-layout-07987", "VkGraphicsPipelineCreateInfo-layout-07987", "VkRayTracingPipelineCreateInfoKHR-layout-07987",
        "VkRayTracingPipelineCreateInfoNV-layout-07987", "VkShaderCreateInfoEXT-codeType-10064"
    ], "The shader uses push constants, and no range has its stage.", "add this stage to a range's stageFlags";
    PUSH_RANGE: [
        "VkComputePipelineCreateInfo-layout-10069", "VkGraphicsPipelineCreateInfo-layout-10069", "VkRayTracingPipelineCreateInfoKHR-layout-10069",
        "VkRayTracingPipelineCreateInfoNV-layout-10069", "VkShaderCreateInfoEXT-codeType-10065"
    ], "A push constant lies outside the stage's range. It is a warning for a member that the code does not use.",
        "widen the range, or declare only this stage's members";
}

/// The values of `VkDescriptorType` whose use we know. Any other, such as mutable, fits every variable.
const KINDS: [(i32, &str); 14] = [
    (0, SAMPLER),
    (1, COMBINED),
    (2, SAMPLED_IMAGE),
    (3, STORAGE_IMAGE),
    (4, UNIFORM_TEXELS),
    (5, STORAGE_TEXELS),
    (6, UNIFORM_BUFFER),
    (7, STORAGE_BUFFER),
    (8, UNIFORM_BUFFER),
    (9, STORAGE_BUFFER),
    (10, INPUT_ATTACHMENT),
    (1_000_138_000, INLINE_BLOCK),
    (1_000_150_000, SCENE),
    (1_000_165_000, SCENE),
];
const SAMPLER: &str = "a sampler";
const COMBINED: &str = "a combined image sampler";
const SAMPLED_IMAGE: &str = "a sampled image";
const STORAGE_IMAGE: &str = "a storage image";
const UNIFORM_TEXELS: &str = "a uniform texel buffer";
const STORAGE_TEXELS: &str = "a storage texel buffer";
const UNIFORM_BUFFER: &str = "a uniform buffer";
const STORAGE_BUFFER: &str = "a storage buffer";
const INPUT_ATTACHMENT: &str = "an input attachment";
const INLINE_BLOCK: &str = "an inline uniform block";
const SCENE: &str = "an acceleration structure";

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    let Some(layout) = &view.context.layout else { return };
    for variable in view.usage.variables.iter().filter(|it| view.accesses().uses(it.id)) {
        if variable.class == StorageClass::PushConstant {
            findings.reading(layout.unknown, |it| check_push_constants(view, layout, variable, it));
        } else {
            let set = view.module.binding(variable).and_then(|it| layout.sets.get(it.0 as usize)?.as_ref());
            let unknown = layout.unknown.or(set.and_then(|it| it.unknown));
            findings.reading(unknown, |it| check_resource(view, layout, variable, it));
        }
    }
}

fn check_resource(
    view: &PipelineView,
    layout: &Layout,
    variable: &Variable,
    findings: &mut Findings,
) -> Option<()> {
    let (set, number) = view.module.binding(variable)?;
    let bindings = layout.bindings(set)?;
    let binding = bindings.iter().find(|it| it.number == number && it.count > 0);
    let mut report = |rule, what: String| {
        let shown =
            binding.map_or(bindings, std::slice::from_ref).iter().map(|it| format!("set {set}, {it}"));
        let shown = shown.chain(bindings.is_empty().then(|| format!("set {set} has no bindings")));
        findings
            .add(rule, format!("set {set}, binding {number} {what}"))
            .at(variable.declaration)
            .showing(shown);
    };
    let Some(binding) = binding else {
        report(&BINDING, "is not in the layout".into());
        return None;
    };
    if binding.stages & view.kind.0 == 0 {
        report(&BINDING, format!("is not visible to the {} stage", view.kind));
    }
    let given = KINDS.iter().find(|it| it.0 == binding.kind).map(|it| it.1);
    if let Some((given, fitting)) =
        given.zip(fitting_kinds(view, variable)).filter(|it| !it.1.contains(&it.0))
    {
        report(&KIND, format!("is {} in the shader, and {given} in the layout", fitting[0]));
    }
    let (_, length) = view.module.array_levels(variable.holds?).next()?;
    if given == Some(INLINE_BLOCK) {
        report(&INLINE_ARRAY, "is an array in the shader, and an inline uniform block in the layout".into());
    } else if let Some(length) =
        view.constants.unsigned(length?).filter(|length| *length > binding.count.into())
    {
        report(
            &COUNT,
            format!("has {length} descriptors in the shader, and {} in the layout", binding.count),
        );
    }
    None
}

fn fitting_kinds(view: &PipelineView, variable: &Variable) -> Option<&'static [&'static str]> {
    Some(match crate::stage::descriptor_type(view.module, variable)? {
        DescriptorType::STORAGE_BUFFER => &[STORAGE_BUFFER],
        DescriptorType::UNIFORM_BUFFER => &[UNIFORM_BUFFER, INLINE_BLOCK],
        DescriptorType::SAMPLER => &[SAMPLER, COMBINED],
        DescriptorType::ACCELERATION_STRUCTURE_KHR => &[SCENE],
        DescriptorType::UNIFORM_TEXEL_BUFFER => &[UNIFORM_TEXELS],
        DescriptorType::STORAGE_TEXEL_BUFFER => &[STORAGE_TEXELS],
        DescriptorType::INPUT_ATTACHMENT => &[INPUT_ATTACHMENT],
        DescriptorType::COMBINED_IMAGE_SAMPLER => &[COMBINED],
        DescriptorType::SAMPLED_IMAGE => &[SAMPLED_IMAGE, COMBINED],
        DescriptorType::STORAGE_IMAGE => &[STORAGE_IMAGE],
        _ => return None,
    })
}

fn check_push_constants(
    view: &PipelineView,
    layout: &Layout,
    variable: &Variable,
    findings: &mut Findings,
) -> Option<()> {
    let Some(range) = layout.push_ranges.iter().find(|it| it.stages & view.kind.0 != 0) else {
        findings
            .add(&PUSH_STAGE, format!("no push constant range has the {} stage", view.kind))
            .at(variable.declaration)
            .showing(&layout.push_ranges);
        return None;
    };
    let (start, end, block) =
        (u64::from(range.offset), u64::from(range.offset) + u64::from(range.size), variable.holds?);
    let members = view.module.parts(variable).into_iter().filter_map(|(member, holds)| {
        let is_used = view.accesses().touches(Part { variable: variable.id, member });
        Some((is_used, member?, view.footprints().member_range(block, member?, holds)?))
    });
    let (is_used, member, bytes) =
        members.filter(|it| it.2.start < start || it.2.end > end).max_by_key(|it| it.0)?;
    let message = format!(
        "push constant {member} takes bytes {} to {}; the {} stage has {start} to {end}",
        bytes.start, bytes.end, view.kind
    );
    findings.add(&PUSH_RANGE, message).at(variable.declaration).showing([range]).severity =
        if is_used { Severity::Error } else { Severity::Warning };
    None
}
