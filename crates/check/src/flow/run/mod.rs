//! Runs the first workgroup in lock step, turn by turn, with all that constants and ids decide.
//!
//! What comes from memory stays unknown. An invocation that meets a branch on it is only *possibly* on each side, and
//! is *certain* again where the sides meet. A fault counts only in an invocation that is certain.

mod lanes;
mod paths;
mod steadiness;

use std::cell::Cell;

use super::constants::compute;
use super::graph::*;
use super::invocations::id_of;
use super::{Flow, TooLarge};
pub use lanes::{Lanes, Value};
pub use paths::Assumption;
use paths::{Arrival, Assumptions, Presence};
use spirv::Op;
use steadiness::Steadiness;

/// Once a run has computed this many values, it goes through no more loops turn by turn.
const PATIENCE: usize = 200_000;
/// Here it ends, with what it has found so far.
const MOST_WORK: usize = 10 * PATIENCE;
/// Each loop in a nest takes a frame of the stack.
const DEEPEST_LOOP: u32 = 16;

/// What a run is for.
pub struct Plan<'a> {
    /// Of at most `Lanes::MOST` invocations. `None` runs one invocation whose ids are not known.
    pub workgroup: Option<[u64; 3]>,
    /// The nodes whose values are asked for. `None` stands for all.
    pub asked: Option<Vec<NodeId>>,
    /// The blocks to be shown to the watcher. Their loops are gone through turn by turn, as are those of asked nodes.
    pub is_watched: &'a dyn Fn(BlockId) -> bool,
    pub most_turns: u32,
}

/// One pass through a block, whose values the run has at this moment.
pub struct Visit<'a> {
    pub block: BlockId,
    pub certain: Lanes,
    pub assumption: Assumption,
    arrivals: &'a [Arrival],
}

impl Visit<'_> {
    /// What a phi may take in this pass. Nothing at the header of a loop whose remaining turns are passed as one.
    pub fn inputs(&self, graph: &Graph, phi: NodeId) -> impl Iterator<Item = NodeId> {
        self.arrivals.iter().filter_map(move |it| graph.input_from(phi, it.from?))
    }
}

pub type Watcher<'w> = dyn FnMut(&Run, &Visit) -> Result<(), TooLarge> + 'w;

pub struct Run<'a> {
    flow: &'a Flow,
    plan: Plan<'a>,
    count: usize,
    steadiness: Steadiness,
    /// For each node.
    is_needed: Vec<bool>,
    values: Vec<Value>,
    /// For each block, those who wait to enter it.
    arrivals: Vec<Vec<Arrival>>,
    /// For each header, the other blocks of its loop in order. An inner loop has only its header there.
    bodies: Vec<Vec<BlockId>>,
    /// For each header: whether its turns matter to the plan.
    is_counted: Vec<bool>,
    assumptions: Assumptions,
    /// For each loop that the run is in, from the outermost: its turn from 1, or `None` for all that remain.
    turns: Vec<Option<u32>>,
    /// Some invocations have left a loop that goes on, and must keep their values.
    has_leavers: bool,
    work: Cell<usize>,
}

