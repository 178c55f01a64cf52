//! Many shaders, many findings, and many hours.

use std::ffi::CString;

use spvguard_tests::random;
use spvguard_tests::run::peak_mib;

use crate::prelude::*;

#[test]
fn a_flood_stays_readable_and_loses_nothing() {
    const COUNT: usize = 1200;
    let (game, mut seed) = (fake(), 1);
    // Noise, so that the zip file cannot shrink it. The smallest comes last.
    let codes = Vec::from_iter((0..COUNT).map(|number| {
        let noise = String::from_iter(
            (0..if number + 1 < COUNT { 1100 } else { 1 }).map(|_| format!("{:016x}", random(&mut seed))),
        );
        compute(&format!("%s = OpString \"{noise}\"; %v = var Function uint; OpStore %v %true"))
    }));
    let run = modules(&game, &Setup::default(), &codes);
    assert_eq!(
        (run.said("error[") <= 11, run.said("1,000 findings of one kind so far")),
        (true, 1),
        "{}",
        run.stderr()
    );
    assert_eq!(
        (run.findings().len(), run.text("spvguard.log").matches("spvguard: error[").count()),
        (COUNT, COUNT)
    );
    let files = machine::files_in(&run.folder().join("shaders"));
    let with = |ending| files.iter().filter(|it| it.extension().unwrap() == ending).count();
    assert!(with("spv") == COUNT && with("spvasm") < 250 && run.dump(&codes[COUNT - 1], "spvasm").is_some());

    game.spvguard("report --zip whole.zip --html page.html").expect(0, &["--brief"]);
    let said = game.spvguard("report --zip brief.zip --brief").expect(0, &[]);
    let size = |name| fs::metadata(game.path(name)).unwrap().len();
    assert!(
        !said.stderr.contains("--brief") && size("page.html") < 10_000_000 && size("brief.zip") < 1_000_000
    );
    game.spvguard("report brief.zip").expect(0, &["1,200 offenders", "this report is brief"]);
    game.spvguard("check brief.zip").expect(1, &["5 offenders", &hash(&codes[COUNT - 1])]);
}

#[test]
fn the_checker_forgets_what_passed_and_still_finds_what_does_not() {
    let game = fake().set("SPVGUARD_LOG", "debug").set("SPVGUARD_LOG_FILE", "log");
    let run = game.play(|| {
        let gpu = Gpu::plain();
        let module = gpu.module(&samples::tiles()).unwrap();
        // Each leaves three verdicts, so the limit is passed once, whatever is still open at the end.
        (0..33_000).for_each(|number| _ = gpu.compute(&Stage::compute(module).values(&[4, 4, number])));
        gpu.compute(&Stage::compute(module).values(&[128, 32])).unwrap();
    });
    assert_eq!(run.text("spvguard.log").matches("are forgotten").count(), 1);
    assert_eq!(
        (run.ids(&samples::tiles()), run.counts(["modules", "stages"])),
        (vec!["06530".into()], [1, 33_001])
    );
}

#[test]
fn with_no_checker_the_journal_keeps_its_start_and_its_end() {
    let fatal = compute("OpEntryPoint GLCompute %main \"crash\"");
    let playing = fake().mode("refuse").start(|| {
        let gpu = Gpu::for_inline_code();
        for number in 0..4 {
            assert_eq!(gpu.module(&invalid(number)), Err(REFUSED));
            checkers("stderr".as_ref()).into_iter().for_each(|pid| signal(pid, libc::SIGKILL));
        }
        wait_for_log("the checker has stopped");
        gpu.module(&invalid(4)).unwrap();
        let code = samples::large(1 << 20);
        (0..700).for_each(|_| gpu.destroy_module(gpu.module(&code).unwrap()));
        _ = gpu.compute(&Stage::inline(Kind::COMPUTE, &fatal).entry(c"crash"));
    });
    let run = playing.wait();
    let size: u64 = machine::files_in(&run.folder().join("journal"))
        .iter()
        .flat_map(fs::metadata)
        .map(|it| it.len())
        .sum();
    assert!(size < 550 << 20 && run.said("has reached its limit") == 1, "{size}");

    // Too few to have every segment open.
    let mut report = run.game.command("/bin/sh");
    report.args(["-c", "ulimit -n 100; exec \"$0\" report"]).arg(machine::built().join("spvguard"));
    spvguard_tests::shell::Said::by(&mut report).expect(0, &["5 offenders", "incomplete"]);
    assert_eq!(run.ids(&fatal), ["in-flight"]);
}

#[test]
fn a_pipeline_from_the_cache_takes_no_more_memory_each_time_that_it_is_made() {
    let name = "n".repeat(60_000);
    let code = compute(&format!("OpEntryPoint GLCompute %main \"{name}\""));
    let name = &*Box::leak(CString::new(name).unwrap().into_boxed_c_str());
    let game = fake().mode("wait");
    let play = |times: usize| {
        game.play(|| {
            let gpu = Gpu::plain();
            let stage = Stage::compute(gpu.module(&code).unwrap()).entry(name);
            let [before, after] = [1, times].map(|times| {
                (0..times).for_each(|_| _ = gpu.compute(&stage).unwrap());
                peak_mib(checkers("stderr".as_ref())[0]).unwrap()
            });
            assert!(after - before < 30.0, "{before} MiB, then {after}");
        })
    };
    assert_eq!([0, 2000].map(|times| play(times).counts(["cached", "stages"])), [[0, 1], [3, 2001]]);
}
