//! Each case with faulty and with correct data, as glslang writes it and as an optimizer leaves it.

use std::collections::BTreeMap;

use spvguard_tests::running::CaseFile;
use spvguard_tests::shell::Said;

use crate::cases::{self, Case};
use crate::prelude::*;

/// Gives the run, and a hash of each program's results.
fn play(game: &Game, setup: &Setup, programs: &[Program], data: Data) -> (Run, Vec<String>) {
    let run = game.play(|| {
        let runner = Runner::new(setup);
        let results = programs.iter().map(|it| hash(&spirv::bytes(&runner.run(it, data).words)) + "\n");
        fs::write("results", results.collect::<String>()).unwrap();
    });
    let results = fs::read_to_string(run.home().join("results")).unwrap().lines().map(String::from).collect();
    (run, results)
}

/// With phis in the place of variables, and with calls inlined, as DXC writes its code.
pub fn optimized(program: &Program) -> Option<Program> {
    let (user, mut optimized) = (Game::user(), program.clone());
    user.write("in.spv", program.code());
    Said::by(user.command(machine::program("spirv-opt")?).args(["-O", "in.spv", "-o", "out.spv"]))
        .expect(0, &[]);
    optimized.stages[0].1 = fs::read(user.path("out.spv")).unwrap();
    Some(optimized)
}

fn check(kinds: &str, all: &[Case]) -> Option<()> {
    let (mut by_needs, mut failures) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    all.iter().for_each(|it| by_needs.entry(it.needs).or_default().push(it));
    for (needs, cases) in by_needs {
        let (setup, plain) =
            (machine::on_lavapipe(&format!("1.3 {needs}"))?, cases.iter().map(|it| it.program()));
        let mut programs = plain.collect::<Option<Vec<_>>>()?;
        // An optimizer may make up any value for what is not written.
        if kinds != "uninitialized" {
            programs.extend(programs.iter().map(optimized).collect::<Option<Vec<_>>>()?);
        }
        let (_, bare) = play(&Game::new().without_layer(), &setup, &programs, push(0));
        let (correct, results) = play(&sanitizing("all")?, &setup, &programs, push(0));
        assert!(correct.findings().is_empty(), "{}", correct.stderr());
        assert_eq!(results, bare);
        assert_eq!(sanitized_stages(&correct), programs.iter().map(|it| it.stages.len() as u64).sum::<u64>());

        let (faulty, _) = play(&sanitizing(kinds)?, &setup, &programs, push(1));
        for (rank, (case, program)) in cases.iter().cycle().zip(&programs).enumerate() {
            let (findings, is_plain) = (faulty.findings_of(program.code()), rank < cases.len());
            let is_right = |finding: &Value, (id, words): (&str, &str)| {
                // The optimizer drops names and some lines.
                let is_described = finding["message"].as_str().unwrap().contains(words)
                    && line_of(finding).ends_with("// here");
                short_id(finding["id"].as_str().unwrap()) == id && (is_described || !is_plain)
            };
            let is_expected = match case.expected {
                Some(expected) => !findings.is_empty() && findings.iter().all(|it| is_right(it, expected)),
                None => findings.is_empty(),
            };
            let shown = findings.iter().map(|it| format!("\n  {} at {}", it["message"], line_of(it)));
            failures.extend(
                (!is_expected)
                    .then(|| format!("{} (plain: {is_plain}):{}", case.source, shown.collect::<String>())),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    Some(())
}

#[test]
fn bounds() {
    check("bounds", cases::BOUNDS);
}

#[test]
fn loops() {
    check("loops", cases::LOOPS);
}

#[test]
fn math() {
    check("math", cases::MATH);
}

#[test]
fn uninitialized() {
    check("uninitialized", cases::UNINITIALIZED);
}

#[test]
fn uniformity() {
    check("uniformity", cases::UNIFORMITY);
}

#[test]
fn races() {
    check("races", cases::RACES);
}

#[test]
fn addresses() {
    check("addresses", cases::ADDRESSES);
}

#[test]
fn every_stage() {
    check("all", cases::STAGES);
}

#[test]
fn every_rule_has_a_case() {
    let all = cases::ALL.concat();
    let ids = spvguard_check::rules::catalogue::RUNNING.iter().flat_map(|it| it.full_ids());
    let untested = ids.filter(|id| all.iter().all(|it| it.expected.is_none_or(|it| it.0 != short_id(id))));
    assert_eq!(Vec::from_iter(untested), [""; 0]);
}

#[test]
fn the_cases_from_public_reports() {
    let Some((folder, game)) = machine::material("reports").zip(sanitizing("all")) else { return };
    let files = ["running", "bound"].map(|it| machine::files_in(&folder.join(it))).concat();
    assert!(!files.is_empty());
    for file in files {
        let Some(case) = CaseFile::read(&file) else { return };
        let play =
            |game: &Game, data| play(game, &case.setup, std::slice::from_ref(&case.program), case.data(data));
        let ((correct, results), (_, bare)) =
            (play(&game, "correct"), play(&Game::new().without_layer(), "correct"));
        assert_eq!((correct.findings(), results), (Vec::new(), bare), "{file:?}");
        let (faulty, _) = play(&game, "faulty");
        let findings = faulty.findings();
        assert!(
            !findings.is_empty() && findings.iter().all(|it| line_of(it).ends_with("// here")),
            "{file:?}: {}",
            faulty.stderr()
        );
    }
}
