//! Spells one operation as others.

use spirv::{Id, Instruction, Module, Op, glsl};

use super::redefine;
use crate::builder::{Builder, UINT};

pub fn drop_cast(builder: &mut Builder, cast: Instruction) -> Option<()> {
    redefine(builder, cast, Op::CopyObject, &[cast.word(2)?])
}

/// In another block, invocations may meet that took the inner reduction apart from each other.
pub fn reduce_once(builder: &mut Builder, outer: Instruction) -> Option<()> {
    let (inner, block) = (outer.word(4)?, builder.module.block_around(outer.index)?);
    builder.module.definition(inner).filter(|it| it.index > block[0].index)?;
    redefine(builder, outer, Op::CopyObject, &[inner])
}

pub fn clamp_by_extremes(builder: &mut Builder, clamp: Instruction) -> Option<()> {
    let (number, &[value, low, high]) = builder.module.as_glsl(clamp)? else { return None };
    let (max, min) = match number {
        glsl::FClamp => (glsl::FMax, glsl::FMin),
        glsl::SClamp => (glsl::SMax, glsl::SMin),
        _ => (glsl::UMax, glsl::UMin),
    };
    let set = clamp.word(2)?;
    let raised = builder.emit_value(Op::ExtInst, clamp.result_type()?, &[set, max, value, low]);
    redefine(builder, clamp, Op::ExtInst, &[set, min, raised, high])
}

/// A 16-bit float is widened for this, since the device may lack integers of that width.
pub fn change_sign_bit(builder: &mut Builder, instruction: Instruction) -> Option<()> {
    const SIGN: u32 = 1 << 31;
    let own = builder.value(*instruction.words.last()?)?;
    let float = builder.as_float(own)?;
    let bits = builder.compute(Op::Bitcast, UINT, float.lanes, &[float.id]);
    let changed = match instruction.op {
        Op::FNegate => builder.binary(Op::BitwiseXor, bits, SIGN),
        _ => builder.mask(bits, !SIGN),
    };
    let changed = builder.compute(Op::Bitcast, float.number, float.lanes, &[changed.id]);
    redefine(builder, instruction, if float == own { Op::CopyObject } else { Op::FConvert }, &[changed.id])
}

pub fn compare_with_one(builder: &mut Builder, comparison: Instruction) -> Option<()> {
    let &[_, _, left, right] = comparison.words else { return None };
    let value = builder.value(if is_zero(builder.module, left) { right } else { left })?;
    let one = builder.constant(value.number, value.lanes, 1);
    redefine(builder, comparison, Op::ULessThan, &[value.id, one.id])
}

/// For a scalar or a vector.
fn is_zero(module: &Module, id: Id) -> bool {
    module.uniform_literal(id) == Some(0)
}
