//! Other GPUs.

use spvguard_tests::devices::changed;

use crate::prelude::*;

fn roomy() -> Game {
    Game::new().on_fake(&changed(generous(), "maxComputeSharedMemorySize=65536"))
}

/// Makes a pipeline with 49,152 bytes of shared memory.
fn play(game: &Game) -> Run {
    game.play(|| {
        let gpu = Gpu::plain();
        gpu.compute(&Stage::compute(gpu.module(&samples::tiles()).unwrap()).values(&[192, 31])).unwrap();
    })
}

fn targets_of(run: &Run) -> Vec<String> {
    run.findings().iter().map(|it| it["target"].as_str().unwrap_or("none").into()).collect()
}

#[test]
fn a_limit_on_another_gpu_is_a_warning_that_names_it() {
    let run = play(&roomy().mode("refuse").set("SPVGUARD_TARGETS", " AMD-RX-5700, amd-rx-9070-xt,"));
    let [finding] = &run.findings()[..] else { panic!("{}", run.stderr()) };
    assert_eq!(
        (&finding["severity"], &finding["target"], run.counts(["offenders"])),
        (&json!("warning"), &json!("AMD-RX-5700"), [0])
    );
    assert_eq!(
        finding["message"],
        "on AMD-RX-5700: compute shader needs 49,152 bytes of shared memory; that GPU has 32,768"
    );
    let margin = format!(
        "warning\n    largest shared memory: 49,152 bytes of 32,768, compute shader {}",
        hash(&samples::tiles())
    );
    assert!(
        run.text("summary.txt").contains(&margin)
            && run.text("summary.txt").contains("on amd-rx-9070-xt: 0 warnings")
    );
}

#[test]
fn margins_outlast_the_cache_and_a_pass_does_not_outlast_its_targets() {
    let game = roomy().set("SPVGUARD_TARGETS", "amd-rx-9070-xt");
    let (first, second) = (play(&game).summary(), play(&game).summary());
    assert!(
        second["cached"] == 3
            && second["targets"] == first["targets"]
            && first["targets"][0]["margins"][0]["wanted"] == 49152
    );
    assert_eq!(targets_of(&play(&game.set("SPVGUARD_TARGETS", "amd-rx-5700"))), ["amd-rx-5700"]);
}

#[test]
fn features_versions_and_layouts_count_and_a_fault_on_any_gpu_is_said_once() {
    let scalar = compute(
        "%b = struct float v4float, Block, 0: Offset 0, 1: Offset 4; %v = var Uniform b, DescriptorSet 0, Binding 0",
    );
    let codes = [
        compute("cap Float64"),
        scalar,
        shader_of_version((1, 6), "GLCompute", ""),
        invalid(1),
        compute("cap Float64; ext SPV_INTEL_subgroups"),
    ];
    let game = fake().set("SPVGUARD_TARGETS", "minimum-1.2,nvidia-rtx-5080");
    let run = modules(&game, &Setup::new("1.3 shaderFloat64 scalarBlockLayout"), &codes);
    let told = codes.each_ref().map(|code| {
        run.findings_of(code)
            .iter()
            .map(|it| it["target"].as_str().unwrap_or("here"))
            .collect::<Vec<_>>()
            .join(" ")
    });
    assert_eq!(
        told,
        ["minimum-1.2", "minimum-1.2", "minimum-1.2", "here", "here minimum-1.2"],
        "{}",
        run.stderr()
    );
}

const HAND_WRITTEN: &str = r#"{
  "capabilities": {
    "small": { "properties": { "VkPhysicalDeviceProperties": { "limits": { "maxComputeSharedMemorySize": 16384 } } } },
    "large": { "properties": { "VkPhysicalDeviceProperties": { "limits": { "maxComputeSharedMemorySize": 65536 } } } },
    "silent": {}
  },
  "profiles": {
    "base": { "api-version": "1.3.0", "capabilities": ["small"] },
    "heir": { "api-version": "1.3.0", "capabilities": ["silent"], "profiles": ["base"] },
    "raised": { "api-version": "1.3.0", "capabilities": ["large"], "profiles": ["base"] },
    "either": { "api-version": "1.3.0", "capabilities": [["small", "silent"]] },
    "unstated": { "api-version": "1.3.0", "capabilities": ["silent"] }
  }
}"#;

#[test]
fn profiles_inherit_and_a_limit_that_is_not_stated_is_unknown() {
    let game = roomy();
    fs::write(game.path("my gpus.json"), format!("\u{feff}{}", HAND_WRITTEN.replace('\n', "\r\n"))).unwrap();
    assert_eq!(
        targets_of(&play(&game.clone().set("SPVGUARD_TARGETS", "my gpus.json"))),
        ["my gpus.json#base", "my gpus.json#heir"]
    );
    assert_eq!(targets_of(&play(&game.set("SPVGUARD_TARGETS", "my gpus.json#heir"))), ["my gpus.json#heir"]);
}

