//! Cuts faults out of a copy of a module, so that a validator gets past them to the next.
//!
//! Only taking away keeps the rest true: a function loses its body, and a declaration goes with all
//! that uses it. Where something that the module needs would go, the search ends.

use foldhash::HashSet;

use super::Complaint;
use spirv::Edited;
use spirv::{Decoration, HEADER_WORDS, Id, Instruction, Module, Op, Use, Uses};

const OUT_OF_ORDER: [&str; 3] = ["invalid layout section", "must be in a function", "Function end cannot"];

pub struct Excision<'m> {
    module: &'m Module<'m>,
    uses: Uses,
    /// By instruction.
    is_cut: Vec<bool>,
    /// Functions that have lost their bodies.
    emptied: HashSet<Id>,
    /// Decorations that are cut while their targets stay, and may now be missed.
    loose: Vec<Instruction<'m>>,
}

/// What a complaint about a remainder means.
pub enum Next {
    /// The module has this fault too.
    Fault(Complaint),
    /// A cut may have caused it, and a deeper one is made.
    Again,
}

impl<'m> Excision<'m> {
    /// `None` for a module in which it is not clear what belongs to what.
    pub fn new(module: &'m Module<'m>) -> Option<Self> {
        let mut is_in_function = false;
        for instruction in &module.instructions {
            let Instruction { index, op, .. } = *instruction;
            if let Op::Function | Op::FunctionEnd = op {
                require(
                    std::mem::replace(&mut is_in_function, op == Op::Function) == (op == Op::FunctionEnd),
                )?;
            }
            require(
                instruction
                    .result()
                    .is_none_or(|id| module.definition(id).is_some_and(|it| it.index == index)),
            )?;
        }
        let (is_cut, emptied) = (vec![false; module.instructions.len()], HashSet::default());
        (!is_in_function).then_some(Self {
            module,
            uses: Uses::of(module),
            is_cut,
            emptied,
            loose: Vec::new(),
        })
    }

    /// After `None`, from here or from `classify`, nothing more can be learned.
    pub fn cut(&mut self, fault: &Complaint) -> Option<()> {
        // One instruction out of order makes all that follow look so.
        require(!OUT_OF_ORDER.iter().any(|words| fault.text.contains(words)))?;
        let instruction = *self.module.instructions.get(fault.instruction?)?;
        let function = self.module.function_around(instruction.index);
        let mut pending = function.map_or(vec![instruction.index], |function| self.empty(function));
        // A missing definition is one fault, however many use it.
        for id in instruction.result_type().into_iter().chain(instruction.ids()) {
            if self.module.definition(id).is_none() {
                pending.extend(self.with_users_of(id));
            }
        }
        self.remove(pending)
    }

    /// What is left of the module.
    pub fn remainder(&self) -> Edited {
        self.module.edited(|editor| {
            editor.remove_where(|it| self.is_cut[it.index]);
            let ends = self.emptied.iter().filter_map(|it| self.module.function(*it).last());
            ends.filter(|it| !self.is_cut[it.index])
                .for_each(|it| editor.insert(it.index, Op::Unreachable, &[]));
        })
    }

    pub fn classify(&mut self, complaint: &Complaint, remainder: &Edited) -> Option<Next> {
        let instruction = self.module.instructions[remainder.origin(complaint.instruction?)?];
        let function = self.module.function_around(instruction.index);
        if let Some(function) = function.filter(|it| self.emptied.contains(it)) {
            // The fault was in its signature.
            return self
                .remove(self.module.function(function).iter().map(|it| it.index).collect())
                .map(|()| Next::Again);
        }
        if self.may_miss_a_decoration(complaint, instruction, function.is_some()) {
            let loose = std::mem::take(&mut self.loose);
            let targets = loose.iter().filter_map(|it| self.module.definition(it.word(0)?));
            let targets = targets.flat_map(|it| self.with_its_function(it)).collect();
            return self.remove(targets).map(|()| Next::Again);
        }
        require(!complaint.ids().any(|(id, _)| self.is_gone(id)))?;
        let text = self.with_offset_in_the_module(&complaint.text, instruction.index);
        Some(Next::Fault(Complaint { text, instruction: Some(instruction.index) }))
    }

