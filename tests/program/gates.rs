//! Nothing passes that was not checked, and nothing in a checkout can weaken its own check.

use spvguard_tests::containers::Fossilize;
use spvguard_tests::devices::{changed, generous};
use spvguard_tests::gpu::{Setup, Stage};

use crate::prelude::*;

#[test]
fn what_is_unchecked_exits_with_2_unless_it_is_allowed_or_an_error_is_certain() {
    let (user, mut archive) = (Game::user(), Fossilize::default());
    archive.module(1, &valid(1)).add(
        "computePipelines",
        2,
        json!({ "stage": Fossilize::stage(0x20, 9, &[]) }),
    );
    user.write("new.spv", from_the_future()).write("unread.foz", archive.0).write("bad.spv", invalid(1));
    for input in ["new.spv", "unread.foz"] {
        user.spvguard(&format!("check {input}")).expect(2, &["--allow-unchecked"]);
        user.spvguard(&format!("check {input} --format sarif"))
            .expect(2, &["\"executionSuccessful\": false"]);
        user.spvguard(&format!("check {input} --allow-unchecked")).expect(0, &[]);
        user.spvguard(&format!("check {input} bad.spv")).expect(1, &[]);
    }
    user.write("known", user.spvguard("check new.spv --format json").stdout);
    user.spvguard("check new.spv --baseline known").expect(2, &["newer-than-validator"]);
    user.spvguard("check new.spv missing --allow-unchecked").expect(2, &[]);
}

#[test]
fn warnings_fail_where_that_is_asked_for() {
    let user = Game::user();
    let check = |words: &str| user.spvguard(&format!("check a.spv --targets amd-rx-5700 {words}"));
    user.write("a.spv", samples::with_shared("GLCompute", 10_000));
    user.write("known", check("--fail-on error --format json").expect(0, &[]).stdout);
    check("--fail-on Warning --format junit").expect(1, &["failures=\"1\""]);
    check("--fail-on warning --baseline known").expect(0, &[]);
}

#[test]
fn a_run_is_checked_against_the_devices_that_it_was_made_on() {
    let game = Game::new().on_fake(&changed(generous(), "maxComputeSharedMemorySize=16384"));
    let (wide, large) = (compute("cap Int64"), samples::with_shared("GLCompute", 5000));
    let run = game.set("SPVGUARD_DUMP", "all").play(|| {
        let [plain, with_wide] = ["", "shaderInt64"].map(|it| Setup::new(it).create());
        plain.compile(&large).unwrap();
        with_wide.compute(&Stage::compute(with_wide.module(&wide).unwrap())).unwrap();
    });
    run.game.spvguard("report --zip bug.zip").expect(0, &[]);
    for input in ["runs", "bug.zip"] {
        let said = run
            .game
            .spvguard(&format!("check {input} --format json"))
            .expect(1, &["against Generous GPU", "16,384"]);
        assert_eq!(said.ids(), ["06530"]);
    }
    run.game.spvguard("check bug.zip --max-shared 20000").expect(0, &[]);
    run.game.spvguard("check bug.zip --device amd-rx-5700").expect(0, &[]);
    // Other input beside it keeps the default device.
    let other = samples::with_shared("GLCompute", 5001);
    let said = run.game.write("other.spv", other).spvguard("check other.spv bug.zip --format json");
    assert_eq!(said.expect(1, &["the default device"]).ids(), ["06530"]);
}

#[test]
fn a_settings_file_in_the_working_folder_is_passed_over() {
    let user = Game::user();
    let program = user.script("theirs", "touch \"$0.ran\"");
    let settings =
        format!("spvguard_validation.ignore = 08737\nspvguard_validation.validator = {}", program.display());
    user.write("vk_layer_settings.txt", settings).write("a.spv", invalid(1));
    user.spvguard("check a.spv --out out")
        .expect(1, &["vk_layer_settings.txt in the working folder is passed over"]);
    // Finishing a journal would run the validator too.
    for file in machine::files_in(&machine::root().join("tests/journals/1")) {
        fs::copy(&file, user.path(&format!("unfinished/journal/{}", file.file_name().unwrap().display())))
            .unwrap();
    }
    user.spvguard("report unfinished").expect(0, &["died"]);
    assert!(!user.path("theirs.ran").exists());

    let said = user.clone().set("VK_LAYER_SETTINGS_PATH", ".").spvguard("check a.spv").expect(0, &[]);
    assert!(user.path("theirs.ran").exists() && !said.stderr.contains("passed over"));
}
