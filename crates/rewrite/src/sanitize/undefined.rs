//! Undefined values that are used: those that nothing wrote, results outside their domain, and reads of inactive lanes.
//!
//! Such a value is no fault until it decides a branch or an address, or leaves the invocation. Translators compute
//! both sides of a choice and select one, and compilers move vectors of which only a part is written.

use spirv::{Id, Instruction, Op, StorageClass};
use spvguard_calls::sanitizer::Kind;

use super::faults::Traced;
use super::shadows::{self, Context, Output, Tracer};
use super::shared::WrittenWords;
use super::site::{Check, Site};
use super::{Sanitizer, domains, subgroups};
use crate::builder::Value;
use crate::pass::Pass;

/// The shadow of what is not written, until a load gives it its own site.
const UNWRITTEN: u32 = Check::Unwritten as u32;

struct Undefined {
    checks_math: bool,
    checks_unwritten: bool,
    checks_lanes: bool,
    shared: Option<WrittenWords>,
}

pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    let recipe = sanitizer.recipe;
    let mut tracer = Undefined {
        checks_math: recipe.checks(Kind::Math),
        checks_unwritten: recipe.checks(Kind::Uninitialized),
        checks_lanes: recipe.checks(Kind::Uniformity) && subgroups::can_check(pass, sanitizer),
        shared: recipe.checks(Kind::Uninitialized).then(|| WrittenWords::new(pass, sanitizer)).flatten(),
    };
    shadows::trace(pass, sanitizer, &mut tracer);
}

impl Tracer for Undefined {
    fn preset(&self, _: &Pass, declaration: Instruction) -> u32 {
        let is_unwritten = declaration.op == Op::Undef
            || declaration.op == Op::Variable && declaration.words[2] != StorageClass::Output.0;
        if self.checks_unwritten && is_unwritten { UNWRITTEN } else { 0 }
    }

    fn is_source(&self, pass: &Pass, instruction: Instruction) -> bool {
        self.checks_math && domains::may_be_left(pass, instruction)
            || self.checks_lanes && subgroups::reads_lane(pass, instruction)
            || self.shared.as_ref().is_some_and(|it| it.is_read_by(pass, instruction))
    }

    fn carries(&self, _: &Pass, instruction: Instruction) -> bool {
        !is_use(instruction) && !instruction.op.is_non_uniform() && instruction.op != Op::Load
    }

    fn compute(&mut self, context: &mut Context, instruction: Instruction, origin: u32) -> Vec<Value> {
        if let Some(shared) = self.shared.as_ref().filter(|it| it.is_read_by(context.pass, instruction)) {
            let are_unwritten = shared.unwritten_leaves(context.pass, instruction);
            return are_unwritten
                .into_iter()
                .map(|it| context.pass.select(it, Site::new(origin, Check::Unwritten).0, 0u32))
                .collect();
        }
        let inherited =
            self.carries(context.pass, instruction).then(|| inherited(context, instruction)).flatten();
        let Context { pass, sanitizer, .. } = context;
        let fault = match () {
            () if !self.is_source(pass, instruction) => None,
            () if instruction.op.is_non_uniform() => {
                Some((Check::InactiveLane, subgroups::inactive_lane(pass, instruction)))
            }
            () => domains::violation(pass, instruction).map(|it| (Check::Domain, it)),
        };
        let own = fault.map(|(check, (has_failed, values))| {
            let site = Site::new(origin, check);
            sanitizer.faults.keep_values(pass, has_failed, site, &values);
            pass.select(has_failed, site.0, 0u32)
        });
        // An earlier fault is the likelier cause of this one.
        let shadow = own.into_iter().chain(inherited).reduce(|own, earlier| {
            let is_clean = pass.is(earlier, 0u32);
            pass.select(is_clean, own, earlier)
        });
        shadow.map(|it| context.spread(instruction, it)).unwrap_or_default()
    }

    fn after_load(&mut self, pass: &mut Pass, shadow: Value, origin: u32) -> Value {
        if !self.checks_unwritten {
            return shadow;
        }
        let is_unwritten = pass.is(shadow, UNWRITTEN);
        pass.select(is_unwritten, Site::new(origin, Check::Unwritten).0, shadow)
    }

