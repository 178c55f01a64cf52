//! What the checked code must be like, where no run on lavapipe would show it.

use spirv::{ExecutionMode, Module, Op};
use spvguard_calls::sanitizer::NewCode;
use spvguard_tests::devices::generous;
use spvguard_tests::running::sanitized;

use crate::cases::plain;
use crate::prelude::*;

fn checked(stage: &'static str, source: &'static str, kinds: &str) -> Option<NewCode> {
    let code = glsl::compile(stage, &plain(source).in_stage(stage).text(), &["--target-env", "spirv1.6"])?;
    let mut device = generous();
    device.features.retain(|it| !it.to_string().starts_with("robust"));
    Some(sanitized(&spirv::words(&code), &device, kinds).unwrap())
}

#[test]
fn a_hand_over_through_any_atomic_is_no_race() {
    let source = "shared uint tile[64], count; main: if (id == 0) count = 0; barrier(); tile[id] = P; memoryBarrierShared();
        if (atomicAdd(count, 1) == 63) { memoryBarrierShared(); dst[0] = tile[0] + tile[63]; }";
    let Some(code) = checked("comp", source, "races") else { return };
    assert_eq!(Vec::from_iter(code.gaps), ["no check of races, since it orders shared memory with atomics"]);
}

#[test]
fn a_write_to_an_image_past_its_array_is_skipped() {
    let source = "layout(binding = 5, r32ui) uniform uimage2D images[4];
        main: imageStore(images[P], ivec2(0), uvec4(1)); imageAtomicAdd(images[P + 1], ivec2(0), 1);";
    let Some(code) = checked("comp", source, "bounds") else { return };
    let module = Module::read(&code.words);
    let on_image = |it: &spirv::Instruction| {
        module.definition(it.words[2]).is_some_and(|it| it.op == Op::ImageTexelPointer)
    };
    let writes =
        Vec::from_iter(module.all(Op::ImageWrite).chain(module.all(Op::AtomicIAdd).filter(on_image)));
    // Each stands alone in a block that a branch leads to.
    let before = writes.iter().map(|it| [2, 1].map(|back| module.instructions[it.index - back].op));
    assert_eq!(Vec::from_iter(before), [[Op::BranchConditional, Op::Label]; 2]);
}

#[test]
fn a_shader_that_reads_the_tiles_depth_keeps_its_late_tests() {
    let sources = [
        "color = vec4(src[P]);",
        "#extension GL_EXT_shader_tile_image : require\n main: color = vec4(src[P]) * depthAttachmentReadEXT();",
    ];
    for (source, is_early) in sources.into_iter().zip([true, false]) {
        let Some(code) = machine::current_stack().and_then(|_| checked("frag", source, "bounds")) else {
            return;
        };
        assert_eq!(
            Module::read(&code.words).modes().any(|it| it.mode == ExecutionMode::EarlyFragmentTests),
            is_early
        );
    }
}

#[test]
fn a_function_that_a_cooperative_matrix_calls_back_stays() {
    let source = "#extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_NV_cooperative_matrix2 : require
        float scaled(const in uint row, const in uint column, const in float value) { return value * src[P]; }
        main: coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> matrix; coopMatPerElementNV(matrix, matrix, scaled);";
    let Some(code) = machine::current_stack().and_then(|_| checked("comp", source, "bounds")) else { return };
    let module = Module::read(&code.words);
    let callback = module
        .all_where(|op| op.to_string().starts_with("CooperativeMatrixPerElement"))
        .next()
        .unwrap()
        .words[3];
    assert!(!module.function(callback).is_empty());
}
