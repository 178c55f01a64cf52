//! Runs a workgroup as far as its ids decide: which invocations may reach each block.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::constants::compute;
use super::graph::*;
use super::{Flow, TooLarge};
use spirv::BuiltIn;

/// A value for each invocation. `None` for one of which no invocation knows anything.
type Lanes = Option<Rc<[Option<u64>]>>;
/// For each invocation, whether it may be here.
pub type Mask = Rc<[bool]>;

const DEEPEST_VALUE: u32 = 256;
/// A loop that goes on longer is judged by these.
const MOST_ROUNDS: usize = 256;

pub struct Workgroup<'a> {
    flow: &'a Flow,
    size: [u64; 3],
    /// Its place in the dispatch.
    pub id: [u64; 3],
    values: HashMap<NodeId, Lanes>,
    masks: HashMap<BlockId, Mask>,
    /// The branches that sent invocations different ways, the latest last.
    splits: Vec<BlockId>,
    /// The branches that some invocation could not decide.
    undecided: HashSet<BlockId>,
}

/// A block that some invocations may reach, and the others cannot.
pub struct Miss {
    pub reaching: usize,
    pub branch: Option<BlockId>,
    /// Of the loop around it, from 1.
    pub round: Option<usize>,
}

impl<'a> Workgroup<'a> {
    pub const LARGEST: u64 = 2048;

    /// `size` has at most `LARGEST` invocations.
    pub fn run(flow: &'a Flow, size: [u64; 3], id: [u64; 3]) -> Result<Self, TooLarge> {
        let (values, masks, splits, undecided) = Default::default();
        let mut this = Self { flow, size, id, values, masks, splits, undecided };
        this.walk(&flow.dominators.order, vec![true; this.count()].into())?;
        Ok(this)
    }

