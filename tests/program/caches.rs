//! `check` on Hookshot caches.

use spvguard_tests::containers::Hookshot;

use crate::prelude::*;

const CHECK: &str = "check game/hookshot_programs.bin --format json";

fn cache() -> Hookshot {
    let mut files = Hookshot::new(7);
    files.program(
        0xa1 << 56,
        Hookshot::MESH_AS_COMPUTE | 1,
        &[Hookshot::inline(&valid(1)), Hookshot::inline(&too_large())],
    );
    files.program(0xb2 << 56, 1, &[Hookshot::inline(&invalid(2))]);
    let stage = files.stored(&invalid(1));
    files.program(0xa3 << 56, Hookshot::MESH_AS_COMPUTE, &[stage]);
    files
}

fn user_with(files: &Hookshot) -> Game {
    Game::user()
        .write("game/hookshot_programs.bin", &files.cache)
        .write("game/spirv.pack", &files.store)
        .clone()
}

fn keys(said: Said) -> Vec<String> {
    said.findings().iter().map(|it| it["origins"][0]["key"].as_str().unwrap()[..2].into()).collect()
}

#[test]
fn one_over_the_limit_and_an_invalid_one_are_both_found_and_dumped() {
    let user = user_with(&cache());
    let said = user.spvguard(&format!("{CHECK} --out out")).expect(1, &["3 modules, 2 offenders"]);
    assert_eq!(said.ids(), ["06530", "08737"]);
    for (finding, code) in said.findings().iter().zip([too_large(), invalid(1)]) {
        assert_eq!(fs::read(user.path("out").join(finding["file"].as_str().unwrap())).unwrap(), code);
    }
    user.spvguard("check game").expect(1, &["hookshot_programs.bin, key a300000000000000", "3 modules"]);
}

#[test]
fn programs_are_chosen_by_kind_or_by_key() {
    let user = user_with(&cache());
    for (options, expected) in
        [("--all", &["a1", "b2", "a3"][..]), ("--key B2", &["b2"]), ("--key 0xa3 --key b", &["b2", "a3"])]
    {
        assert_eq!(keys(user.spvguard(&format!("{CHECK} {options}")).expect(1, &[])), expected);
    }
    user.spvguard(&format!("{CHECK} --key c")).expect(2, &["begins with c"]);
    user.spvguard(&format!("{CHECK} --key c --key b")).expect(2, &["begins with c"]);
    let mut plain = Hookshot::new(0);
    plain.program(1, 0, &[Hookshot::inline(&valid(1))]);
    user_with(&plain).spvguard(CHECK).expect(2, &["--all checks its 1 program"]);
}

#[test]
fn a_stage_that_the_store_does_not_give_keeps_the_run_from_passing() {
    let Hookshot { cache, store } = cache();
    let changed = |at: usize| [&store[..at], &[!store[at]], &store[at + 1..]].concat();
    for (store, words) in [
        (changed(8), "belongs to store 0x7"),
        (changed(16), "other hashes"),
        (store[..60].into(), "outside the store"),
    ] {
        let said = user_with(&Hookshot { cache: cache.clone(), store })
            .spvguard(CHECK)
            .expect(2, &["program a300000000000000", words]);
        assert_eq!(keys(said), ["a1"]);
    }
    let user = Game::user();
    user.write("game/hookshot_programs.bin", cache)
        .write("elsewhere/spirv.pack", store)
        .spvguard(CHECK)
        .expect(2, &["--store"]);
    assert_eq!(keys(user.spvguard(&format!("{CHECK} --store elsewhere")).expect(1, &[])), ["a1", "a3"]);
}

#[test]
fn a_record_cut_short_ends_the_file() {
    let mut files = cache();
    files.cache.truncate(files.cache.len() - 5);
    assert_eq!(keys(user_with(&files).spvguard(CHECK).expect(1, &["is cut off"])), ["a1"]);
}
