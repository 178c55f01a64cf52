//! Where the checker runs, and how the journal lets go of code.

use std::os::unix::fs::symlink;

use spvguard_tests::game::LIBRARY;

use crate::prelude::*;

const AS_PROCESS: &str = "the checker runs as a process";

fn play(game: &Game) -> Run {
    let run = modules(game, &Setup::default(), &[invalid(1)]);
    assert_eq!(run.ids(&invalid(1)), ["08737"]);
    run
}

#[test]
fn the_program_is_found_beside_the_library_in_the_prefix_and_on_the_path() {
    assert_eq!(play(&fake().on_threads()).said("the checker runs on threads"), 1);
    for place in ["prefix/lib/spvguard", "prefix/bin/spvguard", "elsewhere/spvguard"] {
        let game = fake().on_threads();
        symlink(machine::built().join("spvguard"), game.path(place)).unwrap();
        let path = game.path("elsewhere");
        assert_eq!(play(&game.set("PATH", path)).said(AS_PROCESS), 1);
    }
    let game = fake();
    let link = game.path("container/lib/link.so");
    symlink(machine::built().join(LIBRARY), &link).unwrap();
    assert_eq!(play(&game.with_library(&link)).said(AS_PROCESS), 1);
}

#[test]
fn threads_take_over_from_a_program_that_is_no_checker() {
    let game = fake().on_threads().mode("wait");
    game.script("bin/spvguard", "exit 2");
    let run = play(&game);
    assert_eq!((run.said("does not serve as the checker"), run.said("runs on threads")), (1, 1));
}

#[test]
fn the_process_has_nothing_of_the_games() {
    fake().set("LD_PRELOAD", "libm.so.6").play(|| {
        // SAFETY: it takes only numbers. The copy stays open across an exec.
        unsafe { libc::dup(std::os::fd::AsRawFd::as_raw_fd(&fs::File::create("save game").unwrap())) };
        let gpu = Gpu::plain();
        gpu.module(&invalid(1)).unwrap();
        wait_for_log("error[");
        let pid = checkers("stderr".as_ref())[0];
        let environment = fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
        assert!(environment.split_terminator('\0').all(|it| it.starts_with("PATH=")), "{environment}");
        let files: Vec<_> = fs::read_dir(format!("/proc/{pid}/fd"))
            .unwrap()
            .flat_map(|it| fs::read_link(it.unwrap().path()))
            .collect();
        assert!(!files.iter().any(|it| it.ends_with("save game") || it.ends_with("stdout")), "{files:?}");
        // SAFETY: they take only numbers.
        unsafe {
            assert!(libc::getpriority(libc::PRIO_PROCESS, pid as u32) >= 10 && libc::getpgid(pid) == pid)
        };
    });
}

#[test]
fn long_play_does_not_fill_the_disk_and_live_code_stays() {
    let vertex = shader("Vertex", "");
    for game in Game::both_ways() {
        let run = game.on_fake(&generous()).start(|| {
            let gpu = Setup::new(LIBRARIES).create();
            let (kept, module) = (gpu.module(&samples::tiles()).unwrap(), gpu.module(&vertex).unwrap());
            let subset = vk::GraphicsPipelineLibraryFlagsEXT::PRE_RASTERIZATION_SHADERS;
            let library = gpu.library(subset, &[Stage::new(Kind::VERTEX, Source::Module(module))]).unwrap();
            gpu.destroy_module(module);

            let mut code = samples::large(256 << 10);
            for number in 0..400 {
                samples::renumber(&mut code, number);
                gpu.destroy_module(gpu.module(&code).unwrap());
            }
            let sizes =
                || machine::files_in(&own_run_folder().join("journal")).into_iter().flat_map(fs::metadata);
            wait_for("space to be released", || {
                (sizes().map(|it| it.len()).sum::<u64>() < 32 << 20).then_some(())
            });
            gpu.compute(&Stage::compute(kept).values(&[128, 32])).unwrap();
            let linked =
                vk::PipelineLibraryCreateInfoKHR::default().libraries(std::slice::from_ref(&library));
            // The fake driver crashes on such a pipeline.
            _ = gpu.graphics_with(&[], |info| {
                (info.p_next, info.subpass) = (std::ptr::from_ref(&linked).cast(), u32::MAX)
            });
        });
        let run = run.wait();
        assert!(run.report().status.success());
        assert_eq!(
            (run.ids(&samples::tiles()), run.ids(&vertex)),
            (vec!["06530".into()], vec!["in-flight".into()])
        );
        assert_eq!(
            (run.counts(["modules", "unchecked"]), &run.summary()["incomplete"]),
            ([402, 0], &json!(false))
        );
    }
}

#[test]
fn a_stopped_checker_holds_up_neither_a_burst_nor_the_exit() {
    let playing = fake().start(|| {
        let gpu = Gpu::plain();
        wait_for_log(AS_PROCESS);
        signal(checkers("stderr".as_ref())[0], libc::SIGSTOP);
        let mut code = samples::large(256 << 10);
        for number in 0..200 {
            samples::renumber(&mut code, number);
            gpu.module(&code).unwrap();
        }
    });
    let stderr = playing.game.path("stderr");
    wait_for("the exit", || {
        fs::read_to_string(&stderr).ok().filter(|log| log.contains("the checker finishes alone"))
    });
    signal(checkers(&stderr)[0], libc::SIGCONT);
    let run = playing.wait();
    assert_eq!((run.counts(["modules"]), &run.summary()["ended"]), ([200], &json!("clean")));
}
