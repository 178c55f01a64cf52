//! What stands before the first function.

use foldhash::HashSet;
use spirv::{Capability, Decoration, ExecutionMode, Id, Instruction, Op};

use super::{Cut, Pass, REMOVE, sites_where, sites_with};

pub const ENTRY_NAME: &str = "main";

/// A valid module may have to have these, and no validator knows each case. They go only with their targets.
#[rustfmt::skip]
const REQUIRED: [Decoration; 18] = {
    use Decoration as D;
    [
        D::Block, D::BufferBlock, D::Offset, D::ArrayStride, D::MatrixStride, D::RowMajor, D::ColMajor, D::DescriptorSet, D::Binding,
        D::Location, D::Component, D::Index, D::BuiltIn, D::Flat, D::Patch, D::InputAttachmentIndex, D::PerPrimitiveEXT, D::Aliased,
    ]
};

pub fn is_text(instruction: &Instruction) -> bool {
    #[rustfmt::skip]
    const ALL: [Op; 9] = [
        Op::Source, Op::SourceContinued, Op::SourceExtension, Op::String, Op::Name, Op::MemberName, Op::ModuleProcessed,
        Op::DecorateString, Op::MemberDecorateString,
    ];
    ALL.contains(&instruction.op)
}

pub(super) fn is_line(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Line | Op::NoLine)
}

pub const DEBUG_INFO: Pass = Pass {
    sites: |module, options| {
        sites_where(module, |it| match options.keeps_names {
            // The line of what has been cut.
            true => is_line(it) && module.instructions.get(it.index + 1).is_some_and(is_line),
            false => {
                is_text(it)
                    || is_line(it)
                    || it.op == Op::ExtInstImport && it.text(1).starts_with("NonSemantic.")
            }
        })
    },
    cut: REMOVE,
};

pub const ENTRY_POINTS: Pass = Pass {
    sites: |module, _| {
        if module.entry_points().count() > 1 {
            sites_where(module, |it| it.op == Op::EntryPoint)
        } else {
            Vec::new()
        }
    },
    cut: Cut::Each(|cutter, entry, _| {
        let (module, function) = (cutter.module, entry.word(1));
        cutter.remove(entry.index);
        if module.all(Op::EntryPoint).filter(|it| it.word(1) == function).count() == 1 {
            module
                .modes()
                .filter(|it| it.declaration.word(0) == function)
                .for_each(|it| cutter.remove(it.declaration.index));
        }
    }),
};

pub const ENTRY_NAMES: Pass = Pass {
    sites: |module, options| {
        sites_where(module, |it| {
            !options.keeps_names && it.op == Op::EntryPoint && it.words.len() > 2 && it.text(2) != ENTRY_NAME
        })
    },
    cut: Cut::Each(|cutter, entry, _| {
        let name = spirv::text_words(ENTRY_NAME);
        cutter.replace(entry.index, entry.op, [&entry.words[..2], &name, entry.words_after_text(2)].concat());
    }),
};

/// Types, constants and variables that no function comes to.
pub const UNUSED: Pass = Pass {
    sites: |module, options| {
        let is_candidate = |it: &Instruction| {
            it.result().is_some()
                && module.function_around(it.index).is_none()
                && !(options.keeps_names && is_text(it))
        };
        let needed_ids =
            |it: &Instruction| Vec::from_iter(module.ids_used_by(it).filter(|it| it.1).map(|it| it.0));
        let roots = module.instructions.iter().filter(|it| !is_candidate(it));
        let (mut pending, mut used) = (Vec::from_iter(roots.flat_map(needed_ids)), HashSet::<Id>::default());
        while let Some(id) = pending.pop() {
            if let Some(definition) = module.definition(id).filter(|it| used.insert(id) && is_candidate(it)) {
                pending.extend(needed_ids(&definition));
            }
        }
        sites_where(module, |it| is_candidate(it) && it.result().is_some_and(|id| !used.contains(&id)))
    },
    cut: REMOVE,
};

/// An array, a vector, a matrix or a structure becomes what it first holds.
pub const INNER_TYPES: Pass = Pass {
    sites: |module, _| {
        let is_composite = |op| {
            matches!(
                op,
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector | Op::TypeMatrix | Op::TypeStruct
            )
        };
        sites_with(module, |it| it.word(1).filter(|_| is_composite(it.op)))
    },
    cut: Cut::Each(|cutter, composite, inner| cutter.forward(composite.index, inner)),
};

pub const ANNOTATIONS: Pass = Pass {
    sites: |module, options| {
        sites_where(module, |it| match it.op {
            Op::Capability => it.word(0) != Some(Capability::Shader.0),
            Op::Extension => module.all(Op::ExtInstImport).all(|import| import.text(1) != it.text(0)),
            Op::GroupDecorate | Op::GroupMemberDecorate => true,
            op if op.is_decoration() && !is_text(it) => {
                let decoration = it.word(if op.is_about_member() { 2 } else { 1 }).map(Decoration);
                decoration.is_none_or(|it| !REQUIRED.contains(&it))
            }
            _ => it.target().is_some() && !is_text(it) && !options.is_invalid && !gives_size(it),
        })
    },
    cut: REMOVE,
};

fn gives_size(mode: &Instruction) -> bool {
    matches!(mode.word(1).map(ExecutionMode), Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId))
}