    /// The first workgroup, and those in which a global id passes a constant that the branches compare with.
    pub fn worth_running(
        flow: &Flow,
        size: [u64; 3],
        selectors: impl Iterator<Item = NodeId>,
    ) -> BTreeSet<[u64; 3]> {
        const MOST_GROUPS: usize = 12;
        const LAST_GROUP: u64 = 65_534;
        let (mut seen, mut constants, mut axes) = (HashSet::default(), BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<_> = selectors.collect();
        while let Some(id) = pending.pop() {
            match (flow.folded.value(id), flow.graph.node(id).kind) {
                _ if !seen.insert(id) => {}
                (Some(constant), _) => _ = constants.insert(constant),
                (
                    _,
                    Kind::Input(Port::BuiltIn(
                        BuiltIn::GlobalInvocationId | BuiltIn::WorkgroupId,
                        axis @ 0..3,
                    )),
                ) => _ = axes.insert(usize::from(axis)),
                (_, Kind::Scalar(_) | Kind::Copy | Kind::Phi | Kind::Mixed) => {
                    pending.extend(flow.inputs(id))
                }
                _ => {}
            }
        }
        let along = |axis: usize| {
            constants
                .iter()
                .map(move |it| it / size[axis])
                .filter(|it| *it <= LAST_GROUP)
                .map(move |at| [0, 1, 2].map(|it| if it == axis { at } else { 0 }))
        };
        axes.into_iter().flat_map(along).take(MOST_GROUPS).chain([[0; 3]]).collect()
    }

    pub fn count(&self) -> usize {
        self.size.iter().product::<u64>() as usize
    }

    pub fn miss(&self, block: BlockId) -> Option<Miss> {
        let reaching = Some(self.masks.get(&block)?.iter().filter(|it| **it).count())
            .filter(|it| (1..self.count()).contains(it))?;
        let governors = self.flow.control.governed_by(|branch| self.splits.contains(&branch));
        Some(Miss { reaching, branch: governors[block as usize], round: None })
    }

    /// Whether every invocation that came to the branch knew its way.
    pub fn has_decided(&self, branch: BlockId) -> bool {
        !self.undecided.contains(&branch)
    }

    /// Whether every invocation is known to have the same value.
    pub fn agrees_on(&mut self, node: NodeId) -> Result<bool, TooLarge> {
        Ok(self.lanes(node, 0)?.is_some_and(|lanes| lanes.iter().all(|it| it.is_some() && *it == lanes[0])))
    }

    /// Goes round the innermost loop around the block, for as long as each invocation knows whether it does.
    pub fn miss_in_loop(&mut self, block: BlockId) -> Result<Option<Miss>, TooLarge> {
        let Flow { graph, dominators, .. } = self.flow;
        let above = std::iter::successors(Some(block), |it| dominators.parents[*it as usize]);
        let mut loops = above
            .filter_map(|header| Some((header, dominators.latch(graph, header)?)))
            .map(|it| (it, self.body(it)));
        let Some(((header, latch), body)) = loops.find(|it| it.1.contains(&block)) else { return Ok(None) };
        let Some(mut mask) = self.masks.get(&header).cloned() else { return Ok(None) };
        let phis: Vec<_> = self
            .flow
            .nodes()
            .filter(|it| it.1.block == header && it.1.kind == Kind::Phi)
            .map(|it| it.0)
            .collect();
        self.flow.budget.spend(graph.size())?;
        let from_latch = graph.block(header).predecessors.iter().position(|it| *it == latch);
        let Some(from_latch) = from_latch.filter(|_| graph.block(header).predecessors.len() == 2) else {
            return Ok(None);
        };

        let mut inner = Self {
            values: self.values.clone(),
            masks: self.masks.clone(),
            splits: Vec::new(),
            undecided: HashSet::default(),
            ..*self
        };
        let (is_inside, mut miss) = (body.iter().copied().collect::<HashSet<_>>(), None);
        for round in 1..=MOST_ROUNDS {
            let from = if round == 1 { 1 - from_latch } else { from_latch };
            let next: Vec<_> = phis
                .iter()
                .map(|phi| {
                    Ok((*phi, graph.inputs(*phi).get(from).map_or(Ok(None), |it| inner.lanes(*it, 0))?))
                })
                .collect::<Result<_, _>>()?;
            inner.values.retain(|node, _| !is_inside.contains(&graph.node(*node).block));
            inner.values.extend(next);
            inner.walk(&body, mask)?;
            miss = inner.miss(block).map(|it| Miss { round: Some(round), ..it });
            let leaves =
                |branch: &BlockId| graph.block(*branch).successors.iter().any(|it| !is_inside.contains(it));
            mask = inner.edge(latch, header)?;
            if miss.is_some() || !mask.contains(&true) || inner.undecided.iter().any(leaves) {
                break;
            }
        }
        self.undecided.retain(|branch| !is_inside.contains(branch) || inner.undecided.contains(branch));
        Ok(miss)
    }

    /// The blocks of a loop, in order.
    fn body(&self, (header, latch): (BlockId, BlockId)) -> Vec<BlockId> {
        let (mut inside, mut pending) = (HashSet::from_iter([header]), vec![latch]);
        while let Some(block) = pending.pop() {
            if inside.insert(block) {
                pending.extend(&self.flow.graph.block(block).predecessors);
            }
        }
        self.flow.dominators.order.iter().copied().filter(|it| inside.contains(it)).collect()
    }

    /// Edges that lead back add nobody, since a loop's phis are not known unless they are given.
    fn walk(&mut self, blocks: &[BlockId], first: Mask) -> Result<(), TooLarge> {
        let Flow { graph, dominators, folded, .. } = self.flow;
        self.masks.extend(blocks.first().map(|it| (*it, first)));
        for &block in blocks.iter().skip(1) {
            let mut mask = vec![false; self.count()];
            for &from in graph
                .block(block)
                .predecessors
                .iter()
                .filter(|it| folded.can_take(**it, block) && !dominators.dominates(block, **it))
            {
                mask.iter_mut().zip(&*self.edge(from, block)?).for_each(|(own, comes)| *own |= comes);
            }
            self.masks.insert(block, mask.into());
        }
        Ok(())
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> Result<Mask, TooLarge> {
        self.flow.budget.spend(self.count() / 4 + 16)?;
        let mask = self.masks.get(&from).cloned().unwrap_or_else(|| vec![false; self.count()].into());
        let Some(choice) = &self.flow.graph.block(from).choice else { return Ok(mask) };
        let lanes = self.lanes(choice.selector, 0)?;
        let target = |lane: usize| lanes.as_ref()?[lane].map(|value| choice.target(value));
        let present = || (0..mask.len()).filter(|lane| mask[*lane]).map(target);
        if present().any(|it| it.is_none()) {
            self.undecided.insert(from);
        }
        if present().any(|it| it.is_some_and(|it| it != to))
            && present().any(|it| it.is_none_or(|it| it == to))
            && !self.splits.contains(&from)
        {
            self.splits.push(from);
        }
        Ok((0..mask.len()).map(|lane| mask[lane] && target(lane).is_none_or(|it| it == to)).collect())
    }

    fn lanes(&mut self, id: NodeId, depth: u32) -> Result<Lanes, TooLarge> {
        if let Some(known) = self.values.get(&id) {
            return Ok(known.clone());
        }
        // It also ends a circle in an invalid module.
        self.values.insert(id, None);
        let lanes = if depth < DEEPEST_VALUE { self.evaluate(id, depth + 1)? } else { None };
        let lanes = lanes.filter(|it| it.iter().any(Option::is_some));
        self.values.insert(id, lanes.clone());
        Ok(lanes)
    }

    fn evaluate(&mut self, id: NodeId, depth: u32) -> Result<Lanes, TooLarge> {
        let (Flow { graph, folded, dominators, budget, .. }, all) = (self.flow, 0..self.count());
        let (node, inputs) = (graph.node(id), graph.inputs(id));
        budget.spend(16)?;
        Ok(match (folded.value(id), node.kind) {
            (Some(constant), _) => Some(all.map(|_| Some(constant)).collect()),
            (_, Kind::Input(Port::BuiltIn(built_in, axis))) => {
                Some(all.map(|lane| id_of(built_in, axis.into(), lane as u64, self.size, self.id)).collect())
            }
            (_, Kind::Copy | Kind::NonUniform) => self.lanes(inputs[0], depth)?,
            (_, Kind::Scalar(_) | Kind::Glsl(_) | Kind::Mixed) => {
                let given = inputs.iter().map(|it| self.lanes(*it, depth)).collect::<Result<Vec<_>, _>>()?;
                let value =
                    |lane: usize, input| given[inputs.iter().position(|it| *it == input)?].as_ref()?[lane];
                if given.iter().all(Option::is_none) {
                    return Ok(None);
                }
                budget.spend(2 * all.len())?;
                Some(all.map(|lane| compute(graph, id, |input| value(lane, input))).collect())
            }
            (_, Kind::Phi) if dominators.latch(graph, node.block).is_none() => {
                // For each invocation: nothing yet, or what every edge that it may come by gives.
                let mut agreed: Vec<Option<Option<u64>>> = vec![None; all.len()];
                for (&from, &input) in graph
                    .block(node.block)
                    .predecessors
                    .iter()
                    .zip(inputs)
                    .filter(|it| folded.can_take(*it.0, node.block))
                {
                    let (lanes, mask) = (self.lanes(input, depth)?, self.edge(from, node.block)?);
                    for lane in all.clone().filter(|lane| mask[*lane]) {
                        let own = lanes.as_ref().and_then(|it| it[lane]);
                        agreed[lane] =
                            Some(own.filter(|_| agreed[lane].is_none_or(|earlier| earlier == own)));
                    }
                }
                Some(agreed.into_iter().map(Option::flatten).collect())
            }
            _ => None,
        })
    }
}

/// The value of an id in one invocation of the workgroup at `group`. `None` for any other built-in.
pub(super) fn id_of(
    built_in: BuiltIn,
    axis: usize,
    lane: u64,
    size: [u64; 3],
    group: [u64; 3],
) -> Option<u64> {
    let [width, height, _] = size;
    let local = *[lane % width, lane / width % height, lane / (width * height)].get(axis)?;
    match built_in {
        BuiltIn::LocalInvocationIndex => Some(lane),
        BuiltIn::LocalInvocationId => Some(local),
        BuiltIn::WorkgroupId => Some(group[axis]),
        BuiltIn::GlobalInvocationId => Some(group[axis] * size[axis] + local),
        _ => None,
    }
}
