//! A forked child goes on and exits, whatever our threads were doing in its parent.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::prelude::*;

#[test]
fn a_fork_that_uses_its_parents_device() {
    for game in Game::both_ways() {
        let run = game.on_fake(&generous()).mode("refuse").play(|| {
            let gpu = Gpu::plain();
            gpu.module(&valid(1)).unwrap();
            forked(|| (3..6).for_each(|number| _ = gpu.module(&invalid(number)).unwrap()));
            assert_eq!(gpu.module(&invalid(2)), Err(REFUSED));
        });
        assert_eq!(
            (run.said("a forked process"), run.said("is done"), run.counts(["modules", "offenders"])),
            (1, 1, [2, 1])
        );
    }
}

#[test]
fn a_fork_with_a_device_of_its_own_has_a_run_of_its_own() {
    for game in Game::both_ways() {
        let run = game.on_fake(&generous()).mode("refuse").play(|| {
            let gpu = Gpu::plain();
            gpu.module(&valid(1)).unwrap();
            forked(|| assert_eq!(Gpu::plain().module(&invalid(1)), Err(REFUSED)));
        });
        assert_eq!(
            (run.folders.len(), run.said("1 module, 0 stages, 1 offender"), run.said("0 offenders")),
            (2, 1, 1)
        );
    }
}

#[test]
fn a_fork_that_lives_on_does_not_hide_its_parents_death() {
    let run = fake().start(|| {
        let gpu = Gpu::plain();
        gpu.module(&valid(1)).unwrap();
        // SAFETY: the child only sleeps, until the test kills its group.
        unsafe { if libc::fork() == 0 { libc::_exit(libc::sleep(300) as i32) } else { libc::abort() } }
    });
    let (group, run) = (-run.pid, run.wait());
    signal(group, libc::SIGKILL);
    assert_eq!(run.summary()["ended"], "died");
}

#[test]
fn no_fork_hangs_on_a_lock_that_another_thread_held() {
    for game in Game::both_ways() {
        let game = game.on_fake(&generous()).set("SPVGUARD_WATCH", "on").set("SPVGUARD_LOG", "debug");
        let run = game.play(|| {
            // A fork reuses the stacks of the threads that it lacks, so what they share must not lie on one.
            static IS_OVER: AtomicBool = AtomicBool::new(false);
            let gpu: &'static Gpu = Box::leak(Box::new(Setup::new("VK_EXT_debug_utils").create()));
            let work = |number| {
                let module = gpu.module(&valid(number)).unwrap();
                let (pipeline, buffer) =
                    (gpu.compute(&Stage::compute(module)).unwrap(), gpu.command_buffer());
                gpu.submit(gpu.queue(), gpu.record(buffer, &[pipeline]), 1)
                    .and_then(|()| gpu.wait_for_fence(1))
                    .unwrap();
                gpu.destroy_module(module);
            };
            // The test's own tables are made before any fork.
            work(0);
            let busy = [1, 2, 3].map(|number| {
                std::thread::spawn(move || {
                    while !IS_OVER.load(Relaxed) {
                        work(number);
                    }
                })
            });
            for round in 0..40 {
                forked(|| {
                    work(4);
                    if round % 8 == 0 {
                        Setup { layer_settings: vec![("mode", "wait")], ..Setup::default() }
                            .create()
                            .module(&invalid(round))
                            .unwrap();
                    }
                });
            }
            IS_OVER.store(true, Relaxed);
            busy.into_iter().for_each(|it| it.join().unwrap());
        });
        assert_eq!(
            (run.folders.len(), run.said("1 module, 0 stages, 1 offender")),
            (6, 5),
            "{}",
            run.stderr()
        );
    }
}

#[test]
fn a_fork_can_log_while_its_parent_waits_for_a_reader() {
    let run = fake().on_threads().mode("wait").play(|| {
        let ((_unread, pipe), terminal) = (std::io::pipe().unwrap(), fs::File::create("child").unwrap());
        let become_stderr = |file: &dyn std::os::fd::AsRawFd| {
            // SAFETY: it takes only numbers.
            unsafe { libc::dup2(file.as_raw_fd(), 2) }
        };
        // SAFETY: as above.
        let size = unsafe { libc::fcntl(become_stderr(&pipe), libc::F_SETPIPE_SZ, 4096) };
        std::io::Write::write_all(&mut &pipe, &vec![b'\n'; size as usize]).unwrap();
        let gpu = Gpu::plain();
        gpu.module(&invalid(1)).unwrap();
        forked(|| {
            become_stderr(&terminal);
            Gpu::plain().module(&invalid(2)).unwrap();
        });
    });
    let said = fs::read_to_string(run.home().join("child")).unwrap();
    assert!(said.contains(&hash(&invalid(2))) && !said.contains(&hash(&invalid(1))), "{said}");
}
