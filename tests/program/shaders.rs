//! Shaders by their names, and as source text.

use spvguard_tests::browser::Browser;
use spvguard_tests::glsl;
use spvguard_tests::gpu::{Setup, Stage};

use crate::prelude::*;

const SOURCE: &str = "#version 450\nlayout(local_size_x = 64, local_size_y = 64) in;\nshared float tile;\nvoid main() { tile = 1.5; }\n";

/// Of a game with a clean shader and an offender, both named.
fn played(dump: &str) -> Option<Game> {
    let (game, wide) = (Game::new().set("SPVGUARD_DUMP", dump), glsl::compile("comp", SOURCE, &["-g"])?);
    game.play(|| {
        let gpu = Setup::new("1.2 VK_EXT_debug_utils").create();
        let [clean, offender] = [valid(1), wide.clone()].map(|it| gpu.module(&it).unwrap());
        gpu.name(clean, "sky\x1b[2J");
        gpu.name(offender, "light culling");
        [clean, offender].iter().for_each(|it| _ = gpu.compute(&Stage::compute(*it)));
    });
    Some(game.unset("VK_INSTANCE_LAYERS"))
}

fn with_tools(user: Game) -> Option<Game> {
    let folders =
        ["glslangValidator", "spirv-cross"].map(|it| Some(machine::program(it)?.parent()?.to_owned()));
    Some(user.set("PATH", std::env::join_paths(folders.into_iter().collect::<Option<Vec<_>>>()?).unwrap()))
}

#[test]
fn a_run_lists_its_shaders() {
    let Some(all) = played("offenders") else { return };
    let said = all.spvguard("shaders").expect(
        0,
        &[
            "named \"light culling\", compute \"main\", from shader.comp",
            "1 pipeline, 1 finding",
            "sky\\u{1b}",
        ],
    );
    assert_eq!((said.stdout.lines().count(), said.stderr.as_str()), (2, ""));
    let listed = all.spvguard("shaders --format json").findings();
    assert!(
        listed
            .iter()
            .any(|it| it["shader"] == hash(&valid(1)) && it["size"] == valid(1).len() && it["findings"] == 0)
    );
    let released = machine::root().join("tests/released/report-1.zip");
    Said::by(all.spvguard_command("shaders").arg(released))
        .expect(0, &["compute \"main\"", "an earlier release"]);
}

#[test]
fn both_kinds_of_debug_info_name_the_source_file() {
    for flag in ["-g", "-gV", "-gVS"] {
        let Some(code) = glsl::compile("comp", SOURCE, &[flag]) else { return };
        assert_eq!(
            spirv::Outline::of(&spirv::words(&code)).source_file.as_deref(),
            Some("shader.comp"),
            "{flag}"
        );
    }
}

#[test]
fn a_shader_is_shown_in_three_languages_or_as_assembly() {
    let Some(user) = played("all").and_then(with_tools) else { return };
    for (language, words) in
        [("glsl", "shared float tile"), ("HLSL", "groupshared float tile"), ("msl", "threadgroup float tile")]
    {
        Said::by(user.spvguard_command(&format!("show runs --as {language}")).arg("light culling"))
            .expect(0, &[words, "1.5"]);
    }
    user.spvguard("show runs").expect(2, &["name one of 2 shaders"]);
    user.spvguard("show runs nothing").expect(2, &["no such shader"]);
    user.clone()
        .set("PATH", "/none")
        .spvguard("show runs shader.comp")
        .expect(0, &["needs spirv-cross", "OpStore"]);
    user.write("cut.spv", &valid(1)[..valid(1).len() - 8]).spvguard("check cut.spv --out cut").expect(1, &[]);
    user.spvguard("show cut").expect(0, &["spirv-cross ended with", "OpEntryPoint"]);

    user.spvguard("report runs --html page.html").expect(0, &[]);
    let Some(mut page) = Browser::open(&user.path("page.html")) else { return };
    page.click(".glsl summary");
    page.wait_until("$('.glsl pre')?.textContent.includes('shared float tile')");
}

#[test]
fn check_takes_glsl_and_says_what_it_needs_for_that() {
    let Some(user) = with_tools(Game::user()) else { return };
    user.write("wide.comp", SOURCE.replace('\n', "\r\n"))
        .write("broken.frag.glsl", "#version 450\nvoid main() { nothing; }");
    user.spvguard("check wide.comp").expect(1, &["4,096 invocations", "wide.comp"]);
    user.spvguard("check broken.frag.glsl").expect(2, &["broken.frag.glsl:2", "nothing"]);
    user.set("PATH", "/none").spvguard("check wide.comp").expect(2, &["install glslang-tools"]);
}

#[test]
fn glsl_replaces_a_shader_whatever_its_entry_point_is_called() {
    let Some(game) = with_tools(Game::new()) else { return };
    let mut code = invalid(1);
    let name = code.windows(4).position(|it| it == b"main").unwrap();
    code[name..name + 4].copy_from_slice(b"cull");
    game.write(&format!("fixed/{}.comp", hash(&code)), "#version 450\nvoid main() {}");
    let run = game.set("SPVGUARD_REPLACE_DIR", "fixed").play(|| {
        let gpu = Setup::default().create();
        gpu.compute(&Stage::compute(gpu.module(&code).unwrap()).entry(c"cull")).unwrap();
    });
    assert!(run.findings().is_empty() && run.stderr().contains("is replaced by"), "{}", run.stderr());
}

