//! An entry point's inputs or outputs, laid out in locations and components.

use crate::{
    BuiltIn, Constants, Decoration, ExecutionModel as Model, Id, Module, Number, Part, StorageClass, Type,
    Usage, Variable,
};

/// Far past any GPU's limit. They keep the walk short for huge or endless types.
const MOST_SLOTS: usize = 1024;
const MOST_STEPS: u32 = 1 << 13;
const DEEPEST: u32 = 64;

/// A scalar or a vector at its place.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'a> {
    pub variable: Variable<'a>,
    pub location: u64,
    pub component: u32,
    pub number: Number,
    pub count: u32,
    pub is_per_patch: bool,
    pub is_per_primitive: bool,
}

impl Slot<'_> {
    /// The location and component of each 32-bit word that it takes.
    pub fn words(&self) -> impl Iterator<Item = (u64, u64)> + use<> {
        let (location, first) = (self.location, u64::from(self.component));
        let count = u64::from(self.count.min(4)) * if self.number.width == 64 { 2 } else { 1 };
        (first..first + count).map(move |word| (location.saturating_add(word / 4), word % 4))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BuiltInUse<'a> {
    pub built_in: BuiltIn,
    pub variable: Variable<'a>,
    pub part: Part,
    pub holds: Id,
}

#[derive(Default)]
pub struct Interface<'a> {
    pub slots: Vec<Slot<'a>>,
    /// Each variable that is not per patch, with the first location after it.
    pub ends: Vec<(Variable<'a>, u64)>,
    pub built_ins: Vec<BuiltInUse<'a>>,
    /// Some slots are missing.
    pub is_partial: bool,
}

impl<'a> Interface<'a> {
    pub fn of(
        module: &Module<'a>,
        usage: &Usage<'a>,
        constants: &Constants,
        model: Model,
        class: StorageClass,
    ) -> Self {
        let mut walk = Walk { module, constants, interface: Self::default(), steps: 0 };
        for variable in usage.variables_in(class) {
            if walk.add(variable, model).is_none() {
                walk.interface.is_partial = true;
            }
        }
        walk.interface
    }

    pub fn built_in(&self, wanted: BuiltIn) -> Option<BuiltInUse<'a>> {
        self.built_ins.iter().copied().find(|it| it.built_in == wanted)
    }
}

impl Module<'_> {
    /// A decoration may stand on the member, or on the variable for all its members.
    pub fn part_decoration(
        &self,
        variable: &Variable,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<u32> {
        let on_member = || self.member_decoration(self.resource_type(variable)?, member?, decoration);
        on_member().or(self.decoration(variable.id, decoration))
    }

    pub fn is_part_decorated(
        &self,
        variable: &Variable,
        member: Option<u32>,
        decoration: Decoration,
    ) -> bool {
        let on_member = self
            .resource_type(variable)
            .zip(member)
            .is_some_and(|it| self.is_member_decorated(it.0, it.1, decoration));
        on_member || self.is_decorated(variable.id, decoration)
    }

    /// Whether the outer array of an input or an output has an element for each vertex or primitive, and so takes no locations.
    pub fn is_arrayed(&self, variable: &Variable, model: Model) -> bool {
        let has = |decoration| self.is_part_decorated(variable, Some(0), decoration);
        let is_input = variable.class == StorageClass::Input;
        match model {
            Model::TessellationControl => !has(Decoration::Patch),
            Model::TessellationEvaluation | Model::Geometry => is_input && !has(Decoration::Patch),
            Model::MeshEXT | Model::MeshNV => !is_input,
            _ => has(Decoration::PerVertexKHR),
        }
    }

    /// The members of a variable's struct, with their types. Anything else is one part.
    pub fn parts(&self, variable: &Variable) -> Vec<(Option<u32>, Id)> {
        match self.resource_type(variable).map(|it| self.as_type(it)) {
            Some(Type::Struct { members }) => (0..).map(Some).zip(members.iter().copied()).collect(),
            _ => variable.holds.map(|holds| (None, holds)).into_iter().collect(),
        }
    }
}

