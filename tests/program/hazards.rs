//! Hazards in GLSL, as glslang emits it and as the optimizer leaves it.

use spvguard_tests::glsl;

use crate::prelude::*;

const HEADER: &str = "#version 460
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_demote_to_helper_invocation : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_EXT_shared_memory_block : enable
#extension GL_EXT_null_initializer : enable
#ifdef FAULTY
#define EITHER(faulty, correct) faulty
#else
#define EITHER(faulty, correct) correct
#endif
layout(binding = 0) buffer Data { uint n; uint fixed4[4]; float data[]; };
layout(binding = 1) uniform sampler2D maps[4];
layout(binding = 2) uniform texture2D images[4];
layout(binding = 3) uniform sampler filtering;
layout(binding = 4) uniform sampler2D only[1];
layout(push_constant) uniform Push { uint k; };
";

fn source(stage: &str, text: &str) -> String {
    let (globals, body) = text.split_once("main:").unwrap_or(("", text));
    let own = match stage {
        "comp" if globals.contains("local_size") => "#define id gl_LocalInvocationIndex",
        "comp" => "layout(local_size_x = 64) in;\n#define id gl_LocalInvocationIndex",
        "frag" => {
            "layout(location = 0) in vec2 uv; layout(location = 1) flat in uint id; layout(location = 0) out vec4 color;"
        }
        _ => "",
    };
    format!("{HEADER}{own}\n{globals}\nvoid main() {{\n{body}\n}}\n")
}

/// The ids for the plain module and for the optimized one. `None` without a compiler.
fn hazards(stage: &str, text: &str, options: &[&str]) -> Option<[Vec<String>; 2]> {
    let user = Game::user().set("SPVGUARD_HAZARDS", "all");
    user.write("plain.spv", glsl::compile(stage, &source(stage, text), options)?);
    Said::by(user.command(machine::program("spirv-opt")?).args(["-O", "plain.spv", "-o", "optimized.spv"]))
        .expect(0, &[]);
    let said = user.spvguard("check plain.spv optimized.spv --format json").expect(0, &[]);
    Some(["plain.spv", "optimized.spv"].map(|file| {
        let own = said
            .findings()
            .into_iter()
            .zip(said.ids())
            .filter(|it| it.0["origins"].to_string().contains(file));
        own.map(|it| it.1).collect()
    }))
}

fn assert_silent(stage: &str, text: &str) {
    hazards(stage, text, &[]).inspect(|found| assert_eq!(found.concat(), [""; 0]));
}

/// The optimizer may remove a fault, and must add none.
fn assert_found(stage: &str, text: &str, id: &str) {
    let Some([plain, optimized]) = hazards(stage, text, &["-DFAULTY"]) else { return };
    assert!(plain == [id] && optimized.iter().all(|it| it == id), "{plain:?} {optimized:?}");
}

/// A case with an id has `EITHER(faulty, correct)` in it. What stands before `main:` is global.
macro_rules! cases {
    ($($stage:ident $name:ident: $text:literal $(=> $id:literal)?;)+) => {$(
        #[test]
        fn $name() {
            $(assert_found(stringify!($stage), $text, $id);)?
            assert_silent(stringify!($stage), $text);
        }
    )+};
}

mod descriptors {
    use super::*;

    cases! {
        frag a_constructor_drops_non_uniform:
            "color = texture(EITHER(sampler2D(images[nonuniformEXT(id)], filtering), nonuniformEXT(sampler2D(images[id], filtering))), uv);"
            => "lost-non-uniform";
        frag a_function_drops_non_uniform:
            "vec4 fetch(uint i) { return texture(maps[EITHER(i, nonuniformEXT(i))], uv); } main: color = fetch(nonuniformEXT(id));"
            => "lost-non-uniform";
        comp an_index_from_memory_at_the_id:
            "uint i = uint(data[id]); data[id] = textureLod(maps[EITHER(i, nonuniformEXT(i))], vec2(0), 0).x;"
            => "missing-non-uniform";
        vert by_the_draw_index: "gl_Position = textureLod(maps[gl_DrawID], vec2(0), 0);";
        comp by_the_workgroup_id: "data[id] = textureLod(maps[gl_WorkGroupID.x], vec2(0), 0).x;";
        comp by_a_broadcast: "data[id] = textureLod(maps[subgroupBroadcastFirst(id)], vec2(0), 0).x;";
        comp in_a_waterfall_loop:
            "uint i = nonuniformEXT(id & 3);
             for (;;) { if (subgroupBroadcastFirst(i) == i) { data[id] = textureLod(maps[i], vec2(0), 0).x; break; } }";
        comp in_an_array_of_one: "data[id] = textureLod(only[id >> 6], vec2(0), 0).x;";
        comp inside_a_block: "fixed4[nonuniformEXT(id & 3)] = uint(data[id]);";
        frag a_uniform_index_that_is_called_non_uniform: "color = texture(sampler2D(images[nonuniformEXT(k)], filtering), uv);";
    }
}

