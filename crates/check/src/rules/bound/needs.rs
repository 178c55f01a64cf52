//! What a stage does with its descriptors and its push constants.

use ash::vk::DescriptorType;
use ash::vk::ImageViewType;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use spirv::{
    Decoration, Dim, Element, Id, ImageOperands, Instruction, Kind, Module, NumberKind, Op, Reach,
    ResourceUse, StorageClass, Type, Variable,
};
use spvguard_calls::{ShaderHash, Stage, StageKind};

use super::reach::Reaches;
use crate::rules::entry_point;
use crate::stage::specialized_constants;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Needs {
    pub shader: ShaderHash,
    pub stage: StageKind,
    /// The index of the `OpEntryPoint`.
    pub entry: u32,
    /// Its descriptors come from a heap.
    pub uses_heap: bool,
    /// Equal ones stand once, and those that are certain come first.
    pub accesses: Vec<Access>,
    pub push_reads: Vec<PushRead>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Place {
    pub instruction: u32,
    /// No branch can lead past it.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    /// `None` for an index that is no constant.
    pub element: Option<u32>,
}

/// Types of descriptors, as far as a shader can tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Class {
    Sampler,
    Combined,
    SampledImage,
    StorageImage,
    UniformTexels,
    StorageTexels,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    Other,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Access {
    pub place: Place,
    pub slot: Slot,
    pub class: Class,
    pub image: Option<ImageAccess>,
    pub sampler: Option<Slot>,
    /// A buffer must have at least this many bytes. It is 0 under robust access.
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageAccess {
    /// A `VkImageViewType`. Texel buffers and input attachments have none.
    pub view_type: Option<i32>,
    pub is_multisampled: bool,
    pub texel: Texel,
    pub is_wide: bool,
    /// A storage image's `ImageFormat`.
    pub format: Option<u32>,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Texel {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    Query,
    Read,
    Write { components: u32 },
    Atomic,
    Gather { compares: bool },
    Sample { compares: bool, needs_normalized: bool, is_shifted: bool },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PushRead {
    pub place: Place,
    /// Of the first byte. `None` for a whole struct or array, of which the shader may use only a part.
    pub offset: Option<u32>,
}

impl Class {
    /// Whether a descriptor of this class can stand where a shader wants the other.
    pub fn serves(self, wanted: Self) -> bool {
        self == wanted || self == Self::Combined && [Self::Sampler, Self::SampledImage].contains(&wanted)
    }
}

impl Needs {
    /// `are_robust` is for uniform buffers, and then for storage buffers.
    pub fn of(shader: ShaderHash, module: &Module, stage: &Stage, are_robust: [bool; 2]) -> Option<Self> {
        let (entry, constants) =
            (entry_point(module, stage)?, specialized_constants(module, Some(&stage.specialization)));
        let variables = module
            .variables()
            .filter(|it| module.binding(it).is_some() || it.class == StorageClass::PushConstant);
        let mut reaches = Reaches::new(module, &constants);
        let mut uses =
            spirv::resource_uses(module, (entry.function, variables), &constants, |it| reaches.of(it));
        uses.retain(|it| it.reach != Reach::Never);
        uses.sort_by_key(|it| (it.reach != Reach::Always, it.instruction.index));

        let (mut accesses, mut push_reads) = (Vec::<Access>::new(), Vec::<PushRead>::new());
        let mut known = HashMap::<_, usize>::default();
        for used in uses {
            let place =
                Place { instruction: used.instruction.index as u32, is_certain: used.reach == Reach::Always };
            let extent = || extent(module, used, |it| constants.unsigned(it));
            if used.variable.class == StorageClass::PushConstant {
                let offset = extent().filter(|it| it.is_exact).map(|it| it.start);
                push_reads.extend(
                    push_reads.iter().all(|it| it.offset != offset).then_some(PushRead { place, offset }),
                );
            } else if let Some(mut access) = access(module, used, place) {
                let is_robust = are_robust[usize::from(access.class == Class::StorageBuffer)];
                access.end = extent().filter(|_| !is_robust).map_or(0, |it| it.end);
                let key = (access.slot, access.class, access.image, access.sampler);
                match known.get(&key).map(|at| &mut accesses[*at]) {
                    Some(earlier) if earlier.end >= access.end => {}
                    Some(earlier) if earlier.place.is_certain == place.is_certain => *earlier = access,
                    _ => {
                        known.insert(key, accesses.len());
                        accesses.push(access);
                    }
                }
            }
        }
        Some(Self {
            shader,
            stage: stage.kind,
            entry: entry.declaration.index as u32,
            uses_heap: false,
            accesses,
            push_reads,
        })
    }

    /// For a stage that need not run when its pipeline does.
    pub fn make_uncertain(&mut self) {
        let places = self
            .accesses
            .iter_mut()
            .map(|it| &mut it.place)
            .chain(self.push_reads.iter_mut().map(|it| &mut it.place));
        places.for_each(|it| it.is_certain = false);
    }
}

fn slot(module: &Module, (variable, element): (Variable, Element)) -> Option<Slot> {
    let (set, binding) = module.binding(&variable)?;
    Some(Slot { set, binding, element: element.constant().and_then(|it| it.try_into().ok()) })
}

/// `None` for an instruction that only moves the descriptor to where it is not followed.
fn access(
    module: &Module,
    used @ ResourceUse { instruction, variable, .. }: ResourceUse,
    place: Place,
) -> Option<Access> {
    let declaration = module.definition(module.resource_type(&variable)?)?;
    let is_opaque = variable.class == StorageClass::UniformConstant;
    if matches!(instruction.op, Op::Phi | Op::Select | Op::ReturnValue | Op::SampledImage)
        || is_opaque && instruction.op == Op::Store
    {
        return None;
    }
    let image_type = declaration.word((declaration.op == Op::TypeSampledImage).into())?;
    let class = match crate::stage::descriptor_type(module, &variable) {
        Some(DescriptorType::STORAGE_BUFFER) => Class::StorageBuffer,
        Some(DescriptorType::UNIFORM_BUFFER) => Class::UniformBuffer,
        Some(DescriptorType::UNIFORM_TEXEL_BUFFER) => Class::UniformTexels,
        Some(DescriptorType::STORAGE_TEXEL_BUFFER) => Class::StorageTexels,
        Some(DescriptorType::INPUT_ATTACHMENT) => Class::InputAttachment,
        Some(DescriptorType::COMBINED_IMAGE_SAMPLER) => Class::Combined,
        Some(DescriptorType::SAMPLED_IMAGE) => Class::SampledImage,
        Some(DescriptorType::STORAGE_IMAGE) => Class::StorageImage,
        _ => Class::Other,
    };
    let (image, sampler) =
        (image_access(module, image_type, instruction), used.sampler.and_then(|it| slot(module, it)));
    Some(Access { place, slot: slot(module, (variable, used.element))?, class, image, sampler, end: 0 })
}

fn image_access(
    module: &Module,
    image_type: Id,
    instruction @ Instruction { op, .. }: Instruction,
) -> Option<ImageAccess> {
    let (image, words) =
        (module.as_image(image_type).filter(|_| op.takes_image())?, module.definition(image_type)?.words);
    let (number, mask) =
        (module.as_numbers(image.texel)?.0, instruction.operands().find(|it| it.kind == Kind::ImageOperands));
    let has =
        |wanted: &[ImageOperands]| mask.is_some_and(|mask| wanted.iter().any(|it| mask.words[0] & it.0 != 0));
    let view_types = match image.dim {
        Dim::_1D => Some([ImageViewType::TYPE_1D, ImageViewType::TYPE_1D_ARRAY]),
        Dim::_2D => Some([ImageViewType::TYPE_2D, ImageViewType::TYPE_2D_ARRAY]),
        Dim::_3D => Some([ImageViewType::TYPE_3D; 2]),
        Dim::Cube => Some([ImageViewType::CUBE, ImageViewType::CUBE_ARRAY]),
        _ => None,
    };
    let compares = op.compares_depth();
    let action = match op {
        Op::ImageWrite => {
            Action::Write { components: module.as_numbers(module.type_of(instruction.word(2)?)?)?.1 }
        }
        Op::ImageTexelPointer => Action::Atomic,
        Op::ImageRead | Op::ImageSparseRead | Op::ImageFetch | Op::ImageSparseFetch => Action::Read,
        _ if op.gathers() => Action::Gather { compares },
        // The others are extensions that read no texel, or have rules of their own.
        _ if op.samples_image() && op.to_string().ends_with("Lod") => Action::Sample {
            compares,
            needs_normalized: compares || op.has_implicit_lod() || op.projects(),
            is_shifted: has(&[ImageOperands::Bias, ImageOperands::Offset, ImageOperands::ConstOffset]),
        },
        _ if op.queries_image() => Action::Query,
        _ => return None,
    };
    Some(ImageAccess {
        view_type: view_types.map(|it| it[usize::from(words[4] != 0)].as_raw()),
        is_multisampled: words[5] != 0,
        texel: match number.kind {
            NumberKind::Float => Texel::Float,
            _ if has(&[ImageOperands::SignExtend]) => Texel::Signed,
            NumberKind::Signed if !has(&[ImageOperands::ZeroExtend]) => Texel::Signed,
            _ => Texel::Unsigned,
        },
        is_wide: number.width == 64,
        format: image.is_storage().then_some(image.format.0),
        action,
    })
}

/// The bytes of a block that an access reaches at least. An index that is no constant counts as 0.
struct Extent {
    start: u32,
    end: u32,
    /// It is one scalar or vector, at a known place.
    is_exact: bool,
}

fn extent(
    module: &Module,
    ResourceUse { instruction, variable, .. }: ResourceUse,
    value_of: impl Fn(Id) -> Option<u64>,
) -> Option<Extent> {
    /// Ends the walk through a chain that leads to itself.
    const MOST_CHAINS: usize = 64;
    let is_access = matches!(instruction.op, Op::Load | Op::Store) || instruction.op.is_atomic();
    let pointer = instruction.ids().next().filter(|_| is_access)?;
    let steps = Vec::from_iter(module.derivation(pointer).take(MOST_CHAINS));
    let (mut reached, mut start, mut is_exact) = (
        variable.holds.filter(|_| steps.last().and_then(Instruction::result) == Some(variable.id))?,
        0u64,
        true,
    );
    for &index in steps.iter().rev().filter(|it| it.op.is_plain_chain()).flat_map(|it| it.words_from(3)) {
        let value = value_of(index);
        let (part, offset) = match module.as_type(reached) {
            Type::Struct { members } => (
                *members.get(value? as usize)?,
                module.member_decoration(reached, value? as u32, Decoration::Offset)?.into(),
            ),
            Type::Array { element, .. } if Some(reached) == variable.holds => {
                reached = element;
                continue;
            }
            Type::Array { element, .. } => (
                element,
                value
                    .unwrap_or(0)
                    .saturating_mul(module.decoration(reached, Decoration::ArrayStride)?.into()),
            ),
            Type::Vector { component, .. } => (
                component,
                value.unwrap_or(0).saturating_mul(module.as_numbers(component)?.0.width as u64 / 8),
            ),
            // The order of a matrix's parts is its member's business.
            _ => break,
        };
        (reached, start, is_exact) = (part, start.saturating_add(offset), is_exact && value.is_some());
    }
    let size =
        module.as_numbers(reached).map(|(number, count)| u64::from(number.width / 8) * u64::from(count));
    let [start, end] =
        [0, size.unwrap_or(1)].map(|it| start.saturating_add(it).try_into().unwrap_or(u32::MAX));
    Some(Extent { start, end, is_exact: is_exact && size.is_some() })
}
