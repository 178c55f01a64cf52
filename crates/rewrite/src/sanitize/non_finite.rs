//! NaNs and infinities that leave the shader, with the instruction where each began.
//!
//! Only instructions that can make one out of ordinary numbers are tested. Sums and products are not, since one more use
//! of a product can keep it from being fused, and so change a result. All tests are of the bits, which no compiler folds away.

use spirv::{BuiltIn, ExecutionModel, Id, Instruction, Module, Number, Op, StorageClass, glsl};

use super::Sanitizer;
use super::faults::Traced;
use super::shadows::{self, Context, Output, Tracer};
use super::site::{Check, Site};
use crate::builder::{UINT, Value};
use crate::pass::Pass;
use crate::shapes;

/// Marks the shadow of a value that the shader has computed. A value that is only copied may be an integer's bits.
const COMPUTED: u32 = Site::SPARE_BIT;
/// The shadow of a NaN that the author wrote down, as a way to cull a vertex.
const INTENDED: u32 = u32::MAX;
const EXPONENT: u32 = 0x7f80_0000;

struct NonFinite;

pub fn check(pass: &mut Pass, sanitizer: &mut Sanitizer) {
    shadows::trace(pass, sanitizer, &mut NonFinite);
}

impl Tracer for NonFinite {
    fn preset(&self, pass: &Pass, declaration: Instruction) -> u32 {
        if has_nan(pass, declaration) { INTENDED } else { 0 }
    }

    fn is_source(&self, pass: &Pass, instruction: Instruction) -> bool {
        let is_unfollowed = |pointer| {
            pass.module
                .pointee(pointer)
                .is_some_and(|it| !matches!(it.0, StorageClass::Function | StorageClass::Private))
        };
        match instruction.op {
            Op::Load => {
                is_unfollowed(instruction.words[2])
                    && !is_built_in(pass.module, instruction.words[2])
                    && has_floats(pass, instruction)
            }
            Op::Bitcast => has_floats(pass, instruction),
            _ => self.carries(pass, instruction),
        }
    }

    fn carries(&self, pass: &Pass, instruction: Instruction) -> bool {
        !matches!(instruction.op, Op::Load | Op::Undef)
            && !shadows::is_move(pass, instruction)
            && has_floats(pass, instruction)
    }

    fn compute(&mut self, context: &mut Context, instruction: Instruction, origin: u32) -> Vec<Value> {
        let check = first_check(context.pass.module, instruction);
        let takes_over = instruction.op != Op::Load && !instruction.op.takes_image();
        let inherited = takes_over.then(|| context.inherited(instruction, instruction.ids())).flatten();
        let Some(check) = check else {
            let shadow = match inherited {
                Some(shadow) => context.pass.binary(Op::BitwiseOr, shadow, COMPUTED),
                None => context.pass.uint(COMPUTED),
            };
            return context.spread(instruction, shadow);
        };
        let is_constant = |id: Id| {
            context
                .pass
                .module
                .definition(id)
                .is_some_and(|it| it.op.is_constant() || it.op == Op::ExtInstImport)
        };
        let computed = if check == Check::NonFiniteResult { COMPUTED } else { 0 };
        let own =
            if instruction.ids().all(is_constant) { INTENDED } else { Site::new(origin, check).0 | computed };
        let (leaves, pass) = (context.leaves(instruction.words[1]), &mut *context.pass);
        let if_non_finite = inherited.map(|earlier| {
            if only_picks(pass.module, instruction) {
                return pass.binary(Op::BitwiseOr, earlier, computed);
            }
            // Bits that were a computed float a moment ago keep what is known of that float.
            let least = if check == Check::NonFiniteBits { COMPUTED } else { Site::LOWEST };
            let (is_known, marked) = (
                pass.compare(Op::UGreaterThanEqual, earlier, least),
                pass.binary(Op::BitwiseOr, earlier, computed),
            );
            pass.select(is_known, marked, own)
        });
        let shadow =
            |leaf: Value| match bits(pass, leaf).filter(|_| leaf.number.is_some_and(Number::is_float)) {
                Some(bits) => {
                    let (is_non_finite, own) = (pass.is_non_finite(bits), pass.uint(own));
                    pass.select(is_non_finite, if_non_finite.unwrap_or(own), computed)
                }
                None => pass.constant(UINT, leaf.lanes, computed),
            };
        leaves.into_iter().map(shadow).collect()
    }

    fn check_use(&mut self, context: &mut Context, instruction: Instruction, origin: u32) {
        let is_buffer = |it: (StorageClass, Id)| {
            [StorageClass::StorageBuffer, StorageClass::Uniform, StorageClass::PhysicalStorageBuffer]
                .contains(&it.0)
        };
        let written = match (instruction.op, instruction.words) {
            (Op::Store, &[pointer, value, ..])
                if context.pass.module.pointee(pointer).is_some_and(is_buffer) =>
            {
                value
            }
            (Op::ImageWrite, &[_, _, texel, ..]) => texel,
            _ => return,
        };
        if context.has_shadow(written) {
            for (value, shadow) in context.leaves(written).into_iter().zip(context.shadow_leaves(written)) {
                check_exit(context, Output { value, shadow, built_in: None, stored_at: origin }, false);
            }
        }
    }

