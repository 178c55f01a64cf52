//! A function's blocks, and the loops that they are in.

use foldhash::HashMap;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use spirv::{Id, Instruction, Module, Op};

/// Blocks and loops go by their places in these lists.
pub struct Cfg<'m> {
    pub blocks: Vec<Block<'m>>,
    /// A loop comes after the loop around it.
    pub loops: Vec<Loop<'m>>,
    by_label: HashMap<Id, usize>,
}

pub struct Block<'m> {
    /// From its label to its terminator.
    pub instructions: &'m [Instruction<'m>],
    pub predecessors: Vec<usize>,
    /// The innermost one. A header is part of its loop, and a merge block is not.
    pub in_loop: Option<usize>,
    pub is_reachable: bool,
}

pub struct Loop<'m> {
    pub header: usize,
    pub merge: usize,
    pub declaration: Instruction<'m>,
    pub parent: Option<usize>,
}

impl<'m> Cfg<'m> {
    /// `function` is that of a valid module, in which a block stands after those that dominate it.
    pub fn of(module: &Module, function: &'m [Instruction<'m>]) -> Self {
        let body =
            &function[function.iter().position(|it| it.op == Op::Label).unwrap_or(0)..function.len() - 1];
        let block = |instructions| Block {
            instructions,
            predecessors: Vec::new(),
            in_loop: None,
            is_reachable: false,
        };
        let mut blocks = Vec::from_iter(body.split_inclusive(|it| it.op.ends_block()).map(block));
        let by_label = HashMap::from_iter(blocks.iter().enumerate().map(|(at, it)| (it.label(), at)));
        let mut graph = DiGraph::<(), ()>::new();
        blocks.iter().for_each(|_| _ = graph.add_node(()));
        for from in 0..blocks.len() {
            for to in module.ids_used_by(&blocks[from].terminator()).filter_map(|it| by_label.get(&it.0)) {
                blocks[*to].predecessors.push(from);
                graph.add_edge(NodeIndex::new(from), NodeIndex::new(*to), ());
            }
        }
        let (dominators, mut loops) = (simple_fast(&graph, NodeIndex::new(0)), Vec::<Loop>::new());
        for at in 0..blocks.len() {
            let dominator = dominators.immediate_dominator(NodeIndex::new(at)).map(NodeIndex::index);
            blocks[at].is_reachable = at == 0 || dominator.is_some();
            let mut in_loop = dominator.and_then(|it| blocks[it].in_loop);
            if let Some(left) = in_loop.filter(|it| loops[*it].merge == at) {
                in_loop = loops[left].parent;
            }
            let declaration = blocks[at].instructions.iter().rev().nth(1).filter(|it| it.op == Op::LoopMerge);
            if let Some(&declaration) = declaration.filter(|_| blocks[at].is_reachable) {
                loops.push(Loop {
                    header: at,
                    merge: by_label[&declaration.words[0]],
                    declaration,
                    parent: in_loop,
                });
                in_loop = Some(loops.len() - 1);
            }
            blocks[at].in_loop = in_loop;
        }
        Self { blocks, loops, by_label }
    }

    pub fn block_named(&self, label: Id) -> usize {
        self.by_label[&label]
    }

    /// The block that has the instruction at this index. `None` for one outside the function's blocks.
    pub fn block_around(&self, index: usize) -> Option<usize> {
        let at = self.blocks.partition_point(|it| it.terminator().index < index);
        self.blocks.get(at).filter(|it| it.instructions[0].index <= index).map(|_| at)
    }

    /// That loop, and those around it.
    pub fn outwards(&self, innermost: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(innermost, |it| self.loops[*it].parent)
    }

    pub fn is_in_loop(&self, block: usize, wanted: usize) -> bool {
        self.outwards(self.blocks[block].in_loop).any(|it| it == wanted)
    }
}

impl<'m> Block<'m> {
    pub fn label(&self) -> Id {
        self.instructions[0].words[0]
    }

    pub fn terminator(&self) -> Instruction<'m> {
        self.instructions[self.instructions.len() - 1]
    }

    pub fn phis(&self) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        self.instructions[1..].iter().copied().take_while(|it| it.op == Op::Phi)
    }
}
