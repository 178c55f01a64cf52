//! Dominators, and the branches that decide whether a block runs.

use std::collections::VecDeque;

use super::graph::*;
use super::{Budget, Folded, TooLarge};

/// The blocks that `next` leads to from the root in reverse postorder, and each block's parent in the tree of
/// dominators, by the method of Cooper, Harvey and Kennedy. petgraph's hash tables outgrow the cache on a large shader.
fn dominator_tree<Next: Iterator<Item = BlockId>, Previous: Iterator<Item = BlockId>>(
    (count, root): (usize, BlockId),
    next: impl Fn(BlockId) -> Next,
    previous: impl Fn(BlockId) -> Previous,
) -> (Vec<BlockId>, Vec<Option<BlockId>>) {
    let (mut order, mut ranks, mut is_seen) = (Vec::new(), vec![0; count], vec![false; count]);
    let mut path = vec![(root, next(root))];
    is_seen[root as usize] = true;
    while let Some((block, ways)) = path.last_mut() {
        match ways.find(|it| !std::mem::replace(&mut is_seen[*it as usize], true)) {
            Some(deeper) => path.push((deeper, next(deeper))),
            None => {
                ranks[*block as usize] = order.len() as u32;
                order.extend(path.pop().map(|it| it.0));
            }
        }
    }
    order.reverse();

    let (mut parents, mut has_changed) = (vec![None; count], true);
    while std::mem::take(&mut has_changed) {
        for &block in &order[1..] {
            let known = previous(block).filter(|it| *it == root || parents[*it as usize].is_some());
            let parent = known.reduce(|mut a, mut b| {
                while a != b {
                    let lower = if ranks[a as usize] < ranks[b as usize] { &mut a } else { &mut b };
                    *lower = parents[*lower as usize].unwrap_or(root);
                }
                a
            });
            has_changed |= std::mem::replace(&mut parents[block as usize], parent) != parent;
        }
    }
    (order, parents)
}

pub struct Dominators {
    /// The blocks that the entry leads to, each after those that dominate it. Only a loop's edge leads back.
    pub order: Vec<BlockId>,
    pub has_loop: bool,
    pub parents: Vec<Option<BlockId>>,
    /// The same blocks, each directly before those that it dominates.
    pub preorder: Vec<BlockId>,
    /// For each block, its own place in `preorder` and that after the last which it dominates.
    extents: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn of(graph: &Graph, budget: &Budget) -> Result<Self, TooLarge> {
        // Finding dominators takes up to a step for each pair of an edge into one block and a block above it.
        let widest = graph.blocks.iter().map(|it| it.predecessors.len()).max().unwrap_or(0);
        budget.spend(graph.blocks.len() * (4 * Budget::PER_NODE + widest / 8))?;
        let forward = || {
            (0..)
                .zip(&graph.blocks)
                .flat_map(|(from, block)| block.successors.iter().map(move |to| (from, *to)))
        };
        let (order, parents) = dominator_tree(
            (graph.blocks.len(), ENTRY),
            |block| graph.block(block).successors.iter().copied(),
            |block| graph.block(block).predecessors.iter().copied(),
        );

        let mut sizes = vec![1; parents.len()];
        order.iter().rev().for_each(|block| {
            parents[*block as usize]
                .into_iter()
                .for_each(|parent| sizes[parent as usize] += sizes[*block as usize])
        });
        let (mut extents, mut next, mut preorder) =
            (vec![(0, 0); parents.len()], vec![0; parents.len()], order.clone());
        for &block in &order {
            let size = sizes[block as usize];
            let start = parents[block as usize].map_or(0, |parent| {
                next[parent as usize] += size;
                next[parent as usize] - size
            });
            (extents[block as usize], next[block as usize], preorder[start as usize]) =
                ((start, start + size), start + 1, block);
        }
        let mut ranks = vec![None; parents.len()];
        order.iter().enumerate().for_each(|(rank, block)| ranks[*block as usize] = Some(rank));
        let has_loop = forward()
            .any(|(from, to)| ranks[from as usize].is_some() && ranks[to as usize] <= ranks[from as usize]);
        Ok(Self { order, has_loop, parents, preorder, extents })
    }

    /// Also true of a block and itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let ((start, end), (place, own_end)) = (self.extents[above as usize], self.extents[below as usize]);
        own_end > 0 && (start..end).contains(&place)
    }

    /// The block from which the loop that `header` starts goes round.
    pub fn latch(&self, graph: &Graph, header: BlockId) -> Option<BlockId> {
        graph.block(header).predecessors.iter().copied().find(|it| self.dominates(header, *it))
    }
}

/// Control dependence, among the edges that can be taken.
pub struct Control {
    /// For each block: those whose branch decides directly whether it runs.
    controllers: Vec<Vec<BlockId>>,
    controlled: Vec<Vec<BlockId>>,
    /// For each block: the first that all paths from it to the end go through.
    after: Vec<Option<BlockId>>,
}

impl Control {
    pub fn of(graph: &Graph, folded: &Folded, budget: &Budget) -> Result<Self, TooLarge> {
        let taken = |from: BlockId| {
            graph.block(from).successors.iter().copied().filter(move |to| folded.can_take(from, *to))
        };
        let blocks = 0..graph.blocks.len() as BlockId;
        let taken_into = |to: BlockId| {
            graph.block(to).predecessors.iter().copied().filter(move |from| folded.can_take(*from, to))
        };
        let (_, after) = dominator_tree((graph.blocks.len(), END), taken_into, taken);
        let (mut controllers, mut controlled) =
            (vec![Vec::new(); after.len()], vec![Vec::new(); after.len()]);
        for branch in blocks.filter(|it| taken(*it).nth(1).is_some()) {
            for target in taken(branch) {
                let until_they_meet = std::iter::successors(Some(target), |it| after[*it as usize])
                    .take_while(|it| Some(*it) != after[branch as usize]);
                for block in until_they_meet {
                    budget.spend(Budget::PER_NODE / 4)?;
                    controllers[block as usize].push(branch);
                    controlled[branch as usize].push(block);
                }
            }
        }
        Ok(Self { controllers, controlled, after })
    }

    pub fn controllers(&self, block: BlockId) -> &[BlockId] {
        &self.controllers[block as usize]
    }

    /// No path leads from the block to the end.
    pub fn is_dead_end(&self, block: BlockId) -> bool {
        self.after[block as usize].is_none() && block != END
    }

    /// Where the ways out of a branch meet again.
    pub fn meeting_after(&self, branch: BlockId) -> Option<BlockId> {
        self.after[branch as usize]
    }

    /// For each block: the nearest of the wanted branches that decides, directly or not, whether it runs.
    pub fn governed_by(&self, is_wanted: impl Fn(BlockId) -> bool) -> Vec<Option<BlockId>> {
        let mut governors = vec![None; self.controlled.len()];
        let branches = (0..).zip(&self.controlled).filter(|it| !it.1.is_empty() && is_wanted(it.0));
        let mut pending: VecDeque<_> = branches.map(|(branch, _)| (branch, branch)).collect();
        while let Some((block, governor)) = pending.pop_front() {
            for &next in &self.controlled[block as usize] {
                if governors[next as usize].is_none() {
                    governors[next as usize] = Some(governor);
                    pending.push_back((next, governor));
                }
            }
        }
        governors
    }
}
