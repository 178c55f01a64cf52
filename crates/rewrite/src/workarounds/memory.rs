//! Reaches the same memory, or copies the same value, in another way.

use spirv::{Decoration, Id, Instruction, Op};

use super::redefine;
use crate::builder::Builder;
use crate::shapes::{part_type, part_types, scalar_count};

/// The joined chain starts at the first of all that lead to it.
pub fn join_chains(builder: &mut Builder, chain: Instruction) -> Option<()> {
    let (module, mut path) = (builder.module, chain.words_from(2).to_vec());
    while let Some(earlier) = module.definition(path[0]).filter(|it| it.op.is_plain_chain()) {
        keep_non_uniform(builder, path[0], chain.result()?);
        path.splice(..1, earlier.words_from(2).iter().copied());
    }
    redefine(builder, chain, Op::AccessChain, &path)
}

pub fn load_whole_vector(builder: &mut Builder, load: Instruction) -> Option<()> {
    let (module, pointer) = (builder.module, load.word(2)?);
    let (&lane, path) = module.definition(pointer)?.words_from(2).split_last()?;
    let (class, block) = module.pointee(path[0])?;
    let of_vector = path[1..].iter().try_fold(block, |of_type, index| part_type(module, of_type, *index))?;
    let of_pointer = builder.editor.declare(Op::TypePointer, &[class.0, of_vector]);
    let to_vector = builder.emit_value(Op::AccessChain, of_pointer, path);
    keep_non_uniform(builder, pointer, to_vector);
    let vector = builder.emit_value(Op::Load, of_vector, &[&[to_vector], load.words_from(3)].concat());
    redefine(builder, load, Op::VectorExtractDynamic, &[vector, lane])
}

fn keep_non_uniform(builder: &mut Builder, old: Id, new: Id) {
    let [had, has] = [old, new].map(|it| builder.module.is_decorated(it, Decoration::NonUniform));
    if had && !has {
        builder.editor.decorate(new, None, Decoration::NonUniform, None);
    }
}

/// A large value stays as it is, since each of its parts takes an instruction. So does one of a size that is not fixed.
pub fn copy_by_parts(builder: &mut Builder, copy: Instruction) -> Option<()> {
    const MOST_SCALARS: u32 = 4096;
    let &[to, _, value] = copy.words else { return None };
    scalar_count(builder.module, to).filter(|it| *it <= MOST_SCALARS)?;
    let parts = converted_parts(builder, value, builder.module.type_of(value)?, to);
    redefine(builder, copy, Op::CompositeConstruct, &parts)
}

fn converted_parts(builder: &mut Builder, value: Id, from: Id, to: Id) -> Vec<Id> {
    let types = part_types(builder.module, from).into_iter().zip(part_types(builder.module, to));
    let convert = |(index, (from, to))| {
        let part = builder.emit_value(Op::CompositeExtract, from, &[value, index]);
        if from == to {
            return part;
        }
        let parts = converted_parts(builder, part, from, to);
        builder.emit_value(Op::CompositeConstruct, to, &parts)
    };
    (0..).zip(types).map(convert).collect()
}

pub fn exchange(builder: &mut Builder, store: Instruction) -> Option<()> {
    let (of_type, unused) = (builder.module.type_of(store.word(3)?)?, builder.editor.new_id());
    builder.editor.replace(store.index, Op::AtomicExchange, [&[of_type, unused], store.words].concat());
    Some(())
}
