//! What a module uses that the built-in validator has never heard of.

use crate::spirv::{BUILT_IN_VALIDATOR_EXTENSIONS, Capability, Instruction, Kind, Module, Op};

pub struct Novelty<'a> {
    pub what: String,
    pub instruction: Instruction<'a>,
}

/// With a novelty, the built-in validator's complaint proves nothing.
pub fn novelty<'a>(module: &Module<'a>) -> Option<Novelty<'a>> {
    let in_grammar = module
        .instructions
        .iter()
        .find_map(|&instruction| Some(Novelty { what: novelty_in(instruction)?, instruction }));
    // A Vulkan feature allows these since, with no capability to show for it.
    let unsized_array = || module.unsized_uniform_buffers().next();
    in_grammar.or_else(|| {
        Some(Novelty {
            what: "a uniform array without a size".into(),
            instruction: unsized_array()?.declaration,
        })
    })
}

fn novelty_in(instruction: Instruction) -> Option<String> {
    let is_known = |kind: Kind, value| kind.definition(value).is_some_and(|it| !it.is_newer_than_validator());
    match instruction.op {
        Op::Capability => {
            let capability = Capability(instruction.word(0)?);
            (!is_known(Kind::Capability, capability.0)).then(|| format!("the capability {capability}"))
        }
        Op::Extension => {
            Some(instruction.text(0)).filter(|it| !BUILT_IN_VALIDATOR_EXTENSIONS.contains(&it.as_str()))
        }
        op if Kind::Op.definition(op.0).is_none() => Some(format!("the opcode {op}")),
        op if !is_known(Kind::Op, op.0) => Some(format!("Op{op}")),
        // A new enumerant comes with a capability or an extension, so a number that even our
        // grammar lacks is, without those, plain wrong.
        _ => instruction
            .operands()
            .flat_map(|operand| operand.kind.enumerants(operand.words[0]))
            .find(|enumerant| enumerant.is_newer_than_validator())
            .map(|enumerant| enumerant.name.into()),
    }
}
