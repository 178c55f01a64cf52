//! The log and the run folder.

use spvguard_tests::gpu::MESSAGES;

use crate::prelude::*;

fn named_tiles(game: &Game) -> Run {
    game.play(|| {
        let gpu = Setup::new("VK_EXT_debug_utils").create();
        let module = gpu.module(&samples::tiles()).unwrap();
        gpu.name(module, "tiles.comp");
        gpu.name(gpu.compute(&Stage::compute(module).values(&[128, 32])).unwrap(), "light culling");
    })
}

#[test]
fn a_finding_says_which_shader_where_and_why() {
    let run = named_tiles(&fake());
    let hash = hash(&samples::tiles());
    let listing = fs::read_to_string(run.dump(&samples::tiles(), "spvasm").unwrap()).unwrap();
    let finding = &run.findings()[0];
    for location in finding["locations"].as_array().unwrap() {
        assert_eq!(
            listing.lines().nth(location["line"].as_u64().unwrap() as usize - 1).unwrap().trim(),
            location["text"]
        );
    }
    let fields = ["severity", "id", "shader", "stage", "entry"].map(|name| finding[name].as_str().unwrap());
    assert_eq!(fields, ["error", "VUID-RuntimeSpirv-Workgroup-06530", &hash, "compute", "main"]);
    for words in [
        "compute shader needs 33,792 bytes of shared memory; this GPU has 32,768",
        &format!("compute shader {hash}, entry point \"main\", specialized rows=128 cols=32"),
        "| %tile_a = OpVariable %_ptr_Workgroup_tile Workgroup\n   | ^^^^^^^ uint[4224], 16,896 bytes",
        "named \"tiles.comp\", pipeline \"light culling\"",
        &format!("saved as shaders/{hash}.comp.spv"),
    ] {
        assert!(
            run.stderr().contains(words) && run.reasons(&samples::tiles()).contains(words),
            "{words}\n{}",
            run.stderr()
        );
    }
}

#[test]
fn names_that_come_after_the_verdict_are_added() {
    let run = named_tiles(&fake().mode("wait"));
    assert!(run.reasons(&samples::tiles()).ends_with("named \"tiles.comp\", pipeline \"light culling\"\n"));
    assert_eq!(run.said("light culling"), 1);
}

#[test]
fn the_log_begins_with_proof_and_ends_with_totals() {
    let rare = samples::member_by_offset(16);
    let common: Vec<_> =
        (0..5).map(|number| compute(&format!("cap Int64; %v = var Function uint %uint_{number}"))).collect();
    for game in Game::both_ways() {
        let run = modules(
            &game.on_fake(&generous()).mode("wait"),
            &Setup::default(),
            &[&[rare.clone(), valid(1), valid(1)], &common[..]].concat(),
        );
        let log = run.text("spvguard.log");
        let lines: Vec<_> = log.lines().collect();
        assert_eq!(log, run.stderr());
        assert!(
            lines[0].starts_with("spvguard: checking e2e-")
                && lines[0].contains("on Generous GPU, Vulkan 1.2")
        );
        assert!(lines[0].ends_with(run.folder().to_str().unwrap()));
        let [.., totals, first, second] = lines[..] else { panic!() };
        assert!(totals.ends_with("is done: 7 modules, 0 stages, 6 offenders, 0 unchecked"), "{log}");
        assert!(
            first.contains("5 x error[VUID-VkShaderModuleCreateInfo-pCode-08740]")
                && second.contains("1 x error")
        );
        assert_eq!((run.said("08740] again"), run.findings().len()), (2, 6));
        assert_eq!(fs::read(run.home().join("stdout")).unwrap(), b"");

        let files = machine::files_in(run.folder());
        let names: Vec<_> = files
            .iter()
            .map(|it| it.strip_prefix(run.folder()).unwrap())
            .filter(|it| !it.starts_with("shaders"))
            .collect();
        assert_eq!(
            names,
            [
                "calls.jsonl",
                "device.json",
                "files.jsonl",
                "findings.jsonl",
                "shaders.jsonl",
                "spvguard.log",
                "stages.jsonl",
                "summary.json",
                "summary.txt"
            ]
            .map(std::path::Path::new)
        );
        assert_eq!((files.len() - names.len(), &run.summary()["format"]), (3 * 6, &json!(1)));
    }
}

