//! What makes `check` and `run` fail.

mod baseline;

use std::path::PathBuf;

use spvguard_check::Severity;
use spvguard_check::diagnostic::Diagnostic;
use spvguard_report::Summary;
use spvguard_report::outcome::{Found, Outcome};
use spvguard_run::settings::Tools;

use crate::Result;
use baseline::Baseline;

#[derive(clap::Args)]
pub struct GateArguments {
    /// The least that exits with 1. Without such a finding, whatever could not be judged exits with 2
    #[arg(long, value_enum, value_name = "SEVERITY", ignore_case = true)]
    pub fail_on: Option<FailOn>,
    /// Let shaders that could not be judged, and stages that could not be read, pass
    #[arg(long)]
    pub allow_unchecked: bool,
    /// Findings that fail nothing: `--format json` output, a run folder, or a report's zip file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Let the baseline excuse every finding of a kind that it has, in any shader
    #[arg(long, requires = "baseline")]
    pub by_kind: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum FailOn {
    #[default]
    Error,
    Warning,
}

#[derive(Default)]
pub struct Gate {
    fail_on: FailOn,
    allows_unchecked: bool,
    baseline: Option<Baseline>,
    is_by_kind: bool,
}

impl GateArguments {
    pub fn read(&self, tools: &Tools) -> Result<Gate> {
        let baseline = self.baseline.as_ref().map(|path| Baseline::read(path, tools)).transpose()?;
        Ok(Gate {
            fail_on: self.fail_on.unwrap_or_default(),
            allows_unchecked: self.allow_unchecked,
            baseline,
            is_by_kind: self.by_kind,
        })
    }
}

impl Gate {
    /// With no notes and no files yet.
    pub fn apply(&self, summary: Summary, diagnostics: Vec<Diagnostic>, input: String) -> Outcome {
        let known = self.baseline.clone().unwrap_or_default().recognize(&diagnostics);
        let findings = diagnostics.into_iter().zip(known).map(|(diagnostic, is_known)| {
            let is_known = is_known
                || self.is_by_kind && self.baseline.as_ref().is_some_and(|it| it.has_kind_of(&diagnostic));
            let counts = match diagnostic.severity {
                Severity::Error => true,
                Severity::Warning => self.fail_on == FailOn::Warning,
                Severity::Unchecked => false,
            };
            Found { diagnostic, is_known, fails: counts && !is_known }
        });
        Outcome {
            summary,
            findings: findings.collect(),
            notes: Vec::new(),
            files: Vec::new(),
            input,
            has_baseline: self.baseline.is_some(),
            allows_unchecked: self.allows_unchecked,
        }
    }
}
