//! Groups, and the zip file that a tester sends.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use spvguard_tests::devices::generous;
use spvguard_tests::gpu::Gpu;
use zip::write::SimpleFileOptions;

use crate::prelude::*;

const SOURCE: &str = "the_games_own_formula()";

/// A played run with an offender that was compiled in the tester's home folder.
fn tester() -> Game {
    let game = Game::new().on_fake(&generous()).set("API_KEY", "very-secret").set("SPVGUARD_DUMP", "all");
    let code = compute(&format!(
        "%file = OpString \"{}/src/a.comp\"; OpSource GLSL 450 %file \"{SOURCE}\"; %other = OpString \"/home/ann/b.comp\"
         %v = var Function uint; OpLine %file 1 0; OpStore %v %true",
        game.home().display()
    ));
    game.play(|| {
        let gpu = Gpu::plain();
        [code, valid(1)].iter().for_each(|code| _ = gpu.module(code));
    });
    game
}

fn unzipped(user: &Game, name: &str) -> BTreeMap<String, String> {
    let mut zip = zip::ZipArchive::new(fs::File::open(user.path(name)).unwrap()).unwrap();
    let files = (0..zip.len()).map(|index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), String::from_utf8_lossy(&bytes).into_owned())
    });
    files.collect()
}

fn receiver_of(tester: &Game, name: &str) -> Game {
    let receiver = Game::user();
    receiver.write(name, fs::read(tester.path(name)).unwrap());
    receiver
}

#[test]
fn one_bug_in_many_shaders_is_one_group_that_the_smallest_leads() {
    let user = Game::user();
    let code = |number: u32| {
        let padding: String =
            (0..number.abs_diff(500) % 7).map(|it| format!("%s{it} = OpString \"x\";")).collect();
        let name = if number == 500 { String::new() } else { format!("OpName %v \"light{number}\"") };
        compute(&format!("{padding} %v = var Function uint %uint_{number}; {name}; OpStore %v %true"))
    };
    (0..900).for_each(|number| _ = user.write(&format!("in/{number}.spv"), code(number)));
    user.write("in/other.spv", samples::member_by_offset(16)).spvguard("check in --out run").expect(1, &[]);

    let summary: Value = serde_json::from_slice(&fs::read(user.path("run/summary.json")).unwrap()).unwrap();
    let groups = summary["findings"].as_array().unwrap();
    assert_eq!(groups.iter().map(|it| it["count"].as_u64().unwrap()).collect::<Vec<_>>(), [900, 1]);
    assert_eq!(groups[0]["shaders"][0], hash(&code(500)));
    let said = user.spvguard("report run").expect(0, &["in in/500.spv", "900 x error"]);
    assert_eq!(said.stdout.matches("saved as").count(), 2);
}

#[test]
fn before_the_first_run_it_says_how_to_make_one() {
    Game::user().spvguard("report").expect(2, &["no run yet", "spvguard run"]);
}

#[test]
fn the_zip_has_every_dump_and_nothing_of_the_tester() {
    let tester = tester();
    tester
        .spvguard("report --zip bug.zip")
        .expect(0, &["wrote bug.zip", "masked in the debug strings of 1 shader"]);
    let files = unzipped(&tester, "bug.zip");
    let names: Vec<_> = files.keys().map(|it| it.split_once(".comp.").map_or(&**it, |it| it.1)).collect();
    assert_eq!(
        names,
        [
            "calls.jsonl",
            "device.json",
            "findings.jsonl",
            "report.html",
            "shaders.jsonl",
            "spv",
            "spvasm",
            "txt",
            "spv",
            "spvasm",
            "txt",
            "stages.jsonl",
            "summary.json",
            "summary.txt"
        ]
    );
    let home = tester.home().file_name().unwrap().to_str().unwrap();
    for (name, text) in &files {
        assert!([home, "/ann/", "very-secret"].iter().all(|it| !text.contains(it)), "{name}: {text}");
    }

    let receiver = receiver_of(&tester, "bug.zip");
    receiver.spvguard("report bug.zip --html page.html").expect(0, &["2 modules, 0 stages, 1 offender"]);
    assert_eq!(fs::read_to_string(receiver.path("page.html")).unwrap(), files["report.html"]);
    receiver.spvguard("report bug.zip").expect(0, &["--> ~/src/a.comp:1", SOURCE]);
    receiver
        .spvguard("check bug.zip --device bug.zip")
        .expect(1, &["Generous GPU", "does not match Object", SOURCE]);
}

#[test]
fn a_page_is_written_through_a_link() {
    let tester = tester();
    std::os::unix::fs::symlink("page.html", tester.path("link.html")).unwrap();
    tester.spvguard("report --html link.html").expect(0, &[]);
    assert!(fs::read_to_string(tester.path("page.html")).unwrap().contains("<html"));
}

#[test]
fn without_shaders_none_of_the_games_code_is_sent() {
    let tester = tester();
    tester.spvguard("report --zip bug.zip --html page.html --no-shaders").expect(0, &[]);
    let files = unzipped(&tester, "bug.zip");
    assert_eq!(fs::read_to_string(tester.path("page.html")).unwrap(), files["report.html"]);
    assert!(files["report.html"].contains("\"listings\":{}"));
    for (name, text) in &files {
        assert!(
            !name.starts_with("shaders") && !text.contains(SOURCE) && !text.contains("OpVariable"),
            "{name}: {text}"
        );
    }
    let receiver = receiver_of(&tester, "bug.zip");
    receiver.spvguard("report bug.zip").expect(0, &["does not match Object", "without its shaders"]);
    receiver.spvguard("check bug.zip").expect(2, &["without its shaders"]);
    tester.spvguard("report --no-shaders").expect(2, &["--html"]);
}

