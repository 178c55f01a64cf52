//! Which values are constant and which blocks can run, found together: each decides the other.

use super::graph::*;
use super::{Budget, Dominators, TooLarge};
use spirv::{Op, Scalar, arithmetic, glsl};

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    /// Nothing that can run has given it a value yet.
    Unset,
    Known(u64),
    /// A constant that we cannot compute.
    Fixed,
    Variable,
}

#[derive(Clone, Copy, PartialEq)]
enum Taken {
    None,
    Only(BlockId),
    All,
}

pub struct Folded {
    facts: Vec<Fact>,
    can_run: Vec<bool>,
    taken: Vec<Taken>,
    /// For each block: every edge into it can be taken, so its phis need not look at each.
    is_fully_reached: Vec<bool>,
}

impl Folded {
    pub fn of(graph: &Graph, dominators: &Dominators, budget: &Budget) -> Result<Self, TooLarge> {
        let blocks = graph.blocks.len();
        let mut this = Self {
            facts: vec![Fact::Unset; graph.nodes.len()],
            can_run: vec![false; blocks],
            taken: vec![Taken::None; blocks],
            is_fully_reached: vec![false; blocks],
        };
        this.can_run[ENTRY as usize] = true;
        loop {
            budget.spend(graph.size())?;
            let (mut has_changed, mut nodes) = (false, graph.order.iter().copied().peekable());
            for &block in &dominators.order {
                this.is_fully_reached[block as usize] = this.is_fully_reached[block as usize]
                    || graph.block(block).predecessors.iter().all(|from| this.can_take(*from, block));
                while let Some(id) = nodes.next_if(|id| graph.node(*id).block == block) {
                    has_changed |= this.can_run(block) && this.update(graph, id);
                }
                has_changed |= this.can_run(block) && this.leave(graph, block);
            }
            if !(has_changed && dominators.has_loop) {
                return Ok(this);
            }
        }
    }

    fn update(&mut self, graph: &Graph, id: NodeId) -> bool {
        let old = self.facts[id as usize];
        let new = match (old, if old == Fact::Variable { old } else { self.evaluate(graph, id) }) {
            (Fact::Unset, new) => new,
            (old, new) if old == new => old,
            _ => Fact::Variable,
        };
        self.facts[id as usize] = new;
        new != old
    }

    fn leave(&mut self, graph: &Graph, id: BlockId) -> bool {
        let (block, old) = (graph.block(id), self.taken[id as usize]);
        let new = match block.choice.as_ref().and_then(|it| Some(it.target(self.value(it.selector)?))) {
            Some(only) if old == Taken::None || old == Taken::Only(only) => Taken::Only(only),
            _ => Taken::All,
        };
        self.taken[id as usize] = new;
        block
            .successors
            .iter()
            .for_each(|to| self.can_run[*to as usize] |= new == Taken::All || new == Taken::Only(*to));
        new != old
    }

    fn evaluate(&self, graph: &Graph, id: NodeId) -> Fact {
        let mut facts = self.inputs(graph, id).map(|it| self.facts[it as usize]);
        match graph.node(id).kind {
            Kind::Constant(bits) => Fact::Known(bits),
            Kind::Setting => Fact::Fixed,
            Kind::Copy | Kind::NonUniform | Kind::Stored => facts.next().unwrap_or(Fact::Variable),
            Kind::Phi => {
                let same = |all, next| if all == next && all != Fact::Fixed { all } else { Fact::Variable };
                facts.reduce(same).filter(|it| *it != Fact::Unset).unwrap_or(Fact::Variable)
            }
            Kind::Scalar(_) | Kind::Glsl(_) | Kind::Mixed | Kind::Group => {
                match compute(graph, id, |input| self.value(input)) {
                    Some(bits) => Fact::Known(bits),
                    None if facts.all(|it| matches!(it, Fact::Known(_) | Fact::Fixed)) => Fact::Fixed,
                    None => Fact::Variable,
                }
            }
            _ => Fact::Variable,
        }
    }

    pub fn value(&self, id: NodeId) -> Option<u64> {
        if let Fact::Known(bits) = self.facts[id as usize] { Some(bits) } else { None }
    }

    /// It is the same in every run, and we do not know what.
    pub fn is_fixed(&self, id: NodeId) -> bool {
        self.facts[id as usize] == Fact::Fixed
    }

    pub fn can_run(&self, block: BlockId) -> bool {
        self.can_run[block as usize]
    }

