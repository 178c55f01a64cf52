//! What may lie in which kind of memory, and which stages may write to it.

use foldhash::HashMap;
use spvguard_calls::StageKind;
use spvguard_calls::device::{Feature, Property};

use super::{ENABLE_IT, EntryView, Findings, Fix, ModuleView, Rule, distinct, rules};
use spirv::{Decoration, Id, Module, Op, StorageClass as Class, Type, Variable};

const WIDEN: Fix = Fix::Enable("enable the feature, or pack the values into 32-bit words");
const MARK_READ_ONLY: Fix = Fix::Enable("enable the feature, or declare the resource readonly");
const ALIGN_IT: Fix = Fix::Change("round the offset up to the alignment in the descriptor heap's properties");

rules! {
    BUFFER_8: ["RuntimeSpirv-storageBuffer8BitAccess-06328"], "A storage buffer holds 8-bit integers without storageBuffer8BitAccess.", WIDEN;
    UNIFORM_8: ["RuntimeSpirv-uniformAndStorageBuffer8BitAccess-06329"], "A uniform buffer holds 8-bit integers without uniformAndStorageBuffer8BitAccess.", WIDEN;
    PUSH_8: ["RuntimeSpirv-storagePushConstant8-06330"], "Push constants hold 8-bit integers without storagePushConstant8.", WIDEN;
    SHARED_8: ["RuntimeSpirv-workgroupMemoryExplicitLayout8BitAccess-10756"], "A shared block holds 8-bit integers without workgroupMemoryExplicitLayout8BitAccess.", WIDEN;
    BUFFER_16: ["RuntimeSpirv-storageBuffer16BitAccess-11161"], "A storage buffer holds 16-bit numbers without storageBuffer16BitAccess.", WIDEN;
    UNIFORM_16: ["RuntimeSpirv-uniformAndStorageBuffer16BitAccess-06332"], "A uniform buffer holds 16-bit numbers without uniformAndStorageBuffer16BitAccess.", WIDEN;
    PUSH_16: ["RuntimeSpirv-storagePushConstant16-06333"], "Push constants hold 16-bit numbers without storagePushConstant16.", WIDEN;
    SHARED_16: ["RuntimeSpirv-workgroupMemoryExplicitLayout16BitAccess-10757"], "A shared block holds 16-bit numbers without workgroupMemoryExplicitLayout16BitAccess.", WIDEN;
    INTERFACE_8: ["RuntimeSpirv-None-10980"], "An input or output holds 8-bit numbers, which no device allows.", "widen it to 32 bits";
    INTERFACE_16: ["RuntimeSpirv-storageInputOutput16-11162"], "An input or output holds 16-bit numbers without storageInputOutput16.",
        Fix::Enable("enable the feature, or widen it to 32 bits: many GPUs lack this one");
    UNSIZED: ["RuntimeSpirv-shaderUniformBufferUnsizedArray-11806"], "A uniform buffer ends in an array without a size.", ENABLE_IT;
    FRAGMENT_STORES: ["RuntimeSpirv-NonWritable-06340"], "A fragment shader has a writable buffer or image without fragmentStoresAndAtomics.", MARK_READ_ONLY;
    VERTEX_STORES: ["RuntimeSpirv-NonWritable-06341"],
        "A vertex, tessellation or geometry shader has a writable buffer or image without vertexPipelineStoresAndAtomics.", MARK_READ_ONLY;
    FRAGMENT_OUTPUTS: ["RuntimeSpirv-Location-06428"],
        "A fragment shader writes more attachments, buffers and images together than the GPU allows.", "split the pass";
    SAMPLER_OFFSET: ["RuntimeSpirv-samplerDescriptorAlignment-11476"], "A sampler in a heap's struct is misaligned.", ALIGN_IT;
    IMAGE_OFFSET: ["RuntimeSpirv-imageDescriptorAlignment-11477"], "An image in a heap's struct is misaligned.", ALIGN_IT;
    BUFFER_OFFSET: ["RuntimeSpirv-bufferDescriptorAlignment-11478"], "A buffer in a heap's struct is misaligned.", ALIGN_IT;
    SCENE_OFFSET: ["RuntimeSpirv-bufferDescriptorAlignment-11479"], "An acceleration structure in a heap's struct is misaligned.", ALIGN_IT;
    TENSOR_OFFSET: ["RuntimeSpirv-tensorDescriptorAlignment-11480"], "A tensor in a heap's struct is misaligned.", ALIGN_IT;
}

