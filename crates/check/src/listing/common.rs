//! The text that `spirv-dis` gives a module of common instructions, in a fraction of its time.
//!
//! Every offender needs a listing in every run. Each function gives `None` where it meets something that is
//! rare or broken, and the module then goes to SPIRV-Tools.

use std::fmt::Write;

use super::names::Names;
use super::{MOST_BYTES, literal};
use crate::spirv::{EXTENDED_SETS, GENERATORS, Id, Instruction, Kind, Module, Op, Operand};

/// Opcodes start here, unless a long name pushes them on.
const INDENT: &str = "               ";

pub fn text(module: &Module) -> Option<String> {
    let &[_, _, generator, bound, schema, ..] = module.words else { return None };
    let ((major, minor), tool) = (module.version(), GENERATORS.get((generator >> 16) as usize)?);
    let mut text = String::with_capacity(MOST_BYTES.min(16 * module.words.len()));
    _ = write!(text, "; SPIR-V\n; Version: {major}.{minor}\n; Generator: {tool}; {}\n", generator & 0xffff);
    _ = write!(text, "; Bound: {bound}\n; Schema: {schema}\n");
    let mut writer = Writer { module, names: module.is_whole().then(|| Names::of(module))??, text };
    module.instructions.iter().try_for_each(|it| writer.instruction(it))?;
    Some(writer.text)
}

struct Writer<'a> {
    module: &'a Module<'a>,
    names: Names,
    text: String,
}

impl Writer<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> Option<()> {
        match instruction.result() {
            Some(id) => {
                let length = self.names.get(id).map_or(id.checked_ilog10()? as usize + 1, str::len);
                self.text += INDENT.get(length + "% = ".len()..).unwrap_or_default();
                self.id(id)?;
                self.text += " = ";
            }
            None => self.text += INDENT,
        }
        self.text += "Op";
        self.enumerant(Kind::Op, instruction.op.0)?;
        for operand in instruction.operands().filter(|it| it.kind != Kind::Result) {
            self.text.push(' ');
            self.operand(instruction, operand)?;
        }
        self.text.push('\n');
        Some(())
    }

    fn operand(
        &mut self,
        instruction: &Instruction,
        operand @ Operand { kind, words }: Operand,
    ) -> Option<()> {
        match (kind, instruction.op) {
            (Kind::Type | Kind::Id | Kind::ScopeId | Kind::SemanticsId, _) => self.id(words[0])?,
            (Kind::Word, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => {
                self.text += self.extended_instruction(instruction.word(2)?, words[0])?
            }
            (Kind::Word, _) => self.text += itoa::Buffer::new().format(words[0]),
            (Kind::Text, _) => {
                words.last()?.to_le_bytes().contains(&0).then_some(())?;
                self.text.extend(["\"", &operand.text().replace('\\', r"\\").replace('"', "\\\""), "\""]);
            }
            (Kind::Rest, Op::Constant | Op::SpecConstant) => {
                self.text += &literal::typed(self.module, instruction.result_type()?, words)?
            }
            (Kind::Rest, Op::Switch) => self.cases(instruction.word(0)?, words)?,
            _ if kind.is_mask() && words[0] != 0 => self.mask(kind, words[0])?,
            _ => self.enumerant(kind, words[0])?,
        }
        Some(())
    }

    fn id(&mut self, id: Id) -> Option<()> {
        self.text.push('%');
        self.text += self.names.get(id).unwrap_or(itoa::Buffer::new().format(id));
        (self.text.len() <= MOST_BYTES).then_some(())
    }

    /// Only under a name that every SPIRV-Tools which we use can assemble.
    fn enumerant(&mut self, kind: Kind, value: u32) -> Option<()> {
        let known = kind.definition(value).filter(|it| !it.is_newer_than_validator())?;
        self.text += known.older_name.trim_start_matches('_');
        Some(())
    }

    fn mask(&mut self, kind: Kind, mask: u32) -> Option<()> {
        for bit in (0..u32::BITS).map(|it| 1 << it).filter(|bit| mask & bit != 0) {
            self.enumerant(kind, bit)?;
            self.text.push('|');
        }
        self.text.pop().map(drop)
    }

    fn extended_instruction(&self, set: Id, number: u32) -> Option<&'static str> {
        let import = self.module.definition(set).filter(|it| it.op == Op::ExtInstImport)?;
        let (_, names) = EXTENDED_SETS.iter().find(|it| import.text_starts_with(1, it.0))?;
        Some(names[names.binary_search_by_key(&number, |it| it.0).ok()?].1)
    }

    fn cases(&mut self, selector: Id, words: &[u32]) -> Option<()> {
        let of = self.module.type_of(selector)?;
        // A wider number is refused by `typed`.
        let (cases, []) = words.as_chunks() else { return None };
        for &[value, label] in cases {
            self.text.extend([&literal::typed(self.module, of, &[value])?, " "]);
            self.id(label)?;
            self.text.push(' ');
        }
        self.text.pop().map(drop)
    }
}
