//! Verdicts across runs.

use std::collections::BTreeSet;

use spvguard_tests::devices::changed;

use crate::prelude::*;

fn play(game: &Game, setup: &str, rows: u32) -> Run {
    game.play(|| {
        let gpu = Setup::new(&format!("{setup} {INLINE}")).create();
        gpu.module(&invalid(1)).unwrap();
        gpu.compute(&Stage::inline(Kind::COMPUTE, &samples::tiles()).values(&[rows, 31])).unwrap();
    })
}

#[test]
fn passes_and_offenders_are_kept() {
    let game = fake();
    assert_eq!(play(&game, "", 128).counts(["cached"]), [0]);
    let run = play(&game, "", 128);
    assert_eq!(run.counts(["modules", "cached", "offenders"]), [2, 4, 1]);
    assert!(run.dump(&invalid(1), "spv").is_some());
    assert_eq!(play(&game.set("SPVGUARD_CACHE_DIR", "off"), "", 128).counts(["cached"]), [0]);
}

/// A dump's text has its findings in the order in which the checking threads ended.
fn sorted_paragraphs(file: &[u8]) -> Vec<String> {
    let text = file.escape_ascii().to_string();
    let mut paragraphs = Vec::from_iter(text.trim_end_matches("\\n").split("\\n\\n").map(String::from));
    paragraphs.sort();
    paragraphs
}

#[test]
fn a_second_run_reports_and_dumps_an_offender_without_a_worker() {
    let game =
        fake().mode("wait").set("SPVGUARD_TARGETS", "minimum-1.3").set("SPVGUARD_VALIDATOR", "builtin");
    let [first, second] = [(); 2].map(|()| {
        let run = game.play(|| {
            let gpu = Gpu::for_inline_code();
            gpu.module(&compute(samples::THREE_FAULTS)).unwrap();
            gpu.compute(&Stage::inline(Kind::COMPUTE, &samples::tiles()).values(&[129, 31])).unwrap();
            let fragment = shader("Fragment", "%input = var Input float, Location 0");
            gpu.graphics(&[
                Stage::inline(Kind::VERTEX, &shader("Vertex", "")),
                Stage::inline(Kind::FRAGMENT, &fragment),
            ])
            .unwrap();
            let threads =
                fs::read_dir(format!("/proc/{}/task", checkers("stderr".as_ref())[0])).unwrap().flatten();
            fs::write(
                "workers",
                threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect::<String>(),
            )
            .unwrap();
        });
        let dumps = machine::files_in(&run.folder().join("shaders"));
        let dumps = dumps.iter().map(|it| sorted_paragraphs(&fs::read(it).unwrap()));
        let findings = BTreeSet::from_iter(run.findings().iter().map(|it| it.to_string()));
        (!fs::read(run.home().join("workers")).unwrap().is_empty(), findings, Vec::from_iter(dumps))
    });
    assert_eq!((first.0, second.0, first.1.len(), first.2.len()), (true, false, 9, 12));
    assert_eq!((first.1, first.2), (second.1, second.2));
}