/// The classes, whether only a Block counts, and what 8 and 16 bits need there.
type NarrowRow = (&'static [Class], bool, [(Feature, Rule); 2]);
const NARROW: [NarrowRow; 4] = [
    (
        &[Class::StorageBuffer, Class::ShaderRecordBufferKHR, Class::PhysicalStorageBuffer],
        false,
        [(Feature::storageBuffer8BitAccess, BUFFER_8), (Feature::storageBuffer16BitAccess, BUFFER_16)],
    ),
    (
        &[Class::Uniform],
        true,
        [
            (Feature::uniformAndStorageBuffer8BitAccess, UNIFORM_8),
            (Feature::uniformAndStorageBuffer16BitAccess, UNIFORM_16),
        ],
    ),
    (
        &[Class::PushConstant],
        false,
        [(Feature::storagePushConstant8, PUSH_8), (Feature::storagePushConstant16, PUSH_16)],
    ),
    (
        &[Class::Workgroup],
        true,
        [
            (Feature::workgroupMemoryExplicitLayout8BitAccess, SHARED_8),
            (Feature::workgroupMemoryExplicitLayout16BitAccess, SHARED_16),
        ],
    ),
];

const DESCRIPTORS: [(Op, Property, Rule); 5] = [
    (Op::TypeSampler, Property::samplerDescriptorAlignment, SAMPLER_OFFSET),
    (Op::TypeImage, Property::imageDescriptorAlignment, IMAGE_OFFSET),
    (Op::TypeBufferEXT, Property::bufferDescriptorAlignment, BUFFER_OFFSET),
    (Op::TypeAccelerationStructureKHR, Property::bufferDescriptorAlignment, SCENE_OFFSET),
    (Op::TypeTensorARM, Property::tensorDescriptorAlignment, TENSOR_OFFSET),
];

const INTEGER_8: u8 = 1;
const FLOAT_8: u8 = 2;
const ANY_16: u8 = 4;

pub(super) fn check_module(view: &ModuleView, findings: &mut Findings) {
    check_narrow_numbers(view, findings);
    check_descriptor_offsets(view, findings);
    for variable in view.module.unsized_uniform_buffers() {
        let feature = Feature::shaderUniformBufferUnsizedArray;
        findings.needs(&UNSIZED, "a uniform array without a size", feature, variable.declaration);
    }
}

/// The narrow numbers in each type. Types stand before their uses.
fn narrow_contents(module: &Module) -> HashMap<Id, u8> {
    let mut contents = HashMap::default();
    for id in module.instructions.iter().take_while(|it| it.op != Op::Function).filter_map(|it| it.result()) {
        let of = |id: &Id| contents.get(id).copied().unwrap_or(0);
        let narrow = match module.as_type(id) {
            Type::Number(number) if number.width == 16 => ANY_16,
            Type::Number(number) if number.width == 8 => [INTEGER_8, FLOAT_8][usize::from(number.is_float())],
            Type::Vector { component: part, .. }
            | Type::Matrix { column: part, .. }
            | Type::Array { element: part, .. } => of(&part),
            Type::Struct { members } => members.iter().fold(0, |all, member| all | of(member)),
            _ => 0,
        };
        contents.extend((narrow != 0).then_some((id, narrow)));
    }
    contents
}

fn check_narrow_numbers(&ModuleView { module, device, .. }: &ModuleView, findings: &mut Findings) {
    let contents = narrow_contents(module);
    let variables = module.variables().filter_map(|it| Some((it.class, it.holds?, it.declaration)));
    // Memory that is reached by its address has no variable.
    let addressed = module.all(Op::TypePointer).filter_map(|it| Some((Class(it.word(1)?), it.word(2)?, it)));
    for (class, holds, declaration) in
        variables.chain(addressed.filter(|it| it.0 == Class::PhysicalStorageBuffer))
    {
        let Some(&narrow) = contents.get(&holds) else { continue };
        let what = |bits| format!("{bits}-bit data in {class} storage");
        if [Class::Input, Class::Output].contains(&class) {
            if narrow & (INTEGER_8 | FLOAT_8) != 0 {
                findings.add(&INTERFACE_8, format!("{} is never allowed", what(8))).at(declaration);
            }
            if narrow & ANY_16 != 0 {
                findings.needs(&INTERFACE_16, &what(16), Feature::storageInputOutput16, declaration);
            }
        }
        // With untyped pointers, narrow data may be accessed in whole words.
        let rows =
            NARROW.iter().filter(|row| row.0.contains(&class) && !device.has(Feature::shaderUntypedPointers));
        for (_, _, [bytes, shorts]) in
            rows.filter(|row| !row.1 || module.is_decorated(module.element_of(holds), Decoration::Block))
        {
            if narrow & INTEGER_8 != 0 {
                findings.needs(&bytes.1, &what(8), bytes.0, declaration);
            }
            if narrow & ANY_16 != 0 && !device.has(bytes.0) {
                findings.needs(&shorts.1, &what(16), shorts.0, declaration);
            }
        }
    }
}

fn check_descriptor_offsets(view: &ModuleView, findings: &mut Findings) {
    let gpu = findings.gpu();
    let module = view.module;
    for declaration in module.all(Op::TypeStruct) {
        let Some((&id, members)) = declaration.words.split_first() else { continue };
        for (index, member) in
            (0..).zip(members).filter_map(|(index, it)| Some((index, module.definition(*it)?)))
        {
            let Some((_, property, rule)) = DESCRIPTORS.iter().find(|row| row.0 == member.op) else {
                continue;
            };
            let by_id =
                || view.constants.unsigned(module.member_decoration(id, index, Decoration::OffsetIdEXT)?);
            let offset =
                module.member_decoration(id, index, Decoration::Offset).map(u64::from).or_else(by_id);
            if let (Some(offset), Some(alignment @ 1..)) = (offset, view.device.limit(*property))
                && !offset.is_multiple_of(alignment)
            {
                let message =
                    format!("member {index} is at offset {offset}; {property} is {alignment} on {gpu}");
                findings.add(rule, message).at(declaration);
            }
        }
    }
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let (feature, rule) = match view.kind {
        StageKind::FRAGMENT => (Feature::fragmentStoresAndAtomics, FRAGMENT_STORES),
        kind if kind.is_known() && kind < StageKind::FRAGMENT => {
            (Feature::vertexPipelineStoresAndAtomics, VERTEX_STORES)
        }
        _ => return,
    };
    let module = view.module;
    let is_storage = |it: &&Variable| {
        module.is_storage_buffer(it) || module.image_in(it).is_some_and(|image| image.is_storage())
    };
    let storage = || view.usage.variables.iter().filter(is_storage).filter(|it| view.accesses().uses(it.id));
    for variable in storage() {
        if !module
            .parts(variable)
            .iter()
            .all(|part| module.is_part_decorated(variable, part.0, Decoration::NonWritable))
        {
            let what = format!("a storage resource without NonWritable in a {} shader", view.kind);
            findings.needs(&rule, &what, feature, variable.declaration);
        }
    }
    if view.kind == StageKind::FRAGMENT {
        let is_written = |variable: &Variable| view.accesses().writes_any_of(variable.id);
        let attachments =
            view.outputs.slots.iter().filter(|it| is_written(&it.variable)).map(|it| it.location);
        // Variables that share a binding are one resource.
        let place = |it: &Variable| {
            [Decoration::DescriptorSet, Decoration::Binding].map(|kind| module.decoration(it.id, kind))
        };
        let resources = storage().filter(|it| is_written(it)).map(place);
        let count = distinct(attachments) + distinct(resources);
        let limit = view.device.limit(Property::maxFragmentCombinedOutputResources);
        findings.over_limit(
            &FRAGMENT_OUTPUTS,
            "the number of attachments and resources written",
            count,
            limit,
            view.entry.declaration,
        );
    }
}
