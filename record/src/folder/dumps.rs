//! `shaders/` and `stages.jsonl`.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use spvguard_check::spirv::Module;
use spvguard_check::validator::Options;
use spvguard_check::{Count, Route, Source, Stage, StageKind};

use super::files::Files;
use super::{Case, SHADERS, STAGES, Shader};
use crate::journal::DeviceId;
use crate::{Printable, ShaderHash};

/// A line of `stages.jsonl`.
#[derive(Serialize, Deserialize)]
pub struct StageLine {
    pub shader: ShaderHash,
    stage: String,
    pub route: Route,
    /// The device's file. The first release did not write it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    #[serde(flatten)]
    pub details: Stage,
}

pub struct Dumps {
    /// `shaders/<hash>.<stage>`, for each shader on disk.
    stems: HashMap<ShaderHash, String>,
    /// The stages of shaders that may be dumped later, packed.
    unlisted: HashMap<ShaderHash, Vec<Vec<u8>>>,
    listed: HashSet<u128>,
}

impl Dumps {
    pub fn resume(files: &mut Files) -> Self {
        let names = fs::read_dir(files.folder.join(SHADERS)).into_iter().flatten().flatten();
        let stems = names.filter_map(|name| {
            let stem = name.file_name().to_str()?.strip_suffix(".txt")?.to_owned();
            Some((dumped_shader(&name.path())?, format!("{SHADERS}/{stem}")))
        });
        let listed = files.resume_lines(STAGES).iter().map(|line| identity(line)).collect();
        Self { stems: stems.collect(), unlisted: HashMap::new(), listed }
    }

    /// Gives the path of the code, where it could be saved.
    pub fn save(
        &mut self,
        files: &mut Files,
        shader: &Shader,
        case: &Case,
        module: &Module,
    ) -> Option<String> {
        if let Some(stem) = self.stems.get(&shader.hash) {
            return Some(format!("{stem}.spv"));
        }
        let first_entry = || module.entry_points().next().map(|it| StageKind::of(it.model));
        let kind = case.stage.map(|it| it.kind).or_else(first_entry).unwrap_or_default();
        let stem = format!("{SHADERS}/{}.{}", shader.hash, kind.file_suffix());
        let code_file = format!("{stem}.spv");
        _ = fs::create_dir(files.folder.join(SHADERS));
        let head = format!("shader {}, {} bytes\n", shader.hash, Count(shader.code.len() as u64));
        let is_saved = files.replace(&code_file, &shader.code)
            && files.replace(&format!("{stem}.spvasm"), printable_lines(shader.listing.text()))
            && files.replace(&format!("{stem}.txt"), head);
        self.stems.insert(shader.hash, is_saved.then_some(stem)?);

        if case.findings.iter().all(|it| it.source == Source::Rules) {
            let purpose = match case.findings {
                [] => "To validate it for this device",
                _ => "The finding below is not from spirv-val. To run that too",
            };
            self.add_command(files, shader.hash, purpose, case.options);
        }
        let stages = self.unlisted.remove(&shader.hash).unwrap_or_default();
        for (device, route, stage) in stages.iter().flat_map(|packed| postcard::from_bytes(packed)) {
            self.add_stage(files, shader.hash, device, route, &stage);
        }
        Some(code_file)
    }

    pub fn has(&self, hash: ShaderHash) -> bool {
        self.stems.contains_key(&hash)
    }

    pub fn forget_stages(&mut self) {
        self.unlisted.clear();
    }

    pub fn add_text(&self, files: &mut Files, hash: ShaderHash, text: &str) {
        if let Some(stem) = self.stems.get(&hash) {
            files.append(&format!("{stem}.txt"), &format!("\n{text}\n"));
        }
    }

    /// The command that shows a finding again, where another tool can.
    pub fn add_reproduction(
        &self,
        files: &mut Files,
        hash: ShaderHash,
        source: Source,
        case: &Case,
        module: &Module,
    ) {
        match (source, case.stage, self.stems.get(&hash)) {
            (Source::Validator, ..) => self.add_command(files, hash, "To see it again", case.options),
            (Source::ValidatorAfterOthers, ..) => {
                self.add_text(files, hash, "spirv-val shows this one once the faults before it are fixed.");
            }
            (Source::ValidatorAfterSpecialization, Some(stage), Some(stem)) => {
                let entries = stage.specialization.by_constant_id();
                let values = module.spec_constants().filter_map(|it| {
                    Some(format!(
                        "{}:{}",
                        it.constant_id,
                        it.show(entries.get(&it.constant_id)?.value_for(&it)?)
                    ))
                });
                let values = values.collect::<Vec<_>>().join(" ");
                let passes = "--freeze-spec-const --fold-spec-const-op-composite";
                let fold = format!(
                    "spirv-opt --skip-validation --set-spec-const-default-value '{values}' {passes} {stem}.spv -o -"
                );
                self.add_text(
                    files,
                    hash,
                    &format!(
                        "To see it again, in the run folder:\n{fold} | {}",
                        validation(case.options, "-")
                    ),
                );
            }
            _ => {}
        }
    }

    fn add_command(&self, files: &mut Files, hash: ShaderHash, purpose: &str, options: &Options) {
        let command =
            validation(options, &format!("{}.spv", self.stems.get(&hash).map_or("", String::as_str)));
        self.add_text(files, hash, &format!("{purpose}, in the run folder:\n{command}"));
    }

    pub fn add_stage(
        &mut self,
        files: &mut Files,
        shader: ShaderHash,
        device: DeviceId,
        route: Route,
        stage: &Stage,
    ) {
        if !self.stems.contains_key(&shader) {
            return self
                .unlisted
                .entry(shader)
                .or_default()
                .extend(postcard::to_stdvec(&(device, route, stage)));
        }
        let line = super::json_line(&StageLine {
            shader,
            stage: stage.kind.to_string(),
            route,
            device: Some(super::device_file(device)),
            details: stage.clone(),
        });
        if self.listed.insert(identity(line.trim_end())) {
            files.append(STAGES, &line);
        }
    }
}

/// The shader that a file in `shaders/` is about, where its name is one of ours.
pub fn dumped_shader(file: &Path) -> Option<ShaderHash> {
    let [hash, stage, "spv" | "spvasm" | "txt"] =
        file.file_name()?.to_str()?.split('.').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    hash.parse().ok().filter(|_| stage.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn identity(line: &str) -> u128 {
    xxhash_rust::xxh3::xxh3_128(line.as_bytes())
}

fn validation(options: &Options, input: &str) -> String {
    let arguments = options.arguments();
    let words = ["spirv-val"].into_iter().chain(arguments.iter().map(String::as_str)).chain([input]);
    Printable(shlex::try_join(words).unwrap_or_default()).to_string()
}

/// Strings in a shader may hold terminal escapes, and people `cat` these files. Lines keep their numbers.
fn printable_lines(text: &str) -> String {
    let is_plain = |line: &str| line.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte));
    text.lines()
        .map(|line| if is_plain(line) { format!("{line}\n") } else { format!("{}\n", Printable(line)) })
        .collect()
}
