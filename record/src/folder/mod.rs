//! The run folder, and the log's share in it. `docs/formats.md` describes its files.

mod dumps;
mod entry;
mod files;
mod groups;
mod naming;
mod pattern;
pub mod render;
mod summary;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;
use spvguard_check::spirv::{self, Module};
use spvguard_check::validator::Options;
use spvguard_check::{Finding, Listing, Route, Severity, Stage};
use tracing::{error, info, warn};

use crate::journal::{DeviceId, Home};
use crate::protocol::Notice;
use crate::settings::Policy;
use crate::{Printable, ShaderHash};
use dumps::Dumps;
pub use dumps::{StageLine, dumped_shader};
pub use entry::{Entry, Location, Names, Origin};
use files::Files;
pub use files::describe;
use groups::Tally;
pub use groups::grouped;
pub use naming::new_run;
pub use pattern::pattern;
pub use summary::{
    Asked, DeviceSummary, Ending, FORMAT, Group, InFlight, Margin, StageCounts, Summary, TargetSummary,
};

pub const LOG: &str = "spvguard.log";
pub const FINDINGS: &str = "findings.jsonl";
pub const STAGES: &str = "stages.jsonl";
pub const SUMMARY: &str = "summary.json";
pub const SUMMARY_TEXT: &str = "summary.txt";
pub const SHADERS: &str = "shaders";

/// Later findings of a group take one line of the log.
const SHOWN_IN_FULL: u64 = 3;

pub struct Shader {
    pub hash: ShaderHash,
    pub code: Vec<u8>,
    pub listing: Listing,
}

/// A module or a stage, with what was found.
pub struct Case<'a> {
    pub shader: Option<&'a Shader>,
    pub stage: Option<&'a Stage>,
    pub names: Names,
    pub device: DeviceId,
    /// The release of SPIRV-Tools.
    pub validator: &'a str,
    pub options: &'a Options,
    pub policy: &'a Policy,
    pub findings: &'a [Finding],
}

pub struct RunFolder {
    files: Files,
    dumps: Dumps,
    tally: Tally,
    /// The identities of findings that no file holds, so a checkpoint must.
    pub ignored: HashSet<u128>,
}

impl RunFolder {
    /// Goes on from whatever an earlier checker wrote.
    pub fn resume(path: &Path) -> Self {
        let mut files = Files { folder: path.into(), has_failed: false };
        let mut tally = Tally::default();
        for entry in files.resume_lines(FINDINGS).iter().flat_map(|line| serde_json::from_str(line)) {
            tally.add(&entry);
        }
        Self { dumps: Dumps::resume(&mut files), files, tally, ignored: HashSet::new() }
    }

    pub fn add_device(&mut self, id: DeviceId, profile: &str) {
        self.files.replace(&device_file(id), profile);
    }

    pub fn add_stage(&mut self, shader: ShaderHash, device: DeviceId, route: Route, stage: &Stage) {
        self.dumps.add_stage(&mut self.files, shader, device, route, stage);
    }

    /// Gives the findings that are not ignored.
    pub fn add_case(&mut self, case: &Case) -> Vec<Notice> {
        let words = spirv::words(case.shader.map_or(&[], |it| &it.code));
        let module = Module::read(&words);
        let is_ignored =
            |entry: &Entry| case.policy.ignored.iter().any(|it| it.covers(&entry.id, entry.shader));
        let entries =
            case.findings.iter().map(|finding| (Entry::new(finding, case, &module), finding.source));
        let (ignored, reported): (Vec<_>, Vec<_>) = entries.partition(|it| is_ignored(&it.0));
        self.ignored.extend(ignored.iter().map(|it| it.0.identity()));

        let dumped = case.shader.filter(|_| case.policy.dumps_all || !reported.is_empty());
        let file = dumped.and_then(|shader| self.dumps.save(&mut self.files, shader, case, &module));
        let notices = reported.into_iter().map(|(entry, source)| {
            let entry = Entry { file: file.clone(), ..entry };
            let text = render::full(&entry);
            if !self.tally.has(&entry) {
                if let Some(hash) = entry.shader {
                    self.dumps.add_text(&mut self.files, hash, &text);
                    self.dumps.add_reproduction(&mut self.files, hash, source, case, &module);
                }
                self.add_entry(&entry, &text);
            }
            Notice { severity: entry.severity, id: entry.id, text }
        });
        notices.collect()
    }

