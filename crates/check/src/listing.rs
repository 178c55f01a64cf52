//! A module's disassembly, and where each instruction stands in it.

use std::ops::Range;

use spirv::{Id, Instruction, Kind, Module, Operand};

pub struct Listing {
    text: String,
    /// For each instruction: its first line, from 1, and its bytes in `text`.
    spans: Vec<(usize, Range<usize>)>,
}

impl Listing {
    /// `text` is as SPIRV-Tools writes it: comment lines, then one line an instruction, but for
    /// line ends inside strings.
    pub fn new(text: String) -> Self {
        let mut spans: Vec<(usize, Range<usize>)> = Vec::new();
        let (mut offset, mut in_string, mut escaped) = (0, false, false);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            let start = offset;
            offset += line.len();
            match spans.last_mut() {
                Some((_, span)) if in_string => span.end = offset,
                _ if line.starts_with(';') => continue,
                _ => spans.push((number, start..offset)),
            }
            if !in_string && !line.contains('"') {
                continue;
            }
            for byte in line.bytes() {
                in_string ^= byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
            }
        }
        Self { text, spans }
    }

    /// Our own plain disassembly, for a module that SPIRV-Tools cannot read.
    pub fn plain(module: &Module) -> Self {
        let mut text = String::from(
            "; SPIRV-Tools could not disassemble this code. Ids and literals are plain numbers.\n",
        );
        text.extend(module.instructions.iter().map(plain_instruction));
        if let Some(offset) = module.broken_at {
            text += &format!("; No whole instruction starts at word {offset}.\n");
        }
        Self::new(text)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The instruction's line number and text.
    pub fn instruction(&self, index: usize) -> Option<(usize, &str)> {
        let (line, span) = self.spans.get(index)?;
        Some((*line, self.text[span.clone()].trim()))
    }

    /// What the listing calls the id, without the `%`.
    pub fn name(&self, module: &Module, id: Id) -> Option<&str> {
        let starts_with_it = module.definition(id).or_else(|| module.naming(id))?;
        self.instruction(starts_with_it.index)?.1.split(' ').find_map(|word| word.strip_prefix('%'))
    }

    /// The tool that the header names, with its version.
    pub fn generator(&self) -> Option<String> {
        let mut head = self.text.lines().take_while(|line| line.starts_with(';'));
        let (tool, version) = head.find_map(|line| line.strip_prefix("; Generator: "))?.rsplit_once("; ")?;
        // Tools without a registered number write 0, which is reserved to Khronos.
        (tool != "Khronos").then(|| format!("{tool}, version {version}"))
    }
}

fn plain_instruction(instruction: &Instruction) -> String {
    let result = instruction.result().map(|id| format!("%{id} = ")).unwrap_or_default();
    let operands = instruction.operands().filter(|operand| operand.kind != Kind::Result);
    let operands: String = operands.map(|operand| format!(" {}", plain_operand(&operand))).collect();
    format!("{result:>15}Op{}{operands}\n", instruction.op)
}

fn plain_operand(operand: &Operand) -> String {
    let names: Vec<_> =
        operand.kind.enumerants(operand.words[0]).map(|it| it.name.trim_start_matches('_')).collect();
    match operand.kind {
        Kind::Type | Kind::Id | Kind::ScopeId | Kind::SemanticsId => format!("%{}", operand.words[0]),
        Kind::Text => format!("{:?}", operand.text()),
        _ if !names.is_empty() => names.join("|"),
        _ => operand.words.iter().map(u32::to_string).collect::<Vec<_>>().join(" "),
    }
}
