//! Real programs run as they do without the layer, with their shaders counted, and all that they made replays.

use spvguard_tests::run::short_id;
use spvguard_tests::windowed::{self, ZINK};
use std::collections::BTreeSet;
use std::ffi::OsString;

use spvguard_tests::shell::Said;

use crate::prelude::*;

/// A program's run under the layer, and the ids of what the sanitizer has found beside that.
struct Compared {
    run: Run,
    seen: BTreeSet<String>,
}

/// Runs it bare, under the layer, and with the sanitizer. `shown` picks what must be the same of its output.
fn compare(game: Game, words: &[OsString], shown: fn(&str) -> bool) -> Compared {
    let game = game.set("SPVGUARD_VALIDATOR", "builtin").set("SPVGUARD_HAZARDS", "all");
    // With every hook that there is.
    let game = game.set("SPVGUARD_WATCH", "on").set("SPVGUARD_DUMP", "all");
    let launch = |game: Game| {
        _ = fs::remove_dir_all(game.path("runs"));
        let run = game.launch(&mut game.command_line(words));
        let stdout = fs::read_to_string(run.home().join("stdout")).unwrap();
        let result = (run.status, stdout.lines().filter(|line| shown(line)).collect::<String>());
        (result, complaints_in(&(run.stderr() + &stdout)), run)
    };
    let complaints = machine::current_stack().map(|_| launch(with_khronos_layer(game.clone())).1);
    let (bare, mut seen) = (launch(game.clone().without_layer()).0, BTreeSet::new());
    for kinds in ["on", "all"] {
        let (result, _, run) = launch(game.clone().set("SPVGUARD_SANITIZE", kinds));
        let (running, at_creation): (Vec<_>, Vec<_>) =
            run.findings().into_iter().partition(|it| !it["seen"].is_null());
        let (totals, offenders) = (run.summary()["sanitizer"].take(), at_creation.len());
        let invalid =
            if offenders == 0 { json!({}) } else { json!({"it is not known to be valid": offenders}) };
        assert!(
            result == bare && totals["sanitized"] != 0 && totals["not_sanitized"] == invalid,
            "{kinds}: {}",
            run.stderr()
        );
        if let Some(theirs) = complaints.as_ref().filter(|_| kinds == "all") {
            assert_same_mismatches(&running, theirs);
        }
        seen.extend(running.iter().map(|it| short_id(it["id"].as_str().unwrap())));
    }
    let repairs =
        spvguard_calls::rewrites::Rewrite::all().filter(|it| it.is_repair()).map(|it| it.to_string());
    let (result, _, run) = launch(game.clone().set("SPVGUARD_REWRITE", Vec::from_iter(repairs).join(",")));
    let totals = run.summary()["rewriting"].take();
    let has_failed = totals["not_rewritten"]
        .as_object()
        .unwrap()
        .keys()
        .any(|why| !why.contains("valid") && !why.contains("needs"));
    assert!(
        result == bare && totals["rewritten"] != 0 && !has_failed,
        "{result:?}, not {bare:?}: {}",
        run.stderr()
    );
    let (guarded, _, run) = launch(game);
    assert_eq!(bare, guarded, "{}", run.stderr());
    let listed = run.lines("shaders.jsonl");
    let is_whole = |it: &serde_json::Value| {
        it["entry_points"][0][0].is_string() && it["first_made_ms"].is_u64() && it["size"] != 0
    };
    assert!(run.counts(["modules"]) == [listed.len() as u64] && listed.iter().all(is_whole), "{listed:?}");
    assert_replays(&run, complaints);
    Compared { run, seen }
}

fn assert_same_mismatches(findings: &[serde_json::Value], complaints: &BTreeSet<String>) {
    let rule = |id: &str| {
        let id = if id.contains("FormatMismatch") { "SPVGUARD-storage-format" } else { id };
        spvguard_check::rules::catalogue::BOUND.iter().find(|it| it.has_id(id)).map(|it| it.ids[0])
    };
    let ours = BTreeSet::from_iter(findings.iter().filter_map(|it| rule(it["id"].as_str()?)));
    assert_eq!(ours, complaints.iter().filter_map(|it| rule(it)).collect(), "{findings:#?}");
}

fn with_khronos_layer(game: Game) -> Game {
    game.with_khronos_layer().set("VK_LAYER_ENABLE_MESSAGE_LIMIT", "0")
}

