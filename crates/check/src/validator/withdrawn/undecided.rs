//! Withdrawn complaints that no copy gets past. The module is then unchecked, and never faulty.

use super::instructions::set_of;
use super::{Case, Remedied, Remedy};
use spirv::{Capability, Decoration, Id, Instruction, Module, NumberKind, Op, StorageClass};

fn unchecked_if<'m>(is_so: bool, what: &'static str) -> Remedied<'m> {
    is_so.then_some(Remedy::Unchecked(what))
}

fn type_declaration<'m>(module: &Module<'m>, value: Id) -> Option<Instruction<'m>> {
    module.definition(module.type_of(value)?)
}

/// A Vulkan feature allows these now, which our own rules ask for.
pub(super) fn unsized_uniform_arrays<'m>(Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    unchecked_if(module.unsized_uniform_buffers().next().is_some(), "a uniform array without a size")
}

pub(super) fn pointer_arguments<'m>(Case { module, place, text }: Case<'m, '_>) -> Remedied<'m> {
    let argument = place?.words_from(3).iter().find(|id| text.contains(&format!("operand '{id}[")))?;
    let class = StorageClass(type_declaration(module, *argument)?.word(1)?);
    let is_allowed = [StorageClass::ShaderRecordBufferKHR, StorageClass::TileImageEXT].contains(&class);
    unchecked_if(is_allowed, "a shader record or a tile image as an argument")
}

pub(super) fn hit_objects<'m>(_: Case<'m, '_>) -> Remedied<'m> {
    unchecked_if(true, "a copied pointer to a hit object")
}

pub(super) fn image_coordinates<'m>(Case { module, place, .. }: Case<'m, '_>) -> Remedied<'m> {
    let access = place?;
    let (at, may_be_float) = match access.op {
        Op::ImageWrite => (1, true),
        Op::ImageRead | Op::ImageSparseRead => (3, true),
        Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod => (3, false),
        _ => return None,
    };
    let (number, _) = module.as_numbers(module.type_of(access.word(at)?)?)?;
    unchecked_if(
        number.width == 32 && (number.kind == NumberKind::Float) == may_be_float,
        "image coordinates of this type",
    )
}

/// The old validator looks for the stride on the wrong operand.
pub(super) fn untyped_pointer_chains<'m>(Case { module, place, .. }: Case<'m, '_>) -> Remedied<'m> {
    let chain = place
        .filter(|it| matches!(it.op, Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR))?;
    let has_stride = module.is_decorated(module.type_of(chain.word(3)?)?, Decoration::ArrayStride);
    unchecked_if(has_stride, "pointer arithmetic on an untyped pointer")
}

/// Where a layout starts at an array and not at a block, the old validator takes every matrix for column-major.
pub(super) fn row_major_behind_an_array<'m>(Case { module, text, .. }: Case<'m, '_>) -> Remedied<'m> {
    let is_array = |id: Id| module.array_levels(id).next().is_some();
    let mut pointers =
        module.all(Op::TypePointer).filter(|it| it.word(1) == Some(StorageClass::PhysicalStorageBuffer.0));
    let may_start_at_an_array = module.declaration(Capability::UntypedPointersKHR).is_some()
        || text.contains("PhysicalStorageBuffer") && pointers.any(|it| it.word(2).is_some_and(is_array));
    let has_row_major = module.all(Op::MemberDecorate).any(|it| it.word(2) == Some(Decoration::RowMajor.0));
    unchecked_if(may_start_at_an_array && has_row_major, "row-major matrices behind a pointer to an array")
}

pub(super) fn cooperative_matrices<'m>(Case { module, place, text }: Case<'m, '_>) -> Remedied<'m> {
    const COMPONENT: usize = 1;
    const SCOPE: usize = 2;
    const USE: usize = 5;
    let operation = place?;
    let types = [module.definition(operation.result_type()?)?, type_declaration(module, operation.word(2)?)?];
    let both =
        |at: usize| Some([module.definition(types[0].word(at)?)?, module.definition(types[1].word(at)?)?]);
    let is_open = |at| both(at).is_some_and(|it| it.iter().any(|it| it.op != Op::Constant));
    let is_allowed = match operation.op {
        Op::CooperativeMatrixReduceEXT if text.contains("same scope") => {
            is_open(SCOPE) || both(SCOPE).is_some_and(|[a, b]| a.word(2) == b.word(2))
        }
        Op::CooperativeMatrixReduceEXT | Op::CooperativeMatrixTransposeNV => {
            text.contains("must have Use") && is_open(USE)
        }
        Op::CooperativeMatrixConvertUseEXT => both(COMPONENT)
            .is_some_and(|[a, b]| (a.op, b.op) == (Op::TypeInt, Op::TypeInt) && a.word(1) == b.word(1)),
        _ => false,
    };
    unchecked_if(is_allowed, "this pair of cooperative matrices")
}

pub(super) fn tensors<'m>(Case { module, place, .. }: Case<'m, '_>) -> Remedied<'m> {
    let place = place?;
    let tensor = match place.op {
        Op::Variable => module.definition(module.resource_type(&module.as_variable(place.result()?)?)?),
        Op::TensorReadARM => type_declaration(module, place.word(2)?),
        Op::TensorWriteARM => type_declaration(module, place.word(0)?),
        _ => None,
    };
    let tensor = tensor.filter(|it| it.op == Op::TypeTensorARM)?;
    let has_open_rank =
        tensor.word(2).and_then(|it| module.definition(it)).is_some_and(|it| it.op != Op::Constant);
    unchecked_if(
        place.op == Op::Variable || has_open_rank,
        "a tensor that is read-only, or has a specialized rank",
    )
}

pub(super) fn graph_instruction_sets<'m>(Case { text, .. }: Case<'m, '_>) -> Remedied<'m> {
    let is_real =
        ["'Arm.MotionEngine.100'", "'Arm.ExperimentalMLOperations.1'"].iter().any(|it| text.contains(it));
    unchecked_if(is_real, "an instruction set for graphs")
}

/// A later version of such a set may add operands, and any of them may refer forward.
pub(super) fn non_semantic_operands<'m>(Case { module, place, text }: Case<'m, '_>) -> Remedied<'m> {
    let call = place.filter(|it| set_of(module, *it).is_some_and(|set| set.starts_with("NonSemantic.")))?;
    let is_allowed = call.op == Op::ExtInstWithForwardRefsKHR || text.contains("expected no more operands");
    unchecked_if(
        is_allowed && call.ids().all(|id| module.definition(id).is_some()),
        "a newer form of a NonSemantic instruction",
    )
}