#[test]
fn a_limit_counts_however_its_number_is_spelled() {
    for spelling in ["16384.0", "\"16384\""] {
        let game = roomy().set("SPVGUARD_TARGETS", "file#base");
        fs::write(game.path("file"), HAND_WRITTEN.replace("16384", spelling)).unwrap();
        assert_eq!(play(&game).summary()["targets"][0]["margins"][0]["limit"], 16384);
    }
}

#[test]
fn what_is_no_profile_gets_one_message_and_the_other_targets_go_on() {
    for (word, content, message) in [
        ("absent", "", "it is no file, and none of minimum-1.0"),
        ("file", "limits: 3", "it is not JSON"),
        ("file", "{}", "it has no \"profiles\""),
        ("file", "{\0}\0", "UTF-16"),
        ("file", r#"{"profiles": {"a": {}}}"#, "no \"api-version\""),
        ("file", r#"{"profiles": {"a": {"api-version": "1.3", "profiles": ["b"]}}}"#, "builds on b"),
        (
            "file",
            &HAND_WRITTEN.replace("16384", "\"16 KiB\""),
            "maxComputeSharedMemorySize is \"16 KiB\", where a whole number",
        ),
        ("file#other", HAND_WRITTEN, "its profiles are base, either"),
    ] {
        let game = roomy().set("SPVGUARD_TARGETS", format!("{word},amd-rx-5700"));
        fs::write(game.path("file"), content).unwrap();
        let run = play(&game);
        assert_eq!(
            (run.said(message), targets_of(&run)),
            (1, vec!["amd-rx-5700".into()]),
            "{}",
            run.stderr()
        );
    }
}

#[test]
fn profiles_as_the_tools_write_them() {
    let Some(folder) = machine::material("profiles") else { return };
    let files: Vec<_> = machine::files_in(&folder).iter().map(|it| it.display().to_string()).collect();
    let run = play(&roomy().set("SPVGUARD_TARGETS", files.join(",")));
    let shared_memory = |target: &serde_json::Value| {
        Some(&target["margins"][0]).filter(|it| it["what"] == "shared memory")?["limit"].as_u64()
    };
    let limits: Vec<_> = run.summary()["targets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| shared_memory(it).map_or(0, |it| it >> 10))
        .collect();
    // The first two roadmaps state none.
    assert_eq!(limits, [32, 64, 16, 32, 0, 0, 32, 32, 48], "{}", run.stderr());
}

#[test]
fn every_built_in_target_has_its_limits_and_passes_a_plain_shader() {
    let listed = fake()
        .command(machine::built().join("spvguard"))
        .args(["targets", "--format", "json"])
        .output()
        .unwrap()
        .stdout;
    let listed: Vec<serde_json::Value> = serde_json::from_slice(&listed).unwrap();
    let names: Vec<_> = listed.iter().map(|it| it["name"].as_str().unwrap()).collect();
    let code = shader_of_version((1, 0), "GLCompute", "");
    let run =
        fake().set("SPVGUARD_TARGETS", names.join(",")).play(|| _ = Gpu::plain().compile(&code).unwrap());
    assert_eq!(
        (run.findings().len(), run.said("largest workgroup: 1 invocation of ")),
        (0, names.len()),
        "{}",
        run.stderr()
    );
    assert!(names.len() > 10);
}

#[test]
fn the_counts_of_several_targets_add_up_to_the_total() {
    let user = Game::user().set("SPVGUARD_TARGETS", "android-2022,apple-m1,minimum-1.3");
    user.write(
        "in/wide.spv",
        compute("cap Float64; cap Int64; cap AtomicFloat32AddEXT; ext SPV_EXT_shader_atomic_float_add"),
    )
    .write("in/large.spv", samples::with_shared("GLCompute", 9000));
    let said = user.spvguard("check in --out run").expect(0, &[]).stdout;
    let count = |line: &str| line.split(" warning").next()?.rsplit(' ').next()?.parse::<u64>().ok();
    let parts = Vec::from_iter(said.lines().filter(|it| it.starts_with("on ")).filter_map(count));
    let total = said.lines().rfind(|it| it.contains("offenders") && it.contains(" warning")).and_then(count);
    assert!(
        parts.len() == 4 && parts[1..].iter().all(|it| *it > 0) && total == Some(parts.iter().sum()),
        "{said}"
    );
}

#[test]
fn in_a_pipeline_too_a_stage_that_a_target_lacks_is_one_warning() {
    let scene = spvguard_tests::scene::Scene::parse("@Vertex; @Geometry; @Fragment");
    let run = fake().set("SPVGUARD_TARGETS", "apple-m1").play(|| scene.play(Setup::of(&generous()).create()));
    let messages = Vec::from_iter(run.findings().iter().map(|it| it["message"].clone()));
    assert_eq!(messages, ["on apple-m1: a geometry stage needs the feature geometryShader"]);
}