#[test]
fn a_zip_that_is_not_as_we_wrote_it_harms_nothing() {
    let tester = tester();
    tester.spvguard("report --zip bug.zip").expect(0, &[]);
    let bytes = fs::read(tester.path("bug.zip")).unwrap();
    tester.write("cut.zip", &bytes[..bytes.len() / 2]).write("text.zip", "hello");
    tester.spvguard("report cut.zip --zip bug.zip").expect(2, &["cut off or damaged"]);
    tester.spvguard("check cut.zip").expect(2, &["cut off or damaged"]);
    tester.spvguard("report text.zip").expect(2, &["neither a run folder nor a zip file"]);
    assert_eq!(fs::read(tester.path("bug.zip")).unwrap(), bytes);

    let mut zip = zip::ZipWriter::new_append(Cursor::new(bytes)).unwrap();
    for name in ["../escaped", "shaders/../../escaped", "journal/00000001.segment"] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(b"x").unwrap();
    }
    tester.write("odd.zip", zip.finish().unwrap().into_inner()).write("tmp/kept", "");
    tester.clone().set("TMPDIR", tester.path("tmp")).spvguard("report odd.zip").expect(0, &["1 offender"]);
    assert_eq!(machine::files_in(&tester.path("tmp")), [tester.path("tmp/kept")]);
}

#[test]
fn the_users_names_are_masked_wherever_they_stand() {
    let game = Game::new().on_fake(&generous()).set("USER", "zyrtany");
    let paths = [
        "/run/media/quillon/card/a.comp",
        "/media/quillon/usb/a.comp",
        "/home/CORP/quillon/a.comp",
        r"C:\\Users\\Quillon Van Ardent\\a.hlsl",
        "/mnt/zyrtany/a.comp by Zyrtany",
    ];
    let strings: String =
        paths.iter().enumerate().map(|(at, path)| format!("%s{at} = OpString \"{path}\";")).collect();
    let code = compute(&format!("{strings} %v = var Function uint; OpLine %s4 1 0; OpStore %v %true"));
    game.write("a.spv", code).write("gpu.json", generous().to_profile());
    let profile = game.path("gpu.json");
    Said::by(
        game.spvguard_command("check a.spv --out run --device")
            .arg(&profile)
            .env("SPVGUARD_TARGETS", &profile),
    )
    .expect(1, &[]);
    game.spvguard("report run --zip bug.zip").expect(0, &[]);
    let home = game.home().file_name().unwrap().to_str().unwrap().to_lowercase();
    for (name, text) in unzipped(&game, "bug.zip") {
        let leaks = Vec::from_iter(
            [&home, "quillon", "ardent", "zyrtany"].into_iter().filter(|it| text.to_lowercase().contains(it)),
        );
        assert!(leaks.is_empty(), "{name} has {leaks:?}");
    }
    receiver_of(&game, "bug.zip").spvguard("check bug.zip").expect(1, &["does not match Object"]);
}

#[test]
fn a_masked_shader_keeps_its_hash_for_ignore_diff_and_archives() {
    let tester = tester();
    tester.spvguard("report --zip bug.zip --foz bug.foz").expect(0, &[]);
    let shader = |said: Said| said.findings()[0]["shader"].as_str().unwrap().to_owned();
    let original = shader(tester.spvguard("report --format json"));
    for input in ["bug.zip", "bug.foz"] {
        assert_eq!(
            shader(tester.spvguard(&format!("check {input} --format json --out found")).expect(1, &[])),
            original
        );
        tester
            .clone()
            .set("SPVGUARD_IGNORE", &original)
            .spvguard(&format!("check {input}"))
            .expect(0, &["1 finding ignored"]);
        let shaders = tester.spvguard("diff runs found --format json").findings()[0]["shaders"].take();
        assert_eq!(shaders, json!({"new": [], "fixed": [], "unchanged": [original]}));
        tester.spvguard("report found --zip again.zip").expect(0, &[]);
        assert_eq!(shader(tester.spvguard("check again.zip --format json")), original);
    }
}

#[test]
fn a_zip_that_lacks_its_device_or_contradicts_itself_passes_no_gate() {
    let tester = tester();
    tester.spvguard("report --zip bug.zip").expect(0, &[]);
    tester.write("good.spv", valid(1));
    let names = Vec::from_iter(unzipped(&tester, "bug.zip").into_keys());
    let dump = names.iter().find(|it| it.ends_with(".spv") && !it.contains(&hash(&valid(1)))).unwrap();
    for (name, is_emptied, words) in [
        ("device.json", false, "it lacks device.json"),
        ("findings.jsonl", true, "findings.jsonl has 0"),
        (dump, false, "it lacks the code of 1 shader"),
    ] {
        let mut whole = zip::ZipArchive::new(fs::File::open(tester.path("bug.zip")).unwrap()).unwrap();
        let mut damaged = zip::ZipWriter::new(fs::File::create(tester.path("damaged.zip")).unwrap());
        names
            .iter()
            .filter(|it| *it != name)
            .for_each(|it| damaged.raw_copy_file(whole.by_name(it).unwrap()).unwrap());
        is_emptied.then(|| damaged.start_file(name, SimpleFileOptions::default()).unwrap());
        damaged.finish().unwrap();
        let others =
            ["diff bug.zip damaged.zip", "check good.spv --baseline damaged.zip", "report damaged.zip"];
        for command in
            others.into_iter().filter(|_| name != dump).chain(["check damaged.zip", "replay damaged.zip"])
        {
            tester.spvguard(command).expect(2, &[words]);
        }
    }
}
