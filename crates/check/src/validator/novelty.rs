//! What a module declares that a validator has never heard of.
//!
//! A new instruction or enumerant comes with a new capability or extension. So only a declaration
//! makes a module too new, and an unknown number without one is garbage.

use super::{Complaint, Validator, Version};
use spirv::{Capability, ExecutionModel, Module, Op, Section, is_newer_extension};

#[derive(Debug, PartialEq)]
pub struct Novelty {
    pub what: String,
    pub instruction: Option<usize>,
}

/// With a novelty, the validator's complaint proves nothing.
pub(super) fn find<V: Validator>(
    module: &Module,
    complaint: &Complaint,
    validator: &mut V,
) -> Result<Option<Novelty>, V::Failure> {
    let mut capabilities = module.instructions.iter().take_while(|it| it.op == Op::Capability);
    if complaint.is_about_unknown_number()
        && let Some(declaration) = capabilities.find(|it| Some(it.index) == complaint.instruction)
        && let &[number] = declaration.words
    {
        let what = format!("the capability {}", Capability(number));
        return Ok(Some(Novelty { what, instruction: complaint.instruction }));
    }
    /// Each may cost a run of the validator. No real module declares more.
    const MOST_ASKED: usize = 16;
    let extensions = module.all(Op::Extension).filter(|it| is_newer_extension(&it.text(0)));
    for declaration in extensions.take(MOST_ASKED) {
        let is_built_in = validator.version() == Some(Version::BUILT_IN);
        if is_built_in || validator.run(&declaring_only(module, declaration.words))?.has_unknown_extension {
            return Ok(Some(Novelty { what: declaration.text(0), instruction: Some(declaration.index) }));
        }
    }
    Ok(None)
}

/// An empty shader with this extension. A validator's warning about one is lost when an error follows it.
fn declaring_only(module: &Module, extension: &[u32]) -> Vec<u32> {
    let shader = spirv::empty_shader(module.version().1, ExecutionModel::Vertex);
    Module::read(&shader).edited(|it| it.add(Section::Extensions, Op::Extension, extension.into())).words
}
