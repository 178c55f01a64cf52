//! Pointers, and the loads and stores through them.

use crate::stage::stage_of;
use spvguard_calls::StageKind;

use super::{Builder, Value};
use crate::flow::graph::*;
use spirv::{Decoration, Id, Instruction, Op, StorageClass as Class, Variable};

/// Chains may build on chains without end.
const MOST_STEPS: usize = 16;

#[derive(Clone, Copy)]
pub struct Pointer {
    pub base: Base,
    pointee: Option<Id>,
    /// Among the scalars of its variable. `None` behind an index that is no constant.
    start: Option<u64>,
    /// What its constant indexes add to the start. `None` where the other indexes have no known stride.
    offset: Option<u64>,
    last_step: Option<u32>,
    /// The index into an array of descriptors.
    pub descriptor: Option<NodeId>,
    outer: Outer,
}

/// What the next index chooses.
#[derive(Clone, Copy, PartialEq)]
enum Outer {
    Part,
    Descriptor,
    Vertex,
}

/// Each number is a place in `Variables::all`.
#[derive(Clone, Copy)]
pub enum Base {
    /// Only this invocation sees it, so its values are followed.
    Own(u32),
    Input(u32),
    Shared(u32),
    /// An output that other invocations write too.
    SharedOutput(u32),
    /// What reading it gives.
    Memory(Kind),
}

/// An index that is not known to be a constant inside its array.
#[derive(Clone, Copy)]
pub struct Step {
    index: NodeId,
    length: Option<u64>,
    /// In scalars.
    stride: u64,
    instruction: u32,
    previous: Option<u32>,
}

#[derive(Default)]
pub struct Tracked {
    /// What it holds before any store.
    pub initial: NodeId,
    /// Its parts cannot be told apart, so only whether it was written is followed.
    pub is_whole: bool,
    pub has_escaped: bool,
    is_output: bool,
    type_id: Id,
    ports: Vec<Port>,
    /// For a shared output, by port. For shared memory there is one for all.
    is_written: Vec<bool>,
    loads: Vec<NodeId>,
}

/// A load or a store of an invocation's own variable. The nodes of a load lack their first input.
pub struct Access {
    pub block: BlockId,
    pub variable: u32,
    pub start: u64,
    pub nodes: Span,
    pub is_store: bool,
}

#[derive(Default)]
pub struct Variables {
    pub all: Vec<Tracked>,
    pub accesses: Vec<Access>,
    outputs: Vec<Pointer>,
}

impl Variables {
    pub fn let_escape(&mut self, base: Base) {
        if let Base::Own(at) | Base::Shared(at) | Base::SharedOutput(at) = base {
            self.all[at as usize].has_escaped = true;
        }
    }
}