mod derivatives {
    use super::*;

    cases! {
        frag a_sample_under_a_branch_on_a_sample:
            "color = texture(maps[0], uv); if (color.a > 0.5) color += EITHER(texture(maps[1], uv), textureLod(maps[1], uv, 0));"
            => "divergent-derivative";
        frag a_sample_after_a_kill_in_a_function:
            "void clip() { if (uv.x < 0) EITHER(discard, demote); } main: clip(); color = texture(maps[0], uv);"
            => "divergent-derivative";
        frag a_loop_that_neighbours_leave_apart:
            "color = vec4(0); for (int i = 0; i < EITHER(uv.x, k); i++) color += texture(maps[0], uv * i);"
            => "divergent-derivative";
        frag under_a_flat_input: "color = vec4(0); if (id > 0) color = texture(maps[0], uv);";
        frag under_front_facing: "color = vec4(0); if (gl_FrontFacing) color = texture(maps[0], uv);";
        frag after_the_merge: "vec2 at = uv; if (uv.x > 0.5) at *= 2; color = texture(maps[0], at);";
        frag that_nobody_uses: "color = vec4(0); if (uv.x > 0.5) { vec4 unused = texture(maps[0], uv); }";
    }
}

mod barriers {
    use super::*;

    cases! {
        comp after_a_return_in_the_last_group:
            "if (gl_GlobalInvocationID.x >= EITHER(1000, 1024)) return; barrier();" => "missed-barrier";
        comp in_a_strided_loop: "for (uint i = id; i < EITHER(100, 128); i += 64) barrier();" => "missed-barrier";
        comp in_a_function_that_some_call: "void sync() { barrier(); } main: if (id < EITHER(32, 64)) sync();" => "missed-barrier";
        comp inside_the_branch_of_a_reduction:
            "for (uint s = 32; s > 0; s >>= 1) { if (id < s) { data[id] += data[id + s]; EITHER(barrier(), 0); } barrier(); }"
            => "missed-barrier";
        comp after_a_bounds_check: "if (EITHER(gl_GlobalInvocationID, gl_WorkGroupID).x >= k) return; barrier();" => "divergent-barrier";
        comp under_a_flag_in_shared_memory:
            "shared bool done; main: if (id == 0) done = data[0] > 0; barrier(); if (done) return; barrier();";
        comp in_a_group_of_one: "layout(local_size_x = 1) in; main: if (gl_GlobalInvocationID.x >= k) return; barrier();";
        comp along_an_axis_of_one: "if (gl_GlobalInvocationID.y >= k) return; barrier();";
        comp by_the_group_from_the_global_id: "if (gl_GlobalInvocationID.x / 64 >= k) return; barrier();";
        comp of_a_subgroup: "if (id < 32) subgroupBarrier();";
        comp of_memory_alone: "if (id < 32) memoryBarrierShared();";
        comp in_a_group_of_a_specialized_size: "layout(local_size_x = 64, local_size_x_id = 0) in; main: if (id < 32) barrier();";
    }
}

mod unwritten {
    use super::*;

