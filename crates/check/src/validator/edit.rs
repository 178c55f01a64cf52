//! A changed copy of a module, whose instructions can be traced back to the module's.

use super::Complaint;
use crate::spirv::{self, Capability, HEADER_WORDS, Id, Instruction, Module, Op};

/// The place of the id bound in the header.
const BOUND: usize = 3;

pub struct Edited {
    pub words: Vec<u32>,
    /// For each instruction, its index in the module. `None` for one of ours.
    origins: Vec<Option<usize>>,
}

impl Edited {
    /// With the module's header and no instruction yet.
    pub(super) fn new(module: &Module) -> Self {
        Self { words: module.words.iter().copied().take(HEADER_WORDS).collect(), origins: Vec::new() }
    }

    pub(super) fn changing<'m>(
        module: &'m Module<'m>,
        mut change: impl FnMut(Instruction<'m>, &mut Additions) -> Change,
    ) -> Self {
        let bound = module.words.get(BOUND).copied().unwrap_or_default();
        let mut additions =
            Additions { module, bound, declaration: None, uint: None, zero: None, globals: Vec::new() };
        let changes: Vec<_> = module.instructions.iter().map(|it| change(*it, &mut additions)).collect();

        let mut edited = Self::new(module);
        edited.words.iter_mut().skip(BOUND).take(1).for_each(|bound| *bound = additions.bound);
        for (instruction, change) in module.instructions.iter().zip(changes) {
            if let Some((capability, extension)) =
                additions.declaration.take_if(|_| instruction.op != Op::Capability)
            {
                edited.push(None, Op::Capability, &[capability.0]);
                edited.push(None, Op::Extension, &spirv::words(&[extension.as_bytes(), &[0; 4]].concat()));
            }
            if instruction.op == Op::Function {
                additions.globals.drain(..).for_each(|(op, words)| edited.push(None, op, &words));
            }
            let origin = Some(instruction.index);
            match change {
                Change::Keep => edited.push(origin, instruction.op, instruction.words),
                Change::Remove => {}
                // Only the first is the module's own, so that no complaint about the rest is laid on it.
                Change::Replace(all) => (0..).zip(all).for_each(|(rank, (op, words))| {
                    edited.push(origin.filter(|_| rank == 0 && op != Op::Undef), op, &words)
                }),
            }
        }
        edited
    }

    pub(super) fn push(&mut self, origin: Option<usize>, op: Op, words: &[u32]) {
        self.origins.push(origin);
        self.words.push((words.len() as u32 + 1) << 16 | op.0);
        self.words.extend(words);
    }

    pub(super) fn origin(&self, index: usize) -> Option<usize> {
        *self.origins.get(index)?
    }

    /// A complaint about this copy, as one about the module.
    pub(super) fn trace(&self, complaint: Complaint) -> Complaint {
        Complaint { instruction: complaint.instruction.and_then(|index| self.origin(index)), ..complaint }
    }
}

pub(super) enum Change {
    Keep,
    Remove,
    Replace(Vec<(Op, Vec<u32>)>),
}

impl Change {
    pub fn keep_if(is_kept: bool) -> Self {
        if is_kept { Self::Keep } else { Self::Remove }
    }

    /// The instruction with one word changed.
    pub fn word(instruction: Instruction, at: usize, value: u32) -> Self {
        let words = (0..).zip(instruction.words).map(|(place, word)| if place == at { value } else { *word });
        Self::Replace(vec![(instruction.op, words.collect())])
    }

    /// Leaves only its result, with no value.
    pub fn skip(instruction: Instruction) -> Self {
        let result = instruction.result_type().zip(instruction.result());
        result.map_or(Self::Remove, |(of_type, id)| Self::Replace(vec![(Op::Undef, vec![of_type, id])]))
    }
}

/// What changed instructions need, and the module lacks.
pub(super) struct Additions<'m> {
    module: &'m Module<'m>,
    bound: u32,
    declaration: Option<(Capability, &'static str)>,
    uint: Option<Id>,
    zero: Option<Id>,
    globals: Vec<(Op, Vec<u32>)>,
}

impl Additions<'_> {
    /// A copy gets one such pair at most.
    pub fn declare(&mut self, capability: Capability, extension: &'static str) {
        self.declaration = Some((capability, extension));
    }

    pub fn new_id(&mut self) -> Id {
        self.bound = self.bound.saturating_add(1);
        self.bound - 1
    }

    /// The 32-bit unsigned type.
    pub fn uint(&mut self) -> Id {
        let declared = || self.module.all(Op::TypeInt).find(|it| it.words_from(1) == [32, 0])?.result();
        let id = self.uint.or_else(declared).unwrap_or_else(|| {
            let id = self.new_id();
            self.globals.push((Op::TypeInt, vec![id, 32, 0]));
            id
        });
        *self.uint.insert(id)
    }

    /// A constant of that type.
    pub fn zero(&mut self) -> Id {
        let id = self.zero.unwrap_or_else(|| {
            let (uint, id) = (self.uint(), self.new_id());
            self.globals.push((Op::Constant, vec![uint, id, 0]));
            id
        });
        *self.zero.insert(id)
    }
}
