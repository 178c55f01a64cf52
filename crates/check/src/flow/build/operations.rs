//! The instructions that neither call nor branch.

use super::{Builder, Value};
use crate::flow::graph::*;
use spirv::{GroupOperation, Id, Instruction, Op, Scope, glsl};

/// Each component of the result comes from the same component of each operand.
fn is_by_component(op: Op) -> bool {
    let ranges = [
        Op::ConvertFToU..=Op::QuantizeToF16,
        Op::Bitcast..=Op::VectorTimesScalar,
        Op::IsNan..=Op::FUnordGreaterThanEqual,
        Op::ShiftRightLogical..=Op::FwidthCoarse,
    ];
    ranges.iter().any(|it| it.contains(&op))
}

fn is_glsl_by_component(number: u32) -> bool {
    matches!(number, glsl::Round..=glsl::InverseSqrt | glsl::FMin..=glsl::Fma | glsl::FindILsb..=glsl::FindUMsb | glsl::NMin..=glsl::NClamp)
}

impl Builder<'_> {
    pub(super) fn operation(&mut self, instruction: Instruction) {
        let Instruction { op, words, .. } = instruction;
        let value = match (op, words) {
            (Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge | Op::Nop, _) => return,
            (Op::MemoryBarrier, &[scope, ..]) => {
                // Code for one subgroup in lock step has only this.
                if self.program.constants.unsigned(scope).is_none_or(|it| it == u64::from(Scope::Subgroup.0))
                {
                    self.event(Action::Synchronizes, Span::default());
                }
                return;
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, _, set, ..])
                if self.non_semantic.contains(set) =>
            {
                return;
            }
            (Op::Store, &[pointer, object, ..]) => {
                let nodes = self.scalars(object);
                return self.store(pointer, nodes);
            }
            (Op::CopyMemory | Op::CopyMemorySized, &[target, source, ..]) => {
                return self.copy_memory(instruction, target, source);
            }
            (Op::EmitVertex | Op::EmitStreamVertex, _) => return self.emit_vertex(),
            (Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation, _) => {
                return self.event(Action::Discards, Span::default());
            }
            (Op::ControlBarrier, &[scope, ..]) => {
                let is_of_workgroup =
                    self.program.constants.unsigned(scope) == Some(Scope::Workgroup.0.into());
                let action = if is_of_workgroup { Action::WorkgroupBarrier } else { Action::Synchronizes };
                return self.event(action, Span::default());
            }
            (Op::Variable, &[_, id, ..]) => match self.program.module.as_variable(id) {
                Some(variable) => Value::Pointer(self.declare(&variable)),
                None => return,
            },
            (Op::AccessChain | Op::InBoundsAccessChain, [_, _, base, indices @ ..]) => {
                Value::Pointer(self.access_chain(*base, indices, true))
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [_, _, base, indices @ ..])
            | (
                Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedPtrAccessChainKHR,
                [_, _, _, base, indices @ ..],
            ) => Value::Pointer(self.access_chain(*base, indices, false)),
            (Op::ImageTexelPointer, &[_, _, image, coordinate, _]) => {
                Value::Pointer(self.access_chain(image, &[coordinate], false))
            }
            (Op::CopyObject | Op::CopyLogical | Op::Image | Op::ExpectKHR, &[_, _, object, ..]) => {
                self.value(object)
            }
            (Op::Load, &[type_id, _, id, ..]) => {
                let pointer = self.pointer(id);
                let nodes = self.load(pointer, type_id);
                self.note_access(id, pointer, nodes);
                Value::Scalars(nodes)
            }
            _ => match self.composite(instruction).or_else(|| self.by_component(instruction)) {
                Some(nodes) => Value::Scalars(nodes),
                None => return self.any_other(instruction),
            },
        };
        self.define(words[1], value);
    }

    /// Moves scalars about without making new ones.
    fn composite(&mut self, Instruction { op, words, .. }: Instruction) -> Option<Span> {
        let (&[type_id, _], operands) = words.split_first_chunk()?;
        let module = self.program.module;
        let nodes = match (op, operands) {
            (Op::Undef, _) => {
                let node = self.node(Kind::Unwritten, self.shapes.width(type_id), Span::default());
                return Some(self.spread(type_id, node));
            }
            _ if !self.shapes.is_small(type_id) => return None,
            (Op::CompositeExtract, [composite, path @ ..]) => {
                let (start, _) = self
                    .shapes
                    .locate(module.type_of(*composite).filter(|it| self.shapes.is_small(*it))?, path)?;
                return self.scalars(*composite).part(start, self.shapes.scalars(type_id));
            }
            (Op::CompositeInsert, [object, composite, path @ ..]) => {
                let (start, [object, composite]) = (
                    self.shapes.locate(type_id, path)?.0 as usize,
                    [*object, *composite].map(|it| self.scalars(it)),
                );
                let mut nodes = self.graph.list(composite).to_vec();
                nodes
                    .get_mut(start..start + object.length as usize)?
                    .copy_from_slice(self.graph.list(object));
                nodes
            }
            (Op::CompositeConstruct, parts) if parts.len() <= self.shapes.nodes(type_id) => {
                let parts: Vec<_> = parts.iter().map(|it| self.scalars(*it)).collect();
                parts.into_iter().flat_map(|it| self.graph.list(it)).copied().collect()
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let both =
                    [*first, *second].map(|it| self.scalars(it)).map(|it| self.graph.list(it)).concat();
                picks
                    .iter()
                    .map(|at| {
                        both.get(*at as usize)
                            .copied()
                            .unwrap_or_else(|| self.node(Kind::Unwritten, 0, Span::default()))
                    })
                    .collect()
            }
            _ => return None,
        };
        (nodes.len() == self.shapes.nodes(type_id)).then(|| self.graph.add_list(nodes))
    }

    fn by_component(&mut self, Instruction { op, words, .. }: Instruction) -> Option<Span> {
        let (type_id, kind, operands) = match (op, words) {
            (Op::ExtInst, [type_id, _, set, number, operands @ ..])
                if Some(*set) == self.glsl && is_glsl_by_component(*number) =>
            {
                (*type_id, Kind::Glsl(*number), operands)
            }
            (_, [type_id, _, operands @ ..]) if is_by_component(op) => (*type_id, Kind::Scalar(op), operands),
            _ => return None,
        };
        let (count, width, mut spans) =
            (self.shapes.nodes(type_id) as u32, self.shapes.width(type_id), [Span::default(); 4]);
        let spans = spans.get_mut(..operands.len()).filter(|it| !it.is_empty())?;
        spans.iter_mut().zip(operands).for_each(|(span, id)| *span = self.scalars(*id));
        // One scalar serves each component, but not in a cast.
        spans.iter().all(|it| it.length == count || it.length == 1 && op != Op::Bitcast).then_some(())?;
        let first = self.graph.nodes.len() as NodeId;
        for component in 0..count {
            let start = self.graph.lists.len() as u32;
            spans.iter().for_each(|it| {
                self.graph.lists.push(self.graph.list(*it)[component.min(it.length - 1) as usize])
            });
            self.node(kind, width, Span { start, length: spans.len() as u32 });
        }
        let results = self.graph.add_list(first..first + count);
        if (Op::DPdx..=Op::FwidthCoarse).contains(&op) {
            let operand = self.one_node(operands[0]);
            self.event(Action::Derives(operand), results);
        }
        Some(results)
    }

    /// One node stands for the whole result.
    fn any_other(&mut self, instruction: Instruction) {
        let op = instruction.op;
        let operands: Vec<_> = instruction.ids().skip(usize::from(op == Op::ExtInst)).collect();
        let (mut inputs, mut pointers) = (Vec::new(), Vec::new());
        for &id in &operands {
            match self.value(id) {
                Value::Pointer(pointer) => {
                    let address = self.address(pointer);
                    inputs.push(self.node(Kind::Opaque, 0, address));
                    pointers.push((id, pointer));
                }
                Value::Scalars(span) if self.uses_every_component(instruction) => {
                    inputs.extend(self.graph.list(span))
                }
                Value::Scalars(_) => inputs.push(self.one_node(id)),
            }
        }
        let (kind, type_id) = (self.kind_of(instruction), instruction.result_type());
        let node = self.node_of(kind, type_id.map_or(0, |it| self.shapes.width(it)), inputs.iter().copied());
        let mut results = type_id.map(|it| self.spread(it, node)).unwrap_or_default();
        if let (Op::GroupNonUniformBallot | Op::SubgroupBallotKHR, Some(type_id)) = (op, type_id) {
            // Each word gets a node, since it matters which are used.
            let whole = self.graph.add_list([node]);
            results = self.nodes_for(type_id, Kind::Copy, whole);
            self.event(Action::Ballots(results), results);
        } else if op.is_atomic() && type_id.is_some() {
            // An invocation that looks at the result may be taking a lock.
            self.event(Action::Synchronizes, results);
        }
        let is_reading = op == Op::ArrayLength || op == Op::AtomicLoad;
        let has_effect =
            type_id.is_none() || op.is_atomic() && !is_reading || op == Op::ReportIntersectionKHR;
        let needed_for = if has_effect { Span::default() } else { results };
        if has_effect {
            self.event(Action::Uses(self.graph.node(node).inputs), needed_for);
        }
        for (id, pointer) in pointers {
            self.note_access(id, pointer, needed_for);
            if !is_reading {
                let written = self.node_of(Kind::Opaque, 0, [node]);
                self.overwrite(pointer, written);
            }
        }
        self.note_special(instruction, &operands, &inputs, needed_for);
        if let Some(id) = instruction.result() {
            self.define(id, Value::Scalars(results));
        }
    }

    fn uses_every_component(&self, instruction: Instruction) -> bool {
        let is_glsl = instruction.op == Op::ExtInst && instruction.word(2) == self.glsl;
        matches!(instruction.op, Op::Any | Op::All)
            || is_glsl && matches!(instruction.word(3), Some(glsl::Length | glsl::Distance | glsl::Normalize))
    }

    fn kind_of(&self, instruction: Instruction) -> Kind {
        let is_reduction = || {
            instruction
                .operands()
                .any(|it| it.kind == spirv::Kind::GroupOperation && it.words[0] == GroupOperation::Reduce.0)
        };
        match instruction.op {
            Op::ExtInst if instruction.word(2) != self.glsl => Kind::Opaque,
            Op::ExtInst
                if matches!(
                    instruction.word(3),
                    Some(glsl::InterpolateAtCentroid..=glsl::InterpolateAtOffset)
                ) =>
            {
                Kind::Opaque
            }
            Op::Any | Op::All => Kind::Scalar(instruction.op),
            Op::ExtInst | Op::Transpose | Op::Bitcast | Op::VectorExtractDynamic => Kind::Mixed,
            op if (Op::MatrixTimesScalar..=Op::SMulExtended).contains(&op) => Kind::Mixed,
            Op::SampledImage | Op::ArrayLength | Op::CompositeExtract => Kind::Uniform,
            Op::GroupNonUniformAll
            | Op::GroupNonUniformAny
            | Op::GroupNonUniformAllEqual
            | Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformBroadcastFirst
            | Op::GroupNonUniformBallot
            | Op::SubgroupBallotKHR
            | Op::SubgroupFirstInvocationKHR
            | Op::SubgroupReadInvocationKHR
            | Op::SubgroupAllKHR
            | Op::SubgroupAnyKHR
            | Op::SubgroupAllEqualKHR => Kind::OfSubgroup,
            Op::GroupNonUniformQuadBroadcast
            | Op::GroupNonUniformQuadAllKHR
            | Op::GroupNonUniformQuadAnyKHR => Kind::OfQuad,
            Op::GroupNonUniformElect | Op::GroupNonUniformInverseBallot => Kind::Distinct,
            // A shuffle from one lane, as a waterfall loop has it, is the same for all.
            Op::GroupNonUniformShuffle => Kind::OfSubgroup,
            _ if is_reduction() => Kind::OfSubgroup,
            Op::AtomicLoad => Kind::Opaque,
            op if op.is_atomic() => Kind::Distinct,
            _ => Kind::Opaque,
        }
    }

    /// `inputs` has a node for each operand.
    fn note_special(&mut self, instruction: Instruction, operands: &[Id], inputs: &[NodeId], results: Span) {
        let op = instruction.op;
        let is_image = op.takes_image();
        if is_image && let Some((&id, &image)) = operands.first().zip(inputs.first()) {
            self.event(Action::Accesses(image, id), results);
        }
        match (op, operands, inputs) {
            (Op::VectorExtractDynamic | Op::VectorInsertDynamic, [vector, ..], [.., index]) => {
                let length =
                    self.program.module.type_of(*vector).and_then(|it| self.shapes.inner(it, None)?.length);
                self.event(Action::Indexes(*index, length), results);
            }
            (_, [_, coordinate, rest @ ..], [_, whole, ..]) if is_image => {
                // Generators pass more components than the image has dimensions.
                let components = self.scalars(*coordinate);
                let first = self.graph.list(components).first().copied().unwrap_or(*whole);
                self.event(Action::Indexes(first, None), results);
                if op.has_implicit_lod() || op == Op::ImageQueryLod {
                    self.event(Action::Derives(*whole), results);
                } else if let (Op::ImageWrite, [texel, ..]) = (op, rest) {
                    let texel = self.scalars(*texel);
                    self.event(Action::Writes(texel.part(0, 1).unwrap_or_default()), results);
                }
            }
            (Op::GroupNonUniformRotateKHR, _, [_, _, _, size]) => {
                self.event(Action::Clusters(*size), results)
            }
            (_, _, [_, _, size])
                if instruction.word(3) == Some(GroupOperation::ClusteredReduce.0)
                    && (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) =>
            {
                self.event(Action::Clusters(*size), results);
            }
            _ => {}
        }
    }
}