    /// For an edge of the graph.
    pub fn can_take(&self, from: BlockId, to: BlockId) -> bool {
        [Taken::All, Taken::Only(to)].contains(&self.taken[from as usize])
    }

    /// Without a phi's inputs from edges that are never taken, and what a constant keeps a selection from choosing.
    pub fn inputs<'a>(
        &'a self,
        graph: &'a Graph,
        id: NodeId,
    ) -> impl Iterator<Item = NodeId> + Clone + use<'a> {
        let (node, inputs) = (graph.node(id), graph.inputs(id));
        let dropped = match (node.kind, inputs) {
            (Kind::Scalar(Op::Select), [condition, _, _]) => {
                self.value(*condition).map(|it| if it == 0 { 1 } else { 2 })
            }
            _ => None,
        };
        let is_given = move |at: usize| match node.kind {
            Kind::Phi if self.is_fully_reached[node.block as usize] => true,
            Kind::Phi => graph
                .block(node.block)
                .predecessors
                .get(at)
                .is_some_and(|from| self.can_take(*from, node.block)),
            _ => dropped != Some(at),
        };
        inputs.iter().enumerate().filter(move |it| is_given(it.0)).map(|it| *it.1)
    }
}

/// The value of an operation, from those of its inputs that `value` knows.
pub fn compute(graph: &Graph, id: NodeId, value: impl Fn(NodeId) -> Option<u64>) -> Option<u64> {
    let (node, inputs) = (graph.node(id), graph.inputs(id));
    let either_is = |wanted| inputs.iter().any(|it| value(*it) == Some(wanted));
    // A phi, or a load of a structure, does not know its width. A shift's count may have another than its base.
    let width = match node.kind {
        Kind::Scalar(Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic) => {
            Some(node.width)
        }
        _ => inputs.iter().map(|it| graph.node(*it).width).find(|it| *it > 0),
    };
    let scalar = |input: NodeId| {
        Scalar::new(value(input)?, Some(graph.node(input).width).filter(|it| *it > 0).or(width)?.into())
    };
    let bits = match (node.kind, inputs) {
        (Kind::Scalar(Op::Select), &[condition, yes, no]) => {
            value(if value(condition)? == 0 { no } else { yes })?
        }
        (Kind::Scalar(Op::LogicalAnd | Op::BitwiseAnd | Op::IMul), _) if either_is(0) => 0,
        (Kind::Scalar(Op::All), _) if either_is(0) => 0,
        // No unsigned number is below 0.
        (Kind::Scalar(op @ (Op::UGreaterThanEqual | Op::ULessThan)), &[_, zero])
        | (Kind::Scalar(op @ (Op::ULessThanEqual | Op::UGreaterThan)), &[zero, _])
            if value(zero) == Some(0) =>
        {
            matches!(op, Op::UGreaterThanEqual | Op::ULessThanEqual).into()
        }
        (Kind::Scalar(Op::LogicalOr | Op::Any), _) if either_is(1) => 1,
        (Kind::Scalar(op @ (Op::Any | Op::All)), _) => {
            inputs.iter().all(|it| value(*it).is_some()).then_some((op == Op::All).into())?
        }
        // It depends on the device whether that has a value.
        (Kind::Scalar(Op::SRem | Op::SMod), &[a, b])
            if scalar(a)?.signed() < 0 || scalar(b)?.signed() < 0 =>
        {
            return None;
        }
        (Kind::Scalar(op), &[a]) => arithmetic(op, &[scalar(a)?])?,
        (Kind::Scalar(op), &[a, b]) => arithmetic(op, &[scalar(a)?, scalar(b)?])?,
        (Kind::Scalar(op), &[a, b, c]) => arithmetic(op, &[scalar(a)?, scalar(b)?, scalar(c)?])?,
        (Kind::Glsl(glsl::UMin), &[a, b]) => value(a)?.min(value(b)?),
        (Kind::Glsl(glsl::UMax), &[a, b]) => value(a)?.max(value(b)?),
        (Kind::Glsl(glsl::SMin), &[a, b]) => scalar(a)?.signed().min(scalar(b)?.signed()).cast_unsigned(),
        (Kind::Glsl(glsl::SMax), &[a, b]) => scalar(a)?.signed().max(scalar(b)?.signed()).cast_unsigned(),
        _ => return None,
    };
    Scalar::new(bits, node.width.into()).map(Scalar::unsigned)
}
