//! Which global variables an entry point's code reads and writes.

use foldhash::{HashMap, HashSet};

use crate::{Constants, Id, Instruction, Module, Op, Type, Usage};

/// A variable, or one member of the struct in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub variable: Id,
    pub member: Option<u32>,
}

#[derive(Default)]
pub struct Accesses<'a> {
    reads: HashMap<Part, Instruction<'a>>,
    writes: HashMap<Part, Instruction<'a>>,
    /// Pointers that go where we do not follow, such as into a call.
    escapes: HashMap<Part, Instruction<'a>>,
    used: HashSet<Id>,
    written: HashSet<Id>,
}

impl<'a> Accesses<'a> {
    pub fn of(module: &Module<'a>, usage: &Usage<'a>, constants: &Constants) -> Self {
        let whole =
            usage.variables.iter().map(|it| (it.id, (Part { variable: it.id, member: None }, it.holds)));
        // Pointers and loaded images, each with the type that it has reached.
        let mut derived: HashMap<Id, (Part, Option<Id>)> = whole.collect();
        let mut this = Self::default();
        for &instruction in usage.instructions.iter().filter(|it| !is_debug_info(module, it)) {
            for (position, id) in instruction.ids().enumerate() {
                let Some(&(part, reached)) = derived.get(&id) else { continue };
                this.used.insert(part.variable);
                let is_image = || instruction.result_type().and_then(|it| module.as_image(it)).is_some();
                let list = match (instruction.op, position) {
                    (Op::AccessChain | Op::InBoundsAccessChain, 0) => {
                        let narrowed = narrow(module, constants, (part, reached), instruction.words_from(3));
                        derived.extend(instruction.result().map(|id| (id, narrowed)));
                        continue;
                    }
                    (op @ (Op::CopyObject | Op::ImageTexelPointer | Op::Load), 0)
                        if op != Op::Load || is_image() =>
                    {
                        derived.extend(instruction.result().map(|id| (id, (part, reached))));
                        continue;
                    }
                    (Op::Load | Op::AtomicLoad | Op::ImageRead | Op::ArrayLength, 0)
                    | (Op::CopyMemory, 1) => &mut this.reads,
                    (op, 0)
                        if matches!(op, Op::Store | Op::CopyMemory | Op::ImageWrite) || op.is_atomic() =>
                    {
                        this.written.insert(part.variable);
                        &mut this.writes
                    }
                    _ => &mut this.escapes,
                };
                list.entry(part).or_insert(instruction);
            }
        }
        this
    }

    /// Whether the code names the variable. The entry point's list of variables does not count.
    pub fn uses(&self, variable: Id) -> bool {
        self.used.contains(&variable)
    }

    pub fn writes_any_of(&self, variable: Id) -> bool {
        self.written.contains(&variable)
    }

    pub fn may_write_any_of(&self, variable: Id) -> bool {
        self.writes_any_of(variable) || self.escapes.keys().any(|it| it.variable == variable)
    }

    pub fn read(&self, part: Part) -> Option<Instruction<'a>> {
        find(&self.reads, part)
    }

    pub fn write(&self, part: Part) -> Option<Instruction<'a>> {
        find(&self.writes, part)
    }

    pub fn may_write(&self, part: Part) -> bool {
        self.write(part).or(find(&self.escapes, part)).is_some()
    }

    pub fn touches(&self, part: Part) -> bool {
        self.may_write(part) || self.read(part).is_some()
    }
}

/// An access to the whole variable is one to each member.
fn find<'a>(list: &HashMap<Part, Instruction<'a>>, part: Part) -> Option<Instruction<'a>> {
    list.get(&part).or(list.get(&Part { member: None, ..part })).copied()
}

fn narrow(
    module: &Module,
    constants: &Constants,
    (part, mut reached): (Part, Option<Id>),
    indices: &[Id],
) -> (Part, Option<Id>) {
    for index in indices {
        match reached.map(|it| module.as_type(it)) {
            Some(Type::Array { element, .. }) => reached = Some(element),
            Some(Type::Struct { .. }) => {
                return (Part { member: constants.unsigned(*index).map(|it| it as u32), ..part }, None);
            }
            _ => break,
        }
    }
    (part, reached)
}

pub(crate) fn is_debug_info(module: &Module, instruction: &Instruction) -> bool {
    let set = || module.definition(instruction.word(2)?);
    instruction.op == Op::ExtInst && set().is_some_and(|it| it.text_starts_with(1, "NonSemantic."))
}
