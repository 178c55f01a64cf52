//! Qualcomm's driver for Adreno.

use spirv::{BuiltIn, Dim, ExecutionModel, Id, StorageClass, Type, glsl};

use super::affected::driver;
use super::patterns::*;
use super::*;

const QUALCOMM: Affected = driver(Driver::Qualcomm);

pub const BUGS: &[Bug] = &[
    bug! {
        "adreno-partial-write-to-long-array" on [QUALCOMM], at Store if writes_part_of_element,
        pattern: "a vertex shader writes x, y or z alone in a private array of over 18 vec4",
        effect: "the compiler crashes (seen on Adreno 650)",
        workaround: "split the array into pieces of at most 18 elements",
        source: "https://github.com/Vita3K/Vita3K/pull/4141",
    },
    bug! {
        "adreno-vector-nclamp" on [QUALCOMM], at ExtInst if is_vector_nclamp,
        pattern: "NClamp is applied to a vector",
        effect: "a NaN in one component changes the others",
        workaround: "clamp each component by itself",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/407109052",
    }
    .with_pass(),
    bug! {
        "adreno-matrix-passed-on" on [QUALCOMM], at FunctionCall if passes_matrix_on,
        pattern: "a function takes a matrix by value and hands it to another",
        effect: "the driver crashes",
        workaround: "pass the matrix by pointer, which in GLSL means without const",
        source: "https://github.com/google/filament/pull/6752",
    },
    bug! {
        "adreno-chain-through-matrix" on [QUALCOMM], at AccessChain | InBoundsAccessChain if goes_on_from_matrix,
        pattern: "an access chain goes on from another that ends at a matrix",
        effect: "some versions mishandle the access",
        workaround: "join the two chains into one",
        source: "Dawn's spirv/writer/raise/raise.cc",
    }
    .with_pass(),
    bug! {
        "adreno-component-of-large-uniform" on [QUALCOMM], at Load if loads_component_of_large_uniform,
        pattern: "two dynamic indexes pick a vector in a large uniform array and a component of it",
        effect: "the load gives a wrong value",
        workaround: "load the whole vector, and then pick its component",
        source: "Dawn's test LargeUBOVectorIndexing, for crbug.com/452350626",
    }
    .with_pass(),
    bug! {
        "adreno-image-array-argument" on [QUALCOMM], at FunctionParameter if is_array_of_images,
        pattern: "a function takes an array of images",
        effect: "the compiler fails with an internal error",
        workaround: "let the function name the global array itself",
        source: "Dawn's PhysicalDeviceVk.cpp",
    },
    bug! {
        "adreno-dref-lod-not-2d" on [QUALCOMM], at ImageSampleDrefExplicitLod if samples_other_than_2d,
        pattern: "a depth comparison with an explicit level samples an image that is not 2D",
        effect: "the compiler crashes",
        workaround: "leave that instruction out on this driver",
        source: "RenderDoc's vk_common.h",
    },
    bug! {
        "adreno-copy-logical" on [QUALCOMM.fixed_in([512, 829, 0])], at CopyLogical if always,
        pattern: "the shader uses OpCopyLogical",
        effect: "pipeline creation crashes for some types",
        workaround: "copy the members one by one, or compile for SPIR-V 1.3",
        source: "ANGLE's vk_renderer.cpp, for anglebug.com/343218484",
    }
    .with_pass(),
    bug! {
        "adreno-identity-bitcast" on [QUALCOMM], at Bitcast if casts_to_own_type,
        pattern: "a value is bitcast to its own type",
        effect: "some versions mishandle the shader",
        workaround: "use the value without the cast",
        source: "naga's back/spv/block.rs, for gfx-rs/naga#2015",
    }
    .with_pass(),
    bug! {
        "adreno-entry-points-of-one-stage" on [QUALCOMM], at EntryPoint if repeats_stage,
        pattern: "the module has several entry points for one stage",
        effect: "pipeline creation fails with VK_ERROR_UNKNOWN (seen on Adreno 620)",
        workaround: "give each entry point a module of its own",
        source: "https://github.com/gfx-rs/naga/issues/1328",
    },
    bug! {
        "adreno-specialized-uniform-array" on [QUALCOMM], at Variable if has_specialized_array,
        pattern: "a specialization constant sizes an array in a uniform block",
        effect: "the driver crashes",
        workaround: "size the array with a plain constant",
        source: "https://github.com/google/filament/pull/6464",
    },
    bug! {
        "adreno-bare-position-input" on [QUALCOMM], at Variable if is_bare_position_input,
        pattern: "a geometry shader takes Position outside a block",
        effect: "the compiler crashes",
        workaround: "make Position a member of an input block, as in gl_in",
        source: "Eden's commit 77aea7e2b4, whose workaround it turned off in May 2026",
    },
    bug! {
        "adreno-indexed-subgroup-mask" on [QUALCOMM], at VectorExtractDynamic if indexes_subgroup_mask,
        pattern: "a dynamic index picks a word of a subgroup mask",
        effect: "the compiler crashes",
        workaround: "extract all four words, and choose with OpSelect",
        source: "Eden's commit cfbe4b09eb, whose workaround it turned off in May 2026",
    }
    .with_pass(),
    bug! {
        "adreno-three-row-uniform-matrix" on [QUALCOMM], at Variable if has_three_row_matrix,
        pattern: "a uniform block holds a matrix of three rows",
        effect: "some shaders are miscompiled",
        workaround: "declare the columns as vectors, and build the matrix from them",
        source: "Dawn's std140.cc, for crbug.com/tint/2074",
    }
    .common(),
];

