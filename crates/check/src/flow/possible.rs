//! What some values of the specialization constants could make of a node. Each answer errs towards yes.

use super::constants::compute;
use super::graph::*;
use super::{Flow, TooLarge};
use spirv::Op;

/// The constants that a node could be folded to.
#[derive(Clone, Copy, PartialEq)]
pub enum Possible {
    None,
    Only(u64),
    Any,
}

impl Possible {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, either) | (either, Self::None) => either,
            _ if self == other => self,
            _ => Self::Any,
        }
    }
}

impl Flow {
    /// For each node: something that nothing has written reaches it on some path.
    pub fn may_be_undefined(&self) -> Result<Vec<bool>, TooLarge> {
        let mut all = vec![false; self.graph.nodes.len()];
        self.settle(|id, node| {
            let is_so = matches!(node.kind, Kind::Unwritten | Kind::UnwrittenOutput)
                || self.inputs(id).any(|it| all[it as usize]);
            is_so && !std::mem::replace(&mut all[id as usize], true)
        })?;
        Ok(all)
    }

    /// For each node. One pass does, since a loop's phi can only be the constant that the loop is entered with.
    pub fn possible_constants(&self) -> Vec<Possible> {
        let mut all = vec![Possible::None; self.graph.nodes.len()];
        for (id, node) in self.nodes() {
            let (inputs, of) = (self.graph.inputs(id), |it: &NodeId| all[*it as usize]);
            let either = |inputs: &[NodeId]| inputs.iter().map(of).fold(Possible::None, Possible::or);
            // One operand may decide the result alone.
            let absorbed = |by| {
                let is_possible =
                    inputs.iter().any(|it| [Possible::Any, Possible::Only(by)].contains(&of(it)));
                if is_possible { Possible::Only(by) } else { Possible::None }
            };
            all[id as usize] = match (node.kind, inputs) {
                (Kind::Constant(bits), _) => Possible::Only(bits),
                (Kind::Setting, _) => Possible::Any,
                (Kind::Copy | Kind::NonUniform | Kind::Stored | Kind::Phi, _) => either(inputs),
                (Kind::Scalar(Op::Select), [condition, choices @ ..]) if of(condition) != Possible::None => {
                    either(choices)
                }
                (Kind::Scalar(_) | Kind::Glsl(_), _) if inputs.iter().all(|it| of(it) != Possible::None) => {
                    let value = |it| if let Possible::Only(bits) = of(&it) { Some(bits) } else { None };
                    compute(&self.graph, id, value).map_or(Possible::Any, Possible::Only)
                }
                (Kind::Scalar(Op::LogicalAnd | Op::BitwiseAnd | Op::IMul | Op::All), _) => absorbed(0),
                (Kind::Scalar(Op::LogicalOr | Op::Any), _) => absorbed(1),
                (Kind::Scalar(Op::UGreaterThanEqual | Op::ULessThan), [_, zero])
                | (Kind::Scalar(Op::ULessThanEqual | Op::UGreaterThan), [zero, _])
                    if [Possible::Any, Possible::Only(0)].contains(&of(zero)) =>
                {
                    Possible::Any
                }
                _ => Possible::None,
            };
        }
        all
    }
}
