//! What a report is made of, and what of it may leave this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;
use spvguard_calls::ShaderHash;
use spvguard_calls::text::{Count, counted};
use spvguard_check::diagnostic::Diagnostic;

use super::privacy::Homes;
use crate::groups::SMALLEST_FEW;
use crate::selection::by_importance;
use crate::{KeptCalls, Result, Summary, dumped_shader, grouped, layout};

pub const WITHOUT_SHADERS: &str = "this report was made without its shaders";

#[derive(Clone)]
pub struct Contents {
    pub folder: PathBuf,
    pub summary: Summary,
    pub findings: Vec<Diagnostic>,
    /// The files of each shader that has a finding.
    pub dumps: BTreeMap<ShaderHash, Vec<PathBuf>>,
    /// The lines of `replay.jsonl`.
    pub replay: Vec<Value>,
    pub homes: Homes,
    /// False where the game's code, and so its calls, must stay behind.
    pub has_shaders: bool,
    /// Only a few stages and calls go with each shader.
    pub is_brief: bool,
}

impl Contents {
    /// The folder may be another person's, so no path in it is followed.
    pub fn read(run: &Path, summary: Summary) -> Result<Self> {
        let mut lines = match fs::read(run.join(layout::FINDINGS)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        if summary.ended.is_none() {
            // The checker may be in the middle of a line.
            lines.truncate(memchr::memrchr(b'\n', &lines).unwrap_or(0));
        }
        let findings: Vec<Diagnostic> =
            layout::read_lines(&lines).map_err(|error| format!("{}: {error}", layout::FINDINGS))?;
        let wanted: BTreeSet<_> = findings.iter().filter_map(|it| it.shader).collect();
        let mut dumps: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for file in own_files(&run.join(layout::SHADERS)) {
            if let Some(hash) = dumped_shader(&file).filter(|it| wanted.contains(it)) {
                dumps.entry(hash).or_default().push(file);
            }
        }
        let replay = fs::read(run.join(layout::REPLAY)).map_or(Ok(Vec::new()), |it| layout::read_lines(&it));
        let replay = replay.map_err(|error| format!("{}: {error}", layout::REPLAY))?;
        Ok(Self {
            folder: run.into(),
            summary,
            findings,
            dumps,
            replay,
            homes: Homes::new()?,
            has_shaders: true,
            is_brief: false,
        })
    }

    /// None where the game's code must stay behind.
    pub(crate) fn calls(&self) -> Result<KeptCalls> {
        if self.has_shaders {
            KeptCalls::read(&self.folder, self.summary.ended.is_some())
        } else {
            Ok(KeptCalls::default())
        }
    }

    /// With the smallest few of each group, and no more than `most` findings.
    pub fn brief(&self, most: usize) -> Self {
        let chosen = by_importance(&grouped(&self.findings), &self.summary, SMALLEST_FEW);
        let findings = Vec::from_iter(chosen.into_iter().take(most).map(|it| it.1.clone()));
        let shaders = findings.iter().filter_map(|it| it.shader);
        let dumps = shaders.filter_map(|hash| Some((hash, self.dumps.get(&hash)?.clone()))).collect();
        let mut summary = self.summary.with_lists_cut(most.saturating_mul(100));
        if findings.len() < self.findings.len() {
            let (kept, all) = (Count(findings.len() as u64), counted(self.findings.len() as u64, "finding"));
            summary.notes.push(format!(
                "this report is brief: of {all}, it has the {kept} in the smallest shaders of each kind"
            ));
        }
        Self {
            folder: self.folder.clone(),
            summary,
            findings,
            dumps,
            replay: self.replay.clone(),
            homes: self.homes.clone(),
            is_brief: true,
            ..*self
        }
    }

    pub fn into_shareable(mut self, with_shaders: bool) -> Result<Self> {
        if !with_shaders {
            self.has_shaders = false;
            self.dumps.clear();
            self.findings.iter_mut().for_each(strip_code);
            self.summary.notes.retain(|note| note != WITHOUT_SHADERS);
            self.summary.notes.push(WITHOUT_SHADERS.into());
        }
        self.summary = self.homes.out_of(&self.summary)?;
        self.replay = self.homes.out_of(&self.replay)?;
        self.findings = self.findings.iter().map(|it| self.homes.out_of(it)).collect::<Result<_>>()?;
        Ok(self)
    }
}

/// Sorted, and without links.
pub fn own_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter(|it| it.file_type().is_ok_and(|it| it.is_file())).map(|it| it.path()).collect();
    files.sort();
    files
}

fn strip_code(diagnostic: &mut Diagnostic) {
    diagnostic.file = None;
    diagnostic.context.clear();
    let other = diagnostic.other_stage.as_mut().map(|it| &mut it.location);
    for location in diagnostic.locations.iter_mut().chain(other) {
        location.text.clear();
        location.source.iter_mut().for_each(|source| source.text = None);
    }
}
