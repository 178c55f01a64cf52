//! The nodes that an id stands for.

use super::shapes::MOST_SCALARS;
use super::{Builder, Value};
use crate::flow::graph::*;
use spirv::{Decoration, Id, Instruction, Module, Op};

/// By id, with no hashing, since every operand is looked up.
pub(super) struct Values<'a> {
    module: &'a Module<'a>,
    /// For each instruction, where its result is in `list`, from 1.
    places: Vec<u32>,
    list: Vec<Value>,
}

impl<'a> Values<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self { module, places: vec![0; module.instructions.len()], list: Vec::new() }
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<Value> {
        let place = self.places[self.module.definition(id)?.index];
        Some(self.list[(place as usize).checked_sub(1)?])
    }

    pub fn set(&mut self, id: Id, value: Value) {
        match self.module.definition(id).map(|it| &mut self.places[it.index]) {
            Some(place @ 0) => {
                self.list.push(value);
                *place = self.list.len() as u32;
            }
            Some(place) => self.list[*place as usize - 1] = value,
            None => {}
        }
    }
}

impl Builder<'_> {
    pub(super) fn node(&mut self, kind: Kind, width: u8, inputs: Span) -> NodeId {
        self.graph.add_node(Node { kind, width, block: self.block, instruction: self.instruction, inputs })
    }

    pub(super) fn node_of(
        &mut self,
        kind: Kind,
        width: u8,
        inputs: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let inputs = self.graph.add_list(inputs);
        self.node(kind, width, inputs)
    }

    /// A new node for each scalar of the type.
    pub(super) fn nodes_for(&mut self, type_id: Id, kind: Kind, inputs: Span) -> Span {
        let (first, width) = (self.graph.nodes.len() as NodeId, self.shapes.width(type_id));
        (0..self.shapes.nodes(type_id)).for_each(|_| _ = self.node(kind, width, inputs));
        self.graph.add_list(first..self.graph.nodes.len() as NodeId)
    }

    /// One node that stands for each scalar of the type.
    pub(super) fn spread(&mut self, type_id: Id, node: NodeId) -> Span {
        self.graph.add_list(std::iter::repeat_n(node, self.shapes.nodes(type_id)))
    }

    pub(super) fn event(&mut self, action: Action, results: Span) {
        self.graph.events.push(Event { action, block: self.block, instruction: self.instruction, results });
    }

    pub(super) fn define(&mut self, id: Id, mut value: Value) {
        if self.has_non_uniform && self.program.module.is_decorated(id, Decoration::NonUniform) {
            let mark = |this: &mut Self, node: NodeId| {
                this.node_of(Kind::NonUniform, this.graph.node(node).width, [node])
            };
            match &mut value {
                Value::Scalars(span) => {
                    let marked: Vec<_> = span.range().map(|at| mark(self, self.graph.lists[at])).collect();
                    *span = self.graph.add_list(marked);
                }
                Value::Pointer(pointer) => pointer.descriptor = pointer.descriptor.map(|it| mark(self, it)),
            }
        }
        self.values.set(id, value);
    }

    pub(super) fn value(&mut self, id: Id) -> Value {
        if let Some(value) = self.values.get(id) {
            return value;
        }
        // A global is made where it is first used, and belongs to the entry, which dominates every use.
        let place = (std::mem::replace(&mut self.block, ENTRY), self.instruction);
        let value = match self.program.module.definition(id) {
            Some(declaration) => {
                self.instruction = declaration.index as u32;
                self.global(id, declaration)
            }
            None => Value::Scalars(Span::default()),
        };
        (self.block, self.instruction) = place;
        self.values.set(id, value);
        value
    }

    fn global(&mut self, id: Id, declaration: Instruction) -> Value {
        let Some(type_id) = declaration.result_type() else { return Value::Scalars(Span::default()) };
        if let Some(variable) = self.program.module.as_variable(id) {
            return Value::Pointer(self.declare(&variable));
        }
        let width = self.shapes.width(type_id);
        let kind = match declaration.op {
            Op::Undef => Kind::Unwritten,
            Op::ConstantNull if self.shapes.is_small(type_id) => Kind::Constant(0),
            op if op.is_constant() => {
                let leaves = self.program.constants.leaves(id, MOST_SCALARS as usize);
                if let Some(leaves) = leaves
                    .filter(|it| self.shapes.is_small(type_id) && it.len() == self.shapes.nodes(type_id))
                {
                    let kinds = leaves.into_iter().map(|it| {
                        it.map_or((Kind::Setting, width), |it| (Kind::Constant(it.unsigned()), it.width()))
                    });
                    let nodes: Vec<_> =
                        kinds.map(|(kind, width)| self.node(kind, width, Span::default())).collect();
                    return Value::Scalars(self.graph.add_list(nodes));
                }
                if op.is_spec_constant() { Kind::Setting } else { Kind::Uniform }
            }
            _ => Kind::Opaque,
        };
        let node = self.node(kind, width, Span::default());
        Value::Scalars(self.spread(type_id, node))
    }

    /// A pointer that is taken as a value goes where we do not follow it.
    pub(super) fn scalars(&mut self, id: Id) -> Span {
        match self.value(id) {
            Value::Scalars(span) => span,
            Value::Pointer(pointer) => {
                self.variables.let_escape(pointer.base);
                let address = self.address(pointer);
                let node = self.node(Kind::Opaque, 0, address);
                self.graph.add_list([node])
            }
        }
    }

    /// The scalar, or a group of all of them.
    pub(super) fn one_node(&mut self, id: Id) -> NodeId {
        let span = self.scalars(id);
        match *self.graph.list(span) {
            [] => self.node(Kind::Opaque, 0, span),
            [first, ref others @ ..] if others.iter().all(|it| *it == first) => first,
            _ => self.node(Kind::Group, 0, span),
        }
    }

    pub(super) fn constant(&self, node: NodeId) -> Option<u64> {
        if let Kind::Constant(bits) = self.graph.node(node).kind { Some(bits) } else { None }
    }
}
