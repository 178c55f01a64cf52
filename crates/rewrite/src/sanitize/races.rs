//! Two invocations at one word of shared memory, one of them writing, with no barrier between.
//!
//! Each word has a shadow word with its latest access. From the highest bits down, that holds the number of barriers
//! passed, whether it was a write, who made it, and a tag. A write's tag is a digest of its value. A read's tag says
//! which read it was, so that a race is put down to the read whichever access came first.

use foldhash::HashSet;
use std::ops::Range;

use spirv::{BuiltIn, Id, Instruction, Op, Scope, StorageClass};

use super::Sanitizer;
use super::shared::{SharedArray, SharedWords, barrier_scope};
use super::site::{Check, Site};
use crate::builder::Value;
use crate::pass::Pass;
use crate::shapes;

const TAG_BITS: u32 = 9;
const ACTOR_BITS: u32 = 10;
const WRITES: u32 = 1 << (TAG_BITS + ACTOR_BITS);
/// One more barrier passed. After the last epoch that fits, nothing is checked.
const EPOCH: u32 = WRITES << 1;
const LAST_EPOCH: u32 = !(EPOCH - 1);

struct Races {
    words: SharedWords,
    accesses: SharedArray,
    /// One less than the invocation's epoch, so that it can start as 0.
    passed: Id,
    actor: BuiltIn,
    /// The bits of the reads' sites.
    reads: Range<usize>,
}

pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let Some((words, group)) = SharedWords::new(pass, sanitizer).zip(sanitizer.recipe.workgroup) else {
        return;
    };
    let is_shared_read = |it: &(Instruction, u32)| {
        accesses_of(it.0).any(|(pointer, writes)| !writes && words.size_of(pass, pointer).is_some())
    };
    let reads = Vec::from_iter(pass.own_code().filter(is_shared_read));
    let is_too_large = group.invocations > 1 << ACTOR_BITS || reads.len() > 1 << TAG_BITS;
    if is_too_large || has_locks(pass) {
        let why = if is_too_large {
            "it has too many invocations or reads"
        } else {
            "it orders shared memory with atomics"
        };
        sanitizer.gaps.insert(format!("no check of races, since {why}"));
        return;
    }
    let Some(accesses) = SharedArray::new(pass, sanitizer, words.count, "races") else { return };
    // Where subgroups have barriers of their own, only a race between two subgroups is certain.
    let has_subgroup_barriers = pass.own_code().any(|it| barrier_scope(pass, it.0) == Some(Scope::Subgroup));
    let actor = if has_subgroup_barriers { BuiltIn::SubgroupId } else { BuiltIn::LocalInvocationIndex };
    if has_subgroup_barriers {
        sanitizer.uses_subgroups = true;
        pass.editor.require(spirv::Capability::GroupNonUniform);
    }
    let first = sanitizer.faults.sites.len();
    reads.iter().for_each(|it| _ = sanitizer.faults.bit_of(pass, Site::new(it.1, Check::Race)));
    let races = Races { words, accesses, passed: pass.counter(), actor, reads: first..first + reads.len() };
    for (instruction, origin) in pass.own_code() {
        if barrier_scope(pass, instruction) == Some(Scope::Workgroup) {
            let (passed, most) = (pass.load(races.passed), pass.uint(LAST_EPOCH - EPOCH));
            let next = pass.add(passed, EPOCH);
            let next = pass.glsl(spirv::glsl::UMin, &[next, most]);
            pass.store(races.passed, next);
        }
        accesses_of(instruction)
            .for_each(|access| races.check_access(pass, sanitizer, instruction, access, origin));
        pass.put_before(instruction.index);
    }
}

/// Each pointer with whether it is written. Atomics do not race with each other, and so count as reads.
fn accesses_of(instruction: Instruction) -> impl Iterator<Item = (Id, bool)> {
    let is_atomic = instruction.op.is_atomic();
    shapes::accessed_pointers(instruction)
        .into_iter()
        .map(move |(pointer, writes)| (pointer, writes && !is_atomic))
}

