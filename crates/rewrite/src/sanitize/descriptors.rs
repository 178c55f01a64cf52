//! An index into an array of descriptors that differs within a subgroup, where the access is not marked NonUniform.

use foldhash::HashMap;
use spirv::{
    BuiltIn, Capability, Decoration, ExecutionModel, GroupOperation, Id, Instruction, Op, Scope, StorageClass,
};

use super::Sanitizer;
use super::site::{Check, Site};
use crate::builder::UINT;
use crate::pass::Pass;

pub(super) fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let module = pass.module;
    if module.declaration(Capability::DescriptorHeapEXT).is_some() {
        return;
    }
    // Pointers, images and samplers, each with the indexes that picked its descriptors.
    let mut picked = HashMap::<Id, Vec<Id>>::default();
    for (instruction, origin) in pass.own_code() {
        let operands = Vec::from_iter(instruction.ids().filter(|it| picked.contains_key(it)));
        if passes_on(pass, instruction) {
            let indexes = Vec::from_iter(
                operands.iter().flat_map(|it| picked[it].clone()).chain(dynamic_index(pass, instruction)),
            );
            picked.extend((!indexes.is_empty()).then_some((instruction.words[1], indexes)));
        } else if !matches!(instruction.op, Op::FunctionCall | Op::Phi) {
            for operand in operands.into_iter().filter(|it| !module.is_decorated(*it, Decoration::NonUniform))
            {
                picked[&operand].iter().for_each(|index| _ = check_index(pass, sanitizer, *index, origin));
                pass.put_before(instruction.index);
            }
        }
    }
}

/// Whether its result stands for the descriptors that its operands stand for.
pub fn passes_on(pass: &Pass, instruction: Instruction) -> bool {
    match instruction.op {
        Op::Load => {
            pass.module.pointee(instruction.words[2]).is_some_and(|it| it.0 == StorageClass::UniformConstant)
        }
        op => {
            op.is_plain_chain()
                || matches!(op, Op::CopyObject | Op::SampledImage | Op::Image | Op::ImageTexelPointer)
        }
    }
}

pub fn dynamic_index(pass: &Pass, chain: Instruction) -> Option<Id> {
    let module = pass.module;
    let array = module
        .as_variable(chain.word(2)?)
        .filter(|it| chain.op.is_plain_chain() && module.binding(it).is_some())?;
    module.array_levels(array.holds?).next()?;
    // An acceleration structure may be picked freely.
    let is_free = module.definition(module.resource_type(&array)?)?.op == Op::TypeAccelerationStructureKHR;
    chain.word(3).filter(|it| !is_free && module.definition(*it).is_some_and(|it| !it.op.is_constant()))
}

fn check_index(pass: &mut Pass, sanitizer: &mut Sanitizer, index: Id, origin: u32) -> Option<()> {
    if !sanitizer.recipe.has_subgroup_arithmetic {
        sanitizer.gaps.insert(
            "no check of descriptor indexes, since the GPU has no subgroup arithmetic in that stage".into(),
        );
        return None;
    }
    sanitizer.uses_subgroups = true;
    pass.editor.require(Capability::GroupNonUniformArithmetic);
    let (index, scope) = (pass.value(index)?, pass.uint(Scope::Subgroup.0));
    let own = pass.as_uint(index);
    // A helper invocation lies outside its triangle, so its index may be one that no pixel has.
    let counted = if pass.entry.model == ExecutionModel::Fragment {
        let is_helper = is_helper(pass);
        pass.select(is_helper, 0u32, own)
    } else {
        own
    };
    let highest =
        pass.compute(Op::GroupNonUniformUMax, UINT, 1, &[scope.id, GroupOperation::Reduce.0, counted.id]);
    let differs = pass.is_not(own, highest);
    sanitizer.faults.note(pass, differs, Site::new(origin, Check::NonUniformIndex), &[own, highest]);
    Some(())
}

fn is_helper(pass: &mut Pass) -> crate::builder::Value {
    match pass.module.declaration(Capability::DemoteToHelperInvocation) {
        Some(_) => pass.compute(Op::IsHelperInvocationEXT, None, 1, &[]),
        None => pass.built_in(BuiltIn::HelperInvocation, None, 1),
    }
}
