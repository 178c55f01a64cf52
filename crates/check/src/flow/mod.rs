//! What one entry point computes, and on which paths.
//!
//! `build` inlines every call and splits every value into scalars, and `ssa` follows them through variables.
//! That gives a [`Graph`]. The passes over it each answer one question: what is constant or dead (`constants`),
//! which branches decide whether a block runs (`control`), what differs between invocations (`divergence`), what
//! nothing has written (`undefined`), and what matters in the end (`liveness`). What differs from one turn of a loop
//! or one invocation to the next is for `run` to tell. None needs a valid module.

mod build;
mod constants;
mod control;
mod divergence;
mod graph;
mod invariance;
mod invocations;
mod liveness;
mod loops;
mod possible;
mod run;
mod ssa;
mod undefined;

use std::cell::Cell;

pub use build::name_of_part;
pub use constants::Folded;
use control::{Control, Dominators};
pub use divergence::Varies;
pub use graph::*;
pub use invocations::{Miss, Workgroup};
use loops::Loops;
pub use possible::Possible;
pub use run::{Assumption, Lanes, Plan, Run, Value, Visit};
use spirv::{BuiltIn, Constants, EntryPoint, Interface, Module};

/// An entry point, with the values of its constants.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub module: &'a Module<'a>,
    pub constants: &'a Constants<'a>,
    pub entry: &'a EntryPoint<'a>,
    pub inputs: &'a Interface<'a>,
    pub outputs: &'a Interface<'a>,
    pub workgroup_size: [Option<u64>; 3],
    /// Where the analysis is for a GPU with subgroups of this one size.
    pub subgroup_size: Option<u64>,
}

impl Program<'_> {
    /// `None` where an axis is not known.
    pub fn invocations(&self) -> Option<u64> {
        self.workgroup_size.into_iter().try_fold(1u64, |all, axis| all.checked_mul(axis?))
    }

    /// The workgroup's size, where a `Run` can take that many invocations.
    pub fn workgroup_to_run(&self) -> Option<[u64; 3]> {
        let fits = (1..=Lanes::MOST as u64).contains(&self.invocations()?);
        fits.then(|| self.workgroup_size.map(|it| it.unwrap_or(1)))
    }

    /// The value of a built-in that the subgroup size decides.
    fn known_input(&self, port: Port) -> Option<u64> {
        let size = self.subgroup_size?;
        match port {
            Port::BuiltIn(BuiltIn::SubgroupSize, _) => Some(size),
            Port::BuiltIn(BuiltIn::NumSubgroups, _) => Some(self.invocations()?.div_ceil(size)),
            _ => None,
        }
    }
}

/// With its calls inlined, the entry point is too large to analyze.
#[derive(Debug)]
pub struct TooLarge;

/// Counts steps of work, so that no analysis of an entry point takes more than about a second.
pub struct Budget(Cell<u64>);

impl Budget {
    const STEPS: u64 = 100_000_000;
    /// Making a node is dearer than visiting one, and takes memory.
    const PER_NODE: usize = 50;

    fn spend(&self, steps: usize) -> Result<(), TooLarge> {
        self.0.set(self.0.get().checked_sub(steps as u64).ok_or(TooLarge)?);
        Ok(())
    }
}

pub struct Flow {
    pub graph: Graph,
    pub folded: Folded,
    pub dominators: Dominators,
    pub control: Control,
    pub loops: Loops,
    /// For each node.
    pub is_live: Vec<bool>,
    budget: Budget,
}

impl Flow {
    pub fn of(program: Program) -> Result<Self, TooLarge> {
        let budget = Budget(Cell::new(Budget::STEPS));
        let (mut graph, variables) = build::build(program, &budget)?;
        let dominators = Dominators::of(&graph, &budget)?;
        ssa::connect(&mut graph, &variables, &dominators, &budget)?;
        graph.sort(&dominators.order);
        let folded = Folded::of(&graph, &dominators, &budget)?;
        let control = Control::of(&graph, &folded, &budget)?;
        let is_live = liveness::of(&graph, &folded);
        let loops = Loops::of(&graph, &dominators, &folded, &budget)?;
        Ok(Self { graph, folded, dominators, control, loops, is_live, budget })
    }

    /// Those that can run, and whose result is used if they have one.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.graph
            .events
            .iter()
            .filter(|it| self.folded.can_run(it.block) && liveness::is_used(&self.graph, &self.is_live, it))
    }

    /// In an order in which only a loop's phi comes before one of its inputs.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        let all = self.graph.order.iter().map(|id| (*id, self.graph.node(*id)));
        all.filter(|it| self.folded.can_run(it.1.block))
    }

    /// Its inputs that can give it its value.
    pub fn inputs(&self, id: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.folded.inputs(&self.graph, id)
    }

    /// Applies `step` to every node until none changes. `step` gives whether its node did.
    fn settle(&self, mut step: impl FnMut(NodeId, &Node) -> bool) -> Result<(), TooLarge> {
        loop {
            self.budget.spend(self.graph.size())?;
            if !self.nodes().fold(false, |has_changed, (id, node)| step(id, node) | has_changed)
                || !self.dominators.has_loop
            {
                return Ok(());
            }
        }
    }
}
