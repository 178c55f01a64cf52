//! Our own reader and rules take any words.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use spirv::{HEADER_WORDS, Module, Op, Outline};
use spvguard_calls::pipeline::{Context, State};
use spvguard_calls::{Route, Stage, StageKind};
use spvguard_check::stage::{first_stage, stage_of};
use spvguard_check::{Listing, rules};
use spvguard_tests::{devices, samples};

pub fn seeds() -> Vec<Vec<u8>> {
    let cases = crate::cases::all().flat_map(|case| case.twins().into_iter().next().unwrap().stages);
    cases.map(|stage| stage.code).chain([samples::tiles(), samples::endless(40)]).collect()
}

/// Small numbers make ids that exist, and so cycles and wrong types.
pub fn mutant() -> impl Strategy<Value = Vec<u32>> {
    let word = prop_oneof![4 => 0..40u32, 1 => any::<u32>(), 1 => Just(u32::MAX), 1 => (0..8u32, 0..400u32).prop_map(|it| it.0 << 16 | it.1)];
    (prop::sample::select(seeds()), vec((any::<Index>(), word), 1..6)).prop_map(|(code, changes)| {
        let mut words = spirv::words(&code);
        changes.into_iter().for_each(|(at, word)| *at.get_mut(&mut words[1..]) = word);
        words
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_word_is_accounted_for(words in mutant()) {
        let module = Module::read(&words);
        let read: usize = module.instructions.iter().map(|it| 1 + it.words.len()).sum();
        prop_assert_eq!(HEADER_WORDS + read, module.broken_at.unwrap_or(words.len()));
        for instruction in &module.instructions {
            prop_assert_eq!(instruction.operands().map(|it| it.words.len()).sum::<usize>(), instruction.words.len());
        }
    }

    #[test]
    fn every_finding_points_into_the_listing(words in mutant()) {
        static DEVICE: std::sync::LazyLock<spvguard_calls::Device> = std::sync::LazyLock::new(devices::generous);
        let module = Module::read(&words);
        prop_assert_eq!(module.is_whole(), spirv::is_whole(&words));
        let first = module.entry_points().next().map(|it| stage_of(it.model));
        prop_assert!(first.is_none() || first == first_stage(&words));
        let declared = module.entry_points().filter(|it| module.all(Op::Function).all(|function| it.declaration.index < function.index));
        prop_assert_eq!(Outline::of(&words).entry_points, Vec::from_iter(declared.map(|it| (it.model, it.name))));
let kind = first.unwrap_or(StageKind::COMPUTE);
        let stage = Stage { kind, entry: Some("main".into()), ..Stage::default() };
        let state = State { attributes: Some(Vec::new()), topology: Some(0), stream: Some(1), ..State::default() };
        let context = Context { stages: kind.0, previous: Some(stage.clone().into()), layout: Some(Default::default()), state, ..Context::default() };
        let findings = [rules::check_module(&module, 4 * words.len(), None, Route::Alone, &DEVICE), rules::check_stage(&module, &stage, Route::Compute, &DEVICE), rules::check_in_pipeline(&module, &stage, &module, &context, Route::Graphics, &DEVICE)];
        let listing = Listing::plain(&module);
        for place in findings.concat().iter().flat_map(|it| &it.places) {
            let op = format!("Op{}", module.instructions[place.instruction].op);
            prop_assert!(listing.instruction(place.instruction).is_some_and(|it| it.1.contains(&op)));
        }
    }
}
