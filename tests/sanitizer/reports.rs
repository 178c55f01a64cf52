//! What becomes of a fault once a shader has reported it.

use ash::vk;
use spvguard_tests::browser::Browser;
use spvguard_tests::game::signal;
use spvguard_tests::gpu::MESSAGES;
use spvguard_tests::run::wait_for_log;
use spvguard_tests::shell::Said;

use crate::cases::plain;
use crate::prelude::*;

const OVERRUN: &str = "dst[id] = src[192 + id + P]; // here";

fn with(kinds: &str, source: &'static str) -> Option<(Game, Program)> {
    sanitizing(kinds).zip(plain(source).program())
}

fn runner() -> Runner {
    Runner::new(&Setup::new("1.3 VK_EXT_debug_utils"))
}

#[test]
fn a_fault_in_every_pixel_of_every_frame_is_one_finding_with_all_that_was_seen() {
    let case = plain(
        "uint table[8] = uint[](1, 2, 3, 4, 5, 6, 7, 8); color = vec4(table[id == 5 && gl_FragCoord.y < 1 ? 9 : 0]);\ncolor /= P; // here",
    );
    let Some((game, program)) = sanitizing("on").zip(case.in_stage("frag").program()) else { return };
    let run = game.play(|| _ = runner().run(&program, Data::parse("--frames 3")));
    let [index, nan] = ["SPVGUARD-array-bounds", "SPVGUARD-nan"].map(|id| {
        run.findings().into_iter().find(|it| it["id"] == id).unwrap_or_else(|| panic!("{}", run.stderr()))
    });
    assert_eq!(
        index["seen"],
        json!({"values": "index 9 of 8", "position": "pixel (5, 0)", "count": 3, "pipelines": 1, "pipeline_names": ["under test"]})
    );
    assert_eq!(
        (&index["severity"], &index["pipeline_name"], &index["stage"]),
        (&json!("error"), &json!("under test"), &json!("fragment"))
    );
    assert_eq!(
        (&nan["severity"], &nan["seen"]["count"], run.findings().len()),
        (&json!("warning"), &json!(3 * 16 * 16), 2)
    );
    assert_eq!(fs::read(run.dump(program.code(), "spv").unwrap()).unwrap(), program.code());
    assert_eq!(
        (run.said("first at pixel (5, 0)"), &run.summary()["watched"]),
        (1, &json!(true)),
        "{}",
        run.stderr()
    );

    game.spvguard("report --html page.html").expect(0, &[]);
    let Some(mut page) = Browser::open(&game.path("page.html")) else { return };
    page.fill("words", "index 9 of 8");
    page.wait_until("$$('article').filter(it => it.checkVisibility()).length === 1");
    let card = page.eval("$$('article').find(it => it.checkVisibility()).innerText");
    let words = ["SPVGUARD-array-bounds", "index 9 of 8", "pixel (5, 0)", "3 invocations", "under test"];
    assert!(words.iter().all(|it| card.as_str().unwrap().contains(it)), "{card}");
}

#[test]
fn one_fault_hides_no_other() {
    let lines: String = (0..40).map(|it| format!("dst[id] += src[{} + P];\n", 255 + it)).collect();
    let Some((game, program)) = with("on", lines.leak()) else { return };
    assert_eq!(game.play(|| _ = runner().run(&program, push(1))).findings().len(), 40);
}

#[test]
fn a_bad_write_changes_nothing_and_what_follows_an_endless_loop_runs() {
    let source = "uint table[2] = uint[](5, 6); table[2 * P] = 9; dst[256 * P] = 9;
        uint sum = 0; for (uint i = 0; i < 2; i += 1 - P) sum |= src[i + 3]; dst[1 + id] = table[0] + table[1] + sum;";
    let Some((game, program)) = with("on", source) else { return };
    let run = game.play(|| assert_eq!(runner().run(&program, push(1)).words[..3], [0, 14, 14]));
    assert_eq!(run.ids(program.code()), ["array-bounds", "buffer-bounds", "endless-loop"]);
}

