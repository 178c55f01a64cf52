//! The evidence outlives the game.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use spvguard_tests::random;

use crate::prelude::*;

/// Valid, with entry points that tell the fake driver what to do.
fn fateful() -> Vec<u8> {
    compute(
        &["crash", "exit", "fail", "hang"]
            .map(|name| format!("OpEntryPoint GLCompute %main \"{name}\";"))
            .concat(),
    )
}

fn in_flight(call: &str, codes: &[&[u8]]) -> serde_json::Value {
    let shaders: std::collections::BTreeSet<_> = codes.iter().map(|code| hash(code)).collect();
    json!([{ "call": call, "shaders": shaders }])
}

#[test]
fn lavapipe_crashes_and_the_run_folder_says_why() {
    let code = samples::member_by_offset(1 << 28);
    let game = || _ = Gpu::plain().compile(&code);
    for way in Game::both_ways() {
        let run = way.start(game).wait();
        assert_eq!(run.status.signal(), Some(libc::SIGSEGV));
        assert!(run.report().status.success());
        assert_eq!(
            (&run.summary()["ended"], &run.summary()["in_flight"]),
            (&json!("died"), &in_flight("vkCreateComputePipelines", &[&code]))
        );
        assert!(run.text("spvguard.log").contains("vkCreateComputePipelines had not returned"));
        assert!(run.reasons(&code).contains("is out of bounds"));
        assert_eq!(
            (run.ids(&code), fs::read(run.dump(&code, "spv").unwrap()).unwrap()),
            (vec!["08737".into(), "in-flight".into()], code.clone())
        );
        assert!(!run.folder().join("journal").exists());
        assert_eq!(way.mode("refuse").play(game).summary()["ended"], "clean");
    }
}

#[test]
fn a_valid_shader_that_kills_the_driver_is_dumped() {
    let run = fake().start(|| {
        let gpu = Gpu::plain();
        gpu.compile(&valid(1)).unwrap();
        _ = gpu.compute(&Stage::compute(gpu.module(&fateful()).unwrap()).entry(c"crash").values(&[7]));
    });
    let run = run.wait();
    assert_eq!(
        (run.ids(&fateful()), run.findings().len(), run.counts(["offenders"])),
        (vec!["in-flight".into()], 1, [0])
    );
    let stage = &run.lines("stages.jsonl")[0];
    assert_eq!(
        (&stage["entry"], &stage["specialization"]["entries"][0]["value"]),
        (&json!("crash"), &json!(7))
    );
    assert_eq!(run.said(" died"), 1);
}

#[test]
fn a_pipeline_that_the_driver_refuses_is_a_warning() {
    let run = fake().play(|| {
        let stages = [
            Stage::inline(Kind::COMPUTE, &valid(1)),
            Stage::inline(Kind::COMPUTE, &fateful()).entry(c"fail"),
        ];
        assert_eq!(Gpu::for_inline_code().computes(&stages, std::ptr::null()).0, vk::Result::ERROR_UNKNOWN);
    });
    assert_eq!((run.findings().len(), &run.findings()[0]["severity"]), (1, &json!("warning")));
    assert!(run.reasons(&fateful()).contains("vkCreateComputePipelines with VK_ERROR_UNKNOWN"));
}

#[test]
fn only_what_the_driver_tried_is_blamed_for_a_failed_batch() {
    use vk::PipelineCreateFlags as Flags;
    let codes = [1, 2, 3].map(|number| {
        compute(&format!("OpEntryPoint GLCompute %main \"fail\"; OpName %uint_{number} \"n\""))
    });
    let blamed = |entries: [&'static std::ffi::CStr; 3], flags: [Flags; 3]| {
        let run = fake().play(|| {
            let gpu = Gpu::for_inline_code();
            let stages =
                [0, 1, 2].map(|index| Stage::inline(Kind::COMPUTE, &codes[index]).entry(entries[index]));
            let infos = [0, 1, 2].map(|index| {
                vk::ComputePipelineCreateInfo::default().stage(stages[index].info).flags(flags[index])
            });
            // SAFETY: the stages own what the create infos point to.
            let made =
                unsafe { gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &infos, None) };
            assert!(made.is_err());
        });
        codes.each_ref().map(|code| run.ids(code) == ["driver-refused"])
    };
    let [none, early, cached] =
        [Flags::empty(), Flags::EARLY_RETURN_ON_FAILURE, Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED];
    assert_eq!(blamed([c"main", c"fail", c"main"], [early; 3]), [false, true, false]);
    assert_eq!(blamed([c"fail", c"fail", c"fail"], [none, early, none]), [true, true, false]);
    assert_eq!(blamed([c"fail", c"main", c"fail"], [cached, none, none]), [false, false, true]);
    assert_eq!(blamed([c"fail", c"main", c"main"], [cached, none, none]), [true, false, false]);
}

