//! A module, indexed for the questions that rules ask.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;

use crate::{Capability, Decoration, ExecutionModel, Id, Instruction, Op};

pub const MAGIC: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;

/// The whole words of `code`, in the host's byte order, which is the only one that Vulkan takes.
pub fn words(code: &[u8]) -> Vec<u32> {
    code.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_ne_bytes()).collect::<Vec<_>>().into_flattened()
}

/// A string as an instruction holds it.
pub fn text_words(text: &str) -> Vec<u32> {
    let bytes = [text.as_bytes(), &[0; 4]].concat();
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// Whether the words are a header and whole instructions. If not, our rules say why, and a
/// validator would only say it again.
pub fn is_whole(words: &[u32]) -> bool {
    offsets(words).last() == Some(words.len())
}

/// The first entry point's model, found without reading the module.
pub fn first_model(words: &[u32]) -> Option<ExecutionModel> {
    offsets(words).find_map(|offset| match *words.get(offset..)? {
        [first, model, ..] if Op(first & 0xffff) == Op::EntryPoint => Some(ExecutionModel(model)),
        _ => None,
    })
}

/// Where each instruction starts, and where the last one ends.
pub fn offsets(words: &[u32]) -> impl Iterator<Item = usize> {
    let next =
        |offset: &usize| Some(offset + (words.get(*offset)? >> 16) as usize).filter(|next| next > offset);
    std::iter::successors(Some(HEADER_WORDS).filter(|_| words.first() == Some(&MAGIC)), next)
}

/// A decoration's target: an id, or a member of the struct with that id.
type Target = (Id, Option<u32>);

#[derive(Default)]
pub struct Module<'a> {
    pub words: &'a [u32],
    pub instructions: Vec<Instruction<'a>>,
    /// The offset of the first word that starts no whole instruction. Nothing after it is read.
    pub broken_at: Option<usize>,
    definitions: Definitions,
    by_opcode: HashMap<Op, Vec<usize>>,
    names: HashMap<Id, usize>,
    decorations: HashMap<(Target, Decoration), &'a [u32]>,
    groups: HashMap<Target, Vec<Id>>,
    functions: HashMap<Id, Range<usize>>,
    pub(crate) was_asked_for_settable: AtomicBool,
}

/// The index of each id's instruction. Rules look one up for most operands.
#[derive(Default)]
struct Definitions {
    /// By id, with 1 added, so that 0 stands for none.
    dense: Vec<u32>,
    /// The header's bound is only a claim, so the table is no longer than the module.
    sparse: HashMap<Id, u32>,
}

impl Definitions {
    fn for_module(words: &[u32]) -> Self {
        let bound = words.get(3).map_or(0, |bound| words.len().min(*bound as usize));
        Self { dense: vec![0; bound], sparse: HashMap::default() }
    }

    /// An id that is defined twice keeps its first definition.
    fn add(&mut self, id: Id, index: usize) {
        let slot = self.dense.get_mut(id as usize).unwrap_or_else(|| self.sparse.entry(id).or_default());
        if *slot == 0 {
            *slot = index as u32 + 1;
        }
    }

    #[inline]
    fn get(&self, id: Id) -> Option<usize> {
        let place = self.dense.get(id as usize).map_or_else(|| self.get_sparse(id), |it| *it);
        (place as usize).checked_sub(1)
    }

    #[cold]
    fn get_sparse(&self, id: Id) -> u32 {
        self.sparse.get(&id).copied().unwrap_or_default()
    }
}

impl<'a> Module<'a> {
    /// A module without the magic word has no instructions.
    pub fn read(words: &'a [u32]) -> Self {
        let mut module = Self { words, definitions: Definitions::for_module(words), ..Self::default() };
        // This spares most of their growing. An instruction has about four words.
        module.instructions.reserve(words.len() / 4);
        module.by_opcode.reserve(words.len().min(64));
        let mut offset = if words.first() == Some(&MAGIC) { HEADER_WORDS } else { words.len() };
        let mut function = None;
        while let Some(first) = words.get(offset) {
            let end = offset + (first >> 16) as usize;
            let Some(operands) = words.get(offset + 1..end) else {
                module.broken_at = Some(offset);
                break;
            };
            let index = module.instructions.len();
            let instruction = Instruction { index, op: Op(first & 0xffff), words: operands };
            module.add(instruction);
            if instruction.op == Op::Function {
                function = instruction.result().map(|id| (id, index));
            } else if instruction.op == Op::FunctionEnd {
                module.functions.extend(function.take().map(|(id, start)| (id, start..index + 1)));
            }
            offset = end;
        }
        module
    }

