//! Arm's driver for Mali.

use spirv::{StorageClass, Type, glsl};

use super::affected::driver;
use super::patterns::*;
use super::*;

const ARM: Affected = driver(Driver::Arm);

pub const BUGS: &[Bug] = &[
    bug! {
        "mali-select-by-scalar" on [ARM.fixed_in([47, 0, 0])], at Select if selects_vector_by_scalar,
        pattern: "a scalar condition selects between vectors",
        effect: "the selection goes wrong",
        workaround: "repeat the condition into a vector",
        source: "ANGLE's vk_renderer.cpp, for anglebug.com/343218491",
    }
    .with_pass(),
    bug! {
        "mali-pack-4x8" on [ARM], at ExtInst if packs_4x8,
        pattern: "the shader packs or unpacks four normalized bytes",
        effect: "the conversion can go wrong",
        workaround: "scale, shift and mask by hand",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/379551588",
    }
    .common()
    .with_pass(),
    bug! {
        "mali-fetch-from-parameter" on [ARM], at ImageFetch if fetches_from_parameter,
        pattern: "a function fetches from an image that it takes as a parameter",
        effect: "the fetch can go wrong",
        workaround: "let the function name the global image itself",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/387000529",
    },
    bug! {
        "mali-cooperative-matrix-stride" on [ARM],
        at CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR if strides_in_other_units,
        pattern: "a cooperative matrix lies in elements of another size than its components",
        effect: "the stride is counted in components, so the wrong memory is accessed",
        workaround: "declare the memory as an array of the matrix's component type",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/460209126",
    },
    bug! {
        "mali-powervr-shared-initializer" on [ARM, driver(Driver::Imagination)], at Variable if is_zeroed_shared_memory,
        pattern: "shared memory has an initializer",
        effect: "the memory may not start as zeros",
        workaround: "store the zeros in the shader, before a barrier",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/tint/2101 and crbug.com/479242793",
    },
    bug! {
        "mali-vector-and" on [ARM], at BitwiseAnd if masks_vector_by_constant,
        pattern: "a vector is ANDed with a constant",
        effect: "the result is sometimes the constant",
        workaround: "AND each component by itself",
        source: "Dolphin's DriverDetails.h",
    }
    .with_pass(),
];

fn selects_vector_by_scalar(module: &Module, select: Instruction) -> bool {
    let type_at = |at| select.word(at).and_then(|id| module.type_of(id)).map(|it| module.as_type(it));
    matches!((type_at(2), type_at(3)), (Some(Type::Bool), Some(Type::Vector { .. })))
}

fn packs_4x8(module: &Module, instruction: Instruction) -> bool {
    let all = [glsl::PackSnorm4x8, glsl::PackUnorm4x8, glsl::UnpackSnorm4x8, glsl::UnpackUnorm4x8];
    is_glsl(module, instruction, &all)
}

fn fetches_from_parameter(module: &Module, fetch: Instruction) -> bool {
    fetch.word(2).and_then(|id| origin(module, id)).is_some_and(|it| it.op == Op::FunctionParameter)
}

fn strides_in_other_units(module: &Module, access: Instruction) -> bool {
    let (pointer, matrix) = if access.op == Op::CooperativeMatrixLoadKHR { (2, 1) } else { (0, 1) };
    let bits = |of_type| module.as_numbers(of_type).map(|(number, lanes)| number.width.saturating_mul(lanes));
    let element = access.word(pointer).and_then(|id| bits(module.pointee(id)?.1));
    let component = access.word(matrix).and_then(|id| bits(module.definition(module.type_of(id)?)?.word(1)?));
    element.zip(component).is_some_and(|(element, component)| element != component)
}

fn is_zeroed_shared_memory(_: &Module, variable: Instruction) -> bool {
    matches!(variable.words, &[_, _, class, _] if StorageClass(class) == StorageClass::Workgroup)
}

fn masks_vector_by_constant(module: &Module, and: Instruction) -> bool {
    gives_vector(module, and) && and.words_from(2).iter().filter(|id| is_constant(module, **id)).count() == 1
}
