//! The loops that can go round, and how they nest.

use std::iter::successors;

use super::graph::*;
use super::{Budget, Dominators, Folded, TooLarge};

/// A loop goes by its header. A block that can only lead out of a loop, as one with a `break` does, is outside it.
pub struct Loops {
    /// Each header comes before those of the loops inside its own.
    pub headers: Vec<BlockId>,
    /// For each block, the innermost loop around it. A header is inside its own loop.
    innermost: Vec<Option<BlockId>>,
    /// For each header, the loop around its own.
    outer: Vec<Option<BlockId>>,
    /// For each block, the number of loops around it.
    depths: Vec<u32>,
}

impl Loops {
    pub fn of(
        graph: &Graph,
        dominators: &Dominators,
        folded: &Folded,
        budget: &Budget,
    ) -> Result<Self, TooLarge> {
        let count = graph.blocks.len();
        let (mut innermost, mut outer) = (vec![None; count], vec![None; count]);
        let (mut headers, mut pending) = (Vec::new(), Vec::new());
        for &header in dominators.order.iter().rev().filter(|_| dominators.has_loop) {
            let from_inside = |to: BlockId| {
                let all = graph.block(to).predecessors.iter().copied();
                all.filter(move |from| dominators.dominates(header, *from) && folded.can_take(*from, to))
            };
            pending.extend(from_inside(header));
            if !pending.is_empty() {
                headers.push(header);
                innermost[header as usize] = Some(header);
            }
            while let Some(block) = pending.pop() {
                let around = successors(innermost[block as usize], |it| outer[*it as usize]);
                match around.enumerate().last() {
                    Some((steps, outermost)) => {
                        budget.spend(steps)?;
                        if outermost != header {
                            outer[outermost as usize] = Some(header);
                            pending.extend(from_inside(outermost));
                        }
                    }
                    None => {
                        innermost[block as usize] = Some(header);
                        pending.extend(from_inside(block));
                    }
                }
            }
        }
        headers.reverse();
        let mut depths = vec![0; count];
        for &block in &dominators.order {
            depths[block as usize] = match innermost[block as usize] {
                Some(header) if header != block => depths[header as usize],
                Some(_) => 1 + outer[block as usize].map_or(0, |it| depths[it as usize]),
                None => 0,
            };
        }
        Ok(Self { headers, innermost, outer, depths })
    }

    /// The loops around a block, from the innermost.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        successors(self.innermost[block as usize], |it| self.outer[*it as usize])
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost[block as usize] == Some(block)
    }

    pub fn contains(&self, header: BlockId, block: BlockId) -> bool {
        self.around(block).any(|it| it == header)
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.depths[block as usize]
    }
}
