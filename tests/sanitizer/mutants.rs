//! Valid modules that no generator would write stay valid. `SPVGUARD_TEST_ROUNDS` makes a longer search of it.

use spirv::Module;
use spvguard_calls::Device;
use spvguard_check::Listing;
use spvguard_check::validator::{Library, Options};
use spvguard_tests::mutants::mutant;
use spvguard_tests::running::sanitized;

use crate::cases;
use crate::prelude::*;
use crate::twins::optimized;

#[test]
fn every_valid_mutant_stays_valid() {
    let programs = cases::ALL.concat().into_iter().step_by(3).map(|it| it.program());
    let Some(programs) = programs.collect::<Option<Vec<_>>>().filter(|_| machine::current_stack().is_some())
    else {
        return;
    };
    let mut seeds = Vec::from_iter(
        programs.iter().filter_map(optimized).chain(programs.clone()).map(|it| it.code().to_vec()),
    );
    let corpus = machine::material("corpus").map(|it| machine::files_in(&it)).unwrap_or_default();
    seeds.extend(corpus.iter().step_by(7).flat_map(fs::read).filter(|it| it.len() < 8000));

    let (device, mut lax) = (Device::boundless(), machine::offered_by_lavapipe().clone());
    lax.features.clear();
    let options = Options::for_device(&device);
    let complaint =
        |words: &[u32]| Library::built_in().validate(words, &options).unwrap().complaint.map(|it| it.text);
    let rounds: u64 = std::env::var("SPVGUARD_TEST_ROUNDS").map_or(1, |it| it.parse().unwrap());
    let (mut tried, mut failures) = (0, Vec::new());
    for (round, seed) in (1..=rounds).flat_map(|round| seeds.iter().map(move |it| (round, spirv::words(it))))
    {
        let (mut state, mut words) = (round << 32 | seed.len() as u64, seed);
        for _ in 0..if spirv::is_whole(&words) && complaint(&words).is_none() { 20 } else { 0 } {
            let changed = mutant(&words, &mut state);
            if changed == words || complaint(&changed).is_some() {
                continue;
            }
            (words, tried) = (changed, tried + 1);
            let Ok(result) = sanitized(&words, &lax, "all") else { continue };
            if let Some(why) = complaint(&result.words) {
                failures.push((words.len(), why, Listing::plain(&Module::read(&words)).text().to_owned()));
                break;
            }
        }
    }
    failures.sort();
    println!("{tried} valid mutants were sanitized");
    assert!(
        tried > 500 && failures.is_empty(),
        "{} of {tried} failed; the smallest: {:?}",
        failures.len(),
        failures.first()
    );
}
