//! What checks are given to look at.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Deref;

use crate::stage::{specialized_constants, stage_of};
use spvguard_calls::pipeline::Context;
use spvguard_calls::{Device, Stage, StageKind};

use crate::flow::Program;
use spirv::{
    Accesses, BuiltIn, Constants, EntryPoint, ExecutionMode, Footprints, Id, Instruction, Interface, Mode,
    Module, Op, ResourceUse, StorageClass, Type, Usage, resource_uses,
};

/// A whole module. Before it is specialized, what a program can still set is unknown.
pub struct ModuleView<'a> {
    pub module: &'a Module<'a>,
    pub device: &'a Device,
    pub constants: Constants<'a>,
    footprints: OnceCell<Footprints<'a>>,
}

impl<'a> ModuleView<'a> {
    pub fn new(module: &'a Module<'a>, device: &'a Device, stage: Option<&Stage>) -> Self {
        let constants = specialized_constants(module, stage.map(|it| &it.specialization));
        Self { module, device, constants, footprints: OnceCell::new() }
    }

    pub fn footprints(&self) -> &Footprints<'a> {
        self.footprints.get_or_init(|| Footprints::measure(self.module, &self.constants))
    }

    /// The value of the constant whose id is the instruction's word at this place.
    pub fn constant_at(&self, instruction: Instruction, at: usize) -> Option<u64> {
        self.constants.unsigned(instruction.word(at)?)
    }

    /// The type of the value whose id is the instruction's word at this place.
    pub fn type_at(&self, instruction: Instruction, at: usize) -> Option<Id> {
        self.module.type_of(instruction.word(at)?)
    }

    /// The storage class of the pointer whose id is the instruction's word at this place.
    pub fn class_at(&self, instruction: Instruction, at: usize) -> Option<StorageClass> {
        let Type::Pointer { class, .. } = self.module.as_type(self.type_at(instruction, at)?) else {
            return None;
        };
        Some(class)
    }
}

/// One entry point of it.
pub struct EntryView<'a, 'v> {
    whole: &'v ModuleView<'a>,
    pub kind: StageKind,
    pub entry: EntryPoint<'a>,
    pub usage: Usage<'a>,
    pub inputs: Interface<'a>,
    pub outputs: Interface<'a>,
    accesses: OnceCell<Accesses<'a>>,
}

impl<'a> Deref for EntryView<'a, '_> {
    type Target = ModuleView<'a>;

    fn deref(&self) -> &Self::Target {
        self.whole
    }
}

impl<'a, 'v> EntryView<'a, 'v> {
    pub fn new(whole: &'v ModuleView<'a>, entry: EntryPoint<'a>) -> Self {
        Self::with_usage(whole, whole.module.usage(&entry), entry)
    }

    /// For what reads the code by itself. Its `usage` has only the variables that the entry point lists.
    pub fn of_interface(whole: &'v ModuleView<'a>, entry: EntryPoint<'a>) -> Self {
        let variables = entry.interface.iter().filter_map(|id| whole.module.as_variable(*id)).collect();
        Self::with_usage(whole, Usage { instructions: Vec::new(), variables }, entry)
    }

    fn with_usage(whole: &'v ModuleView<'a>, usage: Usage<'a>, entry: EntryPoint<'a>) -> Self {
        let [inputs, outputs] = [StorageClass::Input, StorageClass::Output]
            .map(|class| Interface::of(whole.module, &usage, &whole.constants, entry.model, class));
        Self { whole, kind: stage_of(entry.model), entry, usage, inputs, outputs, accesses: OnceCell::new() }
    }

    pub fn accesses(&self) -> &Accesses<'a> {
        self.accesses.get_or_init(|| Accesses::of(self.module, &self.usage, &self.constants))
    }

    pub fn program(&self) -> Program<'_> {
        let Self { entry, inputs, outputs, .. } = self;
        let workgroup_size =
            self.workgroup_size().filter(|_| self.kind.has_workgroups()).map_or([None; 3], |it| it.axes);
        Program {
            module: self.module,
            constants: &self.constants,
            entry,
            inputs,
            outputs,
            workgroup_size,
            subgroup_size: None,
        }
    }

    pub fn resource_uses(&self) -> Vec<ResourceUse<'a>> {
        let resources = self.usage.variables.iter().copied().filter(|it| self.module.binding(it).is_some());
        resource_uses(self.module, (self.entry.function, resources), &self.constants, |_| spirv::Reach::Maybe)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.usage.instructions.iter().copied()
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'a>> {
        self.instructions().filter(move |instruction| instruction.op == op)
    }

    /// The declarations of this kind of type that its variables hold or its instructions give.
    pub fn used_types(&self, op: Op) -> Vec<Instruction<'a>> {
        if self.module.all(op).next().is_none() {
            return Vec::new();
        }
        let held = self.usage.variables.iter().filter_map(|variable| self.module.resource_type(variable));
        let used: BTreeSet<_> = self.instructions().filter_map(|it| it.result_type()).chain(held).collect();
        self.module.all(op).filter(|it| it.result().is_some_and(|id| used.contains(&id))).collect()
    }

    pub fn mode(&self, mode: ExecutionMode) -> Option<Mode<'a>> {
        self.module.mode(&self.entry, mode)
    }

    pub fn any_mode(&self, modes: &[ExecutionMode]) -> Option<Mode<'a>> {
        self.module.modes_of(&self.entry).find(|it| modes.contains(&it.mode))
    }

    /// A mode's one number, and where it stands.
    pub fn count_in(&self, mode: ExecutionMode) -> Option<(u64, Instruction<'a>)> {
        self.mode(mode).and_then(|it| Some((u64::from(*it.operands.first()?), it.declaration)))
    }

    pub fn write_of(&self, built_in: BuiltIn) -> Option<Instruction<'a>> {
        self.accesses().write(self.outputs.built_in(built_in)?.part)
    }

    pub fn never_writes(&self, built_in: BuiltIn) -> bool {
        self.outputs
            .built_in(built_in)
            .is_none_or(|it| it.variable.initializer().is_none() && !self.accesses().may_write(it.part))
    }
}

/// An entry point as a stage of a pipeline, or as a shader object.
pub struct PipelineView<'a, 'v> {
    pub own: EntryView<'a, 'v>,
    pub previous: Option<EntryView<'a, 'v>>,
    pub context: &'v Context,
}

impl PipelineView<'_, '_> {
    pub fn indexes_with_64_bits(&self) -> bool {
        self.context.flags.indexes_with_64_bits || self.mode(ExecutionMode::Shader64BitIndexingEXT).is_some()
    }
}

impl<'a, 'v> Deref for PipelineView<'a, 'v> {
    type Target = EntryView<'a, 'v>;

    fn deref(&self) -> &Self::Target {
        &self.own
    }
}