impl Flow {
    pub fn run(&self, plan: Plan, watcher: &mut Watcher) -> Result<(), TooLarge> {
        let Self { graph, loops, folded, .. } = self;
        if loops.headers.iter().any(|it| loops.depth(*it) > DEEPEST_LOOP) {
            return Ok(());
        }
        let (mut outside, mut bodies) = (Vec::new(), vec![Vec::new(); graph.blocks.len()]);
        let mut is_needed = vec![plan.asked.is_none(); graph.nodes.len()];
        self.mark_sources(plan.asked.clone().unwrap_or_default(), &mut is_needed);
        let mut is_counted = vec![false; graph.blocks.len()];
        for &header in &loops.headers {
            is_counted[header as usize] = graph.nodes_of(header).0.iter().any(|it| is_needed[*it as usize]);
        }
        self.mark_sources(
            self.dominators.order.iter().filter_map(|it| graph.selector(*it)).collect(),
            &mut is_needed,
        );
        let mut order = &self.dominators.order[..];
        // Nothing is learned past the last block that is watched, unless a loop leads back from there.
        while let [earlier @ .., last] = order
            && loops.depth(*last) == 0
            && !(plan.is_watched)(*last)
        {
            order = earlier;
        }
        for &block in order.iter().filter(|it| folded.can_run(**it)) {
            let owner = loops.around(block).find(|it| *it != block);
            owner.map_or(&mut outside, |it| &mut bodies[it as usize]).push(block);
            if (plan.is_watched)(block) {
                loops.around(block).for_each(|it| is_counted[it as usize] = true);
            }
        }
        let count = plan.workgroup.map_or(1, |it| it.iter().product::<u64>() as usize);
        let mut run = Run {
            flow: self,
            count,
            steadiness: Steadiness::of(self, plan.workgroup.is_none())?,
            is_needed,
            values: (0..graph.nodes.len() as NodeId).map(|it| Value::Same(folded.value(it))).collect(),
            arrivals: graph.blocks.iter().map(|_| Vec::new()).collect(),
            bodies,
            is_counted,
            assumptions: Assumptions::new(),
            turns: Vec::new(),
            has_leavers: false,
            work: Cell::new(0),
            plan,
        };
        let all = Lanes::first(count);
        run.send(None, ENTRY, Presence { possible: all, certain: all, ..Presence::default() });
        run.pass(&outside, watcher)
    }

    /// For each node: whether a run may come to know it, though it is no constant.
    pub fn countable(&self) -> Vec<bool> {
        self.countable_with(|it| self.folded.value(it).is_some())
    }

    /// The same where other nodes `may_be_constant` too, with some values of the specialization constants.
    pub fn countable_with(&self, may_be_constant: impl Fn(NodeId) -> bool) -> Vec<bool> {
        let mut all = vec![false; self.graph.nodes.len()];
        for (id, node) in self.nodes() {
            let is_known = |it: NodeId| all[it as usize] || may_be_constant(it);
            all[id as usize] = match node.kind {
                _ if self.folded.value(id).is_some() => false,
                Kind::Input(Port::BuiltIn(built_in, _)) => id_of(built_in, 0, 0, [1; 3], [0; 3]).is_some(),
                Kind::Phi => self.inputs(id).any(is_known),
                Kind::Scalar(Op::Select) => {
                    self.inputs(id).take(1).all(is_known) && self.inputs(id).skip(1).any(is_known)
                }
                Kind::Copy | Kind::NonUniform | Kind::Scalar(_) | Kind::Glsl(_) => {
                    self.inputs(id).all(is_known)
                }
                _ => false,
            };
        }
        all
    }

    /// The first block outside a loop that all its invocations come to.
    fn block_after_loop(&self, header: BlockId) -> Option<BlockId> {
        let mut later = std::iter::successors(Some(header), |it| self.control.meeting_after(*it));
        later.find(|it| !self.loops.contains(header, *it))
    }

    /// Marks these nodes, and all that they are computed from.
    fn mark_sources(&self, mut pending: Vec<NodeId>, is_needed: &mut [bool]) {
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_needed[id as usize], true) && self.graph.node(id).kind.is_computed()
            {
                pending.extend(self.inputs(id));
            }
        }
    }
}

