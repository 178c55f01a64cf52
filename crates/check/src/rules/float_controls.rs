//! Modes for denormals, rounding and special values, which a GPU supports width by width.

use spvguard_calls::device::Property;

use super::{EntryView, Findings, Fix, ModuleView, Rule, rules};
use spirv::{Decoration, ExecutionMode as Mode, FPFastMathMode, Id, Instruction, Op, Type};

const ASK_FIRST: Fix =
    Fix::Change("emit the mode only for the widths that VkPhysicalDeviceFloatControlsProperties reports");
const SAME_MODE: Fix = Fix::Change("use one mode for those widths");
const ALLOW_ALL_THREE: Fix = Fix::Change("set NSZ, NotInf and NotNaN where the GPU cannot preserve them");

rules! {
    SPECIAL_16: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat16-06293"], "The GPU cannot preserve -0, infinity and NaN in 16 bits.", ASK_FIRST;
    SPECIAL_32: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat32-06294"], "The GPU cannot preserve -0, infinity and NaN in 32 bits.", ASK_FIRST;
    SPECIAL_64: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat64-06295"], "The GPU cannot preserve -0, infinity and NaN in 64 bits.", ASK_FIRST;
    KEEP_16: ["RuntimeSpirv-shaderDenormPreserveFloat16-06296"], "The GPU cannot preserve 16-bit denormals.", ASK_FIRST;
    KEEP_32: ["RuntimeSpirv-shaderDenormPreserveFloat32-06297"], "The GPU cannot preserve 32-bit denormals.", ASK_FIRST;
    KEEP_64: ["RuntimeSpirv-shaderDenormPreserveFloat64-06298"], "The GPU cannot preserve 64-bit denormals.", ASK_FIRST;
    FLUSH_16: ["RuntimeSpirv-shaderDenormFlushToZeroFloat16-06299"], "The GPU cannot flush 16-bit denormals.", ASK_FIRST;
    FLUSH_32: ["RuntimeSpirv-shaderDenormFlushToZeroFloat32-06300"], "The GPU cannot flush 32-bit denormals.", ASK_FIRST;
    FLUSH_64: ["RuntimeSpirv-shaderDenormFlushToZeroFloat64-06301"], "The GPU cannot flush 64-bit denormals.", ASK_FIRST;
    EVEN_16: ["RuntimeSpirv-shaderRoundingModeRTEFloat16-06302"], "The GPU cannot be told to round 16 bits to even.", ASK_FIRST;
    EVEN_32: ["RuntimeSpirv-shaderRoundingModeRTEFloat32-06303"], "The GPU cannot be told to round 32 bits to even.", ASK_FIRST;
    EVEN_64: ["RuntimeSpirv-shaderRoundingModeRTEFloat64-06304"], "The GPU cannot be told to round 64 bits to even.", ASK_FIRST;
    ZERO_16: ["RuntimeSpirv-shaderRoundingModeRTZFloat16-06305"], "The GPU cannot be told to round 16 bits towards zero.", ASK_FIRST;
    ZERO_32: ["RuntimeSpirv-shaderRoundingModeRTZFloat32-06306"], "The GPU cannot be told to round 32 bits towards zero.", ASK_FIRST;
    ZERO_64: ["RuntimeSpirv-shaderRoundingModeRTZFloat64-06307"], "The GPU cannot be told to round 64 bits towards zero.", ASK_FIRST;
    DENORMALS_PAIRED: ["RuntimeSpirv-denormBehaviorIndependence-06289"], "16- and 64-bit denormals differ, on a GPU that ties them together.", SAME_MODE;
    DENORMALS_TIED: ["RuntimeSpirv-denormBehaviorIndependence-06290"], "Denormals differ by width, on a GPU that has one mode for all.", SAME_MODE;
    ROUNDING_PAIRED: ["RuntimeSpirv-roundingModeIndependence-06291"], "16- and 64-bit rounding differ, on a GPU that ties them together.", SAME_MODE;
    ROUNDING_TIED: ["RuntimeSpirv-roundingModeIndependence-06292"], "Rounding differs by width, on a GPU that has one mode for all.", SAME_MODE;
    DEFAULT_16: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat16-09559"], "The default for 16-bit math is stricter than the GPU can be.", ALLOW_ALL_THREE;
    DEFAULT_32: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat32-09561"], "The default for 32-bit math is stricter than the GPU can be.", ALLOW_ALL_THREE;
    DEFAULT_64: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat64-09563"], "The default for 64-bit math is stricter than the GPU can be.", ALLOW_ALL_THREE;
    STRICT_16: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat16-09560"], "A 16-bit operation is stricter than the GPU can be.", ALLOW_ALL_THREE;
    STRICT_32: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat32-09562"], "A 32-bit operation is stricter than the GPU can be.", ALLOW_ALL_THREE;
    STRICT_64: ["RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat64-09564"], "A 64-bit operation is stricter than the GPU can be.", ALLOW_ALL_THREE;
}

const WIDTHS: [u32; 3] = [16, 32, 64];
const PRESERVES: [Property; 3] = [
    Property::shaderSignedZeroInfNanPreserveFloat16,
    Property::shaderSignedZeroInfNanPreserveFloat32,
    Property::shaderSignedZeroInfNanPreserveFloat64,
];

