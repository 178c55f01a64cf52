//! What a run keeps of its calls, and what can be done with that.

use serde_json::Value;
use spvguard_calls::model::structures::*;
use spvguard_tests::gpu::infos::{chained, handle};
use spvguard_tests::scene::Scene;
use spvguard_tests::shell::Said;

use crate::prelude::*;

pub const UNIFORM: &str =
    "%s = struct uint, Block, 0: Offset 0; %v = var Uniform s, DescriptorSet 0, Binding 0; %x = OpLoad %s %v";

/// Faults that no module shows by itself, with their ids and a line of the state.
#[rustfmt::skip]
const FAULTS: [(&str, &str, &str); 7] = [
    ("@bind STORAGE_IMAGE 1 COMPUTE; $", "07990", "in the pipeline: set 0, binding 0: 1 x STORAGE_IMAGE for COMPUTE"),
    ("@objects NONE; @bind UNIFORM_BUFFER 1 VERTEX; $", "10383", "in the pipeline: set 0, binding 0: 1 x UNIFORM_BUFFER for VERTEX"),
    ("@attribute R32_UINT; @Vertex; %v = var Input float, Location 0; %x = OpLoad %float %v",
        "08733", "in the pipeline: vertex attribute at location 0: R32_UINT"),
    ("@Vertex; %v = var Output uint, Location 0; @Fragment; %v = var Input float, Location 0",
        "07754", "line 14: %2 = OpVariable %_ptr_Output_uint Output"),
    ("@libraries; @Vertex; @Fragment; %v = var Input float, Location 0", "08743", "in the vertex shader"),
    ("@colors R32_UINT; @Vertex; @Fragment; %v = var Output float, Location 0; OpStore %v %float_1",
        "output-type", "in the pipeline: color attachment 0: R32_UINT, write mask R | G | B | A"),
    ("@flags DESCRIPTOR_HEAP; @mapping 1 constantOffset 0; $", "11312", "in the pipeline: mapping: set 0, 1 from binding 1"),
];

fn play(game: &Game, scenes: &[&str]) -> Run {
    let scenes: Vec<_> = scenes.iter().map(|it| Scene::parse(&it.replace('$', UNIFORM))).collect();
    game.play(|| scenes.iter().for_each(|it| it.play(Setup::of(&generous()).create())))
}

fn calls(run: &Run) -> Vec<Value> {
    run.lines("calls.jsonl").into_iter().filter(|it| it["command"].is_string()).collect()
}

fn essence(findings: Vec<Value>) -> Vec<[Value; 6]> {
    let parts = ["id", "shader", "message", "state", "other_stage", "locations"];
    findings.iter().map(|it| parts.map(|part| it[part].clone())).collect()
}

#[test]
fn a_fault_of_a_pipeline_shows_its_state_and_is_found_again_in_the_run_and_its_zip_file() {
    for (scene, id, state) in FAULTS {
        let run = play(&fake(), &[scene]);
        let found = run.findings();
        assert!(found.len() == 1 && found[0]["id"].as_str().unwrap().ends_with(id), "{found:#?}");
        assert!(run.text("spvguard.log").contains(state), "{}", run.text("spvguard.log"));
        run.game.spvguard("report --zip bug.zip").expect(0, &[]);
        for input in [run.folder(), "bug.zip".as_ref()] {
            let said = Said::by(run.game.spvguard_command("check --format json").arg(input));
            assert_eq!(essence(said.findings()), essence(found.clone()), "{}", said.stderr);
        }
    }
}

#[test]
fn a_check_into_an_earlier_checks_folder_leaves_none_of_its_calls() {
    let run = play(&fake(), &[FAULTS[3].0]);
    Said::by(run.game.spvguard_command("check --out out").arg(run.folder())).expect(1, &[]);
    let kept =
        || (run.game.path("out/calls.jsonl").exists(), machine::files_in(&run.game.path("out/code")).len());
    assert_eq!(kept(), (true, 1));
    run.game.write("a.spv", valid(1)).spvguard("check a.spv --out out").expect(0, &[]);
    assert_eq!(kept(), (false, 0));
}

