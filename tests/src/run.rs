//! What a game left behind, read as a user's script would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::game::Game;
use crate::{hash, machine};

/// The limit is only there to end a test that would hang.
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(200), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// For use inside a game.
pub fn wait_for_log(words: &str) -> String {
    wait_for(words, || fs::read_to_string("stderr").ok().filter(|log| log.contains(words)))
}

/// For use inside a game.
pub fn own_run_folder() -> PathBuf {
    let mut runs = fs::read_dir("runs").unwrap().map(|it| it.unwrap().path());
    runs.find(|it| it.to_string_lossy().ends_with(&format!("-{}", std::process::id()))).unwrap()
}

/// The processes whose standard error is this file, and that run as `spvguard checker`.
pub fn checkers(stderr: &Path) -> Vec<libc::pid_t> {
    processes_with(stderr, is_checker)
}

fn is_checker(command_line: &str) -> bool {
    command_line.contains("\0checker\0")
}

fn processes_with(stderr: &Path, is_wanted: fn(&str) -> bool) -> Vec<libc::pid_t> {
    let stderr = fs::canonicalize(stderr).unwrap();
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
    let ours = processes.filter(|it| fs::read_link(it.join("fd/2")).is_ok_and(|file| file == stderr));
    let wanted = ours.filter(|it| fs::read_to_string(it.join("cmdline")).is_ok_and(|line| is_wanted(&line)));
    wanted.filter_map(|it| it.file_name()?.to_str()?.parse().ok()).collect()
}

/// The most memory that a live process has had resident.
pub fn peak_mib(pid: libc::pid_t) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
}

pub struct Run {
    pub game: Game,
    pub status: ExitStatus,
    pub folders: Vec<PathBuf>,
}

impl Run {
    /// Waits for the checker to exit.
    pub(crate) fn new(game: Game, status: ExitStatus, earlier: &[PathBuf]) -> Self {
        // A checker that is just starting has no command line yet.
        let may_be_checker = |line: &str| line.is_empty() || is_checker(line);
        wait_for("the checker's end", || {
            processes_with(&game.path("stderr"), may_be_checker).is_empty().then_some(())
        });
        let folders = fs::read_dir(game.path("runs")).into_iter().flatten().flatten().map(|it| it.path());
        Self { folders: folders.filter(|it| !earlier.contains(it)).collect(), game, status }
    }

    pub fn home(&self) -> &Path {
        self.game.home()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home().join("stderr")).unwrap()).into()
    }

    /// How many lines of stderr have these words.
    pub fn said(&self, words: &str) -> usize {
        self.stderr().lines().filter(|line| line.contains(words)).count()
    }

    pub fn folder(&self) -> &Path {
        assert_eq!(self.folders.len(), 1, "{}", self.stderr());
        &self.folders[0]
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.folder().join(name))
            .unwrap_or_else(|error| panic!("{name}: {error}\n{}", self.stderr()))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<Value> {
        self.text(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn summary(&self) -> Value {
        self.json("summary.json")
    }

    pub fn counts<const N: usize>(&self, names: [&str; N]) -> [u64; N] {
        let summary = self.summary();
        names.map(|name| summary[name].as_u64().unwrap())
    }

    pub fn findings(&self) -> Vec<Value> {
        self.lines("findings.jsonl")
    }

    pub fn findings_of(&self, code: &[u8]) -> Vec<Value> {
        self.findings().into_iter().filter(|it| it["shader"] == hash(code)).collect()
    }

    /// The ids of a shader's findings, sorted, as `short_id` gives them.
    pub fn ids(&self, code: &[u8]) -> Vec<String> {
        let mut ids: Vec<_> =
            self.findings_of(code).iter().map(|it| short_id(it["id"].as_str().unwrap())).collect();
        ids.sort();
        ids
    }

    /// The path of a dumped shader's `spv`, `spvasm` or `txt`.
    pub fn dump(&self, code: &[u8], extension: &str) -> Option<PathBuf> {
        let is_wanted =
            |it: &PathBuf| it.to_string_lossy().contains(&hash(code)) && it.extension().unwrap() == extension;
        machine::files_in(&self.folder().join("shaders")).into_iter().find(is_wanted)
    }

    pub fn reasons(&self, code: &[u8]) -> String {
        fs::read_to_string(self.dump(code, "txt").expect("the shader is not dumped")).unwrap()
    }

    pub fn report(&self) -> Output {
        self.game.command(machine::built().join("spvguard")).arg("report").output().unwrap()
    }

    /// As the fake driver noted them.
    pub fn seen_by_driver(&self) -> Vec<String> {
        fs::read_to_string(self.home().join("seen")).unwrap_or_default().lines().map(String::from).collect()
    }
}

/// A VUID's last part, or the name of an id of our own.
pub fn short_id(id: &str) -> String {
    id.strip_prefix("SPVGUARD-").or(id.rsplit('-').next()).unwrap().into()
}
