//! Intel's Windows driver, and Mesa's ANV.

use spirv::glsl;

use super::affected::driver;
use super::patterns::*;
use super::*;

const ANV: Affected = driver(Driver::Anv);

pub const BUGS: &[Bug] = &[
    bug! {
        "anv-saturate-half-vector" on [ANV], at ExtInst if saturates_uniform_halves,
        pattern: "a vector of 16-bit floats from a uniform block is clamped between 0 and 1",
        effect: "the result is wrong",
        workaround: "take the minimum with 1, and then the maximum with 0",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/448873316",
    },
    bug! {
        "anv-nested-switch" on [ANV], at Switch if holds_another_switch,
        pattern: "a switch holds another",
        effect: "the inner one can be miscompiled",
        workaround: "put each switch inside an if (true)",
        source: "ANGLE's vk_features.json, for crbug.com/350528343",
    },
    bug! {
        "intel-windows-clamp" on [driver(Driver::IntelWindows)], at ExtInst if is_clamp,
        pattern: "the shader uses FClamp, SClamp or UClamp",
        effect: "some clamps go wrong",
        workaround: "take a maximum and a minimum",
        source: "Eden's vk_pipeline_cache.cpp",
    }
    .common()
    .with_pass(),
];

fn saturates_uniform_halves(module: &Module, clamp: Instruction) -> bool {
    const ONE_AS_HALF: u32 = 0x3c00;
    let &[value, low, high] = clamp.words_from(4) else { return false };
    is_glsl(module, clamp, &[glsl::FClamp, glsl::NClamp])
        && result_numbers(module, clamp).is_some_and(|(number, lanes)| number.width == 16 && lanes > 1)
        && [low, high].map(|it| module.uniform_literal(it)) == [Some(0), Some(ONE_AS_HALF)]
        && origin(module, value).is_some_and(|it| uniform_block(module, it).is_some())
}

/// Compilers put a construct's blocks before its merge block. Optimizers use a switch without cases as a jump.
fn holds_another_switch(module: &Module, switch: Instruction) -> bool {
    let has_cases = |it: &Instruction| it.op == Op::Switch && it.words.len() > 2;
    let merge = module.instructions[..switch.index].last().filter(|it| it.op == Op::SelectionMerge);
    let body = merge.and_then(|it| module.instructions.get(switch.index + 1..operand(module, *it, 0)?.index));
    has_cases(&switch) && body.is_some_and(|it| it.iter().any(has_cases))
}

fn is_clamp(module: &Module, instruction: Instruction) -> bool {
    is_glsl(module, instruction, &[glsl::FClamp, glsl::SClamp, glsl::UClamp])
}
