//! The cases and a corpus, through the Khronos layer and through ours, on lavapipe.
//! `differences.txt` must explain each id that only one of them reports, and list no other.

use std::collections::BTreeSet;
use std::fs;

use spvguard_check::rules::catalogue::{self, LEFT_OUT};
use spvguard_tests::game::Game;
use spvguard_tests::gpu::{MESSAGES, Setup};
use spvguard_tests::run::{Run, short_id};
use spvguard_tests::{devices, hash, machine};

use crate::{cases, in_parallel};

/// Each is `ours 12345` or `theirs 12345`, with where it showed.
type Differences = Vec<(String, String)>;

fn ids_in(run: &Run) -> BTreeSet<String> {
    let findings = if run.folders.is_empty() { Vec::new() } else { run.findings() };
    findings.iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect()
}

fn khronos() -> Game {
    Game::new().with_khronos_layer().set("VK_LAYER_ENABLE_MESSAGE_LIMIT", "0")
}

fn listening(mut setup: Setup) -> Setup {
    setup.names.push("VK_EXT_debug_utils".into());
    setup
}

/// Ids move between prefixes, so they are compared by number.
fn compare(ours: &BTreeSet<String>, theirs: impl Iterator<Item = String>, example: &str) -> Differences {
    let known: BTreeSet<_> = catalogue::all().flat_map(|rule| rule.full_ids()).collect();
    let is_left_out = |id: &str| LEFT_OUT.iter().any(|it| it.numbers.contains(&short_id(id).as_str()));
    let is_about_shaders =
        |id: &String| id.contains("Spirv") || known.contains(id) || is_left_out(id) || ours.contains(id);
    let theirs: BTreeSet<_> = theirs.filter(is_about_shaders).map(|id| short_id(&id)).collect();
    let ours: BTreeSet<_> = ours.iter().filter(|id| id.starts_with("VUID-")).map(|id| short_id(id)).collect();
    let side = |id| if ours.contains(id) { "ours" } else { "theirs" };
    ours.symmetric_difference(&theirs)
        .map(|id| (format!("{} {id}", side(id)), format!("{example}; ours {ours:?}, theirs {theirs:?}")))
        .collect()
}

fn assert_explained(section: &str, differences: impl IntoIterator<Item = Differences>) {
    let differences: Differences = differences.into_iter().flatten().collect();
    let file = fs::read_to_string(machine::root().join("tests/rules_in_games/differences.txt")).unwrap();
    let lines = file
        .lines()
        .skip_while(|line| *line != format!("[{section}]"))
        .skip(1)
        .take_while(|line| !line.starts_with('['));
    let entries = lines
        .filter(|line| !line.starts_with([' ', '#']))
        .filter_map(|line| line.split_once(": ")?.0.split_once(' '));
    let listed: BTreeSet<_> =
        entries.flat_map(|(side, ids)| ids.split(' ').map(move |id| format!("{side} {id}"))).collect();
    let unexplained: String = differences
        .iter()
        .filter(|it| !listed.contains(&it.0))
        .map(|(id, example)| format!("{id}: {example}\n"))
        .collect();
    let stale: Vec<_> = listed.iter().filter(|id| differences.iter().all(|it| it.0 != **id)).collect();
    assert!(
        unexplained.is_empty() && stale.is_empty(),
        "unexplained:\n{unexplained}\nno longer different: {stale:?}"
    );
}

#[test]
fn on_the_cases() {
    let Some(_) = machine::current_stack() else { return };
    let differences = in_parallel(&Vec::from_iter(cases::all()), |case| {
        let [faulty, correct] = case.twins();
        [("faulty", &faulty), ("correct", &correct)].map(|(reading, scene)| {
            // Its limits are lavapipe's own, but a case can do without its features.
            let changes =
                scene.words("device").into_iter().filter(|it| it.starts_with('-') || it.starts_with("api="));
            let setup = Setup::of(&devices::changed(
                machine::offered_by_lavapipe().clone(),
                &changes.collect::<Vec<_>>().join(" "),
            ));
            // Either layer has its say before lavapipe may crash.
            let ours = ids_in(&Game::new().mode("wait").start(|| scene.play(setup.create())).wait());
            let theirs = khronos()
                .set("MESSAGE_FILE", "messages")
                .start(|| scene.play(listening(setup).create()))
                .wait();
            let theirs = fs::read_to_string(theirs.home().join("messages")).unwrap_or_default();
            compare(&ours, theirs.lines().map(String::from), &format!("{reading} {}", case.name))
        })
    });
    assert_explained("cases", differences.into_iter().flatten());
}

#[test]
fn on_the_corpus() {
    let (Some(_), Some(corpus)) = (machine::current_stack(), machine::material("corpus")) else { return };
    let files =
        machine::files_in(&corpus).into_iter().filter(|file| file.extension().is_some_and(|it| it == "spv"));
    let modules: Vec<_> = files.map(|file| (fs::read(&file).unwrap(), file)).collect();
    let ours = Game::new().play(|| {
        let gpu = Setup::everything().create();
        modules.iter().for_each(|module| _ = gpu.module(&module.0));
    });
    let theirs = khronos().play(|| {
        let gpu = listening(Setup::everything()).create();
        let lines = modules.iter().map(|module| {
            MESSAGES.lock().unwrap().clear();
            _ = gpu.module(&module.0);
            MESSAGES.lock().unwrap().iter().map(|it| format!("{} ", it.0)).collect::<String>() + "\n"
        });
        fs::write("messages", lines.collect::<String>()).unwrap();
    });
    let (findings, messages) = (ours.findings(), fs::read_to_string(theirs.home().join("messages")).unwrap());
    let their_offenders = messages.lines().filter(|line| line.contains("VUID-")).count();
    println!(
        "offenders of {}: ours {:?}, theirs {their_offenders}",
        modules.len(),
        ours.counts(["offenders", "unchecked"])
    );
    assert!(their_offenders > 0);

    let differences = modules.iter().zip(messages.lines()).map(|((code, file), theirs)| {
        let hash = hash(code);
        let ours = findings
            .iter()
            .filter(|it| it["shader"] == hash)
            .map(|it| it["id"].as_str().unwrap().to_owned())
            .collect();
        compare(&ours, theirs.split_whitespace().map(String::from), &file.display().to_string())
    });
    assert_explained("corpus", differences);
}
