//! `bisect.json`, by which a search goes on after Ctrl-C, a reboot or the next launch.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spvguard_calls::rewrites::Rewrite;

use super::search::{self, Conclusion, Step, Trial};
use crate::{Result, at, files};

pub const FILE_NAME: &str = "bisect.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct State {
    format: u32,
    /// With its arguments.
    pub program: Vec<String>,
    pub with: BTreeSet<Rewrite>,
    pub runs: Vec<Played>,
    /// The last run waits for its answer.
    pub is_asking: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Played {
    #[serde(flatten)]
    pub trial: Trial,
    /// One for each of the program's processes.
    pub folders: Vec<PathBuf>,
}

impl State {
    pub fn new(program: Vec<String>, with: BTreeSet<Rewrite>) -> Self {
        Self { format: FORMAT, program, with, runs: Vec::new(), is_asking: false }
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(at(path))?,
        };
        let whole: serde_json::Value = serde_json::from_slice(&bytes).map_err(at(path))?;
        if whole["format"].as_u64() > Some(FORMAT.into()) {
            return Err(at(path)("a newer spvguard wrote it").into());
        }
        Ok(Some(serde_json::from_value(whole).map_err(at(path))?))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::replace(path, false, |file| {
            std::io::Write::write_all(file, &serde_json::to_vec(self)?)?;
            Ok(file.sync_all()?)
        })
    }

    /// While a run waits for its answer, that run is the step.
    pub fn next(&self) -> std::result::Result<Conclusion, Step> {
        let answered = &self.runs[..self.runs.len().saturating_sub(self.is_asking.into())];
        search::next(&self.with, &Vec::from_iter(answered.iter().map(|it| it.trial.clone())))
    }

    pub fn forget_unanswered(&mut self) -> Option<Played> {
        std::mem::take(&mut self.is_asking).then(|| self.runs.pop())?
    }
}
