//! What a module says of itself, at a small part of the cost of reading it.

use crate::{ExecutionModel, HEADER_WORDS, Module, Op, offsets};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    pub version: (u8, u8),
    pub entry_points: Vec<(ExecutionModel, String)>,
    pub source_file: Option<String>,
}

impl Outline {
    pub fn of(words: &[u32]) -> Self {
        const NEEDED: [Op; 5] = [Op::ExtInstImport, Op::EntryPoint, Op::String, Op::Source, Op::ExtInst];
        let op = |instruction: &[u32]| instruction.first().map(|first| Op(first & 0xffff));
        let all = offsets(words).map_while(|at| words.get(at..at + (*words.get(at)? >> 16) as usize));
        let declarations = all.take_while(|it| op(it) != Some(Op::Function));
        let mut needed = Vec::from(words.get(..HEADER_WORDS).unwrap_or_default());
        needed.extend(declarations.filter(|it| op(it).is_some_and(|op| NEEDED.contains(&op))).flatten());
        let module = Module::read(&needed);
        Self {
            version: module.version(),
            entry_points: module.entry_points().map(|it| (it.model, it.name)).collect(),
            source_file: module.source_file(),
        }
    }
}
