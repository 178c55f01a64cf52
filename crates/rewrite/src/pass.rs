//! A module on its way through several passes, each of which edits what the one before has made.

use spirv::{BuiltIn, Decoration, EntryPoint, Id, Instruction, Module, Op, StorageClass};

use crate::builder::{Builder, UINT, Value};

/// A module with one entry point, whose instructions can be traced back to the program's own.
pub struct Draft {
    pub words: Vec<u32>,
    origins: Vec<Option<u32>>,
}

/// One pass over a draft. It is also the builder of the code that it adds.
pub struct Pass<'m> {
    builder: Builder<'m>,
    pub entry: EntryPoint<'m>,
    origins: &'m [Option<u32>],
    /// Each built-in input that this pass has declared, with its variable.
    built_ins: Vec<(BuiltIn, Id)>,
}

impl Draft {
    /// `change` must leave one entry point.
    pub fn new<'m>(module: &'m Module<'m>, change: impl FnOnce(&mut Builder<'m>)) -> Self {
        let mut builder = Builder::new(module);
        change(&mut builder);
        let edited = builder.editor.finish();
        Self { origins: edited.origins().map(|it| it.map(|it| it as u32)).collect(), words: edited.words }
    }

    pub fn after(&self, change: impl FnOnce(&mut Pass)) -> Self {
        let module = Module::read(&self.words);
        let entry = module.entry_points().next().expect("a draft has an entry point");
        let mut pass =
            Pass { builder: Builder::new(&module), entry, origins: &self.origins, built_ins: Vec::new() };
        change(&mut pass);
        let edited = pass.builder.editor.finish();
        Self { origins: edited.origins().map(|it| self.origins[it?]).collect(), words: edited.words }
    }
}

impl<'m> Pass<'m> {
    /// The instruction's index in the program's own module. `None` for one that a pass has added.
    pub fn origin(&self, instruction: Instruction) -> Option<u32> {
        self.origins[instruction.index]
    }

    /// The instructions of all functions.
    pub fn all_code(&self) -> &'m [Instruction<'m>] {
        let module = self.builder.module;
        &module.instructions[module.all(Op::Function).next().map_or(0, |it| it.index)..]
    }

    /// Those of them that are the program's own, each with its origin.
    pub fn own_code(&self) -> impl Iterator<Item = (Instruction<'m>, u32)> + use<'m> {
        let origins = self.origins;
        self.all_code().iter().filter_map(move |it| Some((*it, origins[it.index]?)))
    }

    /// A 32-bit unsigned variable of each invocation, which starts as 0.
    pub fn counter(&mut self) -> Id {
        let (of_type, zero) = (self.type_id(UINT, 1), self.uint(0));
        self.private(of_type, zero.id)
    }

    pub fn private(&mut self, holds: Id, initializer: Id) -> Id {
        self.builder.editor.add_initialized_variable(
            &self.entry,
            StorageClass::Private,
            holds,
            Some(initializer),
        )
    }

    pub fn variable(&mut self, class: StorageClass, holds: Id) -> Id {
        self.builder.editor.add_variable(&self.entry, class, holds)
    }

    /// Loads an input, which is declared with that type unless the entry point has it already.
    pub fn built_in(&mut self, built_in: BuiltIn, number: Option<spirv::Number>, lanes: u32) -> Value {
        let module = self.builder.module;
        let own = self.entry.interface.iter().filter_map(|id| module.as_variable(*id)).find(|it| {
            it.class == StorageClass::Input
                && module.decoration(it.id, Decoration::BuiltIn) == Some(built_in.0)
        });
        let added = self.built_ins.iter().find(|it| it.0 == built_in).map(|it| it.1);
        if let Some((variable, like)) = own.and_then(|it| Some((it.id, self.typed(0, it.holds?)?))) {
            return self.compute(Op::Load, like.number, like.lanes, &[variable]);
        }
        let variable = added.unwrap_or_else(|| {
            let holds = self.type_id(number, lanes);
            let variable = self.variable(StorageClass::Input, holds);
            self.editor.decorate(variable, None, Decoration::BuiltIn, Some(built_in.0));
            if self.entry.model == spirv::ExecutionModel::Fragment && number.is_some_and(|it| !it.is_float())
            {
                self.editor.decorate(variable, None, Decoration::Flat, None);
            }
            self.built_ins.push((built_in, variable));
            variable
        });
        self.compute(Op::Load, number, lanes, &[variable])
    }

    pub fn uint_built_in(&mut self, built_in: BuiltIn, lanes: u32) -> Value {
        let value = self.built_in(built_in, UINT, lanes);
        self.as_uint(value)
    }

    /// The one `OpReturn` of the entry point, which only calls the program's own.
    pub fn last_return(&self) -> Instruction<'m> {
        let function = self.builder.module.function(self.entry.function);
        *function.iter().rfind(|it| it.op == Op::Return).expect("the entry point returns")
    }
}

impl<'m> std::ops::Deref for Pass<'m> {
    type Target = Builder<'m>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl std::ops::DerefMut for Pass<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
