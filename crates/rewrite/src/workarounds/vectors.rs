//! Takes operations on vectors apart into their lanes.

use spirv::{Id, Instruction, Op};

use super::redefine;
use crate::builder::{Builder, Operand, Value};

pub fn clamp_by_lanes(builder: &mut Builder, clamp: Instruction) -> Option<()> {
    by_lanes(builder, clamp, 4)
}

pub fn and_by_lanes(builder: &mut Builder, and: Instruction) -> Option<()> {
    by_lanes(builder, and, 2)
}

/// Repeats the instruction for each lane. Its operands are vectors from the word `first_vector` on.
fn by_lanes(builder: &mut Builder, instruction: Instruction, first_vector: usize) -> Option<()> {
    let (result, (others, vectors)) =
        (builder.value(instruction.result()?)?, instruction.words.split_at(first_vector));
    let vectors: Vec<Value> = vectors.iter().map(|id| builder.value(*id)).collect::<Option<_>>()?;
    let lanes = (0..result.lanes).map(|lane| {
        let scalars: Vec<Id> = vectors.iter().map(|it| builder.lane(*it, lane).id).collect();
        builder.compute(instruction.op, result.number, 1, &[&others[2..], &scalars].concat()).id
    });
    let lanes = Vec::from_iter(lanes);
    redefine(builder, instruction, Op::CompositeConstruct, &lanes)
}

pub fn repeat_condition(builder: &mut Builder, select: Instruction) -> Option<()> {
    let &[_, result, condition, yes, no] = select.words else { return None };
    let (condition, lanes) = (builder.value(condition)?, builder.value(result)?.lanes);
    let repeated = condition.fitted(builder, None, lanes);
    redefine(builder, select, Op::Select, &[repeated.id, yes, no])
}

pub fn select_lane(builder: &mut Builder, extract: Instruction) -> Option<()> {
    let (vector, index) = (builder.value(extract.word(2)?)?, builder.value(extract.word(3)?)?);
    let first = builder.lane(vector, 0);
    let chosen = (1..vector.lanes).fold(first, |earlier, lane| {
        let (is_chosen, own) = (builder.is(index, lane), builder.lane(vector, lane));
        builder.compute(Op::Select, vector.number, 1, &[is_chosen.id, own.id, earlier.id])
    });
    redefine(builder, extract, Op::CopyObject, &[chosen.id])
}
