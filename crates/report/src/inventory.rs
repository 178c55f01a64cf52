//! The shaders whose code a run has kept, and what each goes by.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;
use spirv::{Module, Op};
use spvguard_calls::ShaderHash;
use spvguard_calls::sanitizer::Shaders;
use spvguard_calls::text::counted;
use spvguard_check::stage::stage_of;

use crate::{Contents, Result};

/// Part of the output of `spvguard shaders --format json`.
#[derive(Serialize)]
pub struct KeptShader {
    pub shader: ShaderHash,
    pub name: Option<String>,
    /// Each with its stage.
    pub entry_points: Vec<(String, String)>,
    pub source_file: Option<String>,
    pub size: u64,
    /// How many of the kept pipelines and shader objects have it.
    pub pipelines: u64,
    pub pipeline_names: BTreeSet<String>,
    pub findings: u64,
    #[serde(skip)]
    pub file: PathBuf,
}

impl Contents {
    /// In the order of their hashes.
    pub fn kept_shaders(&self) -> Result<Vec<KeptShader>> {
        let kept = self.calls()?;
        let dumped = self.dumps.iter().filter_map(|(hash, files)| {
            Some((*hash, self.folder.join(files.iter().find(|it| it.ends_with(".spv"))?)))
        });
        let mut all = BTreeMap::new();
        for (hash, file) in BTreeMap::from_iter(kept.code.clone().into_iter().chain(dumped)) {
            all.insert(hash, KeptShader::read(hash, file, self.summary.shader_names.get(&hash).cloned())?);
        }
        let pipelines =
            kept.calls.iter().flat_map(|it| &it.call.objects).filter(|it| it.pipeline().is_some());
        for (_, hash) in
            BTreeSet::from_iter(pipelines.flat_map(|it| it.shaders().map(|code| (it.key, code.hash))))
        {
            all.entry(hash).and_modify(|it| it.pipelines += 1);
        }
        for finding in &self.findings {
            if let Some(shader) = finding.shader.and_then(|it| all.get_mut(&it)) {
                shader.findings += 1;
                shader.name = shader.name.take().or(finding.names.shader_name.clone());
                shader.pipeline_names.extend(finding.names.pipeline_name.clone());
            }
        }
        Ok(all.into_values().collect())
    }
}

impl KeptShader {
    fn read(shader: ShaderHash, file: PathBuf, name: Option<String>) -> Result<Self> {
        let code = crate::calls::read_code(&file)?;
        let words = spirv::words(&code);
        let module = Module::read(&words);
        Ok(Self {
            shader,
            name,
            entry_points: module.entry_points().map(|it| (stage_of(it.model).to_string(), it.name)).collect(),
            source_file: module.all(Op::Source).find_map(|it| Some(module.definition(it.word(2)?)?.text(1))),
            size: code.len() as u64,
            pipelines: 0,
            pipeline_names: BTreeSet::new(),
            findings: 0,
            file,
        })
    }

    /// `word` is its hash, the start of that, its debug name or its source file.
    pub fn goes_by(&self, word: &str) -> bool {
        Shaders(vec![word.into()]).has(self.shader, self.name.as_deref())
            || self.source_file.as_deref() == Some(word)
    }

    /// It is not yet printable.
    pub fn description(&self) -> String {
        let name = self.name.iter().map(|it| format!("named \"{it}\""));
        let entries = self.entry_points.iter().take(3).map(|(stage, name)| format!("{stage} \"{name}\""));
        let source = self.source_file.iter().map(|it| format!("from {it}"));
        let counts = [(self.size, "byte"), (self.pipelines, "pipeline"), (self.findings, "finding")];
        let counts = counts.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun));
        let pipelines = self.pipeline_names.iter().take(3).map(|it| format!("in \"{it}\""));
        let parts = [format!("shader {}", self.shader)]
            .into_iter()
            .chain(name)
            .chain(entries)
            .chain(source)
            .chain(counts)
            .chain(pipelines);
        Vec::from_iter(parts).join(", ")
    }
}
