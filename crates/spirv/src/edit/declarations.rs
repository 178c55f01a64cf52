//! Adds to what stands before a module's functions.

use super::{Editor, New};
use crate::{
    AddressingModel, CAPABILITY_EXTENSIONS, Capability, Decoration, EntryPoint, ExecutionMode,
    ExecutionModel, Id, Instruction, MAGIC, MemoryModel, Module, Number, NumberKind, Op, StorageClass,
    text_words,
};

/// The parts of a module's logical layout, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    /// Types, constants and global variables.
    Globals,
    Functions,
}

impl Section {
    /// Of the instructions in a function, only the first shows its section.
    pub(super) fn of(op: Op) -> Self {
        match op {
            Op::Capability => Self::Capabilities,
            Op::Extension => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::Modes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::Processes,
            Op::Function | Op::GraphEntryPointARM | Op::GraphARM => Self::Functions,
            op if op.is_annotation() => Self::Annotations,
            _ => Self::Globals,
        }
    }
}

impl Editor<'_> {
    /// The instruction goes at the end of the section.
    pub fn add(&mut self, section: Section, op: Op, words: Vec<u32>) {
        self.additions.entry(section).or_default().push((op, words));
    }

    /// Declares the capability, with its extension where the module's version needs that. Neither is declared twice.
    pub fn require(&mut self, capability: Capability) {
        self.add_once(Op::Capability, vec![capability.0]);
        let is_needed =
            |core_since: Option<u8>| core_since.is_none_or(|minor| self.module.version() < (1, minor));
        if let Some((.., extension)) =
            CAPABILITY_EXTENSIONS.iter().find(|it| it.0 == capability && is_needed(it.1))
        {
            self.add_once(Op::Extension, text_words(extension));
        }
    }

    fn add_once(&mut self, op: Op, words: Vec<u32>) {
        let is_added =
            self.additions.get(&Section::of(op)).is_some_and(|all| all.iter().any(|it| it.1 == words));
        if !is_added && !self.module.all(op).any(|it| it.words == words && !self.is_removed(it.index)) {
            self.add(Section::of(op), op, words);
        }
    }

    pub fn add_mode(&mut self, entry: &EntryPoint, mode: ExecutionMode, operands: &[u32]) {
        self.add(Section::Modes, Op::ExecutionMode, [&[entry.function, mode.0], operands].concat());
    }

    pub fn decorate(&mut self, id: Id, member: Option<u32>, decoration: Decoration, value: Option<u32>) {
        let words = [id].into_iter().chain(member).chain([decoration.0]).chain(value).collect();
        self.add(
            Section::Annotations,
            if member.is_some() { Op::MemberDecorate } else { Op::Decorate },
            words,
        );
    }

    /// A type or a constant that nothing else uses, so that it can be decorated. A constant's type is its first operand.
    pub fn declare_new(&mut self, op: Op, operands: &[u32]) -> Id {
        let (id, mut words) = (self.new_id(), operands.to_vec());
        words.insert(op.is_constant().into(), id);
        self.add(Section::Globals, op, words);
        id
    }

    /// As `declare_new`, unless the module or this editor has an equal one already.
    pub fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let (mut interned, key) =
            (self.interned.take().unwrap_or_else(|| shareable(self.module)), (op, operands.into()));
        let known = interned.get(&key).copied().filter(|id| !self.removed.contains(id));
        let id = known.unwrap_or_else(|| self.declare_new(op, operands));
        interned.insert(key, id);
        self.interned = Some(interned);
        id
    }

    /// A scalar for a `count` of 1, and otherwise a vector.
    pub fn number_type(&mut self, Number { kind, width }: Number, count: u32) -> Id {
        let scalar = match kind {
            NumberKind::Float => self.declare(Op::TypeFloat, &[width]),
            kind => self.declare(Op::TypeInt, &[width, (kind == NumberKind::Signed).into()]),
        };
        if count == 1 { scalar } else { self.declare(Op::TypeVector, &[scalar, count]) }
    }

    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        let length = self.uint(length);
        self.declare(Op::TypeArray, &[element, length])
    }

    /// A constant of the 32-bit unsigned type.
    pub fn uint(&mut self, value: u32) -> Id {
        let of_type = self.number_type(Number::UINT, 1);
        self.declare(Op::Constant, &[of_type, value])
    }

    /// A global variable for that entry point. Before SPIR-V 1.4 only inputs and outputs may join its interface.
    pub fn add_variable(&mut self, entry: &EntryPoint, class: StorageClass, holds: Id) -> Id {
        self.add_initialized_variable(entry, class, holds, None)
    }

    pub fn add_initialized_variable(
        &mut self,
        entry: &EntryPoint,
        class: StorageClass,
        holds: Id,
        initializer: Option<Id>,
    ) -> Id {
        let (pointer, id) = (self.declare(Op::TypePointer, &[class.0, holds]), self.new_id());
        self.add(
            Section::Globals,
            Op::Variable,
            [pointer, id, class.0].into_iter().chain(initializer).collect(),
        );
        if self.module.version() >= (1, 4) || [StorageClass::Input, StorageClass::Output].contains(&class) {
            self.interfaces.entry(entry.declaration.index).or_default().push(id);
        }
        id
    }
}

/// The first of each type and constant that no decoration sets apart from an equal one.
fn shareable(module: &Module) -> foldhash::HashMap<New, Id> {
    let decorated = foldhash::HashSet::from_iter(module.all_where(Op::is_annotation).flat_map(|it| it.ids()));
    let is_shareable = |op: Op| op.is_type() || op.is_constant() && !op.is_spec_constant();
    let entry = |it: Instruction| {
        // Vulkan forbids a second scalar or vector type of one kind, decorated or not.
        let may_repeat = it.op.is_constant()
            || matches!(it.op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct | Op::TypePointer);
        let (id, mut operands) =
            (it.result().filter(|id| !(may_repeat && decorated.contains(id)))?, it.words.to_vec());
        operands.remove(it.op.is_constant().into());
        Some(((it.op, operands), id))
    };
    Vec::from_iter(module.all_where(is_shareable).filter_map(entry)).into_iter().rev().collect()
}

/// A module of SPIR-V 1.`minor` whose entry point `main` only returns.
pub fn empty_shader(minor: u8, model: ExecutionModel) -> Vec<u32> {
    let header = [MAGIC, u32::from_be_bytes([0, 1, minor, 0]), 0, 1, 0];
    let shader = Module::read(&header).edited(|editor| {
        let (main, label, void) = (editor.new_id(), editor.new_id(), editor.declare(Op::TypeVoid, &[]));
        let signature = editor.declare(Op::TypeFunction, &[void]);
        editor.require(Capability::Shader);
        editor.add(
            Section::MemoryModel,
            Op::MemoryModel,
            vec![AddressingModel::Logical.0, MemoryModel::GLSL450.0],
        );
        editor.add(Section::EntryPoints, Op::EntryPoint, [vec![model.0, main], text_words("main")].concat());
        let function = [
            (Op::Function, vec![void, main, 0, signature]),
            (Op::Label, vec![label]),
            (Op::Return, vec![]),
            (Op::FunctionEnd, vec![]),
        ];
        function.into_iter().for_each(|(op, words)| editor.add(Section::Functions, op, words));
    });
    shader.words
}
