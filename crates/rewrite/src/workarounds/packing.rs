//! Packs and unpacks bytes without the instructions for it.

use spirv::{Instruction, Number, NumberKind, Op, glsl};

use super::redefine;
use crate::builder::{Builder, Operand, UINT, Value};

const INT: Option<Number> = Some(Number { kind: NumberKind::Signed, width: 32 });
const FLOAT: Option<Number> = Some(Number::FLOAT);

/// How a byte stands for a float.
struct Normalized {
    integer: Option<Number>,
    least: f32,
    scale: f32,
    to_integer: Op,
    to_float: Op,
    shift_down: Op,
}

const SNORM: Normalized = Normalized {
    integer: INT,
    least: -1.0,
    scale: 127.0,
    to_integer: Op::ConvertFToS,
    to_float: Op::ConvertSToF,
    shift_down: Op::ShiftRightArithmetic,
};

const UNORM: Normalized = Normalized {
    integer: UINT,
    least: 0.0,
    scale: 255.0,
    to_integer: Op::ConvertFToU,
    to_float: Op::ConvertUToF,
    shift_down: Op::ShiftRightLogical,
};

pub fn convert_by_hand(builder: &mut Builder, instruction: Instruction) -> Option<()> {
    let (number, &[operand]) = builder.module.as_glsl(instruction)? else { return None };
    let (operand, result) = (builder.value(operand)?, builder.value(instruction.result()?)?);
    let converted = match number {
        glsl::PackSnorm4x8 => SNORM.pack(builder, operand, result.number),
        glsl::PackUnorm4x8 => UNORM.pack(builder, operand, result.number),
        glsl::UnpackSnorm4x8 => SNORM.unpack(builder, operand),
        _ => UNORM.unpack(builder, operand),
    };
    redefine(builder, instruction, Op::CopyObject, &[converted.id])
}

impl Normalized {
    fn pack(&self, builder: &mut Builder, floats: Value, packed: Option<Number>) -> Value {
        let [least, most] = [self.least, 1.0].map(|it| it.fitted(builder, FLOAT, 4));
        let raised = builder.glsl(glsl::NMax, &[floats, least]);
        let clamped = builder.glsl(glsl::NMin, &[raised, most]);
        let scaled = builder.binary(Op::FMul, clamped, self.scale);
        let rounded = builder.glsl(glsl::RoundEven, &[scaled]);
        let integers = builder.compute(self.to_integer, self.integer, 4, &[rounded.id]);
        let zero = builder.constant(packed, 1, 0);
        (0..4).fold(zero, |word, lane| {
            let integer = builder.lane(integers, lane);
            let byte = builder.mask(integer, 0xff);
            let placed = builder.binary(Op::ShiftLeftLogical, byte, 8 * lane);
            builder.binary(Op::BitwiseOr, word, placed)
        })
    }

    /// Each byte goes to the word's top and down again, which extends its sign where it has one.
    fn unpack(&self, builder: &mut Builder, word: Value) -> Value {
        let integers = [24, 16, 8, 0].map(|above: u32| {
            let at_top = builder.binary(Op::ShiftLeftLogical, word, above);
            builder.binary(self.shift_down, at_top, 24).id
        });
        let integers = builder.compute(Op::CompositeConstruct, word.number, 4, &integers);
        let floats = builder.compute(self.to_float, FLOAT, 4, &[integers.id]);
        let (scaled, least) =
            (builder.binary(Op::FDiv, floats, self.scale), self.least.fitted(builder, FLOAT, 4));
        builder.glsl(glsl::FMax, &[scaled, least])
    }
}

pub fn split_wider_integer(builder: &mut Builder, cast: Instruction) -> Option<()> {
    let byte = builder.value(cast.result()?)?.number;
    let wide = builder.compute(Op::UConvert, UINT, 1, &[cast.word(2)?]);
    let bytes = builder.compute(Op::Bitcast, byte, 4, &[wide.id]);
    redefine(builder, cast, Op::VectorShuffle, &[bytes.id, bytes.id, 0, 1])
}
