//! `precise`, `invariant-position` and `full-precision`, which change only decorations.

use spirv::{BuiltIn, Decoration, Op, glsl};

use super::outputs;
use crate::pass::Pass;

pub fn forbid_contraction(pass: &mut Pass) {
    use Op as O;
    const ARITHMETIC: [Op; 14] = [
        O::FNegate,
        O::FAdd,
        O::FSub,
        O::FMul,
        O::FDiv,
        O::FRem,
        O::FMod,
        O::Dot,
        O::OuterProduct,
        O::VectorTimesScalar,
        O::VectorTimesMatrix,
        O::MatrixTimesScalar,
        O::MatrixTimesVector,
        O::MatrixTimesMatrix,
    ];
    let module = pass.module;
    // With default modes for fast math, NoContraction is forbidden.
    if module.modes().any(|it| it.mode == spirv::ExecutionMode::FPFastMathDefault) {
        return;
    }
    for &instruction in pass.all_code() {
        let is_fma = module.as_glsl(instruction).is_some_and(|it| it.0 == glsl::Fma);
        let is_decided = |id| {
            [Decoration::NoContraction, Decoration::FPFastMathMode]
                .iter()
                .any(|it| module.is_decorated(id, *it))
        };
        if (is_fma || ARITHMETIC.contains(&instruction.op)) && !is_decided(instruction.words[1]) {
            pass.editor.decorate(instruction.words[1], None, Decoration::NoContraction, None);
        }
    }
}

pub fn make_position_invariant(pass: &mut Pass) {
    let module = pass.module;
    for output in outputs::of(pass).into_iter().filter(|it| it.built_in == Some(BuiltIn::Position)) {
        if !module.is_part_decorated(&output.variable, output.member, Decoration::Invariant) {
            let block = output.member.and(module.resource_type(&output.variable));
            pass.editor.decorate(
                block.unwrap_or(output.variable.id),
                output.member,
                Decoration::Invariant,
                None,
            );
        }
    }
}

pub fn remove_relaxed_precision(pass: &mut Pass) {
    pass.editor.remove_where(|it| match (it.op, it.words) {
        (Op::Decorate, &[_, decoration]) | (Op::MemberDecorate, &[_, _, decoration]) => {
            decoration == Decoration::RelaxedPrecision.0
        }
        _ => false,
    });
}
