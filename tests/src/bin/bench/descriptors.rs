//! What the check of descriptors adds to the recording of a draw.

use std::fs;
use std::path::Path;

use spvguard_tests::game::Game;
use spvguard_tests::run::peak_mib;
use spvguard_tests::running::{CaseFile, Runner};

use crate::{Contender, median};

const ROUNDS: usize = 5;

const CONTENDERS: [Contender; 3] = [
    ("no layer", || Game::new().without_layer()),
    ("Khronos, lean", || Game::new().with_lean_khronos_layer()),
    ("`descriptors`", || Game::new().set("SPVGUARD_SANITIZE", "descriptors")),
];

/// `file` is a shader whose comments give its data.
pub fn compare(file: &Path) {
    let case = CaseFile::read(file).expect("glslang is installed");
    println!("| | {} | ours / lean |\n|{}", CONTENDERS.map(|it| it.0).join(" | "), " --- |".repeat(5));
    let row = |title: &str, rounds, measure: &dyn Fn(&Runner) -> f64| {
        let play = |(_, game): Contender| {
            let run = game().play(|| {
                let runner = Runner::new(&case.setup);
                crate::assert_layer_is_loaded();
                fs::write("figure", measure(&runner).to_string()).unwrap();
            });
            fs::read_to_string(run.home().join("figure")).unwrap().parse().unwrap()
        };
        let rounds: Vec<[f64; 3]> = (0..rounds).map(|_| CONTENDERS.map(play)).collect();
        let [bare, lean, ours] = [0, 1, 2].map(|at| median(rounds.iter().map(|it| it[at]).collect()));
        println!(
            "| {title} | {bare:.0} | {:+.0} | {:+.0} | {:.2} |",
            lean - bare,
            ours - bare,
            (ours - bare) / (lean - bare)
        );
    };
    let data = case.data("correct");
    for (title, threads, writes_sets) in [
        ("a draw (ns)", 1, false),
        ("a draw, on 8 threads (ns)", 8, false),
        ("a draw with a new set (ns)", 1, true),
    ] {
        row(title, ROUNDS, &|runner| {
            let frames = runner.record(&case.program, data, threads, writes_sets);
            median(frames.iter().map(|it| it.as_secs_f64() * 1e9 / f64::from(data.calls)).collect())
        });
    }
    row("100,000 descriptors, 8 to a set (MiB)", 1, &|runner| {
        let peak = || peak_mib(std::process::id().cast_signed()).unwrap();
        let before = peak();
        runner.fill_sets(12_500);
        peak() - before
    });
    println!();
}
