//! Valid instructions that the old validator refuses, each changed to one that it takes.

use super::{Case, Remedied};
use spirv::glsl;
use spirv::{
    BuiltIn, Capability, Constants, Decoration, ExecutionMode, Id, Instruction, MemorySemantics, Module,
    Number, NumberKind, Op, StorageClass,
};

impl<'m> Case<'m, '_> {
    /// For instructions that nothing can stand in for. Their own checks are lost, and all others stay.
    fn skipping(self, is_skipped: impl Fn(Instruction) -> bool) -> Remedied<'m> {
        self.changing(|editor, it| {
            if is_skipped(it) {
                editor.replace_with_all(it.index, Vec::new());
                // Only the result stays, with no value.
                it.result_type()
                    .zip(it.result())
                    .inspect(|&(of_type, id)| editor.insert(it.index, Op::Undef, &[of_type, id]));
            }
        })
    }
}

/// Of a type that is a number, or a vector of numbers.
fn kind_and_width(module: &Module, of_type: Option<Id>) -> Option<(NumberKind, u32)> {
    module.as_numbers(of_type?).map(|(number, _)| (number.kind, number.width))
}

fn is_half(module: &Module, of_type: Option<Id>) -> bool {
    kind_and_width(module, of_type) == Some((NumberKind::Float, 16))
}

/// The name of an extended instruction's set.
pub(super) fn set_of(module: &Module, call: Instruction) -> Option<String> {
    let import = module.definition(call.word(2)?).filter(|it| it.op == Op::ExtInstImport)?;
    matches!(call.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR).then(|| import.text(1))
}

pub(super) fn wide_array_lengths<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    let is_wide = |it: Instruction| {
        module
            .definition(it.word(0).unwrap_or(0))
            .is_some_and(|it| it.op == Op::TypeInt && it.words_from(1) == [64, 0])
    };
    case.changing(|editor, it| {
        if let (Op::ArrayLength | Op::UntypedArrayLengthKHR, [wide, result, operands @ ..]) =
            (it.op, it.words)
            && is_wide(it)
        {
            let (uint, narrow) = (editor.number_type(Number::UINT, 1), editor.new_id());
            let length = (it.op, [&[uint, narrow], operands].concat());
            editor.replace_with_all(it.index, vec![length, (Op::UConvert, vec![*wide, *result, narrow])]);
        }
    })
}

pub(super) fn wide_cooperative_vector_offsets<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    case.changing(|editor, instruction| {
        let offset = || kind_and_width(module, module.type_of(instruction.word(1)?));
        let is_accumulation = matches!(
            instruction.op,
            Op::CooperativeVectorReduceSumAccumulateNV | Op::CooperativeVectorOuterProductAccumulateNV
        );
        if let Some((NumberKind::Signed | NumberKind::Unsigned, 64)) = is_accumulation.then(offset).flatten()
        {
            let zero = editor.uint(0);
            editor.replace_word(instruction.index, 1, zero);
        }
    })
}

/// Vulkan ignores these storage classes, so with no other bit the barrier is relaxed.
pub(super) fn ignored_barrier_semantics<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    use MemorySemantics as Bits;
    const IGNORED: u32 = Bits::SubgroupMemory.0 | Bits::CrossWorkgroupMemory.0 | Bits::AtomicCounterMemory.0;
    let constants = Constants::unspecialized(module);
    case.changing(|editor, it| {
        let semantics =
            it.word(2).filter(|_| it.op == Op::ControlBarrier).and_then(|id| constants.unsigned(id));
        if semantics.is_some_and(|bits| bits != 0 && bits & !u64::from(IGNORED) == 0) {
            let zero = editor.uint(0);
            editor.replace_word(it.index, 2, zero);
        }
    })
}

pub(super) fn core_attachment_indexing<'m>(case: Case<'m, '_>) -> Remedied<'m> {
    let is_core = case.module.version() >= (1, 5)
        && !["Vulkan 1.0", "Vulkan 1.1"].iter().any(|it| case.text.contains(it));
    case.changing(|editor, it| {
        if is_core
            && it.op == Op::Capability
            && it.words == [Capability::InputAttachmentArrayDynamicIndexing.0]
        {
            editor.replace_word(it.index, 0, Capability::InputAttachment.0);
        }
    })
}

