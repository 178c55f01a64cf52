//! When we fail, the game goes on, and the log says so once.

use std::ffi::CStr;

use crate::prelude::*;

const CANNOT_WRITE: &str = "cannot write";

/// Enough to pass through several segments of the journal.
fn burst(gpu: &Gpu) {
    let mut code = samples::large(256 << 10);
    for number in 0..100 {
        samples::renumber(&mut code, number);
        gpu.destroy_module(gpu.module(&code).unwrap());
    }
}

fn assert_went_on(run: &Run, why: &str) {
    let said = [CANNOT_WRITE, why, &format!("compute shader {}", hash(&invalid(2))), "incomplete: "]
        .map(|it| run.said(it));
    assert_eq!(said, [1; 4], "{}", run.stderr());
}

#[test]
fn a_dump_folder_that_cannot_be_made() {
    for game in Game::both_ways() {
        fs::write(game.path("taken"), "").unwrap();
        let game = game.on_fake(&generous()).set("SPVGUARD_DUMP_DIR", "taken/runs");
        assert_went_on(&modules(&game, &Setup::default(), &[invalid(1), invalid(2)]), "taken is a file");
    }
}

#[test]
fn a_dump_folder_that_is_removed() {
    for (game, bursts) in [0, 1].into_iter().flat_map(|bursts| Game::both_ways().map(|game| (game, bursts))) {
        let run = game.on_fake(&generous()).mode("refuse").play(|| {
            let gpu = Gpu::plain();
            gpu.module(&valid(1)).unwrap();
            wait_for("the removal", || fs::remove_dir_all("runs").ok());
            (0..bursts).for_each(|_| burst(&gpu));
            assert_eq!(gpu.module(&invalid(2)), Err(REFUSED));
        });
        assert_went_on(&run, "it was removed");
        assert!(!run.home().join("runs").exists());
    }
}

/// Mounts for this process alone. It must have one thread.
fn mount_small(folder: &CStr, options: &CStr) -> bool {
    // SAFETY: the pointers are C strings or null.
    unsafe {
        let (user, group) = (libc::geteuid(), libc::getegid());
        if libc::unshare(libc::CLONE_NEWNS) != 0
            && libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS) == 0
        {
            let maps = [
                ("setgroups", "deny".into()),
                ("uid_map", format!("0 {user} 1")),
                ("gid_map", format!("0 {group} 1")),
            ];
            maps.into_iter().for_each(|(name, text)| _ = fs::write(format!("/proc/self/{name}"), text));
        }
        libc::mount(
            c"none".as_ptr(),
            c"/".as_ptr(),
            std::ptr::null(),
            libc::MS_REC | libc::MS_PRIVATE,
            std::ptr::null(),
        ) == 0
            && libc::mount(c"tmpfs".as_ptr(), folder.as_ptr(), c"tmpfs".as_ptr(), 0, options.as_ptr().cast())
                == 0
    }
}

fn can_mount() -> bool {
    let works = fake().start(|| assert!(mount_small(c".", c"size=1m"))).wait().status.success();
    if !works {
        machine::skip("this user cannot mount a small disk");
    }
    works
}

#[test]
fn a_disk_that_fills_up() {
    if !can_mount() {
        return;
    }
    for (game, size) in
        [c"size=64k", c"size=10m"].into_iter().flat_map(|size| Game::both_ways().map(|game| (game, size)))
    {
        let run = game.on_fake(&generous()).mode("wait").play(|| {
            // The journal that is kept then goes with the mounts.
            assert!(
                fs::create_dir("runs").is_ok()
                    && mount_small(c"runs", size)
                    && mount_small(c"/dev/shm", c"size=200m")
            );
            let gpu = Gpu::plain();
            gpu.module(&invalid(1)).unwrap();
            _ = fs::write("runs/filler", vec![1; 10 << 20]);
            burst(&gpu);
            gpu.module(&invalid(2)).unwrap();
        });
        assert_went_on(&run, "No space left on device");
        assert_eq!(run.said("102 modules"), 1);
    }
}

