//! New ways out of a function's loops.
//!
//! A new edge to a merge block passes by the definitions in the loop. So each value that is used after its loop goes
//! through a variable. Where that cannot be done, or nothing follows the loop, the new way out is a return.

use std::collections::BTreeMap;

use foldhash::HashMap;
use spirv::{Decoration, Id, Instruction, Op, Type};

use crate::cfg::Cfg;
use crate::pass::Pass;
use crate::shapes;

pub struct Exits<'c, 'm> {
    cfg: &'c Cfg<'m>,
    /// For each loop, whether it can be left through its merge block.
    can_break: Vec<bool>,
    /// The new words of instructions, by their indexes.
    changed: BTreeMap<usize, Vec<u32>>,
}

impl<'c, 'm> Exits<'c, 'm> {
    pub fn new(pass: &mut Pass, cfg: &'c Cfg<'m>) -> Self {
        let can_break = cfg.loops.iter().map(|it| &cfg.blocks[it.merge]).map(|merge| {
            merge.is_reachable
                && merge.terminator().op != Op::Unreachable
                && merge.phis().all(|it| can_be_stored(pass, it.words[0]))
        });
        let mut exits = Self { cfg, can_break: can_break.collect(), changed: BTreeMap::new() };
        let (mut variables, mut loads) = (HashMap::default(), Vec::new());
        for (at, block) in cfg.blocks.iter().enumerate().filter(|it| it.1.is_reachable) {
            for &user in block.instructions {
                for place in pass.module.id_places(&user) {
                    // A phi uses its value at the end of the block that it comes from.
                    let from = (user.op == Op::Phi && place % 2 == 0 && place > 0)
                        .then(|| cfg.block_named(user.words[place + 1]));
                    if let Some(variable) =
                        exits.variable_for(pass, user.words[place], from.unwrap_or(at), &mut variables)
                    {
                        loads.push((
                            user,
                            place,
                            variable,
                            from.map_or(user.index, |it| cfg.blocks[it].terminator().index),
                        ));
                    }
                }
            }
        }
        for (user, place, variable, before) in loads {
            let of_type = pass.module.type_of(user.words[place]).expect("it is a value");
            exits.words_of(user)[place] = pass.emit_value(Op::Load, of_type, &[variable]);
            pass.put_before(before);
        }
        exits
    }

    /// `None` unless the value is defined in a loop that the block which uses it is not in.
    fn variable_for(
        &mut self,
        pass: &mut Pass,
        id: Id,
        user: usize,
        variables: &mut HashMap<Id, Id>,
    ) -> Option<Id> {
        let (cfg, definition) = (self.cfg, pass.module.definition(id)?);
        let (of_type, block) = (definition.result_type()?, cfg.block_around(definition.index)?);
        // A header's phis come before its new exit.
        let comes_first = |at: &usize| definition.op == Op::Phi && cfg.loops[*at].header == block;
        let around = cfg.outwards(cfg.blocks[block].in_loop).filter(|it| !comes_first(it));
        let left = Vec::from_iter(
            around.take_while(|it| cfg.blocks[user].is_reachable && !cfg.is_in_loop(user, *it)),
        );
        left.first()?;
        if !can_be_stored(pass, of_type) {
            left.into_iter().for_each(|it| self.can_break[it] = false);
            return None;
        }
        Some(*variables.entry(id).or_insert_with(|| {
            let zero = pass.null(of_type);
            let variable = pass.private(of_type, zero);
            pass.emit(Op::Store, &[variable, id]);
            match definition.op {
                Op::Phi => pass.put_at_start_of(cfg.blocks[block].label()),
                _ => pass.put_after(definition.index),
            }
            variable
        }))
    }

    fn words_of(&mut self, instruction: Instruction) -> &mut Vec<u32> {
        self.changed.entry(instruction.index).or_insert_with(|| instruction.words.into())
    }

    /// Ends the block that is being written, which lies in that loop and in no loop within it.
    pub fn leave(&mut self, pass: &mut Pass, at: usize, return_type: Id) {
        if self.can_break[at] {
            let (merge, label) = (&self.cfg.blocks[self.cfg.loops[at].merge], pass.editor.new_id());
            for phi in merge.phis() {
                self.words_of(phi).extend([pass.null(phi.words[0]), label]);
            }
            pass.go_on_at(label);
            pass.emit(Op::Branch, &[merge.label()]);
        } else if pass.module.definition(return_type).is_some_and(|it| it.op == Op::TypeVoid) {
            pass.emit(Op::Return, &[]);
        } else {
            let zero = pass.zero(return_type);
            pass.emit(Op::ReturnValue, &[zero]);
        }
    }

    pub fn finish(self, pass: &mut Pass) {
        for (index, words) in self.changed {
            let op = pass.module.instructions[index].op;
            pass.editor.replace(index, op, words);
        }
    }
}

/// A private variable may not have a type with an explicit layout.
fn can_be_stored(pass: &Pass, of_type: Id) -> bool {
    let module = pass.module;
    let has_layout = module.is_decorated(of_type, Decoration::ArrayStride)
        || matches!(module.as_type(of_type), Type::Struct { .. })
            && module.is_member_decorated(of_type, 0, Decoration::Offset);
    shapes::holds_only_numbers(module, of_type) && !has_layout
}
