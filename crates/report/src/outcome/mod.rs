//! What a check or a run comes to: whether it passes, and the formats that CI reads.

mod junit;
mod sarif;

use std::fmt;

use spvguard_check::Severity;
use spvguard_check::diagnostic::{Diagnostic, Origin};

use crate::{Result, Summary, layout};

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
    pub diagnostic: Diagnostic,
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
    /// Adds another process's run. Its findings keep their way to its own folder.
    pub fn join(mut self, mut other: Self) -> Self {
        self.summary.incomplete |= !other.is_whole();
        self.notes.extend(other.unread());
        for mut found in std::mem::take(&mut other.findings) {
            found.diagnostic.origins = other.origins(&found.diagnostic);
            self.findings.push(found);
        }
        self
    }

    /// Whether the job was done, whatever it found.
    pub fn is_whole(&self) -> bool {
        self.summary.is_whole() && self.notes.iter().all(|note| note.kind != NoteKind::Failure)
    }

    pub fn has_fault(&self) -> bool {
        self.findings.iter().any(|it| it.fails)
    }

    /// A baseline does not excuse it: what was not judged then is still not judged.
    pub fn fails_for_unchecked(&self) -> bool {
        let has_unchecked = self.findings.iter().any(|it| it.diagnostic.severity == Severity::Unchecked)
            || self.notes.iter().any(|note| note.kind == NoteKind::Unchecked)
            || !self.summary.unread().is_empty();
        has_unchecked && !self.allows_unchecked
    }

    /// Of those that the baseline lacks.
    pub fn count(&self, severity: Severity) -> u64 {
        let new = self.findings.iter().filter(|it| it.diagnostic.severity == severity && !it.is_known);
        spvguard_check::causes::each_once(new.map(|it| &it.diagnostic)).len() as u64
    }

    /// The lines of `findings.jsonl`.
    pub fn to_json(&self) -> String {
        self.findings.iter().map(|it| layout::json_line(&it.diagnostic)).collect()
    }

    pub fn to_sarif(&self) -> Result<String> {
        Ok(sarif::log(self)?)
    }

    pub fn to_junit(&self) -> Result<String> {
        junit::report(self)
    }

    /// At least one. A game's shader comes from no file, so its dump stands in.
    fn origins(&self, diagnostic: &Diagnostic) -> Vec<Origin> {
        if !diagnostic.origins.is_empty() {
            return diagnostic.origins.clone();
        }
        let file =
            diagnostic.file.as_ref().map_or(self.input.clone(), |dump| format!("{}/{dump}", self.input));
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
