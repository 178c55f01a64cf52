//! We delete, overwrite and send only what we wrote.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;

use spvguard_tests::game::signal;
use spvguard_tests::run::wait_for;

use crate::prelude::*;

/// With a check's run folder in `found`. Gives the path of its dump, without the last ending.
fn user_with_run() -> (Game, String) {
    let user = Game::user();
    user.write("bad.spv", invalid(1)).spvguard("check bad.spv --out found").expect(1, &[]);
    (user, format!("found/shaders/{}.comp", hash(&invalid(1))))
}

fn contents(user: &Game, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    machine::files_in(&user.path(folder)).into_iter().map(|it| (it.clone(), fs::read(it).unwrap())).collect()
}

#[test]
fn edits_and_notes_survive_another_check_and_clean_and_are_not_sent() {
    let (user, dump) = user_with_run();
    let mine =
        [format!("{dump}.spvasm"), dump.replace("comp", "notes.txt"), dump.replace("comp", "frag.txt")];
    mine.iter().for_each(|it| _ = user.write(it, "; private"));
    user.spvguard("check bad.spv --out found")
        .expect(1, &["spvasm: it is not as spvguard wrote it, so it stays"]);

    user.spvguard("report found --zip bug.zip").expect(0, &["left out"]);
    let zip = zip::ZipArchive::new(fs::File::open(user.path("bug.zip")).unwrap()).unwrap();
    let sent = [mine[0].clone(), mine[1].clone(), mine[2].clone(), format!("{dump}.spv")];
    assert_eq!(
        sent.map(|it| zip.index_for_name(&it["found/".len()..]).is_some()),
        [false, false, false, true]
    );

    user.spvguard("clean found --yes").expect(2, &["files that spvguard did not write"]);
    assert_eq!(
        contents(&user, "found"),
        BTreeMap::from(mine.map(|it| (user.path(&it), b"; private".into())))
    );
}

#[test]
fn a_mistyped_input_or_a_repaired_binary_costs_no_earlier_result() {
    let (user, dump) = user_with_run();
    let before = contents(&user, "found");
    user.spvguard("check bda.spv --out found").expect(2, &["bda.spv"]);
    assert_eq!(contents(&user, "found"), before);

    let before = contents(user.write(&format!("{dump}.spv"), valid(1)), "found");
    user.spvguard("check bad.spv --out found").expect(2, &["move it, or give --out another folder"]);
    assert_eq!(contents(&user, "found"), before);
}

#[test]
fn a_project_with_files_of_our_names_is_no_run() {
    for names in
        [&["spvguard.log"][..], &["findings.jsonl"], &["files.jsonl", "spvguard.log", "findings.jsonl"]]
    {
        let user = Game::user();
        for name in names.iter().chain(&["summary.json", "shaders/0123456789abcdef.frag.spv"]) {
            user.write(&format!("project/{name}"), "{}");
        }
        let before = contents(user.write("bad.spv", invalid(1)), "project");
        user.spvguard("check bad.spv --out project");
        user.spvguard("clean project --yes");
        let after = contents(&user, "project");
        assert!(before.iter().all(|(path, content)| after.get(path) == Some(content)), "{names:?}");
    }
}

#[test]
fn an_output_replaces_only_an_earlier_one_of_its_kind() {
    let (user, _) = user_with_run();
    for _ in 0..2 {
        user.spvguard("report found --zip bug.zip --html page.html --foz run.foz").expect(0, &[]);
        user.spvguard("reduce bad.spv --out small.spv").expect(0, &[]);
    }
    user.write("bad.spvasm", "; mine").write("notes.txt", "mine").write("mine.spv", valid(1));
    let before = contents(&user, ".");
    for command in [
        "report bug.zip --html bug.zip",
        "report bug.zip --foz ./bug.zip",
        "report bug.zip --zip bug.zip",
        "report --html bug.zip",
        "report found --zip notes.txt",
        "report found --foz page.html",
        "report found --html found/findings.jsonl",
        "diff bug.zip found --html bug.zip",
        "diff found found --html notes.txt",
        "reduce bad.spv --out mine.spv",
        "reduce small.spv --out bad.spv",
    ] {
        user.spvguard(command).expect(2, &["another name"]);
    }
    assert_eq!(contents(&user, "."), before);

    user.spvguard("reduce bad.spv --out bad.small").expect(0, &["bad.small.spvasm"]);
    assert_eq!(fs::read(user.path("bad.spvasm")).unwrap(), b"; mine");
}

#[test]
fn a_write_that_fails_leaves_the_old_file() {
    let (user, _) = user_with_run();
    user.spvguard("report found --html out/page.html").expect(0, &[]);
    let (before, limited) =
        (contents(&user, "out"), user.script("limited", "trap '' XFSZ; ulimit -f 8; exec \"$@\""));
    Said::by(user.command(limited).arg(machine::built().join("spvguard")).args([
        "report",
        "found",
        "--html",
        "out/page.html",
    ]))
    .expect(2, &["File too large"]);
    assert_eq!(contents(&user, "out"), before);
}

#[test]
fn ctrl_c_leaves_no_temporary_file_and_no_worker() {
    let (user, _) = user_with_run();
    user.write("tmp/kept", "")
        .write("slow.spv", samples::endless(40))
        .spvguard("report found --zip bug.zip")
        .expect(0, &[]);
    let others = |own| {
        let processes = fs::read_dir("/proc").unwrap().flatten().filter(|it| it.file_name() != own);
        processes.filter(|it| fs::read_link(it.path().join("cwd")).is_ok_and(|it| it == user.home())).count()
    };
    for interrupt in [libc::SIGINT, libc::SIGTERM] {
        let mut command = user.spvguard_command("check bug.zip slow.spv");
        let mut check = command.env("TMPDIR", user.path("tmp")).stdout(Stdio::null()).spawn().unwrap();
        let own = std::ffi::OsString::from(check.id().to_string());
        let has_dump = || {
            machine::files_in(&user.path("tmp")).iter().filter(|it| it.ends_with("stages.jsonl")).count() > 1
        };
        wait_for("a worker", || (has_dump() && others(own.clone()) > 0).then_some(()));
        signal(check.id().cast_signed(), interrupt);
        assert_eq!(std::os::unix::process::ExitStatusExt::signal(&check.wait().unwrap()), Some(interrupt));
        assert_eq!(fs::read_dir(user.path("tmp")).unwrap().count(), 1);
        wait_for("the workers' end", || (others(own.clone()) == 0).then_some(()));
    }
}
