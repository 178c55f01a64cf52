//! Writes the run folder. `docs/formats.md` describes its files.

use crate::inventory::InventoryWriter;
use spvguard_check::ShaderFacts;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use spvguard_calls::text::{Printable, decode};
use spvguard_calls::{CodeStore, DebugNames, DeviceId, Object, Route, ShaderHash, Stage, WholeCall};
use spvguard_check::causes;
use spvguard_check::diagnostic::{Diagnostic, Origin, render};

use crate::calls::{CallWriter, KeptCall};
use crate::dump::{Dumps, ShaderUse};
use crate::files::Files;
use crate::groups::Groups;
use crate::layout::{FINDINGS, SUMMARY, SUMMARY_TEXT, device_file, json_line, read_lines};
use crate::messages::{self, Messages};
use crate::{FORMAT, Summary};

pub struct RunFolder {
    files: Files,
    dumps: Dumps,
    calls: CallWriter,
    inventory: InventoryWriter,
    groups: Groups,
    /// Holds room for the summary.
    reserve: Option<PathBuf>,
    messages: Messages,
    /// The identities of findings that no file holds, so a checkpoint must.
    pub ignored: HashSet<u128>,
}

impl RunFolder {
    /// What the folder already holds stays as it is.
    pub fn new(path: &Path) -> Self {
        Self::with(Files::new(path), None)
    }

    /// Goes on from whatever an earlier checker wrote.
    pub fn resume(path: &Path, reserve: PathBuf) -> Self {
        Self::with(Files::resume(path), Some(reserve))
    }

    fn with(mut files: Files, reserve: Option<PathBuf>) -> Self {
        let mut groups = Groups::default();
        for diagnostic in files.resume_lines(FINDINGS).iter().flat_map(|line| serde_json::from_str(line)) {
            groups.add(&diagnostic);
        }
        Self {
            dumps: Dumps::resume(&mut files),
            calls: CallWriter::resume(&mut files),
            inventory: InventoryWriter::default(),
            files,
            groups,
            reserve,
            messages: Messages::default(),
            ignored: HashSet::new(),
        }
    }

    pub fn add_device(&mut self, id: DeviceId, profile: &str) {
        self.files.replace(&device_file(id), profile);
    }

    pub fn add_file(&mut self, name: &str, content: &str) {
        self.files.replace(name, content);
    }

    /// The files that were written since the last call.
    pub fn take_unsynced(&mut self) -> Vec<PathBuf> {
        self.files.take_unsynced()
    }

    pub fn add_stage(&mut self, shader: ShaderHash, device: DeviceId, route: Route, stage: &Stage) {
        self.dumps.add_stage(&mut self.files, shader, device, route, stage);
    }

    pub fn add_stages_of(&mut self, device: DeviceId, pipeline: &Object) {
        self.dumps.add_stages_of(&mut self.files, device, pipeline);
    }

    /// For after its findings are added, so that code which is dumped is not saved twice.
    pub fn add_call(&mut self, device: DeviceId, call: WholeCall, in_flight: bool, code: &dyn CodeStore) {
        self.calls.add(
            &mut self.files,
            &self.dumps,
            &KeptCall { device: device_file(device), call, in_flight },
            code,
        );
    }

    /// `changed` are those of `all` that have changed since the last call.
    pub fn save_shaders(
        &mut self,
        all: &BTreeMap<ShaderHash, ShaderFacts>,
        changed: &BTreeSet<ShaderHash>,
        is_last_time: bool,
    ) {
        self.inventory.save(&mut self.files, all, changed, is_last_time);
    }

    /// Gives the findings as they are written, each with its text. `shader` is there wherever it may be dumped.
    pub fn add_findings(
        &mut self,
        findings: &[Diagnostic],
        shader: Option<ShaderUse>,
        device: DeviceId,
        dumps_all: bool,
    ) -> Vec<(Diagnostic, String)> {
        let shader = shader.filter(|_| dumps_all || !findings.is_empty());
        let with_text = dumps_all || findings.iter().any(|it| self.groups.shows_in_full(it));
        let had_text = shader.is_some_and(|it| self.dumps.has_text(it.shader.hash));
        let file = shader.and_then(|shader| self.dumps.save(&mut self.files, shader, findings, with_text));
        let leads = causes::leads(&Vec::from_iter(findings));
        let written = findings.iter().enumerate().map(|(at, diagnostic)| {
            let diagnostic =
                Diagnostic { file: file.clone(), device: device_file(device), ..diagnostic.clone() };
            let text = render::full(&diagnostic);
            if !self.groups.has(&diagnostic) {
                let is_shown = leads[at] == at && self.messages.is_new_cause(&diagnostic);
                if let Some(used) = shader.filter(|_| is_shown) {
                    self.dumps.add_text(&mut self.files, used.shader.hash, &text);
                    self.dumps.add_reproduction(&mut self.files, used, diagnostic.source);
                }
                let count = self.groups.add(&diagnostic);
                if is_shown {
                    messages::say_finding(&diagnostic, &text, count);
                }
                // Last, and not without its dump: a checker that takes over redoes a finding that has no line.
                if shader.is_none() || file.is_some() {
                    self.files.append(FINDINGS, &json_line(&diagnostic));
                }
            } else if let Some(used) = shader.filter(|_| !had_text) {
                // A hard reset kept the finding's line, and not its dump.
                self.dumps.add_text(&mut self.files, used.shader.hash, &text);
            }
            (diagnostic, text)
        });
        written.collect()
    }

