//! Subgroup operations that read the value of a lane which is not active.

use spirv::{BuiltIn, Capability, ExecutionModel, Instruction, Op, Scope};

use super::Sanitizer;
use super::domains::Violation;
use crate::builder::UINT;
use crate::pass::Pass;

pub fn can_check(pass: &Pass, sanitizer: &mut Sanitizer) -> bool {
    if !sanitizer.recipe.has_ballots && pass.own_code().any(|it| reads_lane(pass, it.0)) {
        sanitizer
            .gaps
            .insert("no check of inactive lanes, since the GPU has no ballots in that stage".into());
    }
    sanitizer.recipe.has_ballots
}

pub fn reads_lane(pass: &Pass, instruction: Instruction) -> bool {
    match instruction.op {
        Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor
        | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown => true,
        // A helper invocation takes part in its quad, though a ballot may leave it out.
        Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap => {
            pass.entry.model != ExecutionModel::Fragment
        }
        _ => false,
    }
}

/// The values are the lane that is read, and the reader's own.
pub fn inactive_lane(pass: &mut Pass, instruction: Instruction) -> Violation {
    /// A ballot has this many bits.
    const MOST_LANES: u32 = 128;
    pass.editor.require(Capability::GroupNonUniformBallot);
    let operand = pass.value(instruction.words[4]).expect("it is an integer");
    let (operand, own) = (pass.as_uint(operand), pass.uint_built_in(BuiltIn::SubgroupLocalInvocationId, 1));
    let lane = match instruction.op {
        Op::GroupNonUniformShuffleXor => pass.binary(Op::BitwiseXor, own, operand),
        Op::GroupNonUniformShuffleUp => pass.binary(Op::ISub, own, operand),
        Op::GroupNonUniformShuffleDown => pass.add(own, operand),
        Op::GroupNonUniformQuadBroadcast => {
            let quad = pass.mask(own, !3u32);
            pass.add(quad, operand)
        }
        Op::GroupNonUniformQuadSwap => {
            let flipped = pass.add(operand, 1u32);
            pass.binary(Op::BitwiseXor, own, flipped)
        }
        _ => operand,
    };
    let (scope, yes, size) = (
        pass.uint(Scope::Subgroup.0),
        pass.constant(None, 1, 1),
        pass.uint_built_in(BuiltIn::SubgroupSize, 1),
    );
    let (active, bit) = (
        pass.compute(Op::GroupNonUniformBallot, UINT, 4, &[scope.id, yes.id]),
        pass.mask(lane, MOST_LANES - 1),
    );
    let is_set = pass.compute(Op::GroupNonUniformBallotBitExtract, None, 1, &[scope.id, active.id, bit.id]);
    let exists = pass.compare(Op::ULessThan, lane, size);
    let is_active = pass.and(exists, is_set);
    (pass.not(is_active), vec![lane, own])
}