#[test]
fn a_deferred_call_is_in_flight_until_its_result_is_fetched() {
    let codes = ["RayGenerationKHR", "MissKHR"].map(|model| shader(model, ""));
    let run = fake().start(|| {
        let gpu =
            Setup::new("VK_KHR_deferred_host_operations VK_KHR_ray_tracing_pipeline rayTracingPipeline")
                .create();
        let operations = [1, 2].map(vk::Handle::from_raw);
        for ((kind, code), operation) in
            [Kind::RAYGEN_KHR, Kind::MISS_KHR].into_iter().zip(&codes).zip(operations)
        {
            assert_eq!(
                gpu.ray_tracing(&[Stage::inline(kind, code)], operation, std::ptr::null()),
                vk::Result::OPERATION_DEFERRED_KHR
            );
        }
        let deferred = ash::khr::deferred_host_operations::Device::new(&gpu.instance, &gpu.device);
        // SAFETY: the fake driver takes any handle.
        unsafe { deferred.get_deferred_operation_result(operations[0]) }.unwrap();
        std::process::abort();
    });
    assert_eq!(run.wait().summary()["in_flight"], in_flight("vkCreateRayTracingPipelinesKHR", &[&codes[1]]));
}

#[test]
fn an_exit_is_no_death_and_a_signal_is() {
    let ending = |game: &Game, end: fn(Gpu)| {
        let run = game.start(|| {
            let gpu = Gpu::plain();
            gpu.module(&invalid(1)).unwrap();
            // The checker watches the process by now.
            wait_for_log("error[");
            end(gpu);
        });
        let run = run.wait();
        assert!(run.report().status.success());
        (run.summary()["ended"].clone(), run.findings().len())
    };
    for game in Game::both_ways() {
        assert_eq!(ending(&game, std::mem::forget), (json!("clean"), 1));
        assert_eq!(ending(&game, |_gpu| signal(0, libc::SIGINT)), (json!("died"), 1));
    }
    let replace_itself = |_gpu| {
        _ = std::os::unix::process::CommandExt::exec(std::process::Command::new("/bin/sleep").arg("1"))
    };
    assert_eq!(ending(&Game::new(), replace_itself), (json!("clean"), 1));
}

#[test]
fn an_exit_inside_the_driver_names_the_call() {
    let run = fake()
        .start(|| {
            _ = Gpu::for_inline_code().compute(&Stage::inline(Kind::COMPUTE, &fateful()).entry(c"exit"))
        })
        .wait();
    assert_eq!((run.status.code(), run.ids(&fateful())), (Some(1), vec!["in-flight".into()]));
}

#[test]
fn an_exit_beside_a_busy_thread_blames_nobody() {
    let run = fake().play(|| {
        let stage = || Stage::inline(Kind::COMPUTE, &fateful()).entry(c"hang");
        std::thread::spawn(move || Gpu::for_inline_code().compute(&stage()));
        wait_for("the driver", || fs::read_to_string("seen").ok().filter(|it| it.contains("hanging")));
    });
    assert_eq!((&run.summary()["ended"], run.findings().len()), (&json!("clean"), 0));
}

