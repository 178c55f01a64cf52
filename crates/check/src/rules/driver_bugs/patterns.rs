//! The questions that patterns ask of a module. It may be invalid, so no walk trusts it to end.

use foldhash::HashSet;
use spirv::{
    BuiltIn, Decoration, ExecutionModel, Id, Image, Instruction, Module, Number, Op, StorageClass, Type,
};

/// No real pointer is derived in more steps than this.
const LONGEST_DERIVATION: usize = 64;

pub fn always(_: &Module, _: Instruction) -> bool {
    true
}

/// The instruction that defines the id at this place.
pub fn operand<'m>(module: &Module<'m>, instruction: Instruction, at: usize) -> Option<Instruction<'m>> {
    module.definition(instruction.word(at)?)
}

/// The number and the lanes of the value whose id is at this place.
pub fn numbers_at(module: &Module, instruction: Instruction, at: usize) -> Option<(Number, u32)> {
    module.as_numbers(module.type_of(instruction.word(at)?)?)
}

pub fn result_numbers(module: &Module, instruction: Instruction) -> Option<(Number, u32)> {
    module.as_numbers(instruction.result_type()?)
}

pub fn gives_vector(module: &Module, instruction: Instruction) -> bool {
    result_numbers(module, instruction).is_some_and(|(_, lanes)| lanes > 1)
}

/// Whether it is one of these instructions of GLSL.std.450.
pub fn is_glsl(module: &Module, instruction: Instruction, numbers: &[u32]) -> bool {
    module.as_glsl(instruction).is_some_and(|it| numbers.contains(&it.0))
}

pub fn is_constant(module: &Module, id: Id) -> bool {
    module.definition(id).is_some_and(|it| it.op.is_constant())
}

/// Where a value or a pointer comes from, through loads, copies and access chains: often a variable or a parameter.
pub fn origin<'m>(module: &Module<'m>, id: Id) -> Option<Instruction<'m>> {
    let before = |it: &Instruction<'m>| {
        let passes_on = it.op.is_plain_chain() || matches!(it.op, Op::Load | Op::CopyObject | Op::Image);
        operand(module, *it, 2).filter(|_| passes_on)
    };
    std::iter::successors(module.definition(id), before).take(LONGEST_DERIVATION).last()
}

pub fn is_built_in(module: &Module, variable: Instruction, wanted: &[BuiltIn]) -> bool {
    let built_in = variable.result().and_then(|id| module.decoration(id, Decoration::BuiltIn));
    built_in.is_some_and(|it| wanted.contains(&BuiltIn(it)))
}

/// The type that the instruction holds, where it declares a uniform block or an array of them.
pub fn uniform_block(module: &Module, declaration: Instruction) -> Option<Id> {
    let variable = module.as_variable(declaration.result()?)?;
    let is_uniform = variable.class == StorageClass::Uniform && !module.is_storage_buffer(&variable);
    module.resource_type(&variable).filter(|_| is_uniform)
}

/// The type that the instruction holds, where it declares an input or an output of such a stage.
pub fn interface_type(
    module: &Module,
    declaration: Instruction,
    model: ExecutionModel,
    class: StorageClass,
) -> Option<Id> {
    let variable = module.as_variable(declaration.result()?).filter(|it| it.class == class)?;
    let is_listed = module.entry_points().any(|it| it.model == model && it.interface.contains(&variable.id));
    variable.holds.filter(|_| is_listed)
}

/// Whether the type, or any part of it, is a wanted one.
pub fn holds(module: &Module, of_type: Id, is_wanted: impl Fn(Type) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![of_type], HashSet::default());
    while let Some(id) = pending.pop() {
        match module.as_type(id) {
            part if is_wanted(part) => return true,
            Type::Array { element, .. } if seen.insert(id) => pending.push(element),
            Type::Struct { members } if seen.insert(id) => pending.extend(members),
            _ => {}
        }
    }
    false
}

/// The image that a sampling instruction reads.
pub fn sampled_image(module: &Module, sample: Instruction) -> Option<Image> {
    module.as_image(module.definition(module.type_of(sample.word(2)?)?)?.word(1)?)
}