struct Walk<'a, 'w> {
    module: &'w Module<'a>,
    constants: &'w Constants<'w>,
    interface: Interface<'a>,
    steps: u32,
}

impl<'a> Walk<'a, '_> {
    fn add(&mut self, variable: Variable<'a>, model: Model) -> Option<()> {
        let module = self.module;
        let built_ins = module.parts(&variable).into_iter().filter_map(|(member, holds)| {
            let built_in = BuiltIn(module.part_decoration(&variable, member, Decoration::BuiltIn)?);
            Some(BuiltInUse { built_in, variable, part: Part { variable: variable.id, member }, holds })
        });
        let built_ins: Vec<_> = built_ins.collect();
        let has = |decoration| module.is_part_decorated(&variable, Some(0), decoration);
        if !built_ins.is_empty() || has(Decoration::PerTaskNV) {
            self.interface.built_ins.extend(built_ins);
            return Some(());
        }
        let is_per_patch = has(Decoration::Patch);
        let is_arrayed = module.is_arrayed(&variable, model);
        let holds = variable.holds.filter(|_| !has(Decoration::PerViewNV))?;
        let holds = if is_arrayed { module.array_levels(holds).next()?.0 } else { holds };
        let first = Slot {
            variable,
            location: module.part_decoration(&variable, Some(0), Decoration::Location)?.into(),
            component: module.decoration(variable.id, Decoration::Component).unwrap_or(0),
            number: Number::FLOAT,
            count: 1,
            is_per_patch,
            is_per_primitive: module.is_decorated(variable.id, Decoration::PerPrimitiveEXT),
        };
        let end = self.place(holds, first, 0)?;
        self.interface.ends.extend((!is_per_patch).then_some((variable, end)));
        Some(())
    }

    /// Puts a type at the location of `at`, and gives the first location after it.
    fn place(&mut self, id: Id, at: Slot<'a>, depth: u32) -> Option<u64> {
        self.steps = Some(self.steps + 1).filter(|steps| *steps < MOST_STEPS && depth < DEEPEST)?;
        let module = self.module;
        match module.as_type(id) {
            Type::Matrix { column, columns } => self.repeat(column, columns.into(), at, depth),
            Type::Array { element, length } => {
                self.repeat(element, self.constants.unsigned(length?)?, at, depth)
            }
            Type::Struct { members } => {
                let (mut next, mut end) = (at.location, at.location);
                for (index, member) in (0..).zip(members) {
                    let own = |decoration| module.member_decoration(id, index, decoration);
                    let has = |decoration| module.is_member_decorated(id, index, decoration);
                    let slot = Slot {
                        location: own(Decoration::Location).map_or(next, u64::from),
                        component: own(Decoration::Component).unwrap_or(0),
                        is_per_primitive: at.is_per_primitive || has(Decoration::PerPrimitiveEXT),
                        ..at
                    };
                    next = self.place(*member, slot, depth + 1)?;
                    end = end.max(next);
                }
                Some(end)
            }
            _ => {
                let (number, count) = module.as_numbers(id)?;
                let slot = Slot { number, count, ..at };
                self.interface.slots.push(slot);
                Some(slot.words().last()?.0.saturating_add(1))
            }
        }
    }

    fn repeat(&mut self, element: Id, count: u64, at: Slot<'a>, depth: u32) -> Option<u64> {
        let stride = self.place(element, at, depth + 1)?.saturating_sub(at.location);
        let start_of = |index: u64| at.location.saturating_add(stride.saturating_mul(index));
        for index in 1..count {
            if self.interface.slots.len() >= MOST_SLOTS {
                self.interface.is_partial = true;
                break;
            }
            self.place(element, Slot { location: start_of(index), ..at }, depth + 1)?;
        }
        Some(start_of(count))
    }
}
