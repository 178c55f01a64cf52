//! Shrinks a module, valid or not, for as long as it keeps its fault. The caller says what that means.
//!
//! [`reduce`] is the way in. Each pass of `passes` lists the sites where it could cut, and cuts them through a
//! `cutter`: first all at once, then in halves, down to one at a time. A cut need not be sound, since the caller
//! refuses a module with a new fault.
#![forbid(unsafe_code)]

mod cutter;
mod passes;

use foldhash::HashSet;
use spirv::Module;
use xxhash_rust::xxh3::xxh3_128;

use cutter::Cutter;
use passes::{PASSES, Pass};

#[derive(Clone, Copy)]
pub struct Options {
    /// Names, strings and source stay.
    pub keeps_names: bool,
    /// A validator stops at its first complaint, so it may not tell when a needed mode is cut.
    pub is_invalid: bool,
}

/// Whether a module still has the fault. `None` ends the reduction.
pub type Oracle<'a> = &'a mut dyn FnMut(&[u32]) -> Option<bool>;

/// `words` are a header and whole instructions, and have the fault. The same answers give the same result.
pub fn reduce(words: Vec<u32>, options: Options, oracle: Oracle) -> Vec<u32> {
    let mut search = Search { tried: HashSet::from_iter([identity(&words)]), best: words, options, oracle };
    search.run();
    search.best
}

/// The module without one instruction and all that needs it, in which other faults can show. `None` where that
/// would be a fault itself.
pub fn without_instruction(words: &[u32], index: usize) -> Option<Vec<u32>> {
    let module = Module::read(words);
    let mut instruction = *module.instructions.get(index)?;
    if instruction.op.is_decoration() {
        instruction = module.definition(instruction.word(0)?)?;
    }
    let is_global_value =
        instruction.result().is_some() && module.function_around(instruction.index).is_none();
    (is_global_value || passes::is_statement(&module, &instruction))
        .then(|| Cutter::cut(&module, |it| it.remove_with_users(instruction.index)))
}

/// Whether anything is left that an author wrote, apart from the code.
pub fn has_text(words: &[u32]) -> bool {
    let module = Module::read(words);
    module.instructions.iter().any(passes::is_text)
        || module.entry_points().any(|it| it.name != passes::ENTRY_NAME)
}

struct Search<'a> {
    best: Vec<u32>,
    /// No module is asked about twice, which also ends every cycle.
    tried: HashSet<u128>,
    options: Options,
    oracle: Oracle<'a>,
}

impl Search<'_> {
    fn run(&mut self) -> Option<()> {
        loop {
            let before = identity(&self.best);
            PASSES.iter().try_for_each(|pass| self.apply(pass))?;
            if identity(&self.best) == before {
                return self.offer(Module::read(&self.best).renumbered()).map(drop);
            }
        }
    }

    /// From the end, so that users go before what they use.
    fn apply(&mut self, pass: &Pass) -> Option<()> {
        let mut sites = (pass.sites)(&Module::read(&self.best), self.options);
        let mut chunk = sites.len();
        while chunk > 0 {
            let mut end = sites.len();
            while end > 0 {
                let start = end.saturating_sub(chunk);
                if self.offer(pass.cut(&Module::read(&self.best), &sites[start..end]))? {
                    sites = (pass.sites)(&Module::read(&self.best), self.options);
                }
                end = start.min(sites.len());
            }
            chunk = if chunk == 1 { 0 } else { chunk.min(sites.len()).div_ceil(2) };
        }
        Some(())
    }

    fn offer(&mut self, candidate: Vec<u32>) -> Option<bool> {
        let is_taken = self.tried.insert(identity(&candidate)) && (self.oracle)(&candidate)?;
        if is_taken {
            self.best = candidate;
        }
        Some(is_taken)
    }
}

fn identity(words: &[u32]) -> u128 {
    xxh3_128(&spirv::bytes(words))
}
