//! Descriptors against the mappings of `VK_EXT_descriptor_heap`. As with a layout, only what the code uses counts.

use std::mem::discriminant;

use spvguard_calls::device::{Feature, Property};
use spvguard_calls::pipeline::{Heap, Mapping, MappingSource as Source};

use super::{ENABLE_IT, Findings, Fix, PipelineView, rules};
use spirv::{Decoration, Element, Op, StorageClass, Variable};

const USE_THE_HEAP: Fix = Fix::Change("map the binding to a descriptor in the heap");

rules! {
    FEATURE: ["VkPipelineShaderStageCreateInfo-descriptorHeap-11314", "VkShaderCreateInfoEXT-descriptorHeap-11314"],
        "A stage has descriptor mappings without descriptorHeap.", ENABLE_IT;
    UNMAPPED: [
        "VkComputePipelineCreateInfo-flags-11312", "VkGraphicsPipelineCreateInfo-flags-11312", "VkRayTracingPipelineCreateInfoKHR-flags-11312",
        "VkRayTracingPipelineCreateInfoNV-flags-11312", "VkShaderCreateInfoEXT-flags-11292"
    ], "The shader uses a binding that no mapping covers.", "add a mapping for the set and binding, with this kind of resource in its resourceMask";
    DATA: ["VkPipelineShaderStageCreateInfo-pNext-11315", "VkShaderCreateInfoEXT-pNext-11315"],
        "A binding is mapped to plain data, and is no uniform buffer.", USE_THE_HEAP;
    PUSH_SIZE: ["VkPipelineShaderStageCreateInfo-pNext-11316", "VkShaderCreateInfoEXT-pNext-11316"],
        "A uniform buffer that is mapped to push data ends past maxPushDataSize.", "shrink the block, or push its address";
    RECORD_SIZE: ["VkPipelineShaderStageCreateInfo-pNext-11317", "VkShaderCreateInfoEXT-pNext-11317"],
        "A uniform buffer that is mapped to shader record data ends past maxShaderGroupStride.", "shrink the block, or put its address into the record";
    ADDRESS: ["VkPipelineShaderStageCreateInfo-pNext-11318", "VkShaderCreateInfoEXT-pNext-11318"],
        "A binding is mapped to an address, and is no buffer or acceleration structure.", USE_THE_HEAP;
    LENGTH: ["VkPipelineShaderStageCreateInfo-pNext-11378", "VkShaderCreateInfoEXT-pNext-11378"],
        "The length of a buffer is asked for, and it is mapped to an address, which has none.", "pass the length beside the address, or map the binding to a descriptor";
    EMBEDDED: ["VkPipelineShaderStageCreateInfo-pNext-11399", "VkShaderCreateInfoEXT-pNext-11399"],
        "An array of descriptors is mapped with an embedded sampler.", "put the samplers into the sampler heap";
    INDEX: ["RuntimeSpirv-DescriptorSet-11385"], "A buffer that is mapped to data or to an address is chosen by an index that is no constant.", USE_THE_HEAP;
    MIXED_POINTER: ["RuntimeSpirv-source-11387"], "A variable pointer chooses between buffers that are mapped in different ways.", "give their mappings one source";
    POINTER: ["RuntimeSpirv-DescriptorSet-11388"], "A variable pointer may point into a buffer that is mapped to data or to an address.", USE_THE_HEAP;
}

/// The bits of `VkSpirvResourceTypeFlagsEXT`.
mod resource {
    pub const SAMPLER: u32 = 0x1;
    pub const SAMPLED_IMAGE: u32 = 0x2;
    pub const READ_ONLY_IMAGE: u32 = 0x4;
    pub const READ_WRITE_IMAGE: u32 = 0x8;
    pub const COMBINED: u32 = 0x10;
    pub const UNIFORM_BUFFER: u32 = 0x20;
    pub const READ_ONLY_BUFFER: u32 = 0x40;
    pub const READ_WRITE_BUFFER: u32 = 0x80;
    pub const ACCELERATION_STRUCTURE: u32 = 0x100;
    pub const TENSOR: u32 = 0x200;
    pub const WITH_ADDRESS: u32 =
        UNIFORM_BUFFER | READ_ONLY_BUFFER | READ_WRITE_BUFFER | ACCELERATION_STRUCTURE;
}

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    let Some(heap) = &view.context.heap else { return };
    if !heap.mappings.is_empty() {
        findings.needs(&FEATURE, "a descriptor mapping", Feature::descriptorHeap, view.entry.declaration);
    }
    if heap.is_used {
        findings.reading(heap.unknown, |findings| {
            let used = view.usage.variables.iter().filter(|it| view.accesses().uses(it.id));
            used.for_each(|variable| _ = check_variable(view, heap, variable, findings));
            check_uses(view, findings);
        });
    }
}

pub(super) fn mapping_of<'v>(view: &PipelineView<'_, 'v>, variable: &Variable) -> Option<&'v Mapping> {
    let ((set, binding), types) = (view.module.binding(variable)?, resource_types(view, variable));
    let covers =
        |it: &&Mapping| binding.checked_sub(it.first_binding).is_some_and(|at| at < it.binding_count);
    view.context
        .heap
        .as_ref()?
        .mappings
        .iter()
        .filter(covers)
        .find(|it| it.set == set && it.resources & types != 0)
}

