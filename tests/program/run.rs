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
        said.stderr.matches("demo is done: 4 modules, 2 stages, 3 offenders").count(),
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
    user.spvguard("run --fail-on-error demo").expect(1, &[]);
    user.clone()
        .set("SPVGUARD_IGNORE", "06530,08737,08740")
        .set("SPVGUARD_MODE", "refuse")
        .spvguard("run --fail-on-error spvguard probe")
        .expect(0, &["1 module"]);
    user.spvguard("run true").expect(0, &["the layer saw no Vulkan device"]);
    user.spvguard("run --fail-on-error true").expect(2, &[]);
    user.spvguard("run --fail-on-error -- no-such-game").expect(127, &["cannot run no-such-game"]);
    user.spvguard("run --targets voodoo true").expect(2, &["--targets voodoo"]);
    if machine::program("vulkaninfo")
        .is_some_and(|it| std::os::unix::fs::symlink(it, user.path("info")).is_ok())
    {
        user.spvguard("run --fail-on-error -- ./info --summary").expect(2, &["the program made no shader."]);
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
