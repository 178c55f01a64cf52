//! Which device `check` holds shaders against.

use spvguard_tests::assembly::shader_of_version;
use spvguard_tests::gpu::Setup;

use crate::prelude::*;

#[test]
fn options_adjust_the_device() {
    let user = Game::user();
    user.write("shared", samples::with_shared("GLCompute", 10_000))
        .write("wide", compute("mode LocalSize 32 16 1"));
    user.write("new", shader_of_version((1, 4), "GLCompute", ""))
        .write("many", compute("%a = var Private uint; %b = var Private uint"));
    user.write("subgroups", compute("cap GroupNonUniformBallot DenormPreserve Int64"));
    for (words, code) in [
        ("shared wide new many subgroups", 0),
        ("shared --max-shared 39999", 1),
        ("shared --device AMD-RX-5700", 1),
        ("shared --device amd-rx-5700 --max-shared 48K", 0),
        ("shared --targets amd-rx-5700", 0),
        ("wide --max-invocations 511", 1),
        ("new --target-env vulkan1.1", 1),
        ("new --target-env vulkan1.1spv1.4", 0),
        ("many --val-arg --max-global-variables --val-arg=1", 1),
    ] {
        user.spvguard(&format!("check {words}"))
            .expect(code, &[if words.contains("targets") { "1 warning" } else { "0 warnings" }]);
    }
    for (words, said) in [
        ("--device voodoo", "amd-rx-5700"),
        ("--val-arg=--fast", "--fast is not among"),
        ("--target-env 2", "vulkan1.3"),
        ("--max-shared lots", "48K"),
    ] {
        user.spvguard(&format!("check wide {words}")).expect(2, &[said]);
    }
}

#[test]
fn a_file_with_several_profiles_needs_a_choice() {
    let Some(profiles) = machine::material("profiles") else { return };
    let user = Game::user();
    user.write("a.spv", valid(1)).write("p.json", fs::read(profiles.join("khronos-roadmap.json")).unwrap());
    user.spvguard("check a.spv --device p.json").expect(2, &["p.json#VP_KHR_roadmap_2022"]);
    user.spvguard("check a.spv --device p.json#VP_KHR_roadmap_2022").expect(0, &[]);
}

#[test]
fn local_is_the_device_that_the_layer_sees_with_everything_enabled() {
    let everything =
        Game::new().play(|| _ = Setup::everything().create().module(&valid(1))).json("device.json");
    let user = Game::user();
    user.write("a.spv", too_large())
        .spvguard("check a.spv --device local --out out")
        .expect(1, &["llvmpipe", "this GPU has 32,768"]);
    let local: Value = serde_json::from_slice(&fs::read(user.path("out/device.json")).unwrap()).unwrap();
    assert_eq!(local["capabilities"], everything["capabilities"]);
    user.set("VK_DRIVER_FILES", "none")
        .spvguard("check a.spv --device local")
        .expect(2, &["no Vulkan driver"]);
}

#[test]
fn the_corpus_gives_the_layers_findings() {
    let Some(corpus) = machine::material("corpus") else { return };
    let codes: Vec<_> = machine::files_in(&corpus).iter().map(|it| fs::read(it).unwrap()).collect();
    let run = Game::new().play(|| {
        let gpu = Setup::everything().create();
        codes.iter().for_each(|code| _ = gpu.module(code));
    });
    let said =
        Said::by(run.game.spvguard_command("check --format json --device").arg(run.folder()).arg(corpus));
    let [live, offline] = [run.findings(), said.findings()].map(|all| {
        all.iter()
            .map(|it| json!([it["shader"], it["id"], it["message"]]).to_string())
            .collect::<std::collections::BTreeSet<_>>()
    });
    // The layer saw no pipeline, and so no workgroup and no tessellation mode.
    let is_of_stage =
        |it: &String| ["shared memory", "workgroup", "TessLevel"].iter().any(|word| it.contains(word));
    assert!(
        live.len() > 50 && live.is_subset(&offline) && offline.difference(&live).all(is_of_stage),
        "{:#?}",
        live.symmetric_difference(&offline)
    );
}

#[test]
fn a_profile_builds_on_those_of_the_other_files_and_on_the_built_in_ones() {
    let user = Game::user();
    let write = |name: &str, parent: &str, limits: Value| {
        let capabilities =
            json!({ "own": { "properties": { "VkPhysicalDeviceProperties": { "limits": limits } } } });
        let profile = json!({ "api-version": "1.3.0", "profiles": [parent], "capabilities": ["own"] });
        user.write(name, json!({ "capabilities": capabilities, "profiles": { name: profile } }).to_string());
    };
    write("child", "parent", json!({}));
    write("parent", "VP_ANDROID_vulkan_profile_2022", json!({ "maxComputeWorkGroupInvocations": 512 }));
    user.write("a.spv", compute("%v = var Workgroup arr4097_uint"));

    let inherited = "512 invocations, 16,384 bytes of shared memory";
    user.spvguard("check a.spv --device parent").expect(1, &[inherited]);
    user.spvguard("check a.spv --device child --targets parent").expect(1, &[inherited]);
    user.spvguard("check a.spv --targets child,parent").expect(0, &["on child: 1 warning"]);
    user.spvguard("check a.spv --targets child").expect(2, &["child builds on parent, which is neither"]);

    write("parent", "child", json!({ "maxComputeSharedMemorySize": 16384 }));
    user.spvguard("check a.spv --targets child,parent").expect(0, &["on child: 1 warning"]);
}

