//! The one way to change a module.
//!
//! An [`Editor`] notes changes beside a module that stays as it was read, so the module can still be asked about
//! the original. [`Editor::finish`] then writes a copy. What was not changed passes through word for word, known or not.

mod blocks;
mod declarations;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::{HEADER_WORDS, Id, Instruction, Module, Op};
pub use declarations::{Section, empty_shader};

/// The place of the id bound in the header.
const BOUND: usize = 3;

/// An instruction that is not in the module yet: its opcode, and the words after it.
pub type New = (Op, Vec<u32>);

/// A method that takes an index means the instruction at that place in the original module.
pub struct Editor<'m> {
    pub module: &'m Module<'m>,
    bound: Id,
    insertions: HashMap<usize, Vec<New>>,
    replacements: HashMap<usize, Vec<New>>,
    /// What goes at the end of each section.
    additions: BTreeMap<Section, Vec<New>>,
    /// Types and constants by their opcode and operands. It is filled when the first one is asked for.
    interned: Option<HashMap<New, Id>>,
    /// For each entry point's instruction: the variables that join its interface.
    interfaces: HashMap<usize, Vec<Id>>,
    /// For each block that was split: the place of its last split, and the label of the part after that.
    last_parts: HashMap<Id, (usize, Id)>,
    /// For each instruction, whether a block can begin with it. The first split fills the list.
    split_points: Option<Vec<bool>>,
    removed: HashSet<Id>,
    aliases: HashMap<Id, Id>,
}

/// A changed copy, whose instructions can be traced back to the original's.
pub struct Edited {
    pub words: Vec<u32>,
    origins: Vec<Option<usize>>,
}

impl<'m> Editor<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        let bound = module.words.get(BOUND).copied().unwrap_or_default();
        let (insertions, replacements, additions, interned, interfaces, last_parts, removed, aliases) =
            Default::default();
        Self {
            module,
            bound,
            insertions,
            replacements,
            additions,
            interned,
            interfaces,
            last_parts,
            split_points: None,
            removed,
            aliases,
        }
    }

    pub fn new_id(&mut self) -> Id {
        self.bound = self.bound.saturating_add(1);
        self.bound - 1
    }

    /// The instruction goes before the one at `index`, and after those that were inserted there earlier.
    pub fn insert(&mut self, index: usize, op: Op, words: &[u32]) {
        self.insertions.entry(index).or_default().push((op, words.into()));
    }

    pub fn insert_all(&mut self, index: usize, instructions: impl ExactSizeIterator<Item = New>) {
        if instructions.len() > 0 {
            self.insertions.entry(index).or_default().extend(instructions);
        }
    }

    /// As `insert`, for an instruction with a result, which it gives.
    pub fn insert_value(&mut self, index: usize, op: Op, of_type: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.insert(index, op, &[&[of_type, id], operands].concat());
        id
    }

    pub fn replace(&mut self, index: usize, op: Op, words: Vec<u32>) {
        self.replace_with_all(index, vec![(op, words)]);
    }

    /// The first of them is traced back to the original. With none, the result is expected to be defined elsewhere.
    pub fn replace_with_all(&mut self, index: usize, instructions: Vec<New>) {
        self.replacements.insert(index, instructions);
    }

    pub fn replace_word(&mut self, index: usize, at: usize, value: u32) {
        let Instruction { op, words, .. } = self.module.instructions[index];
        self.replace(
            index,
            op,
            (0..).zip(words).map(|(place, word)| if place == at { value } else { *word }).collect(),
        );
    }

    /// The result's names, decorations, execution modes and places in interfaces go with it. Its other users stay.
    pub fn remove(&mut self, index: usize) {
        self.removed.extend(self.module.instructions[index].result());
        self.replace_with_all(index, Vec::new());
    }

    pub fn remove_where(&mut self, mut is_removed: impl FnMut(Instruction<'m>) -> bool) {
        self.module.instructions.iter().filter(|it| is_removed(**it)).for_each(|it| self.remove(it.index));
    }

    /// Whether any of the module's own instructions has been changed, or has got a new one before it.
    pub fn has_changed_code(&self) -> bool {
        !self.insertions.is_empty() || !self.replacements.is_empty()
    }

    pub fn is_removed(&self, index: usize) -> bool {
        self.replacements.get(&index).is_some_and(Vec::is_empty)
    }

    /// Every user of `id` gets `to` in its place. Gives false, and does nothing, where that would make a circle.
    pub fn redirect(&mut self, id: Id, to: Id) -> bool {
        let to = self.redirected(to);
        (id != to).then(|| self.aliases.insert(id, to)).is_some()
    }

    fn redirected(&self, id: Id) -> Id {
        std::iter::successors(Some(id), |it| self.aliases.get(it).copied()).last().unwrap_or(id)
    }

    pub fn finish(mut self) -> Edited {
        let module = self.module;
        let mut output = Edited {
            words: Vec::with_capacity(2 * module.words.len()),
            origins: Vec::with_capacity(2 * module.instructions.len()),
        };
        output.words.extend(module.words.iter().take(HEADER_WORDS));
        output.words.iter_mut().skip(BOUND).take(1).for_each(|bound| *bound = self.bound);
        let mut additions = std::mem::take(&mut self.additions).into_iter().peekable();
        for &Instruction { index, op, words } in &module.instructions {
            while let Some((_, added)) = additions.next_if(|it| it.0 < Section::of(op)) {
                self.write_new(&added, None, &mut output);
            }
            self.write_new(self.insertions.get(&index).map_or(&[], Vec::as_slice), None, &mut output);
            match self.replacements.get(&index) {
                Some(replacement) => self.write_new(replacement, Some(index), &mut output),
                None => self.write(Some(index), op, words, &mut output),
            }
        }
        additions.for_each(|(_, added)| self.write_new(&added, None, &mut output));
        output.words.extend(module.unread_words());
        output
    }

    fn write_new(&self, instructions: &[New], mut origin: Option<usize>, output: &mut Edited) {
        for (op, words) in instructions {
            let of_type = (!self.removed.is_empty())
                .then(|| Instruction { index: 0, op: *op, words }.result_type())
                .flatten();
            // A type may have been removed after a value of it was made.
            if !of_type.is_some_and(|it| self.removed.contains(&self.redirected(it))) {
                self.write(origin.take(), *op, words, output);
            }
        }
    }

    fn write(&self, origin: Option<usize>, op: Op, words: &[u32], output: &mut Edited) {
        let instruction = Instruction { index: 0, op, words };
        // A function that takes the place of another takes over its modes, and not its name.
        let is_mode = matches!(op, Op::ExecutionMode | Op::ExecutionModeId);
        let target = instruction.target().map(|id| if is_mode { self.redirected(id) } else { id });
        if target.is_some_and(|it| self.removed.contains(&it)) {
            return;
        } else if self.aliases.is_empty() && !matches!(op, Op::EntryPoint | Op::GroupDecorate | Op::Phi) {
            return output.push(origin, op, words);
        }
        let mut words = words.to_vec();
        for (rank, at) in self.module.id_places(&instruction).into_iter().enumerate().rev() {
            match op {
                Op::EntryPoint | Op::GroupDecorate if rank > 0 && self.removed.contains(&words[at]) => {
                    _ = words.remove(at)
                }
                Op::Phi => words[at] = self.last_part_of(self.redirected(words[at])),
                _ => words[at] = self.redirected(words[at]),
            }
        }
        words.extend(origin.and_then(|it| self.interfaces.get(&it)).into_iter().flatten());
        output.push(origin, op, &words);
    }
}

