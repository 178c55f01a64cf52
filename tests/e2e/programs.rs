//! Real programs run as they do without the layer, with their shaders counted, and all that they made replays.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use spvguard_tests::shell::Said;

use crate::prelude::*;

/// Runs it bare and under the layer. `shown` picks what must be the same of its output.
fn compare(game: Game, program: &Path, arguments: &[&OsStr], shown: fn(&str) -> bool) -> Run {
    let game =
        game.set("PATH", "/usr/bin:/bin").set("SPVGUARD_VALIDATOR", "builtin").set("SPVGUARD_HAZARDS", "all");
    // With every hook that there is.
    let game = game.set("SPVGUARD_WATCH", "on").set("SPVGUARD_DUMP", "all");
    let complaints = machine::current_stack().map(|_| {
        let game = with_khronos_layer(game.clone());
        let run = game.launch(game.command(program).args(arguments));
        complaints_in(&(run.stderr() + &fs::read_to_string(run.home().join("stdout")).unwrap()))
    });
    let [(bare, _), (guarded, run)] = [game.clone().without_layer(), game].map(|game| {
        let run = game.launch(game.command(program).args(arguments));
        let stdout = fs::read_to_string(run.home().join("stdout")).unwrap();
        ((run.status, stdout.lines().filter(|line| shown(line)).collect::<String>()), run)
    });
    assert_eq!(bare, guarded, "{}", run.stderr());
    assert_replays(&run, complaints);
    run
}

fn with_khronos_layer(game: Game) -> Game {
    game.with_khronos_layer().set("VK_LAYER_ENABLE_MESSAGE_LIMIT", "0")
}

fn complaints_in(output: &str) -> BTreeSet<String> {
    output.split_whitespace().filter(|it| it.starts_with("VUID-")).map(String::from).collect()
}

/// `complaints` are those that the Khronos layer has of the program itself.
fn assert_replays(run: &Run, complaints: Option<BTreeSet<String>>) {
    let replay = |user: Game, options: &str| {
        let said =
            Said::by(user.spvguard_command(&format!("replay --format json {options}")).arg(run.folder()));
        assert!(!said.findings().is_empty(), "{said:?}");
        said
    };
    for row in replay(Game::user(), "").expect(0, &[]).findings() {
        assert!(
            row["results"][0]["outcome"] == "compiled" && row["results"][0]["made_up"].is_null(),
            "{row}"
        );
    }
    if let Some(own) = complaints {
        let said = replay(with_khronos_layer(Game::user()), "");
        assert!(complaints_in(&said.stderr).is_subset(&own), "of the program: {own:?}\n{}", said.stderr);
    }
    if !Game::user().spvguard("gpus").stdout.contains("amd:navi10") {
        return machine::skip("there is no RADV that runs without a GPU");
    }
    for row in replay(Game::user(), "--on amd:navi10").findings().iter().filter(|it| it["verdict"] == "valid")
    {
        assert!(
            ["compiled", "skipped"].map(serde_json::Value::from).contains(&row["results"][0]["outcome"]),
            "{row}"
        );
    }
}

/// The arguments of `xvfb-run`.
fn window_arguments(program: &str, before: &str, after: &str) -> Option<Vec<OsString>> {
    let libraries =
        machine::loader().and_then(|loader| Some(loader.parent()?.to_owned())).unwrap_or_default();
    let words = |text| str::split_whitespace(text).map(OsString::from);
    // xvfb-run joins stderr to stdout, and its server must not see the stack's libraries.
    let start = ["-a", "sh", "-c", "LD_LIBRARY_PATH=$0 exec \"$@\" 2>>stderr"].map(OsString::from);
    let start = start.into_iter().chain([libraries.into()]).chain(words(before));
    Some(start.chain([machine::program(program)?.into()]).chain(words(after)).collect())
}

fn in_a_window(program: &str, before: &str, after: &str, shown: fn(&str) -> bool) -> Option<Run> {
    let (xvfb, arguments) = (machine::program("xvfb-run")?, window_arguments(program, before, after)?);
    Some(compare(Game::new(), &xvfb, &Vec::from_iter(arguments.iter().map(OsString::as_os_str)), shown))
}

