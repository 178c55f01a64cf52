//! Modules that crash or stall SPIRV-Tools.

use crate::prelude::*;

#[test]
fn a_stalled_validator_leaves_its_shader_unchecked_and_the_rest_go_on() {
    std::thread::scope(|scope| {
        for game in Game::both_ways() {
            scope.spawn(|| {
                let endless = samples::endless(40);
                let run = modules(
                    &game.on_fake(&generous()).mode("refuse"),
                    &Setup::default(),
                    &[&endless, &invalid(1)],
                );
                assert_eq!(
                    (run.ids(&endless), run.ids(&invalid(1))),
                    (vec!["time-limit".into()], vec!["08737".into()]),
                    "{}",
                    run.stderr()
                );
                assert_eq!(run.seen_by_driver(), [hash(&endless)]);
                assert!(run.reasons(&endless).contains("did not finish in 10 s"));
            });
        }
    });
}

#[test]
fn in_a_burst_a_stalled_validator_costs_no_other_shader_its_verdict() {
    // These keep every worker busy until the rest are queued.
    let mut codes = Vec::from_iter((0..4).map(|number| samples::endless(18 + number % 2)));
    codes.iter_mut().zip(0..).for_each(|(code, number)| samples::renumber(code, number));
    codes.extend((0..300).map(|number| if number % 10 == 0 { invalid(number) } else { valid(number) }));
    let endless = samples::endless(40);
    codes.insert(100, endless.clone());
    let run = modules(&fake(), &Setup::default(), &codes);
    assert_eq!(run.ids(&endless), ["time-limit"]);
    assert_eq!(run.counts(["modules", "offenders", "unchecked"]), [305, 30, 1]);
    (0..300).step_by(10).for_each(|number| assert_eq!(run.ids(&invalid(number)), ["08737"]));
}

#[test]
fn a_crashed_optimizer_leaves_its_stage_unchecked() {
    let code = compute(
        "%n = OpSpecConstant %int 1, SpecId 0; %nothing = OpSpecConstantOp %void IMul %n %int_2
         %quotient = OpSpecConstantOp %int SDiv %nothing %n",
    );
    let run = fake().mode("refuse").play(|| {
        let gpu = Gpu::for_inline_code();
        gpu.compute(&Stage::inline(Kind::COMPUTE, &code).values(&[3])).unwrap();
        assert_eq!(gpu.module(&invalid(1)), Err(REFUSED));
    });
    assert_eq!(run.ids(&code), ["validator-crashed"], "{}", run.stderr());
}

/// For an error a validator names every type, and the name of an array holds that of its element.
fn with_gigabytes_of_names() -> Vec<u8> {
    let long_name = "n".repeat(200_000);
    let arrays: String =
        (1..20_000).map(|level| format!("%a{level} = OpTypeArray %a{} %uint_1;", level - 1)).collect();
    compute(&format!(
        "%a0 = struct uint; OpName %a0 \"{long_name}\"; {arrays} %v = var Function uint; OpStore %v %true"
    ))
}

#[test]
fn the_built_in_validator_that_runs_out_of_memory_leaves_its_shader_unchecked() {
    assert_runs_out_of_memory(&fake().set("SPVGUARD_VALIDATOR", "builtin"), &with_gigabytes_of_names());
}

#[test]
fn a_library_that_runs_out_of_memory_does_too() {
    let Some(carried) = machine::carried_validator() else { return };
    // A current validator keeps its names short, but gives each id a copy of its group's decorations.
    let each = |line: fn(u32) -> String| (0..4000).map(line).collect::<String>();
    let code = compute(&format!(
        "%group = OpDecorationGroup; {} {} OpGroupDecorate %group {}",
        each(|n| format!("OpDecorate %group Location {n};")),
        each(|n| format!("%v{n} = var Private uint;")),
        each(|n| format!("%v{n} ")),
    ));
    assert_runs_out_of_memory(&fake().set("VULKAN_SDK", carried), &code);
}

/// A virtual machine is slow to hand out 2 GiB, so the workers inherit a lower limit.
fn lower_the_memory_limit() {
    let limit = libc::rlimit { rlim_cur: 600 << 20, rlim_max: 600 << 20 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) };
}

fn assert_runs_out_of_memory(game: &Game, code: &[u8]) {
    let run = game.play(|| {
        lower_the_memory_limit();
        Gpu::plain().module(code).unwrap();
    });
    assert_eq!(run.ids(code), ["memory-limit"], "{}", run.stderr());
}

#[test]
fn another_validator_that_runs_out_of_memory_does_too() {
    let code = with_gigabytes_of_names();
    // A virtual machine may need longer than the time limit to hand out 2 GiB, so the limit that we set is lowered.
    let (game, Some(validator)) = (fake().mode("refuse"), machine::program("spirv-val")) else { return };
    let script = format!(
        "until [ $(ulimit -v) = 2097152 ]; do sleep 0.01; done; ulimit -v 100000; exec '{}' \"$@\"",
        validator.display()
    );
    let game = game.clone().set("SPVGUARD_VALIDATOR", game.script("limited", &script));
    let run = game.play(|| {
        // For the worker that disassembles it.
        lower_the_memory_limit();
        Gpu::plain().module(&code).unwrap();
    });
    assert_eq!(run.ids(&code), ["memory-limit"], "{}", run.stderr());
}

#[test]
fn deep_nesting_fits_the_stack_of_a_thread() {
    let arrays: String =
        (1..6000).map(|level| format!("%a{level} = OpTypeArray %a{} %uint_1;", level - 1)).collect();
    let code = compute(&format!("%a0 = struct uint; {arrays} %v = var Private a5999"));
    let run = modules(&fake().on_threads().mode("wait"), &Setup::default(), &[&code]);
    assert_eq!(run.counts(["modules", "offenders"]), [1, 0]);
}

#[test]
fn every_known_hostile_module_ends_as_a_verdict_or_as_unchecked() {
    let (Some(folder), Some(newer)) = (machine::material("hostile"), machine::spirv_val_since(2026)) else {
        return;
    };
    let library = machine::carried_validator().map(|it| it.join("lib/libSPIRV-Tools.so"));
    let codes: Vec<_> = machine::files_in(&folder).iter().map(|file| fs::read(file).unwrap()).collect();
    for validator in ["builtin".into(), newer].into_iter().chain(library) {
        let run = fake().set("SPVGUARD_VALIDATOR", validator).set("SPVGUARD_LOG", "debug").play(|| {
            let gpu =
                Setup::new("1.3 maintenance4 tessellationShader VK_EXT_mesh_shader meshShader").create();
            for code in &codes {
                gpu.compute(&Stage::compute(gpu.module(code).unwrap()).values(&[8, 8])).unwrap();
            }
        });
        assert_eq!(
            (run.counts(["modules"]), &run.summary()["ended"]),
            ([codes.len() as u64], &json!("clean"))
        );
        for code in &codes {
            let is_about_module =
                |finding: &serde_json::Value| !finding["id"].as_str().unwrap().ends_with("00707");
            let has_passed = run.said(&format!("shader {} passed as a module", hash(code))) == 1;
            assert!(has_passed || run.findings_of(code).iter().any(is_about_module));
        }
    }
}
