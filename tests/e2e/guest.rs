//! The game behaves as it does without us.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spvguard_tests::game::LIBRARY;

use crate::prelude::*;

#[test]
fn the_library_has_one_export_and_needs_no_cxx_runtime() {
    let Some(readelf) = machine::program("readelf") else { return };
    let read = |option| {
        String::from_utf8(
            Command::new(&readelf)
                .args(["-W", option])
                .arg(machine::built().join(LIBRARY))
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    let symbols = read("--dyn-syms");
    let defined = symbols
        .lines()
        .filter(|line| (line.contains(" GLOBAL ") || line.contains(" WEAK ")) && !line.contains(" UND "));
    assert_eq!(
        defined.filter_map(|line| line.split(' ').next_back()).collect::<Vec<_>>(),
        ["vkNegotiateLoaderLayerInterfaceVersion"]
    );
    assert!(!symbols.contains("__assert_fail") && !symbols.contains("__cxa_atexit"), "{symbols}");
    assert!(!read("--dynamic").contains("stdc++"));
}

#[test]
fn other_commands_are_the_drivers_own_and_missing_ones_stay_missing() {
    for watch in ["off", "on"] {
        Game::new().set("SPVGUARD_WATCH", watch).play(|| {
            let gpu = Gpu::plain();
            let is_ours = |command| {
                // SAFETY: zeros are a valid `Dl_info`, and the address is in a loaded library.
                unsafe {
                    let mut info: libc::Dl_info = std::mem::zeroed();
                    libc::dladdr(gpu.address_of(command).unwrap() as _, &mut info);
                    std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy().contains(LIBRARY)
                }
            };
            assert_eq!(
                [c"vkCmdSetScissor", c"vkCmdDraw", c"vkCreateShaderModule"].map(is_ours),
                [false, false, true]
            );
            assert_eq!(
                [c"vkCmdBindPipeline", c"vkQueueSubmit", c"vkGetEventStatus"].map(is_ours),
                [watch == "on"; 3]
            );
            assert_eq!(
                [c"vkCreateRayTracingPipelinesNV", c"vkQueuePresentKHR"].map(|it| gpu.address_of(it)),
                [None; 2]
            );
        });
    }
}

#[test]
fn the_game_has_no_child_and_gets_no_signal() {
    static SIGNALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: i32) {
        SIGNALLED.store(true, Relaxed);
    }
    let handlers = || {
        fs::read_to_string("/proc/thread-self/status")
            .unwrap()
            .lines()
            .filter(|it| it.starts_with("SigCgt") || it.starts_with("SigIgn") || it.starts_with("SigBlk"))
            .collect::<String>()
    };
    for game in Game::both_ways() {
        let validator = game.script("validator", "exit 0");
        game.on_fake(&generous()).mode("wait").set("SPVGUARD_VALIDATOR", validator).play(|| {
            // SAFETY: the handler only stores a flag.
            unsafe { libc::signal(libc::SIGCHLD, note as *const () as usize) };
            // The C library sets its own handlers with the first thread.
            std::thread::spawn(|| {}).join().unwrap();
            let (before, gpu) = (handlers(), Gpu::plain());
            gpu.module(&valid(1)).unwrap();
            // SAFETY: it takes no pointer.
            let child = unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG | libc::__WALL) };
            assert_eq!((child, SIGNALLED.load(Relaxed), handlers()), (-1, false, before));
        });
    }
}

#[test]
fn a_closed_stderr_raises_no_sigpipe() {
    for game in Game::both_ways() {
        let run = game.mode("wait").play(|| {
            // SAFETY: it takes only numbers.
            unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&std::io::pipe().unwrap().1), 2) };
            Gpu::plain().module(&valid(1)).unwrap();
        });
        wait_for("the totals", || run.text("spvguard.log").contains("1 module").then_some(()));
    }
}

#[test]
fn an_exit_while_threads_are_checking_is_clean() {
    let run = fake().on_threads().play(|| {
        let gpu = Gpu::plain();
        gpu.module(&samples::endless(40)).unwrap();
        gpu.module(&invalid(1)).unwrap();
        wait_for_log("error[");
    });
    assert_eq!((run.said("`spvguard report` finishes"), &run.summary()["ended"]), (1, &json!(null)));
}