    cases! {
        comp a_member: "struct S { float a, b; }; main: S s; s.a = 1; data[0] = EITHER(s.b, s.a);" => "never-written";
        comp an_out_parameter_that_is_left_alone:
            "void get(out float x) { EITHER(0, x = 1); } main: float x; get(x); data[0] = x;" => "never-written";
        comp a_branch: "bool found; main: EITHER(0, found = k > 0); if (found) n = 1;" => "never-written";
        comp an_address: "uint i EITHER(, = 0); data[i] = 1;" => "never-written";
        comp shared_memory: "shared float tile[64]; main: EITHER(0, tile[id] = 1); barrier(); data[id] = tile[63 - id];" => "never-written";
        frag an_alpha: "vec4 c; c.rgb = vec3(uv, 0); EITHER(0, c.a = 1); color = c;" => "never-written";
        frag an_output_that_adds_to_itself: "EITHER(0, color = vec4(0)); color += vec4(uv, uv);" => "never-written";
        vert a_position_without_w: "vec4 p; p.xyz = vec3(1); EITHER(0, p.w = 1); gl_Position = p;" => "never-written";
        comp with_an_initializer: "shared uint zero = {}; float half_ = 0.5; main: data[zero] = half_;";
        comp through_a_pointer_argument: "void set(out float x) { x = 1; } main: float x; set(x); data[0] = x;";
        comp by_modf_and_frexp: "float whole; int exponent; data[0] = modf(data[1], whole) + frexp(data[2], exponent) + whole + exponent;";
        comp by_an_atomic: "shared uint count; main: atomicExchange(count, 1); barrier(); n = count;";
        comp through_an_aliased_block: "shared A { uint a; }; shared B { float b; }; main: a = 1; barrier(); data[0] = b;";
        comp by_a_later_store_of_another_invocation:
            "shared float last; main: for (uint i = 0; i < k; i++) { if (i > 0) data[i] = last; barrier(); last = data[id]; barrier(); }";
        comp a_vector_that_is_filled_in_parts: "vec4 v; v.xy = vec2(data[0]); v.zw = v.yx; data[0] = length(v);";
        comp on_some_paths: "float x; if (k > 0) x = data[1]; if (k > 1) data[0] = x;";
        comp in_an_earlier_round: "float last; for (uint i = 0; i < k; i++) { if (i > 0) data[i] -= last; last = data[i]; }";
        comp an_array_that_a_loop_fills: "float a[4]; for (uint i = 0; i < 4; i++) a[i] = data[i]; data[0] = a[k & 3] + a[3];";
        comp that_goes_nowhere: "float x; float y = x + 1; data[0] = 1;";
        comp a_register_that_is_filled_by_fields: "uint r; r = r & 0xffff0000u | k & 0xffffu; r = r & 0xffffu | k << 16; n = r;";
    }
}

mod constants {
    use super::*;

    cases! {
        comp a_shift_through_a_call: "uint mask(uint bits) { return (k << bits) - 1; } main: n = mask(EITHER(32, 31));" => "shift-range";
        comp an_index_through_a_variable: "uint last = EITHER(4, 3); fixed4[last] = 1;" => "index-range";
        comp a_divisor_through_a_variable: "uint size = EITHER(0, 1); n = k / size;" => "divisor-range";
        comp a_bit_field: "int at = EITHER(28, 24); n = bitfieldExtract(k, at, 8);" => "bit-field-range";
        comp a_default_of_a_specialization: "layout(constant_id = 0) const uint size = 0; main: n = k / size;";
        comp under_a_specialization: "layout(constant_id = 0) const bool wide = true; main: uint bits = 40; if (wide) n = k << bits;";
        comp in_a_dead_branch: "uint bits = 32; if (bits < 32) n = k << bits;";
        comp that_a_selection_drops: "uint bits = 32; n = mix(k << bits, 0, bits >= 32);";
        comp that_nobody_uses: "uint zero = 0; uint unused = k / zero;";
        comp in_a_runtime_array: "data[100000] = 1;";
        comp a_float_by_zero: "float zero = 0; data[0] /= zero;";
    }
}

#[test]
fn a_warning_shows_its_chain_in_the_source() {
    let text = "uint me = gl_LocalInvocationID.x;\nif (me >= 40) return;\nbarrier();";
    let Some(code) = glsl::compile("comp", &source("comp", text), &["-g"]) else { return };
    let said = Game::user().write("a.spv", code).spvguard("check a.spv --format json").expect(0, &[]);
    let places = said.findings()[0]["locations"].as_array().unwrap().clone();
    let chain = Vec::from_iter(places.iter().map(|it| [&it["source"]["text"], &it["label"]]));
    assert_eq!(
        chain,
        [
            ["barrier();", "the others wait here"],
            ["if (me >= 40) return;", "they go different ways here"],
            ["uint me = gl_LocalInvocationID.x;", "LocalInvocationId differs between invocations"]
        ]
    );
}

