//! A valid module in, a module out. No files, threads or Vulkan handles.
//!
//! [`change`] makes what a [`Recipe`] asks for. It applies `rewrites`, and has [`sanitize`] put in checks.
//! The passes of both write their code with a `builder`.

#![forbid(unsafe_code)]

mod builder;
mod cfg;
mod loop_exits;
mod pass;
mod preparation;
mod recipe;
mod rewrites;
pub mod sanitize;
mod shapes;
pub mod workarounds;

use spirv::Module;
use spvguard_calls::rewrites::Rewrite;
use spvguard_calls::sanitizer::NewCode;

pub use recipe::{Recipe, Surroundings};

/// `module` is valid, and the one that the recipe was made for. `inline` is SPIRV-Tools' work.
pub fn change(module: &Module, recipe: &Recipe, inline: impl FnOnce(&[u32]) -> Option<Vec<u32>>) -> NewCode {
    let (mut draft, buffer) = preparation::prepare(module, recipe);
    let mut code = NewCode { not_rewritten: recipe.not_rewritten.clone(), ..NewCode::default() };
    for rewrite in &recipe.rewrites {
        let next = draft.after(|pass| rewrites::apply(*rewrite, pass, recipe));
        code.is_rewritten |= next.words != draft.words;
        draft = next;
    }
    let checked = buffer.and_then(|it| sanitize::add_checks(&draft, recipe, it, &mut code.gaps));
    let reports_to = buffer.filter(|_| checked.is_some());
    code.words = checked.unwrap_or(draft.words);
    if recipe.rewrites.contains(&Rewrite::Inline) {
        match inline(&code.words) {
            Some(words) => (code.words, code.is_rewritten) = (words, true),
            None => code.not_rewritten = Some("SPIRV-Tools could not inline its calls".into()),
        }
    }
    let worked_around = workarounds::apply(&code.words, &recipe.workarounds);
    code.is_rewritten |= worked_around != code.words;
    code.words = worked_around;
    code.address_at = reports_to.map(|it| it.address_in(&code.words));
    if reports_to.is_none() && !code.is_rewritten {
        code.words = module.words.into();
    }
    code
}