    fn check_use(&mut self, context: &mut Context, instruction: Instruction, origin: u32) {
        self.shared.iter().for_each(|it| it.note_write(context.pass, instruction));
        if self.checks_math
            && let Some((is_zero, values)) = domains::zero_divisor(context.pass, instruction)
        {
            context.sanitizer.faults.note(context.pass, is_zero, Site::new(origin, Check::Division), &values);
        }
        let is_kept = |pointer: Id| {
            let own = [StorageClass::Function, StorageClass::Private, StorageClass::Output];
            context.pass.module.pointee(pointer).is_some_and(|it| own.contains(&it.0) || is_payload(it.0))
        };
        let used = match (instruction.op, instruction.words) {
            (Op::Store, &[pointer, ..]) if is_kept(pointer) => None,
            (Op::Select, &[_, _, condition, ..]) => context.inherited(instruction, [condition].into_iter()),
            _ if is_use(instruction) => context.inherited(instruction, instruction.ids()),
            _ => None,
        };
        used.and_then(|it| context.merged(vec![it])).inspect(|it| self.note(context, *it, origin));
    }

    /// An output is often a vector of which the next stage or the attachment takes only the first lanes.
    fn check_output(&mut self, context: &mut Context, Output { shadow, built_in, stored_at, .. }: Output) {
        let mut lanes = context.pass.lanes(shadow);
        for lane in lanes[1..].iter_mut().filter(|_| built_in.is_none() && self.checks_unwritten) {
            let is_unwritten = is_unwritten(context.pass, *lane);
            *lane = context.pass.select(is_unwritten, 0u32, *lane);
        }
        context.merged(lanes).inspect(|it| self.note(context, *it, stored_at));
    }
}

impl Undefined {
    fn note(&self, Context { pass, sanitizer, .. }: &mut Context, shadow: Value, used_at: u32) {
        let mut others = shadow;
        if self.checks_unwritten {
            let (is_unwritten, has_no_site) = (is_unwritten(pass, shadow), pass.is(shadow, UNWRITTEN));
            let site = pass.select(has_no_site, Site::new(used_at, Check::Unwritten).0, shadow);
            let site = pass.select(is_unwritten, site, 0u32);
            sanitizer.faults.note_use(pass, Traced::Unwritten, site, used_at);
            others = pass.select(is_unwritten, 0u32, shadow);
        }
        sanitizer.faults.note_use(pass, Traced::Math, others, used_at);
    }
}

fn is_unwritten(pass: &mut Pass, shadow: Value) -> Value {
    let check = pass.mask(shadow, Site::LOWEST - 1);
    pass.is(check, UNWRITTEN)
}

/// The shader that gets it may fill in the rest.
fn is_payload(class: StorageClass) -> bool {
    use StorageClass as Class;
    [
        Class::RayPayloadKHR,
        Class::IncomingRayPayloadKHR,
        Class::CallableDataKHR,
        Class::IncomingCallableDataKHR,
    ]
    .contains(&class)
}

/// Whether its operands take effect, so that an undefined one matters here and need not be followed further.
fn is_use(instruction: Instruction) -> bool {
    let op = instruction.op;
    op.is_plain_chain() || op.is_atomic() || op == Op::PtrAccessChain || instruction.result_type().is_none()
}

/// An undefined operand does not matter where the other one alone decides the result.
fn inherited(context: &mut Context, instruction: Instruction) -> Option<Value> {
    let (op, operands) = (instruction.op, instruction.words_from(2));
    if op == Op::BitFieldInsert {
        // A compiler builds a word from fields, and starts with whatever is there.
        return context.inherited(instruction, operands[1..].iter().copied());
    }
    let (Op::LogicalAnd | Op::LogicalOr | Op::BitwiseAnd | Op::IMul, &[left, right]) = (op, operands) else {
        return context.inherited(instruction, instruction.ids());
    };
    let each = [(left, right), (right, left)].map(|(own, other)| {
        let (shadow, other_value) = (context.shadow_leaves(own).pop()?, context.pass.value(other)?);
        let (of_other, pass) = (context.shadow_leaves(other).pop(), &mut *context.pass);
        let mut decides = match op {
            Op::LogicalOr => other_value,
            Op::LogicalAnd => pass.not(other_value),
            _ => pass.is(other_value, 0u32),
        };
        if let Some(of_other) = of_other {
            let is_defined = pass.is(of_other, 0u32);
            decides = pass.and(decides, is_defined);
        }
        Some(pass.select(decides, 0u32, shadow))
    });
    each.into_iter().flatten().reduce(|all, next| context.pass.max(all, next))
}
