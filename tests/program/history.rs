//! Runs over time: `runs`, `diff`, `clean`, and the runs that go by themselves.

use std::path::{Path, PathBuf};

use spvguard_tests::devices::generous;
use spvguard_tests::gpu::Gpu;
use spvguard_tests::run::wait_for;

use crate::prelude::*;

fn fake() -> Game {
    Game::new().on_fake(&generous())
}

/// Gives its folder's name.
fn play(game: &Game, codes: &[Vec<u8>]) -> String {
    let run = game.play(|| {
        let gpu = Gpu::plain();
        codes.iter().for_each(|code| _ = gpu.module(code));
    });
    run.folders.first().map(|it| it.file_name().unwrap().to_string_lossy().into()).unwrap_or_default()
}

fn names(folder: &Path) -> Vec<String> {
    let mut all = Vec::from_iter(
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()),
    );
    all.sort();
    all
}

fn copy(run: &Path, to: PathBuf) -> PathBuf {
    for file in machine::files_in(run) {
        let target = to.join(file.strip_prefix(run).unwrap());
        fs::create_dir_all(target.parent().unwrap()).and_then(|()| fs::copy(file, target)).unwrap();
    }
    to
}

#[test]
fn runs_are_listed_with_their_endings_and_can_be_named() {
    let game = fake();
    game.clone().unset("SPVGUARD_DUMP_DIR").spvguard("runs").expect(0, &["0 runs"]);
    let name = play(&game, &[invalid(1), valid(1)]);
    let playing = game.start(|| {
        let gpu = Gpu::plain();
        gpu.module(&valid(1)).unwrap();
        wait_for("the word", || Path::new("die").exists().then(|| std::process::abort()))
    });
    wait_for("the game", || game.spvguard("runs").stdout.contains("  running").then_some(()));
    game.spvguard(&format!(
        "clean --yes --keep 0 runs/{}",
        names(&game.path("runs")).into_iter().find(|it| *it != name).unwrap()
    ))
    .expect(0, &["no run to remove"]);
    game.write("die", "");
    playing.wait();
    game.spvguard("runs")
        .expect(0, &[&name, "  done  ", "2 modules, 0 stages, 1 offender", "  died", "2 runs"]);
    let listed: Value = serde_json::from_str(&game.spvguard("runs --format json").stdout).unwrap();
    assert_eq!(listed.as_array().unwrap().iter().filter(|it| it["summary"]["offenders"] == 1).count(), 1);
    game.spvguard(&format!("report {name}")).expect(0, &["1 offender"]);
    game.spvguard("runs missing").expect(2, &["missing"]);
}

#[test]
fn a_diff_goes_by_kind_of_fault_between_runs_zip_files_and_folders() {
    let (game, int64) = (fake(), compute("cap Int64"));
    let old = play(&game, &[invalid(1), invalid(2), int64]);
    game.spvguard("report --zip old.zip").expect(0, &[]);
    let better = play(&game, &[invalid(2), invalid(3)]);
    game.spvguard("report --zip testers/ann/bug.zip").expect(0, &[]);
    let said = game
        .spvguard(&format!("diff {old} {better} --format json"))
        .expect(0, &["0 new, 1 fixed, 1 unchanged"]);
    let [fixed, unchanged] = &said.findings()[..] else { panic!("{said:?}") };
    let [one, two, three] = [1, 2, 3].map(|it| hash(&invalid(it)));
    assert_eq!(
        (&fixed["change"], &unchanged["shaders"]),
        (&json!("fixed"), &json!({ "new": [three], "fixed": [one], "unchanged": [two] }))
    );

    let worse = play(&game, &[invalid(4), compute("cap Float64")]);
    copy(&game.path("runs").join(worse), game.path("testers/bob"));
    game.write("testers/notes.txt", "");
    game.spvguard("diff old.zip testers")
        .expect(1, &["new: 2 runs", "new: error[", "Float64", "fixed: error[", "Int64", "in 1 run, then 2"]);
    game.spvguard("diff old.zip testers/notes.txt").expect(2, &["neither a run folder nor"]);
    game.spvguard("diff missing old.zip").expect(2, &["missing"]);
    Said::by(
        game.spvguard_command("diff")
            .args(["report-1.zip", "run-1"].map(|it| machine::root().join("tests/released").join(it))),
    )
    .expect(0, &["0 new, 0 fixed"]);
}

