//! Which bits of a value come, on every path, from something that nothing has written.

use super::graph::*;
use super::{Flow, TooLarge};
use spirv::{Op, glsl};

const ALL: u64 = u64::MAX;

impl Flow {
    /// For each node. `is_unwritten` is asked of each input.
    ///
    /// Everything starts as undefined and is cleared by proof of a write, so a sum that only adds to itself stays so.
    pub fn undefined_bits(&self, is_unwritten: impl Fn(Port) -> bool) -> Result<Vec<u64>, TooLarge> {
        let mut bits = vec![ALL; self.graph.nodes.len()];
        self.settle(|id, node| {
            let own = match node.kind {
                _ if self.folded.value(id).is_some() => 0,
                Kind::Input(port) if is_unwritten(port) => ALL,
                _ => self.undefined_by_inputs(id, &bits),
            };
            let old = bits[id as usize];
            bits[id as usize] &= own & if node.width == 0 { ALL } else { ALL >> (64 - node.width) };
            bits[id as usize] != old
        })?;
        Ok(bits)
    }

    fn undefined_by_inputs(&self, id: NodeId, bits: &[u64]) -> u64 {
        let of = |input: NodeId| bits[input as usize];
        let all_if = |is_so| if is_so { ALL } else { 0 };
        let (value, inputs) = (|input| self.folded.value(input), self.graph.inputs(id));
        let is_float = |input, number: f32| value(input) == Some(number.to_bits().into());
        match (self.graph.node(id).kind, inputs) {
            (Kind::Unwritten | Kind::UnwrittenOutput, _) => ALL,
            (
                Kind::Copy
                | Kind::NonUniform
                | Kind::Stored
                | Kind::Element
                | Kind::Scalar(Op::Bitcast | Op::Not),
                [first, ..],
            ) => of(*first),
            (Kind::Phi, _) => self.inputs(id).map(of).fold(ALL, |all, own| all & own),
            (Kind::Group, _) => all_if(inputs.iter().all(|it| of(*it) != 0)),
            (Kind::Scalar(Op::Select), &[condition, yes, no]) => match value(condition) {
                Some(condition) => of(if condition == 0 { no } else { yes }),
                None => of(yes) & of(no) | all_if(of(condition) != 0 && yes != no),
            },
            // Generators fill a register field by field, and an unknown mask may clear or set any bit.
            (Kind::Scalar(Op::BitwiseAnd), &[a, b]) => {
                of(a) & value(b).unwrap_or(of(b)) | of(b) & value(a).unwrap_or(0)
            }
            (Kind::Scalar(Op::BitwiseOr), &[a, b]) => {
                of(a) & value(b).map_or(of(b), |it| !it) | of(b) & value(a).map_or(0, |it| !it)
            }
            (Kind::Scalar(Op::LogicalAnd | Op::LogicalOr), &[a, b]) => {
                all_if(of(a) != 0 && (of(b) != 0 || value(b).is_some()) || of(b) != 0 && value(a).is_some())
            }
            (Kind::Scalar(Op::ShiftLeftLogical), &[a, count]) => {
                value(count).map_or(all_if(of(count) != 0), |it| of(a).unbounded_shl(it as u32))
            }
            (Kind::Scalar(Op::ShiftRightLogical | Op::ShiftRightArithmetic), &[a, count]) => {
                value(count).map_or(all_if(of(count) != 0), |it| of(a).unbounded_shr(it as u32))
            }
            (Kind::Scalar(Op::BitFieldInsert), &[_, insert, ..]) => all_if(of(insert) & 1 != 0),
            (Kind::Scalar(Op::BitFieldUExtract | Op::BitFieldSExtract), &[base, offset, _]) => {
                all_if(of(base).unbounded_shr(value(offset).unwrap_or(64) as u32) & 1 != 0)
            }
            (Kind::Scalar(Op::UConvert | Op::SConvert), &[a]) => of(a),
            (Kind::Scalar(Op::BitwiseXor | Op::ISub), &[a, b]) if self.source_of(a) == self.source_of(b) => 0,
            (Kind::Scalar(Op::FMul | Op::VectorTimesScalar), &[a, b])
                if value(a) == Some(0) || value(b) == Some(0) =>
            {
                0
            }
            (Kind::Glsl(glsl::FMix), &[a, b, weight]) if is_float(weight, 0.0) || is_float(weight, 1.0) => {
                of(if is_float(weight, 0.0) { a } else { b })
            }
            (Kind::Scalar(_) | Kind::Glsl(_) | Kind::Mixed, _) => {
                all_if(inputs.iter().any(|it| of(*it) != 0))
            }
            _ => 0,
        }
    }

    /// Past any copies.
    pub fn source_of(&self, id: NodeId) -> NodeId {
        let copied = |id: &NodeId| {
            self.graph.inputs(*id).first().copied().filter(|_| self.graph.node(*id).kind == Kind::Copy)
        };
        // An invalid module may copy in a circle.
        std::iter::successors(Some(id), copied).take(64).last().unwrap_or(id)
    }
}
