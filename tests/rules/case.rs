//! The files in `cases`, and the test that plays them.
//!
//! A case is `ids: statements`, and goes on over indented lines. Its text has two readings, by
//! `{faulty|correct}`: the first must give exactly those ids, and the second nothing. `let NAME = text`
//! defines `$NAME`. Statements are assembly, or start with `@` and set the scene; see `scene.rs`.

use std::collections::BTreeSet;
use std::fs;

use spvguard_tests::assembly::twins;
use spvguard_tests::game::Game;
use spvguard_tests::run::{Run, short_id};
use spvguard_tests::{devices, machine};

use crate::scene::Scene;

pub struct Case {
    pub ids: BTreeSet<String>,
    pub text: String,
    pub faulty: Scene,
    pub correct: Scene,
}

pub fn all() -> Vec<Case> {
    let files = machine::files_in(&machine::root().join("tests/rules/cases"));
    files.iter().flat_map(|file| parse(&fs::read_to_string(file).unwrap())).collect()
}

pub fn parse(file: &str) -> Vec<Case> {
    let (mut definitions, mut cases) = (Vec::new(), Vec::new());
    for line in file.replace("\n ", "; ").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let line = definitions
            .iter()
            .rev()
            .fold(line.to_owned(), |line, (name, text): &(String, String)| line.replace(name, text));
        if let Some((name, text)) = line.strip_prefix("let ").and_then(|it| it.split_once(" = ")) {
            definitions.push((format!("${name}"), text.into()));
        } else {
            let (ids, text) = line.split_once(": ").unwrap();
            let [faulty, correct] = twins(text).map(|text| Scene::parse(&text));
            cases.push(Case {
                ids: ids.split(' ').map(String::from).collect(),
                text: text.into(),
                faulty,
                correct,
            });
        }
    }
    cases
}

/// The full ids, but for what only a newer validator could judge.
pub fn ids_in(run: &Run) -> BTreeSet<String> {
    let findings = if run.folders.is_empty() { Vec::new() } else { run.findings() };
    findings
        .iter()
        .map(|it| it["id"].as_str().unwrap().to_owned())
        .filter(|id| id != "SPVGUARD-newer-than-validator")
        .collect()
}

/// Runs `test` for each item on two threads, and gathers what it returns.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], test: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let halves = items
            .chunks(items.len().div_ceil(2))
            .map(|half| scope.spawn(|| half.iter().map(&test).collect::<Vec<_>>()));
        halves.collect::<Vec<_>>().into_iter().flat_map(|half| half.join().unwrap()).collect()
    })
}

#[test]
fn each_rule_has_a_case_that_trips_it_and_a_twin_that_passes() {
    let generous = devices::generous();
    let outcomes = in_parallel(&all(), |case| {
        let [faulty, correct] = [&case.faulty, &case.correct].map(|scene| {
            let device = devices::changed(generous.clone(), &scene.words("device").join(" "));
            Game::new().on_fake(&device).play(|| scene.play(spvguard_tests::gpu::Setup::of(&device)))
        });
        let (found, unexpected) = (ids_in(&faulty), ids_in(&correct));
        let is_right =
            found.iter().map(|id| short_id(id)).collect::<BTreeSet<_>>() == case.ids && unexpected.is_empty();
        let told = || {
            format!(
                "{:?}: {}\nfaulty: {}correct: {}",
                case.ids,
                case.text,
                faulty.text("summary.txt"),
                correct.text("summary.txt")
            )
        };
        (found, (!is_right).then(told))
    });
    let failures: Vec<_> = outcomes.iter().filter_map(|it| it.1.as_deref()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));

    let tripped: BTreeSet<_> = outcomes.into_iter().flat_map(|it| it.0).collect();
    let rules = spvguard_check::rules::catalogue::TOPICS.iter().flat_map(|topic| topic.1);
    let untested: Vec<_> = rules
        .filter(|rule| !rule.full_ids().any(|id| tripped.contains(&id)))
        .map(|rule| rule.ids[0])
        .collect();
    assert!(untested.is_empty(), "no case trips {untested:?}");
}
