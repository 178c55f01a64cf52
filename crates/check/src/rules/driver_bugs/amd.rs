//! AMD's own driver, and Mesa's RADV.

use spirv::{BuiltIn, ExecutionModel, GroupOperation, StorageClass, Type, glsl};
use spvguard_calls::device::Property;

use super::affected::driver;
use super::patterns::*;
use super::*;

const AMD: Affected = driver(Driver::Amd);
const RADV: Affected = driver(Driver::Radv);

pub const BUGS: &[Bug] = &[
    // The fix is in the Windows package 31.0.22000, which Vulkan does not show. Adrenalin 24.12.1 is package 32.0.12033.
    bug! {
        "amd-nested-subgroup-min-max" on [AMD.fixed_in([24, 12, 1])],
        at GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin
            | GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax if reduces_twice,
        pattern: "a subgroup's minimum or maximum is taken of another",
        effect: "the driver crashes on Windows",
        workaround: "use the inner result, which is the same in the whole subgroup",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/508265321",
    }
    .with_pass(),
    bug! {
        "amd-bitcast-to-two-bytes" on [AMD], at Bitcast if splits_into_two_bytes,
        pattern: "a 16-bit integer is bitcast to two bytes",
        effect: "the bytes are wrong (seen on Windows with RDNA1 and RDNA2, and not with RDNA3)",
        workaround: "widen it to 32 bits, cast that to four bytes, and keep the first two",
        source: "https://github.com/ggml-org/llama.cpp/pull/12472",
    }
    .with_pass(),
    bug! {
        "amd-struct-fragment-output" on [AMD], at Variable if is_struct_output,
        pattern: "a fragment shader's output is a struct",
        effect: "vkCreateShaderModule crashes on Windows",
        workaround: "give each member a variable of its own",
        source: "https://github.com/heroseh/hcc/issues/3",
    },
    bug! {
        "radv-primitive-shading-rate" on [RADV.fixed_in([26, 1, 0]).only(is_rdna4)],
        at Decorate | MemberDecorate if marks_primitive_shading_rate,
        pattern: "the shader has a shading rate for each primitive",
        effect: "RDNA4 hangs in some games",
        workaround: "leave that output out",
        source: "vkd3d-proton's device.c, for Mesa's issue 14812",
    },
    bug! {
        "radv-negate-and-abs" on [RADV.fixed_in([25, 3, 0])], at FNegate | ExtInst if changes_sign,
        pattern: "a float is negated, or its absolute value is taken",
        effect: "some expressions are optimized wrongly",
        workaround: "flip or clear the sign bit as an integer",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/448294721",
    }
    .common()
    .with_pass(),
];

/// No earlier GPU of AMD's takes images as wide.
fn is_rdna4(device: &Device) -> bool {
    device.limit(Property::maxImageDimension1D) >= Some(32_768)
}

fn reduces_twice(module: &Module, outer: Instruction) -> bool {
    let is_reduction = |it: Instruction| {
        let takes_extreme = (Op::GroupNonUniformSMin..=Op::GroupNonUniformFMax).contains(&it.op);
        takes_extreme && it.word(3) == Some(GroupOperation::Reduce.0)
    };
    is_reduction(outer) && operand(module, outer, 4).is_some_and(is_reduction)
}

fn splits_into_two_bytes(module: &Module, cast: Instruction) -> bool {
    numbers_at(module, cast, 2)
        .is_some_and(|(from, lanes)| (from.width, lanes) == (16, 1) && !from.is_float())
        && result_numbers(module, cast).is_some_and(|(to, lanes)| lanes == 2 && !to.is_float())
}

fn is_struct_output(module: &Module, variable: Instruction) -> bool {
    interface_type(module, variable, ExecutionModel::Fragment, StorageClass::Output)
        .is_some_and(|it| matches!(module.as_type(it), Type::Struct { .. }))
}

fn marks_primitive_shading_rate(_: &Module, decoration: Instruction) -> bool {
    let at = if decoration.op == Op::Decorate { 1 } else { 2 };
    decoration.words_from(at) == [spirv::Decoration::BuiltIn.0, BuiltIn::PrimitiveShadingRateKHR.0]
}

fn changes_sign(module: &Module, instruction: Instruction) -> bool {
    (instruction.op == Op::FNegate || is_glsl(module, instruction, &[glsl::FAbs]))
        && result_numbers(module, instruction).is_some_and(|it| it.0.width <= 32)
}