/// The built-in WorkgroupSize takes the place of the mode.
pub(super) fn overridden_local_size<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    module
        .all(Op::Decorate)
        .find(|it| it.words_from(1) == [Decoration::BuiltIn.0, BuiltIn::WorkgroupSize.0])?;
    case.changing(|editor, it| {
        if let (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, _, _, _]) = (it.op, it.words)
            && [ExecutionMode::LocalSize.0, ExecutionMode::LocalSizeId.0].contains(&mode)
        {
            editor.replace(it.index, Op::ExecutionMode, vec![function, ExecutionMode::LocalSize.0, 1, 1, 1]);
        }
    })
}

/// Unlike the KHR extension, the NV one asks for no execution mode.
pub(super) fn derivatives_without_a_group<'m>(case: Case<'m, '_>) -> Remedied<'m> {
    let is_nv = case.declares("SPV_NV_compute_shader_derivatives")
        && !case.declares("SPV_KHR_compute_shader_derivatives");
    case.skipping(|it| is_nv && it.op.is_derivative())
}

pub(super) fn half_floats_of_amd<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    let has_half = |it: Instruction| {
        is_half(module, it.result_type()) || is_half(module, it.word(5).and_then(|id| module.type_of(id)))
    };
    let is_interpolation = |it: Instruction| {
        matches!(module.as_glsl(it), Some((glsl::InterpolateAtCentroid..=glsl::InterpolateAtOffset, _)))
    };
    let is_declared = case.declares("SPV_AMD_gpu_shader_half_float");
    case.skipping(|it| is_declared && (it.op.is_derivative() || is_interpolation(it)) && has_half(it))
}

pub(super) fn decorated_functions<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    let is_function = |id| module.definition(id).is_some_and(|it| it.op == Op::Function);
    case.skipping(|it| {
        matches!(it.op, Op::DecorateString | Op::DecorateId) && it.word(0).is_some_and(is_function)
    })
}

pub(super) fn in_bounds_chains<'m>(case: Case<'m, '_>) -> Remedied<'m> {
    case.changing(|editor, it| {
        if it.op == Op::InBoundsAccessChain {
            editor.replace(it.index, Op::AccessChain, it.words.into());
        }
    })
}

/// Int64ImageEXT now implies Int64, and only the 64-bit formats need it.
pub(super) fn wide_images<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    let missing = match (module.declaration(Capability::Int64ImageEXT), module.declaration(Capability::Int64))
    {
        (Some(_), None) => Capability::Int64,
        (None, _) if case.text.contains("Sampled Type") => Capability::Int64ImageEXT,
        _ => return None,
    };
    case.with_copy(module.edited(|it| it.require(missing)))
}

/// A pointer's own stride is no layout of what it points to.
pub(super) fn pointer_strides<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    let has_no_layout = |class| match StorageClass(class) {
        StorageClass::Workgroup => module.declaration(Capability::WorkgroupMemoryExplicitLayoutKHR).is_none(),
        class => {
            [StorageClass::Function, StorageClass::Private, StorageClass::UniformConstant].contains(&class)
        }
    };
    let is_such_pointer = |it: Instruction| it.op == Op::TypePointer && it.word(1).is_some_and(has_no_layout);
    case.skipping(|it| {
        (it.op, it.word(1)) == (Op::Decorate, Some(Decoration::ArrayStride.0))
            && it.word(0).and_then(|id| module.definition(id)).is_some_and(is_such_pointer)
    })
}

/// Only the two standard sets rule out bfloat16 and 8-bit floats.
pub(super) fn other_floats_in_other_sets<'m>(
    case @ Case { module, place, .. }: Case<'m, '_>,
) -> Remedied<'m> {
    let is_standard = |set: String| ["GLSL.std.450", "OpenCL.std"].contains(&set.as_str());
    let refused = place.filter(|it| !set_of(module, *it).is_none_or(is_standard))?;
    case.skipping(|it| it.op == Op::ExtInst && (it.word(0), it.word(2)) == (refused.word(0), refused.word(2)))
}
