//! Findings that are known already.

use spvguard_tests::gpu::{Gpu, Setup, Stage};

use crate::ci::project;
use crate::prelude::*;

#[test]
fn only_findings_that_the_baseline_lacks_fail() {
    let user = project();
    let known = user.spvguard("check s --format json --out earlier").stdout;
    user.write("known", format!("\u{feff}\r\n{}\r\n", known.replace('\n', "\r\n")));
    user.spvguard("check s --baseline earlier").expect(0, &["0 new errors", "2 in the baseline"]);
    // One is compiled anew with the same fault, and one is moved.
    fs::rename(user.path("s/pak"), user.path("s/moved")).unwrap();
    user.write("s/bad <é>.spv", invalid(2)).spvguard("check s --baseline known").expect(0, &[]);

    let said = user
        .write("s/good.spv", invalid(3))
        .spvguard("check s --baseline known")
        .expect(1, &["1 new error", "in s/good.spv"]);
    assert!(!said.stdout.contains("bad"));
    user.spvguard("check s --baseline known --format sarif")
        .expect(1, &["\"baselineState\": \"new\"", "\"unchanged\""]);
    user.spvguard("check s --baseline known --format junit").expect(1, &["failures=\"1\""]);
    user.write("empty", "").spvguard("check s --baseline empty").expect(1, &["3 new errors"]);
    user.spvguard("check s --baseline none").expect(2, &["--format json"]);
    user.write("wide", b"{\0").spvguard("check s --baseline wide").expect(2, &["UTF-16"]);
}

#[test]
fn a_baseline_and_a_profile_may_be_in_utf_16() {
    let user = project();
    let known = user.spvguard("check s --format json --out earlier").stdout;
    let profile = fs::read_to_string(user.path("earlier/device.json")).unwrap();
    user.write("known", utf_16(&known)).write("gpu.json", utf_16(&profile));
    user.spvguard("check s --baseline known --device gpu.json").expect(0, &["2 in the baseline"]);
}

#[test]
fn a_baseline_holds_under_another_validator() {
    let Some(carried) = machine::carried_validator() else { return };
    // The two word the first differently, and give the second different ids.
    let misaligned = |offset| {
        compute(&format!(
            "%b = struct uint, Block, 0: Offset {offset}; %v = var Uniform b, DescriptorSet 0, Binding 0"
        ))
    };
    let stored = |number| {
        compute(&format!("%n = var Workgroup uint; OpAtomicStore %n %uint_2 %uint_258 %uint_{number}"))
    };
    let validators = ["builtin".into(), carried.join("lib/libSPIRV-Tools.so")];
    for [first, second] in [[0, 1], [1, 0]] {
        let user = Game::user().set("SPVGUARD_VALIDATOR", &validators[first]);
        user.write("s/a.spv", misaligned(1)).write("s/b.spv", stored(1)).write("s/c.spv", valid(1));
        let known = user.spvguard("check s --format json").expect(1, &[]);
        let user = user.write("known", &known.stdout).clone().set("SPVGUARD_VALIDATOR", &validators[second]);
        let now = user.spvguard("check s --baseline known --format json").expect(0, &["2 in the baseline"]);
        assert!(
            known.findings().iter().zip(now.findings()).all(|(old, new)| old["message"] != new["message"])
        );
        user.write("s/a.spv", misaligned(2)).write("s/b.spv", stored(2));
        user.spvguard("check s --baseline known").expect(0, &[]);
        user.write("s/b.spv", invalid(1)).write("s/c.spv", stored(3));
        user.spvguard("check s --baseline known").expect(1, &["2 new errors"]);
    }
}

#[test]
fn any_run_or_its_zip_file_is_a_baseline_for_another() {
    // A zip file masks this path, which changes the code's hash.
    let with_home =
        compute("%f = OpString \"/home/tester/a.comp\"; %v = var Function uint; OpStore %v %true");
    let game = Game::new().mode("refuse");
    let play = |rows: &[u32], extra: &[Vec<u8>]| {
        let run = game.play(|| {
            let gpu = Gpu::plain();
            extra.iter().chain([&with_home]).for_each(|code| _ = gpu.module(code));
            let tiles = gpu.module(&samples::tiles()).unwrap();
            rows.iter().for_each(|rows| _ = gpu.compute(&Stage::compute(tiles).values(&[*rows, 32])));
        });
        run.folder().strip_prefix(game.home()).unwrap().display().to_string()
    };
    let [first, alike, worse] = [play(&[128], &[]), play(&[129], &[]), play(&[128, 130], &[invalid(1)])];
    game.spvguard(&format!("report {first} --zip first.zip")).expect(0, &[]);
    for baseline in [&first, "first.zip"] {
        for input in [&first, "first.zip", &alike] {
            game.spvguard(&format!("check {input} --baseline {baseline}")).expect(0, &["2 in the baseline"]);
        }
        game.spvguard(&format!("check {worse} --baseline {baseline}")).expect(1, &["2 new errors"]);
    }
}

#[test]
fn a_games_shader_is_known_by_its_name_once_its_code_has_changed() {
    let game = Game::new();
    let play = |number, name| {
        let run = game.play(|| {
            let gpu = Setup::new("VK_EXT_debug_utils").create();
            gpu.name(gpu.module(&invalid(number)).unwrap(), name);
        });
        run.folder().strip_prefix(game.home()).unwrap().display().to_string()
    };
    let [first, rebuilt, other] = [play(1, "blur"), play(2, "blur"), play(3, "bloom")];
    game.spvguard(&format!("check {rebuilt} --baseline {first}")).expect(0, &[]);
    game.spvguard(&format!("check {other} --baseline {first}")).expect(1, &[]);
}
