//! Changes to a module, which take along the names, decorations and uses of what they remove.

use foldhash::{HashMap, HashSet};
use spvguard_check::spirv::{HEADER_WORDS, Id, Instruction, Kind, Module, Op, Type};

/// The place of the id bound in the header.
const BOUND: usize = 3;

type Words = (Op, Vec<u32>);

pub struct Editor<'m> {
    pub module: &'m Module<'m>,
    /// The instructions that need each id.
    users: HashMap<Id, Vec<usize>>,
    /// What stands in an instruction's place.
    changes: HashMap<usize, Vec<Words>>,
    gone: HashSet<Id>,
    aliases: HashMap<Id, Id>,
    /// They go before the first function.
    globals: Vec<Words>,
    bound: Id,
}

/// The places of the ids among an instruction's words, but for its result.
pub fn id_places(module: &Module, instruction: &Instruction) -> Vec<usize> {
    let (mut places, mut at) = (Vec::new(), 0);
    for operand in instruction.operands() {
        let rest = at..instruction.words.len();
        match (operand.kind, instruction.op) {
            (Kind::Type | Kind::Id | Kind::ScopeId | Kind::SemanticsId, _) => places.push(at),
            (Kind::Rest, Op::GroupMemberDecorate) => places.extend(rest.step_by(2)),
            // Each label follows a literal as wide as the selector.
            (Kind::Rest, Op::Switch) => {
                let selector = module.type_of(instruction.words[0]).and_then(|it| module.as_numbers(it));
                let width = if selector.is_some_and(|it| it.0.width > 32) { 2 } else { 1 };
                places.extend(rest.skip(width).step_by(width + 1));
            }
            _ => {}
        }
        at += operand.words.len();
    }
    places
}

/// Its first operand is an id that it only describes.
pub fn is_annotation(op: Op) -> bool {
    op.is_decoration()
        || matches!(
            op,
            Op::Name | Op::MemberName | Op::ExecutionMode | Op::ExecutionModeId | Op::TypeForwardPointer
        )
}

/// The ids that it cannot do without. An interface can do without any variable.
pub fn needed_ids<'a>(module: &Module, instruction: &Instruction<'a>) -> impl Iterator<Item = Id> + use<'a> {
    let (skipped, most) = match instruction.op {
        Op::EntryPoint | Op::GroupDecorate => (0, 1),
        op => (is_annotation(op).into(), usize::MAX),
    };
    let words = instruction.words;
    id_places(module, instruction).into_iter().skip(skipped).take(most).map(|at| words[at])
}

/// Whether a null constant can stand for its result.
pub fn can_be_null(module: &Module, instruction: &Instruction) -> bool {
    let of_type =
        instruction.result_type().filter(|_| instruction.op != Op::Function).map(|it| module.as_type(it));
    instruction.result().is_some()
        && of_type.is_some_and(|it| {
            !matches!(it, Type::Other | Type::Pointer { .. } | Type::Array { length: None, .. })
        })
}

