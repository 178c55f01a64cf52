//! The name of a run folder, and how to tell one.

use std::path::{Path, PathBuf};
use std::process;

use jiff::{SignedDuration, Timestamp};
use spvguard_calls::Program;
use spvguard_os as os;

pub use spvguard_calls::text::LOG;
pub const TIME_FORMAT: &str = "%Y%m%dT%H%M%SZ";
const LONGEST_NAME: usize = 48;

/// This process, and a run folder for it that does not exist yet.
pub fn new_run(dump_dir: &Path) -> (Program, PathBuf) {
    let name = os::program_name().unwrap_or("program".into());
    let pid = process::id();
    let folder_at =
        |time: Timestamp| dump_dir.join(format!("{}-{}-{pid}", file_safe(&name), time.strftime(TIME_FORMAT)));
    // A program that replaces itself keeps its pid, and may start a second run within the second.
    let mut time = Timestamp::now();
    while folder_at(time).exists() {
        time += SignedDuration::from_secs(1);
    }
    let folder = folder_at(time);
    (Program { name, pid, started: format!("{time:.0}") }, folder)
}

#[cfg(feature = "checker")]
pub fn is_run_folder(path: &Path) -> bool {
    use spvguard_report::layout::{FINDINGS, SUMMARY};
    let has = |name| path.join(name).exists();
    spvguard_report::OwnFiles::is_listed_in(path)
        || has(SUMMARY) && has(FINDINGS)
        || spvguard_journal::JournalPaths::of(path).is_begun()
}

fn file_safe(name: &str) -> String {
    let letters = name.trim_start_matches(['.', '-']).chars().take(LONGEST_NAME);
    letters
        .map(|letter| if letter.is_alphanumeric() || "-_.".contains(letter) { letter } else { '_' })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_neither_hidden_nor_an_option_nor_a_command() {
        assert_eq!(file_safe(".-rf é$(x)\n.exe"), "rf_é__x__.exe");
    }

    #[test]
    fn a_second_run_gets_another_folder() {
        let dump_dir = tempfile::tempdir().unwrap();
        let first = new_run(dump_dir.path()).1;
        std::fs::create_dir(&first).unwrap();
        assert_ne!(new_run(dump_dir.path()).1, first);
    }
}