#[test]
fn a_screen_of_endless_loops_ends_and_so_does_one_with_a_barrier() {
    let pixels =
        plain("float x = 0; while (x < 1) x += float(P); color = vec4(x);").in_stage("frag").program();
    let Some(((game, group), pixels)) =
        with("loops", "for (uint i = 0; i < 9; i += P) barrier(); dst[id] = 1;").zip(pixels)
    else {
        return;
    };
    assert_eq!(
        game.play(|| _ = runner().run(&pixels, Data::parse("--size 512"))).ids(pixels.code()),
        ["endless-loop"]
    );
    let run = game
        .set("SPVGUARD_SANITIZE", "all")
        .set("SPVGUARD_LOOP_BUDGET", "50,000")
        .play(|| assert_eq!(runner().run(&group, push(0)).words[..64], [1; 64]));
    assert_eq!(run.ids(group.code()), ["endless-loop"]);
}

#[test]
fn a_loop_may_take_its_whole_budget_and_no_more() {
    let Some((game, program)) =
        with("loops", "uint sum = 0; for (uint i = 0; i < P; i++) sum += src[i & 7]; dst[id] = sum;")
    else {
        return;
    };
    for (turns, findings) in [(100, 0), (101, 1)] {
        let run =
            game.clone().set("SPVGUARD_LOOP_BUDGET", "100").play(|| _ = runner().run(&program, push(turns)));
        assert_eq!(run.findings().len(), findings, "{turns}");
    }
}

#[test]
fn it_reaches_the_log_while_the_program_waits_for_nothing_and_survives_its_kill() {
    let Some((game, program)) = with("on", OVERRUN) else { return };
    let playing = game.start(|| {
        runner().run_with(&program, push(1), || {
            wait_for_log("SPVGUARD-buffer-bounds");
            signal(std::process::id().cast_signed(), libc::SIGKILL);
        });
    });
    let run = playing.wait();
    // The game never sees its work finish, so on a slow machine that counts as stalled.
    let ids = Vec::from_iter(run.ids(program.code()).into_iter().filter(|it| it != "stalled-work"));
    assert_eq!((ids, &run.summary()["ended"]), (vec!["buffer-bounds".into()], &json!("died")));
}

#[test]
fn it_survives_an_exit_without_clean_up_and_a_lost_device() {
    let Some((game, program)) = with("on", OVERRUN) else { return };
    for is_lost in [false, true] {
        let playing = game.clone().on_forwarding_driver().start(|| {
            let runner = runner();
            let device = &runner.gpu.device;
            // SAFETY: the objects are this device's, and `_exit` takes only a number.
            unsafe {
                let fence = device
                    .create_fence(&vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED), None)
                    .unwrap();
                (0..if is_lost { 9 } else { 0 })
                    .for_each(|_| device.wait_for_fences(&[fence], true, 0).unwrap());
                runner.run_with(&program, push(1), || {
                    let done = device.create_fence(&Default::default(), None).unwrap();
                    device.queue_submit(runner.gpu.queue(), &[], done).unwrap();
                    libc::_exit((device.wait_for_fences(&[done], true, u64::MAX).is_err() != is_lost).into());
                });
            }
        });
        let run = playing.wait();
        let expected = if is_lost { &["buffer-bounds", "device-lost"][..] } else { &["buffer-bounds"] };
        assert!(run.status.success() && run.ids(program.code()) == expected, "{}", run.stderr());
    }
}

#[test]
fn only_a_program_that_waits_for_verdicts_hears_of_it_on_its_own_thread() {
    for (mode, heard) in [("wait", 1), ("background", 0)] {
        let Some((game, program)) = with("on", OVERRUN) else { return };
        game.mode(mode).play(|| {
            let runner = runner();
            runner.run(&program, Data::parse("--push 1 --frames 3"));
            assert_eq!(
                *MESSAGES.lock().unwrap(),
                vec![("SPVGUARD-buffer-bounds".into(), std::thread::current().id()); heard]
            );
        });
    }
}

