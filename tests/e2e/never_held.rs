//! Neither a terminal nor a checker that lags holds the game.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::prelude::*;

fn own_checker() -> libc::pid_t {
    wait_for("the checker", || checkers("stderr".as_ref()).first().copied())
}

/// Each has a kind of fault of its own, so none is folded away.
fn distinct_offender(number: u32) -> Vec<u8> {
    let word: String = format!("{number:04}").bytes().map(|digit| char::from(digit - b'0' + b'a')).collect();
    compute(&format!("OpExtension \"{word}{}\"", "x".repeat(900)))
}

/// For use inside a game. Gives the end that nobody reads.
fn fill_stderr() -> std::io::PipeReader {
    let (reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: they take only numbers.
    unsafe {
        writer.write_all(&vec![b'.'; libc::fcntl(writer.as_raw_fd(), libc::F_GETPIPE_SZ) as usize]).unwrap();
        libc::dup2(writer.as_raw_fd(), 2);
    }
    reader
}

#[test]
fn a_stderr_that_nobody_reads_holds_neither_play_nor_the_exit() {
    for game in Game::both_ways() {
        let run = game.on_fake(&generous()).mode("refuse").play(|| {
            std::mem::forget(fill_stderr());
            let gpu = Gpu::plain();
            (0..300).for_each(|number| assert_eq!(gpu.module(&distinct_offender(number)), Err(REFUSED)));
            assert!(
                !fs::read_to_string(own_run_folder().join("spvguard.log"))
                    .unwrap()
                    .contains("is waiting for")
            );
        });
        let log = wait_for("the count", || {
            Some(run.text("spvguard.log")).filter(|it| it.contains("the terminal took no more"))
        });
        assert!(
            (0..300).all(|number| log.contains(&hash(&distinct_offender(number))))
                && log.contains("is done: 300 modules")
        );
    }
}

#[test]
fn a_terminal_that_is_read_again_hears_what_it_missed() {
    fake().mode("wait").play(|| {
        let (mut reader, gpu, mut heard) = (fill_stderr(), Gpu::plain(), Vec::new());
        (0..300).for_each(|number| _ = gpu.module(&distinct_offender(number)));
        // SAFETY: it takes only numbers.
        unsafe { libc::fcntl(reader.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
        let heard = wait_for("the count of lines that were dropped", || {
            _ = reader.read_to_end(&mut heard);
            Some(String::from_utf8_lossy(&heard).into_owned())
                .filter(|it| it.contains("lines did not fit here"))
        });
        let is_heard = |number| heard.contains(&hash(&distinct_offender(number)));
        assert!(is_heard(0) && !(0..300).all(is_heard));
    });
}

#[test]
fn instances_end_without_the_checker_and_share_one_device_file() {
    let run = fake().play(|| {
        Gpu::plain().module(&valid(0)).unwrap();
        spvguard_tests::run::wait_for_log("the validator is");
        signal(own_checker(), libc::SIGSTOP);
        // Were each to wait its 2 s, the game would be ended as hung.
        (1..200).for_each(|number| _ = Gpu::plain().module(&valid(number)));
        signal(own_checker(), libc::SIGCONT);
    });
    let devices =
        machine::files_in(run.folder()).into_iter().filter(|it| it.to_string_lossy().contains("/device"));
    assert_eq!((devices.count(), run.counts(["modules"]), run.said("is done")), (1, [200], 1));
}

#[test]
fn is_done_is_said_once_at_the_end() {
    for game in Game::both_ways() {
        let run = game
            .on_fake(&generous())
            .mode("wait")
            .play(|| (0..5).for_each(|number| _ = Gpu::plain().module(&valid(number))));
        assert_eq!((run.said("is done"), run.said("is done: 5 modules")), (1, 1));
    }
}

#[test]
fn a_call_says_that_it_waits_for_a_stopped_checker_and_still_gets_its_verdict() {
    fake().mode("refuse").play(|| {
        let (gpu, checker) = (Gpu::plain(), own_checker());
        signal(checker, libc::SIGSTOP);
        std::thread::spawn(move || {
            (wait_for_log("waiting for the checker, for 60s at most"), signal(checker, libc::SIGCONT))
        });
        assert_eq!(gpu.module(&invalid(1)), Err(REFUSED));
    });
}

#[test]
fn after_a_crash_the_culprit_comes_before_a_long_queue_and_report_shows_progress() {
    let culprit = compute("OpEntryPoint GLCompute %main \"crash\"; %v = var Function uint; OpStore %v %true");
    let game = fake();
    // A validator that takes its time, until it is told to hurry.
    let slow = game
        .script("slow", &format!("cat > /dev/null; [ -e '{}' ] || sleep 0.1", game.path("hurry").display()));
    let playing = game.clone().set("SPVGUARD_VALIDATOR", slow).start(|| {
        let (gpu, mut code) = (Gpu::plain(), valid(1));
        let module = gpu.module(&culprit).unwrap();
        for number in 0..1500 {
            samples::renumber(&mut code, number);
            gpu.module(&code).unwrap();
        }
        gpu.module(&compute("cap Int64")).unwrap();
        _ = gpu.compute(&Stage::compute(module).entry(c"crash"));
    });
    let log = || fs::read_to_string(game.path("stderr")).ok();
    wait_for("the culprit", || {
        log().filter(|it| it.contains("ended inside vkCreateComputePipelines") && it.contains("shaderInt64"))
    });
    let output = fs::File::create(game.path("progress")).unwrap();
    let mut report = game.spvguard_command("report").stdout(Stdio::null()).stderr(output).spawn().unwrap();
    let progress = || fs::read_to_string(game.path("progress")).ok();
    wait_for("progress", || {
        progress().filter(|it| it.contains("still checking, so far") && it.contains(&hash(&culprit)))
    });
    game.write("hurry", "");

    let run = playing.wait();
    assert_eq!((report.wait().unwrap().code(), run.status.signal()), (Some(0), Some(libc::SIGABRT)));
    assert_eq!((run.counts(["modules", "stages"]), run.findings().len()), ([1502, 1], 2));
    assert_eq!(
        (
            run.summary()["in_flight"].as_array().unwrap().len(),
            run.text("calls.jsonl").matches("\"in_flight\":true").count()
        ),
        (1, 1)
    );
}