/// Several where the specification leaves room for doubt.
fn resource_types(view: &PipelineView, variable: &Variable) -> u32 {
    use resource::*;
    let module = view.module;
    let is_read_only = |member| module.is_part_decorated(variable, member, Decoration::NonWritable);
    let by_access = |read_only, read_write| match (
        is_read_only(None),
        module.parts(variable).iter().all(|it| is_read_only(it.0)),
    ) {
        (true, _) => read_only,
        (false, true) => read_only | read_write,
        (false, false) => read_write,
    };
    match (
        module.resource_type(variable).and_then(|it| module.definition(it)).map(|it| it.op),
        module.image_in(variable),
    ) {
        _ if module.is_storage_buffer(variable) => by_access(READ_ONLY_BUFFER, READ_WRITE_BUFFER),
        _ if variable.class == StorageClass::Uniform => UNIFORM_BUFFER,
        (_, Some(image)) if image.is_sampled => SAMPLED_IMAGE,
        (_, Some(image)) if image.is_storage() => by_access(READ_ONLY_IMAGE, READ_WRITE_IMAGE),
        (_, Some(_)) => SAMPLED_IMAGE | READ_ONLY_IMAGE | READ_WRITE_IMAGE,
        (Some(Op::TypeSampler), _) => SAMPLER,
        (Some(Op::TypeSampledImage), _) => COMBINED,
        (Some(Op::TypeAccelerationStructureKHR), _) => ACCELERATION_STRUCTURE,
        (Some(Op::TypeTensorARM), _) => TENSOR,
        _ => u32::MAX,
    }
}

fn check_variable(
    view: &PipelineView,
    heap: &Heap,
    variable: &Variable,
    findings: &mut Findings,
) -> Option<()> {
    let ((set, binding), mapping) = (view.module.binding(variable)?, mapping_of(view, variable));
    let mut report = |rule, what: String| {
        findings
            .add(rule, format!("set {set}, binding {binding} {what}"))
            .at(variable.declaration)
            .showing(mapping.map_or(&heap.mappings[..], std::slice::from_ref));
    };
    let Some(mapping) = mapping else {
        report(&UNMAPPED, "has no mapping for its kind of resource".into());
        return None;
    };
    let types = resource_types(view, variable);
    let (offset, limit, rule) = match mapping.source {
        Source::HeapData | Source::PushData(_) | Source::ShaderRecordData(_)
            if types & resource::UNIFORM_BUFFER == 0 =>
        {
            report(&DATA, "is mapped to plain data, and is no uniform buffer".into());
            return None;
        }
        Source::PushAddress | Source::ShaderRecordAddress if types & resource::WITH_ADDRESS == 0 => {
            report(&ADDRESS, "is mapped to an address, and is no buffer or acceleration structure".into());
            return None;
        }
        Source::Descriptor(_) if mapping.has_embedded_sampler => {
            view.module.array_levels(variable.holds?).next()?;
            report(&EMBEDDED, "is an array, and its mapping has an embedded sampler".into());
            return None;
        }
        Source::PushData(offset) => (offset, Property::maxPushDataSize, &PUSH_SIZE),
        Source::ShaderRecordData(offset) => (offset, Property::maxShaderGroupStride, &RECORD_SIZE),
        _ => return None,
    };
    let end =
        view.footprints().bounds(view.module.resource_type(variable)?)?.least.saturating_add(offset.into());
    let most = view.device.limit(limit).filter(|most| end > *most)?;
    report(rule, format!("ends at byte {end}; {limit} is {most} on {}", view.device.noun()));
    None
}

fn check_uses(view: &PipelineView, findings: &mut Findings) {
    let uses = view.resource_uses();
    let mapped: Vec<_> = uses.iter().filter_map(|it| Some((it, mapping_of(view, &it.variable)?))).collect();
    for of_instruction in mapped.chunk_by(|a, b| a.0.instruction.index == b.0.instruction.index) {
        for &(used, mapping) in of_instruction {
            let (instruction, label) = (used.instruction, view.module.label(used.variable.id));
            let mut report = |rule, place, message: String| {
                _ = findings.add(rule, message).at(place).showing(of_instruction.iter().map(|it| it.1))
            };
            let is_address = matches!(
                mapping.source,
                Source::PushAddress | Source::ShaderRecordAddress | Source::IndirectAddress
            );
            let is_descriptor = matches!(mapping.source, Source::Descriptor(_) | Source::Other);
            let is_choice = [Op::Select, Op::Phi].contains(&instruction.op)
                && used.variable.class != StorageClass::UniformConstant;
            if is_address && instruction.op == Op::ArrayLength {
                report(&LENGTH, instruction, format!("{label} is mapped to an address, so it has no length"));
            }
            if let (Element::Computed(chain), false) = (used.element, is_descriptor) {
                report(
                    &INDEX,
                    chain,
                    format!("{label} is not mapped to descriptors, and its index is no constant"),
                );
            }
            if is_choice && !is_descriptor {
                report(
                    &POINTER,
                    instruction,
                    format!("a variable pointer may point into {label}, which is not mapped to a descriptor"),
                );
            } else if is_choice
                && of_instruction.iter().any(|it| {
                    discriminant(&it.1.source) == discriminant(&mapping.source)
                        && it.1.source != mapping.source
                })
            {
                report(
                    &MIXED_POINTER,
                    instruction,
                    "a variable pointer chooses between buffers whose mappings have different sources".into(),
                );
            }
        }
    }
}
