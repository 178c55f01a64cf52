//! `spvguard replay` and `spvguard gpus`.

use spvguard_tests::devices::generous;
use spvguard_tests::gpu::{Gpu, Setup, Stage};

use crate::prelude::*;

/// Valid, and its entry point's name tells the fake driver what to do.
fn named(entry: &str) -> Vec<u8> {
    let mut code = compute(&format!("OpEntryPoint GLCompute %main \"{entry}\""));
    // The sample's own entry point comes last, and becomes a second name for the same fate.
    let at = code.windows(4).position(|it| it == b"main").unwrap();
    code[at..at + 4].copy_from_slice(b"also");
    code
}

fn outcomes(said: &Said, gpu: usize) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_string();
    said.findings().iter().map(|it| (text(&it["call"]), text(&it["results"][gpu]["outcome"]))).collect()
}

fn count(said: &Said, outcome: &str) -> usize {
    outcomes(said, 0).iter().filter(|it| it.1 == outcome).count()
}

#[test]
fn each_failure_is_tied_to_its_call_and_the_rest_go_on() {
    let user = Game::user().on_fake(&generous());
    ["crash", "exit", "fail", "hang"]
        .iter()
        .for_each(|it| _ = user.write(&format!("in/{it}.spv"), named(it)));
    let said = user.spvguard("replay in --call-time-limit 1 --format json --out found").expect(1, &[]);
    let failed = Vec::from_iter(outcomes(&said, 0).into_iter().filter(|it| it.1 != "compiled"));
    let wanted = [("crash", "crashed"), ("exit", "crashed"), ("fail", "refused"), ("hang", "hung")];
    assert_eq!(failed, wanted.map(|(name, outcome)| (format!("in/{name}.spv \"{name}\""), outcome.into())));
    assert_eq!(
        (count(&said, "compiled"), fs::read_to_string(user.path("found/replay.jsonl")).unwrap()),
        (4, said.stdout.clone())
    );

    let crash = said.findings().into_iter().find(|it| it["shaders"][0]["entry"] == "crash").unwrap();
    assert_eq!((&crash["verdict"], &crash["results"][0]["signal"]), (&json!("valid"), &json!("SIGABRT")));
    assert!(crash["results"][0]["frames"].to_string().contains("create_compute"), "{crash}");
    user.spvguard("report found").expect(0, &["SPVGUARD-driver-crashed", "SPVGUARD-driver-refused"]);
    user.spvguard("replay in/crash.spv")
        .expect(1, &["libspvguard_fake_driver.so", "it is valid, so the bug is the driver's"]);
    user.spvguard("replay in/crash.spv --format junit").expect(1, &["<failure", "SIGABRT"]);
    user.spvguard("replay in/crash.spv --format sarif").expect(1, &["\"SPVGUARD-driver-crashed\""]);
}

#[test]
fn a_driver_that_takes_too_much_memory_is_stopped() {
    let user = Game::user().on_fake(&generous());
    user.write("hang.spv", named("hang"))
        .spvguard("replay hang.spv --memory-limit 1")
        .expect(1, &["took more than 1 MiB"]);
}

#[test]
fn a_call_that_the_gpu_cannot_take_is_skipped_and_does_not_pass() {
    let user = Game::user();
    user.write("in/large.spv", samples::with_shared("GLCompute", 16000)).write("in/good.spv", valid(1));
    user.spvguard("replay in").expect(2, &["1 compiled, 1 skipped", "06530"]);
    user.spvguard("replay in --allow-unchecked").expect(0, &["1 skipped"]);
}

#[test]
fn a_run_is_replayed_with_what_its_device_had() {
    let code = compute("cap Int64");
    let game = Game::new().on_fake(&generous()).set("SPVGUARD_DUMP", "all");
    let run = game.play(|| _ = Setup::new("shaderInt64").create().compile(&code));
    game.spvguard("report --zip bug.zip").expect(0, &[]);
    let (user, zip) = (Game::user(), fs::read(run.home().join("bug.zip")).unwrap());
    user.write("bug.zip", &zip).spvguard("replay bug.zip").expect(0, &["on local: 1 compiled"]);

    let lesser = spvguard_tests::devices::changed(generous(), "-shaderInt64");
    user.on_fake(&lesser).spvguard("replay bug.zip").expect(2, &["0 compiled, 1 skipped", "Int64"]);
}

#[test]
fn a_stage_is_replayed_with_its_values() {
    let game = Game::new().on_fake(&generous()).set("SPVGUARD_DUMP", "all");
    let run = game.play(|| {
        let gpu = Gpu::plain();
        let module = gpu.module(&samples::tiles()).unwrap();
        [[2, 2], [128, 32]].iter().for_each(|values| _ = gpu.compute(&Stage::compute(module).values(values)));
    });
    let said = Said::by(Game::user().spvguard_command("replay --format json").arg(run.folder()));
    assert_eq!(Vec::from_iter(said.findings().iter().map(|it| it["verdict"].clone())), ["valid", "invalid"]);
}

