//! An entry point as blocks of scalar values.

use std::ops::Range;

use spirv::{BuiltIn, Id, Op};

pub type NodeId = u32;
pub type BlockId = u32;

pub const ENTRY: BlockId = 0;
/// Where the entry point returns to.
pub const RETURN: BlockId = 1;
/// Where every invocation ends, also one that is killed.
pub const END: BlockId = 2;

/// Some nodes, as a place in the graph's one list of them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Span {
    pub start: u32,
    pub length: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }

    /// `None` for a part that is not inside it.
    pub fn part(self, start: u64, length: u64) -> Option<Self> {
        (start.checked_add(length)? <= self.length.into())
            .then(|| Self { start: self.start + start as u32, length: length as u32 })
    }
}

/// One scalar. The components of a result whose parts cannot be told apart share one node.
#[derive(Clone, Copy)]
pub struct Node {
    pub kind: Kind,
    /// In bits. A Boolean has 1, and anything but a number 0.
    pub width: u8,
    pub block: BlockId,
    /// The index of the instruction that it comes from.
    pub instruction: u32,
    pub inputs: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Constant(u64),
    /// A constant whose value is not known here.
    Setting,
    /// What a variable holds at first, or `OpUndef`.
    Unwritten,
    /// What an output holds at first, and after a vertex is emitted.
    UnwrittenOutput,
    Input(Port),
    /// Read from memory at the address that its inputs give. The same address gives the same value.
    Uniform,
    /// Read from a variable whose parts are not followed. The inputs are its content, and then any index.
    Element,
    /// Each invocation gets its own, as from an atomic or a scan.
    Distinct,
    /// It depends on its inputs, and on more that we cannot see.
    Opaque,
    Copy,
    /// A copy that is decorated NonUniform.
    NonUniform,
    /// A copy, on its way into an output.
    Stored,
    /// An input for each predecessor of its block.
    Phi,
    /// One component of an operation.
    Scalar(Op),
    /// One component of an instruction of `GLSL.std.450`.
    Glsl(u32),
    /// Computed from all its inputs.
    Mixed,
    /// The components of an operand, not all of which may be used.
    Group,
    /// A value that is equal in a whole subgroup.
    OfSubgroup,
    OfQuad,
}

impl Kind {
    /// Its value follows from those of its inputs, in a way that we can compute.
    pub fn is_computed(self) -> bool {
        matches!(self, Self::Copy | Self::NonUniform | Self::Phi | Self::Scalar(_) | Self::Glsl(_))
    }
}

/// One component of an input or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port {
    Location { location: u16, component: u8, is_flat: bool },
    BuiltIn(BuiltIn, u8),
    Other,
}

#[derive(Default)]
pub struct Block {
    /// The index of its `OpLabel`, where it has one.
    pub label: u32,
    pub predecessors: Vec<BlockId>,
    pub successors: Vec<BlockId>,
    pub choice: Option<Choice>,
    /// Places in the graph's `order`: its phis, and its other nodes.
    nodes: [Span; 2],
}

/// A conditional branch is a switch with one case, for false.
pub struct Choice {
    pub selector: NodeId,
    pub instruction: u32,
    pub cases: Vec<(u64, BlockId)>,
    pub default: BlockId,
}

impl Choice {
    pub fn target(&self, value: u64) -> BlockId {
        self.cases.iter().find(|it| it.0 == value).map_or(self.default, |it| it.1)
    }
}

/// Something that an instruction does beside giving a value.
pub struct Event {
    pub action: Action,
    pub block: BlockId,
    pub instruction: u32,
    /// It only matters if one of these does. With none, it always matters.
    pub results: Span,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// It has some effect with these values.
    Uses(Span),
    /// They go to memory that outlasts the invocation.
    Writes(Span),
    /// `Stored` nodes, which a later store may replace.
    StoresOutput(Span),
    /// Each of the graph's `outputs`, as the next stage gets it.
    HandsOn(Span),
    /// Part of an address, with the length of what it indexes where that is fixed.
    Indexes(NodeId, Option<u64>),
    /// A descriptor from an array, with the id of the operand that brings it.
    Accesses(NodeId, Id),
    /// It takes the derivative of this value.
    Derives(NodeId),
    /// With its cluster size.
    Clusters(NodeId),
    WorkgroupBarrier,
    /// It may order accesses to shared memory, as a subgroup's barrier or a lock does.
    Synchronizes,
    /// With a place in the graph's `shared`.
    Shares(u32),
    /// With the four words of a mask that has a bit for each invocation of a subgroup.
    Ballots(Span),
    Discards,
}