#[test]
fn the_other_stage_of_an_offender_is_judged_for_other_gpus_too() {
    let vertex = "@Vertex; cap Float64; %wide = var Private double";
    let run = play(&fake(), &[&format!("{vertex}; @Fragment; %v = var Input float, Location 0")]);
    run.game.spvguard("report --zip bug.zip").expect(0, &[]);
    run.game.spvguard("check bug.zip --targets minimum-1.3").expect(1, &["08743", "Float64", "minimum-1.3"]);
}

#[test]
fn only_the_calls_of_offenders_are_kept_unless_all_are_asked_for() {
    let scenes =
        ["@bind UNIFORM_BUFFER 1 COMPUTE; $", "@Vertex; @Fragment; %v = var Input float, Location 0"];
    let commands = |run: &Run| {
        calls(run).iter().map(|it| it["command"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let run = play(&fake(), &scenes);
    assert_eq!(commands(&run), ["CreateGraphicsPipelines"]);
    assert_eq!(machine::files_in(&run.folder().join("code")).len(), 1, "the vertex stage");
    let mut all = commands(&play(&fake().set("SPVGUARD_DUMP", "all"), &scenes));
    all.retain(|it| it != "CreateShaderModule");
    assert_eq!(all, ["CreateComputePipelines", "CreateGraphicsPipelines"]);
}

#[test]
fn a_call_in_flight_is_kept_with_what_was_destroyed_before_it() {
    for game in Game::both_ways() {
        let playing = game.on_fake(&generous()).start(|| {
            let mut gpu = Setup::new(LIBRARIES).create();
            let sampler = [gpu.create::<vk::Sampler>(&VkSamplerCreateInfo, json!({"maxLod": 7.5}))];
            let set =
                gpu.set_layout(&[vk::DescriptorSetLayoutBinding::default().immutable_samplers(&sampler)]);
            gpu.use_layout(&[set], &[]);
            let module = gpu.module(&shader("Vertex", "")).unwrap();
            let subset = vk::GraphicsPipelineLibraryFlagsEXT::PRE_RASTERIZATION_SHADERS;
            let library = gpu.library(subset, &[Stage::new(Kind::VERTEX, Source::Module(module))]).unwrap();
            gpu.destroy_module(module);
            // SAFETY: nothing that is made later names them.
            unsafe {
                gpu.device.destroy_descriptor_set_layout(set, None);
                gpu.device.destroy_sampler(sampler[0], None);
            }
            let linked = chained(&VkPipelineLibraryCreateInfoKHR, json!({"libraries": [handle(library)]}));
            gpu.create::<vk::Pipeline>(
                &VkGraphicsPipelineCreateInfo,
                json!({"subpass": u32::MAX, "pNext": [linked]}),
            );
        });
        let run = playing.wait();
        run.game.spvguard("report --foz crash.foz").expect(0, &["1 module and 2 pipelines"]);
        assert_eq!(Vec::from_iter(calls(&run).iter().map(|it| &it["in_flight"])), [true]);
        assert!(run.text("calls.jsonl").contains("\"maxLod\":7.5"));
    }
}

#[test]
fn an_archive_has_the_faults_of_its_run_and_says_what_it_lacks() {
    let run = play(&fake(), &[FAULTS[0].0, FAULTS[1].0, FAULTS[4].0]);
    let lacks = "the archive lacks 1 x a VkShaderCreateInfoEXT, for which Fossilize has no record";
    run.game.spvguard("report --foz run.foz").expect(0, &[lacks]);
    let mut ids = run.game.spvguard("check run.foz --format json").ids();
    ids.sort();
    assert_eq!(ids, [FAULTS[0].1, FAULTS[4].1]);

    let clean = play(&fake(), &[""]);
    clean.game.spvguard("report --foz run.foz").expect(2, &["SPVGUARD_DUMP=all"]);
    assert!(!clean.game.path("run.foz").exists());
}

#[test]
fn a_zip_file_masks_home_folders_in_calls_and_has_none_without_shaders() {
    let text = "%file = OpString \"/home/alice/a.vert\"";
    let run = fake().play(|| {
        let gpu = Setup::new(&format!("1.3 VK_EXT_debug_utils {INLINE}")).create();
        let name = vk::DebugUtilsObjectNameInfoEXT::default().object_name(c"/home/alice/a.frag");
        let mut fragment =
            Stage::inline(Kind::FRAGMENT, &shader("Fragment", "%v = var Input float, Location 0"));
        let name = vk::DebugUtilsObjectNameInfoEXT { p_next: fragment.info.p_next, ..name };
        fragment.info.p_next = std::ptr::from_ref(&name).cast();
        gpu.graphics(&[Stage::inline(Kind::VERTEX, &shader("Vertex", text)), fragment]).unwrap();
    });
    assert!(run.text("calls.jsonl").contains("alice"));
    for (options, has_calls) in [("", true), ("--no-shaders", false)] {
        run.game.spvguard(&format!("report --zip bug.zip {options}")).expect(0, &[]);
        let mut zip = zip::ZipArchive::new(fs::File::open(run.game.path("bug.zip")).unwrap()).unwrap();
        let (mut bytes, mut names) = (Vec::new(), String::new());
        for index in 0..zip.len() {
            let mut file = zip.by_index(index).unwrap();
            names += &file.name().unwrap();
            std::io::copy(&mut file, &mut bytes).unwrap();
        }
        assert_eq!(["calls.jsonl", "code/"].map(|it| names.contains(it)), [has_calls; 2]);
        assert!(!String::from_utf8_lossy(&bytes).contains("alice"));
        if has_calls {
            assert_eq!(run.game.spvguard("check bug.zip --format json").ids(), ["08743"]);
        }
    }
}

#[test]
fn an_unknown_structure_leaves_only_what_reads_its_part_unchecked() {
    const FUTURE: i32 = 1_000_999_000;
    let vertex = shader("Vertex", "%v = var Input float, Location 0");
    let fragment = shader("Fragment", "%v = var Input float, Location 0");
    let run = fake().play(|| {
        let unknown =
            vk::BaseInStructure { s_type: vk::StructureType::from_raw(FUTURE), ..Default::default() };
        let input = vk::PipelineVertexInputStateCreateInfo {
            p_next: std::ptr::from_ref(&unknown).cast(),
            ..Default::default()
        };
        let stages = [Stage::inline(Kind::VERTEX, &vertex), Stage::inline(Kind::FRAGMENT, &fragment)];
        Gpu::for_inline_code().graphics_with(&stages, |info| info.p_vertex_input_state = &input).unwrap();
    });
    assert_eq!([&vertex, &fragment].map(|it| run.ids(it)), [["unknown-structure"], ["08743"]]);
    assert!(run.text("calls.jsonl").contains(&format!("\"sType\":{FUTURE}")));
    run.game.spvguard("report --foz run.foz").expect(0, &[&format!("a structure of type {FUTURE}")]);
    let mut ids = Said::by(run.game.spvguard_command("check --format json").arg(run.folder())).ids();
    ids.sort();
    assert_eq!(ids, ["08743", "unknown-structure"]);
}

#[test]
fn the_summary_names_the_driver_and_the_system() {
    let summary = modules(&Game::new(), &Setup::new("1.2"), &[valid(1)]).summary();
    let [driver, system] =
        [&summary["devices"][0]["driver"], &summary["system"]].map(|it| it.as_str().unwrap());
    assert!(driver.contains("llvmpipe") && driver.contains("Mesa"), "{driver}");
    assert!(system.contains(fs::read_to_string("/proc/sys/kernel/osrelease").unwrap().trim()), "{system}");
}

#[test]
fn a_shader_says_once_which_rules_nobody_checks() {
    let node = compute("cap ShaderEnqueueAMDX; ext SPV_AMDX_shader_enqueue");
    let run = modules(&fake(), &Setup::of(&generous()), &[&node, &node, &valid(1)]);
    assert_eq!(run.said("not checked against"), 1, "{}", run.stderr());
    assert_eq!(run.said(&format!("shader {}: not checked against 09129", hash(&node))), 1);
}
