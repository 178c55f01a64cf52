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
fn the_zip_has_the_offenders_and_nothing_of_the_tester() {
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
