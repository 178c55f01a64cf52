//! Which values and variables need a shadow: those that a source can reach.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use spirv::{ExecutionModel, Id, Instruction, Module, Op, StorageClass, Type};

use super::Tracer;
use crate::pass::Pass;
use crate::shapes;

/// The shadow of a larger variable would cost as much memory as the GPU has for an invocation.
const MOST_SCALARS: u32 = 1024;

#[derive(Default)]
pub struct Reach {
    /// For each pointer that is followed, the variable or the parameter that it leads into.
    roots: HashMap<Id, Id>,
    /// Values, roots, and functions for what they return.
    reached: HashSet<Id>,
    /// Each variable, or member of one, with the origin of its last store.
    pub written_outputs: Vec<(Id, Option<u32>, u32)>,
}

impl Reach {
    pub fn of(pass: &Pass, tracer: &impl Tracer) -> Self {
        let (module, mut this) = (pass.module, Self { roots: followed_pointers(pass), ..Self::default() });
        let declarations = module.all_where(|op| op.is_constant() || matches!(op, Op::Undef | Op::Variable));
        let (mut pending, mut edges, mut outputs) = (Vec::new(), Vec::new(), BTreeMap::new());
        for declaration in declarations.filter(|it| pass.origin(*it).is_some()) {
            match (declaration.op, declaration.words) {
                (Op::Variable, &[_, id, _, initializer]) => edges.push((initializer, id)),
                (_, words) => pending.extend((tracer.preset(pass, declaration) != 0).then_some(words[1])),
            }
        }
        let (node, mut function) = (|id: Id| this.roots.get(&id).copied().unwrap_or(id), 0);
        for (instruction, origin) in pass.own_code() {
            match (instruction.op, instruction.words) {
                (Op::Function, words) => function = words[1],
                (Op::ReturnValue, &[value]) => edges.push((value, function)),
                (Op::Store | Op::CopyMemory, &[target, source, ..]) if this.is_followed(target) => {
                    edges.push((node(source), node(target)));
                    if module.pointee(target).is_some_and(|it| it.0 == StorageClass::Output) {
                        let is_block = module
                            .pointee(node(target))
                            .is_some_and(|it| matches!(module.as_type(it.1), Type::Struct { .. }));
                        outputs
                            .insert((node(target), member_of(module, target).filter(|_| is_block)), origin);
                    }
                }
                (Op::FunctionCall, &[_, result, callee, ..]) => {
                    edges.push((callee, result));
                    for (parameter, argument) in parameters_with_arguments(module, instruction) {
                        edges.push((node(argument), parameter));
                        edges.extend(this.is_followed(argument).then(|| (parameter, node(argument))));
                    }
                }
                (Op::Load, &[_, result, pointer, ..]) if this.is_followed(pointer) => {
                    edges.push((node(pointer), result))
                }
                (_, &[_, result, ..]) if instruction.result_type().is_some() => {
                    pending.extend(tracer.is_source(pass, instruction).then_some(result));
                    if is_move(pass, instruction) || tracer.carries(pass, instruction) {
                        edges.extend(instruction.ids().map(|operand| (operand, result)));
                    }
                }
                _ => {}
            }
        }
        edges.sort_unstable();
        let mut fits = HashMap::default();
        while let Some(id) = pending.pop() {
            let can_have_shadow = this.roots.get(&id) == Some(&id)
                || module
                    .type_of(id)
                    .is_some_and(|it| *fits.entry(it).or_insert_with(|| is_small(module, it)));
            if can_have_shadow && this.reached.insert(id) {
                let from_it =
                    edges[edges.partition_point(|it| it.0 < id)..].iter().take_while(|it| it.0 == id);
                pending.extend(from_it.map(|it| it.1));
            }
        }
        this.written_outputs =
            outputs.into_iter().map(|((variable, member), origin)| (variable, member, origin)).collect();
        this
    }

    pub fn is_followed(&self, pointer: Id) -> bool {
        self.roots.contains_key(&pointer)
    }

    /// Whether the value has a shadow, or the pointer leads into something that has.
    pub fn has(&self, id: Id) -> bool {
        self.reached.contains(self.roots.get(&id).unwrap_or(&id))
    }

    /// In the module's order.
    pub fn reached<'m>(&self, module: &'m Module<'m>) -> Vec<(Instruction<'m>, Id)> {
        let mut all =
            Vec::from_iter(self.reached.iter().filter_map(|id| Some((module.definition(*id)?, *id))));
        all.sort_unstable_by_key(|it| it.0.index);
        all
    }
}

