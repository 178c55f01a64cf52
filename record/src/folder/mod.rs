//! The run folder, and the log's share in it. `docs/formats.md` describes its files.

mod dumps;
mod entry;
mod files;
mod render;
mod summary;

use std::path::Path;
use std::{fs, io};

use spvguard_check::spirv::{self, Module};
use spvguard_check::validator::Options;
use spvguard_check::{Finding, Listing, Route, Severity, Stage};
use tracing::{error, info, warn};

use crate::journal::DeviceId;
use crate::protocol::Notice;
use crate::settings::Policy;
use crate::{Printable, ShaderHash};
use dumps::Dumps;
pub use entry::{Entry, Names};
use files::Files;
pub use files::describe;
use summary::Tally;
pub use summary::{Ending, FORMAT, InFlight, Margin, StageCounts, Summary, TargetSummary};

pub const LOG: &str = "spvguard.log";
const FINDINGS: &str = "findings.jsonl";
const SUMMARY: &str = "summary.json";

/// Later findings with the same message take one line of the log.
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
    pub options: &'a Options,
    pub policy: &'a Policy,
    pub findings: &'a [Finding],
}

pub struct RunFolder {
    files: Files,
    dumps: Dumps,
    tally: Tally,
}

impl RunFolder {
    /// Goes on from whatever an earlier checker wrote.
    pub fn resume(path: &Path) -> Self {
        let mut files = Files { folder: path.into(), has_failed: false };
        let mut tally = Tally::default();
        for entry in files.resume_lines(FINDINGS).iter().flat_map(|line| serde_json::from_str(line)) {
            tally.add(&entry);
        }
        Self { dumps: Dumps::resume(&mut files), files, tally }
    }

    pub fn add_device(&mut self, id: DeviceId, profile: &str) {
        self.files.replace(&device_file(id), profile);
    }

    pub fn add_stage(&mut self, shader: ShaderHash, route: Route, stage: &Stage) {
        self.dumps.add_stage(&mut self.files, shader, route, stage);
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
        ignored.iter().for_each(|it| self.tally.ignore(&it.0));

        let dumped = case.shader.filter(|_| case.policy.dumps_all || !reported.is_empty());
        let file = dumped.and_then(|shader| self.dumps.save(&mut self.files, shader, case, &module));
        let notices = reported.into_iter().map(|(entry, source)| {
            let entry = Entry { file: file.clone(), ..entry };
            let text = render::full(&entry, case.shader.map(|it| &it.listing));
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

    /// Adds what the findings say.
    pub fn complete(&self, mut summary: Summary) -> Summary {
        self.tally.fill(&mut summary);
        Summary { format: FORMAT, incomplete: summary.incomplete || self.files.has_failed, ..summary }
    }

    pub fn write_summary(&mut self, summary: &Summary) {
        self.files.replace("summary.txt", summary.text(usize::MAX) + "\n");
        self.files.replace(SUMMARY, serde_json::to_string_pretty(summary).unwrap_or_default() + "\n");
    }

    pub fn fail(&mut self, why: &str) {
        self.files.fail(why);
    }

    pub fn path(&self) -> &Path {
        &self.files.folder
    }
}

pub fn read_summary(run_folder: &Path) -> io::Result<Summary> {
    Ok(serde_json::from_slice(&fs::read(run_folder.join(SUMMARY))?)?)
}

pub fn is_run_folder(path: &Path) -> bool {
    [SUMMARY, LOG, "journal"].iter().any(|name| path.join(name).exists())
}

fn device_file(id: DeviceId) -> String {
    if id <= 1 { "device.json".into() } else { format!("device-{id}.json") }
}

fn json_line(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default() + "\n"
}
