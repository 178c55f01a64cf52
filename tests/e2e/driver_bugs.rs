//! Known driver bugs in games, and what their workarounds compute.

use spvguard_calls::Device;
use spvguard_calls::device::{Driver, Property};

use spvguard_rewrite::workarounds;
use spvguard_tests::glsl;
use spvguard_tests::running::{Data, Program, Runner};

use crate::prelude::*;

fn with_driver(driver: Driver, major: u32, minor: u32) -> Device {
    let mut device = generous();
    device.properties.insert(Property::driverID, driver.id().into());
    device.properties.insert(Property::driverVersion, (major << 22 | minor << 12).into());
    device
}

fn ids(run: &Run) -> Vec<String> {
    let mut ids = Vec::from_iter(run.findings().iter().map(|it| it["id"].as_str().unwrap().to_owned()));
    ids.sort();
    ids
}

#[test]
fn a_cached_verdict_does_not_outlive_its_driver() {
    let (game, code) = (Game::new(), compute("%x = OpSelect %v2uint %true %null_v2uint %null_v2uint"));
    let found = [47, 46, 46, 47].map(|major| {
        let game = game.clone().on_fake(&with_driver(Driver::Arm, major, 0));
        ids(&modules(&game, &Setup::new("1.2"), &[&code])).concat()
    });
    let bug = "SPVGUARD-driver-mali-select-by-scalar";
    assert_eq!(found, ["", bug, bug, ""]);
}

#[test]
fn a_common_pattern_is_named_only_once_the_driver_has_failed_with_it() {
    const BUG: &str = "SPVGUARD-driver-radv-negate-and-abs";
    let code = compute("OpEntryPoint GLCompute %main \"crash\"; %x = OpFNegate %float %float_1");
    let on_radv =
        |minor| Game::new().on_fake(&with_driver(Driver::Radv, 25, minor)).set("SPVGUARD_WATCH", "on");
    let crash = || _ = Gpu::for_inline_code().compute(&Stage::inline(Kind::COMPUTE, &code).entry(c"crash"));
    let lose = || {
        let gpu = Gpu::plain();
        let work = gpu.record(gpu.command_buffer(), &[gpu.compile(&code).unwrap()]);
        gpu.submit(gpu.queue(), work, 1).unwrap();
        gpu.lose_device();
        assert_eq!(gpu.wait_for_fence(1), Err(vk::Result::ERROR_DEVICE_LOST));
    };
    assert_eq!(ids(&on_radv(2).play(|| _ = Gpu::plain().compile(&code))), NONE);
    assert_eq!(ids(&on_radv(2).start(crash).wait()), [BUG, "SPVGUARD-in-flight"]);
    assert_eq!(ids(&on_radv(3).start(crash).wait()), ["SPVGUARD-in-flight"]);
    assert_eq!(ids(&on_radv(2).play(lose)), ["SPVGUARD-device-lost", BUG]);
}

