//! From instructions to a graph: calls are inlined, and composites become their scalars.

mod memory;
mod names;
mod operations;
mod ports;
mod shapes;
mod values;

use foldhash::HashMap;

use super::graph::*;
use super::{Budget, Program, TooLarge};
pub use memory::{Access, Variables};
use memory::{Pointer, Step};
pub use names::name_of_part;
use shapes::Shapes;
use spirv::{Capability, Id, Instruction, Op};
use values::Values;

/// Far deeper than real call trees. It also ends a recursion, which is invalid.
const DEEPEST_CALL: usize = 100;

#[derive(Clone, Copy)]
enum Value {
    /// One for each scalar, or one for all of a value that has too many.
    Scalars(Span),
    Pointer(Pointer),
}

struct Builder<'a> {
    program: Program<'a>,
    budget: &'a Budget,
    graph: Graph,
    shapes: Shapes<'a>,
    /// A function's ids get new values each time that it is inlined.
    values: Values<'a>,
    variables: Variables,
    steps: Vec<Step>,
    block: BlockId,
    instruction: u32,
    /// The ids of `GLSL.std.450` and of the sets that mean nothing.
    glsl: Option<Id>,
    non_semantic: Vec<Id>,
    has_non_uniform: bool,
}

/// One inlined call.
#[derive(Default)]
struct Frame<'a> {
    blocks: HashMap<Id, BlockId>,
    /// For the block that each label ends in, which is another after a call.
    labels: HashMap<BlockId, Id>,
    phis: Vec<(Instruction<'a>, BlockId, Span)>,
    /// What each predecessor of the block after the call returns.
    returned: Vec<Span>,
}

pub fn build(program: Program, budget: &Budget) -> Result<(Graph, Variables), TooLarge> {
    let imports = |is_wanted: fn(&str) -> bool| {
        program
            .module
            .all(Op::ExtInstImport)
            .filter(move |it| is_wanted(&it.text(1)))
            .filter_map(|it| it.result())
    };
    let mut builder = Builder {
        program,
        budget,
        graph: Graph::default(),
        shapes: Shapes::new(program),
        values: Values::new(program.module),
        variables: Variables::default(),
        steps: Vec::new(),
        block: ENTRY,
        instruction: program.entry.declaration.index as u32,
        glsl: imports(|name| name == "GLSL.std.450").next(),
        non_semantic: imports(|name| name.starts_with("NonSemantic.")).collect(),
        has_non_uniform: program.module.declaration(Capability::ShaderNonUniform).is_some(),
    };
    [ENTRY, RETURN, END].iter().for_each(|_| _ = builder.graph.add_block());
    builder.declare_outputs();
    builder.function(program.entry.function, &[], RETURN, 0)?;
    (builder.block, builder.instruction) = (RETURN, program.entry.declaration.index as u32);
    builder.hand_on_outputs();
    builder.graph.add_edge(RETURN, END);
    builder.settle_shared_memory();
    Ok((builder.graph, builder.variables))
}

impl<'a> Builder<'a> {
    /// Goes on from the current block, and gives what each return hands to `after`.
    fn function(
        &mut self,
        id: Id,
        arguments: &[Value],
        after: BlockId,
        depth: usize,
    ) -> Result<Vec<Span>, TooLarge> {
        let (mut frame, mut arguments, mut label) = (Frame::default(), arguments.iter(), None);
        let mut is_open = false;
        for &instruction in self.program.module.function(id) {
            let before = self.graph.nodes.len() + self.graph.lists.len() / 4;
            self.instruction = instruction.index as u32;
            match (instruction.op, instruction.words) {
                (Op::FunctionParameter, &[_, id]) => {
                    arguments.next().into_iter().for_each(|it| self.values.set(id, *it))
                }
                (Op::Label, &[id]) => {
                    let block = self.block_of(&mut frame, id);
                    if label.replace(id).is_none() {
                        self.graph.add_edge(self.block, block);
                    }
                    // In an invalid module a label may stand twice.
                    is_open = self.graph.block(block).successors.is_empty();
                    self.graph.blocks[block as usize].label = self.instruction;
                    self.block = block;
                }
                _ if !is_open => {}
                (Op::FunctionCall, [result_type, result, callee, arguments @ ..]) => {
                    let value = self.call(*result_type, *callee, arguments, depth)?;
                    self.define(*result, value);
                    continue;
                }
                (Op::Phi, &[result_type, result, ..]) => {
                    let phis = self.nodes_for(result_type, Kind::Phi, Span::default());
                    frame.phis.push((instruction, self.block, phis));
                    self.define(result, Value::Scalars(phis));
                }
                _ if self.end_block(instruction, &mut frame, after) => {
                    frame.labels.extend(label.map(|label| (self.block, label)));
                    is_open = false;
                }
                _ => self.operation(instruction),
            }
            self.budget.spend(
                Budget::PER_NODE * (1 + self.graph.nodes.len() + self.graph.lists.len() / 4 - before),
            )?;
        }
        for (instruction, block, phis) in std::mem::take(&mut frame.phis) {
            self.connect_phi(instruction, block, phis, &frame)?;
        }
        Ok(frame.returned)
    }

