//! Which bits of a value come, on every path, from something that nothing has written.

use super::graph::*;
use super::{Flow, Run, TooLarge, Visit};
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
                Kind::Phi => self.inputs(id).fold(ALL, |all, it| all & bits[it as usize]),
                _ => self.undefined_by_inputs(id, &bits, |it| self.folded.value(it)),
            };
            let old = bits[id as usize];
            bits[id as usize] &= own & all_bits(node);
            bits[id as usize] != old
        })?;
        Ok(bits)
    }

    /// Whether some loop is entered with an undefined value that it then writes, so that only a run can tell more.
    pub fn has_undefined_first_turn(&self, bits: &[u64]) -> bool {
        let mut phis = self.loops.headers.iter().flat_map(|it| self.graph.nodes_of(*it).0).copied();
        phis.any(|phi| {
            self.is_live[phi as usize]
                && bits[phi as usize] == 0
                && self.inputs(phi).any(|it| bits[it as usize] != 0)
        })
    }

    /// Brings `bits` up to this pass through a block, in a run of one invocation. `always` holds in any pass.
    pub fn follow_undefined_bits(&self, run: &Run, visit: &Visit, always: &[u64], bits: &mut [u64]) {
        let (phis, others) = self.graph.nodes_of(visit.block);
        let chosen = phis.iter().map(|phi| {
            let given = visit.inputs(&self.graph, *phi).map(|it| bits[it as usize]);
            (*phi, given.reduce(|all, own| all & own).unwrap_or(always[*phi as usize]))
        });
        Vec::from_iter(chosen).into_iter().for_each(|(phi, own)| bits[phi as usize] = own);
        for &id in others {
            let (node, value) = (self.graph.node(id), |it| run.value(it).of(0));
            bits[id as usize] = match node.kind {
                _ if value(id).is_some() => 0,
                Kind::Input(_) => always[id as usize],
                _ => self.undefined_by_inputs(id, bits, value) & all_bits(node),
            };
        }
    }

    /// For any node but a phi.
    fn undefined_by_inputs(&self, id: NodeId, bits: &[u64], value: impl Fn(NodeId) -> Option<u64>) -> u64 {
        let of = |input: NodeId| bits[input as usize];
        let all_if = |is_so| if is_so { ALL } else { 0 };
        let inputs = self.graph.inputs(id);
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

fn all_bits(node: &Node) -> u64 {
    if node.width == 0 { ALL } else { ALL >> (64 - node.width) }
}