    fn check_output(&mut self, context: &mut Context, output: Output) {
        let is_color = context.pass.entry.model == ExecutionModel::Fragment && output.built_in.is_none();
        let is_seen = is_color && output.value.number.is_some_and(Number::is_float)
            || output.built_in == Some(BuiltIn::Position);
        check_exit(context, output, is_seen);
    }
}

/// In a color or a position, which `is_seen`, an infinity counts too, and so does an input that is only copied.
fn check_exit(
    Context { pass, sanitizer, .. }: &mut Context,
    Output { value, shadow, stored_at, .. }: Output,
    is_seen: bool,
) {
    let Some(bits) = bits(pass, value) else { return };
    let size = pass.mask(bits, u32::MAX >> 1);
    let is_faulty =
        pass.compare(if is_seen { Op::UGreaterThanEqual } else { Op::UGreaterThan }, size, EXPONENT);
    let marks = pass.mask(shadow, if is_seen { u32::MAX } else { COMPUTED });
    let (counts, is_unintended) = (pass.is_not(marks, 0u32), pass.is_not(shadow, INTENDED));
    let is_faulty = [counts, is_unintended].into_iter().fold(is_faulty, |all, next| pass.and(all, next));
    let (shadow, is_faulty) = (pass.lane_where(is_faulty, shadow), pass.any(is_faulty));
    let (has_site, own_site) =
        (pass.compare(Op::UGreaterThanEqual, shadow, Site::LOWEST), pass.mask(shadow, !COMPUTED));
    let site = pass.select(has_site, own_site, Site::new(stored_at, Check::Overflow).0);
    let site = pass.select(is_faulty, site, 0u32);
    sanitizer.faults.note_use(pass, Traced::Math, site, stored_at);
}

/// As a 32-bit float has them. An integer of that width may be such a float's bits.
fn bits(pass: &mut Pass, value: Value) -> Option<Value> {
    let whole = pass.as_float(value).or(value.number.filter(|it| it.width == 32).map(|_| value))?;
    Some(pass.as_uint(whole))
}

/// `None` for an instruction whose result is not tested.
#[expect(non_upper_case_globals, reason = "the names are the specification's")]
fn first_check(module: &Module, instruction: Instruction) -> Option<Check> {
    use glsl::*;
    match (instruction.op, module.as_glsl(instruction).map(|it| it.0)) {
        (Op::Bitcast, _) | (_, Some(UnpackHalf2x16)) => Some(Check::NonFiniteBits),
        (op, _) if op == Op::Load || op.takes_image() => Some(Check::NonFiniteInput),
        (Op::FDiv | Op::FMod | Op::FRem | Op::FConvert | Op::QuantizeToF16, _)
        | (
            _,
            Some(
                Normalize | Pow | Exp | Exp2 | Log | Log2 | Sqrt | InverseSqrt | MatrixInverse | Ldexp
                | SmoothStep,
            ),
        )
        | (_, Some(Asin | Acos | Atan2 | Tan | Sinh | Cosh | Tanh | Acosh | Atanh)) => {
            Some(Check::NonFiniteResult)
        }
        _ => only_picks(module, instruction).then_some(Check::NonFiniteResult),
    }
}

/// Such an instruction makes no NaN. But it can drop one, whose site must not be blamed for a later one.
fn only_picks(module: &Module, instruction: Instruction) -> bool {
    use glsl::{FClamp, FMax, FMin, NClamp, NMax, NMin};
    module.as_glsl(instruction).is_some_and(|it| [FMin, FMax, FClamp, NMin, NMax, NClamp].contains(&it.0))
}

fn has_floats(pass: &Pass, instruction: Instruction) -> bool {
    let is_float = |of_type| pass.typed(0, of_type).and_then(|it| it.number).is_some_and(Number::is_float);
    instruction.result_type().is_some_and(|it| {
        is_float(it)
            || pass.typed(0, it).is_none() && shapes::leaves(pass.module, it).iter().any(|it| is_float(it.1))
    })
}

fn has_nan(pass: &Pass, declaration: Instruction) -> bool {
    match (declaration.op, declaration.words) {
        (Op::Constant, &[_, id, bits]) => {
            f32::from_bits(bits).is_nan() && pass.value(id).is_some_and(|it| it.number == Some(Number::FLOAT))
        }
        (Op::ConstantComposite, [_, id, parts @ ..]) if pass.value(*id).is_some() => {
            parts.iter().filter_map(|it| pass.module.definition(*it)).any(|it| has_nan(pass, it))
        }
        _ => false,
    }
}

/// The rasterizer gives a fragment no NaN for its own place.
fn is_built_in(module: &Module, pointer: Id) -> bool {
    shapes::root_of(module, pointer).is_some_and(|it| module.is_decorated(it, spirv::Decoration::BuiltIn))
}
