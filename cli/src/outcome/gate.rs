//! What makes `check` and `run` fail.

use std::path::PathBuf;

use spvguard_check::Severity;
use spvguard_record::folder::{Entry, Summary};
use spvguard_record::settings::Tools;

use super::baseline::Baseline;
use super::{Found, Outcome};
use crate::Result;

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
}

impl GateArguments {
    pub fn read(&self, tools: &Tools) -> Result<Gate> {
        let baseline = self.baseline.as_ref().map(|path| Baseline::read(path, tools)).transpose()?;
        Ok(Gate {
            fail_on: self.fail_on.unwrap_or_default(),
            allows_unchecked: self.allow_unchecked,
            baseline,
        })
    }
}

impl Gate {
    /// With no notes and no files yet.
    pub fn apply(&self, summary: Summary, entries: Vec<Entry>, input: String) -> Outcome {
        let known = self.baseline.clone().unwrap_or_default().recognize(&entries);
        let findings = entries.into_iter().zip(known).map(|(entry, is_known)| {
            let counts = match entry.severity {
                Severity::Error => true,
                Severity::Warning => self.fail_on == FailOn::Warning,
                Severity::Unchecked => false,
            };
            Found { entry, is_known, fails: counts && !is_known }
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