impl<'m> Editor<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        let mut users = HashMap::<_, Vec<_>>::default();
        for instruction in &module.instructions {
            needed_ids(module, instruction)
                .for_each(|id| users.entry(id).or_default().push(instruction.index));
        }
        let (changes, gone, aliases, globals) = Default::default();
        Self { module, users, changes, gone, aliases, globals, bound: module.words[BOUND] }
    }

    /// With all that needs it. A function goes whole.
    pub fn remove(&mut self, index: usize) {
        let (module, mut pending) = (self.module, vec![index]);
        while let Some(index) = pending.pop() {
            let instruction = &module.instructions[index];
            if self.changes.get(&index).is_some_and(Vec::is_empty) {
                continue;
            }
            let is_signature = matches!(instruction.op, Op::Function | Op::FunctionParameter);
            if let Some(function) = module.function_around(index).filter(|_| is_signature) {
                module.function(function).iter().for_each(|it| self.erase(it.index));
                pending.extend(self.users.remove(&function).unwrap_or_default());
                continue;
            }
            let users = instruction.result().and_then(|id| self.users.remove(&id)).unwrap_or_default();
            // A block must keep its end.
            let (ends, others): (Vec<_>, _) = users.into_iter().partition(|it| {
                matches!(module.instructions[*it].op, Op::BranchConditional | Op::Switch | Op::ReturnValue)
            });
            if !ends.is_empty() && can_be_null(module, instruction) {
                self.make_null(index)
            } else {
                self.erase(index)
            }
            pending.extend(others);
        }
    }

    /// Alone, for one that nothing needs any more.
    pub fn erase(&mut self, index: usize) {
        self.gone.extend(self.module.instructions[index].result());
        self.changes.insert(index, Vec::new());
    }

    pub fn set(&mut self, index: usize, op: Op, words: Vec<u32>) {
        self.changes.insert(index, vec![(op, words)]);
    }

    pub fn set_all(&mut self, index: usize, instructions: Vec<Words>) {
        self.changes.insert(index, instructions);
    }

    /// Its users get a null constant. For one that `can_be_null`.
    pub fn make_null(&mut self, index: usize) {
        let words = self.module.instructions[index].words[..2].to_vec();
        if self.module.function_around(index).is_none() {
            self.set(index, Op::ConstantNull, words);
        } else if self.changes.insert(index, Vec::new()).is_none_or(|before| !before.is_empty()) {
            self.globals.push((Op::ConstantNull, words));
        }
    }

    /// Its users get that id instead.
    pub fn forward(&mut self, index: usize, to: Id) {
        let to = self.resolved(to);
        if let Some(id) = self.module.instructions[index].result().filter(|id| *id != to) {
            self.alias(id, to);
            self.erase(index);
        }
    }

    pub fn alias(&mut self, id: Id, to: Id) {
        self.aliases.insert(id, to);
    }

    pub fn constant(&mut self, of_type: Id, value: u32) -> Id {
        let declared = self.module.all(Op::Constant).map(|it| it.words);
        let added = self.globals.iter().filter(|it| it.0 == Op::Constant).map(|it| &it.1[..]);
        let known = declared
            .chain(added)
            .find(|words| matches!(**words, [own, _, same] if (own, same) == (of_type, value)));
        known.map(|words| words[1]).unwrap_or_else(|| {
            let id = self.bound;
            self.bound = id.saturating_add(1);
            self.globals.push((Op::Constant, vec![of_type, id, value]));
            id
        })
    }

    /// An alias is made only to an id that has none yet, so there is no circle.
    fn resolved(&self, id: Id) -> Id {
        std::iter::successors(Some(id), |it| self.aliases.get(it).copied()).last().unwrap_or(id)
    }

    pub fn finish(mut self) -> Vec<u32> {
        let mut output = self.module.words[..HEADER_WORDS].to_vec();
        output[BOUND] = self.bound;
        let mut globals = std::mem::take(&mut self.globals);
        for instruction in &self.module.instructions {
            if instruction.op == Op::Function {
                globals.drain(..).for_each(|(op, words)| self.write(op, &words, &mut output));
            }
            match self.changes.get(&instruction.index) {
                Some(all) => all.iter().for_each(|(op, words)| self.write(*op, words, &mut output)),
                None => self.write(instruction.op, instruction.words, &mut output),
            }
        }
        output
    }

    fn write(&self, op: Op, words: &[u32], output: &mut Vec<u32>) {
        let instruction = Instruction { index: 0, op, words };
        let is_gone = |id: Option<Id>| id.is_some_and(|it| self.gone.contains(&it));
        let is_mode = matches!(op, Op::ExecutionMode | Op::ExecutionModeId);
        let target = instruction.word(0).map(|id| if is_mode { self.resolved(id) } else { id });
        // A null constant may be of a type that went later.
        if is_annotation(op) && is_gone(target)
            || op == Op::ConstantNull && is_gone(target.map(|it| self.resolved(it)))
        {
            return;
        }
        let mut words = words.to_vec();
        for (rank, at) in id_places(self.module, &instruction).into_iter().enumerate().rev() {
            if rank > 0 && matches!(op, Op::EntryPoint | Op::GroupDecorate) && is_gone(Some(words[at])) {
                words.remove(at);
            } else {
                words[at] = self.resolved(words[at]);
            }
        }
        push(output, op, &words);
    }
}

fn push(output: &mut Vec<u32>, op: Op, words: &[u32]) {
    output.push((words.len() as u32 + 1) << 16 | op.0);
    output.extend(words);
}

/// With its ids counted from 1, in the order of their definitions.
pub fn renumbered(module: &Module) -> Vec<u32> {
    let mut numbers = HashMap::default();
    let mut number = |id: Id| {
        let next = numbers.len() as Id + 1;
        *numbers.entry(id).or_insert(next)
    };
    module.instructions.iter().filter_map(Instruction::result).for_each(|id| _ = number(id));
    let mut output = module.words[..HEADER_WORDS].to_vec();
    for instruction in &module.instructions {
        let result = instruction.result().map(|_| instruction.result_type().is_some().into());
        let mut words = instruction.words.to_vec();
        id_places(module, instruction).into_iter().chain(result).for_each(|at| words[at] = number(words[at]));
        push(&mut output, instruction.op, &words);
    }
    output[BOUND] = numbers.len() as Id + 1;
    output
}
