//! Verdicts across runs.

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
fn only_what_passed_is_kept() {
    let game = fake();
    assert_eq!(play(&game, "", 128).counts(["cached"]), [0]);
    let run = play(&game, "", 128);
    assert_eq!(run.counts(["modules", "cached", "offenders"]), [2, 3, 1]);
    assert!(run.dump(&invalid(1), "spv").is_some());
    assert_eq!(play(&game.set("SPVGUARD_CACHE_DIR", "off"), "", 128).counts(["cached"]), [0]);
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
