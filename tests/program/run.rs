//! `spvguard run`.

use std::os::unix::process::ExitStatusExt;

use spvguard_tests::game::signal;
use spvguard_tests::run::wait_for;

use crate::prelude::*;

fn user() -> Game {
    Game::user().set("PATH", format!("{}:/usr/bin:/bin", machine::built().display()))
}

fn shell(user: &Game, options: &str, script: &str) -> std::process::Command {
    let mut command = user.spvguard_command(&format!("run {options} -- sh -c"));
    command.arg(script);
    command
}

#[test]
fn the_status_is_the_programs_and_the_summary_comes_once_for_each_process() {
    let user = user();
    let said =
        Said::by(&mut shell(&user, "--dump-dir here --targets amd-rx-5700", "cd /; demo; demo; exit 7"))
            .expect(7, &["on amd-rx-5700"]);
    assert_eq!(
        said.stderr.matches("demo is done: 5 modules, 3 stages, 3 offenders").count(),
        2,
        "{}",
        said.stderr
    );
    assert!(said.stdout.lines().all(|line| line.starts_with("demo: 3 of 3")));
    assert_eq!(fs::read_dir(user.path("here")).unwrap().count(), 2);
}

#[test]
fn as_a_gate_it_fails_on_an_error_and_on_checking_nothing() {
    let user = user();
    user.spvguard("run demo").expect(0, &[]);
    user.spvguard("run --fail-on error demo").expect(1, &[]);
    user.clone()
        .set("SPVGUARD_IGNORE", "06530,08737,08740")
        .set("SPVGUARD_MODE", "refuse")
        .spvguard("run --fail-on error spvguard probe")
        .expect(0, &["1 module"]);
    user.spvguard("run true").expect(0, &["the layer saw no Vulkan device"]);
    user.spvguard("run --fail-on error true").expect(2, &[]);
    user.spvguard("run --fail-on error -- no-such-game").expect(127, &["cannot run no-such-game"]);
    user.spvguard("run --targets voodoo true").expect(2, &["--targets voodoo"]);
    if machine::program("vulkaninfo")
        .is_some_and(|it| std::os::unix::fs::symlink(it, user.path("info")).is_ok())
    {
        user.spvguard("run --fail-on error -- ./info --summary").expect(2, &["the program made no shader."]);
    }
}

#[test]
fn signals_pass_both_ways() {
    let user = user();
    let mut running = shell(&user, "", "trap 'exit 9' TERM; touch ready; while :; do sleep 0.05; done")
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_for("the trap", || user.path("ready").exists().then_some(()));
    signal(running.id().cast_signed(), libc::SIGTERM);
    assert_eq!(running.wait().unwrap().code(), Some(9));

    let output = shell(&user, "", "demo; kill -SEGV $$").output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
    assert!(Said::from(output).stderr.contains("3 offenders"));
    user.spvguard("run grep SigBlk /proc/self/status").expect(0, &["0000000000000000"]);
}

#[test]
fn other_layers_stay_on() {
    let Some(_) = machine::current_stack() else { return };
    let user = user().with_khronos_layer().set("VK_LOADER_DEBUG", "layer");
    user.spvguard("run demo")
        .expect(0, &["Inserted device layer \"VK_LAYER_KHRONOS_validation\"", "3 offenders"]);
}

#[test]
fn it_ends_with_one_total_over_all_processes() {
    let user = user();
    let said = Said::by(&mut shell(&user, "--fail-on error", "demo; SPVGUARD_IGNORE=8737 spvguard probe"))
        .expect(1, &[]);
    let total = "spvguard: in all, 2 processes with shaders: 6 modules, 3 stages, 3 offenders, 0 unchecked, 1 finding ignored: 3 errors, 1 warning";
    assert_eq!(said.stderr.lines().last(), Some(total));
    user.spvguard("run true").expect(0, &["may load its driver without the Vulkan loader"]);
}

#[test]
fn the_gates_on_unchecked_shaders() {
    let user = user();
    // It runs out of memory on the probe's module, which is the only one this small, and passes the others.
    let validator =
        user.script("fragile", "[ \"$(wc -c)\" -gt 40 ] || { echo std::bad_alloc; kill -SEGV $$; }");
    let user = user
        .set("SPVGUARD_VALIDATOR", validator)
        .set("SPVGUARD_IGNORE", "06530,08737,08740,SPVGUARD-endless-loop");
    for (options, only_unchecked, some_unchecked) in [
        ("", 0, 0),
        ("--fail-on error", 2, 2),
        ("--fail-on error --allow-unchecked", 0, 0),
        ("--fail-on warning --allow-unchecked", 0, 0),
    ] {
        let user = user.clone().set("SPVGUARD_MODE", "wait");
        Said::by(&mut shell(&user, options, "spvguard probe")).expect(only_unchecked, &["1 unchecked"]);
        Said::by(&mut shell(&user, options, "spvguard probe; demo; true"))
            .expect(some_unchecked, &["1 unchecked"]);
    }
}

#[test]
fn warnings_and_a_baseline_decide_as_in_check() {
    let user = user();
    user.spvguard("run --dump-dir first demo").expect(0, &[]);
    user.spvguard("run --baseline first demo").expect(0, &["0 new errors"]);
    Said::by(&mut shell(&user, "--baseline first", "demo; spvguard probe"))
        .expect(1, &["not in the baseline: error[", "1 new error"]);
    user.spvguard("run --baseline first --targets minimum-1.3 demo").expect(0, &[]);
    user.spvguard("run --baseline first --targets minimum-1.3 --fail-on warning demo")
        .expect(1, &["not in the baseline: warning["]);
    user.spvguard("run --baseline none demo").expect(2, &["none"]);
}