#[test]
fn a_baseline_by_kind_excuses_other_shaders_and_no_other_fault() {
    let user = Game::user();
    user.write("old.spv", invalid(1))
        .write("new.spv", invalid(2))
        .write("wide.spv", compute("mode LocalSize 64 64 1"));
    user.write("known.jsonl", user.spvguard("check old.spv --format json").stdout);
    for (words, code) in [("new.spv", 1), ("new.spv --by-kind", 0), ("wide.spv --by-kind", 1)] {
        user.spvguard(&format!("check --baseline known.jsonl {words}")).expect(code, &[]);
    }
}

#[test]
fn sarif_has_paths_from_the_working_folder() {
    let user = Game::user();
    user.write("in/a.spv", invalid(1));
    Said::by(user.spvguard_command("check --format sarif").arg(user.path("in/a.spv")))
        .expect(1, &["\"in/a.spv\""]);
}

#[test]
fn run_prints_its_findings_in_a_format() {
    let user = Game::user();
    let said = Said::by(
        user.spvguard_command("run --format json --").arg(machine::built().join("spvguard")).arg("probe"),
    );
    assert!(
        said.stdout
            .lines()
            .last()
            .is_some_and(|it| serde_json::from_str::<Value>(it).unwrap()["severity"] == "error"),
        "{said:?}"
    );
}

#[test]
fn sarif_of_several_processes_leads_to_the_dumps_of_each() {
    let user = Game::user();
    user.write("a.spv", invalid(1)).write("b.spv", invalid(2));
    let mut command = user.spvguard_command("run --format sarif -- /bin/sh -c");
    let said =
        Said::by(command.arg(r#""$0" a.spv >&2; "$0" b.spv >&2"#).arg(machine::built().join("client")));
    let log: Value = serde_json::from_str(&said.expect(0, &[]).stdout).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let files = results
        .iter()
        .map(|it| it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap());
    assert_eq!(Vec::from_iter(files.map(|it| user.home().join(it).is_file())), [true; 2], "{log:#}");
}

#[test]
fn a_list_of_shaders_that_the_user_changed_is_not_taken_for_the_next_checks() {
    let user = Game::user();
    user.write("a.spv", valid(1)).spvguard("check a.spv --out found").expect(0, &[]);
    user.write("found/shaders.jsonl", "mine")
        .spvguard("check a.spv --out found")
        .expect(2, &["shaders.jsonl", "it stays"]);
}

#[test]
fn a_brief_report_without_findings_keeps_its_demands() {
    let user = Game::user();
    user.write("a.spv", samples::with_shared("GLCompute", 100))
        .spvguard("check a.spv --out found")
        .expect(0, &[]);
    user.spvguard("report found --zip brief.zip --brief").expect(0, &[]);
    let mut zip = zip::ZipArchive::new(fs::File::open(user.path("brief.zip")).unwrap()).unwrap();
    let summary: Value = serde_json::from_reader(zip.by_name("summary.json").unwrap()).unwrap();
    assert!(summary["demands"].as_array().unwrap().iter().any(|it| it["wanted"] == 400), "{summary}");
}

#[test]
fn a_checker_takes_hazards_targets_and_ignores() {
    use spvguard_checker::{Checker, Device};
    let (mut checker, code) =
        (Checker::new(&Device::default()).unwrap(), samples::with_shared("GLCompute", 5000));
    let mut count = |name, value| {
        checker.set(name, value).unwrap();
        checker.check_module(&code).iter().filter(|it| it.id().ends_with("06530")).count()
    };
    assert_eq!(
        [
            count("hazards", "All"),
            count("targets", "android-2022"),
            count("ignore", "6530"),
            count("ignore", "")
        ],
        [0, 1, 0, 1]
    );
    assert!(
        [("hazards", "some"), ("targets", "none"), ("mode", "wait")]
            .iter()
            .all(|it| checker.set(it.0, it.1).is_err())
    );
}

#[test]
fn the_checker_writes_the_zip_file_of_a_game_that_died() {
    let game = Game::new().set("SPVGUARD_ZIP_DIR", "for the author");
    let named = compute(&format!(
        "OpName %main \"{}/a.comp\"; %v = var Function uint; OpStore %v %true",
        game.home().display()
    ));
    let run = game
        .start(|| {
            _ = Setup::default().create().module(&named);
            std::process::abort()
        })
        .wait();
    let zip =
        game.path("for the author").join(format!("{}.zip", run.folder().file_name().unwrap().display()));
    let log = run.folder().join("spvguard.log");
    assert!((0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        fs::read_to_string(&log).unwrap().contains("wrote ")
    }));
    let user = Game::user().set("PATH", "/none");
    Said::by(user.spvguard_command("check").arg(&zip)).expect(1, &["OpStore"]);
    let shown = Said::by(user.spvguard_command("show").arg(&zip)).expect(0, &["~/a.comp"]).stdout;
    assert!(!shown.contains(game.home().to_str().unwrap()), "{shown}");
}
