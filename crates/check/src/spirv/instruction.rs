//! One instruction and its operands.

use super::{Id, Kind, Op};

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

    /// The words after the string that starts at `at`.
    pub fn words_after_text(&self, at: usize) -> &'a [u32] {
        self.words_from(at + text_length(self.words_from(at)))
    }

    pub fn result_type(&self) -> Option<Id> {
        self.leading(Kind::Type)
    }

    pub fn result(&self) -> Option<Id> {
        self.leading(Kind::Result)
    }

    #[inline]
    fn leading(&self, kind: Kind) -> Option<Id> {
        let operands = Kind::Op.definition(self.op.0)?.operands;
        self.word(operands.iter().take(2).position(|it| *it == kind)?)
    }

    /// The ids that it reads, its type aside.
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<'a> {
        let ids = self
            .operands()
            .filter(|operand| matches!(operand.kind, Kind::Id | Kind::ScopeId | Kind::SemanticsId));
        ids.map(|operand| operand.words[0])
    }

    /// False for most instructions, which spares a walk through their operands.
    #[inline]
    pub fn may_have_scope(&self) -> bool {
        let kinds = Kind::Op.definition(self.op.0).map_or(&[][..], |it| it.operands);
        kinds.iter().take(self.words.len()).any(|it| *it == Kind::ScopeId || !it.table().is_empty())
    }

    /// Words that the grammar does not account for come last, as `Kind::Rest`.
    pub fn operands(&self) -> impl Iterator<Item = Operand<'a>> + use<'a> {
        let definition = Kind::Op.definition(self.op.0);
        let mut own = definition.map_or(&[][..], |it| it.operands).iter().copied();
        let repeated = definition.filter(|it| it.repeats()).and_then(|it| it.operands.last().copied());
        // The operands that an enumerant brings with it, the next one on top.
        let mut brought = Vec::new();
        let mut rest = self.words;
        std::iter::from_fn(move || {
            let first = *rest.first()?;
            let kind = brought.pop().or_else(|| own.next()).or(repeated).unwrap_or(Kind::Rest);
            let length = match kind {
                Kind::Text => text_length(rest),
                Kind::Rest => rest.len(),
                _ => 1,
            };
            if !kind.table().is_empty() {
                let (kinds, before) = (kind.enumerants(first).flat_map(|it| it.operands), brought.len());
                // The opcode inside OpSpecConstantOp shares the outer type and result.
                brought.extend(kinds.filter(|it| !matches!(it, Kind::Type | Kind::Result)));
                brought[before..].reverse();
            }
            Some(Operand { kind, words: rest.split_off(..length)? })
        })
    }
}

impl Op {
    /// Without its `Op`. Empty for one that the grammar lacks.
    pub fn name(self) -> &'static str {
        Kind::Op.definition(self.0).map_or("", |it| it.name)
    }

    /// Its first operand is then the target.
    pub fn is_decoration(self) -> bool {
        self.name().starts_with("Decorate") || self.name().starts_with("MemberDecorate")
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
