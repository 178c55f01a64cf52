//! Types and pointers, taken apart.

use spirv::{Constants, Id, Instruction, Module, Op, StorageClass, Type};

/// The type of a composite's part. `index` matters only in a struct.
pub fn part_type(module: &Module, of_type: Id, index: Id) -> Option<Id> {
    match module.as_type(of_type) {
        Type::Vector { component: part, .. }
        | Type::Matrix { column: part, .. }
        | Type::Array { element: part, .. } => Some(part),
        Type::Struct { members } => members.get(literal(module, index)? as usize).copied(),
        _ => None,
    }
}

/// The value of a 32-bit constant that no program can set.
pub fn literal(module: &Module, id: Id) -> Option<u32> {
    match module.definition(id)? {
        Instruction { op: Op::Constant, words: &[_, _, value] | &[_, _, value, 0], .. } => Some(value),
        Instruction { op: Op::ConstantNull, .. } => Some(0),
        _ => None,
    }
}

/// The storage class of a pointer, and the type that it points to.
pub fn pointee(module: &Module, pointer: Id) -> Option<(StorageClass, Id)> {
    let Type::Pointer { class, pointee } = module.as_type(module.type_of(pointer)?) else { return None };
    Some((class, pointee?))
}

pub fn is_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// The instructions that derive a pointer, from the pointer's own back to its variable, or as far as they can be followed.
pub fn derivation<'m>(module: &'m Module<'m>, pointer: Id) -> impl Iterator<Item = Instruction<'m>> {
    std::iter::successors(module.definition(pointer), |it| {
        (is_chain(it.op) || it.op == Op::CopyObject).then(|| module.definition(it.word(2)?))?
    })
}

/// The variable or the parameter that a pointer leads into.
pub fn root_of(module: &Module, pointer: Id) -> Option<Id> {
    derivation(module, pointer).last()?.result()
}

/// The pointers that an instruction reads or writes through, each with whether it writes.
pub fn accessed_pointers(instruction: Instruction) -> Vec<(Id, bool)> {
    match (instruction.op, instruction.words) {
        (Op::Load | Op::AtomicLoad, &[_, _, pointer, ..]) => vec![(pointer, false)],
        (Op::Store | Op::AtomicStore, &[pointer, ..]) => vec![(pointer, true)],
        (Op::CopyMemory, &[target, source, ..]) => vec![(source, false), (target, true)],
        (op, &[_, _, pointer, ..]) if op.is_atomic() => vec![(pointer, true)],
        _ => Vec::new(),
    }
}

/// Whether it is made of numbers and Booleans alone.
pub fn holds_only_numbers(module: &Module, of_type: Id) -> bool {
    scalar_count_by(module, of_type, &|_| Some(1)).is_some()
}

/// `None` for a type that holds anything but numbers and Booleans, and for an array whose length a program can set.
pub fn scalar_count(module: &Module, of_type: Id) -> Option<u32> {
    scalar_count_by(module, of_type, &|length| literal(module, length))
}

pub fn specialized_scalar_count(module: &Module, of_type: Id, constants: &Constants) -> Option<u32> {
    scalar_count_by(module, of_type, &|length| constants.unsigned(length)?.try_into().ok())
}

fn scalar_count_by(module: &Module, of_type: Id, length_of: &dyn Fn(Id) -> Option<u32>) -> Option<u32> {
    let inner = |part| scalar_count_by(module, part, length_of);
    match module.as_type(of_type) {
        Type::Bool | Type::Number(_) => Some(1),
        Type::Vector { count, .. } => Some(count),
        Type::Matrix { column, columns } => inner(column)?.checked_mul(columns),
        Type::Array { element, length } if module.definition(of_type)?.op == Op::TypeArray => {
            inner(element)?.checked_mul(length_of(length?)?)
        }
        Type::Struct { members } => members.iter().try_fold(0u32, |sum, it| sum.checked_add(inner(*it)?)),
        _ => None,
    }
}

/// The types of the columns, elements or members. A scalar and a vector have none.
pub fn part_types(module: &Module, of_type: Id) -> Vec<Id> {
    match module.as_type(of_type) {
        Type::Matrix { column, columns } => vec![column; columns as usize],
        Type::Array { element, length } => {
            vec![element; length.and_then(|it| literal(module, it)).unwrap_or(0) as usize]
        }
        Type::Struct { members } => members.into(),
        _ => Vec::new(),
    }
}

/// The scalars and vectors that a value is made of, each with the indexes that lead to it and its type.
/// A large value gives none, since code for each of them would cost too much.
pub fn leaves(module: &Module, of_type: Id) -> Vec<(Vec<u32>, Id)> {
    const MOST_SCALARS: u32 = 64;
    match module.as_type(of_type) {
        Type::Bool | Type::Number(_) | Type::Vector { .. } => vec![(Vec::new(), of_type)],
        _ if scalar_count(module, of_type).is_none_or(|it| it > MOST_SCALARS) => Vec::new(),
        _ => {
            let parts = (0..).zip(part_types(module, of_type));
            let of_part = |(index, part)| {
                leaves(module, part).into_iter().map(move |(path, leaf)| ([vec![index], path].concat(), leaf))
            };
            parts.flat_map(of_part).collect()
        }
    }
}

/// The number of an instruction of GLSL.std.450, and its operands.
pub fn as_glsl<'m>(module: &Module, instruction: Instruction<'m>) -> Option<(u32, &'m [Id])> {
    let (Op::ExtInst, [_, _, set, number, operands @ ..]) = (instruction.op, instruction.words) else {
        return None;
    };
    module.definition(*set)?.text_starts_with(1, "GLSL.std.450").then_some((*number, operands))
}