/// Each invocation has its index `i`, a word `x` of scattered bits, and floats `f` from -2 to 2. It gives `result`.
const SHADER: &str = "#version 460
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_spirv_intrinsics : require
    layout(local_size_x = 64) in;
    struct Pair { uint a; uint b[3]; };
    layout(binding = 0) buffer Pairs { Pair pairs[]; };
    layout(binding = 1) buffer Results { uvec4 results[]; };
    layout(binding = 3) uniform Table { uvec4 table[256]; };
    shared uint words[64];
    spirv_instruction(set = \"GLSL.std.450\", id = 81) vec4 nclamp(vec4 value, vec4 low, vec4 high);
    spirv_instruction(id = 77) uint extract(uvec4 vector, uint index);
    spirv_instruction(id = 169) uvec4 choose(bool condition, uvec4 yes, uvec4 no);
    spirv_instruction(id = 124) uint cast_to_uint(uint value);
    void main() {
        uint i = gl_LocalInvocationIndex, x = i * 2654435761u;
        vec4 f = (vec4((uvec4(x) >> uvec4(0, 8, 16, 24)) % 256) - 128) / 64;
        uvec4 result;
        BODY;
        results[i] = result;
    }";

const BODIES: &[(&str, &str)] = &[
    ("adreno-component-of-large-uniform", "result = uvec4(table[i][x >> 30])"),
    ("adreno-copy-logical", "Pair p = pairs[i]; result = uvec4(p.a, p.b[0], p.b[1], p.b[2])"),
    ("adreno-identity-bitcast", "result = uvec4(cast_to_uint(x))"),
    ("adreno-indexed-subgroup-mask", "result = uvec4(extract(gl_SubgroupLeMask, x >> 30))"),
    ("adreno-vector-nclamp", "result = floatBitsToUint(nclamp(f, vec4(-1, 0, -0.5, 0), vec4(1, 0.5, 0, 2)))"),
    ("amd-bitcast-to-two-bytes", "result = uvec4(unpack8(uint16_t(x)), unpack8(int16_t(x >> 9)))"),
    ("amd-nested-subgroup-min-max", "result = uvec4(subgroupMin(subgroupMax(x)))"),
    (
        "intel-windows-clamp",
        "result = uvec4(clamp(x, 1 << 28, 3u << 30), clamp(int(x), -9999999, 9999999), 64 * clamp(f.xy, 0.5, 1))",
    ),
    ("mali-pack-4x8", "result = uvec4(packUnorm4x8(f), packSnorm4x8(f), 0, 0)"),
    // A division may round either way.
    ("mali-pack-4x8", "result = uvec4(ivec4(round(unpackUnorm4x8(x) * 25500)))"),
    ("mali-pack-4x8", "result = uvec4(ivec4(round(unpackSnorm4x8(x ^ 0x80) * 12700)))"),
    ("mali-select-by-scalar", "result = choose(f.x < 0, uvec4(x, 1, 2, 3), uvec4(4, 5, i, 6))"),
    ("mali-vector-and", "result = uvec4(x, x + 1, ~x, i) & uvec4(255, 0xff00, 15, 9)"),
    ("radv-negate-and-abs", "result = floatBitsToUint(vec4(-f.xy, abs(f.zw)))"),
    ("radv-negate-and-abs", "f16vec4 h = f16vec4(f); result = floatBitsToUint(vec4(-h.x, abs(h.yzw)))"),
    (
        "xclipse-unsigned-equals-zero",
        "result = uvec4(x >> 30 == 0, 0u == i, equal(uvec2(i % 3, x & 1), uvec2(0)))",
    ),
    (
        "xclipse-shared-atomic-store",
        "words[i] = 7; atomicStore(words[i], x, gl_ScopeWorkgroup, 0, 0); barrier(); result = uvec4(words[63 - i])",
    ),
];

/// glslang joins such chains by itself.
const CHAIN_THROUGH_MATRIX: &str = "
    %m = OpTypeMatrix %v4float 4; %a = OpTypeArray %m %uint_4, ArrayStride 64
    %in = struct a, Block, 0: Offset 0, 0: ColMajor, 0: MatrixStride 16; %from = var StorageBuffer in, DescriptorSet 0, Binding 0
    %out = struct v4float, Block, 0: Offset 0; %to = var StorageBuffer out, DescriptorSet 0, Binding 1
    %matrix = OpAccessChain %ptr_StorageBuffer_m %from %uint_0 %uint_2
    %column = OpAccessChain %ptr_StorageBuffer_v4float %matrix %uint_1; %value = OpLoad %v4float %column
    %place = OpAccessChain %ptr_StorageBuffer_v4float %to %uint_0; OpStore %place %value";

#[test]
fn workarounds_keep_a_shaders_results() {
    let Some(setup) =
        machine::current_stack().and_then(|_| on_lavapipe("1.3 shaderInt8 shaderInt16 shaderFloat16"))
    else {
        return;
    };
    let compile = |&(name, body)| Some((name, glsl::compile("comp", &SHADER.replace("BODY", body), &[])?));
    let Some(mut shaders) = BODIES.iter().map(compile).collect::<Option<Vec<_>>>() else { return };
    shaders.push(("adreno-chain-through-matrix", compute(CHAIN_THROUGH_MATRIX)));
    let pairs = Vec::from_iter(shaders.into_iter().map(|(name, code)| {
        let changed = spirv::bytes(&workarounds::apply(&spirv::words(&code), &[name.into()]));
        assert!(changed != code, "{name}");
        (name, [code, changed].map(|it| Program::around("comp", it, &[]).unwrap()))
    }));
    Game::new().without_layer().play(|| {
        let runner = Runner::new(&setup);
        for (name, programs) in &pairs {
            let [own, changed] =
                programs.each_ref().map(|it| runner.run(it, Data::parse("--words 1024")).words);
            assert!(own == changed && own.iter().any(|it| *it != 0), "{name}");
        }
    });
}
