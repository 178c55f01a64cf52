//! The members of structures.

use foldhash::{HashMap, HashSet};
use spirv::{Id, Instruction, Module, Op, Type};

use super::{Cut, Pass, Site, sites_with};
use crate::cutter::Cutter;

/// Those that no instruction chooses. The ones after them move up.
pub const MEMBERS: Pass = Pass {
    sites: |module, _| {
        let choices = module
            .instructions
            .iter()
            .filter(|it| !it.op.is_about_member())
            .flat_map(|it| choices(module, it));
        let chosen = HashSet::from_iter(choices.map(|it| (it.structure, it.member)));
        sites_with(module, |it| {
            let members = 0..if it.op == Op::TypeStruct { it.words_from(1).len() as u32 } else { 0 };
            Vec::from_iter(members.filter(|member| !chosen.contains(&(it.words[0], *member))))
        })
    },
    cut: Cut::Together(cut),
};

/// An operand that names a member.
struct Choice {
    structure: Id,
    member: u32,
    place: usize,
    /// The operand is then a constant of this type, and otherwise a literal.
    index_type: Option<Id>,
}

fn choices(module: &Module, instruction: &Instruction) -> Vec<Choice> {
    let type_at = |place| module.type_of(instruction.word(place)?);
    let pointee =
        || if let Type::Pointer { pointee, .. } = module.as_type(type_at(2)?) { pointee } else { None };
    let (mut current, places, are_ids) = match instruction.op {
        Op::AccessChain | Op::InBoundsAccessChain => (pointee(), 3..usize::MAX, true),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (pointee(), 4..usize::MAX, true),
        Op::ArrayLength => (pointee(), 3..4, false),
        Op::CompositeExtract => (type_at(2), 3..usize::MAX, false),
        Op::CompositeInsert => (type_at(3), 4..usize::MAX, false),
        op if op.is_about_member() => (instruction.word(0), 1..2, false),
        _ => return Vec::new(),
    };
    let mut all = Vec::new();
    for (place, word) in places.map_while(|place| Some((place, instruction.word(place)?))) {
        let Some(outer) = current else { break };
        current = match module.as_type(outer) {
            Type::Struct { members } => {
                let constant = module
                    .definition(word)
                    .filter(|it| are_ids && matches!(it.op, Op::Constant | Op::ConstantNull));
                let member = if are_ids { constant.map(|it| it.word(2).unwrap_or(0)) } else { Some(word) };
                all.extend(member.map(|member| Choice {
                    structure: outer,
                    member,
                    place,
                    index_type: constant.and_then(|it| it.result_type()),
                }));
                member.and_then(|it| members.get(it as usize).copied())
            }
            _ => module.definition(outer).and_then(|it| it.word(1)),
        };
    }
    all
}

fn cut(cutter: &mut Cutter, sites: &[Site]) {
    let (module, mut removed) = (cutter.module, HashMap::<Id, Vec<u32>>::default());
    sites.iter().for_each(|(index, member)| {
        removed.entry(module.instructions[*index].words[0]).or_default().push(*member)
    });
    'instructions: for instruction in &module.instructions {
        let mut words = instruction.words.to_vec();
        for Choice { structure, member, place, index_type } in choices(module, instruction) {
            // An index past the end may be the fault, and stays as it is.
            let is_inside = matches!(module.as_type(structure), Type::Struct { members } if (member as usize) < members.len());
            match removed.get(&structure).filter(|_| is_inside).map(|it| it.binary_search(&member)) {
                Some(Ok(_)) => {
                    cutter.remove(instruction.index);
                    continue 'instructions;
                }
                Some(Err(before @ 1..)) => {
                    let member = member - before as u32;
                    words[place] =
                        index_type.map_or(member, |it| cutter.declare(Op::Constant, &[it, member]));
                }
                _ => {}
            }
        }
        let first_member = match instruction.op {
            Op::TypeStruct => Some(1),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => Some(2),
            _ => None,
        };
        if let Some((first, removed)) = first_member.zip(instruction.word(0).and_then(|it| removed.get(&it)))
        {
            let places = removed.iter().rev().map(|member| first + *member as usize);
            places.filter(|at| *at < instruction.words.len()).for_each(|at| _ = words.remove(at));
        }
        if words != instruction.words {
            cutter.replace(instruction.index, instruction.op, words);
        }
    }
}