#[test]
fn report_finishes_a_run_whose_checker_died_too() {
    let playing = fake().start(|| {
        let gpu = Gpu::for_inline_code();
        gpu.module(&invalid(1)).unwrap();
        wait_for_log("error[");
        wait_for("the summary", || own_run_folder().join("summary.json").exists().then_some(()));
        signal(checkers("stderr".as_ref())[0], libc::SIGSTOP);
        gpu.module(&invalid(2)).unwrap();
        _ = gpu.compute(&Stage::inline(Kind::COMPUTE, &fateful()).entry(c"hang"));
    });
    wait_for("the driver", || {
        fs::read_to_string(playing.game.path("seen")).ok().filter(|it| it.contains("hanging"))
    });
    signal(playing.pid, libc::SIGKILL);
    signal(checkers(&playing.game.path("stderr"))[0], libc::SIGKILL);
    let run = playing.wait();
    assert_eq!(run.summary()["ended"], json!(null));
    assert_eq!(run.report().stdout, run.report().stdout);
    assert_eq!(
        (&run.summary()["ended"], run.findings().len(), run.counts(["modules", "offenders"])),
        (&json!("died"), 3, [3, 2])
    );
}

#[test]
fn sigkill_at_any_moment_loses_no_shader_that_the_driver_saw() {
    let (mut seed, template, mut total) = (1, valid(1), 0);
    for round in 0..200 {
        let game = if round % 4 == 0 { fake().on_threads() } else { fake() }.set("SPVGUARD_DUMP", "all");
        let playing = game.start(|| {
            let (gpu, template) = (&Gpu::plain(), &template);
            std::thread::scope(|scope| {
                for thread in 0..8 {
                    scope.spawn(move || {
                        let mut code = template.clone();
                        // The same few again and again, so that the threads are busy when the signal comes.
                        for number in 0.. {
                            samples::renumber(&mut code, thread * 1000 + (number / 8).min(12) as u16);
                            gpu.module(&code).unwrap();
                        }
                    });
                }
            });
        });
        while !fs::metadata(game.path("seen")).is_ok_and(|it| it.len() > 0) {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_micros(random(&mut seed) % 8000));
        signal(playing.pid, libc::SIGKILL);
        let run = playing.wait();
        assert!(round % 4 != 0 || run.report().status.success());

        let dumped = format!("{:?}", machine::files_in(&run.folder().join("shaders")));
        let seen: std::collections::BTreeSet<_> = run.seen_by_driver().into_iter().collect();
        assert!(seen.iter().all(|hash| dumped.contains(hash)), "round {round}");
        assert_eq!((&run.summary()["ended"], &run.summary()["incomplete"]), (&json!("died"), &json!(false)));
        total += seen.len();
    }
    assert!(total > 200);
}

#[test]
fn only_a_crash_inside_a_call_advises_writing_to_the_vendor() {
    for (ending, advises) in [(libc::SIGINT, false), (libc::SIGKILL, false), (libc::SIGABRT, true)] {
        let playing = fake().start(|| {
            _ = Gpu::for_inline_code().compute(&Stage::inline(Kind::COMPUTE, &fateful()).entry(c"hang"))
        });
        wait_for("the driver", || {
            fs::read_to_string(playing.game.path("seen")).ok().filter(|it| it.contains("hanging"))
        });
        signal(playing.pid, ending);
        let run = playing.wait();
        // An older kernel does not tell the checker how the game ended.
        let is_known = run.summary()["signal"].is_string();
        assert_eq!(
            (run.ids(&fateful()), run.said("vendor") > 0),
            (vec!["in-flight".into()], advises && is_known)
        );
    }
}

#[test]
fn the_output_of_a_failed_creation_is_not_taken_for_a_handle() {
    let run = fake().set("SPVGUARD_DUMP", "all").play(|| {
        let (gpu, refused) =
            (Gpu::plain(), spvguard_tests::gpu::aligned(&compute("%s = OpString \"refuse\"")));
        let (mut module, info) =
            (gpu.module(&valid(1)).unwrap(), vk::ShaderModuleCreateInfo::default().code(&refused));
        // SAFETY: the create info borrows its code.
        let result = unsafe {
            (gpu.device.fp_v1_0().create_shader_module)(
                gpu.device.handle(),
                &info,
                std::ptr::null(),
                &mut module,
            )
        };
        assert_eq!(result, vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        gpu.compute(&Stage::compute(module)).unwrap();
    });
    assert_eq!(
        Vec::from_iter(run.lines("stages.jsonl").iter().map(|it| it["shader"].clone())),
        [hash(&valid(1))]
    );
}
