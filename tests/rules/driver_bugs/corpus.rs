//! Driver bugs and their workarounds on real modules.

use std::collections::BTreeMap;
use std::fs;

use spvguard_tests::machine;

use super::*;

fn corpus() -> Option<Vec<Vec<u32>>> {
    let files = machine::files_in(&machine::material("corpus")?).into_iter();
    let modules = files.filter(|it| it.extension().is_some_and(|it| it == "spv"));
    Some(modules.map(|it| spirv::words(&fs::read(it).unwrap())).collect())
}

#[test]
fn on_each_built_in_target_driver_bugs_warn_of_at_most_3_percent() {
    let Some(corpus) = corpus() else { return };
    let (mut warned_in_all, mut noisy) = (0, Vec::new());
    for target in targets::built_in() {
        let device = Device { is_target: true, ..target.device() };
        if Driver::of(&device).is_none() {
            continue;
        }
        let (mut warned, mut by_id) = (0, BTreeMap::<_, usize>::new());
        for findings in corpus.iter().map(|it| at_creation(it, &device)).filter(|it| !it.is_empty()) {
            warned += 1;
            findings.into_iter().for_each(|it| *by_id.entry(it.id).or_default() += 1);
        }
        println!("{}: {warned} of {} {by_id:?}", target.name, corpus.len());
        noisy.extend((100 * warned > 3 * corpus.len()).then_some(target.name));
        warned_in_all += warned;
    }
    assert!(noisy.is_empty() && warned_in_all > 0, "{noisy:?}");
}

#[test]
fn workarounds_keep_the_corpus_valid_and_take_their_patterns_out() {
    let Some(corpus) = corpus() else { return };
    let bugs = Vec::from_iter(driver_bugs::all().filter(|it| it.has_pass));
    let names = Vec::from_iter(bugs.iter().map(|it| it.name.to_owned()));
    let shown_by = |words: &[u32]| {
        let module = Module::read(words);
        Vec::from_iter(bugs.iter().filter(|it| it.places(&module).next().is_some()).map(|it| it.name))
    };
    let (mut cured, mut valid) = (BTreeMap::<_, usize>::new(), 0);
    for words in corpus.iter().filter(|it| spirv::is_whole(it) && complaint(it).is_none()) {
        let (shown, rewritten) = (shown_by(words), workarounds::apply(words, &names));
        assert_eq!(rewritten == *words, shown.is_empty(), "{shown:?}");
        if !shown.is_empty() {
            assert_eq!((complaint(&rewritten), shown_by(&rewritten)), (None, Vec::new()), "{shown:?}");
        }
        shown.into_iter().for_each(|name| *cured.entry(name).or_default() += 1);
        valid += 1;
    }
    println!("of {valid} valid modules: {cured:?}");
    assert!(valid > 1400 && cured.len() >= 5);
}
