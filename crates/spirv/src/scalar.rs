//! Arithmetic on constants.

use crate::Op;

/// The bits of a Boolean (one wide) or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    bits: u64,
    width: u32,
}

impl Scalar {
    pub fn new(bits: u64, width: u32) -> Option<Self> {
        (1..=64).contains(&width).then(|| Self { bits: bits & (u64::MAX >> (64 - width)), width })
    }

    pub fn width(self) -> u8 {
        self.width as u8
    }

    pub fn unsigned(self) -> u64 {
        self.bits
    }

    /// `None` for one that GPUs may compare in different ways.
    fn float(self) -> Option<f32> {
        Some(f32::from_bits(self.bits as u32))
            .filter(|it| self.width == 32 && !it.is_nan() && !it.is_subnormal())
    }

    pub fn signed(self) -> i64 {
        (self.bits << (64 - self.width)).cast_signed() >> (64 - self.width)
    }
}

/// Wraps as SPIR-V does. Where SPIR-V leaves the result undefined there is none.
pub fn arithmetic(op: Op, operands: &[Scalar]) -> Option<u64> {
    match (op, operands) {
        (Op::UConvert, [a]) => Some(a.bits),
        (Op::SConvert, [a]) => Some(a.signed().cast_unsigned()),
        (Op::Bitcast, [a]) => Some(a.bits),
        (Op::BitFieldUExtract, [base, offset, count])
            if offset.bits.checked_add(count.bits)? <= base.width.into() =>
        {
            Some(
                Scalar::new(base.bits.checked_shr(offset.bits as u32)?, count.bits as u32)
                    .map_or(0, Scalar::unsigned),
            )
        }
        (Op::SNegate, [a]) => Some(a.bits.wrapping_neg()),
        (Op::Not, [a]) => Some(!a.bits),
        (Op::LogicalNot, [a]) => Some(a.bits ^ 1),
        (Op::Select, [condition, yes, no]) => Some(if condition.bits == 0 { no.bits } else { yes.bits }),
        (_, &[a, b]) => binary(op, a, b),
        _ => None,
    }
}

fn binary(op: Op, left: Scalar, right: Scalar) -> Option<u64> {
    let (a, b, signed_a, signed_b) = (left.bits, right.bits, left.signed(), right.signed());
    let shift = || (b < left.width.into()).then_some(b);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv | Op::SRem | Op::SMod if signed_b == -1 && a == 1 << (left.width - 1) => return None,
        Op::SDiv => signed_a.checked_div(signed_b)?.cast_unsigned(),
        Op::SRem => signed_a.checked_rem(signed_b)?.cast_unsigned(),
        Op::SMod => {
            let remainder = signed_a.checked_rem(signed_b)?;
            let has_other_sign = remainder != 0 && (remainder < 0) != (signed_b < 0);
            (if has_other_sign { remainder + signed_b } else { remainder }).cast_unsigned()
        }
        Op::ShiftLeftLogical => a << shift()?,
        Op::ShiftRightLogical => a >> shift()?,
        Op::ShiftRightArithmetic => (signed_a >> shift()?).cast_unsigned(),
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => compare_floats(op, left.float()?, right.float()?)?.into(),
    })
}

/// For numbers, on which the ordered and the unordered comparisons agree.
fn compare_floats(op: Op, a: f32, b: f32) -> Option<bool> {
    Some(match op {
        Op::FOrdEqual | Op::FUnordEqual => a == b,
        Op::FOrdNotEqual | Op::FUnordNotEqual => a != b,
        Op::FOrdLessThan | Op::FUnordLessThan => a < b,
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => a > b,
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => a <= b,
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => a >= b,
        _ => return None,
    })
}