fn complaints_in(output: &str) -> BTreeSet<String> {
    output
        .split_whitespace()
        .filter(|it| it.starts_with("VUID-") || it.starts_with("Undefined-Value-"))
        .map(String::from)
        .collect()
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

fn in_a_window(program: &str, before: &str, after: &str, shown: fn(&str) -> bool) -> Option<Compared> {
    Some(compare(Game::new(), &windowed::words(before, program, after)?, shown))
}

pub fn python_words(script: &str) -> Option<[OsString; 2]> {
    Some([
        machine::program("python-with-gpu-packages")?.into(),
        machine::root().join("tests/programs").join(script).into(),
    ])
}

fn python(script: &str) -> Option<Compared> {
    let compared =
        compare(with_loader(Game::new()), &python_words(script)?, |line| line.starts_with("result"));
    assert!(compared.run.status.success(), "{}", compared.run.stderr());
    Some(compared)
}

fn with_loader(game: Game) -> Game {
    game.set("LD_PRELOAD", machine::loader().unwrap_or_default())
}

fn assert_clean(Compared { run, seen }: &Compared, least_modules: u64) {
    assert_eq!(*seen, BTreeSet::new());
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
    let Some(words) = windowed::words("", "vkcube", "--c 20") else { return };
    let game = Game::new().on_forwarding_driver().set("SPVGUARD_WATCH", "on");
    let run = game.launch(&mut game.command_line(&words));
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
    let Some(run) = in_a_window("glmark2", ZINK, "-s 64x64 --validate", |line| line.contains("Validation"))
    else {
        return;
    };
    assert_clean(&run, 50);
}

#[test]
fn vkd3d_gears_ended_by_a_signal() {
    let Some(Compared { run, seen }) = in_a_window("vkd3d-gears", "timeout 8", "", |_| true) else { return };
    assert_eq!(seen, BTreeSet::new());
    assert_eq!((run.counts(["offenders", "unchecked"]), &run.summary()["ended"]), ([0, 0], &json!("died")));
    assert!(run.counts(["modules"])[0] >= 3);
}

#[test]
fn ffmpeg_with_shader_objects() {
    let Some(ffmpeg) = machine::program("ffmpeg-with-vulkan") else { return };
    let arguments = "-init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi -i testsrc=s=128x128:d=0.2 \
        -vf format=yuv420p,hwupload,gblur_vulkan,hflip_vulkan,hwdownload,format=yuv420p -f md5 -";
    let words =
        Vec::from_iter([ffmpeg.into()].into_iter().chain(arguments.split_whitespace().map(OsString::from)));
    let Compared { run, seen } = compare(Game::new(), &words, |_| true);
    assert!(run.status.success() && run.counts(["stages"]) == [3] && run.findings().is_empty());
    // The blur reads past the picture's edges, and ffmpeg does not enable robustImageAccess.
    assert_eq!(Vec::from_iter(seen), ["texel-bounds"]);
}

#[test]
fn wgpu_whose_compiler_makes_an_invalid_shader() {
    let Some(Compared { run, seen }) = python("wgpu_shared.py") else { return };
    assert_eq!(seen, BTreeSet::new());
    let [finding] = &run.findings()[..] else { panic!("{}", run.stderr()) };
    assert_eq!(finding["id"], "VUID-StandaloneSpirv-None-10684");
    assert!(run.folder().join(finding["file"].as_str().unwrap()).exists());
}

#[test]
fn wgpu_whose_shaders_are_listed_hidden_and_replaced_by_their_labels() {
    let (Some(words), Some(glslang)) = (python_words("wgpu_labels.py"), machine::program("glslangValidator"))
    else {
        return;
    };
    let results = |game: &Game| {
        let run = game.launch(game.command_line(&words).env("PATH", glslang.parent().unwrap()));
        (fs::read_to_string(run.home().join("stdout")).unwrap(), run.stderr())
    };
    let game = with_loader(Game::new());
    assert_eq!(results(&game).0, "sky 1\nwater 2\n");
    // wgpu writes a module's label into its code, as the source file.
    game.spvguard("shaders").expect(0, &["from sky", "from water", "in \"water pass\""]);
    assert_eq!(results(&game.clone().set("SPVGUARD_REWRITE", "hide:sky")).0, "sky 0\nwater 2\n");
    game.write(
        "fixes/water.comp",
        "#version 450\nlayout(binding = 0) buffer Output { uint value; };\nvoid main() { value = 7; }",
    );
    let (printed, log) = results(&game.set("SPVGUARD_REPLACE_DIR", "fixes"));
    assert_eq!(printed, "sky 1\nwater 7\n", "{log}");
}

#[test]
fn taichi_with_its_old_cxx_runtime() {
    let Some(run) = python("taichi_kernel.py") else { return };
    assert_clean(&run, 1);
}

#[test]
fn wgpu_with_faults_that_its_compiler_does_not_guard_against() {
    let Some(words) = python_words("wgpu_faults.py").filter(|_| machine::current_stack().is_some()) else {
        return;
    };
    let faults =
        ["SPVGUARD-endless-loop", "SPVGUARD-nan", "SPVGUARD-shared-race", "SPVGUARD-undefined-result"];
    for (is_faulty, expected) in [("0", &[][..]), ("1", &faults)] {
        let game = with_loader(Game::new()).set("SPVGUARD_SANITIZE", "all");
        let run = game.launch(game.command_line(&words).arg(is_faulty));
        let ids =
            BTreeSet::from_iter(run.findings().into_iter().map(|it| it["id"].as_str().unwrap().to_owned()));
        assert!(run.status.success() && ids.iter().eq(expected), "{}", run.stderr());
    }
}

#[test]
fn mpv_whose_storage_images_have_other_formats() {
    let options = "--no-config --vo=gpu-next --gpu-api=vulkan --ao=null --frames=3 --geometry=256x256 --profile=gpu-hq --scale=ewa_lanczos";
    let Some(mut words) = windowed::words("", "mpv", options) else { return };
    // It takes a software GPU only by its name.
    let gpu =
        Game::new().play(|| _ = Setup::default().create().module(&valid(1))).summary()["devices"][0]["name"]
            .take();
    words.extend(
        [format!("--vulkan-device={}", gpu.as_str().unwrap()), "av://lavfi:testsrc=s=64x64".into()]
            .map(OsString::from),
    );
    let Compared { run, seen } = compare(Game::new(), &words, |line| line.starts_with("VO:"));
    assert!(run.status.success() && run.findings().is_empty(), "{}", run.stderr());
    assert_eq!(Vec::from_iter(seen), ["storage-format"]);
}