#[test]
fn the_pasted_command_shows_the_same_error() {
    let Some(validator) = machine::spirv_val_since(2023) else { return };
    let too_new = shader_of_version((1, 5), "GLCompute", "");
    let run = fake().play(|| {
        let gpu = Setup::new("scalarBlockLayout").create();
        gpu.module(&invalid(1)).unwrap();
        gpu.compute(&Stage::inline(Kind::COMPUTE, &samples::tiles()).values(&[0, 1])).unwrap();
        Setup::new("1.1 VK_KHR_spirv_1_4").create().module(&too_new).unwrap();
    });
    for (code, words) in [(invalid(1), "does not match"), (samples::tiles(), "at least 1"), (too_new, " 1.5")]
    {
        let reasons = run.reasons(&code);
        let command = reasons.lines().find(|line| line.starts_with("spirv-")).unwrap();
        let mut shell = std::process::Command::new("/bin/sh");
        let output = shell
            .args(["-c", command])
            .env("PATH", validator.parent().unwrap())
            .current_dir(run.folder())
            .output()
            .unwrap();
        assert!(
            reasons.contains(words) && String::from_utf8_lossy(&output.stderr).contains(words),
            "{reasons}\n{output:?}"
        );
    }
}

#[test]
fn text_from_a_shader_or_a_program_stays_text() {
    let code = compute(
        "%v = var Function uint; OpName %v \"\x1b[2Jname\"; %s = OpString \"\x1b]0\x07\"; OpStore %v %true",
    );
    let run = fake().play(|| {
        let gpu = Setup::new("VK_EXT_debug_utils").create();
        let module = gpu.module(&code).unwrap();
        gpu.name(module, "\x1b[31m\nspirv-val; rm -rf ..");
        gpu.compute(&Stage::compute(module).entry(c"../\x1b[1m\nspvguard: forged")).unwrap();
    });
    for file in machine::files_in(run.folder()).iter().filter(|it| it.extension().unwrap() != "spv") {
        let text = fs::read_to_string(file).unwrap();
        assert!(
            !text.contains(['\x1b', '\x07'])
                && !text.contains("\nspvguard: forged")
                && !text.contains("\nspirv-val;"),
            "{text}"
        );
    }
    assert!(run.stderr().contains(r"\u{1b}[31m\nspirv-val"));
}

#[test]
fn messengers_hear_each_call_on_its_own_thread_unless_in_the_background() {
    for (mode, count) in [("wait", 2), ("refuse", 2), ("background", 0)] {
        fake().mode(mode).play(|| {
            let gpu = Setup::new("VK_EXT_debug_utils").create();
            let results = [invalid(1), valid(1), invalid(1)].map(|code| gpu.module(&code).is_ok());
            assert_eq!(results, [mode != "refuse", true, mode != "refuse"]);
            let heard = ("VUID-VkShaderModuleCreateInfo-pCode-08737".into(), std::thread::current().id());
            assert_eq!(*MESSAGES.lock().unwrap(), vec![heard; count]);
        });
    }
}

#[test]
fn a_program_without_shaders_leaves_nothing() {
    for game in Game::both_ways() {
        let run = game.play(|| drop(Gpu::plain()));
        assert_eq!((run.folders.len(), run.said("made no shader"), run.said("cannot")), (0, 1, 0));
    }
}

#[test]
fn report_shows_the_latest_run_or_says_why_not() {
    let game = fake();
    let refusal = game.play(|| {}).report();
    assert_eq!((refusal.status.code(), refusal.stdout.len()), (Some(2), 0));
    modules(&game, &Setup::default(), &[valid(1)]);
    let run = modules(&game, &Setup::default(), &[valid(1), invalid(1)]);
    let reasons = run.reasons(&invalid(1));
    let finding = reasons.split("\n\n").nth(1).unwrap();
    assert_eq!(
        String::from_utf8(run.report().stdout).unwrap(),
        format!("{}\n\n{finding}\n\n{}", run.folder().display(), run.text("summary.txt"))
    );
}
