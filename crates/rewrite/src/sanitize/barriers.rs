//! A barrier that some of the workgroup did not come to.

use spirv::{Op, Scope};

use super::Sanitizer;
use super::shared::{SharedArray, barrier_scope};
use super::site::{Check, Site};
use crate::pass::Pass;

/// Each barrier counts its arrivals. Once an invocation is past it, the whole group must have been there as often as itself.
pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let barriers =
        Vec::from_iter(pass.own_code().filter(|it| barrier_scope(pass, it.0) == Some(Scope::Workgroup)));
    let Some(group) = sanitizer.recipe.workgroup.filter(|it| it.invocations > 1 && !barriers.is_empty())
    else {
        return;
    };
    let Some(arrivals) = SharedArray::new(pass, sanitizer, barriers.len() as u32, "barriers") else { return };
    for (rank, (barrier, origin)) in (0u32..).zip(barriers) {
        let (one, ordering, due) = (pass.uint(1), pass.barrier_operands(), pass.counter());
        arrivals.atomic(pass, Op::AtomicIAdd, rank, Some(one));
        pass.emit(Op::MemoryBarrier, &ordering);
        pass.put_before(barrier.index);

        pass.emit(Op::MemoryBarrier, &ordering);
        let (arrived, due_before, size) =
            (arrivals.atomic(pass, Op::AtomicLoad, rank, None), pass.load(due), pass.uint(group.invocations));
        let due_now = pass.add(due_before, size);
        pass.store(due, due_now);
        // Others may have come round to this barrier again, and then the difference is negative.
        let missing = pass.binary(Op::ISub, due_now, arrived);
        let is_missed = pass.compare(Op::SGreaterThan, missing, 0u32);
        sanitizer.faults.note(pass, is_missed, Site::new(origin, Check::MissedBarrier), &[missing, size]);
        pass.put_after(barrier.index);
    }
}