/// A load or a store of shared memory.
pub struct SharedAccess {
    /// The index of the variable's declaration.
    pub variable: u32,
    /// It starts at this scalar of the variable, plus each index times its stride.
    pub offset: u64,
    pub indexes: Vec<(NodeId, u64)>,
    pub scalars: u64,
    /// Empty for a load.
    pub stored: Span,
}

/// A load of a known part of an invocation's own variable.
pub struct Read {
    /// Node ids, and no places in a list.
    pub nodes: Range<NodeId>,
    /// Among the scalars of the variable.
    pub start: u64,
}

#[derive(Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
    pub nodes: Vec<Node>,
    pub lists: Vec<NodeId>,
    pub events: Vec<Event>,
    pub shared: Vec<SharedAccess>,
    /// In the order of their nodes.
    pub reads: Vec<Read>,
    /// Each with the index of its variable's declaration.
    pub outputs: Vec<(Port, u32)>,
    /// The nodes of the blocks that the entry leads to, block by block and phis first.
    pub order: Vec<NodeId>,
}

impl Graph {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id as usize]
    }

    pub fn list(&self, span: Span) -> &[NodeId] {
        &self.lists[span.range()]
    }

    pub fn inputs(&self, id: NodeId) -> &[NodeId] {
        self.list(self.node(id).inputs)
    }

    /// What a phi takes on the edge from that block.
    pub fn input_from(&self, phi: NodeId, from: BlockId) -> Option<NodeId> {
        let place = self.block(self.node(phi).block).predecessors.iter().position(|it| *it == from)?;
        self.inputs(phi).get(place).copied()
    }

    pub fn selector(&self, block: BlockId) -> Option<NodeId> {
        Some(self.block(block).choice.as_ref()?.selector)
    }

    /// Its phis, and its other nodes in order.
    pub fn nodes_of(&self, block: BlockId) -> (&[NodeId], &[NodeId]) {
        self.block(block).nodes.map(|it| &self.order[it.range()]).into()
    }

    pub fn read_of(&self, node: NodeId) -> Option<&Read> {
        self.reads
            .get(self.reads.partition_point(|it| it.nodes.end <= node))
            .filter(|it| it.nodes.contains(&node))
    }

    pub fn size(&self) -> usize {
        self.nodes.len() + self.lists.len() + self.blocks.len()
    }

    pub fn add_list(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> Span {
        let start = self.lists.len() as u32;
        self.lists.extend(nodes);
        Span { start, length: self.lists.len() as u32 - start }
    }

    pub fn add_node(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() as NodeId - 1
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        self.blocks.len() as BlockId - 1
    }

    /// A block's edges are added together, so a repeated one is the target's last.
    pub fn add_edge(&mut self, from: BlockId, to: BlockId) {
        if self.block(to).predecessors.last() != Some(&from) {
            self.blocks[to as usize].predecessors.push(from);
            self.blocks[from as usize].successors.push(to);
        }
    }

    pub(super) fn sort(&mut self, blocks: &[BlockId]) {
        // A counting sort, with a bucket for each block's phis and one for its other nodes.
        let bucket = |node: &Node| 2 * node.block as usize + usize::from(node.kind != Kind::Phi);
        let mut sizes = vec![0; 2 * self.blocks.len()];
        self.nodes.iter().for_each(|node| sizes[bucket(node)] += 1);
        let (mut places, mut total) = (vec![None; sizes.len()], 0);
        for bucket in blocks.iter().flat_map(|block| [0, 1].map(|half| 2 * *block as usize + half)) {
            places[bucket] = Some(total);
            self.blocks[bucket / 2].nodes[bucket % 2] =
                Span { start: total as u32, length: sizes[bucket] as u32 };
            total += sizes[bucket];
        }
        self.order = vec![0; total];
        for (node, id) in self.nodes.iter().zip(0..) {
            if let Some(place) = &mut places[bucket(node)] {
                self.order[*place] = id;
                *place += 1;
            }
        }
    }
}