fn is_small(module: &Module, of_type: Id) -> bool {
    shapes::scalar_count(module, of_type).is_some_and(|it| (1..=MOST_SCALARS).contains(&it))
}

/// Whether each invocation has outputs to itself, which it can read back.
pub fn has_own_outputs(pass: &Pass) -> bool {
    !matches!(pass.entry.model, ExecutionModel::TessellationControl | ExecutionModel::MeshEXT)
}

/// A variable is left out where a pointer into it goes to an instruction that may write it unseen.
fn followed_pointers(pass: &Pass) -> HashMap<Id, Id> {
    let module = pass.module;
    let is_followed = |id: &Id| {
        module.pointee(*id).is_some_and(|(class, holds)| {
            let is_own = matches!(class, StorageClass::Function | StorageClass::Private)
                || class == StorageClass::Output && has_own_outputs(pass);
            is_own && is_small(module, holds)
        })
    };
    let declarations = module
        .all(Op::Variable)
        .chain(module.all(Op::FunctionParameter))
        .filter(|it| pass.origin(*it).is_some());
    let mut roots =
        HashMap::from_iter(declarations.map(|it| it.words[1]).filter(is_followed).map(|id| (id, id)));
    let mut escaped = HashSet::default();
    for (instruction, _) in pass.own_code() {
        for (place, id) in instruction.ids().enumerate() {
            let Some(&root) = roots.get(&id) else { continue };
            match (instruction.op, place) {
                (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => {
                    _ = roots.insert(instruction.words[1], root)
                }
                (Op::Load | Op::Store, 0) | (Op::CopyMemory, _) => {}
                // The callee could reach a global variable by its name too, beside the copy of its shadow.
                (Op::FunctionCall, _)
                    if module.pointee(id).is_some_and(|it| it.0 == StorageClass::Function) => {}
                _ => _ = escaped.insert(root),
            }
        }
    }
    // A phi may name a pointer before its definition.
    escaped.extend(module.all(Op::Phi).flat_map(|it| it.ids()).filter_map(|id| roots.get(&id)));
    roots.retain(|_, root| !escaped.contains(root));
    roots
}

/// Whether the instruction only moves or rearranges values, so that it does the same to their shadows.
pub fn is_move(pass: &Pass, instruction: Instruction) -> bool {
    let lanes = |at: usize| pass.value(instruction.words[at]).map(|it| it.lanes);
    match instruction.op {
        Op::Phi
        | Op::CopyObject
        | Op::CopyLogical
        | Op::Store
        | Op::CopyMemory
        | Op::FunctionCall
        | Op::ReturnValue => true,
        Op::Bitcast => lanes(1).is_some() && lanes(1) == lanes(2),
        _ => !moved_places(instruction).is_empty(),
    }
}

/// The places of the operands that such an instruction rearranges. Its other operands say how.
pub fn moved_places(instruction: Instruction) -> Range<usize> {
    match instruction.op {
        Op::CompositeExtract | Op::VectorExtractDynamic => 2..3,
        Op::CompositeInsert | Op::VectorShuffle | Op::VectorInsertDynamic => 2..4,
        Op::CompositeConstruct => 2..instruction.words.len(),
        Op::Select => 3..5,
        _ => 0..0,
    }
}

pub fn parameters_with_arguments<'m>(
    module: &'m Module<'m>,
    call: Instruction<'m>,
) -> impl Iterator<Item = (Id, Id)> {
    module.function(call.words[2])[1..]
        .iter()
        .zip(&call.words[3..])
        .map(|(parameter, argument)| (parameter.words[1], *argument))
}

/// The member of the variable's outermost struct that a pointer leads into, where that struct is the variable or an array's element.
pub fn member_of(module: &Module, pointer: Id) -> Option<u32> {
    let steps = Vec::from_iter(module.derivation(pointer));
    let (_, mut reached) = module.pointee(steps.last()?.result()?)?;
    for &index in steps.iter().rev().filter(|it| it.op.is_plain_chain()).flat_map(|it| it.words_from(3)) {
        if let Type::Struct { .. } = module.as_type(reached) {
            return module.literal(index);
        }
        reached = shapes::part_type(module, reached, index)?;
    }
    None
}
