//! A stage's outputs, for the rewrites that write or decorate them.

use spirv::{BuiltIn, Decoration, Id, Number, Op, StorageClass, Variable};

use crate::builder::Value;
use crate::pass::Pass;

/// A variable, or a member of its block.
#[derive(Clone, Copy)]
pub struct Output<'m> {
    pub variable: Variable<'m>,
    pub member: Option<u32>,
    pub holds: Id,
    pub built_in: Option<BuiltIn>,
}

pub fn of<'m>(pass: &Pass<'m>) -> Vec<Output<'m>> {
    let module = pass.module;
    let variables = pass.entry.interface.iter().filter_map(|id| module.as_variable(*id));
    let parts = |variable: Variable<'m>| {
        module.parts(&variable).into_iter().map(move |(member, holds)| {
            let built_in = module.part_decoration(&variable, member, Decoration::BuiltIn).map(BuiltIn);
            Output { variable, member, holds, built_in }
        })
    };
    variables.filter(|it| it.class == StorageClass::Output).flat_map(parts).collect()
}

impl Output<'_> {
    /// Stores in the part that `path` leads to. For a member, the variable is no array.
    pub fn store(&self, pass: &mut Pass, path: &[u32], of_type: Id, value: Id) {
        let indexes = self.member.iter().chain(path).map(|it| pass.uint(*it).id);
        let words = Vec::from_iter([self.variable.id].into_iter().chain(indexes));
        let pointer_type = pass.editor.declare(Op::TypePointer, &[StorageClass::Output.0, of_type]);
        let pointer =
            if words.len() == 1 { words[0] } else { pass.emit_value(Op::AccessChain, pointer_type, &words) };
        pass.emit(Op::Store, &[pointer, value]);
    }
}

/// A scalar or a vector of 32-bit floats.
pub fn floats(pass: &mut Pass, lanes: &[f32]) -> Value {
    let (number, count) = (Some(Number::FLOAT), lanes.len() as u32);
    let ids = Vec::from_iter(lanes.iter().map(|it| pass.constant(number, 1, it.to_bits()).id));
    match ids[..] {
        [id] => Value { id, number, lanes: 1 },
        _ => pass.compute(Op::CompositeConstruct, number, count, &ids),
    }
}
