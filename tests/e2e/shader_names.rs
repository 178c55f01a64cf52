//! A run lists every shader, and the user can ignore, replace and reduce one by its name.

use spvguard_tests::gpu::MESSAGES;
use std::ptr;
use std::time::Duration;

use crate::prelude::*;

const NAMING: &str = "VK_EXT_debug_utils VK_KHR_maintenance5 maintenance5";

fn from_file(file: &str, model: &str, body: &str) -> Vec<u8> {
    shader(model, &format!("%file = OpString \"{file}\"; OpSource GLSL 450 %file; {body}"))
}

fn broken(file: &str, model: &str) -> Vec<u8> {
    from_file(file, model, "%v = var Function uint; OpStore %v %true")
}

/// `name` is chained to the stage, as inline code takes it.
fn compute_inline(gpu: &Gpu, code: &[u8], name: &std::ffi::CStr) {
    let mut stage = Stage::inline(Kind::COMPUTE, code);
    let name =
        vk::DebugUtilsObjectNameInfoEXT { p_next: stage.info.p_next, ..Default::default() }.object_name(name);
    stage.info.p_next = ptr::from_ref(&name).cast();
    gpu.compute(&stage).unwrap();
}

#[test]
fn a_run_lists_clean_shaders_too_and_the_same_from_the_cache() {
    let (game, sky) = (fake(), from_file("/home/ann/game/sky.comp", "GLCompute", ""));
    for is_warm in [false, true] {
        let run = game.play(|| {
            let gpu = Setup::new(NAMING).create();
            let module = gpu.module(&sky).unwrap();
            gpu.name(module, "sky");
            ["day", "night"]
                .iter()
                .for_each(|it| gpu.name(gpu.compute(&Stage::compute(module)).unwrap(), it));
            std::thread::sleep(Duration::from_millis(700));
            compute_inline(&gpu, &valid(1), c"late");
            gpu.compute(&Stage::compute(module)).unwrap();
        });
        assert_eq!(run.counts(["cached"]) != [0], is_warm);
        assert_eq!(run.lines("shaders.jsonl").len(), 2);
        let mut listed = game.spvguard("shaders --format json").expect(0, &[]).findings();
        let [first, late] = [0, 1].map(|at| listed[at]["first_made_ms"].take().as_u64().unwrap());
        assert!(late >= first + 690, "{first} and {late}");
        let wanted = json!({
            "shader": hash(&sky), "name": "sky", "source_file": "/home/ann/game/sky.comp", "entry_points": [["compute", "main"]],
            "size": sky.len(), "pipelines": 3, "pipeline_names": ["day", "night"], "first_made_ms": null, "findings": 0,
        });
        assert_eq!((&listed[0], &listed[1]["name"]), (&wanted, &json!("late")));
        fs::rename(run.folder(), game.path(&format!("done/{is_warm}"))).unwrap();
    }
    game.spvguard("show done/true sky.comp").expect(2, &["SPVGUARD_DUMP=all"]);
    game.spvguard("report done/true --zip bug.zip").expect(0, &[]);
    game.spvguard("shaders bug.zip")
        .expect(0, &["named \"sky\", compute \"main\", from ~/game/sky.comp", "3 pipelines"]);
    game.spvguard("report done/true --zip bare.zip --no-shaders").expect(0, &[]);
    assert_eq!(game.spvguard("shaders bare.zip").expect(0, &["0 of 2 shaders"]).stdout, "");
}

#[test]
fn a_library_gives_its_shader_the_pipelines_that_link_it() {
    let vertex = shader("Vertex", "");
    let run = fake().play(|| {
        let gpu = Setup::new(&format!("{LIBRARIES} {NAMING}")).create();
        let subset = vk::GraphicsPipelineLibraryFlagsEXT::PRE_RASTERIZATION_SHADERS;
        let library = gpu.library(subset, &[Stage::inline(Kind::VERTEX, &vertex)]).unwrap();
        gpu.name(gpu.link(&[library]).unwrap(), "linked");
    });
    let listed = &run.lines("shaders.jsonl")[0];
    assert_eq!([&listed["pipelines"], &listed["pipeline_names"]], [&json!(2), &json!(["linked"])]);
}