impl Builder<'_> {
    pub(super) fn declare(&mut self, variable: &Variable) -> Pointer {
        let (module, model) = (self.program.module, self.program.entry.model);
        let is_port = [Class::Input, Class::Output].contains(&variable.class);
        let element = variable.holds.and_then(|it| module.array_levels(it).next());
        let outer = match element {
            Some(_) if is_port && module.is_arrayed(variable, model) => Outer::Vertex,
            Some(_) if module.binding(variable).is_some() => Outer::Descriptor,
            _ => Outer::Part,
        };
        let type_id =
            element.filter(|_| outer == Outer::Vertex).map(|it| it.0).or(variable.holds).unwrap_or_default();
        let shares_outputs =
            [StageKind::TESSELLATION_CONTROL, StageKind::TASK, StageKind::MESH].contains(&stage_of(model));
        let at = self.variables.all.len() as u32;
        let base = match variable.class {
            _ if variable.holds.is_none() => Base::Memory(Kind::Opaque),
            Class::Output if shares_outputs => Base::SharedOutput(at),
            Class::Function | Class::Private | Class::Output => Base::Own(at),
            Class::Input => Base::Input(at),
            Class::Workgroup => Base::Shared(at),
            Class::Uniform if module.is_storage_buffer(variable) => Base::Memory(Kind::Opaque),
            Class::Uniform | Class::UniformConstant | Class::PushConstant => Base::Memory(Kind::Uniform),
            Class::IncomingRayPayloadKHR | Class::HitAttributeKHR | Class::RayPayloadKHR => {
                Base::Memory(Kind::Distinct)
            }
            _ => Base::Memory(Kind::Opaque),
        };
        let is_output = variable.class == Class::Output;
        let ports = if is_port { self.ports(variable, type_id) } else { Vec::new() };
        let initial =
            self.node(if is_output { Kind::UnwrittenOutput } else { Kind::Unwritten }, 0, Span::default());
        // Blocks in shared memory lie over each other, and what is no number has its own ways to be written.
        let has_escaped = variable.class == Class::Workgroup
            && module.is_decorated(type_id, Decoration::Block)
            || !self.holds_numbers(type_id);
        let is_written = vec![false; ports.len().max(1)];
        self.variables.all.push(Tracked {
            initial,
            has_escaped,
            is_output,
            type_id,
            ports,
            is_written,
            ..Tracked::default()
        });

        let pointer = Pointer {
            base,
            pointee: variable.holds,
            start: Some(0),
            offset: Some(0),
            last_step: None,
            descriptor: None,
            outer,
        };
        let initializer = variable.declaration.word(3).filter(|_| variable.declaration.op == Op::Variable);
        if let Some(initializer) = initializer.filter(|it| module.as_variable(*it).is_none()) {
            let nodes = self.scalars(initializer);
            self.put(pointer, nodes);
        }
        pointer
    }

    fn holds_numbers(&self, type_id: Id) -> bool {
        let declaration = self.program.module.definition(self.program.module.element_of(type_id));
        declaration
            .is_some_and(|it| (Op::TypeBool..=Op::TypeStruct).contains(&it.op) || it.op == Op::TypePointer)
    }

    pub(super) fn declare_outputs(&mut self) {
        let (module, interface) = (self.program.module, self.program.entry.interface);
        for variable in
            interface.iter().filter_map(|id| module.as_variable(*id)).filter(|it| it.class == Class::Output)
        {
            if self.values.get(variable.id).is_none()
                && let Value::Pointer(pointer) = self.value(variable.id)
            {
                let ports = self.variables.all.last().into_iter().flat_map(|it| &it.ports);
                self.graph.outputs.extend(ports.map(|port| (*port, variable.declaration.index as u32)));
                self.variables.outputs.push(pointer);
            }
        }
    }

    /// A value that is a pointer, as a physical one is, points to memory that we know nothing of.
    pub(super) fn pointer(&mut self, id: Id) -> Pointer {
        if let Value::Pointer(pointer) = self.value(id) {
            return pointer;
        }
        let index = self.one_node(id);
        let unknown = Pointer {
            base: Base::Memory(Kind::Opaque),
            pointee: None,
            start: None,
            offset: None,
            last_step: None,
            descriptor: None,
            outer: Outer::Part,
        };
        self.step(unknown, index, None, 0)
    }

    fn step(&mut self, pointer: Pointer, index: NodeId, length: Option<u64>, stride: u64) -> Pointer {
        self.steps.push(Step {
            index,
            length,
            stride,
            instruction: self.instruction,
            previous: pointer.last_step,
        });
        Pointer { last_step: Some(self.steps.len() as u32 - 1), ..pointer }
    }

    /// `is_typed` is false for a chain whose indexes do not follow the pointer's own type.
    pub(super) fn access_chain(&mut self, base: Id, indices: &[Id], is_typed: bool) -> Pointer {
        let mut pointer = self.pointer(base);
        if !is_typed {
            self.variables.let_escape(pointer.base);
            (pointer.pointee, pointer.start) = (None, None);
        }
        for index in indices {
            let index = self.one_node(*index);
            let constant = self.constant(index);
            let inner = pointer.pointee.and_then(|it| self.shapes.inner(it, constant));
            let (start, length) = inner.as_ref().map_or((None, None), |it| (it.start, it.length));
            let is_only_descriptor = pointer.outer == Outer::Descriptor && length == Some(1);
            if constant.map_or(!is_only_descriptor, |_| start.is_none()) {
                let stride = inner.as_ref().map(|it| self.shapes.scalars(it.type_id));
                pointer = self.step(pointer, index, length, stride.unwrap_or(0));
                pointer.offset = pointer.offset.filter(|_| stride.is_some());
            } else {
                pointer.offset = pointer.offset.zip(start).and_then(|(outer, own)| outer.checked_add(own));
            }
            match std::mem::replace(&mut pointer.outer, Outer::Part) {
                Outer::Part => {
                    pointer.start = pointer.start.zip(start).and_then(|(outer, own)| outer.checked_add(own))
                }
                Outer::Descriptor => pointer.descriptor = Some(index).filter(|_| !is_only_descriptor),
                Outer::Vertex => {}
            }
            pointer.pointee = inner.map(|it| it.type_id);
        }
        pointer
    }

    fn steps_of(&self, pointer: Pointer) -> Vec<Step> {
        let step = |at: Option<u32>| at.map(|at| self.steps[at as usize]);
        std::iter::successors(step(pointer.last_step), |it| step(it.previous)).take(MOST_STEPS).collect()
    }

    pub(super) fn address(&mut self, pointer: Pointer) -> Span {
        let steps = self.steps_of(pointer);
        self.graph.add_list(steps.iter().map(|it| it.index).chain(pointer.descriptor))
    }

    /// `results` are those of the instruction, whose operand `id` is the pointer.
    pub(super) fn note_access(&mut self, id: Id, pointer: Pointer, results: Span) {
        for Step { index, length, instruction, .. } in self.steps_of(pointer) {
            self.graph.events.push(Event {
                action: Action::Indexes(index, length),
                block: self.block,
                instruction,
                results,
            });
        }
        // An image is accessed by what takes it, not by its load.
        let is_handle = pointer
            .pointee
            .is_some_and(|it| self.shapes.width(it) == 0 && self.shapes.inner(it, Some(0)).is_none());
        if let Some(descriptor) = pointer.descriptor.filter(|_| !is_handle) {
            self.event(Action::Accesses(descriptor, id), results);
        }
    }

    /// `results` are those of a load, and `stored` is what a store writes.
    fn note_shared(&mut self, pointer: Pointer, results: Span, stored: Span) -> Option<()> {
        let Base::Shared(at) = pointer.base else { return None };
        let (variable, steps) = (&self.variables.all[at as usize], self.steps_of(pointer));
        let type_id = pointer.pointee.filter(|it| self.shapes.is_small(*it) && steps.len() < MOST_STEPS)?;
        self.graph.shared.push(SharedAccess {
            variable: self.graph.node(variable.initial).instruction,
            offset: pointer.offset?,
            indexes: steps.iter().map(|it| (it.index, it.stride)).collect(),
            scalars: self.shapes.scalars(type_id),
            stored,
        });
        self.event(Action::Shares(self.graph.shared.len() as u32 - 1), results);
        None
    }

    pub(super) fn load(&mut self, pointer: Pointer, type_id: Id) -> Span {
        let (address, width) = (self.address(pointer), self.shapes.width(type_id));
        let exact = pointer.start.filter(|_| self.shapes.is_small(type_id) && pointer.outer == Outer::Part);
        let kind = match (pointer.base, exact) {
            (Base::Own(variable), _) => return self.load_own(variable, exact, type_id, address),
            (Base::Input(at), Some(start)) => {
                let port = |this: &Self, offset: usize| {
                    this.variables.all[at as usize].ports.get(offset.saturating_add(start as usize)).copied()
                };
                let nodes = (0..self.shapes.nodes(type_id)).map(|offset| {
                    let port = port(self, offset).unwrap_or(Port::Other);
                    self.node(
                        self.program.known_input(port).map_or(Kind::Input(port), Kind::Constant),
                        width,
                        address,
                    )
                });
                let nodes: Vec<_> = nodes.collect();
                let nodes = self.graph.add_list(nodes);

                return nodes;
            }
            (Base::Memory(kind), _) => kind,
            _ => Kind::Opaque,
        };
        let node = self.node(kind, width, address);
        if let Base::Shared(at) = pointer.base {
            self.variables.all[at as usize].loads.push(node);
        }
        let nodes = self.spread(type_id, node);
        self.note_shared(pointer, nodes, Span::default());
        nodes
    }

    fn load_own(&mut self, variable: u32, exact: Option<u64>, type_id: Id, address: Span) -> Span {
        let (initial, width) = (self.variables.all[variable as usize].initial, self.shapes.width(type_id));
        let nodes: Vec<_> = match exact {
            Some(start) => {
                let (first, count) = (self.graph.nodes.len() as NodeId, self.shapes.nodes(type_id));
                self.graph.reads.push(Read { nodes: first..first + count as NodeId, start });
                (0..count).map(|_| self.node_of(Kind::Copy, width, [initial])).collect()
            }
            None => {
                let inputs = [&[initial], self.graph.list(address)].concat();
                vec![self.node_of(Kind::Element, width, inputs); self.shapes.nodes(type_id)]
            }
        };
        let nodes = self.graph.add_list(nodes);
        self.note_own(variable, exact, nodes, false);
        nodes
    }

    fn note_own(&mut self, variable: u32, exact: Option<u64>, nodes: Span, is_store: bool) {
        self.variables.all[variable as usize].is_whole |= exact.is_none();
        self.variables.accesses.push(Access {
            block: self.block,
            variable,
            start: exact.unwrap_or(0),
            nodes,
            is_store,
        });
    }

    pub(super) fn store(&mut self, id: Id, mut nodes: Span) {
        let pointer = self.pointer(id);
        self.note_access(id, pointer, Span::default());
        self.note_shared(pointer, Span::default(), nodes);
        match pointer.base {
            Base::Own(at) if self.variables.all[at as usize].is_output => {
                let stored: Vec<_> = nodes
                    .range()
                    .map(|at| {
                        self.node_of(
                            Kind::Stored,
                            self.graph.node(self.graph.lists[at]).width,
                            [self.graph.lists[at]],
                        )
                    })
                    .collect();
                nodes = self.graph.add_list(stored);
                self.event(Action::StoresOutput(nodes), nodes);
            }
            Base::Own(_) => {}
            // Whether another invocation reads it is not known.
            Base::Shared(_) | Base::Memory(Kind::Distinct) => {
                self.event(Action::Uses(nodes), Span::default())
            }
            _ => self.event(Action::Writes(nodes), Span::default()),
        }
        self.put(pointer, nodes);
    }

    fn put(&mut self, pointer: Pointer, nodes: Span) {
        let fits = |it: Id| self.shapes.is_small(it) && self.shapes.nodes(it) == nodes.length as usize;
        let exact =
            pointer.start.filter(|_| pointer.pointee.is_some_and(fits) && pointer.outer == Outer::Part);
        match pointer.base {
            Base::Own(variable) => self.note_own(variable, exact, nodes, true),
            Base::Shared(at) | Base::SharedOutput(at) => {
                let is_written = &mut self.variables.all[at as usize].is_written;
                let part =
                    exact.map(|start| start as usize..(start as usize).saturating_add(nodes.length as usize));
                let part = part
                    .filter(|it| matches!(pointer.base, Base::SharedOutput(_)) && it.end <= is_written.len())
                    .unwrap_or(0..is_written.len());
                is_written[part].fill(true);
            }
            Base::Input(_) | Base::Memory(_) => {}
        }
    }

    /// For an instruction that may write anything through the pointer.
    pub(super) fn overwrite(&mut self, pointer: Pointer, with: NodeId) {
        let nodes = pointer.pointee.map(|it| self.spread(it, with)).unwrap_or_default();
        self.put(pointer, nodes);
    }

    pub(super) fn copy_memory(&mut self, instruction: Instruction, target: Id, source: Id) {
        let from = self.pointer(source);
        let whole = from.pointee.filter(|_| instruction.op == Op::CopyMemory).unwrap_or_default();
        let nodes = self.load(from, whole);
        self.note_access(source, from, nodes);
        self.store(target, nodes);
    }

    /// At a return, and where a vertex is emitted.
    pub(super) fn hand_on_outputs(&mut self) {
        let mut all = Vec::new();
        for pointer in self.variables.outputs.clone() {
            let (Base::Own(at) | Base::SharedOutput(at)) = pointer.base else { continue };
            let Tracked { initial, type_id, has_escaped, ref ports, ref is_written, .. } =
                self.variables.all[at as usize];
            let count = ports.len();
            if let Base::Own(_) = pointer.base {
                let nodes = self.load(pointer, type_id);
                all.extend(self.graph.list(nodes).iter().cycle().take(count));
            } else {
                let is_written = is_written[..count].to_vec();
                let written = self.node(Kind::Opaque, 0, Span::default());
                all.extend(
                    is_written
                        .into_iter()
                        .map(|is_written| if is_written || has_escaped { written } else { initial }),
                );
            }
        }
        let all = self.graph.add_list(all);
        self.event(Action::HandsOn(all), Span::default());
    }

    pub(super) fn emit_vertex(&mut self) {
        self.hand_on_outputs();
        for pointer in self.variables.outputs.clone() {
            if let Base::Own(at) = pointer.base
                && self.shapes.is_small(self.variables.all[at as usize].type_id)
            {
                self.overwrite(pointer, self.variables.all[at as usize].initial);
            }
        }
    }

    /// Any invocation may have written it at any time, unless no instruction does.
    pub(super) fn settle_shared_memory(&mut self) {
        for variable in self.variables.all.iter().filter(|it| !it.has_escaped && !it.is_written[0]) {
            for load in &variable.loads {
                let inputs = [&[variable.initial], self.graph.inputs(*load)].concat();
                let inputs = self.graph.add_list(inputs);
                self.graph.nodes[*load as usize] =
                    Node { kind: Kind::Element, inputs, ..*self.graph.node(*load) };
            }
        }
    }
}
