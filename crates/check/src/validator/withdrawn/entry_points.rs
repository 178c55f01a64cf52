//! The old validator holds every entry point, and every module with the capability, to the rules of mesh shaders.

use foldhash::HashSet;

use super::{Case, Remedied, Remedy};
use spirv::Edited;
use spirv::{
    BuiltIn, Capability, Decoration, EntryPoint, ExecutionModel as Model, Id, Instruction, Module, Op,
};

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

fn alone<'m>(module: &'m Module<'m>, entry: &EntryPoint) -> Edited {
    let used = used_by(module, entry);
    // The NV capability allows the same built-ins in the other stages, without those rules.
    let needs_no_mesh = ![Model::MeshEXT, Model::TaskEXT].contains(&entry.model);
    module.edited(|editor| {
        editor.remove_where(|it| match it.op {
            Op::Capability => needs_no_mesh && it.word(0) == Some(Capability::MeshShadingEXT.0),
            Op::EntryPoint => it.index != entry.declaration.index,
            Op::ExecutionMode | Op::ExecutionModeId => it.word(0) != Some(entry.function),
            Op::String | Op::ExtInstImport => false,
            _ => it
                .target()
                .or(module.function_around(it.index))
                .or(it.result())
                .is_some_and(|id| !used.contains(&id)),
        });
        if needs_no_mesh && module.declaration(Capability::MeshShadingEXT).is_some() {
            editor.require(Capability::MeshShadingNV);
        }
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
