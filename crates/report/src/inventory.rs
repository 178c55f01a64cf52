//! `shaders.jsonl`, which lists every shader of a run and what it goes by.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use spvguard_calls::ShaderHash;
use spvguard_calls::text::counted;
use spvguard_check::ShaderFacts;

use crate::files::Files;
use crate::layout::{INVENTORY, json_line, read_growing};
use crate::{Contents, Result};

/// A later line about a shader takes the place of the earlier ones.
#[derive(Serialize, Deserialize)]
pub(crate) struct ShaderLine<Facts> {
    pub shader: ShaderHash,
    #[serde(flatten)]
    pub facts: Facts,
}

#[derive(Default)]
pub(crate) struct InventoryWriter {
    /// How many lines this checker has in the file. What an earlier checker left there may be torn or ahead of the journal.
    lines: usize,
}

impl InventoryWriter {
    /// Appends the changes, so that a save costs little. A finished run has one line for each shader.
    pub fn save(
        &mut self,
        files: &mut Files,
        all: &BTreeMap<ShaderHash, ShaderFacts>,
        changed: &BTreeSet<ShaderHash>,
        is_last_time: bool,
    ) {
        let line = |shader: &ShaderHash| json_line(&ShaderLine { shader: *shader, facts: &all[shader] });
        let (lines, most) = (self.lines + changed.len(), all.len() * if is_last_time { 1 } else { 2 });
        if self.lines == 0 && !all.is_empty() || lines > most {
            files.replace(INVENTORY, all.keys().map(line).collect::<String>());
            self.lines = all.len();
        } else if !changed.is_empty() {
            files.append(INVENTORY, &changed.iter().map(line).collect::<String>());
            self.lines = lines;
        }
    }
}

/// A line of `spvguard shaders --format json`.
#[derive(Serialize)]
pub struct ListedShader {
    pub shader: ShaderHash,
    #[serde(flatten)]
    pub facts: ShaderFacts,
    pub findings: u64,
    /// `None` where the run has not kept its code.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

impl Contents {
    /// Empty for a run of a release that wrote no such list.
    pub(crate) fn inventory(&self) -> Result<BTreeMap<ShaderHash, ShaderFacts>> {
        let lines: Vec<ShaderLine<_>> = read_growing(&self.folder, INVENTORY, self.summary.ended.is_some())?;
        Ok(lines.into_iter().map(|it| (it.shader, it.facts)).collect())
    }

    pub fn shader_names(&self) -> Result<BTreeMap<ShaderHash, String>> {
        let of_findings = self.findings.iter().filter_map(|it| it.shader.zip(it.names.shader_name.clone()));
        let listed = self.inventory()?.into_iter().filter_map(|(shader, facts)| Some((shader, facts.name?)));
        Ok(of_findings.chain(listed).collect())
    }

    /// In the order in which the program first made them.
    pub fn shaders(&self) -> Result<Vec<ListedShader>> {
        let (mut facts, mut files) = (self.inventory()?, self.calls()?.code);
        files.extend(self.dumps.iter().filter_map(|(hash, files)| {
            Some((*hash, self.folder.join(files.iter().find(|it| it.ends_with(".spv"))?)))
        }));
        for (hash, file) in &files {
            if !facts.contains_key(hash) {
                facts.insert(*hash, ShaderFacts::of_code(&crate::calls::read_code(file)?));
            }
        }
        let listed = |(shader, facts)| {
            (shader, ListedShader { shader, facts, findings: 0, file: files.remove(&shader) })
        };
        let mut all = BTreeMap::from_iter(facts.into_iter().map(listed));
        for finding in &self.findings {
            if let Some(ListedShader { facts, findings, .. }) = finding.shader.and_then(|it| all.get_mut(&it))
            {
                *findings += 1;
                facts.name = facts.name.take().or(finding.names.shader_name.clone());
                finding.names.pipeline_name.iter().for_each(|it| facts.add_pipeline_name(it));
            }
        }
        let mut all = Vec::from_iter(all.into_values());
        all.sort_by_key(|it| it.facts.first_made_ms);
        Ok(all)
    }
}

impl ListedShader {
    /// The text has the game's own names in it, so show it through `Printable`.
    pub fn description(&self) -> String {
        const MOST_NAMES: usize = 3;
        let facts = &self.facts;
        let mut parts = vec![format!("shader {}", self.shader)];
        parts.extend(facts.name.iter().map(|it| format!("named \"{it}\"")));
        parts.extend(
            facts.entry_points.iter().take(MOST_NAMES).map(|(stage, name)| format!("{stage} \"{name}\"")),
        );
        parts.extend(facts.source_file.iter().map(|it| format!("from {it}")));
        let counts = [(facts.size, "byte"), (facts.pipelines, "pipeline"), (self.findings, "finding")];
        parts.extend(counts.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun)));
        parts.extend(facts.pipeline_names.iter().take(MOST_NAMES).map(|it| format!("in \"{it}\"")));
        parts.extend(facts.first_made_ms.map(|it| format!("first made after {:.2} s", it as f64 / 1000.0)));
        parts.join(", ")
    }
}
