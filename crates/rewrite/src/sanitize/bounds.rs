//! Indexes into arrays, vectors, matrices, storage buffers and arrays of descriptors.
//!
//! An index out of range becomes 0 where its pointer is made, and is reported where that pointer is used. A write
//! through such a pointer is skipped.

use foldhash::HashMap;
use spirv::{Decoration, Id, Instruction, Op, StorageClass, Type};

use super::Sanitizer;
use super::site::{Check, Site};
use crate::builder::{UINT, Value};
use crate::pass::Pass;
use crate::shapes;

/// An index that may be out of range.
#[derive(Clone, Copy)]
struct Overrun {
    site: Site,
    is_outside: Value,
    index: Value,
    length: Value,
    is_clamped: bool,
}

/// What is known of a pointer that an access chain has made.
#[derive(Clone, Default)]
struct Pointer {
    overruns: Vec<Overrun>,
    /// For a pointer to an array without a length: the pointer to its block, and its member's number.
    block: Option<(Id, u32)>,
}

/// What one index is held against.
struct Range {
    check: Check,
    length: Value,
    is_clamped: bool,
}

pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let mut pointers = HashMap::<Id, Pointer>::default();
    for &instruction in pass.all_code() {
        match (instruction.op, instruction.words) {
            (op, &[_, result, base, ..]) if op.is_plain_chain() => {
                let base = pointers.get(&base).cloned().unwrap_or_default();
                pointers.extend(follow_chain(pass, sanitizer, instruction, base).map(|it| (result, it)));
                pass.put_before(instruction.index);
            }
            // An image stands for the pointer that it was loaded through, so that a write to it is skipped too.
            (Op::CopyObject | Op::Load | Op::ImageTexelPointer, &[_, result, pointer, ..])
                if super::descriptors::passes_on(pass, instruction) =>
            {
                pointers.extend(pointers.get(&pointer).cloned().map(|it| (result, it)))
            }
            // No code can stand before a phi. Its pointers are clamped all the same.
            _ if pass.origin(instruction).is_none() || instruction.op == Op::Phi => {}
            (Op::VectorExtractDynamic | Op::VectorInsertDynamic, _) => {
                _ = check_lane(pass, sanitizer, instruction)
            }
            _ => check_use(pass, sanitizer, instruction, &pointers),
        }
    }
}

fn check_use(
    pass: &mut Pass,
    sanitizer: &mut Sanitizer,
    instruction: Instruction,
    pointers: &HashMap<Id, Pointer>,
) {
    let overruns =
        Vec::from_iter(instruction.ids().filter_map(|id| pointers.get(&id)).flat_map(|it| &it.overruns));
    for Overrun { site, is_outside, index, length, .. } in &overruns {
        sanitizer.faults.note(pass, *is_outside, *site, &[*index, *length]);
    }
    let clamped = overruns.iter().filter(|it| it.is_clamped).map(|it| it.is_outside);
    let writes =
        || instruction.op == Op::ImageWrite || shapes::accessed_pointers(instruction).iter().any(|it| it.1);
    match clamped.filter(|_| writes()).reduce(|any, next| pass.or(any, next)) {
        Some(is_outside) => _ = pass.skip_if(is_outside, instruction),
        None if overruns.is_empty() => {}
        None => pass.put_before(instruction.index),
    }
}

fn check_lane(pass: &mut Pass, sanitizer: &mut Sanitizer, instruction: Instruction) -> Option<()> {
    let (at, lanes) = (instruction.words.len() - 1, pass.value(instruction.words[2])?.lanes);
    let (index, length) = (pass.value(instruction.words[at])?, pass.uint(lanes));
    let (index, site) = (pass.as_uint(index), Site::new(pass.origin(instruction)?, Check::ArrayIndex));
    let is_outside = pass.compare(Op::UGreaterThanEqual, index, length);
    sanitizer.faults.note(pass, is_outside, site, &[index, length]);
    let clamped = pass.select(is_outside, 0u32, index);
    pass.editor.replace_word(instruction.index, at, clamped.id);
    pass.put_before(instruction.index);
    Some(())
}