fn writes_part_of_element(module: &Module, store: Instruction) -> bool {
    const LONGEST_SAFE: u32 = 18;
    const W: u32 = 3;
    let is_long = |array: Id| match module.pointee(array).map(|it| (it.0, module.as_type(it.1))) {
        Some((StorageClass::Private, Type::Array { element, length: Some(length) })) => {
            matches!(module.as_numbers(element), Some((_, 4)))
                && module.uniform_literal(length) > Some(LONGEST_SAFE)
        }
        _ => false,
    };
    let Some(&[_, _, array, element, lane]) =
        operand(module, store, 0).filter(|it| it.op.is_plain_chain()).map(|it| it.words)
    else {
        return false;
    };
    is_long(array)
        && is_constant(module, element)
        && module.uniform_literal(lane).is_some_and(|it| it != W)
        && module.entry_points().any(|it| it.model == ExecutionModel::Vertex)
}

fn is_vector_nclamp(module: &Module, instruction: Instruction) -> bool {
    is_glsl(module, instruction, &[glsl::NClamp]) && gives_vector(module, instruction)
}

fn passes_matrix_on(module: &Module, call: Instruction) -> bool {
    let arguments = call.words_from(3).iter().filter_map(|id| module.definition(*id));
    let mut types = arguments.filter(|it| it.op == Op::FunctionParameter).filter_map(|it| it.result_type());
    types.any(|it| holds(module, it, |part| matches!(part, Type::Matrix { .. })))
}

fn goes_on_from_matrix(module: &Module, chain: Instruction) -> bool {
    let base = operand(module, chain, 2)
        .filter(|it| it.op.is_plain_chain())
        .and_then(|it| module.pointee(it.result()?));
    base.is_some_and(|it| matches!(module.as_type(it.1), Type::Matrix { .. }))
}

fn loads_component_of_large_uniform(module: &Module, load: Instruction) -> bool {
    /// The source has 500 vectors, and does not say how few would do.
    const LARGE: u32 = 256;
    let indexed_array = || {
        let chain = operand(module, load, 2).filter(|it| it.op.is_plain_chain())?;
        let [path @ .., element, lane] = chain.words_from(3) else { return None };
        let variable = operand(module, chain, 2).filter(|it| uniform_block(module, *it).is_some())?;
        let part = |of_type, index: &Id| match module.as_type(of_type) {
            Type::Struct { members } => members.get(module.uniform_literal(*index)? as usize).copied(),
            Type::Array { element, .. } => Some(element),
            _ => None,
        };
        let array = path.iter().try_fold(module.pointee(variable.result()?)?.1, part)?;
        (!is_constant(module, *element) && !is_constant(module, *lane)).then(|| module.as_type(array))
    };
    let Some(Type::Array { element, length: Some(length) }) = indexed_array() else { return false };
    module.as_numbers(element).is_some_and(|it| it.0.width == 32)
        && module.uniform_literal(length) >= Some(LARGE)
}

fn is_array_of_images(module: &Module, parameter: Instruction) -> bool {
    let held =
        parameter.result().and_then(|id| module.pointee(id)).map(|it| it.1).or(parameter.result_type());
    let element = held.and_then(|it| module.definition(module.array_levels(it).last()?.0));
    element.is_some_and(|it| matches!(it.op, Op::TypeImage | Op::TypeSampledImage))
}

fn samples_other_than_2d(module: &Module, sample: Instruction) -> bool {
    sampled_image(module, sample).is_some_and(|it| it.dim != Dim::_2D)
}

fn casts_to_own_type(module: &Module, cast: Instruction) -> bool {
    operand(module, cast, 2).is_some_and(|it| it.result_type() == cast.result_type())
}

fn repeats_stage(module: &Module, entry: Instruction) -> bool {
    module.all(Op::EntryPoint).any(|other| other.index != entry.index && other.word(0) == entry.word(0))
}

fn has_specialized_array(module: &Module, variable: Instruction) -> bool {
    let is_specialized = |id| module.definition(id).is_some_and(|it| it.op.is_spec_constant());
    uniform_block(module, variable).is_some_and(|block| {
        holds(module, block, |it| matches!(it, Type::Array { length: Some(id), .. } if is_specialized(id)))
    })
}

fn is_bare_position_input(module: &Module, variable: Instruction) -> bool {
    is_built_in(module, variable, &[BuiltIn::Position])
        && interface_type(module, variable, ExecutionModel::Geometry, StorageClass::Input).is_some()
}

fn indexes_subgroup_mask(module: &Module, extract: Instruction) -> bool {
    const MASKS: [BuiltIn; 5] = [
        BuiltIn::SubgroupEqMask,
        BuiltIn::SubgroupGeMask,
        BuiltIn::SubgroupGtMask,
        BuiltIn::SubgroupLeMask,
        BuiltIn::SubgroupLtMask,
    ];
    extract.word(2).and_then(|id| origin(module, id)).is_some_and(|it| is_built_in(module, it, &MASKS))
}

fn has_three_row_matrix(module: &Module, variable: Instruction) -> bool {
    let has_three_rows = |column| matches!(module.as_numbers(column), Some((_, 3)));
    uniform_block(module, variable).is_some_and(|block| {
        holds(module, block, |it| matches!(it, Type::Matrix { column, .. } if has_three_rows(column)))
    })
}
