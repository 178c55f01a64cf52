//! What a report is made of, and what of it may leave this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use spvguard_calls::ShaderHash;
use spvguard_calls::text::{Count, counted};
use spvguard_check::diagnostic::Diagnostic;

use super::privacy::Mask;
use crate::groups::SMALLEST_FEW;
use crate::selection::by_importance;
use crate::{KeptCalls, OwnFiles, Result, Summary, consistency, dumped_shader, grouped, layout};

pub const WITHOUT_SHADERS: &str = "this report was made without its shaders";

/// Begins the note of a report that has only some findings.
pub(crate) const BRIEF: &str = "this report is brief";

#[derive(Clone)]
pub struct Contents {
    pub folder: PathBuf,
    pub summary: Summary,
    pub findings: Vec<Diagnostic>,
    /// The files of each shader in `shaders/`.
    pub dumps: BTreeMap<ShaderHash, Vec<String>>,
    /// The lines of `replay.jsonl`.
    pub replay: Vec<Value>,
    /// Files under our names that the user has made or changed, and that are therefore left out.
    pub changed: Vec<String>,
    pub mask: Mask,
    /// False where the game's code, and so its calls, must stay behind.
    pub has_shaders: bool,
    /// Only a few stages and calls go with each shader.
    pub is_brief: bool,
    /// Some shaders as GLSL, for the page.
    pub glsl: BTreeMap<ShaderHash, String>,
}

impl Contents {
    /// The folder may be another person's, so no path in it is followed.
    pub fn read(run: &Path, summary: Summary) -> Result<Self> {
        let findings: Vec<Diagnostic> = layout::read_growing(run, layout::FINDINGS, summary.ended.is_some())?;
        consistency::check(run, &summary, &findings)?;
        let mut dumps: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for name in layout::files_in(run).into_iter().filter(|it| it.starts_with(layout::SHADERS)) {
            dumped_shader(name.as_ref())
                .into_iter()
                .for_each(|hash| dumps.entry(hash).or_default().push(name.clone()));
        }
        let replay = layout::read_growing(run, layout::REPLAY, true)?;
        Ok(Self {
            folder: run.into(),
            summary,
            findings,
            dumps,
            replay,
            changed: Vec::new(),
            mask: Mask::of_this_user()?,
            has_shaders: true,
            is_brief: false,
            glsl: BTreeMap::new(),
        })
    }

    /// There are no calls where the game's code must stay behind.
    pub(crate) fn calls(&self) -> Result<KeptCalls> {
        if self.has_shaders {
            KeptCalls::read_without(&self.folder, self.summary.ended.is_some(), &self.changed)
        } else {
            Ok(KeptCalls::default())
        }
    }

    /// With the smallest few of each group, and no more than `most` findings.
    pub fn brief(&self, most: usize) -> Self {
        let chosen = by_importance(&grouped(&self.findings), &self.summary, SMALLEST_FEW);
        let findings = Vec::from_iter(chosen.into_iter().take(most).map(|it| it.1.clone()));
        let shaders = findings.iter().filter_map(|it| it.shader);
        let dumps: BTreeMap<_, _> =
            shaders.filter_map(|hash| Some((hash, self.dumps.get(&hash)?.clone()))).collect();
        let mut summary = self.summary.with_lists_cut(most.saturating_mul(100));

        if findings.len() < self.findings.len() {
            let (kept, all) = (Count(findings.len() as u64), counted(self.findings.len() as u64, "finding"));
            summary
                .notes
                .push(format!("{BRIEF}: of {all}, it has the {kept} in the smallest shaders of each kind"));
        }
        Self {
            folder: self.folder.clone(),
            summary,
            findings,
            dumps,
            replay: self.replay.clone(),
            changed: self.changed.clone(),
            mask: self.mask.clone(),
            is_brief: true,
            glsl: self.glsl.clone(),
            ..*self
        }
    }

    /// A brief report that has these shaders and their calls, though they may have no finding.
    pub fn about(&self, shaders: &BTreeSet<ShaderHash>) -> Self {
        const MOST_FINDINGS: usize = 20;
        let mut brief = self.brief(MOST_FINDINGS);
        for &hash in shaders {
            brief.dumps.extend(self.dumps.get(&hash).map(|it| (hash, it.clone())));
        }
        brief
    }

    pub fn into_shareable(mut self, with_shaders: bool) -> Result<Self> {
        if !with_shaders {
            self.has_shaders = false;
            self.dumps.clear();
            self.findings.iter_mut().for_each(strip_code);
            self.summary.notes.retain(|note| note != WITHOUT_SHADERS);
            self.summary.notes.push(WITHOUT_SHADERS.into());
        }
        let mut others = OwnFiles::read(&self.folder).others();
        others.retain(|it| self.has_shaders && it.contains('/') && layout::is_run_file(it));
        self.dumps.values_mut().for_each(|files| files.retain(|it| others.binary_search(it).is_err()));
        self.dumps.retain(|_, files| !files.is_empty());
        self.changed = others;
        self.summary = self.mask.data(&self.summary)?;
        self.replay = self.mask.data(&self.replay)?;
        self.findings = self.findings.iter().map(|it| self.mask.data(it)).collect::<Result<_>>()?;
        Ok(self)
    }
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