fn python(script: &str) -> Option<Run> {
    let python = machine::program("python-with-gpu-packages")?;
    let script = machine::root().join("tests/programs").join(script);
    let run =
        compare(with_loader(Game::new()), &python, &[script.as_os_str()], |line| line.starts_with("result"));
    assert!(run.status.success(), "{}", run.stderr());
    Some(run)
}

fn with_loader(game: Game) -> Game {
    game.set("LD_PRELOAD", machine::loader().unwrap_or_default())
}

fn assert_clean(run: &Run, least_modules: u64) {
    let [modules, stages] = run.counts(["modules", "stages"]);
    assert!(
        modules >= least_modules && stages >= least_modules && run.findings().is_empty(),
        "{}",
        run.stderr()
    );
}

#[test]
fn vkcube() {
    let Some(run) = in_a_window("vkcube", "", "--c 20", |_| true) else { return };
    assert_clean(&run, 2);
}

#[test]
fn vkcube_whose_device_is_lost() {
    let (Some(xvfb), Some(arguments)) =
        (machine::program("xvfb-run"), window_arguments("vkcube", "", "--c 20"))
    else {
        return;
    };
    let manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(machine::lavapipe()).unwrap()).unwrap();
    let game = fake().set("FAKE_FORWARD", manifest["ICD"]["library_path"].as_str().unwrap());
    let game = game.set("PATH", "/usr/bin:/bin").set("SPVGUARD_WATCH", "on");
    let run = game.launch(game.command(xvfb).args(arguments));
    let lost = run.summary()["device_lost"].take();
    assert_eq!(
        (&lost["call"], &lost["suspects"][0]["first_use"]),
        (&json!("vkWaitForFences"), &json!(false)),
        "{}",
        run.stderr()
    );
    let shaders = lost["suspects"][0]["shaders"].to_string();
    let stages = run
        .findings()
        .into_iter()
        .filter(|it| shaders.contains(it["shader"].as_str().unwrap()))
        .map(|it| it["stage"].to_string());
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(stages)), ["\"fragment\"", "\"vertex\""]);
}

#[test]
fn glmark2_on_zink() {
    let zink = "env LIBGL_ALWAYS_SOFTWARE=1 MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink";
    let Some(run) = in_a_window("glmark2", zink, "-s 64x64 --validate", |line| line.contains("Validation"))
    else {
        return;
    };
    assert_clean(&run, 50);
}

#[test]
fn vkd3d_gears_ended_by_a_signal() {
    let Some(run) = in_a_window("vkd3d-gears", "timeout 10", "", |_| true) else { return };
    assert_eq!((run.counts(["offenders", "unchecked"]), &run.summary()["ended"]), ([0, 0], &json!("died")));
    assert!(run.counts(["modules"])[0] >= 3);
}

#[test]
fn ffmpeg_with_shader_objects() {
    let Some(ffmpeg) = machine::program("ffmpeg-with-vulkan") else { return };
    let arguments = "-init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi -i testsrc=s=128x128:d=0.2 \
        -vf format=yuv420p,hwupload,gblur_vulkan,hflip_vulkan,hwdownload,format=yuv420p -f md5 -";
    let run = compare(
        Game::new(),
        &ffmpeg,
        &arguments.split_whitespace().map(OsStr::new).collect::<Vec<_>>(),
        |_| true,
    );
    assert!(run.status.success());
    assert_clean(&run, 2);
}

#[test]
fn wgpu_whose_compiler_makes_an_invalid_shader() {
    let Some(run) = python("wgpu_shared.py") else { return };
    let [finding] = &run.findings()[..] else { panic!("{}", run.stderr()) };
    assert_eq!(finding["id"], "VUID-StandaloneSpirv-None-10684");
    assert!(run.folder().join(finding["file"].as_str().unwrap()).exists());
}

#[test]
fn taichi_with_its_old_cxx_runtime() {
    let Some(run) = python("taichi_kernel.py") else { return };
    assert_clean(&run, 1);
}