#[test]
fn it_is_in_the_zip_file_and_the_page_and_a_baseline_knows_it_with_other_values() {
    let Some((game, program)) = with("on", OVERRUN) else { return };
    let [first, second] = [1, 70].map(|it| game.play(|| _ = runner().run(&program, push(it))));
    let user = Game::user();
    Said::by(user.spvguard_command("report --zip a.zip --html a.html").arg(first.folder())).expect(0, &[]);
    let page = fs::read_to_string(user.path("a.html")).unwrap();
    assert!(page.contains("SPVGUARD-buffer-bounds") && page.contains("index 256 of 256"));
    user.spvguard("report a.zip").expect(0, &["index 256 of 256", "sanitized 1 of 1 stage"]);
    let sarif = user
        .spvguard("check a.zip --format sarif")
        .expect(1, &["SPVGUARD-buffer-bounds", "index 256 of 256"]);
    assert!(serde_json::from_str::<Value>(&sarif.stdout).is_ok());
    Said::by(user.spvguard_command("check --baseline a.zip").arg(second.folder())).expect(0, &[]);
}

#[test]
fn a_gate_takes_a_stage_that_is_not_sanitized_for_unchecked() {
    let (user, Some(words)) =
        (Game::user().set("PATH", "/usr/bin:/bin"), spvguard_tests::windowed::words("", "vkcube", "--c 2"))
    else {
        return;
    };
    let gated = |user: &Game, options: &str| {
        Said::by(user.spvguard_command(&format!("run --fail-on error {options} --")).args(&words))
    };
    gated(&user, "--sanitize all").expect(0, &["sanitized 2 of 2 stages"]);
    gated(&user, "--sanitize bonds").expect(2, &["there is no kind"]);
    let refusing = user.on_forwarding_driver().set("FAKE_NO_STORES", "1");
    gated(&refusing, "--sanitize")
        .expect(2, &["not sanitized, since the GPU lacks fragmentStoresAndAtomics"]);
    gated(&refusing, "--sanitize --allow-unchecked").expect(0, &["sanitized 1 of 2 stages"]);
}

#[test]
fn a_full_buffer_says_what_it_dropped() {
    let lines: String = (0..150).map(|it| format!("sum += src[{} + P];\n", 255 + it)).collect();
    let Some((game, program)) = with("bounds", format!("uint sum = 0;\n{lines}dst[id] = sum;").leak()) else {
        return;
    };
    let run = game.set("SPVGUARD_IGNORE", "SPVGUARD-buffer-bounds").play(|| {
        let (runner, mut program) = (runner(), program.clone());
        for number in 0..30 {
            spvguard_tests::samples::renumber(&mut program.stages[0].1, number);
            runner.run(&program, push(1));
        }
    });
    let (dropped, [kept]) =
        (run.summary()["sanitizer"]["dropped_reports"].as_u64().unwrap(), run.counts(["ignored"]));
    assert_eq!((kept > 3800, 64 * kept + dropped), (true, 64 * 150 * 30), "{}", run.stderr());
    assert!(run.text("summary.txt").contains("the sanitizer dropped"));
}

#[test]
fn the_demo_shows_a_hang() {
    let Some(_) = machine::current_stack() else { return };
    let said = Said::by(Game::user().spvguard_command("run --").arg(machine::built().join("demo")));
    said.expect(
        0,
        &["3 of 3 faulty shaders were refused", "SPVGUARD-endless-loop", "pipeline \"countdown\""],
    );
}

#[test]
fn a_fault_that_is_first_read_when_the_device_is_destroyed_does_not_hang_the_program() {
    let Some((game, program)) = with("on", OVERRUN) else { return };
    let run = game.mode("wait").play(|| {
        let runner = std::mem::ManuallyDrop::new(runner());
        runner.run_with(&program, push(1), || {
            wait_for_log("SPVGUARD-buffer-bounds");
            // SAFETY: the work has finished, and the process ends before the device is used again.
            unsafe {
                runner.gpu.device.destroy_device(None);
                libc::_exit(0);
            }
        });
    });
    assert_eq!(run.ids(program.code()), ["buffer-bounds"]);
}
