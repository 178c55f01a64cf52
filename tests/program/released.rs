//! What each release wrote still opens. `tests/released` has a sample of each format, made with the demo.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::prelude::*;

fn sample(name: &str) -> PathBuf {
    machine::root().join("tests/released").join(name)
}

#[test]
fn a_run_folder_and_a_zip_file_are_shown_checked_again_and_serve_as_baselines() {
    let user = Game::user();
    for run in ["run-1", "report-1.zip", "run-1-with-calls", "report-1-with-calls.zip"].map(sample) {
        let spvguard = |words: &str| Said::by(user.spvguard_command(words).arg(&run));
        spvguard("report --html page.html").expect(0, &["4 modules, 2 stages, 3 offenders"]);
        let mut ids = spvguard("check --format json").expect(1, &["llvmpipe"]).ids();
        ids.sort();
        assert_eq!(ids, ["06530", "08737", "08740"]);
        for baseline in
            ["run-1", "report-1.zip", "run-1/findings.jsonl", "run-1-with-calls", "report-1-with-calls.zip"]
                .map(sample)
        {
            Said::by(user.spvguard_command("check --baseline").arg(baseline).arg(&run))
                .expect(0, &["3 in the baseline"]);
        }
    }
}

#[test]
fn a_run_folder_without_a_list_of_its_files_is_sent_and_removed_but_for_what_was_edited() {
    for name in ["run-1", "run-1-with-calls"] {
        let user = Game::user();
        for file in machine::files_in(&sample(name)) {
            user.write(
                &format!("run/{}", file.strip_prefix(sample(name)).unwrap().display()),
                fs::read(&file).unwrap(),
            );
        }
        let (dumps, later) =
            (machine::files_in(&user.path("run/shaders")), SystemTime::now() + Duration::from_secs(60));
        // The summary is a run's last file, however long the copy took.
        let touch = |file: &PathBuf, time| fs::File::open(file).and_then(|it| it.set_modified(time)).unwrap();
        touch(&user.path("run/summary.json"), SystemTime::now());
        user.spvguard("report run --zip bug.zip").expect(0, &[]);
        let zip = zip::ZipArchive::new(fs::File::open(user.path("bug.zip")).unwrap()).unwrap();
        assert_eq!(zip.len(), machine::files_in(&sample(name)).len() + 1);

        touch(&dumps[1], later);
        user.spvguard("clean run --yes").expect(2, &[]);
        assert_eq!(machine::files_in(&user.path("run")), dumps[1..2]);
    }
}

#[test]
fn an_installation_is_upgraded_and_removed() {
    for name in ["installed-1.json", "installed-2.json"] {
        let user = Game::user();
        let receipt = fs::read_to_string(sample(name)).unwrap();
        let receipt = receipt.replace("/prefix", user.path("prefix").to_str().unwrap());
        user.write("prefix/share/spvguard/installed.json", receipt)
            .write("prefix/lib/i386-linux-gnu/libVkLayer_spvguard.so", "");
        user.spvguard("install --prefix prefix").expect(0, &[]);
        user.spvguard("uninstall --prefix prefix").expect(0, &[]);
        assert!(!user.path("prefix").exists(), "{name}");
    }
}