/// In the order of `WIDTHS`.
const MODES: [(Mode, [Property; 3], [Rule; 3]); 5] = [
    (Mode::SignedZeroInfNanPreserve, PRESERVES, [SPECIAL_16, SPECIAL_32, SPECIAL_64]),
    (
        Mode::DenormPreserve,
        [
            Property::shaderDenormPreserveFloat16,
            Property::shaderDenormPreserveFloat32,
            Property::shaderDenormPreserveFloat64,
        ],
        [KEEP_16, KEEP_32, KEEP_64],
    ),
    (
        Mode::DenormFlushToZero,
        [
            Property::shaderDenormFlushToZeroFloat16,
            Property::shaderDenormFlushToZeroFloat32,
            Property::shaderDenormFlushToZeroFloat64,
        ],
        [FLUSH_16, FLUSH_32, FLUSH_64],
    ),
    (
        Mode::RoundingModeRTE,
        [
            Property::shaderRoundingModeRTEFloat16,
            Property::shaderRoundingModeRTEFloat32,
            Property::shaderRoundingModeRTEFloat64,
        ],
        [EVEN_16, EVEN_32, EVEN_64],
    ),
    (
        Mode::RoundingModeRTZ,
        [
            Property::shaderRoundingModeRTZFloat16,
            Property::shaderRoundingModeRTZFloat32,
            Property::shaderRoundingModeRTZFloat64,
        ],
        [ZERO_16, ZERO_32, ZERO_64],
    ),
];

/// Two modes that exclude each other, with the rules for a GPU that frees only 32 bits, and one that frees none.
const OPPOSITES: [([Mode; 2], Property, [Rule; 2]); 2] = [
    (
        [Mode::DenormPreserve, Mode::DenormFlushToZero],
        Property::denormBehaviorIndependence,
        [DENORMALS_PAIRED, DENORMALS_TIED],
    ),
    (
        [Mode::RoundingModeRTE, Mode::RoundingModeRTZ],
        Property::roundingModeIndependence,
        [ROUNDING_PAIRED, ROUNDING_TIED],
    ),
];

pub(super) fn check_module(view: &ModuleView, findings: &mut Findings) {
    let gpu = findings.gpu();
    let module = view.module;
    for mode in module.modes() {
        let column = WIDTHS.iter().position(|width| mode.operands == [*width]);
        if let Some(((_, properties, rules), column)) =
            MODES.iter().find(|row| row.0 == mode.mode).zip(column)
            && view.device.supports(properties[column]) == Some(false)
        {
            let message =
                format!("{} {} needs {}, which {gpu} lacks", mode.mode, WIDTHS[column], properties[column]);
            findings.add(&rules[column], message).at(mode.declaration);
        }
        if let (Mode::FPFastMathDefault, &[target, flags]) = (mode.mode, mode.operands)
            && let Some(flags) = view.constants.unsigned(flags)
        {
            check_fast_math(
                view,
                flags as u32,
                [target],
                &[DEFAULT_16, DEFAULT_32, DEFAULT_64],
                mode.declaration,
                findings,
            );
        }
    }
    for decoration in module.all(Op::Decorate).filter(|it| it.word(1) == Some(Decoration::FPFastMathMode.0)) {
        if let (Some(operation), Some(flags)) = (module.definition(decoration.words[0]), decoration.word(2)) {
            let types = operation.ids().filter_map(|id| module.type_of(id)).chain(operation.result_type());
            check_fast_math(view, flags, types, &[STRICT_16, STRICT_32, STRICT_64], operation, findings);
        }
    }
}

fn check_fast_math(
    view: &ModuleView,
    flags: u32,
    types: impl IntoIterator<Item = Id>,
    rules: &[Rule; 3],
    place: Instruction,
    findings: &mut Findings,
) {
    let gpu = findings.gpu();
    const LAX: u32 = FPFastMathMode::NSZ.0 | FPFastMathMode::NotInf.0 | FPFastMathMode::NotNaN.0;
    for id in types.into_iter().filter(|_| flags & LAX != LAX && flags & FPFastMathMode::Fast.0 == 0) {
        let id = if let Type::Matrix { column, .. } = view.module.as_type(id) { column } else { id };
        let width = view.module.as_numbers(id).filter(|it| it.0.is_float()).map(|it| it.0.width);
        if let Some(column) = WIDTHS.iter().position(|it| Some(*it) == width)
            && view.device.supports(PRESERVES[column]) == Some(false)
        {
            let message =
                format!("math without NSZ, NotInf and NotNaN needs {}, which {gpu} lacks", PRESERVES[column]);
            findings.add(&rules[column], message).at(place);
        }
    }
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let gpu = findings.gpu();
    for (opposites, property, [paired, tied]) in &OPPOSITES {
        let (rule, free_width) = match view.device.text(*property) {
            Some(text) if text.contains("32_BIT_ONLY") => (paired, 32),
            Some(text) if text.contains("NONE") => (tied, 0),
            _ => continue,
        };
        let first_of = |wanted| {
            view.module.modes_of(&view.entry).find(|it| it.mode == wanted && it.operands != [free_width])
        };
        if let [Some(one), Some(other)] = opposites.map(first_of) {
            let message = format!(
                "{} and {} are mixed, for widths that {gpu}'s {property} ties together",
                one.mode, other.mode
            );
            findings.add(rule, message).at(one.declaration).at(other.declaration);
        }
    }
}
