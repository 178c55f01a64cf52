//! Hazards in GLSL, as glslang emits it and as the optimizer leaves it.

mod cases;

use spvguard_tests::{devices, glsl};

use crate::prelude::*;

const HEADER: &str = "#version 460
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_demote_to_helper_invocation : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_EXT_shared_memory_block : enable
#extension GL_EXT_null_initializer : enable
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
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
        "geom" => "layout(points) in; layout(triangle_strip, max_vertices = 3) out;",
        "tesc" => "layout(vertices = 3) out;",
        _ => "",
    };
    format!("{HEADER}{own}\n{globals}\nvoid main() {{\n{body}\n}}\n")
}

/// The ids for the plain module and for the optimized one. `None` without a compiler.
fn hazards(stage: &str, text: &str, options: &[&str]) -> Option<[Vec<String>; 2]> {
    hazards_in(glsl::compile(stage, &source(stage, text), options)?)
}

fn hazards_in(code: Vec<u8>) -> Option<[Vec<String>; 2]> {
    let user = Game::user().set("SPVGUARD_HAZARDS", "all");
    user.write("plain.spv", code);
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

/// The optimizer must add no fault. It may remove one that is in a value, since it can take any for an undefined one.
fn assert_optimized(optimized: &[String], expected: &[&str], text: &str) {
    let stays =
        expected.iter().any(|id| ["shared-race", "endless-loop", "output-never-written"].contains(id));
    assert!(optimized == expected || optimized.is_empty() && !stays, "{text}: {optimized:?}");
}

fn assert_found(stage: &str, text: &str, id: &str) {
    let Some([plain, optimized]) = hazards(stage, text, &["-DFAULTY"]) else { return };
    assert_eq!(plain, [id]);
    assert_optimized(&optimized, &[id], text);
}

/// The messages for a shader on a GPU with these subgroups.
fn messages(stage: &str, text: &str, subgroups: [u32; 2]) -> Option<Vec<String>> {
    let sizes =
        format!("minSubgroupSize={} subgroupSize={1} maxSubgroupSize={1}", subgroups[0], subgroups[1]);
    let (user, device) =
        (Game::user().set("SPVGUARD_HAZARDS", "all"), devices::changed(devices::generous(), &sizes));
    user.write("gpu.json", device.to_profile())
        .write("a.spv", glsl::compile(stage, &source(stage, text), &[])?);
    let found = user.spvguard("check a.spv --device gpu.json --format json").findings();
    Some(found.iter().map(|it| it["message"].as_str().unwrap().into()).collect())
}

#[test]
fn a_message_names_the_variable_and_the_component() {
    const LIGHT: &str = "struct Light { float range; vec4 tint[2]; }; main: Light lamp; lamp.range = 1; lamp.tint[1].xy = uv;";
    for (text, message) in [
        (
            &*format!("{LIGHT} color = lamp.tint[1] * 2;"),
            "%lamp.tint[1].zw is read before anything writes it",
        ),
        (&format!("{LIGHT} color = lamp.tint[0] * 2;"), "%lamp.tint[0] is read before anything writes it"),
        ("vec4 sum; color = sum * 2;", "%sum is read before anything writes it"),
    ] {
        messages("frag", text, [32; 2]).inspect(|found| assert_eq!(*found, [message]));
    }
    for (text, message) in [
        (
            "for (uint i = 0; i <= 4; i++) fixed4[i] = 1;",
            "the index 4 is outside 0 to 3 in turn 5 of its loop",
        ),
        ("fixed4[id / 8] = 1;", "the index 4 is outside 0 to 3 in invocation 32"),
        (
            "shared float t[64]; main: t[id] = 1; data[id] = t[63 - id];",
            "invocation 0 reads %t[63], which invocation 63 writes, with no barrier between",
        ),
    ] {
        messages("comp", text, [32; 2]).inspect(|found| assert_eq!(*found, [message]));
    }
}

#[test]
fn a_variable_with_no_name_of_its_own_has_that_of_the_debug_info() {
    let Some(code) =
        glsl::compile("frag", &source("frag", "vec2 sum; sum.x = 1; color = sum.xyxy * 2;"), &["-gV"])
    else {
        return;
    };
    let words = spirv::words(&code);
    let module = spirv::Module::read(&words);
    let mut editor = spirv::Editor::new(&module);
    module.all(spirv::Op::Name).for_each(|it| editor.remove(it.index));
    let said = Game::user()
        .write("a.spv", spirv::bytes(&editor.finish().words))
        .spvguard("check a.spv --format json");
    assert_eq!(said.findings()[0]["message"], "%sum.y is read before anything writes it");
}

#[test]
fn the_size_of_a_subgroup_decides_what_is_warned_of() {
    const SUMS: &str = "for (uint i = 0; i < gl_NumSubgroups; i++) fixed4[i] = 1;";
    const FIRST_WORD: &str = "n = bitCount(subgroupBallot(data[id] > 0).x);";
    for (text, subgroups, count) in [
        (SUMS, [8, 8], 1),
        (SUMS, [8, 16], 0),
        ("if (gl_SubgroupSize < 16) fixed4[id / 8] = 1;", [8, 8], 1),
        ("if (gl_SubgroupSize < 16) fixed4[id / 8] = 1;", [16, 64], 0),
        ("uint bits = 32; if (gl_SubgroupSize > 32) n = k << bits;", [32, 64], 1),
        ("uint bits = 32; if (gl_SubgroupSize > 32) n = k << bits;", [32, 32], 0),
        (FIRST_WORD, [32, 64], 1),
        (FIRST_WORD, [32, 32], 0),
        (&format!("if (gl_SubgroupSize <= 32) {FIRST_WORD}"), [32, 64], 0),
        (&format!("layout(local_size_x = 32) in; main: {FIRST_WORD}"), [64, 64], 0),
        ("n = subgroupBallotBitCount(subgroupBallot(data[id] > 0));", [64, 64], 0),
        ("n = subgroupBallot(data[id] > 0).x & 15;", [64, 64], 0),
        ("n = 1u << gl_SubgroupInvocationID;", [64, 64], 1),
        ("if (gl_SubgroupInvocationID < 32) n = 1u << gl_SubgroupInvocationID;", [64, 64], 0),
        ("shared uint t[32]; main: t[gl_SubgroupInvocationID] = 1;", [64, 64], 1),
    ] {
        messages("comp", text, subgroups).inspect(|found| assert_eq!(found.len(), count, "{text} {found:?}"));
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
        devices::changed(devices::generous(), "subgroupSize=8 maxSubgroupSize=8").to_profile(),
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
