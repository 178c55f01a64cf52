//! Shared memory: the number of each word in it, arrays of our own there, and which of its words have been written.

use foldhash::HashMap;
use spirv::{BuiltIn, Decoration, Id, Instruction, Op, Scope, StorageClass, Type};
use spvguard_check::stage::specialized_constants;

use super::Sanitizer;
use crate::builder::{Builder, Operand, UINT, Value};
use crate::pass::Pass;
use crate::shapes;

/// An access to more scalars at once is not followed word by word.
pub const MOST_WORDS_AT_ONCE: u32 = 16;

/// Numbers the scalars of all shared variables, one after another.
pub struct SharedWords {
    starts: HashMap<Id, u32>,
    /// The scalars in each type.
    sizes: HashMap<Id, u32>,
    pub count: u32,
}

impl SharedWords {
    /// `None` where the entry point has no shared memory.
    pub fn new(pass: &Pass, sanitizer: &Sanitizer) -> Option<Self> {
        let module = pass.module;
        sanitizer.recipe.workgroup?;
        let constants = specialized_constants(module, Some(&sanitizer.recipe.specialization));
        let types = module.all_where(Op::is_type).filter_map(|it| it.result());
        let sizes = HashMap::from_iter(
            types.filter_map(|it| Some((it, shapes::specialized_scalar_count(module, it, &constants)?))),
        );
        let mut this = Self { starts: HashMap::default(), sizes, count: 0 };
        for variable in module.usage(&pass.entry).variables_in(StorageClass::Workgroup) {
            if let Some(size) = variable
                .holds
                .and_then(|it| this.sizes.get(&it))
                .filter(|_| pass.origin(variable.declaration).is_some())
            {
                this.starts.insert(variable.id, this.count);
                this.count = this.count.checked_add(*size)?;
            }
        }
        (this.count > 0).then_some(this)
    }

    /// How many words the pointer points to. `None` for one that leads into no variable that is numbered.
    pub fn size_of(&self, pass: &Pass, pointer: Id) -> Option<u32> {
        let (_, holds) = pass.module.pointee(pointer).filter(|it| it.0 == StorageClass::Workgroup)?;
        self.starts.get(&shapes::root_of(pass.module, pointer)?)?;
        self.sizes.get(&holds).copied()
    }

    /// The numbers of the first words that the pointer points to. An index out of range gives one of them all the same.
    pub fn numbers(&self, pass: &mut Pass, pointer: Id) -> Option<Vec<Value>> {
        let (module, size) = (pass.module, self.size_of(pass, pointer)?);
        let steps = Vec::from_iter(module.derivation(pointer));
        let root = steps.last()?.result()?;
        let (mut reached, mut first) = (module.pointee(root)?.1, pass.uint(self.starts[&root]));
        for &index in steps.iter().rev().filter(|it| it.op.is_plain_chain()).flat_map(|it| it.words_from(3)) {
            let part = shapes::part_type(module, reached, index)?;
            let offset = match module.as_type(reached) {
                Type::Struct { members } => pass
                    .uint(members[..module.literal(index)? as usize].iter().map(|it| self.sizes[it]).sum()),
                _ => {
                    let index = pass.value(index).map(|it| pass.as_uint(it))?;
                    pass.binary(Op::IMul, index, self.sizes[&part])
                }
            };
            (first, reached) = (pass.add(first, offset), part);
        }
        let last_start = pass.uint(self.count - size);
        let first = pass.glsl(spirv::glsl::UMin, &[first, last_start]);
        Some((0..size.min(MOST_WORDS_AT_ONCE)).map(|at| pass.add(first, at)).collect())
    }
}

/// An array of words in shared memory, which the group fills with zeros before the program's code runs.
#[derive(Clone, Copy)]
pub struct SharedArray {
    variable: Id,
    word_pointer: Id,
}

impl SharedArray {
    /// `None` where there is no room, and then the check that `purpose` names is noted as a gap.
    pub fn new(pass: &mut Pass, sanitizer: &mut Sanitizer, length: u32, purpose: &str) -> Option<Self> {
        let (module, group_size) = (pass.module, sanitizer.recipe.workgroup?.invocations);
        let is_block = |it: spirv::Variable| {
            it.class == StorageClass::Workgroup
                && it.holds.is_some_and(|it| module.is_decorated(it, Decoration::Block))
        };
        let (why, room) = match module.variables().any(is_block) {
            true => ("its shared memory has an explicit layout", None),
            false => (
                "shared memory has no room for it",
                sanitizer.shared_room.checked_sub(length.saturating_mul(4)),
            ),
        };
        let Some(room) = room else {
            sanitizer.gaps.insert(format!("no check of {purpose}, since {why}"));
            return None;
        };
        sanitizer.shared_room = room;
        let uint = pass.type_id(UINT, 1);
        let (holds, word_pointer) = (
            pass.editor.array_type(uint, length),
            pass.editor.declare(Op::TypePointer, &[StorageClass::Workgroup.0, uint]),
        );
        let (this, next) =
            (Self { variable: pass.variable(StorageClass::Workgroup, holds), word_pointer }, pass.counter());
        let first = pass.uint_built_in(BuiltIn::LocalInvocationIndex, 1);
        pass.store(next, first);
        let is_inside = |builder: &mut Builder| {
            let index = builder.load(next);
            builder.compare(Op::ULessThan, index, length)
        };
        pass.while_loop(is_inside, |builder| {
            let index = builder.load(next);
            let (zero, after) = (builder.uint(0), builder.add(index, group_size));
            // Under the Vulkan memory model, no barrier orders a plain store.
            this.atomic(builder, Op::AtomicExchange, index, Some(zero));
            builder.store(next, after);
        });
        let [scope, semantics] = pass.barrier_operands();
        pass.emit(Op::ControlBarrier, &[scope, scope, semantics]);
        let start = pass.start_of(module.function(pass.entry.function)[1].words[0]);
        pass.put_blocks_before(start)?;
        Some(this)
    }

