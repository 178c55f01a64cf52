//! Our own listing of a common module is the one that SPIRV-Tools gives.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spvguard_check::Listing;
use spvguard_check::spirv::{self, MAGIC, Module, Op};
use spvguard_check::validator::Library;
use spvguard_tests::machine;

use crate::reader::{mutant, seeds};

/// Gives whether both have a listing.
fn compare(words: &[u32]) -> bool {
    let Some(ours) = Listing::of_common(&Module::read(words)) else { return false };
    let Some(theirs) = Library::built_in().disassemble(words) else { return false };
    // Our list of tools is the newer one.
    let lines =
        ours.text().lines().zip(theirs.lines()).filter(|it| !it.1.starts_with("; Generator: Unknown"));
    lines.for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.text().lines().count(), theirs.lines().count());
    true
}

fn module(instructions: &[(Op, Vec<u32>)]) -> Vec<u32> {
    let encode =
        |(op, words): &(Op, Vec<u32>)| [&[(words.len() as u32 + 1) << 16 | op.0], &words[..]].concat();
    [MAGIC, 0x10000, 0, 1000, 0].into_iter().chain(instructions.iter().flat_map(encode)).collect()
}

fn name(id: u32, text: &str) -> (Op, Vec<u32>) {
    (Op::Name, [vec![id], spirv::words(format!("{text}\0\0\0\0").as_bytes())].concat())
}

#[test]
fn most_of_the_corpus_is_common() {
    let Some(corpus) = machine::material("corpus") else { return };
    let files =
        machine::files_in(&corpus).into_iter().filter(|it| it.extension().is_some_and(|it| it == "spv"));
    let compared = Vec::from_iter(files.map(|file| compare(&spirv::words(&fs::read(file).unwrap()))));
    let common = compared.iter().filter(|it| **it).count();
    assert!(100 * common > 99 * compared.len(), "{common} of {}", compared.len());
}

#[test]
fn most_cases_of_the_rules_are_common() {
    let compared = Vec::from_iter(seeds().iter().map(|code| compare(&spirv::words(code))));
    assert!(2 * compared.iter().filter(|it| **it).count() > compared.len());
}

#[test]
fn each_built_in_has_its_name() {
    let decorated = |value| module(&[(Op::Decorate, vec![1, spirv::Decoration::BuiltIn.0, value])]);
    assert!((0..7000).filter(|value| compare(&decorated(*value))).count() > 100);
}

#[test]
fn names_that_double_are_left_to_a_worker() {
    let arrays = Vec::from_iter((2..100).map(|id| (Op::TypeArray, vec![id, id - 1, id - 1])));
    assert!(compare(&module(&arrays[..5])));
    assert!(Listing::of_common(&Module::read(&module(&arrays))).is_none());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_changed_module_is_listed_alike(words in mutant()) {
        compare(&words);
    }

    #[test]
    fn equal_names_get_the_same_suffixes(names in prop::collection::vec((1..9u32, "[a\"\\\\é]?(_[01]){0,2}"), 1..12)) {
        prop_assert!(compare(&module(&Vec::from_iter(names.iter().map(|(id, text)| name(*id, text))))));
    }

    #[test]
    fn each_number_is_written_alike(bits: u64, short in -99_999..99_999, power in -12..20) {
        let round = f64::from(short) * 10f64.powi(power);
        let halves = |bits: u64| vec![bits as u32, (bits >> 32) as u32];
        let is_listed = |op, declared: &[u32], value: Vec<u32>| {
            compare(&module(&[(op, [&[1], declared].concat()), (Op::Constant, [vec![1, 2], value].concat())]))
        };
        for is_signed in [0, 1] {
            prop_assert!(is_listed(Op::TypeInt, &[32, is_signed], vec![bits as u32]));
            prop_assert!(is_listed(Op::TypeInt, &[64, is_signed], halves(bits)));
        }
        // Any bits, and those of a NaN and of a subnormal number.
        let single = bits as u32;
        for bits in [single, single | 0xff << 23, single >> 9 >> (single % 23), (round as f32).to_bits(), 1 << 31] {
            prop_assert!(is_listed(Op::TypeFloat, &[32], vec![bits]));
        }
        for bits in [bits, bits >> 12, round.to_bits(), f64::INFINITY.to_bits()] {
            prop_assert!(is_listed(Op::TypeFloat, &[64], halves(bits)));
        }
        prop_assert!(is_listed(Op::TypeFloat, &[16], vec![single & 0xffff]));
    }
}
