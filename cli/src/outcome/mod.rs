//! What a check or a run comes to: whether it passes, and the formats that CI reads.

mod baseline;
mod gate;
mod junit;
mod sarif;

use std::fmt;

use spvguard_check::Severity;
use spvguard_record::Printable;
use spvguard_record::folder::{self, Entry, Origin, Summary};

use crate::Result;
pub use gate::{Gate, GateArguments};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    /// The lines of findings.jsonl
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// JUnit XML, with a test for each file
    Junit,
}

pub struct Outcome {
    pub summary: Summary,
    pub findings: Vec<Found>,
    pub notes: Vec<Note>,
    /// Those that had shaders, with or without a finding.
    pub files: Vec<String>,
    /// Stands for a finding that has no file of its own.
    pub input: String,
    pub has_baseline: bool,
    pub allows_unchecked: bool,
}

pub struct Found {
    pub entry: Entry,
    /// It is in the baseline.
    pub is_known: bool,
    pub fails: bool,
}

/// Something that a user should know of an input.
pub struct Note {
    pub file: String,
    pub text: String,
    pub kind: NoteKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteKind {
    Remark,
    /// The input is sound, and lacks something that a check needs.
    Unchecked,
    /// The input could not be read.
    Failure,
}

impl Outcome {
    /// Whether the job was done, whatever it found.
    pub fn is_whole(&self) -> bool {
        self.summary.is_whole() && self.notes.iter().all(|note| note.kind != NoteKind::Failure)
    }

    pub fn has_fault(&self) -> bool {
        self.findings.iter().any(|it| it.fails)
    }

    /// A baseline does not excuse it: what was not judged then is still not judged.
    pub fn fails_for_unchecked(&self) -> bool {
        let has_unchecked = self.findings.iter().any(|it| it.entry.severity == Severity::Unchecked)
            || self.notes.iter().any(|note| note.kind == NoteKind::Unchecked)
            || !self.summary.unread().is_empty();
        has_unchecked && !self.allows_unchecked
    }

    /// Of those that the baseline lacks.
    pub fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|it| it.entry.severity == severity && !it.is_known).count() as u64
    }

    /// `None` for text, which each command lays out in its own way.
    pub fn render(&self, format: Format) -> Result<Option<String>> {
        Ok(match format {
            Format::Text => None,
            Format::Json => Some(self.findings.iter().map(|it| folder::json_line(&it.entry)).collect()),
            Format::Sarif => Some(sarif::log(self)?),
            Format::Junit => Some(junit::report(self)?),
        })
    }

    /// At least one. A game's shader comes from no file, so its dump stands in.
    fn origins(&self, entry: &Entry) -> Vec<Origin> {
        if !entry.origins.is_empty() {
            return entry.origins.clone();
        }
        let file = entry.file.as_ref().map_or(self.input.clone(), |dump| format!("{}/{dump}", self.input));
        vec![Origin { file, offset: None, key: None }]
    }

    /// The stages that were not read, as notes.
    fn unread(&self) -> Vec<Note> {
        let note = |text| Note { file: self.input.clone(), text, kind: NoteKind::Unchecked };
        self.summary.unread().into_iter().map(note).collect()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.text)
    }
}

/// A line for people, which must stay out of the formats for programs.
pub fn tell(format: Format, line: &str) -> Result<()> {
    if format == Format::Text {
        return crate::show(&format!("{}\n", Printable(line)));
    }
    crate::say(line);
    Ok(())
}
