//! What a check has found.

use std::fmt;
use std::ops::Deref;

use spvguard_check::Severity;
use spvguard_check::diagnostic::{self, Diagnostic, render};

/// The findings of one check, errors first. It is a slice of [`Finding`], and prints each in full.
#[derive(Clone, Default, PartialEq)]
#[must_use]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub(super) fn new(all: Vec<Diagnostic>) -> Self {
        Self(all.into_iter().map(Finding).collect())
    }

    /// Whether something is certainly wrong on this device.
    pub fn has_error(&self) -> bool {
        self.iter().any(|it| it.severity() == Severity::Error)
    }

    /// Whether everything could be judged, and nothing is an error. There may be warnings.
    pub fn passed(&self) -> bool {
        self.iter().all(|it| it.severity() == Severity::Warning)
    }

    /// A JSON array, with the objects that `spvguard check --format json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.iter().map(|it| &it.0).collect::<Vec<_>>())
            .expect("plain data is always JSON")
    }
}

impl Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Findings {
    type Item = &'a Finding;
    type IntoIter = std::slice::Iter<'a, Finding>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.iter().map(|finding| format!("{finding}\n")).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One fault, or one thing that could not be judged. It prints as the program prints it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding(Diagnostic);

impl Finding {
    /// How certain it is.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The most specific VUID, or `SPVGUARD-` and a name. `spvguard explain` takes it.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// What is wrong. Its words may change from release to release.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The usual fix.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The name of its stage, such as `fragment`.
    pub fn stage(&self) -> Option<&str> {
        self.0.stage.as_deref()
    }

    /// The name of its entry point.
    pub fn entry_point(&self) -> Option<&str> {
        self.0.entry.as_deref()
    }

    /// The instructions that it is about, the main one first.
    pub fn locations(&self) -> impl ExactSizeIterator<Item = Location<'_>> {
        self.0.locations.iter().map(Location)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&render::full(&self.0))
    }
}

/// An instruction of a finding's module.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a>(&'a diagnostic::Location);

impl<'a> Location<'a> {
    /// Counts the module's instructions from 0.
    pub fn instruction(self) -> usize {
        self.0.instruction
    }

    /// The instruction's disassembly.
    pub fn text(self) -> &'a str {
        &self.0.text
    }

    /// The file and the line that it was compiled from, where the module has debug info.
    pub fn source(self) -> Option<(&'a str, u32)> {
        self.0.source.as_ref().map(|it| (it.file.as_str(), it.line))
    }
}
