//! The user's settings. A value that makes no sense gives one complaint, and the default.

mod sources;
#[cfg(test)]
mod tests;
mod validator;

use spvguard_calls::rewrites::Rewrites;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use spvguard_calls::{Hazards, Ignore, Policy, Target};
use spvguard_check::validator::ValidatorSetting;
use spvguard_os as os;

use crate::log::{Level, LogSettings};
use sources::{Given, Sources};
use spvguard_calls::Shaders;
use spvguard_calls::sanitizer::{self, Kind};

pub use sources::FILE_NAME;

pub const NAMES: [&str; 18] = [
    "dump_dir",
    "dump",
    "mode",
    "log",
    "log_file",
    "ignore",
    "val_args",
    "cache_dir",
    "targets",
    "validator",
    "hazards",
    "replace_dir",
    "watch",
    "sanitize",
    "loop_budget",
    "rewrite",
    "only",
    "zip_dir",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Background,
    Wait,
    Refuse,
}

/// What a checker may use on this machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tools {
    pub validator: ValidatorSetting,
    pub cache_dir: Option<OsString>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub dump_dir: PathBuf,
    /// Old runs are removed by themselves only in the default folder.
    pub is_default_dump_dir: bool,
    pub replace_dir: Option<PathBuf>,
    pub zip_dir: Option<PathBuf>,
    pub watches: bool,
    /// It has only the kinds that change shaders.
    pub sanitize: sanitizer::Options,
    pub checks_descriptors: bool,
    pub rewrites: Rewrites,
    pub only: Shaders,
    pub mode: Mode,
    pub log: LogSettings,
    pub policy: Policy,
    pub tools: Tools,
    pub search_path: Vec<PathBuf>,
    /// The settings file that was read.
    pub file: Option<PathBuf>,
    pub complaints: Vec<String>,
}

impl Settings {
    /// `from_program` holds the names and values of `VK_EXT_layer_settings`.
    pub fn read(from_program: Vec<(String, String)>) -> Self {
        Self::from_sources(Sources::gather(from_program, Some(FILE_NAME.as_ref())))
    }

    /// For commands that run in other people's checkouts, where a settings file could name a program to run.
    pub fn read_without_working_folder() -> Self {
        Self::from_sources(Sources::gather(Vec::new(), None))
    }

    fn from_sources(mut sources: Sources) -> Self {
        use Level::{Debug, Error, Info, Off, Warn};
        let modes = [("background", Mode::Background), ("wait", Mode::Wait), ("refuse", Mode::Refuse)];
        let levels = [("info", Info), ("off", Off), ("error", Error), ("warn", Warn), ("debug", Debug)];

        let validator = sources.validator();
        let mut policy = Policy {
            dumps_all: sources.choice("dump", &[("offenders", false), ("all", true)]),
            ignored: sources.get("ignore").map(|it| Ignore::list(&it.text())).unwrap_or_default(),
            validator_arguments: sources.validator_arguments(&validator),
            targets: Vec::new(),
            hazards: sources.choice("hazards", &Hazards::CHOICES),
        };
        policy.add_targets(sources.targets());
        let path = |name| sources.get(name).map(|given| sources.path(&given.value));
        let dump_dir = path("dump_dir").or(sources.user_folder(os::RUNS_FOLDER));
        let caches = !sources.get("cache_dir").is_some_and(|given| given.is("off"));
        let cache_dir = path("cache_dir").or(sources.user_folder(os::CACHE_FOLDER)).filter(|_| caches);
        let (replace_dir, zip_dir) = (path("replace_dir"), path("zip_dir"));
        let log_file = path("log_file").map(OsString::from);
        let mut sanitize = sources.sanitize();
        let only = sources.get("only").map(|it| it.text()).unwrap_or_default();
        let unknown: Vec<_> = (sources.unknown_names())
            .map(|name| format!("there is no setting \"{name}\"; there are {}", NAMES.join(", ")))
            .collect();
        Self {
            is_default_dump_dir: dump_dir == sources.user_folder(os::RUNS_FOLDER),
            dump_dir: dump_dir.unwrap_or_else(|| std::env::temp_dir().join("spvguard")),
            replace_dir,
            zip_dir,
            watches: sources.choice("watch", &[("off", false), ("on", true), ("0", false), ("1", true)])
                || !sanitize.kinds.is_empty(),
            checks_descriptors: sanitize.kinds.remove(&Kind::Descriptors),
            sanitize,
            rewrites: sources.rewrites(),
            only: Shaders(
                only.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect(),
            ),
            mode: sources.choice("mode", &modes),
            log: LogSettings {
                level: sources.choice("log", &levels),
                file: log_file,
                ..LogSettings::default()
            },
            policy,
            tools: Tools { validator, cache_dir: cache_dir.map(OsString::from) },
            search_path: sources.search_path(),
            file: sources.file,
            complaints: [sources.complaints, unknown].concat(),
        }
    }
}

