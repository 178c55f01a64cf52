//! What the first release wrote still opens. `tests/released` has a sample of each format, made with the demo.

use std::path::PathBuf;

use crate::prelude::*;

fn sample(name: &str) -> PathBuf {
    machine::root().join("tests/released").join(name)
}

#[test]
fn a_run_folder_and_a_zip_file_are_shown_checked_again_and_serve_as_baselines() {
    let user = Game::user();
    for run in ["run-1", "report-1.zip"].map(sample) {
        let spvguard = |words: &str| Said::by(user.spvguard_command(words).arg(&run));
        spvguard("report --html page.html").expect(0, &["4 modules, 2 stages, 3 offenders"]);
        let mut ids = spvguard("check --format json").expect(1, &["llvmpipe"]).ids();
        ids.sort();
        assert_eq!(ids, ["06530", "08737", "08740"]);
        for baseline in ["run-1", "report-1.zip", "run-1/findings.jsonl"].map(sample) {
            Said::by(user.spvguard_command("check --baseline").arg(baseline).arg(&run))
                .expect(0, &["3 in the baseline"]);
        }
    }
}

#[test]
fn an_installation_is_upgraded_and_removed() {
    let user = Game::user();
    let receipt = fs::read_to_string(sample("installed-1.json")).unwrap();
    let receipt = receipt.replace("/prefix", user.path("prefix").to_str().unwrap());
    user.write("prefix/share/spvguard/installed.json", receipt)
        .write("prefix/lib/i386-linux-gnu/libVkLayer_spvguard.so", "");
    user.spvguard("install --prefix prefix").expect(0, &[]);
    user.spvguard("uninstall --prefix prefix").expect(0, &[]);
    assert!(!user.path("prefix").exists());
}
