//! One instruction and its operands.

use crate::{Id, Kind, Op};

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// Its place among the module's instructions, from 0.
    pub index: usize,
    pub op: Op,
    /// The words after the opcode.
    pub words: &'a [u32],
}

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub kind: Kind,
    /// At least one.
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn word(&self, at: usize) -> Option<u32> {
        self.words.get(at).copied()
    }

    pub fn words_from(&self, at: usize) -> &'a [u32] {
        self.words.get(at..).unwrap_or_default()
    }

    pub fn text(&self, at: usize) -> String {
        decode_text(self.words_from(at))
    }

    pub fn text_starts_with(&self, at: usize, start: &str) -> bool {
        self.words_from(at).iter().flat_map(|word| word.to_le_bytes()).take(start.len()).eq(start.bytes())
    }

    /// The words after the string that starts at `at`.
    pub fn words_after_text(&self, at: usize) -> &'a [u32] {
        self.words_from(at + text_length(self.words_from(at)))
    }

    #[inline]
    pub fn result_type(&self) -> Option<Id> {
        if let [Kind::Type, ..] = self.op.kinds() { self.word(0) } else { None }
    }

    #[inline]
    pub fn result(&self) -> Option<Id> {
        match self.op.kinds() {
            [Kind::Result, ..] => self.word(0),
            [_, Kind::Result, ..] => self.word(1),
            _ => None,
        }
    }

    /// The id that it only describes, as a name, a decoration or an execution mode does.
    pub fn target(&self) -> Option<Id> {
        let others =
            [Op::Name, Op::MemberName, Op::ExecutionMode, Op::ExecutionModeId, Op::TypeForwardPointer];
        self.word(0).filter(|_| self.op.is_decoration() || others.contains(&self.op))
    }

    /// The ids that it reads, its type aside.
    #[inline]
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<'a> {
        let ids = self
            .operands()
            .filter(|operand| matches!(operand.kind, Kind::Id | Kind::ScopeId | Kind::SemanticsId));
        ids.map(|operand| operand.words[0])
    }

    /// False for most instructions, which spares a walk through their operands.
    #[inline]
    pub fn may_have_scope(&self) -> bool {
        let mut kinds = self.op.kinds().iter().zip(1..=self.words.len());
        kinds.any(|(kind, end)| *kind == Kind::ScopeId || kind.has_enumerants() && end < self.words.len())
    }

    /// Words that the grammar does not account for come last, as `Kind::Rest`.
    #[inline]
    pub fn operands(&self) -> Operands<'a> {
        let definition = Kind::Op.definition(self.op.0);
        let own = definition.map_or(&[][..], |it| it.operands);
        let repeated = own.last().filter(|_| definition.is_some_and(|it| it.repeats()));
        Operands { rest: self.words, brought: Vec::new(), own, further: *repeated.unwrap_or(&Kind::Rest) }
    }
}

pub struct Operands<'a> {
    rest: &'a [u32],
    /// The operands that an enumerant brings with it, the next one on top.
    brought: Vec<Kind>,
    own: &'static [Kind],
    /// The kind of each operand after those.
    further: Kind,
}

impl Operands<'_> {
    #[inline(never)]
    fn bring(&mut self, kind: Kind, word: u32) {
        let (kinds, before) = (kind.enumerants(word).flat_map(|it| it.operands), self.brought.len());
        // The opcode inside OpSpecConstantOp shares the outer type and result.
        self.brought.extend(kinds.filter(|it| !matches!(it, Kind::Type | Kind::Result)));
        self.brought[before..].reverse();
    }
}

impl<'a> Iterator for Operands<'a> {
    type Item = Operand<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let first = *self.rest.first()?;
        let kind = match self.brought.pop() {
            Some(kind) => kind,
            None => *self.own.split_off_first().unwrap_or(&self.further),
        };
        let length = match kind {
            Kind::Text => text_length(self.rest),
            Kind::Rest => self.rest.len(),
            _ => 1,
        };
        if kind.has_enumerants() && self.rest.len() > 1 {
            self.bring(kind, first);
        }
        Some(Operand { kind, words: self.rest.split_off(..length)? })
    }
}

impl Op {
    #[inline]
    fn kinds(self) -> &'static [Kind] {
        Kind::Op.definition(self.0).map_or(&[], |it| it.operands)
    }

    /// Whether the grammar has it.
    pub fn is_known(self) -> bool {
        Kind::Op.definition(self.0).is_some()
    }
}

impl Operand<'_> {
    pub fn text(&self) -> String {
        decode_text(self.words)
    }
}

fn text_length(words: &[u32]) -> usize {
    words.iter().position(|word| word.to_le_bytes().contains(&0)).map_or(words.len(), |last| last + 1)
}

fn decode_text(words: &[u32]) -> String {
    let bytes: Vec<u8> =
        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
