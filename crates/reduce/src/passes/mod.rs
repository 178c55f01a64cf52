//! The kinds of cut.

mod blocks;
mod declarations;
mod functions;
mod members;
mod values;

use spirv::{Instruction, Module};

use crate::Options;
use crate::cutter::Cutter;
pub use declarations::{ENTRY_NAME, is_text};
pub use values::is_statement;

/// An instruction's index, and a number whose meaning is the pass's own.
type Site = (usize, u32);

pub struct Pass {
    pub sites: fn(&Module, Options) -> Vec<Site>,
    cut: Cut,
}

enum Cut {
    Each(fn(&mut Cutter, Instruction, u32)),
    /// The same, and blocks that can no longer be reached go too.
    EachBranch(fn(&mut Cutter, Instruction, u32)),
    Together(fn(&mut Cutter, &[Site])),
}

/// The large cuts come first, since every later attempt is then quicker.
pub const PASSES: [Pass; 18] = [
    declarations::DEBUG_INFO,
    declarations::ENTRY_POINTS,
    declarations::ENTRY_NAMES,
    functions::FUNCTIONS,
    blocks::FLATTEN,
    values::STATEMENTS,
    declarations::UNUSED,
    blocks::BRANCHES,
    blocks::JOIN,
    functions::PROMOTE,
    values::NULLS,
    values::FORWARD,
    values::SPECIALIZATION,
    values::OPTIONAL_OPERANDS,
    members::MEMBERS,
    values::ALIKE,
    declarations::INNER_TYPES,
    declarations::ANNOTATIONS,
];

/// The commonest cut.
const REMOVE: Cut = Cut::Each(|cutter, instruction, _| cutter.remove_with_users(instruction.index));

impl Pass {
    pub fn cut(&self, module: &Module, sites: &[Site]) -> Vec<u32> {
        let words = Cutter::cut(module, |cutter| match self.cut {
            Cut::Each(cut) | Cut::EachBranch(cut) => {
                sites.iter().for_each(|&(index, number)| cut(cutter, module.instructions[index], number))
            }
            Cut::Together(cut) => cut(cutter, sites),
        });
        if let Cut::EachBranch(_) = self.cut {
            Cutter::cut(&Module::read(&words), blocks::remove_unreachable)
        } else {
            words
        }
    }
}

fn sites_where(module: &Module, is_site: impl Fn(&Instruction) -> bool) -> Vec<Site> {
    sites_with(module, |it| is_site(it).then_some(0))
}

fn sites_with<'a, N: IntoIterator<Item = u32>>(
    module: &Module<'a>,
    mut numbers: impl FnMut(&Instruction<'a>) -> N,
) -> Vec<Site> {
    module
        .instructions
        .iter()
        .flat_map(|it| numbers(it).into_iter().map(|number| (it.index, number)))
        .collect()
}
