//! The first draft: the stage's own entry point and functions, with one way in and one way out.

use foldhash::HashSet;
use spirv::{Instruction, Module, Op};

use crate::Recipe;
use crate::pass::Draft;
use crate::sanitize::ReportBuffer;

/// The buffer is declared where the recipe has checks.
pub fn prepare(module: &Module, recipe: &Recipe) -> (Draft, Option<ReportBuffer>) {
    let mut buffer = None;
    let draft = Draft::new(module, |builder| {
        let entry = module
            .entry_points()
            .find(|it| it.declaration.index == recipe.entry)
            .expect("the recipe was made of this module");
        let functions = module.usage(&entry).instructions.into_iter().filter(|it| it.op == Op::Function);
        let (main, reached, mut is_reached) =
            (entry.function, HashSet::from_iter(functions.map(|it| it.words[1])), true);
        let wrapper = builder.function(|builder, []| builder.call(main, &[]));
        for &instruction @ Instruction { index, op, words } in &module.instructions {
            if op == Op::Function {
                is_reached = reached.contains(&words[1]);
            }
            match op {
                Op::EntryPoint if index == recipe.entry => builder.editor.replace_word(index, 1, wrapper),
                Op::ExecutionMode | Op::ExecutionModeId if words[0] == main => {
                    builder.editor.replace_word(index, 0, wrapper)
                }
                Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId => builder.editor.remove(index),

                _ if !is_reached || is_debug_info(module, instruction) => builder.editor.remove(index),
                _ => {}
            }
        }
        buffer = (!recipe.options.kinds.is_empty()).then(|| ReportBuffer::declare(builder, recipe));
    });
    (draft, buffer)
}

/// Findings take their lines from the program's own module. Here debug info would only be in the way, and may be faulty.
fn is_debug_info(module: &Module, instruction: Instruction) -> bool {
    match instruction.op {
        Op::Line | Op::NoLine | Op::Source | Op::SourceContinued => true,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            module.definition(instruction.words[2]).is_some_and(|set| {
                ["NonSemantic.", "OpenCL.DebugInfo", "DebugInfo"]
                    .iter()
                    .any(|start| set.text_starts_with(1, start))
                    && !set.text_starts_with(1, "NonSemantic.DebugPrintf")
            })
        }
        _ => false,
    }
}
