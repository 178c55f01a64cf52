//! Which branches on unknown data can be taken to go either way, for all invocations and in every turn alike.
//!
//! Behind `if (enabled)` an index is as wrong as it is without. Behind `if (i < count)` the data may keep it right.

use crate::flow::graph::*;
use crate::flow::{Flow, TooLarge};
use spirv::BuiltIn;

/// The value may differ between invocations, or follows from something that a run has chosen or that a stage will set.
const UNSTEADY: u32 = 0;
const OUTERMOST_LOOP: u32 = 1;
const STEADY: u32 = u32::MAX;

/// For each node, the depth of the outermost loop with whose turns it may change.
pub struct Steadiness(Vec<u32>);

impl Steadiness {
    /// `is_alone` is for a run of one invocation whose ids are not known.
    pub fn of(flow: &Flow, is_alone: bool) -> Result<Self, TooLarge> {
        let Flow { graph, loops, control, .. } = flow;
        let deciders = |block| match loops.is_header(block) {
            true => {
                let exits = control.controllers(block).iter().filter(|it| loops.contains(block, **it));
                exits.filter_map(|it| graph.selector(*it)).collect()
            }
            false => flow.deciders(block),
        };
        let deciders: Vec<_> = (0..graph.blocks.len() as BlockId).map(deciders).collect();
        let mut all = vec![STEADY; graph.nodes.len()];
        flow.settle(|id, node| {
            let (of, depth) = (|it: NodeId| all[it as usize], loops.depth(node.block));
            let own = match node.kind {
                _ if flow.folded.value(id).is_some() => return false,
                Kind::Setting => UNSTEADY,
                Kind::Input(Port::BuiltIn(BuiltIn::SubgroupSize | BuiltIn::NumSubgroups, _)) => UNSTEADY,
                Kind::Input(_) if is_alone => STEADY,
                Kind::Opaque | Kind::Element | Kind::Distinct | Kind::OfSubgroup | Kind::OfQuad
                    if is_alone =>
                {
                    if depth > 0 {
                        OUTERMOST_LOOP
                    } else {
                        STEADY
                    }
                }
                Kind::Input(_) | Kind::Opaque | Kind::Element | Kind::Distinct => UNSTEADY,
                Kind::OfSubgroup | Kind::OfQuad => UNSTEADY,
                Kind::Phi => {
                    let turns = if loops.is_header(node.block) { depth } else { STEADY };
                    deciders[node.block as usize].iter().map(|it| of(*it)).fold(turns, u32::min)
                }
                _ => STEADY,
            };
            let new = flow.inputs(id).map(of).fold(own.min(of(id)), u32::min);
            std::mem::replace(&mut all[id as usize], new) != new
        })?;
        Ok(Self(all))
    }

    /// Whether the value is the same in all turns of the loops down to this depth.
    pub fn holds_through(&self, node: NodeId, depth: u32) -> bool {
        self.0[node as usize] > depth
    }
}
