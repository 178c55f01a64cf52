//! The source line of an instruction, from `OpLine` or NonSemantic.Shader.DebugInfo.

use serde::{Deserialize, Serialize};

use crate::{Id, Instruction, Module, Op, debug_info};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    /// From 1, as the compiler counts.
    pub line: u32,
    pub column: Option<u32>,
    /// Where the module carries its source.
    pub text: Option<String>,
}

/// The `OpString` of a file's name, a line and a column.
type Position = (Id, u32, u32);

impl<'a> Module<'a> {
    pub fn source_line(&self, index: usize) -> Option<SourceLine> {
        let instruction = *self.instructions.get(index)?;
        let (file, line, column) =
            self.declared_at(instruction).or_else(|| self.marked_at(index)).filter(|it| it.1 > 0)?;
        let file = self.string(file)?;
        let sources = self.sources();
        let mut texts = sources
            .iter()
            .flat_map(|(name, text)| numbered(name, text))
            .filter(|it| (it.0, it.1) == (&file, line));
        // With `#line`, two lines can have one number.
        let text = texts.next().filter(|first| texts.all(|it| it.2 == first.2)).map(|it| it.2.into());
        Some(SourceLine { file: file.clone(), line, column: Some(column).filter(|it| *it > 0), text })
    }

    /// The file that was compiled, and not one that it includes.
    pub(crate) fn source_file(&self) -> Option<String> {
        let of_unit = |instruction| match self.as_debug_info(instruction)? {
            (debug_info::COMPILATION_UNIT, &[_, _, source, ..]) => {
                self.as_debug_info(self.definition(source)?)?.1.first().copied()
            }
            _ => None,
        };
        let files = self.all(Op::Source).filter_map(|it| it.word(2));
        let mut names =
            files.chain(self.all(Op::ExtInst).filter_map(of_unit)).filter_map(|it| self.string(it));
        names.next().filter(|it| !it.is_empty())
    }

    /// A mark holds until the next one or the end of its block.
    fn marked_at(&self, index: usize) -> Option<Position> {
        let opens = |op| [Op::Label, Op::Function, Op::FunctionParameter].contains(&op);
        let mut is_before_block = opens(self.instructions[index].op);
        for instruction in self.instructions[..index].iter().rev() {
            match (instruction.op, instruction.words, self.as_debug_info(*instruction)) {
                (Op::Line, &[file, line, column], _) => return Some((file, line, column)),
                (.., Some((debug_info::LINE, &[source, line, _, column, ..]))) => {
                    return self.position(source, line, column);
                }
                (Op::NoLine | Op::FunctionEnd, ..) | (.., Some((debug_info::NO_LINE, _))) => return None,
                (op, ..) if opens(op) => is_before_block = true,
                _ if is_before_block => return None,
                _ => {}
            }
        }
        None
    }

    /// Variables are gathered in one place, away from the marks of their lines.
    fn declared_at(&self, variable: Instruction) -> Option<Position> {
        let id = variable.result().filter(|_| variable.op == Op::Variable)?;
        let &[_, _, source, line, column, ..] = self.description(id)? else { return None };
        self.position(source, line, column)
    }

    /// What the debug info calls a variable, which may have no `OpName`.
    pub fn debug_name(&self, variable: Id) -> Option<String> {
        self.string(*self.description(variable)?.first()?).filter(|it| !it.is_empty())
    }

    /// The operands of a variable's `DebugGlobalVariable` or `DebugLocalVariable`.
    fn description(&self, variable: Id) -> Option<&'a [u32]> {
        self.all(Op::ExtInst).find_map(|it| match self.as_debug_info(it)? {
            (debug_info::GLOBAL_VARIABLE, operands) if operands.get(7) == Some(&variable) => Some(operands),
            (debug_info::DECLARE, &[local, declared, ..]) if declared == variable => {
                Some(self.as_debug_info(self.definition(local)?)?.1)
            }
            _ => None,
        })
    }

    fn position(&self, source: Id, line: Id, column: Id) -> Option<Position> {
        let number = |id| self.definition(id).filter(|it| it.op == Op::Constant)?.word(2);
        let (_, operands) = self.as_debug_info(self.definition(source)?)?;
        Some((*operands.first()?, number(line)?, number(column).unwrap_or(0)))
    }

    /// Its number in the set, and its operands.
    fn as_debug_info(&self, instruction: Instruction<'a>) -> Option<(u32, &'a [u32])> {
        let (Op::ExtInst, [_, _, set, number, operands @ ..]) = (instruction.op, instruction.words) else {
            return None;
        };
        let set = self.definition(*set).filter(|it| it.op == Op::ExtInstImport)?;
        set.text_starts_with(1, "NonSemantic.Shader.DebugInfo.").then_some((*number, operands))
    }

    fn string(&self, id: Id) -> Option<String> {
        self.definition(id).filter(|it| it.op == Op::String).map(|it| it.text(1))
    }

    /// Each file's name and text.
    fn sources(&self) -> Vec<(String, String)> {
        // Instructions may name one long string again and again.
        let mut seen = foldhash::HashSet::default();
        let mut text_of = |id: Option<&Id>| id.filter(|id| seen.insert(**id)).and_then(|id| self.string(*id));
        let mut sources: Vec<(Option<Id>, String)> = Vec::new();
        for instruction in self.instructions.iter().take_while(|it| it.op != Op::Function) {
            let (file, text) = match (instruction.op, self.as_debug_info(*instruction)) {
                (Op::Source, _) => (Some(instruction.word(2)), Some(instruction.text(3))),
                (Op::SourceContinued, _) => (None, Some(instruction.text(0))),
                (_, Some((debug_info::SOURCE, operands))) => {
                    (Some(operands.first().copied()), text_of(operands.get(1)))
                }
                (_, Some((debug_info::SOURCE_CONTINUED, operands))) => (None, text_of(operands.first())),
                _ => continue,
            };
            sources.extend(file.map(|file| (file, String::new())));
            sources.last_mut().into_iter().zip(text).for_each(|(source, text)| source.1 += &text);
        }
        sources
            .into_iter()
            .filter(|it| !it.1.is_empty())
            .filter_map(|(file, text)| Some((self.string(file?)?, text)))
            .collect()
    }
}

/// Each line with the file and the number that `#line` gives it.
fn numbered<'t>(mut file: &'t str, text: &'t str) -> impl Iterator<Item = (&'t str, u32, &'t str)> {
    let mut next = 1u32;
    // glslang lists its options in these, and then counts from 1.
    text.lines().skip_while(|line| line.starts_with("// OpModuleProcessed")).filter_map(move |line| {
        let directive =
            line.trim_start().strip_prefix('#').and_then(|it| it.trim_start().strip_prefix("line"));
        if let Some(number) = directive.and_then(|it| it.split_whitespace().next()?.parse().ok()) {
            (next, file) = (number, line.split('"').nth(1).unwrap_or(file));
            return None;
        }
        let number = next;
        next = next.saturating_add(1);
        Some((file, number, line))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_are_numbered_as_the_compiler_does() {
        let text = "// OpModuleProcessed x\r\n#line 1\r\na\r\n # line 7 \"b.h\"\r\nb\r\n\r\nc";
        let lines: Vec<_> = super::numbered("a.c", text).collect();
        assert_eq!(lines, [("a.c", 1, "a"), ("b.h", 7, "b"), ("b.h", 8, ""), ("b.h", 9, "c")]);
    }
}