    /// For names that the program gave after the shader was reported.
    pub fn add_names(&mut self, hash: ShaderHash, names: &DebugNames) {
        self.dumps.add_text(&mut self.files, hash, &self.messages.say_names(hash, names));
    }

    /// Writes the findings again, with where their shaders were found and in that order. `named` are a game's
    /// own findings, which have the names that it gave.
    pub fn add_origins(
        &mut self,
        all: impl Iterator<Item = (ShaderHash, Origin)>,
        named: &[Diagnostic],
    ) -> io::Result<Vec<Diagnostic>> {
        let mut diagnostics: Vec<Diagnostic> = read_lines(&fs::read(self.path().join(FINDINGS))?)?;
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
        let mut names = HashMap::<_, HashMap<_, _>>::new();
        for (shader, it) in named.iter().filter_map(|it| Some((it.shader?, it))) {
            names.entry(shader).or_default().insert(it.identity(), &it.names);
        }
        let of = |diagnostic: &Diagnostic| found.get(&diagnostic.shader?);
        for diagnostic in &mut diagnostics {
            diagnostic.origins = of(diagnostic).map(|it| it.1.clone()).unwrap_or_default();
            if let Some(given) = diagnostic.shader.and_then(|hash| names.get(&hash)) {
                diagnostic.names = given
                    .get(&diagnostic.identity())
                    .copied()
                    .cloned()
                    .unwrap_or_else(|| shared_names(given));
            }
        }
        diagnostics.sort_by_cached_key(|it| {
            (of(it).map(|it| it.0), it.locations.first().map(|it| it.line), it.identity())
        });
        self.files.replace(FINDINGS, diagnostics.iter().map(json_line).collect::<String>());
        Ok(diagnostics)
    }

    /// Writes the findings again where a running shader's fault has been counted further since its line was written.
    pub fn update_counts(&mut self, count_of: impl Fn(&Diagnostic) -> Option<u32>) {
        let Ok(mut all) = fs::read(self.path().join(FINDINGS)).and_then(|it| read_lines::<Diagnostic>(&it))
        else {
            return;
        };
        let mut has_changed = false;
        for diagnostic in &mut all {
            if let Some((count, seen)) = count_of(diagnostic).zip(diagnostic.seen.as_mut()) {
                has_changed |= seen.count.replace(count) != Some(count);
            }
        }
        if has_changed {
            self.files.replace(FINDINGS, all.iter().map(json_line).collect::<String>());
        }
    }

    /// The stages of shaders that are not dumped by now will not be listed.
    pub fn forget_stages(&mut self) {
        self.dumps.forget_stages();
    }

    pub fn findings(&self) -> usize {
        self.groups.findings()
    }

    /// Adds what the findings say.
    pub fn complete(&self, mut summary: Summary) -> Summary {
        self.groups.fill(&mut summary);
        summary.rank_suspects();
        summary.ignored = self.ignored.len() as u64;
        Summary { format: FORMAT, incomplete: summary.incomplete || self.files.has_failed, ..summary }
    }

    /// On a full disk the totals stay right, and the lists are cut to the room that there is.
    pub fn write_summary(&mut self, summary: &Summary) {
        if !self
            .files
            .replace_anyway(SUMMARY, serde_json::to_string_pretty(summary).unwrap_or_default() + "\n")
        {
            let cut = |most| json_line(&Summary { incomplete: true, ..summary.with_lists_cut(most) });
            self.files.overwrite(
                SUMMARY,
                self.reserve.as_deref(),
                [usize::MAX, 100, 10, 0].into_iter().map(cut),
            );
        }
        if !self.files.replace_anyway(SUMMARY_TEXT, summary.text(usize::MAX) + "\n") {
            _ = fs::remove_file(self.path().join(SUMMARY_TEXT));
        }
    }

    pub fn has_failed(&self) -> bool {
        self.files.has_failed
    }

    /// For a failure of the journal's, by which nothing is lost.
    pub fn warn_of_failure(&mut self, why: &str) {
        self.files.warn(why);
    }

    pub fn fail(&mut self, why: &str) {
        self.files.fail(why);
    }

    pub fn discard(&mut self) {
        self.files.discard();
    }

    pub fn path(&self) -> &Path {
        &self.files.folder
    }
}

/// For a finding that the game's run did not have: the names that hold for all those that it had in that shader.
fn shared_names(by_identity: &HashMap<u128, &DebugNames>) -> DebugNames {
    let pipelines = HashSet::<_>::from_iter(by_identity.values().map(|it| &it.pipeline_name));
    DebugNames {
        shader_name: by_identity.values().find_map(|it| it.shader_name.clone()),
        pipeline_name: pipelines.iter().next().filter(|_| pipelines.len() == 1).and_then(|it| (*it).clone()),
    }
}

pub fn read_summary(run_folder: &Path) -> io::Result<Summary> {
    let text = decode(&fs::read(run_folder.join(SUMMARY))?).map_err(io::Error::other)?;
    Ok(serde_json::from_str(&text)?)
}
