//! Accesses through untyped pointers, which choose their own type.

use super::{EntryView, Findings, rules};
use spirv::{Capability, Decoration, Id, Op, Type};

rules! {
    ALIGNED: ["RuntimeSpirv-OpTypeUntypedPointerKHR-11166"],
        "A number is accessed through an untyped pointer at a constant offset that is no multiple of its size.",
        "align the offset, or access it in smaller parts";
}

pub(super) fn check(view: &EntryView, findings: &mut Findings) {
    if view.module.declaration(Capability::UntypedPointersKHR).is_none() {
        return;
    }
    let loads = view.all(Op::Load).map(|it| (it, it.word(2), it.result_type()));
    for (access, pointer, accessed) in
        loads.chain(view.all(Op::Store).map(|it| (it, it.word(0), view.type_at(it, 1))))
    {
        if let Some((number, _)) = accessed.and_then(|it| view.module.as_numbers(it))
            && let Some(offset) = pointer.and_then(|it| constant_offset(view, it))
            && !offset.is_multiple_of((number.width / 8).max(1).into())
        {
            findings.add(&ALIGNED, format!("a {number} is accessed at byte {offset}")).at(access);
        }
    }
}

/// From the start of a variable.
fn constant_offset(view: &EntryView, pointer: Id) -> Option<u64> {
    let module = view.module;
    let chain = module
        .definition(pointer)
        .filter(|it| matches!(it.op, Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR))?;
    module.as_variable(chain.word(3)?)?;
    let (mut reached, mut offset) = (chain.word(2)?, 0u64);
    for index in chain.words_from(4) {
        let index = view.constants.unsigned(*index)?;
        let (inner, start) = match module.as_type(reached) {
            Type::Struct { members } => (
                *members.get(index as usize)?,
                module.member_decoration(reached, index as u32, Decoration::Offset)?.into(),
            ),
            Type::Array { element, .. } => {
                (element, index.checked_mul(module.decoration(reached, Decoration::ArrayStride)?.into())?)
            }
            _ => return None,
        };
        (reached, offset) = (inner, offset.checked_add(start)?);
    }
    Some(offset)
}
