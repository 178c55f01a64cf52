//! Device addresses that are null, misaligned or in no live buffer. An access through one is skipped.

use spirv::{Constants, Footprints, Id, Instruction, Kind, MemoryAccess, Op, StorageClass};
use spvguard_calls::sanitizer::buffer::{MOST_RANGES, RANGE_COUNT, RANGES, RANGES_VERSION};

use super::site::{Check, Site};
use super::{ReportBuffer, Sanitizer};
use crate::builder::{Builder, UINT, Value};
use crate::pass::Pass;
use crate::shapes;

/// The low and the high word.
type Address = [Value; 2];

pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let module = pass.module;
    let is_address =
        |it: &(Id, bool)| module.pointee(it.0).is_some_and(|it| it.0 == StorageClass::PhysicalStorageBuffer);
    let accesses = pass
        .own_code()
        .map(|(instruction, origin)| (instruction, origin, shapes::accessed_pointers(instruction)));
    let accesses = Vec::from_iter(accesses.filter(|it| it.2.iter().any(is_address)));
    if accesses.is_empty() {
        return;
    }
    let (footprints, is_dangling) =
        (Footprints::measure(module, &Constants::unspecialized(module)), pass.counter());
    let search = search_function(pass, sanitizer.buffer(), is_dangling);
    for (access, origin, pointers) in accesses {
        let faults = pointers.into_iter().filter(is_address).map(|(pointer, _)| {
            let bits = pass.compute(Op::Bitcast, UINT, 2, &[pointer]);
            let ([low, high], holds) =
                ([0, 1].map(|it| pass.lane(bits, it)), module.pointee(pointer).map(|it| it.1));
            let size = holds.and_then(|it| footprints.bounds(it)).map_or(1, |it| it.least as u32);
            let [size, alignment] =
                [size, alignment_of(access).unwrap_or(if access.op.is_atomic() { size } else { 1 })]
                    .map(|it| pass.uint(it));
            pass.call(search, &[low, high, size]);
            let (answer, rest) = (pass.load(is_dangling), pass.binary(Op::UMod, low, alignment));
            let (is_dangling, is_misaligned) = (pass.is_not(answer, 0u32), pass.is_not(rest, 0u32));
            sanitizer.faults.note(
                pass,
                is_dangling,
                Site::new(origin, Check::DanglingAddress),
                &[low, high, size],
            );
            let is_live = pass.not(is_dangling);
            let is_only_misaligned = pass.and(is_misaligned, is_live);
            sanitizer.faults.note(
                pass,
                is_only_misaligned,
                Site::new(origin, Check::Misaligned),
                &[low, high, alignment],
            );
            pass.or(is_dangling, is_misaligned)
        });
        let is_faulty = Vec::from_iter(faults).into_iter().reduce(|any, next| pass.or(any, next));
        pass.skip_if(is_faulty.expect("it has such a pointer"), access);
    }
}

/// The literal of `Aligned` is the first operand after the mask. A copy may have a mask for each of its pointers.
fn alignment_of(access: Instruction) -> Option<u32> {
    let operands = Vec::from_iter(access.operands());
    let is_aligned = |pair: &&[spirv::Operand]| {
        pair[0].kind == Kind::MemoryAccess && pair[0].words[0] & MemoryAccess::Aligned.0 != 0
    };
    operands.windows(2).filter(is_aligned).map(|pair| pair[1].words[0]).min()
}

/// The function takes an address and a size, and leaves 1 in the variable where they are certainly in no buffer.
fn search_function(pass: &mut Pass, buffer: ReportBuffer, is_dangling: Id) -> Id {
    let [below, above] = [(); 2].map(|()| pass.counter());
    pass.function(|builder, [low, high, size]| {
        let read = |builder: &mut Builder, range: Value, first_word: u32| {
            let offset = builder.binary(Op::IMul, range, 4u32);
            [0, 1].map(|half| {
                let at = builder.add(offset, RANGES + first_word + half);
                buffer.load(builder, at)
            })
        };
        let [version, count] = [RANGES_VERSION, RANGE_COUNT].map(|it| buffer.load(builder, it));
        let is_listed = builder.compare(Op::ULessThanEqual, count, MOST_RANGES);
        let count = builder.select(is_listed, count, 0u32);
        builder.store(below, 0u32);
        builder.store(above, count);
        // The search ends with the number of ranges that start at the address or before it.
        let is_open = |builder: &mut Builder| {
            let [below, above] = [below, above].map(|it| builder.load(it));
            builder.compare(Op::ULessThan, below, above)
        };
        builder.while_loop(is_open, |builder| {
            let [first, end] = [below, above].map(|it| builder.load(it));
            let sum = builder.add(first, end);
            let middle = builder.binary(Op::ShiftRightLogical, sum, 1u32);
            let (start, next) = (read(builder, middle, 0), builder.add(middle, 1u32));
            let starts_later = is_less(builder, [low, high], start);
            builder.store_if(starts_later, above, middle);
            let starts_earlier = builder.not(starts_later);
            builder.store_if(starts_earlier, below, next);
        });
        let (starts, one) = (builder.load(below), builder.uint(1));
        let at_least_one = builder.max(starts, one);
        let range = builder.binary(Op::ISub, at_least_one, one);
        let (range_end, own_end) = (read(builder, range, 2), advanced(builder, [low, high], size));
        let (has_none, ends_later) = (builder.is(starts, 0u32), is_less(builder, range_end, own_end));
        let is_outside = builder.or(has_none, ends_later);
        // What was read while the layer changed the ranges proves nothing.
        let (version_now, even) = (buffer.load(builder, RANGES_VERSION), builder.mask(version, !1u32));
        let is_steady = builder.is(version_now, even);
        let is_certain =
            [is_listed, is_steady].into_iter().fold(is_outside, |all, next| builder.and(all, next));
        let any_bits = builder.binary(Op::BitwiseOr, low, high);
        let is_null = builder.is(any_bits, 0u32);
        let is_faulty = builder.or(is_certain, is_null);
        let answer = builder.select(is_faulty, 1u32, 0u32);
        builder.store(is_dangling, answer);
    })
}

fn is_less(builder: &mut Builder, left: Address, right: Address) -> Value {
    let [in_low, in_high] = [0, 1].map(|half| builder.compare(Op::ULessThan, left[half], right[half]));
    let is_tied = builder.is(left[1], right[1]);
    let by_low = builder.and(is_tied, in_low);
    builder.or(in_high, by_low)
}

fn advanced(builder: &mut Builder, [low, high]: Address, size: Value) -> Address {
    let sum = builder.add(low, size);
    let has_wrapped = builder.compare(Op::ULessThan, sum, low);
    let carry = builder.select(has_wrapped, 1u32, 0u32);
    [sum, builder.add(high, carry)]
}
