//! Entry points, and what each one statically uses.

use std::collections::BTreeSet;

use crate::{ExecutionMode, ExecutionModel, Id, Instruction, Module, Op, StorageClass, Variable};

#[derive(Clone, Debug)]
pub struct EntryPoint<'a> {
    pub declaration: Instruction<'a>,
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
    pub interface: &'a [Id],
}

#[derive(Clone, Copy, Debug)]
pub struct Mode<'a> {
    pub declaration: Instruction<'a>,
    pub mode: ExecutionMode,
    pub operands: &'a [u32],
}

/// An entry point's call tree, with no dead code removed.
pub struct Usage<'a> {
    pub instructions: Vec<Instruction<'a>>,
    /// The global variables in the call tree or the interface, in the order of their declaration.
    pub variables: Vec<Variable<'a>>,
}

impl<'a> Module<'a> {
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'a>> {
        self.all(Op::EntryPoint).filter_map(|declaration| {
            Some(EntryPoint {
                declaration,
                model: ExecutionModel(declaration.word(0)?),
                function: declaration.word(1)?,
                name: declaration.text(2),
                interface: declaration.words_after_text(2),
            })
        })
    }

    /// The execution modes of every entry point.
    pub fn modes(&self) -> impl Iterator<Item = Mode<'a>> {
        self.all(Op::ExecutionMode).chain(self.all(Op::ExecutionModeId)).filter_map(|declaration| {
            Some(Mode {
                declaration,
                mode: ExecutionMode(declaration.word(1)?),
                operands: declaration.words_from(2),
            })
        })
    }

    pub fn modes_of(&self, entry: &EntryPoint) -> impl Iterator<Item = Mode<'a>> {
        let function = entry.function;
        self.modes().filter(move |mode| mode.declaration.word(0) == Some(function))
    }

    pub fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<Mode<'a>> {
        self.modes_of(entry).find(|it| it.mode == mode)
    }

    pub fn usage(&self, entry: &EntryPoint) -> Usage<'a> {
        let (mut instructions, mut globals) = (Vec::<Instruction>::new(), Vec::new());
        let mut reached = BTreeSet::from([entry.function]);
        let mut pending = vec![entry.function];
        let global = |id: Id| {
            let Instruction { index, op, words } = self.definition(id)?;
            let is_variable = matches!(op, Op::Variable | Op::UntypedVariableKHR);
            (is_variable && *words.get(2)? != StorageClass::Function.0).then_some((index, id))
        };
        while let Some(function) = pending.pop() {
            let body = self.function(function);
            for id in body.iter().flat_map(Instruction::ids) {
                // Cooperative matrices name functions too, as callbacks.
                let is_function = self.definition(id).is_some_and(|it| it.op == Op::Function);
                pending.extend((is_function && reached.insert(id)).then_some(id));
                globals.extend(global(id));
            }
            instructions.extend(body);
        }
        // Before SPIR-V 1.4 the interface lists only inputs and outputs.
        globals.extend(entry.interface.iter().filter_map(|id| global(*id)));
        globals.sort_unstable();
        globals.dedup();
        Usage {
            instructions,
            variables: globals.into_iter().filter_map(|it| self.as_variable(it.1)).collect(),
        }
    }
}

impl<'a> Usage<'a> {
    pub fn variables_in(&self, class: StorageClass) -> impl Iterator<Item = Variable<'a>> {
        self.variables.iter().copied().filter(move |variable| variable.class == class)
    }
}
