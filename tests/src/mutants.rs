//! Random changes to a module, of which many leave it valid.

use spirv::{Id, Instruction, Module, Op};

use crate::random;

/// Within each list the operands are alike.
const ALIKE: [&[Op]; 4] = [
    &[Op::IAdd, Op::IMul, Op::UDiv, Op::SRem, Op::ShiftLeftLogical, Op::ShiftRightArithmetic, Op::BitwiseAnd],
    &[Op::FAdd, Op::FMul, Op::FDiv, Op::FMod],
    &[Op::AccessChain, Op::InBoundsAccessChain],
    &[Op::Return, Op::Unreachable, Op::Kill],
];

/// Changes one instruction of a function: its opcode, an operand, or where it branches to.
pub fn mutant(words: &[u32], state: &mut u64) -> Vec<u32> {
    let (module, mut below) = (Module::read(words), |count: usize| random(state) as usize % count.max(1));
    let code = &module.instructions[module.all(Op::Function).next().map_or(0, |it| it.index)..];
    let chosen @ Instruction { index, op, .. } = code[below(code.len())];
    let places = Vec::from_iter(module.id_places(&chosen));
    let edited = module.edited(|editor| match (below(5), ALIKE.iter().find(|it| it.contains(&op))) {
        (0 | 1, Some(alike)) => editor.replace(index, alike[below(alike.len())], chosen.words.into()),
        (0, _) if op == Op::Branch => {
            editor.replace(index, [Op::Return, Op::Unreachable][below(2)], Vec::new())
        }
        (0, _) if op == Op::Store => editor.remove(index),
        (1, _) if chosen.result_type().is_some() => {
            editor.replace(index, Op::Undef, chosen.words[..2].into())
        }
        _ => {
            let Some(&place) = places.get(below(places.len())) else { return };
            let others = stand_ins(&module, chosen.words[place], index);
            others.get(below(others.len())).inspect(|it| editor.replace_word(index, place, **it));
        }
    });
    edited.words
}

/// The labels near an instruction, or the values of that type before it.
fn stand_ins(module: &Module, id: Id, index: usize) -> Vec<Id> {
    const MOST: usize = 12;
    let (before, after) = module.instructions.split_at(index);
    let is_label = module.definition(id).is_some_and(|it| it.op == Op::Label);
    let fits = |it: &&Instruction| match is_label {
        true => it.op == Op::Label,
        false => it.result_type().is_some() && it.result_type() == module.type_of(id),
    };
    let later = after.iter().filter(|_| is_label).filter(fits).take(MOST);
    before.iter().rev().filter(fits).take(MOST).chain(later).filter_map(|it| it.result()).collect()
}