/// `None` for memory that is not checked.
fn follow_chain(
    pass: &mut Pass,
    sanitizer: &Sanitizer,
    chain: Instruction,
    mut pointer: Pointer,
) -> Option<Pointer> {
    let (module, mut words) = (pass.module, chain.words.to_vec());
    let (class, mut reached) = module.pointee(words[2]).filter(|it| CHECKED.contains(&it.0))?;
    for at in 3..words.len() {
        let (own_index, block) = (words[at], pointer.block.take());
        let is_divergent =
            [words[1], own_index].iter().any(|it| module.is_decorated(*it, Decoration::NonUniform));
        let part = shapes::part_type(module, reached, own_index)?;
        if matches!(
            (module.as_type(reached), module.as_type(part)),
            (Type::Struct { .. }, Type::Array { length: None, .. })
        ) {
            let block = pointer_to(pass, (class, reached), &words[2..at], is_divergent);
            pointer.block = Some((block, module.literal(own_index)?));
        } else if let Some(Range { check, length, is_clamped }) =
            range_of(pass, sanitizer, chain, at, reached, block)
        {
            let index = pass.value(own_index)?;
            let index = pass.as_uint(index);
            let mut is_outside = pass.compare(Op::UGreaterThanEqual, index, length);
            if check == Check::BufferRange && sanitizer.recipe.has_null_descriptors {
                let is_bound = pass.is_not(length, 0u32);
                is_outside = pass.and(is_outside, is_bound);
            }
            if is_clamped {
                words[at] = pass.select(is_outside, 0u32, index).id;
                is_divergent.then(|| pass.editor.decorate(words[at], None, Decoration::NonUniform, None));
                pass.editor.replace(chain.index, chain.op, words.clone());
            }
            let site = pass.origin(chain).map(|it| Site::new(it, check));
            pointer.overruns.extend(site.map(|site| Overrun { site, is_outside, index, length, is_clamped }));
        }
        reached = part;
    }
    Some(pointer)
}

/// The lengths of inputs and outputs need not be those that the shader declares, and a device address has none.
const CHECKED: [StorageClass; 8] = [
    StorageClass::Function,
    StorageClass::Private,
    StorageClass::Workgroup,
    StorageClass::TaskPayloadWorkgroupEXT,
    StorageClass::PushConstant,
    StorageClass::Uniform,
    StorageClass::UniformConstant,
    StorageClass::StorageBuffer,
];

/// `path` is a base and the indexes that lead on from it.
fn pointer_to(pass: &mut Pass, (class, pointee): (StorageClass, Id), path: &[Id], is_divergent: bool) -> Id {
    if let &[base] = path {
        return base;
    }
    let of_type = pass.editor.declare(Op::TypePointer, &[class.0, pointee]);
    let pointer = pass.emit_value(Op::AccessChain, of_type, path);
    is_divergent.then(|| pass.editor.decorate(pointer, None, Decoration::NonUniform, None));
    pointer
}

/// The range of the chain's word `at`, which picks a part of `whole`. `None` where the index is certainly inside, or is not checked.
fn range_of(
    pass: &mut Pass,
    sanitizer: &Sanitizer,
    chain: Instruction,
    at: usize,
    whole: Id,
    block: Option<(Id, u32)>,
) -> Option<Range> {
    let (module, recipe) = (pass.module, sanitizer.recipe);
    let variable = shapes::root_of(module, chain.words[2]).and_then(|it| module.as_variable(it));
    let resource = variable.filter(|it| module.binding(it).is_some());
    let is_storage = resource.is_some_and(|it| module.is_storage_buffer(&it));
    let is_robust =
        if is_storage { recipe.is_robust.storage_buffers } else { recipe.is_robust.uniform_buffers };
    let picks_descriptor =
        resource.filter(|it| it.holds == Some(whole) && module.array_levels(whole).next().is_some());
    let length = match (module.as_type(whole), picks_descriptor) {
        (Type::Array { length: None, .. }, Some(array)) => {
            Ok(recipe.descriptor_counts.iter().find(|it| it.0 == array.id)?.1)
        }
        (Type::Array { length: None, .. }, None) => {
            let (block, member) = block.filter(|_| is_storage && !is_robust)?;
            let length = pass.compute(Op::ArrayLength, UINT, 1, &[block, member]);
            return Some(Range { check: Check::BufferRange, length, is_clamped: true });
        }
        (Type::Array { length: Some(id), .. }, _) => module.literal(id).ok_or(id),
        (Type::Vector { count, .. } | Type::Matrix { columns: count, .. }, _) => Ok(count),
        _ => return None,
    };
    if module.literal(chain.words[at]).zip(length.ok()).is_some_and(|(index, length)| index < length) {
        return None;
    }
    // Programs rely on reading a buffer past the length that they declared. That is a fault, and we must not make it felt.
    let is_open_ended = || resource.is_some_and(|it| pass.module.ends_without_length(&it));
    let is_clamped = picks_descriptor.is_some()
        || resource.is_none()
        || !(is_robust || length == Ok(1) || is_open_ended());
    let length = match length {
        Ok(length) => pass.uint(length),
        Err(constant) => pass.value(constant).map(|it| pass.as_uint(it))?,
    };
    Some(Range {
        check: if picks_descriptor.is_some() { Check::DescriptorIndex } else { Check::ArrayIndex },
        length,
        is_clamped,
    })
}