    fn call(
        &mut self,
        result_type: Id,
        callee: Id,
        arguments: &[Id],
        depth: usize,
    ) -> Result<Value, TooLarge> {
        if depth >= DEEPEST_CALL {
            return Err(TooLarge);
        }
        self.budget.spend(Budget::PER_NODE * (4 + arguments.len()))?;
        let (instruction, after) = (self.instruction, self.graph.add_block());
        let arguments: Vec<_> = arguments.iter().map(|id| self.value(*id)).collect();
        let returned = self.function(callee, &arguments, after, depth + 1)?;
        (self.instruction, self.block) = (instruction, after);
        if let [only] = returned[..] {
            return Ok(Value::Scalars(only));
        }
        let phis = self.nodes_for(result_type, Kind::Phi, Span::default());
        self.give_inputs(phis, &returned)?;
        Ok(Value::Scalars(phis))
    }

    fn block_of(&mut self, frame: &mut Frame, label: Id) -> BlockId {
        *frame.blocks.entry(label).or_insert_with(|| self.graph.add_block())
    }

    /// Gives whether the instruction is one that ends a block.
    fn end_block(&mut self, instruction: Instruction, frame: &mut Frame, after: BlockId) -> bool {
        let targets = match (instruction.op, instruction.words) {
            (Op::Branch, &[target]) => vec![self.block_of(frame, target)],
            (Op::BranchConditional, &[condition, yes, no, ..]) => {
                self.choose(condition, yes, &[(0, no)], frame)
            }
            (Op::Switch, [selector, default, cases @ ..]) => {
                let is_wide =
                    self.program.module.type_of(*selector).is_some_and(|it| self.shapes.width(it) == 64);
                let cases = cases.chunks_exact(if is_wide { 3 } else { 2 });
                let cases: Vec<_> = cases
                    .map(|it| {
                        (
                            u64::from(it[0]) | if is_wide { u64::from(it[1]) << 32 } else { 0 },
                            it[it.len() - 1],
                        )
                    })
                    .collect();
                self.choose(*selector, *default, &cases, frame)
            }
            (Op::Return | Op::ReturnValue, words) => {
                frame.returned.push(words.first().map(|id| self.scalars(*id)).unwrap_or_default());
                vec![after]
            }
            (
                Op::Kill
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT,
                _,
            ) => {
                self.operation(instruction);
                vec![END]
            }
            (Op::Unreachable, _) => Vec::new(),
            _ => return false,
        };
        targets.into_iter().for_each(|target| self.graph.add_edge(self.block, target));
        true
    }

    fn choose(&mut self, selector: Id, default: Id, cases: &[(u64, Id)], frame: &mut Frame) -> Vec<BlockId> {
        // A narrow selector's literals may have their sign extended. Its node may not know its width.
        let width = self.program.module.type_of(selector).map_or(64, |it| self.shapes.width(it));
        let (selector, mask) = (self.one_node(selector), u64::MAX >> (64 - width.clamp(1, 64)));
        let cases: Vec<_> =
            cases.iter().map(|(value, label)| (value & mask, self.block_of(frame, *label))).collect();
        let default = self.block_of(frame, default);
        let targets = cases.iter().map(|it| it.1).chain([default]).collect();
        self.graph.blocks[self.block as usize].choice =
            Some(Choice { selector, instruction: self.instruction, cases, default });
        targets
    }

    fn connect_phi(
        &mut self,
        instruction: Instruction,
        block: BlockId,
        phis: Span,
        frame: &Frame,
    ) -> Result<(), TooLarge> {
        let by_label: HashMap<_, _> =
            instruction.words_from(2).as_chunks().0.iter().map(|&[value, label]| (label, value)).collect();
        let incoming = self.graph.block(block).predecessors.clone().into_iter().map(|predecessor| {
            self.block = predecessor;
            frame
                .labels
                .get(&predecessor)
                .and_then(|label| by_label.get(label))
                .map(|id| self.scalars(*id))
                .unwrap_or_default()
        });
        let incoming: Vec<_> = incoming.collect();
        self.give_inputs(phis, &incoming)
    }

    /// `incoming` has a value for each predecessor.
    fn give_inputs(&mut self, phis: Span, incoming: &[Span]) -> Result<(), TooLarge> {
        self.budget.spend(Budget::PER_NODE * incoming.len() * (1 + phis.length as usize) / 4)?;
        for at in 0..phis.length as usize {
            let phi = self.graph.list(phis)[at] as usize;
            let inputs: Option<Vec<_>> =
                incoming.iter().map(|it| self.graph.list(*it).get(at).copied()).collect();
            match inputs {
                Some(inputs) => self.graph.nodes[phi].inputs = self.graph.add_list(inputs),
                None => self.graph.nodes[phi].kind = Kind::Opaque,
            }
        }
        Ok(())
    }
}