impl Given {
    fn text(&self) -> String {
        self.value.to_string_lossy().trim().into()
    }

    fn is(&self, word: &str) -> bool {
        self.text().eq_ignore_ascii_case(word)
    }
}

impl Sources {
    fn complain(&mut self, given: &Given, why: impl std::fmt::Display) {
        self.complaints.push(format!("{} is \"{}\": {why}", given.origin, given.text()));
    }

    /// The first of the choices is the default.
    fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> T {
        let Some(given) = self.get(name) else { return choices[0].1 };
        choices.iter().find(|choice| given.is(choice.0)).map_or_else(
            || {
                let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
                self.complain(&given, format!("the choices are {}; using {}", words.join(", "), words[0]));
                choices[0].1
            },
            |choice| choice.1,
        )
    }

    fn sanitize(&mut self) -> sanitizer::Options {
        let mut options = sanitizer::Options::default();
        if let Some(given) = self.get("sanitize") {
            for word in given.text().split([',', ':', ';']).flat_map(str::split_whitespace) {
                match Kind::named(word) {
                    Ok(kinds) => options.kinds.extend(kinds),
                    Err(why) => self.complain(&given, why),
                }
            }
        }
        if let Some(given) = self.get("loop_budget") {
            match given.text().replace([',', '_'], "").parse() {
                Ok(turns @ 1..=0x8000_0000) => options.loop_budget = turns,
                _ => self.complain(
                    &given,
                    format!("it takes a number of turns from 1 to 2147483648; using {}", options.loop_budget),
                ),
            }
        }
        options
    }

    fn rewrites(&mut self) -> Rewrites {
        let Some(given) = self.get("rewrite") else { return Rewrites::default() };
        let (rewrites, complaints) = Rewrites::parse(&given.text());
        complaints.into_iter().for_each(|why| self.complain(&given, why));
        rewrites
    }

    fn targets(&mut self) -> Vec<Target> {
        let Some(given) = self.get("targets") else { return Vec::new() };
        let (text, mut targets) = (given.text(), Vec::new());
        let words: Vec<_> = text.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
        for (word, found) in words.iter().zip(Target::find_each(&words, |file| self.path(&file.into()))) {
            match found {
                Ok(found) => targets.extend(found),
                Err(why) => self.complain(&given, format!("leaving out {word}: {why}")),
            }
        }
        targets
    }

    fn validator_arguments(&mut self, validator: &ValidatorSetting) -> Vec<String> {
        let Some(given) = self.get("val_args") else { return Vec::new() };
        let parse = || {
            let arguments = shlex::split(&given.text().replace(',', " ")).ok_or("a quote is not closed")?;
            validator.accepts(&arguments)?;
            Ok::<_, Box<dyn std::error::Error>>(arguments)
        };
        parse().inspect_err(|why| self.complain(&given, format!("{why}; using none"))).unwrap_or_default()
    }
}
