//! Types and pointers, taken apart.

use spirv::{Constants, Id, Instruction, Module, Op, Type};

/// The type of a composite's part. `index` matters only in a struct.
pub fn part_type(module: &Module, of_type: Id, index: Id) -> Option<Id> {
    match module.as_type(of_type) {
        Type::Vector { component: part, .. }
        | Type::Matrix { column: part, .. }
        | Type::Array { element: part, .. } => Some(part),
        Type::Struct { members } => members.get(module.literal(index)? as usize).copied(),
        _ => None,
    }
}

/// The variable or the parameter that a pointer leads into.
pub fn root_of(module: &Module, pointer: Id) -> Option<Id> {
    module.derivation(pointer).last()?.result()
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
    scalar_count_by(module, of_type, &|length| module.literal(length))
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
            vec![element; length.and_then(|it| module.literal(it)).unwrap_or(0) as usize]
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
