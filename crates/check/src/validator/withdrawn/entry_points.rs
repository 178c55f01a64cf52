//! The old validator holds every entry point, and every module with the capability, to the rules of mesh shaders.

use foldhash::HashSet;

use super::{Case, Remedied, Remedy};
use crate::spirv::{
    BuiltIn, Capability, Decoration, EntryPoint, ExecutionModel as Model, Id, Instruction, Module, Op,
};
use crate::validator::edit::{Change, Edited};

/// Each takes a run of the validator.
const MOST_ENTRY_POINTS: usize = 64;

/// Built-ins are among the last things that it checks, so what no entry point uses has had its checks.
pub(super) fn each_alone<'m>(case @ Case { module, .. }: Case<'m, '_>) -> Remedied<'m> {
    let entries: Vec<_> = module.entry_points().collect();
    match &entries[..] {
        [] => None,
        _ if entries.len() > MOST_ENTRY_POINTS || module.all(Op::DecorationGroup).next().is_some() => {
            Some(Remedy::Unchecked("mesh built-ins in a module that cannot be split"))
        }
        [only] => case.with_copy(alone(module, only)),
        _ => Some(Remedy::Copies(Box::new(entries.into_iter().map(|entry| alone(module, &entry))))),
    }
}

fn alone(module: &Module, entry: &EntryPoint) -> Edited {
    let used = used_by(module, entry);
    let is_used = |id: Option<Id>| id.is_some_and(|id| used.contains(&id));
    // The NV capability allows the same built-ins in the other stages, without those rules.
    let is_mesh_declaration =
        |it: Instruction| it.op == Op::Capability && it.word(0) == Some(Capability::MeshShadingEXT.0);
    let needs_no_mesh = ![Model::MeshEXT, Model::TaskEXT].contains(&entry.model);
    Edited::changing(module, |instruction, additions| match instruction.op {
        _ if needs_no_mesh && is_mesh_declaration(instruction) => {
            additions.declare(Capability::MeshShadingNV, "SPV_NV_mesh_shader");
            Change::Remove
        }
        Op::EntryPoint => Change::keep_if(instruction.index == entry.declaration.index),
        Op::ExecutionMode | Op::ExecutionModeId => {
            Change::keep_if(instruction.word(0) == Some(entry.function))
        }
        Op::String | Op::ExtInstImport => Change::Keep,
        Op::Name | Op::MemberName | Op::TypeForwardPointer => Change::keep_if(is_used(instruction.word(0))),
        op if op.is_decoration() => Change::keep_if(is_used(instruction.word(0))),
        _ => Change::keep_if(
            module
                .function_around(instruction.index)
                .or(instruction.result())
                .is_none_or(|id| used.contains(&id)),
        ),
    })
}

/// The ids that the entry point names, and all that those name in turn.
fn used_by(module: &Module, entry: &EntryPoint) -> HashSet<Id> {
    let is_size = |it: &Instruction| it.words_from(1) == [Decoration::BuiltIn.0, BuiltIn::WorkgroupSize.0];
    let modes = module.modes_of(entry).map(|it| it.declaration);
    let roots = modes.chain(module.all(Op::Decorate).filter(is_size)).chain([entry.declaration]);
    let values = module.all(Op::DecorateId).flat_map(|it| it.ids().skip(1));
    let (mut used, mut pending): (_, Vec<_>) =
        (HashSet::default(), roots.flat_map(|it| it.ids()).chain(values).collect());
    while let Some(id) = pending.pop() {
        let Some(definition) = module.definition(id).filter(|_| used.insert(id)) else { continue };
        let whole = if definition.op == Op::Function { module.function(id) } else { &[definition] };
        pending.extend(whole.iter().flat_map(|it| it.ids().chain(it.result_type()).chain(it.result())));
    }
    used
}