const WORD: &str =
    "%s = struct uint, Block, 0: Offset 0; %v = var StorageBuffer s, DescriptorSet 0, Binding 0
    %p = OpAccessChain %ptr_StorageBuffer_uint %v %uint_0; %x = OpLoad %uint %p";

#[test]
fn the_setting_chooses_what_is_warned_of_whatever_the_cache_holds() {
    let text = "uint bits = 32; n = k << bits; if (id >= k) return; barrier();";
    let Some(code) = glsl::compile("comp", &source("comp", text), &[]) else { return };
    let user = Game::user();
    user.write("a.spv", code);
    for (level, ids) in
        [("off", &[][..]), ("", &["shift-range"]), (" All ", &["shift-range", "divergent-barrier"])]
    {
        assert_eq!(
            user.clone().set("SPVGUARD_HAZARDS", level).spvguard("check a.spv --format json").ids(),
            ids
        );
    }
}

#[test]
fn an_invalid_module_has_no_hazards() {
    let code = compute(&format!("{WORD}; %y = OpUDiv %uint %x %uint_0; OpStore %p %y; OpStore %p %true"));
    assert_eq!(Game::user().write("a.spv", code).spvguard("check a.spv --format json").ids(), ["08737"]);
}

#[test]
fn a_cluster_fits_one_gpu_and_not_another() {
    let Some(profiles) = machine::material("profiles") else { return };
    let reduce =
        "cap GroupNonUniformClustered; %y = OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce %x %uint_16";
    let user = Game::user();
    user.write("a.spv", compute(&format!("{WORD}; {reduce}; OpStore %p %y")));
    for name in ["lavapipe", "amd-rx-9070-xt-radv"] {
        user.write(&format!("{name}.json"), fs::read(profiles.join(format!("{name}.json"))).unwrap());
    }
    let said = user.spvguard("check a.spv --format json --targets lavapipe.json,amd-rx-9070-xt-radv.json");
    assert_eq!(
        (said.ids(), &said.findings()[0]["target"]),
        (vec!["cluster-size".into()], &json!("lavapipe.json"))
    );
}

#[test]
fn a_cluster_behind_a_test_of_the_subgroup_size_is_judged_only_where_it_runs() {
    let user = Game::user();
    user.write(
        "gpu.json",
        spvguard_tests::devices::changed(
            spvguard_tests::devices::generous(),
            "subgroupSize=8 maxSubgroupSize=8",
        )
        .to_profile(),
    );
    for (guard, can_run) in [
        ("if (gl_SubgroupSize >= 64)", false),
        ("if (gl_SubgroupSize < 64) return;", false),
        ("if (gl_NumSubgroups == 1)", false),
        ("if (gl_SubgroupSize >= 8)", true),
        ("if (k > 0)", true),
    ] {
        let body = format!("{guard} data[id] = subgroupClusteredAdd(data[id], 64);");
        let Some(code) = glsl::compile("comp", &source("comp", &body), &[]) else { return };
        let ids = user.write("a.spv", code).spvguard("check a.spv --device gpu.json --format json").ids();
        assert_eq!(ids, Vec::from_iter(can_run.then_some("cluster-size")), "{guard}");
    }
}

#[test]
fn a_call_tree_that_doubles_at_each_level_is_unchecked() {
    let function = |level: u32| {
        let calls =
            ["a", "b"].map(|it| format!("%{it}{level} = OpFunctionCall %void %f{};", level + 1)).concat();
        let body = if level < 40 { &calls } else { "" };
        format!(
            "%f{level} = OpFunction %void None %main_type; %l{level} = OpLabel; {body} OpReturn; OpFunctionEnd;"
        )
    };
    let code =
        compute(&format!("%call = OpFunctionCall %void %f0; {}", String::from_iter((0..=40).map(function))));
    let user = Game::user();
    assert_eq!(
        user.write("a.spv", code).spvguard("check a.spv --format json").expect(2, &[]).ids(),
        ["analysis-limit"]
    );
    user.set("SPVGUARD_HAZARDS", "off").spvguard("check a.spv").expect(0, &[]);
}
