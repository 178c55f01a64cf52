//! Journals stay readable. `tests/journals` has one of each version: to add one, run these tests
//! with `SPVGUARD_TEST_KEEP_JOURNAL` naming its new folder.

use crate::prelude::*;

/// Leaves a journal with a checkpoint and every kind of record, as a game on threads does when it dies.
fn die_with_a_full_journal() -> Run {
    let game = fake().on_threads().set("SPVGUARD_TARGETS", "minimum-1.3").set("SPVGUARD_IGNORE", "06429");
    let playing = game.start(|| {
        let mut gpu = Setup::new("1.3 VK_EXT_debug_utils VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary").create();
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1);
        gpu.use_layout(&[gpu.set_layout(&[binding])], &[vk::PushConstantRange::default()]);
        let module = gpu.module(&samples::tiles()).unwrap();
        gpu.name(module, "tiles");
        gpu.compute(&Stage::compute(module).values(&[8, 8])).unwrap();
        let subset = vk::GraphicsPipelineLibraryFlagsEXT::PRE_RASTERIZATION_SHADERS;
        let vertex = gpu.library(subset, &[Stage::new(Kind::VERTEX, Source::Module(gpu.module(&shader("Vertex", "")).unwrap()))]).unwrap();
        gpu.destroy_module(gpu.module(&samples::large(9 << 20)).unwrap());
        // So that the large module's segment is behind the checker, and is deleted.
        gpu.name(module, "tiles");
        wait_for("a checkpoint", || own_run_folder().join("journal/checkpoint").exists().then_some(()));

        gpu.use_layout(&[gpu.set_layout(&[binding])], &[]);
        gpu.name(gpu.compute(&Stage::compute(module).values(&[128, 32])).unwrap(), "culling");
        let fragment = shader("Fragment", "%input = var Input float, Location 0");
        let subset = vk::GraphicsPipelineLibraryFlagsEXT::FRAGMENT_SHADER;
        gpu.link(&[vertex, gpu.library(subset, &[Stage::inline(Kind::FRAGMENT, &fragment)]).unwrap()]).unwrap();
        _ = gpu.compute(&Stage::inline(Kind::COMPUTE, &compute("OpEntryPoint GLCompute %main \"crash\"")).entry(c"crash"));
    });
    playing.wait()
}

fn assert_finishes_whole(run: &Run) {
    assert!(run.report().status.success());
    let summary = run.summary();
    let mut ids: Vec<_> =
        run.findings().iter().map(|it| spvguard_tests::run::short_id(it["id"].as_str().unwrap())).collect();
    ids.sort();
    assert_eq!(ids, ["06530", "06530", "08743", "08771", "08771", "in-flight"], "{summary:#}");
    assert_eq!(
        (run.counts(["modules", "stages"]), &summary["ended"], &summary["incomplete"]),
        ([5, 5], &json!("died"), &json!(false))
    );
    let listed = run.lines("shaders.jsonl");
    assert!(listed.len() == 5 && listed.iter().any(|it| it["name"] == "tiles"), "{listed:?}");
    assert!(run.text("spvguard.log").contains("named \"tiles\", pipeline \"culling\""));
}

#[test]
fn a_journal_of_this_version_is_finished_whole() {
    let run = die_with_a_full_journal();
    if let Some(folder) = std::env::var_os("SPVGUARD_TEST_KEEP_JOURNAL") {
        for file in machine::files_in(&run.folder().join("journal"))
            .iter()
            .filter(|it| it.extension().is_none_or(|it| it == "segment"))
        {
            // Without the unused end of a mapped segment. A record may end in zeros of its own.
            let bytes = fs::read(file).unwrap();
            let used = bytes.len().min(bytes.iter().rposition(|byte| *byte != 0).unwrap() + 256);
            fs::write(std::path::Path::new(&folder).join(file.file_name().unwrap()), &bytes[..used]).unwrap();
        }
    }
    assert_finishes_whole(&run);
    // One of them was made before the checkpoint.
    assert!(run.lines("shaders.jsonl").iter().any(|it| it["name"] == "tiles" && it["pipelines"] == 2));
}

#[test]
fn a_journal_of_each_earlier_version_is_too() {
    for version in fs::read_dir(machine::root().join("tests/journals")).unwrap() {
        let mut run = fake().play(|| {});
        run.folders.push(run.game.path("runs/game-20260101T000000Z-1"));
        for file in machine::files_in(&version.unwrap().path()) {
            fs::copy(
                &file,
                run.game.path(&format!(
                    "runs/game-20260101T000000Z-1/journal/{}",
                    file.file_name().unwrap().display()
                )),
            )
            .unwrap();
        }
        assert_finishes_whole(&run);
    }
}

#[test]
fn what_was_ignored_or_cached_before_a_checkpoint_is_still_counted() {
    let game = fake().on_threads().mode("wait").set("SPVGUARD_IGNORE", "08737");
    let large = samples::large(9 << 20);
    modules(&game, &Setup::default(), &[&large]);
    let playing = game.start(|| {
        let gpu = Setup::default().create();
        gpu.module(&invalid(1)).unwrap();
        gpu.destroy_module(gpu.module(&large).unwrap());
        gpu.module(&samples::tiles()).unwrap();
        wait_for("a checkpoint", || own_run_folder().join("journal/checkpoint").exists().then_some(()));
        std::process::abort();
    });
    let run = playing.wait();
    assert!(run.report().status.success());
    assert_eq!(
        (run.counts(["modules", "ignored", "cached"]), &run.summary()["ended"]),
        ([3, 1, 1], &json!("died"))
    );
}

#[test]
fn a_damaged_checkpoint_is_reported_and_nothing_is_removed() {
    let user = Game::user();
    for file in machine::files_in(&machine::root().join("tests/journals/1")) {
        let mut bytes = fs::read(&file).unwrap();
        *bytes.last_mut().unwrap() ^= u8::from(file.ends_with("checkpoint"));
        user.write(&format!("run/journal/{}", file.file_name().unwrap().display()), bytes);
    }
    user.spvguard("report run").expect(2, &["checkpoint is damaged"]);
    assert!(["checkpoint", "00000004.segment"].iter().all(|it| user.path("run/journal").join(it).exists()));
}
