//! Which instructions take which descriptor.

use foldhash::HashMap;

use crate::accesses::is_debug_info;
use crate::{Constants, Id, Instruction, Module, Op, StorageClass, Usage, Variable};

/// An instruction that does more with a descriptor than to pass it on.
#[derive(Clone, Copy)]
pub struct ResourceUse<'a> {
    pub instruction: Instruction<'a>,
    pub variable: Variable<'a>,
    pub element: Element<'a>,
    /// It takes the image that `OpImage` took out of a sampled image.
    pub is_of_image: bool,
}

#[derive(Clone, Copy)]
pub enum Element<'a> {
    /// 0 for a variable that is no array.
    Constant(u64),
    /// With the access chain whose index is no constant.
    Computed(Instruction<'a>),
    /// A whole array, or a constant whose value is not known.
    Unknown,
}

/// A descriptor is not followed into a function that gets it as an argument.
pub fn resource_uses<'a>(
    module: &Module<'a>,
    usage: &Usage<'a>,
    constants: &Constants,
) -> Vec<ResourceUse<'a>> {
    let is_array = |it: &Variable| it.holds.is_some_and(|holds| module.array_levels(holds).next().is_some());
    let whole = usage.variables.iter().filter(|it| module.binding(it).is_some()).map(|&variable| {
        let element = if is_array(&variable) { Element::Unknown } else { Element::Constant(0) };
        (
            variable.id,
            ResourceUse { instruction: variable.declaration, variable, element, is_of_image: false },
        )
    });
    let (mut derived, mut uses): (HashMap<Id, ResourceUse>, _) = (whole.collect(), Vec::new());
    for &instruction in usage.instructions.iter().filter(|it| !is_debug_info(module, it)) {
        for (position, id) in instruction.ids().enumerate() {
            let Some(&from) = derived.get(&id) else { continue };
            let passed_on = match (instruction.op, position) {
                (Op::AccessChain | Op::InBoundsAccessChain, 0)
                    if id == from.variable.id && is_array(&from.variable) =>
                {
                    ResourceUse { element: element(module, constants, instruction), ..from }
                }
                (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => from,
                (Op::Load, 0) if from.variable.class == StorageClass::UniformConstant => from,
                (Op::Image, 0) => ResourceUse { is_of_image: true, ..from },
                _ => {
                    uses.push(ResourceUse { instruction, ..from });
                    continue;
                }
            };
            derived.extend(instruction.result().map(|id| (id, passed_on)));
        }
    }
    uses
}

fn element<'a>(module: &Module, constants: &Constants, chain: Instruction<'a>) -> Element<'a> {
    let Some(index) = chain.word(3) else { return Element::Unknown };
    let is_constant = module.definition(index).is_none_or(|it| it.op.is_constant());
    if is_constant {
        constants.unsigned(index).map_or(Element::Unknown, Element::Constant)
    } else {
        Element::Computed(chain)
    }
}
