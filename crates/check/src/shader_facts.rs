//! What a run knows of each shader, whatever its verdict.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spirv::Outline;
use spvguard_calls::text::clipped;

use crate::stage::stage_of;

/// A shader may have any number of names, of any length.
const MOST_NAMES: usize = 16;
const LONGEST_NAME: usize = 1024;

/// Part of a checkpoint's format, and of `shaders.jsonl`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ShaderFacts {
    pub name: Option<String>,
    pub source_file: Option<String>,
    /// Each is a stage and a name.
    pub entry_points: Vec<(String, String)>,
    pub size: u64,
    /// Counts the pipelines and shader objects that were made with it, repeats included.
    pub pipelines: u64,
    pub pipeline_names: BTreeSet<String>,
    /// Counts from the game's first device.
    pub first_made_ms: Option<u64>,
}

impl ShaderFacts {
    pub fn of_code(code: &[u8]) -> Self {
        let Outline { entry_points, source_file, .. } = Outline::of(&spirv::words(code));
        let entry_points = entry_points.iter().take(MOST_NAMES);
        Self {
            source_file: source_file.map(|it| clipped(&it, LONGEST_NAME)),
            entry_points: entry_points
                .map(|it| (stage_of(it.0).to_string(), clipped(&it.1, LONGEST_NAME)))
                .collect(),
            size: code.len() as u64,
            ..Self::default()
        }
    }

    pub fn add_pipeline_name(&mut self, name: &str) {
        if self.pipeline_names.len() < MOST_NAMES {
            self.pipeline_names.insert(clipped(name, LONGEST_NAME));
        }
    }

    /// A user may call the shader by its debug name, and by its source file with or without the folders.
    pub fn names(&self) -> Vec<&str> {
        let file = self.source_file.as_deref();
        [self.name.as_deref(), file, file.and_then(|it| it.rsplit(['/', '\\']).next())]
            .into_iter()
            .flatten()
            .collect()
    }
}
