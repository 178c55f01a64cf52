//! A module as a Vulkan stage uses it: which stage an entry point is for, and the program's specialization values.

use ash::vk::DescriptorType;
use spirv::{Constants, Editor, ExecutionModel as Model, Module, NumberKind, Op, SpecConstant};
use spirv::{Dim, StorageClass, Variable};
use spvguard_calls::values;
use spvguard_calls::{MapEntry, Specialization, StageKind};

/// For each bit of `VkShaderStageFlags`, from the lowest.
const MODELS_OF_STAGES: [&[Model]; 14] = [
    &[Model::Vertex],
    &[Model::TessellationControl],
    &[Model::TessellationEvaluation],
    &[Model::Geometry],
    &[Model::Fragment],
    &[Model::GLCompute],
    &[Model::TaskEXT, Model::TaskNV],
    &[Model::MeshEXT, Model::MeshNV],
    &[Model::RayGenerationKHR],
    &[Model::AnyHitKHR],
    &[Model::ClosestHitKHR],
    &[Model::MissKHR],
    &[Model::IntersectionKHR],
    &[Model::CallableKHR],
];

pub fn stage_of(model: Model) -> StageKind {
    StageKind(MODELS_OF_STAGES.iter().position(|models| models.contains(&model)).map_or(0, |bit| 1 << bit))
}

/// The plainest type of descriptor that fits the variable.
pub fn descriptor_type(module: &Module, variable: &Variable) -> Option<DescriptorType> {
    if module.is_storage_buffer(variable) {
        return Some(DescriptorType::STORAGE_BUFFER);
    } else if variable.class == StorageClass::Uniform {
        return Some(DescriptorType::UNIFORM_BUFFER);
    }
    let declaration = module.definition(module.resource_type(variable)?)?;
    let image = module.as_image(declaration.word((declaration.op == Op::TypeSampledImage).into())?);
    Some(match (declaration.op, image.map(|it| (it.dim, it.is_sampled))) {
        (Op::TypeSampler, _) => DescriptorType::SAMPLER,
        (Op::TypeAccelerationStructureKHR, _) => DescriptorType::ACCELERATION_STRUCTURE_KHR,
        (Op::TypeTensorARM, _) => DescriptorType::from_raw(values::DESCRIPTOR_TYPE_TENSOR_ARM as i32),
        (_, Some((Dim::Buffer, true))) => DescriptorType::UNIFORM_TEXEL_BUFFER,
        (_, Some((Dim::Buffer, false))) => DescriptorType::STORAGE_TEXEL_BUFFER,
        (_, Some((Dim::SubpassData, _))) => DescriptorType::INPUT_ATTACHMENT,
        (Op::TypeSampledImage, _) => DescriptorType::COMBINED_IMAGE_SAMPLER,
        (_, Some((_, true))) => DescriptorType::SAMPLED_IMAGE,
        (_, Some((_, false))) => DescriptorType::STORAGE_IMAGE,
        _ => return None,
    })
}

/// The stage of the first entry point, found without reading the module.
pub fn first_stage(words: &[u32]) -> Option<StageKind> {
    spirv::first_model(words).map(stage_of)
}

/// With an entry of another size, what the driver makes of the constant is unknown.
pub fn value_in(constant: &SpecConstant, entry: &MapEntry) -> Option<u64> {
    entry.value.filter(|_| entry.size == constant.size())
}

/// Without a specialization, whatever a program could still set is unknown.
pub fn specialized_constants<'m>(
    module: &'m Module<'m>,
    specialization: Option<&Specialization>,
) -> Constants<'m> {
    let Some(entries) = specialization.map(Specialization::by_constant_id) else {
        return Constants::unspecialized(module);
    };
    let values =
        module.spec_constants().filter_map(|it| Some((it.id, value_in(&it, entries.get(&it.constant_id)?))));
    Constants::with_values(module, values)
}

/// The module with the program's values as its defaults. `None` where no value applies, or where
/// a faulty entry leaves one unknown.
pub fn with_values(module: &Module, specialization: &Specialization) -> Option<Vec<u32>> {
    let (entries, mut editor) = (specialization.by_constant_id(), None);
    for constant in module.spec_constants() {
        let Some(entry) = entries.get(&constant.constant_id) else { continue };
        let (value, declaration) = (value_in(&constant, entry)?, constant.declaration);
        let (mut op, mut words) = (declaration.op, declaration.words.to_vec());
        if let Some(number) = constant.number {
            // A signed literal narrower than its word is sign-extended.
            let spare = if number.kind == NumberKind::Signed { 64 - number.width.clamp(1, 64) } else { 0 };
            let value = (value << spare).cast_signed() >> spare;
            words
                .iter_mut()
                .skip(2)
                .zip([value as u32, (value >> 32) as u32])
                .for_each(|(word, part)| *word = part);
        } else {
            op = if value == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
        }
        editor.get_or_insert_with(|| Editor::new(module)).replace(declaration.index, op, words);
    }
    Some(editor?.finish().words)
}