    /// Its line is written last: a checker that takes over redoes a finding without one.
    fn add_entry(&mut self, entry: &Entry, text: &str) {
        let shown = if self.tally.add(entry) <= SHOWN_IN_FULL { text.into() } else { render::brief(entry) };
        if entry.severity == Severity::Error {
            error!("{shown}")
        } else {
            warn!("{shown}")
        }
        self.files.append(FINDINGS, &json_line(entry));
    }

    /// For names that the program gave after the shader was reported.
    pub fn add_names(&mut self, hash: ShaderHash, names: &Names) {
        let text =
            Printable(format!("shader {hash}: {}", render::names(names).unwrap_or_default())).to_string();
        info!("{text}");
        self.dumps.add_text(&mut self.files, hash, &text);
    }

    /// Writes the findings again, with where their shaders were found and in that order.
    pub fn add_origins(
        &mut self,
        all: impl Iterator<Item = (ShaderHash, Origin)>,
        names: &HashMap<ShaderHash, Names>,
    ) -> io::Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = read_lines(&fs::read(self.path().join(FINDINGS))?)?;
        let mut found: HashMap<ShaderHash, (usize, Vec<Origin>)> = HashMap::new();
        let mut seen = HashSet::new();
        for (rank, (hash, origin)) in
            all.filter(|it| self.dumps.has(it.0) && seen.insert(it.clone())).enumerate()
        {
            found.entry(hash).or_insert((rank, Vec::new())).1.push(origin);
        }
        for (hash, (_, origins)) in &found {
            let lines: Vec<_> =
                render::origins(origins, usize::MAX).map(|it| format!("Found {}", Printable(it))).collect();
            self.dumps.add_text(&mut self.files, *hash, &lines.join("\n"));
        }
        let of = |entry: &Entry| found.get(&entry.shader?);
        for entry in &mut entries {
            entry.origins = of(entry).map(|it| it.1.clone()).unwrap_or_default();
            if let Some(given) = entry.shader.and_then(|hash| names.get(&hash)) {
                entry.names = given.clone();
            }
        }
        entries.sort_by_cached_key(|it| {
            (of(it).map(|it| it.0), it.locations.first().map(|it| it.line), it.identity())
        });
        self.files.replace(FINDINGS, entries.iter().map(json_line).collect::<String>());
        Ok(entries)
    }

    /// The stages of shaders that are not dumped by now will not be listed.
    pub fn forget_stages(&mut self) {
        self.dumps.forget_stages();
    }

    pub fn findings(&self) -> usize {
        self.tally.findings()
    }

    /// Adds what the findings say.
    pub fn complete(&self, mut summary: Summary) -> Summary {
        self.tally.fill(&mut summary);
        summary.ignored = self.ignored.len() as u64;
        Summary { format: FORMAT, incomplete: summary.incomplete || self.files.has_failed, ..summary }
    }

    pub fn write_summary(&mut self, summary: &Summary) {
        self.files.replace(SUMMARY_TEXT, summary.text(usize::MAX) + "\n");
        self.files.replace(SUMMARY, serde_json::to_string_pretty(summary).unwrap_or_default() + "\n");
    }

    pub fn fail(&mut self, why: &str) {
        self.files.fail(why);
    }

    /// File by file, since a journal that is still open may stay until the game has ended.
    pub fn discard(&self) {
        fs::read_dir(self.path())
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|it| _ = fs::remove_file(it.path()));
        _ = fs::remove_dir(self.path());
    }

    pub fn path(&self) -> &Path {
        &self.files.folder
    }
}

pub fn read_summary(run_folder: &Path) -> io::Result<Summary> {
    let text = crate::text::decode(&fs::read(run_folder.join(SUMMARY))?).map_err(io::Error::other)?;
    Ok(serde_json::from_str(&text)?)
}

/// A file of JSON lines, as we wrote it or as an editor saved it.
pub fn read_lines<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<Vec<T>> {
    let text = crate::text::decode(bytes).map_err(io::Error::other)?;
    Ok(serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>()?)
}

pub fn is_run_folder(path: &Path) -> bool {
    let has = |name| path.join(name).exists();
    has(LOG) || has(SUMMARY) && has(FINDINGS) || Home::of(path).is_begun()
}

pub fn device_file(id: DeviceId) -> String {
    if id <= 1 { "device.json".into() } else { format!("device-{id}.json") }
}

pub fn is_device_file(name: &str) -> bool {
    name == device_file(name.trim_start_matches("device-").trim_end_matches(".json").parse().unwrap_or(1))
}

pub fn json_line(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default() + "\n"
}
