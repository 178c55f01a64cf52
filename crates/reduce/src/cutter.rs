//! Cuts that take along whatever needs what they remove.

use std::ops::{Deref, DerefMut};

use spirv::{Editor, Id, Instruction, Module, Op, Section, Type, Uses};

pub struct Cutter<'m> {
    editor: Editor<'m>,
    uses: Uses,
}

/// Whether a null constant can stand for its result.
pub fn can_be_null(module: &Module, instruction: &Instruction) -> bool {
    let of_type =
        instruction.result_type().filter(|_| instruction.op != Op::Function).map(|it| module.as_type(it));
    instruction.result().is_some()
        && of_type.is_some_and(|it| {
            !matches!(it, Type::Other | Type::Pointer { .. } | Type::Array { length: None, .. })
        })
}

impl<'m> Cutter<'m> {
    pub fn cut(module: &'m Module<'m>, cut: impl FnOnce(&mut Self)) -> Vec<u32> {
        let mut cutter = Self { editor: Editor::new(module), uses: Uses::of(module) };
        cut(&mut cutter);
        cutter.editor.finish().words
    }

    /// A function goes whole.
    pub fn remove_with_users(&mut self, index: usize) {
        let (module, mut pending) = (self.module, vec![index]);
        while let Some(index) = pending.pop() {
            let instruction = &module.instructions[index];
            if self.is_removed(index) {
                continue;
            }
            let is_signature = matches!(instruction.op, Op::Function | Op::FunctionParameter);
            if let Some(function) = module.function_around(index).filter(|_| is_signature) {
                module.function(function).iter().for_each(|it| self.remove(it.index));
                pending.extend(self.take_users(Some(function)));
                continue;
            }
            // A block must keep its end.
            let (ends, others): (Vec<_>, _) = self.take_users(instruction.result()).partition(|it| {
                matches!(module.instructions[*it].op, Op::BranchConditional | Op::Switch | Op::ReturnValue)
            });
            if !ends.is_empty() && can_be_null(module, instruction) {
                self.make_null(index)
            } else {
                self.remove(index)
            }
            pending.extend(others);
        }
    }

    fn take_users(&mut self, id: Option<Id>) -> impl Iterator<Item = usize> + use<> {
        id.map(|id| self.uses.take(id)).into_iter().flatten().filter(|it| it.is_needed).map(|it| it.index)
    }

    /// The instruction's users get a null constant. It must be one that `can_be_null`.
    pub fn make_null(&mut self, index: usize) {
        let words = self.module.instructions[index].words[..2].to_vec();
        if self.module.function_around(index).is_none() {
            self.replace(index, Op::ConstantNull, words);
        } else if !self.is_removed(index) {
            self.replace_with_all(index, Vec::new());
            self.add(Section::Globals, Op::ConstantNull, words);
        }
    }

    /// The instruction's users get that id instead.
    pub fn forward(&mut self, index: usize, to: Id) {
        if self.module.instructions[index].result().is_some_and(|id| self.redirect(id, to)) {
            self.remove(index);
        }
    }
}

impl<'m> Deref for Cutter<'m> {
    type Target = Editor<'m>;

    fn deref(&self) -> &Editor<'m> {
        &self.editor
    }
}

impl DerefMut for Cutter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.editor
    }
}