    fn may_miss_a_decoration(&self, complaint: &Complaint, at: Instruction, is_in_function: bool) -> bool {
        let changes_access = |it: &Instruction| {
            [Decoration::Block, Decoration::BufferBlock].iter().any(|kind| it.word(1) == Some(kind.0))
        };
        let is_about_one = ["ecorat", "layout"].iter().any(|word| complaint.text.contains(word));
        !self.loose.is_empty()
            && !at.op.is_decoration()
            && (!is_in_function || is_about_one || self.loose.iter().any(changes_access))
    }

    /// Word offsets shift with a cut.
    fn with_offset_in_the_module(&self, text: &str, index: usize) -> String {
        const OFFSET: &str = "starting at word ";
        let Some((before, after)) = text.split_once(OFFSET) else { return text.into() };
        let words: usize = self.module.instructions[..index].iter().map(|it| 1 + it.words.len()).sum();
        let after = after.trim_start_matches(|it: char| it.is_ascii_digit());
        format!("{before}{OFFSET}{}{after}", HEADER_WORDS + words)
    }

    fn is_gone(&self, id: Id) -> bool {
        self.module.definition(id).is_some_and(|it| self.is_cut[it.index])
    }

    /// Gives the instructions to remove, which is all of them where there is no block to keep.
    fn empty(&mut self, function: Id) -> Vec<usize> {
        if !self.emptied.insert(function) {
            return Vec::new();
        }
        let all = self.module.function(function);
        let label = all.iter().find(|it| it.op == Op::Label).map(|it| it.index);
        let stays = |it: &Instruction| match it.op {
            Op::Function | Op::FunctionEnd => label.is_some(),
            Op::FunctionParameter => Some(it.index) < label,
            _ => Some(it.index) == label,
        };
        all.iter().filter(|it| !stays(it)).map(|it| it.index).collect()
    }

    /// What has to go for this instruction to go.
    fn with_its_function(&mut self, instruction: Instruction) -> Vec<usize> {
        match (self.module.function_around(instruction.index), instruction.op) {
            (None, _) => vec![instruction.index],
            (Some(function), Op::Function | Op::FunctionParameter) => {
                self.module.function(function).iter().map(|it| it.index).collect()
            }
            (Some(function), _) => self.empty(function),
        }
    }

    fn remove(&mut self, mut pending: Vec<usize>) -> Option<()> {
        let module = self.module;
        while let Some(index) = pending.pop() {
            let instruction = module.instructions[index];
            if std::mem::replace(&mut self.is_cut[index], true) {
                continue;
            }
            require(!self.is_needed(instruction))?;
            if instruction.op.is_decoration() && !instruction.word(0).is_some_and(|it| self.is_gone(it)) {
                self.loose.push(instruction);
            }
            pending.extend(instruction.result().into_iter().flat_map(|id| self.with_users_of(id)));
        }
        Some(())
    }

    /// What has to go for this id to go.
    fn with_users_of(&mut self, id: Id) -> Vec<usize> {
        let mut pending = Vec::new();
        for Use { index, is_needed } in self.uses.take(id) {
            let user = self.module.instructions[index];
            let is_in_interface = user.op == Op::EntryPoint && !is_needed;
            if !is_in_interface && !self.is_cut[user.index] {
                pending.extend(self.with_its_function(user));
            }
        }
        pending
    }

    /// Whether something else could turn faulty without it.
    fn is_needed(&self, instruction: Instruction) -> bool {
        let Instruction { op, index, .. } = instruction;
        match instruction.result() {
            // It stands in for an execution mode.
            Some(id) if op.is_constant() => self.module.is_decorated(id, Decoration::BuiltIn),
            Some(_) => false,
            None => match op {
                Op::Name | Op::MemberName | Op::Line | Op::NoLine => false,
                Op::TypeForwardPointer => !instruction.word(0).is_some_and(|it| self.is_gone(it)),
                Op::Capability | Op::Extension | Op::MemoryModel | Op::EntryPoint => true,
                Op::ExecutionMode | Op::ExecutionModeId | Op::GroupDecorate | Op::GroupMemberDecorate => true,
                _ => !op.is_decoration() && self.module.function_around(index).is_none(),
            },
        }
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
