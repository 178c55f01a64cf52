//! Control flow.

use foldhash::{HashMap, HashSet};
use spirv::{Id, Instruction, Module, Op};

use super::{Cut, Pass, sites_where, sites_with};
use crate::cutter::{Cutter, can_be_null};

/// In the place of a label: the block leaves its function.
const LEAVE: Id = 0;

/// A function's blocks become one. They stand in an order in which each value comes before its uses.
pub const FLATTEN: Pass = Pass {
    sites: |module, _| {
        let blocks = |function| module.function(function).iter().filter(|it| it.op == Op::Label).count();
        sites_where(module, |it| it.op == Op::Function && it.result().is_some_and(|id| blocks(id) > 1))
    },
    cut: Cut::Each(|cutter, function, _| {
        let body = cutter.module.function(function.words[1]);
        let exit = exit_of(cutter.module, &function);
        for instruction in body.iter().skip_while(|it| it.op != Op::Label).skip(1) {
            match instruction.op {
                Op::Phi => drop_value(cutter, instruction),
                Op::FunctionEnd => cutter.insert(instruction.index, exit, &[]),
                op if op == Op::Label || op.is_merge() || op.ends_block() => cutter.remove(instruction.index),
                _ => {}
            }
        }
    }),
};

/// A block always takes one of its ways, or leaves the function.
pub const BRANCHES: Pass = Pass {
    sites: |module, _| {
        sites_with(module, |it| match it.op {
            Op::BranchConditional | Op::Switch => [vec![LEAVE], labels(module, it)].concat(),
            op if op.ends_block() && op != exit_of(module, it) || op == Op::LoopMerge => vec![LEAVE],
            _ => Vec::new(),
        })
    },
    cut: Cut::EachBranch(|cutter, end, label| {
        let before = end.index.checked_sub(1).map(|it| cutter.module.instructions[it]);
        if let Some(merge) =
            before.filter(|it| it.op == Op::SelectionMerge || it.op == Op::LoopMerge && label == LEAVE)
        {
            cutter.remove(merge.index);
        }
        let exit = exit_of(cutter.module, &end);
        match label {
            _ if end.op == Op::LoopMerge => cutter.remove(end.index),
            LEAVE => cutter.replace(end.index, exit, Vec::new()),
            _ => cutter.replace(end.index, Op::Branch, vec![label]),
        }
    }),
};

/// A block takes in the next one, which only it leads to.
pub const JOIN: Pass = Pass {
    sites: |module, _| {
        let mut mentions = HashMap::<Id, u32>::default();
        module
            .instructions
            .iter()
            .flat_map(|it| labels(module, it))
            .for_each(|label| *mentions.entry(label).or_default() += 1);
        let mut own_label = None;
        sites_with(module, |it| {
            own_label = it.result().filter(|_| it.op == Op::Label).or(own_label);
            let next = module.instructions.get(it.index + 1).filter(|it| it.op == Op::Label)?.result()?;
            own_label.filter(|_| it.op == Op::Branch && it.words == [next] && mentions.get(&next) == Some(&1))
        })
    },
    cut: Cut::Each(|cutter, branch, own_label| {
        cutter.remove(branch.index);
        cutter.forward(branch.index + 1, own_label);
    }),
};

/// An instruction that can end any block of this one's function.
fn exit_of(module: &Module, instruction: &Instruction) -> Op {
    let returned =
        module.function_around(instruction.index).and_then(|it| module.definition(module.type_of(it)?));
    if returned.is_some_and(|it| it.op == Op::TypeVoid) { Op::Return } else { Op::Unreachable }
}

/// Of a branch or a merge.
fn labels(module: &Module, instruction: &Instruction) -> Vec<Id> {
    let places = if instruction.op.is_branch() || instruction.op.is_merge() {
        module.id_places(instruction)
    } else {
        Vec::new()
    };
    let ids = places.into_iter().map(|at| instruction.words[at]);
    ids.filter(|id| module.definition(*id).is_some_and(|it| it.op == Op::Label)).collect()
}

fn drop_value(cutter: &mut Cutter, value: &Instruction) {
    if can_be_null(cutter.module, value) {
        cutter.make_null(value.index)
    } else {
        cutter.remove_with_users(value.index)
    }
}

/// A block that a merge names stays.
pub fn remove_unreachable(cutter: &mut Cutter) {
    let module = cutter.module;
    for function in module.all(Op::Function).filter_map(|it| it.result()) {
        let body = module.function(function).split_last().map_or(&[][..], |it| it.1);
        let blocks = body.chunk_by(|_, next| next.op != Op::Label).skip(1);
        let blocks = Vec::from_iter(blocks.filter_map(|block| Some((block[0].result()?, block))));
        let by_label = HashMap::from_iter(blocks.iter().copied());
        let (mut pending, mut reached, mut edges) =
            (Vec::from_iter(blocks.first().map(|it| it.0)), HashSet::default(), HashSet::default());
        while let Some(label) = pending.pop() {
            for instruction in
                by_label.get(&label).filter(|_| reached.insert(label)).copied().unwrap_or_default()
            {
                let targets = labels(module, instruction);
                edges.extend(
                    targets.iter().filter(|_| instruction.op.is_branch()).map(|target| (label, *target)),
                );
                pending.extend(targets);
            }
        }
        for (label, instruction) in
            blocks.iter().flat_map(|(label, block)| block.iter().map(|it| (*label, it)))
        {
            if !reached.contains(&label) {
                cutter.remove(instruction.index);
            } else if let (Op::Phi, [of_type, id, pairs @ ..]) = (instruction.op, instruction.words) {
                match Vec::from_iter(
                    pairs.as_chunks().0.iter().filter(|[_, from]| edges.contains(&(*from, label))).copied(),
                ) {
                    kept if kept.is_empty() => drop_value(cutter, instruction),
                    kept => cutter.replace(
                        instruction.index,
                        Op::Phi,
                        [&[*of_type, *id], kept.as_flattened()].concat(),
                    ),
                }
            }
        }
    }
}
