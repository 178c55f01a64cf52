//! The operands for which an instruction has no defined result.

use spirv::{Id, Instruction, Module, Op, glsl};

use crate::builder::Value;
use crate::pass::Pass;

/// Whether a check has failed, lane by lane, and the bits of the values to report.
pub type Violation = (Value, Vec<Value>);

#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    ShiftCount,
    BitField,
    Unsigned,
    Signed,
    Power,
    /// 0 is left alone: translators rely on the infinity that every GPU gives for its logarithm or inverse root.
    NotNegative,
    WithinOne,
    /// The comparison that shows the bounds to be in the wrong order.
    Bounds(Op),
}

/// The domain of an instruction, with the operands that it is about.
pub fn domain_of<'m>(module: &Module, instruction: Instruction<'m>) -> Option<(Domain, &'m [Id])> {
    let (Instruction { op, words, .. }, last) =
        (instruction, |count| &instruction.words[instruction.words.len() - count..]);
    Some(match (op, module.as_glsl(instruction)) {
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, _) => {
            (Domain::ShiftCount, last(1))
        }
        (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, _) => (Domain::BitField, last(2)),
        (Op::ConvertFToU, _) => (Domain::Unsigned, last(1)),
        (Op::ConvertFToS, _) => (Domain::Signed, last(1)),
        (_, Some((glsl::Pow, operands))) => (Domain::Power, operands),
        (_, Some((glsl::Sqrt | glsl::InverseSqrt | glsl::Log | glsl::Log2, operands))) => {
            (Domain::NotNegative, operands)
        }
        (_, Some((glsl::Asin | glsl::Acos, operands))) => (Domain::WithinOne, operands),
        (_, Some((glsl::FClamp | glsl::NClamp, _))) => (Domain::Bounds(Op::FOrdGreaterThan), last(2)),
        (_, Some((glsl::UClamp, _))) => (Domain::Bounds(Op::UGreaterThan), last(2)),
        (_, Some((glsl::SClamp, _))) => (Domain::Bounds(Op::SGreaterThan), last(2)),
        (_, Some((glsl::SmoothStep, _))) => (Domain::Bounds(Op::FOrdGreaterThanEqual), &words[4..6]),
        _ => return None,
    })
}

/// False where constants show that the operands are inside, as they are for most shifts and clamps.
pub fn may_be_left(pass: &Pass, instruction: Instruction) -> bool {
    let Some((domain, operands)) = domain_of(pass.module, instruction) else { return false };
    let width = |id| pass.value(id).and_then(|it| it.number).map(|it| it.width);
    let Some(result_width) = width(instruction.words[1]) else { return false };
    let constants =
        operands.iter().map(|it| pass.module.uniform_literal(*it).filter(|_| width(*it) == Some(32)));
    match (domain, &constants.collect::<Option<Vec<_>>>().unwrap_or_default()[..]) {
        (Domain::ShiftCount, &[count]) => count >= result_width,
        (Domain::BitField, &[offset, count]) => offset.saturating_add(count) > result_width,
        (Domain::Bounds(Op::UGreaterThan), &[low, high]) => low > high,
        (Domain::Bounds(Op::SGreaterThan), &[low, high]) => low.cast_signed() > high.cast_signed(),
        (Domain::Bounds(_), &[low, high]) => f32::from_bits(low) >= f32::from_bits(high),
        _ => operands.iter().all(|it| {
            width(*it).is_some_and(|it| it <= 32) || matches!(domain, Domain::ShiftCount | Domain::BitField)
        }),
    }
}

pub fn violation(pass: &mut Pass, instruction: Instruction) -> Option<Violation> {
    let (domain, operands) = domain_of(pass.module, instruction)?;
    let (width, operands) =
        (pass.value(instruction.words[1])?.number?.width, operands.iter().map(|it| pass.value(*it)));
    let given = operands.collect::<Option<Vec<_>>>()?;
    let operands =
        Vec::from_iter(given.iter().map(|it| pass.as_float(*it).unwrap_or_else(|| pass.as_uint(*it))));
    let (first, second) = (operands[0], operands[operands.len() - 1]);
    let outside = |pass: &mut Pass, below: (Op, f32), above: f32| {
        let (is_low, is_high) =
            (pass.compare(below.0, first, below.1), pass.compare(Op::FUnordGreaterThanEqual, first, above));
        pass.or(is_low, is_high)
    };
    let has_failed = match domain {
        Domain::ShiftCount => pass.compare(Op::UGreaterThanEqual, first, width),
        Domain::BitField => {
            let (end, larger) = (pass.add(first, second), pass.max(first, second));
            let farthest = pass.max(end, larger);
            pass.compare(Op::UGreaterThan, farthest, width)
        }
        Domain::Unsigned => outside(pass, (Op::FOrdLessThanEqual, -1.0), 2f32.powi(width as i32)),
        Domain::Signed => {
            let half = 2f32.powi(width as i32 - 1);
            outside(
                pass,
                if width < 32 { (Op::FOrdLessThanEqual, -half - 1.0) } else { (Op::FOrdLessThan, -half) },
                half,
            )
        }
        Domain::Power => {
            let is_negative = pass.compare(Op::FOrdLessThan, first, 0f32);
            let (is_zero, is_not_positive) =
                (pass.compare(Op::FOrdEqual, first, 0f32), pass.compare(Op::FOrdLessThanEqual, second, 0f32));
            let is_pole = pass.and(is_zero, is_not_positive);
            pass.or(is_negative, is_pole)
        }
        Domain::NotNegative => pass.compare(Op::FOrdLessThan, first, 0f32),
        Domain::WithinOne => {
            let size = pass.glsl(glsl::FAbs, &[first]);
            pass.compare(Op::FOrdGreaterThan, size, 1f32)
        }
        Domain::Bounds(comparison) => pass.compare(comparison, given[0], given[1]),
    };
    Some((has_failed, operands.into_iter().map(|it| pass.as_uint(it)).collect()))
}

/// `None` for any instruction but an integer division, and for one by a constant other than 0.
pub fn zero_divisor(pass: &mut Pass, instruction: Instruction) -> Option<Violation> {
    let (Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem, &[_, _, _, divisor]) =
        (instruction.op, instruction.words)
    else {
        return None;
    };
    let divisor =
        pass.value(divisor).filter(|it| pass.module.uniform_literal(it.id).is_none_or(|it| it == 0))?;
    Some((pass.is(divisor, 0u32), Vec::new()))
}