    fn word(self, builder: &mut Builder, index: Value) -> Id {
        builder.emit_value(Op::AccessChain, self.word_pointer, &[self.variable, index.id])
    }

    /// A relaxed atomic operation, which takes no operand or one.
    pub fn atomic(self, builder: &mut Builder, op: Op, index: impl Operand, operand: Option<Value>) -> Value {
        let index = index.fitted(builder, UINT, 1);
        let operands = [self.word(builder, index), builder.uint(Scope::Workgroup.0).id, builder.uint(0).id];
        builder.compute(op, UINT, 1, &Vec::from_iter(operands.into_iter().chain(operand.map(|it| it.id))))
    }
}

/// The scope of the invocations that wait for each other. `None` for any instruction but a control barrier.
pub fn barrier_scope(pass: &Pass, instruction: Instruction) -> Option<Scope> {
    (instruction.op == Op::ControlBarrier).then(|| pass.module.literal(instruction.words[0]).map(Scope))?
}

/// A bit for each word of shared memory, which is set once any invocation has written it.
pub struct WrittenWords {
    words: SharedWords,
    bits: SharedArray,
}

impl WrittenWords {
    pub fn new(pass: &mut Pass, sanitizer: &mut Sanitizer) -> Option<Self> {
        let (module, mut words) = (pass.module, SharedWords::new(pass, sanitizer)?);
        words
            .starts
            .retain(|variable, _| module.definition(*variable).is_some_and(|it| it.word(3).is_none()));
        for (instruction, _) in
            pass.own_code().filter(|it| !it.0.op.is_plain_chain() && it.0.op != Op::CopyObject)
        {
            let accessed = shapes::accessed_pointers(instruction);
            for pointer in instruction.ids() {
                let is_followed = |size| {
                    accessed.contains(&(pointer, false))
                        || accessed.contains(&(pointer, true)) && size <= MOST_WORDS_AT_ONCE
                };
                if words.size_of(pass, pointer).is_some_and(|it| !is_followed(it)) {
                    words.starts.remove(&shapes::root_of(module, pointer)?);
                }
            }
        }
        words.starts.keys().next()?;
        Some(Self {
            bits: SharedArray::new(pass, sanitizer, words.count.div_ceil(32), "unwritten shared memory")?,
            words,
        })
    }

    pub fn is_read_by(&self, pass: &Pass, instruction: Instruction) -> bool {
        (instruction.op == Op::Load
            || instruction.op.is_atomic()
                && instruction.result().is_some()
                && instruction.op != Op::AtomicExchange)
            && self.words.size_of(pass, instruction.words[2]).is_some_and(|it| it <= MOST_WORDS_AT_ONCE)
    }

    /// For each leaf of what the instruction reads, the lanes that nothing has written.
    pub fn unwritten_leaves(&self, pass: &mut Pass, read: Instruction) -> Vec<Value> {
        let mut scalars = Vec::new();
        for number in self.words.numbers(pass, read.words[2]).unwrap_or_default() {
            let (index, bit) = place_of_bit(pass, number);
            let word = self.bits.atomic(pass, Op::AtomicLoad, index, None);
            let own = pass.mask(word, bit);
            scalars.push(pass.is(own, 0u32));
        }
        let leaves = shapes::leaves(pass.module, read.words[0]).into_iter().map(|it| self.words.sizes[&it.1]);
        let leaves = leaves.map(|lanes| match &Vec::from_iter(scalars.drain(..lanes as usize))[..] {
            &[scalar] => scalar,
            all => {
                pass.compute(Op::CompositeConstruct, None, lanes, &Vec::from_iter(all.iter().map(|it| it.id)))
            }
        });
        leaves.collect()
    }

    /// An atomic that computes with the old value leaves the word as undefined as it was.
    pub fn note_write(&self, pass: &mut Pass, instruction: Instruction) {
        let overwrites =
            matches!(instruction.op, Op::Store | Op::CopyMemory | Op::AtomicStore | Op::AtomicExchange);
        let written = shapes::accessed_pointers(instruction).into_iter().filter(|it| overwrites && it.1);
        for number in Vec::from_iter(written.filter_map(|it| self.words.numbers(pass, it.0)).flatten()) {
            let (index, bit) = place_of_bit(pass, number);
            self.bits.atomic(pass, Op::AtomicOr, index, Some(bit));
        }
    }
}

fn place_of_bit(pass: &mut Pass, number: Value) -> (Value, Value) {
    let (index, rank, one) =
        (pass.binary(Op::ShiftRightLogical, number, 5u32), pass.mask(number, 31u32), pass.uint(1));
    (index, pass.binary(Op::ShiftLeftLogical, one, rank))
}