#[test]
fn a_small_disk_keeps_the_totals_right_and_the_rest_until_there_is_room() {
    if !can_mount() {
        return;
    }
    let game = fake().set("SPVGUARD_CACHE_DIR", "off");
    let mut code =
        compute(&format!("%s = OpString \"{}\"; %v = var Function uint; OpStore %v %true", "x".repeat(7000)));
    game.play(|| {
        assert!(fs::create_dir("runs").is_ok() && mount_small(c"runs", c"size=2m"));
        forked(|| {
            let gpu = Gpu::plain();
            for number in 0..300 {
                samples::renumber(&mut code, number);
                gpu.destroy_module(gpu.module(&code).unwrap());
            }
        });
        wait_for_log("the journal keeps what could not be saved");
        let folder = fs::read_dir("runs").unwrap().next().unwrap().unwrap().path();
        let state = || {
            let summary: serde_json::Value =
                serde_json::from_slice(&fs::read(folder.join("summary.json")).unwrap()).unwrap();
            ["modules", "offenders", "ended", "incomplete"].map(|it| summary[it].to_string())
        };
        assert_eq!(state(), ["300", "300", "\"clean\"", "true"]);
        game.spvguard("report").expect(0, &["300 offenders", "incomplete"]);
        assert_eq!(state(), ["300", "300", "\"clean\"", "true"]);

        // SAFETY: the pointers are C strings or null.
        unsafe {
            libc::mount(
                c"".as_ptr(),
                c"runs".as_ptr(),
                std::ptr::null(),
                libc::MS_REMOUNT,
                c"size=50m".as_ptr().cast(),
            )
        };
        game.spvguard("report").expect(0, &["300 offenders"]);
        assert_eq!(state(), ["300", "300", "\"clean\"", "false"]);
        let findings = fs::read_to_string(folder.join("findings.jsonl")).unwrap();
        let dumps = machine::files_in(&folder.join("shaders"))
            .into_iter()
            .filter(|it| it.extension().unwrap() == "spv");
        assert_eq!(
            (findings.matches("\"file\":\"shaders/").count(), dumps.count(), folder.join("journal").exists()),
            (300, 300, false)
        );
    });
}

#[test]
fn a_journal_in_shared_memory_goes_after_a_week() {
    if !can_mount() {
        return;
    }
    fake().mode("wait").play(|| {
        assert!(mount_small(c"/dev/shm", c"size=1m"));
        let folders =
            [("spvguard-00000000000000aa", 8), ("spvguard-00000000000000bb", 6), ("spvguard-notes", 8)].map(
                |(name, days)| {
                    let folder = std::path::Path::new("/dev/shm").join(name);
                    fs::create_dir(&folder)
                        .and_then(|()| fs::write(folder.join("00000001.segment"), ""))
                        .unwrap();
                    let time =
                        std::time::SystemTime::now() - std::time::Duration::from_secs(days * 24 * 60 * 60);
                    fs::File::open(&folder).unwrap().set_modified(time).unwrap();
                    folder
                },
            );
        Gpu::plain().module(&valid(1)).unwrap();
        assert_eq!(folders.map(|it| it.exists()), [false, true, true]);
    });
}

#[test]
fn no_room_anywhere() {
    if !can_mount() {
        return;
    }
    let run = fake().mode("refuse").play(|| {
        assert!(
            fs::create_dir("runs").is_ok()
                && mount_small(c"runs", c"size=1m")
                && mount_small(c"/dev/shm", c"size=4k")
        );
        let gpu = Gpu::plain();
        burst(&gpu);
        gpu.module(&invalid(2)).unwrap();
    });
    assert_eq!(
        (run.said("no more shaders are checked"), run.said("killed"), run.said("not every shader")),
        (1, 0, 0),
        "{}",
        run.stderr()
    );
}

#[test]
fn a_limit_on_file_sizes_raises_no_signal() {
    let run = fake().play(|| {
        // SAFETY: the pointer is to a temporary that outlives the call.
        unsafe {
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 100_000, rlim_max: 100_000 })
        };
        burst(&Gpu::plain());
    });
    assert_eq!(run.said("no more shaders are checked"), 1);
}

#[test]
fn a_killed_checker_is_replaced() {
    let run = fake().mode("refuse").play(|| {
        let gpu = Gpu::plain();
        let module = gpu.module(&samples::tiles()).unwrap();
        assert_eq!(gpu.module(&invalid(1)), Err(REFUSED));
        burst(&gpu);
        signal(checkers("stderr".as_ref())[0], libc::SIGKILL);
        assert_eq!(gpu.compute(&Stage::compute(module).values(&[128, 32])), Err(REFUSED));
        assert_eq!(gpu.module(&invalid(1)), Err(REFUSED));
    });
    assert_eq!(
        (run.said("checker was killed"), run.findings().len(), run.counts(["modules"])),
        (1, 2, [102])
    );
    assert_eq!(run.summary()["ended"], "clean");
}

#[test]
fn a_checker_that_is_killed_again_and_again_is_left_to_report() {
    let run = fake().mode("refuse").play(|| {
        let gpu = Gpu::plain();
        for number in 0..4 {
            assert_eq!(gpu.module(&invalid(number)), Err(REFUSED));
            checkers("stderr".as_ref()).into_iter().for_each(|pid| signal(pid, libc::SIGKILL));
        }
        wait_for_log("the checker has stopped");
        gpu.module(&invalid(4)).unwrap();
    });
    assert!(run.report().status.success());
    assert_eq!((run.findings().len(), &run.summary()["ended"]), (5, &json!("clean")));
}
