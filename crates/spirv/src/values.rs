//! What a value or a pointer is, as far as its own instruction says.

use crate::{Id, Instruction, Module, Op, StorageClass, Type};

impl Op {
    /// An access chain that has no element operand, on a typed pointer.
    pub fn is_plain_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }
}

impl<'a> Module<'a> {
    /// The value of a scalar constant that fits 32 bits, and that no program can set.
    pub fn literal(&self, id: Id) -> Option<u32> {
        match self.definition(id)? {
            Instruction { op: Op::Constant, words: &[_, _, value] | &[_, _, value, 0], .. } => Some(value),
            Instruction { op: Op::ConstantNull, .. } => Some(0),
            _ => None,
        }
    }

    /// As `literal`, and for a vector whose lanes all have one value too.
    pub fn uniform_literal(&self, id: Id) -> Option<u32> {
        match self.definition(id)? {
            Instruction { op: Op::ConstantComposite, words: [_, _, first, others @ ..], .. } => {
                self.literal(*first).filter(|bits| others.iter().all(|it| self.literal(*it) == Some(*bits)))
            }
            _ => self.literal(id),
        }
    }

    /// The storage class of a pointer, and the type that it points to.
    pub fn pointee(&self, pointer: Id) -> Option<(StorageClass, Id)> {
        let Type::Pointer { class, pointee } = self.as_type(self.type_of(pointer)?) else { return None };
        Some((class, pointee?))
    }

    /// The instructions that derive a pointer, from its own back to its variable. In an invalid module they may never end.
    pub fn derivation(&self, pointer: Id) -> impl Iterator<Item = Instruction<'a>> {
        std::iter::successors(self.definition(pointer), |it| {
            (it.op.is_plain_chain() || it.op == Op::CopyObject).then(|| self.definition(it.word(2)?))?
        })
    }

    /// The number of an instruction of GLSL.std.450, and its operands.
    pub fn as_glsl<'i>(&self, instruction: Instruction<'i>) -> Option<(u32, &'i [Id])> {
        let (Op::ExtInst, [_, _, set, number, operands @ ..]) = (instruction.op, instruction.words) else {
            return None;
        };
        self.definition(*set)?.text_starts_with(1, "GLSL.std.450").then_some((*number, operands))
    }
}