#[test]
fn report_names_another_run_of_the_same_launch_that_has_errors() {
    let user = Game::user().set("PATH", "/usr/bin:/bin");
    let client = machine::built().join("client");
    user.write("bad.spv", compute("cap Int64")).write("good.spv", valid(1));
    let launch = |script: &str| {
        Said::by(user.spvguard_command("run -- sh -c").arg(script).arg(&client)).expect(0, &[])
    };
    launch("\"$0\" bad.spv; sleep 1; \"$0\" good.spv");
    user.spvguard("report")
        .expect(0, &["0 offenders", "another run of the same launch has errors: spvguard report "]);
    launch("sleep 1; \"$0\" good.spv");
    assert!(!user.spvguard("report").stdout.contains("another run"));
}

#[test]
fn only_an_uneventful_run_in_the_default_folder_goes_by_itself() {
    let game = fake();
    let (plain, faulty) = (play(&game, &[valid(1)]), play(&game, &[invalid(1)]));
    let program = plain.rsplitn(3, '-').last().unwrap();
    for (folder, is_default) in [(".local/state/spvguard", true), ("elsewhere", false)] {
        let earlier = |of: &str, program: &str, day: u32| {
            copy(
                &game.path("runs").join(of),
                game.path(folder).join(format!("{program}-202001{day:02}T000000Z-1")),
            )
        };
        let changed = |day, field: &str, value| {
            let summary = earlier(&plain, program, day).join("summary.json");
            let mut fields: Value = serde_json::from_slice(&fs::read(&summary).unwrap()).unwrap();
            fields[field] = value;
            fs::write(&summary, fields.to_string()).unwrap();
        };
        earlier(&faulty, program, 1);
        changed(2, "launch", Value::Null);
        changed(3, "ended", json!("died"));
        fs::write(earlier(&plain, program, 4).join("notes.txt"), "mine").unwrap();
        earlier(&plain, "other", 5);
        (6..27).for_each(|day| _ = earlier(&plain, program, day));

        let before = names(&game.path(folder));
        play(
            &if is_default {
                game.clone().unset("SPVGUARD_DUMP_DIR")
            } else {
                game.clone().set("SPVGUARD_DUMP_DIR", folder)
            },
            &[valid(1)],
        );
        let after = names(&game.path(folder));
        let gone = Vec::from_iter(before.into_iter().filter(|it| !after.contains(it)));
        assert_eq!(
            gone,
            Vec::from_iter(
                [6, 7]
                    .into_iter()
                    .filter(|_| is_default)
                    .map(|day| format!("{program}-202001{day:02}T000000Z-1"))
            )
        );
    }
}

#[test]
fn clean_shows_asks_and_leaves_what_is_not_ours() {
    let game = fake();
    let (name, runs) = (play(&game, &[invalid(1)]), game.path("runs"));
    let [old, annotated] =
        [1, 2].map(|day| copy(&runs.join(&name), runs.join(format!("game-2020010{day}T000000Z-1"))));
    game.write("runs/holiday/photo.png", "").write("runs/game-20200102T000000Z-1/notes.txt", "mine");
    let answering = |words: &str, answer: &str| {
        let input = fs::File::open(game.write("answer", answer).path("answer")).unwrap();
        Said::by(game.spvguard_command(words).stdin(input))
    };
    answering("clean", "").expect(2, &[&name, "remove 3 runs", "--yes"]);
    answering("clean", "\n").expect(0, &["nothing was removed"]);
    assert_eq!(names(&runs).len(), 4);

    answering("clean --keep 1", " Y\r\n").expect(0, &["removed 1 run"]);
    game.spvguard("clean --older-than 30 --yes").expect(2, &["1 folder could not be removed whole"]);
    assert_eq!(
        (old.exists(), names(&annotated), runs.join(&name).exists()),
        (false, vec!["notes.txt".into()], true)
    );
    game.spvguard(&format!("clean {name} --yes")).expect(0, &["removed 1 run"]);
    assert_eq!(names(&runs), ["game-20200102T000000Z-1", "holiday"]);
}