#[test]
fn a_name_that_does_not_work_exits_with_2() {
    let user = Game::user();
    user.write("a.spv", valid(1));
    for name in ["voodoo:2", "amd:no-such-chip", "local:9", "apple:m9"] {
        user.spvguard(&format!("replay a.spv --on local,{name}")).expect(2, &[name, "spvguard gpus"]);
    }
    fs::create_dir(user.path("empty")).unwrap();
    user.spvguard("gpus --mesa empty")
        .expect(0, &["llvmpipe", "mesa-vulkan-drivers", "not the vendors' Windows drivers"]);
}

#[test]
fn amds_compiler_crashes_on_a_bool_in_a_uint_and_compiles_its_twin() {
    let user = Game::user();
    if !user.spvguard("gpus").stdout.contains("amd:navi10") {
        return machine::skip("there is no RADV that runs without a GPU");
    }
    let stores = |value| {
        compute(&format!(
            "%block = struct uint, Block, 0: Offset 0; %out = var StorageBuffer block, DescriptorSet 0, Binding 0
             %flag = var Function uint; OpStore %flag {value}; %read = OpLoad %uint %flag
             %place = OpAccessChain %ptr_StorageBuffer_uint %out %uint_0; OpStore %place %read"
        ))
    };
    user.write("in/bool.spv", stores("%true")).write("in/uint.spv", stores("%uint_1"));
    let said = user
        .spvguard("replay in --on AMD:Navi10 --format json")
        .expect(1, &["SIGSEGV", "libvulkan_radeon.so"]);
    assert_eq!(Vec::from_iter(outcomes(&said, 0).into_iter().map(|it| it.1)), ["crashed", "compiled"]);
    user.spvguard("replay in/uint.spv --on amd:navi10 --stats").expect(0, &["VGPRs", "Mesa's compilers"]);
    user.spvguard("replay in/uint.spv --on amd:navi10 --assembly code").expect(0, &[]);
    let [listing] = &machine::files_in(&user.path("code"))[..] else { panic!("one call was replayed") };
    assert!(fs::read_to_string(listing).unwrap().contains("buffer_store_dword"));
    user.spvguard("replay in/uint.spv --assembly code").expect(2, &["exists"]);

    let holding = |count: u32| {
        let source = format!(
            "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer Data {{ float data[]; }};
             void main() {{ uint id = gl_GlobalInvocationID.x; float all[{count}];
             for (int i = 0; i < {count}; i++) all[i] = data[id * 64 + i];
             data[id] = all[uint(data[id]) % {count}]; }}"
        );
        spvguard_tests::glsl::compile("comp", &source, &[])
    };
    for (name, count) in [("a", 8), ("b", 30), ("c", 2)] {
        let Some(code) = holding(count) else { return };
        user.write(&format!("costs/{name}.spv"), code);
    }
    let text = user.spvguard("replay costs --on amd:navi10 --stats").expect(0, &[]).stdout;
    let [a, b, c] = ["a", "b", "c"].map(|name| text.rfind(&format!("{name}.spv")).unwrap());
    assert!(b < a && a < c, "{text}");
}

#[test]
fn every_pipeline_of_a_real_archive_replays() {
    let (Some(archive), Some(_)) = (machine::material("archives/zink-glmark2.foz"), machine::current_stack())
    else {
        return;
    };
    let said = Said::by(Game::user().spvguard_command("replay --format json").arg(archive)).expect(0, &[]);
    let pipelines = said.findings().into_iter().filter(|it| it["command"] == "vkCreateGraphicsPipelines");
    assert_eq!(pipelines.filter(|it| it["results"][0]["outcome"] == "compiled").count(), 46);
}

#[test]
fn what_is_made_up_for_the_corpus_is_valid_and_blames_no_shader() {
    let (Some(corpus), Some(_)) = (machine::material("corpus"), machine::current_stack()) else { return };
    let user = Game::user();
    let all = Said::by(user.spvguard_command("replay --format json").arg(&corpus));
    let valid = Vec::from_iter(all.findings().into_iter().filter(|it| it["verdict"] == "valid"));
    let compiled = Vec::from_iter(valid.iter().filter(|it| it["results"][0]["outcome"] == "compiled"));
    let blamed = valid
        .iter()
        .filter(|it| !["compiled", "skipped"].map(Value::from).contains(&it["results"][0]["outcome"]));
    assert_eq!(Vec::from_iter(blamed), [&Value::Null; 0]);
    assert!(compiled.len() > 1450, "{}", compiled.len());

    // The Khronos layer is the second opinion on the layouts, the state and the partner stages.
    let files = std::collections::BTreeSet::from_iter(compiled.iter().map(|it| it["file"].as_str().unwrap()));
    let watched = user.with_khronos_layer().set("VK_LAYER_ENABLE_MESSAGE_LIMIT", "0");
    let said = Said::by(watched.spvguard_command("replay --allow-unchecked").args(files)).expect(0, &[]);
    // The driver may have features that are newer than that layer.
    let messages =
        said.stderr.split("Validation Error").filter(|it| !it.contains("with unknown VkStructureType"));
    let ids = messages.flat_map(str::split_whitespace).filter(|it| it.starts_with("VUID-"));
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(ids)), [""; 0]);
    watched.write("bad.spv", invalid(1)).spvguard("replay bad.spv").expect(1, &["Validation Error"]);
}