#[test]
fn a_verdict_that_a_failure_cut_short_is_not_kept() {
    let game = fake();
    let moody = game.script(
        "moody",
        &format!("cat > /dev/null; [ -e '{}' ] || kill -SEGV $$", game.path("mended").display()),
    );
    let game = game.set("SPVGUARD_VALIDATOR", moody);
    let code = compute("%n = OpSpecConstant %uint 1, SpecId 0; %s = struct uint, Block, 0: Offset 0
        %v = var StorageBuffer s, DescriptorSet 0, Binding 0; %p = OpAccessChain %ptr_StorageBuffer_uint %v %uint_0
        %x = OpLoad %uint %p; %y = OpUDiv %uint %x %n; OpStore %p %y");
    let ids = || {
        let run = game
            .play(|| _ = Gpu::for_inline_code().compute(&Stage::inline(Kind::COMPUTE, &code).values(&[0])));
        run.ids(&code).into_iter().filter(|it| !it.starts_with('0')).collect::<Vec<_>>()
    };
    assert_eq!(ids(), ["validator-crashed"]);
    game.write("mended", "");
    assert_eq!(ids(), ["divisor-range"]);
}

#[test]
fn an_offender_that_passed_some_checks_keeps_the_findings_of_the_others() {
    let faults = [
        ("08737", "%flag = var Function uint; OpStore %flag %true"),
        ("08740", "cap Int64"),
        ("divisor-range", "%y = OpUDiv %uint %x %uint_0; OpStore %p %y"),
    ];
    let buffer = "%s = struct uint, Block, 0: Offset 0; %v = var StorageBuffer s, DescriptorSet 0, Binding 0
        %p = OpAccessChain %ptr_StorageBuffer_uint %v %uint_0; %x = OpLoad %uint %p";
    let choices = [&[0][..], &[1], &[2], &[0, 1], &[1, 2]];
    let codes = choices
        .map(|it| compute(&it.iter().fold(buffer.into(), |text: String, at| text + "\n" + faults[*at].1)));
    let game = fake();
    for _ in 0..3 {
        let run = modules(&game, &Setup::default(), &codes);
        for (code, chosen) in codes.iter().zip(choices) {
            assert_eq!(run.ids(code), Vec::from_iter(chosen.iter().map(|at| faults[*at].0)));
        }
    }
}

#[test]
fn a_fault_behind_an_offenders_first_is_found_in_each_run() {
    let code = compute("%seven = OpTypeVector %uint 7; %flag = var Function uint; OpStore %flag %true");
    let game = fake();
    for _ in 0..3 {
        let run = modules(&game, &Setup::default(), &[&code, &invalid(1)]);
        assert_eq!([run.ids(&code).len(), run.ids(&invalid(1)).len()], [2, 1], "{}", run.stderr());
    }
}

#[test]
fn the_key_holds_all_that_a_verdict_depends_on() {
    let (game, code) = (fake(), samples::tiles());
    assert_eq!(play(&game, "", 128).ids(&code), NONE);
    assert_eq!(play(&game, "", 129).ids(&code), ["06530"]);
    assert_eq!(play(&game, "1.1", 128).ids(&code), ["08737"]);
    assert_eq!(
        play(&game.clone().set("SPVGUARD_VAL_ARGS", "--max-global-variables 1"), "", 128).ids(&code),
        ["08737"]
    );
    let validator = game.script("validator", "echo 'error: line 0: no'; exit 1");
    assert_eq!(play(&game.clone().set("SPVGUARD_VALIDATOR", validator), "", 128).ids(&code), ["08737"]);

    let needs_int64 = compute("cap Int64");
    assert_eq!(modules(&game, &Setup::new("shaderInt64"), &[&needs_int64]).ids(&needs_int64), NONE);
    assert_eq!(modules(&game, &Setup::default(), &[&needs_int64]).ids(&needs_int64), ["08740"]);
    let smaller = game.on_fake(&changed(generous(), "maxComputeSharedMemorySize=16384"));
    assert_eq!(play(&smaller, "", 128).ids(&code), ["06530"]);
}

#[test]
fn a_pass_on_threads_does_not_hide_what_the_process_finds() {
    let game = fake();
    assert_eq!(play(&game.clone().on_threads(), "", 0).ids(&samples::tiles()), NONE);
    let game = game.with_library(&machine::built().join(spvguard_tests::game::LIBRARY));
    assert_eq!(play(&game, "", 0).ids(&samples::tiles()), ["06849"]);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let run = play(&fake().set("SPVGUARD_CACHE_DIR", "/proc/version/cache"), "", 128);
    assert_eq!((run.counts(["modules", "offenders"]), run.said("cannot")), ([2, 1], 0));
}

#[test]
fn a_cached_shader_is_still_evidence() {
    let (game, code) = (fake(), compute("OpEntryPoint GLCompute %main \"crash\""));
    modules(&game, &Setup::new(INLINE), &[&code]);
    let run = game
        .start(|| _ = Gpu::for_inline_code().compute(&Stage::inline(Kind::COMPUTE, &code).entry(c"crash")))
        .wait();
    assert_eq!((run.counts(["cached"]), run.ids(&code)), ([1], vec!["in-flight".into()]));
}

/// Five pipelines that pass, one of them twice, around one that does not.
fn play_pipelines(game: &Game) -> Run {
    game.play(|| {
        let gpu = Setup::new(&format!("{LIBRARIES} {INLINE}")).create();
        let module = gpu.module(&samples::tiles()).unwrap();
        for rows in [1, 2, 2, 129, 3] {
            gpu.compute(&Stage::compute(module).values(&[rows, 31])).unwrap();
        }
        let vertex = [Stage::inline(Kind::VERTEX, &shader("Vertex", ""))];
        let subset = vk::GraphicsPipelineLibraryFlagsEXT::PRE_RASTERIZATION_SHADERS;
        gpu.link(&[gpu.library(subset, &vertex).unwrap()]).unwrap();
        gpu.compute(&Stage::inline(Kind::COMPUTE, &samples::with_shared("GLCompute", 100))).unwrap();
    })
}

fn logging() -> Game {
    fake().set("SPVGUARD_LOG", "debug").set("SPVGUARD_LOG_FILE", "log")
}

fn pipelines_from_the_cache(run: &Run) -> usize {
    run.text("spvguard.log").matches("passed in an earlier run").count()
}

#[test]
fn pipelines_that_passed_before_are_not_read_again_and_the_run_is_the_same() {
    let game = logging();
    let runs = [(); 2].map(|()| play_pipelines(&game));
    assert_eq!(runs.each_ref().map(pipelines_from_the_cache), [0, 5]);
    let [first, second] = runs.each_ref().map(|run| {
        let mut summary = run.summary();
        summary
            .as_object_mut()
            .unwrap()
            .retain(|name, _| !["program", "cached", "launch"].contains(&name.as_str()));
        let stages = BTreeSet::from_iter(run.text("stages.jsonl").lines().map(String::from));
        (summary, stages, run.findings(), run.text("calls.jsonl"))
    });
    assert_eq!((first.1.len(), runs[1].counts(["modules", "stages", "offenders"])), (4, [3, 7, 1]));
    assert_eq!(first, second);
}

#[test]
fn a_pipeline_that_passed_says_nothing_of_one_with_the_same_handles_and_another_layout() {
    let (game, code) = (logging(), compute(crate::calls::UNIFORM));
    let play = |kind| {
        game.play(|| {
            let mut gpu = Gpu::plain();
            let binding =
                vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(Kind::COMPUTE);
            gpu.use_layout(&[gpu.set_layout(&[binding.descriptor_type(kind)])], &[]);
            gpu.compile(&code).unwrap();
        })
    };
    assert_eq!(play(vk::DescriptorType::UNIFORM_BUFFER).ids(&code), NONE);
    assert_eq!(pipelines_from_the_cache(&play(vk::DescriptorType::UNIFORM_BUFFER)), 1);
    assert_eq!(play(vk::DescriptorType::SAMPLER).ids(&code), ["07990"]);
}

#[test]
fn a_pipeline_that_passed_is_still_named_when_the_driver_dies_in_it() {
    let (game, code) = (logging(), compute("OpEntryPoint GLCompute %main \"crash\""));
    let play = |game: Game| {
        game.start(|| {
            _ = Gpu::for_inline_code().compute(&Stage::inline(Kind::COMPUTE, &code).entry(c"crash"))
        })
        .wait()
    };
    let [first, second] = [(); 2].map(|()| play(game.clone()));
    assert_eq!((pipelines_from_the_cache(&second), second.ids(&code)), (1, vec!["in-flight".into()]));
    assert_eq!(first.summary()["in_flight"], second.summary()["in_flight"]);
    assert_eq!(first.text("calls.jsonl"), second.text("calls.jsonl"));
}

#[test]
fn a_damaged_cache_changes_no_total_and_invents_no_demand() {
    let (game, mut state) = (fake(), 5);
    let results = || {
        let summary = play_pipelines(&game).summary();
        ["modules", "stages", "offenders", "findings", "demands"].map(|it| summary[it].clone())
    };
    let wanted = results();
    let files = Vec::from_iter(
        machine::files_in(&game.path("spvguard")).into_iter().map(|it| (fs::read(&it).unwrap(), it)),
    );
    assert!(files.len() >= 3);
    for _ in 0..20 {
        for (mut bytes, path) in files.clone() {
            for _ in 0..3 {
                let at = spvguard_tests::random(&mut state) as usize % bytes.len();
                bytes[at] ^= 1 << (state >> 32 & 7);
            }
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(results(), wanted);
    }
}
