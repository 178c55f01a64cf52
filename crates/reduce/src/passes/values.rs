//! Single instructions, and the values that they give.

use foldhash::HashMap;
use spirv::{Decoration, Instruction, Kind, Module, Op};

use super::declarations::is_line;
use super::{Cut, Pass, REMOVE, sites_where, sites_with};
use crate::cutter::can_be_null;

/// Whether it is part of a block, and no part of the control flow.
pub fn is_statement(module: &Module, instruction: &Instruction) -> bool {
    let is_frame =
        matches!(instruction.op, Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label);
    let op = instruction.op;
    !is_frame && !op.is_merge() && !op.ends_block() && module.function_around(instruction.index).is_some()
}

pub const STATEMENTS: Pass = Pass {
    sites: |module, _| sites_where(module, |it| is_statement(module, it) && !is_line(it)),
    cut: REMOVE,
};

/// A value becomes a null constant. An undefined one would be a hazard.
pub const NULLS: Pass = Pass {
    sites: |module, _| {
        // The only constant that is a built-in is the workgroup's size, which must not be 0.
        let is_size =
            |id| module.all(Op::Decorate).any(|it| it.words.starts_with(&[id, Decoration::BuiltIn.0]));
        let is_composite = |it: &Instruction| {
            matches!(it.op, Op::ConstantComposite | Op::SpecConstantComposite)
                && !it.result().is_some_and(is_size)
        };
        sites_where(module, |it| can_be_null(module, it) && (is_statement(module, it) || is_composite(it)))
    },
    cut: Cut::Each(|cutter, value, _| cutter.make_null(value.index)),
};

/// A value becomes one of its operands.
pub const FORWARD: Pass = Pass {
    sites: |module, _| {
        sites_with(module, |it| {
            let of_type =
                it.result_type().filter(|_| is_statement(module, it) || it.op == Op::SpecConstantOp);
            Vec::from_iter(it.ids().filter(|id| of_type.is_some() && module.type_of(*id) == of_type).take(2))
        })
    },
    cut: Cut::Each(|cutter, value, operand| cutter.forward(value.index, operand)),
};

/// A constant or a variable becomes the first of its type.
pub const ALIKE: Pass = Pass {
    sites: |module, _| {
        let mut first = HashMap::default();
        sites_with(module, |it| {
            let id = it
                .result()
                .filter(|_| it.op == Op::Variable || it.op.is_constant() && !it.op.is_spec_constant())?;
            Some(*first.entry((it.result_type()?, module.function_around(it.index))).or_insert(id))
                .filter(|first| *first != id)
        })
    },
    cut: Cut::Each(|cutter, value, first| cutter.forward(value.index, first)),
};

/// A constant that can be set keeps its default for good, so that the fault shows with no pipeline.
pub const SPECIALIZATION: Pass = Pass {
    sites: |module, _| {
        sites_with(module, |it| match it.op {
            Op::SpecConstant => Some(Op::Constant.0),
            Op::SpecConstantTrue => Some(Op::ConstantTrue.0),
            Op::SpecConstantFalse => Some(Op::ConstantFalse.0),
            Op::SpecConstantComposite => Some(Op::ConstantComposite.0),
            _ => None,
        })
    },
    cut: Cut::Each(|cutter, constant, op| {
        cutter.replace(constant.index, Op(op), constant.words.into());
        let ids = cutter
            .module
            .all(Op::Decorate)
            .filter(|it| it.word(0) == constant.result() && it.word(1) == Some(Decoration::SpecId.0));
        ids.for_each(|it| cutter.remove(it.index));
    }),
};

pub const OPTIONAL_OPERANDS: Pass = Pass {
    sites: |module, _| {
        const WITHOUT_INITIALIZER: usize = 3;
        sites_with(module, |it| {
            let required =
                it.operands().take_while(|it| !matches!(it.kind, Kind::ImageOperands | Kind::MemoryAccess));
            let length = if it.op == Op::Variable {
                WITHOUT_INITIALIZER
            } else {
                required.map(|it| it.words.len()).sum()
            };
            (length < it.words.len()).then_some(length as u32)
        })
    },
    cut: Cut::Each(|cutter, instruction, length| {
        cutter.replace(instruction.index, instruction.op, instruction.words[..length as usize].into())
    }),
};