impl Edited {
    /// The index in the original of this copy's instruction. `None` for one that was added.
    pub fn origin(&self, index: usize) -> Option<usize> {
        *self.origins.get(index)?
    }

    /// The origin of each instruction, in their order.
    pub fn origins(&self) -> impl Iterator<Item = Option<usize>> {
        self.origins.iter().copied()
    }

    fn push(&mut self, origin: Option<usize>, op: Op, words: &[u32]) {
        self.origins.push(origin);
        self.words.push((words.len() as u32 + 1) << 16 | op.0);
        self.words.extend(words);
    }
}

impl<'m> Module<'m> {
    /// A copy with the changes that `change` makes.
    pub fn edited(&'m self, change: impl FnOnce(&mut Editor<'m>)) -> Edited {
        let mut editor = Editor::new(self);
        change(&mut editor);
        editor.finish()
    }

    /// As `edited`, and `change` is called for each instruction.
    pub fn each_edited(&'m self, mut change: impl FnMut(&mut Editor<'m>, Instruction<'m>)) -> Edited {
        self.edited(|editor| self.instructions.iter().for_each(|it| change(editor, *it)))
    }

    /// A whole module with its ids counted from 1, in the order of their definitions.
    pub fn renumbered(&self) -> Vec<u32> {
        let mut numbers = HashMap::default();
        let mut number = |id: Id| {
            let next = numbers.len() as Id + 1;
            *numbers.entry(id).or_insert(next)
        };
        self.instructions.iter().filter_map(Instruction::result).for_each(|id| _ = number(id));
        let mut copy = self.each_edited(|editor, instruction| {
            let result = instruction.result().map(|_| instruction.result_type().is_some().into());
            let mut words = instruction.words.to_vec();
            self.id_places(&instruction)
                .into_iter()
                .chain(result)
                .for_each(|at| words[at] = number(words[at]));
            editor.replace(instruction.index, instruction.op, words);
        });
        copy.words[BOUND] = numbers.len() as Id + 1;
        copy.words
    }
}