impl Run<'_> {
    pub fn value(&self, node: NodeId) -> &Value {
        &self.values[node as usize]
    }

    pub fn invocations(&self) -> usize {
        self.count
    }

    /// Of the innermost loop, from 1.
    pub fn turn(&self) -> Option<u32> {
        *self.turns.last()?
    }

    /// Whether one of the two assumes all that the other does, so that one set of data can lead to both.
    pub fn go_together(&self, a: Assumption, b: Assumption) -> bool {
        [a, b].contains(&self.assumptions.common(a, b))
    }

    /// A watcher counts its own work too, in units of one computed value.
    pub fn spend(&self, work: usize) -> Result<(), TooLarge> {
        self.work.set(self.work.get() + work);
        self.flow.budget.spend(2 * work)
    }

    fn send(&mut self, from: Option<BlockId>, to: BlockId, presence: Presence) {
        if !presence.possible.is_empty() {
            self.arrivals[to as usize].push(Arrival { from, presence });
        }
    }

    fn pass(&mut self, blocks: &[BlockId], watcher: &mut Watcher) -> Result<(), TooLarge> {
        for &block in blocks {
            let arrivals = std::mem::take(&mut self.arrivals[block as usize]);
            match arrivals[..] {
                _ if self.work.get() > MOST_WORK => break,
                [] => {}
                _ if self.flow.loops.is_header(block) => self.go_round(block, arrivals, watcher)?,
                _ => self.enter(block, self.assumptions.join(&arrivals), &arrivals, watcher)?,
            }
        }
        Ok(())
    }

    /// Takes turns for as long as each invocation knows whether it stays. One last pass stands for all other turns.
    fn go_round(
        &mut self,
        header: BlockId,
        mut arrivals: Vec<Arrival>,
        watcher: &mut Watcher,
    ) -> Result<(), TooLarge> {
        let (body, had_leavers) = (std::mem::take(&mut self.bodies[header as usize]), self.has_leavers);
        let first = self.assumptions.join(&arrivals);
        let (mut present, mut turn) = (first, 1);
        while !present.possible.is_empty() {
            let is_counted = self.is_counted[header as usize]
                && turn <= self.plan.most_turns
                && self.work.get() < PATIENCE
                && present.certain == present.possible
                && present.assumption == first.assumption;
            self.has_leavers |= present.possible != first.possible;
            self.turns.push(is_counted.then_some(turn));
            if is_counted {
                self.enter(header, present, &arrivals, watcher)?;
            } else {
                self.flow.block_after_loop(header).into_iter().for_each(|it| self.send(None, it, present));
                self.enter(header, first.uncertain(), &[], watcher)?;
            }
            self.pass(&body, watcher)?;
            self.turns.pop();
            arrivals = std::mem::take(&mut self.arrivals[header as usize]);
            present = if is_counted { self.assumptions.join(&arrivals) } else { Presence::default() };
            turn += 1;
        }
        (self.bodies[header as usize], self.has_leavers) = (body, had_leavers);
        Ok(())
    }

    fn enter(
        &mut self,
        block: BlockId,
        present: Presence,
        arrivals: &[Arrival],
        watcher: &mut Watcher,
    ) -> Result<(), TooLarge> {
        let Flow { graph, folded, .. } = self.flow;
        let (phis, others) = graph.nodes_of(block);
        let edges = arrivals.len() * (1 + graph.block(block).predecessors.len() / 16);
        self.spend(16 + edges * (1 + phis.len()) + others.len())?;
        let is_open = |this: &Self, id: NodeId| this.is_needed[id as usize] && folded.value(id).is_none();
        // One phi of a header may take the old value of another.
        let chosen = phis.iter().filter(|it| is_open(self, **it)).map(|it| (*it, self.choose(*it, arrivals)));
        for (phi, value) in Vec::from_iter(chosen) {
            self.set(phi, value, &present.possible)?;
        }
        for &id in others {
            if is_open(self, id) {
                self.set(id, self.evaluate(id, &present.possible), &present.possible)?;
            }
        }
        if (self.plan.is_watched)(block) {
            watcher(
                self,
                &Visit { block, certain: present.certain, assumption: present.assumption, arrivals },
            )?;
        }
        self.leave(block, present)
    }

    fn set(&mut self, id: NodeId, mut value: Value, present: &Lanes) -> Result<(), TooLarge> {
        let is_unknown = |it: &Value| matches!(it, Value::Same(None));
        if self.has_leavers && !is_unknown(&value) {
            let mut all: Vec<_> = (0..self.count).map(|lane| self.value(id).of(lane)).collect();
            present.iter().for_each(|lane| all[lane] = value.of(lane));
            value = Value::Each(all.into());
        }
        if let Value::Each(_) = value {
            self.spend(self.count)?;
        }
        self.values[id as usize] = value;
        Ok(())
    }

    fn choose(&self, phi: NodeId, arrivals: &[Arrival]) -> Value {
        let given = arrivals.iter().filter_map(|it| {
            Some((&it.presence.possible, self.value(self.flow.graph.input_from(phi, it.from?)?)))
        });
        let Some((_, first)) = given.clone().next() else { return Value::UNKNOWN };
        let is_same = |it: &Value| matches!((it, first), (Value::Same(a), Value::Same(b)) if a == b);
        match given.clone().skip(1).all(|it| is_same(it.1)) {
            true => first.clone(),
            false if self.count == 1 => Value::UNKNOWN,
            false => {
                // An invocation knows the value if every way that it may have come by gives the same.
                let mut agreed = vec![None; self.count];
                for (lanes, value) in given {
                    for lane in lanes.iter() {
                        let own = value.of(lane);
                        agreed[lane] =
                            Some(own.filter(|_| agreed[lane].is_none_or(|earlier| earlier == own)));
                    }
                }
                each(agreed.into_iter().map(Option::flatten).collect())
            }
        }
    }

    fn evaluate(&self, id: NodeId, present: &Lanes) -> Value {
        let graph = &self.flow.graph;
        let by_lane = |value: &dyn Fn(usize) -> Option<u64>| {
            let mut all = vec![None; self.count];
            present.iter().for_each(|lane| all[lane] = value(lane));
            each(all)
        };
        match (graph.node(id).kind, graph.inputs(id), self.plan.workgroup) {
            (Kind::Input(Port::BuiltIn(built_in, axis)), _, Some(size)) => {
                let of = |lane: usize| id_of(built_in, axis.into(), lane as u64, size, [0; 3]);
                // An id grows along its axis, so it is the same for all if it is for the first and the last.
                if of(0) == of(self.count - 1) { Value::Same(of(0)) } else { by_lane(&of) }
            }
            (Kind::Copy | Kind::NonUniform, &[input, ..], _) => self.value(input).clone(),
            (Kind::Scalar(_) | Kind::Glsl(_), inputs, _) => {
                let of = |lane| compute(graph, id, |input| self.value(input).of(lane));
                let is_same = inputs.iter().all(|it| matches!(self.value(*it), Value::Same(_)));
                if is_same { Value::Same(of(0)) } else { by_lane(&of) }
            }
            _ => Value::UNKNOWN,
        }
    }

    fn leave(&mut self, block: BlockId, present: Presence) -> Result<(), TooLarge> {
        let Flow { graph, control, .. } = self.flow;
        let Block { successors, choice, .. } = graph.block(block);
        let Some(choice) = choice else {
            successors.iter().for_each(|to| self.send(Some(block), *to, present));
            return Ok(());
        };
        let selector = self.value(choice.selector).clone();
        let mut undecided = Lanes::default();
        let mut decided = vec![Lanes::default(); successors.len()];
        let way = |value| successors.iter().position(|it| *it == choice.target(value)).unwrap_or(0);
        self.spend(
            (1 + choice.cases.len()) * if let Value::Each(_) = selector { self.count / 4 } else { 1 },
        )?;
        match &selector {
            Value::Same(None) => undecided = present.possible,
            Value::Same(Some(value)) => decided[way(*value)] = present.possible,
            Value::Each(values) => present.possible.iter().for_each(|lane| {
                values[lane].map_or(&mut undecided, |it| &mut decided[way(it)]).insert(lane)
            }),
        }
        let is_assumed = undecided == present.possible && self.may_assume(block, choice.selector);
        for (&to, lanes) in successors.iter().zip(decided) {
            let presence = match is_assumed {
                true => Presence { assumption: self.assumptions.add(present.assumption), ..present },
                false => {
                    Presence { possible: lanes | undecided, certain: lanes & present.certain, ..present }
                }
            };
            self.send(Some(block), to, presence);
        }
        if let Some(meeting) = control.meeting_after(block) {
            let certain = undecided & present.certain;
            self.send(None, meeting, Presence { possible: certain, certain, ..present });
        }
        Ok(())
    }

    /// A loop's exit need not be steady in the first turn, since no later turn comes without that one.
    fn may_assume(&self, branch: BlockId, selector: NodeId) -> bool {
        let Flow { graph, loops, .. } = self.flow;
        let stays = |to: &&BlockId| loops.around(branch).next().is_some_and(|it| loops.contains(it, **to));
        let is_first_exit =
            self.turn() == Some(1) && graph.block(branch).successors.iter().filter(stays).count() == 1;
        self.steadiness.holds_through(selector, loops.depth(branch) - u32::from(is_first_exit))
    }
}

fn each(values: Vec<Option<u64>>) -> Value {
    if values.iter().all(Option::is_none) { Value::UNKNOWN } else { Value::Each(values.into()) }
}