impl Races {
    fn check_access(
        &self,
        pass: &mut Pass,
        sanitizer: &mut Sanitizer,
        access: Instruction,
        (pointer, writes): (Id, bool),
        origin: u32,
    ) {
        let Some(numbers) = self.words.numbers(pass, pointer) else { return };
        let (passed, actor) = (pass.load(self.passed), pass.uint_built_in(self.actor, 1));
        let (epoch, own_bits) = (pass.add(passed, EPOCH), pass.binary(Op::ShiftLeftLogical, actor, TAG_BITS));
        let (stamp, is_checked) = (pass.add(epoch, own_bits), pass.is_not(epoch, LAST_EPOCH));
        let written = access.word(1).filter(|_| access.op == Op::Store).and_then(|it| pass.value(it));
        let (site, faults) = (Site::new(origin, Check::Race), &mut sanitizer.faults);
        for (lane, number) in (0..).zip(numbers) {
            let tag = match written {
                Some(value) => digest(pass, value, lane),
                None if writes => pass.uint(0),
                None => {
                    let rank = faults.bit_of(pass, site) - self.reads.start;
                    pass.uint(rank as u32)
                }
            };
            let mark = pass.add(tag, if writes { WRITES } else { 0 });
            let own = pass.add(stamp, mark);
            // A write of this epoch has a higher number than any read, and so outlasts it.
            let earlier = self.accesses.atomic(
                pass,
                if writes { Op::AtomicExchange } else { Op::AtomicUMax },
                number,
                Some(own),
            );
            let [its_epoch, its_kind, its_bits, its_tag] =
                [LAST_EPOCH, WRITES, WRITES - (1 << TAG_BITS), (1 << TAG_BITS) - 1]
                    .map(|it| pass.mask(earlier, it));
            let conditions = [pass.is(its_epoch, epoch), pass.is_not(its_bits, own_bits)];
            let (meets_another, was_write) = (
                conditions.into_iter().fold(is_checked, |all, next| pass.and(all, next)),
                pass.is_not(its_kind, 0u32),
            );
            let mut is_race = pass.and(meets_another, was_write);
            if writes {
                // Many invocations may write the same value, as to a flag.
                let (differs, was_read) = (pass.is_not(its_tag, tag), pass.not(was_write));
                is_race = pass.and(is_race, differs);
                let (follows_read, bit) =
                    (pass.and(meets_another, was_read), pass.add(its_tag, self.reads.start as u32));
                faults.note_bit(pass, follows_read, bit, self.reads.clone());
            }
            let (other, are_subgroups) = (
                pass.binary(Op::ShiftRightLogical, its_bits, TAG_BITS),
                pass.uint((self.actor == BuiltIn::SubgroupId).into()),
            );
            faults.note(pass, is_race, site, &[other, actor, are_subgroups]);
        }
    }
}

fn digest(pass: &mut Pass, written: Value, lane: u32) -> Value {
    const MIXER: u32 = 0x9e37_79b1;
    let scalar = pass.lane(written, lane);
    let bits = match scalar.number {
        None => pass.select(scalar, 1u32, 0u32),
        Some(number) if number.is_float() => {
            pass.as_float(scalar).map(|it| pass.as_uint(it)).unwrap_or_else(|| pass.uint(0))
        }
        Some(_) => pass.as_uint(scalar),
    };
    let mixed = pass.binary(Op::IMul, bits, MIXER);
    pass.binary(Op::ShiftRightLogical, mixed, 32 - TAG_BITS)
}

/// Whether the shader may hand shared memory from one invocation to another without a barrier, as a lock or a flag does.
fn has_locks(pass: &Pass) -> bool {
    let is_shared = |it: Instruction| {
        shapes::accessed_pointers(it)
            .iter()
            .any(|it| pass.module.pointee(it.0).is_some_and(|it| it.0 == StorageClass::Workgroup))
    };
    let code = Vec::from_iter(pass.own_code().map(|it| it.0));
    let orders = |(at, it): (usize, &Instruction)| {
        // `memoryBarrierShared(); barrier();` is one barrier.
        let next = code[at..].iter().find(|it| it.op != Op::MemoryBarrier);
        let is_barrier = it.op == Op::ControlBarrier
            || next.is_some_and(|it| barrier_scope(pass, *it) == Some(Scope::Workgroup));
        let mut semantics = it.operands().filter(|it| it.kind == spirv::Kind::SemanticsId);
        !is_barrier && semantics.any(|it| pass.module.literal(it.words[0]) != Some(0))
    };
    let atomics = code.iter().filter(|it| it.op.is_atomic() && is_shared(**it));
    let results = HashSet::from_iter(atomics.filter_map(Instruction::result));
    code.iter().flat_map(Instruction::ids).any(|it| results.contains(&it))
        && code.iter().enumerate().any(orders)
}