    fn add(&mut self, instruction: Instruction<'a>) {
        self.instructions.push(instruction);
        self.by_opcode.entry(instruction.op).or_default().push(instruction.index);
        if let Some(id) = instruction.result() {
            self.definitions.add(id, instruction.index);
        }
        match (instruction.op, instruction.words) {
            (Op::Name, &[id, ..]) => {
                self.names.insert(id, instruction.index);
            }
            (Op::Decorate | Op::DecorateId | Op::DecorateString, [id, decoration, values @ ..]) => {
                self.decorations.insert(((*id, None), Decoration(*decoration)), values);
            }
            (Op::MemberDecorate | Op::MemberDecorateIdEXT, [id, member, decoration, values @ ..]) => {
                self.decorations.insert(((*id, Some(*member)), Decoration(*decoration)), values);
            }
            (Op::GroupDecorate, [group, ids @ ..]) => {
                ids.iter().for_each(|id| self.groups.entry((*id, None)).or_default().push(*group));
            }
            (Op::GroupMemberDecorate, [group, pairs @ ..]) => {
                for &[id, member] in pairs.as_chunks().0 {
                    self.groups.entry((id, Some(member))).or_default().push(*group);
                }
            }
            _ => {}
        }
    }

    /// As `is_whole` of its words.
    pub fn is_whole(&self) -> bool {
        self.words.first() == Some(&MAGIC) && self.words.len() >= HEADER_WORDS && self.broken_at.is_none()
    }

    /// Those after the header that belong to no whole instruction.
    pub fn unread_words(&self) -> &'a [u32] {
        let start =
            self.broken_at.unwrap_or(if self.instructions.is_empty() { HEADER_WORDS } else { usize::MAX });
        self.words.get(start..).unwrap_or_default()
    }

    /// Whether any `Constants` of this module has been asked for a constant that specialization sets or computes.
    /// If none has, then whatever was worked out from them holds for any specialization.
    pub fn was_asked_for_settable(&self) -> bool {
        self.was_asked_for_settable.load(Relaxed)
    }

    /// Major and minor.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.words.get(1).copied().unwrap_or_default().to_be_bytes();
        (major, minor)
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'a>> {
        self.by_opcode.get(&op).into_iter().flatten().map(|index| self.instructions[*index])
    }

    /// Those whose opcode is wanted, in their order. It asks once for each opcode that the module has.
    pub fn all_where(&self, is_wanted: impl Fn(Op) -> bool) -> impl Iterator<Item = Instruction<'a>> {
        let mut indexes =
            Vec::from_iter(self.by_opcode.iter().filter(|it| is_wanted(*it.0)).flat_map(|it| it.1));
        indexes.sort_unstable();
        indexes.into_iter().map(|index| self.instructions[*index])
    }

    #[inline]
    pub fn definition(&self, id: Id) -> Option<Instruction<'a>> {
        Some(self.instructions[self.definitions.get(id)?])
    }

    /// From `OpFunction` to `OpFunctionEnd`.
    pub fn function(&self, id: Id) -> &[Instruction<'a>] {
        self.functions.get(&id).map_or(&[], |range| &self.instructions[range.clone()])
    }

    /// The function that the instruction at this index is part of.
    pub fn function_around(&self, index: usize) -> Option<Id> {
        let starts = self.by_opcode.get(&Op::Function)?;
        let start = starts[..starts.partition_point(|start| *start <= index)].last()?;
        self.instructions[*start]
            .result()
            .filter(|id| self.functions.get(id).is_some_and(|it| it.contains(&index)))
    }

    /// The block that the instruction at this index is part of, from its label to its terminator.
    pub fn block_around(&self, index: usize) -> Option<&[Instruction<'a>]> {
        let labels = self.by_opcode.get(&Op::Label)?;
        let (before, after) = labels.split_at(labels.partition_point(|label| *label <= index));
        let from_label =
            &self.instructions[*before.last()?..after.first().map_or(self.instructions.len(), |it| *it)];
        let block = &from_label[..=from_label.iter().rposition(|it| it.op.ends_block())?];
        (block.last()?.index >= index).then_some(block)
    }

    /// The id's `OpName`.
    pub fn naming(&self, id: Id) -> Option<Instruction<'a>> {
        Some(self.instructions[*self.names.get(&id)?])
    }

    pub fn name(&self, id: Id) -> Option<String> {
        Some(self.naming(id)?.text(1)).filter(|name| !name.is_empty())
    }

    /// What a message calls this id: `%name`, or `%7` where it has none.
    pub fn label(&self, id: Id) -> String {
        format!("%{}", self.name(id).unwrap_or_else(|| id.to_string()))
    }

    pub fn declaration(&self, capability: Capability) -> Option<Instruction<'a>> {
        self.all(Op::Capability).find(|instruction| instruction.word(0) == Some(capability.0))
    }

    pub fn is_decorated(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration_words((id, None), decoration).is_some()
    }

    pub fn is_member_decorated(&self, id: Id, member: u32, decoration: Decoration) -> bool {
        self.decoration_words((id, Some(member)), decoration).is_some()
    }

    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decoration_words((id, None), decoration)?.first().copied()
    }

    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.decoration_words((id, Some(member)), decoration)?.first().copied()
    }

    fn decoration_words(&self, target: Target, decoration: Decoration) -> Option<&'a [u32]> {
        let groups = self.groups.get(&target).into_iter().flatten().map(|group| (*group, None));
        std::iter::once(target).chain(groups).find_map(|it| self.decorations.get(&(it, decoration)).copied())
    }
}