#[test]
fn a_report_of_gpuinfo_is_a_device_and_a_target_like_its_built_in_twin() {
    let Some(reports) = machine::material("gpuinfo") else { return };
    let (user, files) = (Game::user(), machine::files_in(&reports));
    user.write("in/large.spv", samples::with_shared("GLCompute", 10_000))
        .write(
            "in/wide.spv",
            compute("cap Int8 Float64 GroupNonUniformClustered DenormPreserve; mode DenormPreserve 32"),
        )
        .write("in/cast.spv", compute("%x = OpBitcast %float %float_1"));
    let messages = |words: String| {
        let findings = user.spvguard(&format!("check in --format json {words}")).findings();
        let mut all = Vec::from_iter(findings.iter().map(|it| it["message"].as_str().unwrap().to_owned()));
        all.sort();
        all.join("\n")
    };
    for file in &files {
        let name = file.file_stem().unwrap().to_str().unwrap().rsplit_once('-').unwrap().0;
        user.write("report.json", fs::read(file).unwrap());
        assert_eq!(messages("--device report.json".into()), messages(format!("--device {name}")));
    }
    user.write("report.json", fs::read(reports.join("adreno-650-38859.json")).unwrap());
    let found = messages("--targets report.json".into());
    let words = ["that GPU has 32,768", "shaderFloat64", "GroupNonUniformClustered", "Qualcomm's driver"];
    assert!(files.len() == 8 && words.iter().all(|it| found.contains(it)), "{found}");
}

#[test]
fn a_report_of_gpuinfo_spells_values_in_its_own_way() {
    let user = Game::user();
    let report = |limit: &str| {
        let member = |name: &str, value: &str| json!({ "extension": "VK_KHR_driver_properties", "name": name, "value": value });
        let report = json!({
            "properties": { "apiVersion": 1 << 22 | 2 << 12, "limits": { "maxComputeSharedMemorySize": limit } },
            "features": { "shaderInt64": 1, "shaderFloat64": 0 },
            "extensions": [{ "extensionName": "VK_KHR_driver_properties" }, { "extensionName": "VK_KHR_shader_float16_int8" }],
            "extended": {
                "devicefeatures2": [{ "extension": "VK_KHR_shader_float16_int8", "name": "shaderInt8", "supported": true }],
                "deviceproperties2": [member("driverID", "8"), member("conformanceVersion", "1.2.0.1")],
            },
            "profiles": [],
        });
        user.write("report.json", report.to_string()).spvguard("check a.spv --device report.json")
    };
    user.write(
        "a.spv",
        compute("cap Int8 Int64 Float64; %v = var Workgroup arr65_uint; %x = OpBitcast %float %float_1"),
    );
    report("0x100")
        .expect(1, &["2 errors, 1 warning", "shaderFloat64", "has 256", "adreno-identity-bitcast"]);
    report("lots").expect(2, &["maxComputeSharedMemorySize", "a whole number"]);
}

#[test]
fn a_limit_of_64_bits_may_be_written_as_text() {
    use spvguard_calls::device::Property;
    let limit = |text: &str| {
        let properties = json!({"VkPhysicalDeviceMaintenance4Properties": {"maxBufferSize": text}});
        let profile = json!({"capabilities": {"a": {"properties": properties}}, "profiles": {"p": {"api-version": "1.3", "capabilities": ["a"]}}});
        spvguard_calls::Device::from_profile(&profile.to_string())
            .ok()
            .map(|it| it.properties[&Property::maxBufferSize].clone())
    };
    assert_eq!(
        [" 8589934592", "0x100", "lots"].map(limit),
        [Some(json!(1u64 << 33)), Some(json!(256)), None]
    );
}

#[test]
fn a_gpu_with_a_target_and_a_compiler_has_the_same_names_everywhere() {
    let user = Game::user();
    user.write("a.spv", samples::with_shared("GLCompute", 10_000));
    for name in ["amd-rx-5700", "amd:navi10"] {
        user.spvguard(&format!("check a.spv --device {name}")).expect(1, &["32,768"]);
        user.spvguard(&format!("check a.spv --targets {name}")).expect(0, &[&format!("on {name}: compute")]);
    }
    user.spvguard("replay a.spv --on mali-g710").expect(2, &["only a target"]);
    if !user.spvguard("gpus").stdout.contains("amd:vangogh") {
        return machine::skip("there is no RADV that runs without a GPU");
    }
    let rows =
        user.spvguard("replay a.spv --on steam-deck,amd:vangogh --format json").expect(0, &[]).findings();
    let [result] = &rows[0]["results"].as_array().unwrap()[..] else { panic!("one GPU ran twice: {rows:?}") };
    assert_eq!([&result["gpu"], &result["outcome"]], ["steam-deck", "compiled"]);
}

#[test]
fn a_stage_that_a_target_lacks_is_one_warning() {
    let user = Game::user();
    let ports = "%in = var Input arr3_v4float, Location 0; %out = var Output v4float, Location 0";
    for (model, text, needs) in [
        ("Geometry", ports, "geometryShader"),
        ("TessellationControl", "", "tessellationShader"),
        ("MeshEXT", "", "meshShader"),
        ("RayGenerationKHR", "", "rayTracingPipeline"),
    ] {
        user.write("a.spv", shader(model, text));
        user.spvguard("check a.spv --targets minimum-1.3").expect(0, &["0 errors, 1 warning", needs]);
    }
    let other = "OpEntryPoint Vertex %f \"other\"; %f = OpFunction %void None %main_type; %l = OpLabel; OpReturn; OpFunctionEnd";
    user.write("a.spv", shader("Geometry", &format!("cap Float64; {ports}; {other}")));
    user.spvguard("check a.spv --targets minimum-1.3")
        .expect(0, &["0 errors, 2 warnings", "a geometry stage needs", "shaderFloat64"]);
}