#[test]
fn a_name_ignores_its_shader_and_no_other() {
    let [named, inline, from_source, other] =
        [invalid(1), invalid(2), broken("src/fog.comp", "GLCompute"), invalid(3)];
    let play = |game: &Game| {
        game.play(|| {
            let gpu = Setup::new(NAMING).create();
            gpu.name(gpu.module(&named).unwrap(), "light culling");
            compute_inline(&gpu, &inline, c"inline");
            gpu.module(&from_source).unwrap();
            gpu.name(gpu.module(&other).unwrap(), "light");
        })
    };
    let list = "light culling, inline,fog.comp";
    let run = play(&fake().set("SPVGUARD_IGNORE", list));
    assert_eq!((run.counts(["ignored", "offenders"]), run.ids(&other).len()), ([3, 1], 1));

    let tester = fake();
    play(&tester);
    tester.spvguard("report --zip bug.zip").expect(0, &[]);
    let with = |list: &str| tester.clone().set("SPVGUARD_IGNORE", list).spvguard("check bug.zip");
    with(list).expect(1, &["1 offender"]);
    with(&format!("{list},{}", &hash(&other)[..6])).expect(0, &[]);
    for (name, code) in [("inline", &inline), ("fog.comp", &from_source)] {
        let reduced = format!("reduced shader {}", hash(code));
        tester.spvguard(&format!("reduce bug.zip {name} --out {name}.spv")).expect(0, &[&reduced]);
    }
}

fn replacing(game: Game, files: &[(&str, &[u8])]) -> Game {
    files.iter().for_each(|(name, code)| _ = game.write(&format!("fixes/{name}"), code));
    let folder = game.path("fixes");
    game.set("SPVGUARD_REPLACE_DIR", folder)
}

#[test]
fn a_file_replaces_the_shader_of_its_name_and_stage() {
    let repaired = from_file("water.frag", "Fragment", "");
    let [fog, inline, abbreviated] = [broken("src/fog.comp.glsl", "GLCompute"), invalid(1), invalid(2)];
    let start = format!("{}.spv", &hash(&abbreviated)[..8]);
    let files = [
        ("water.spv", &repaired[..]),
        ("fog.comp.spv", &valid(1)),
        ("light culling.SPV", &valid(2)),
        (&start, &valid(3)),
        ("wate.spv", &repaired),
    ];
    let [vertex, fragment] =
        [shader("Vertex", ""), shader("Fragment", "%input = var Input float, Location 0")];
    let run = replacing(fake(), &files).play(|| {
        let gpu = Setup::new(NAMING).create();
        let modules = [&vertex, &fragment].map(|it| gpu.module(it).unwrap());
        modules.iter().for_each(|it| gpu.name(*it, "water"));
        gpu.graphics(&[
            Stage::new(Kind::VERTEX, Source::Module(modules[0])),
            Stage::new(Kind::FRAGMENT, Source::Module(modules[1])),
        ])
        .unwrap();
        modules.iter().for_each(|it| gpu.destroy_module(*it));
        let module = gpu.module(&fog).unwrap();
        gpu.name(module, "light culling");
        gpu.compute(&Stage::compute(module)).unwrap();
        let other_entry = compute("OpEntryPoint GLCompute %main \"shadow\"");
        gpu.name(gpu.module(&other_entry).unwrap(), "light culling");
        compute_inline(&gpu, &inline, c"light culling");
        gpu.compile(&abbreviated).unwrap();
    });
    // The fragment shader's own code reads what the vertex shader does not write.
    assert_eq!((run.findings().len(), run.said("is replaced by")), (0, 4), "{}", run.stderr());
    assert_eq!((run.said("was never used"), run.said("wate.spv was never used")), (1, 1));
    let pipelines_of = |code| {
        run.lines("shaders.jsonl").iter().find(|it| it["shader"] == hash(code)).unwrap()["pipelines"].clone()
    };
    assert_eq!([&vertex, &fragment, &repaired].map(|it| pipelines_of(it)), [1, 0, 1]);
}

#[test]
fn the_module_that_stands_in_for_a_named_one_runs_and_is_destroyed_with_it() {
    let Some(setup) = on_lavapipe(NAMING) else { return };
    let deadly = compute(
        "%pair = struct v4float uint; %v = var Private pair; %p = OpAccessChain %ptr_Private_uint %v %uint_268435456; OpStore %p %uint_1",
    );
    let play = |game: Game| {
        game.start(|| {
            let gpu = setup.create();
            let module = gpu.module(&deadly).unwrap();
            gpu.name(module, "sky");
            // SAFETY: the pipeline is this device's, and is not in use.
            unsafe { gpu.device.destroy_pipeline(gpu.compute(&Stage::compute(module)).unwrap(), None) };
            gpu.destroy_module(module);
            drop(gpu);
            fs::write("messages", format!("{:?}", MESSAGES.lock().unwrap())).unwrap();
        })
        .wait()
    };
    assert!(!play(Game::new()).status.success());
    let run = play(replacing(Game::new().with_khronos_layer_below(), &[("sky.spv", &valid(1))]));
    assert!(run.status.success() && run.said("is replaced by") == 1, "{}", run.stderr());
    // The Khronos layer has seen the original, and no object that is left in the device.
    let messages = fs::read_to_string(run.home().join("messages")).unwrap();
    assert!(messages.contains("08737") && !messages.contains("vkDestroyDevice"), "{messages}");
}
