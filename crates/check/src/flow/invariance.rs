//! Whether one turn of a loop can go another way than the turn before.

use foldhash::{HashMap, HashSet};

use super::graph::*;
use super::{Flow, TooLarge};
use spirv::{BuiltIn, Op};

/// Something that decides which way a turn goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    Value(NodeId),
    /// Whether the block runs, and how it is left.
    Block(BlockId),
}

impl Flow {
    /// For each header, the branches that can leave its loop. A loop without any has no entry.
    pub fn loop_exits(&self) -> HashMap<BlockId, Vec<BlockId>> {
        let mut exits = HashMap::<_, Vec<_>>::default();
        for &from in self.dominators.order.iter().filter(|it| self.loops.depth(**it) > 0) {
            for &to in self.graph.block(from).successors.iter().filter(|to| self.folded.can_take(from, **to))
            {
                let left = self.loops.around(from).take_while(|it| !self.loops.contains(*it, to));
                left.for_each(|header| exits.entry(header).or_default().push(from));
            }
        }
        exits
    }

    /// Whether each turn of the loop comes to the same of these branches, and takes them the same way.
    pub fn are_invariant(&self, header: BlockId, branches: &[BlockId]) -> Result<bool, TooLarge> {
        let (mut seen, mut pending) =
            (HashSet::default(), Vec::from_iter(branches.iter().map(|it| Cause::Block(*it))));
        let latches =
            self.graph.block(header).predecessors.iter().filter(|it| self.loops.contains(header, **it));
        let is_in_every_turn = |block| latches.clone().all(|latch| self.dominators.dominates(block, *latch));
        while let Some(cause) = pending.pop() {
            self.budget.spend(16)?;
            match cause {
                _ if !seen.insert(cause) => {}
                Cause::Block(block) if self.loops.contains(header, block) => {
                    if !is_in_every_turn(block) {
                        pending
                            .extend(self.graph.block(block).predecessors.iter().map(|it| Cause::Block(*it)));
                    }
                    pending.extend(self.graph.selector(block).map(Cause::Value));
                }
                Cause::Value(id) if self.is_made_in(header, id) => {
                    let node = self.graph.node(id);
                    match node.kind {
                        Kind::Phi if self.keeps_its_value(header, id)? => continue,
                        Kind::Phi if self.loops.is_header(node.block) => return Ok(false),
                        Kind::Phi => pending.extend(
                            self.graph.block(node.block).predecessors.iter().map(|it| Cause::Block(*it)),
                        ),
                        kind if is_repeatable(kind) => {}
                        _ => return Ok(false),
                    }
                    pending.extend(self.inputs(id).map(Cause::Value));
                }
                _ => {}
            }
        }
        Ok(true)
    }

    fn is_made_in(&self, header: BlockId, id: NodeId) -> bool {
        self.folded.value(id).is_none() && self.loops.contains(header, self.graph.node(id).block)
    }

    /// Whether a phi only ever hands on one value from before the loop, as a counter with a step of 0 does.
    fn keeps_its_value(&self, header: BlockId, phi: NodeId) -> Result<bool, TooLarge> {
        let (mut seen, mut pending, mut source) = (HashSet::default(), vec![phi], None);
        let is_zero = |it| self.folded.value(it) == Some(0);
        while let Some(id) = pending.pop() {
            self.budget.spend(16)?;
            match (self.graph.node(id).kind, self.graph.inputs(id)) {
                _ if !seen.insert(id) => {}
                _ if !self.is_made_in(header, id) => {
                    if source.replace(id).is_some() {
                        return Ok(false);
                    }
                }
                (Kind::Phi | Kind::Copy, _) => pending.extend(self.inputs(id)),
                (Kind::Scalar(Op::IAdd | Op::ISub | Op::FAdd | Op::FSub), &[old, step]) if is_zero(step) => {
                    pending.push(old)
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// The same inputs give the same value again. Some built-ins change while an invocation runs.
fn is_repeatable(kind: Kind) -> bool {
    match kind {
        Kind::Input(Port::BuiltIn(built_in, _)) => [
            BuiltIn::LocalInvocationIndex,
            BuiltIn::LocalInvocationId,
            BuiltIn::GlobalInvocationId,
            BuiltIn::WorkgroupId,
            BuiltIn::FragCoord,
            BuiltIn::VertexIndex,
            BuiltIn::InstanceIndex,
        ]
        .contains(&built_in),
        Kind::Input(Port::Location { .. }) | Kind::Uniform | Kind::Mixed | Kind::Group => true,
        _ => kind.is_computed(),
    }
}
