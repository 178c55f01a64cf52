//! NVIDIA's driver.

use spirv::{Capability, Decoration, ExecutionMode, Id};

use super::affected::driver;
use super::patterns::*;
use super::*;

const NVIDIA: Affected = driver(Driver::Nvidia);

pub const BUGS: &[Bug] = &[
    bug! {
        "nvidia-select-mixed-precision" on [NVIDIA.since([535, 0, 0]).fixed_in([552, 0, 0])], at Select if mixes_precisions,
        pattern: "only one of the two values of an OpSelect has RelaxedPrecision",
        effect: "the driver crashes",
        workaround: "choose with a branch",
        source: "ANGLE's vk_renderer.cpp, for anglebug.com/41493495",
    },
    bug! {
        "nvidia-half-float-controls" on [NVIDIA], at ExecutionMode if controls_halves,
        pattern: "a shader with 16-bit floats sets their denormals, or preserves signed zeros, infinities and NaNs",
        effect: "some shaders go wrong",
        workaround: "leave those execution modes out",
        source: "Eden's commit ff35ef8ec1",
    },
    bug! {
        "nvidia-unsigned-to-float" on [NVIDIA.fixed_in([580, 0, 0])], at ConvertUToF if always,
        pattern: "an unsigned integer is converted to a float",
        effect: "the result can be negative",
        workaround: "convert from a wider integer",
        source: "DXVK's dxvk_device.cpp",
    }
    .common(),
    bug! {
        "nvidia-spirv-1-4" on [NVIDIA.fixed_in([525, 0, 0])], at MemoryModel if |module, _| module.version() == (1, 4),
        pattern: "the module is SPIR-V 1.4",
        effect: "pipeline creation can crash",
        workaround: "compile for SPIR-V 1.3",
        source: "ANGLE's vk_renderer.cpp, for anglebug.com/343249127",
    }
    .common(),
];

/// A constant has no precision of its own.
fn mixes_precisions(module: &Module, select: Instruction) -> bool {
    let is_relaxed =
        |id: &Id| (!is_constant(module, *id)).then(|| module.is_decorated(*id, Decoration::RelaxedPrecision));
    let [yes, no] = select.words_from(3) else { return false };
    is_relaxed(yes).zip(is_relaxed(no)).is_some_and(|(yes, no)| yes != no)
}

fn controls_halves(module: &Module, declaration: Instruction) -> bool {
    let &[_, mode, width] = declaration.words else { return false };
    let is_affected = match ExecutionMode(mode) {
        ExecutionMode::DenormPreserve | ExecutionMode::DenormFlushToZero => width == 16,
        mode => mode == ExecutionMode::SignedZeroInfNanPreserve,
    };
    is_affected && module.declaration(Capability::Float16).is_some()
}
