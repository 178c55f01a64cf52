//! `shaders/` and `stages.jsonl`.

mod commands;
mod unlisted;

use std::fs;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use spvguard_calls::text::{Count, Printable};
use spvguard_calls::{DeviceId, Object, Route, ShaderHash, Stage};
use spvguard_check::Source;
use spvguard_check::diagnostic::{Diagnostic, Shader};
use spvguard_check::stage::first_stage;
use spvguard_check::validator::Options;

use crate::files::Files;
use crate::layout::{SHADERS, STAGES, device_file, dumped_shader, json_line};
use unlisted::{StageUse, Unlisted, stages_in};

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

/// A shader, with how it was checked.
#[derive(Clone, Copy)]
pub struct ShaderUse<'a> {
    pub shader: &'a Shader,
    pub stage: Option<&'a Stage>,
    pub options: &'a Options,
}

pub struct Dumps {
    /// `shaders/<hash>.<stage>`, for each shader on disk.
    stems: HashMap<ShaderHash, String>,
    /// Those that have their `.spvasm` and `.txt` too.
    with_text: HashSet<ShaderHash>,
    unlisted: Unlisted,
    listed: HashSet<u128>,
}

impl Dumps {
    pub fn resume(files: &mut Files) -> Self {
        let names = files.own_names().filter(|it| it.starts_with(SHADERS));
        let (mut stems, mut with_text) = (HashMap::default(), HashSet::default());
        for (hash, path) in
            names.map(|it| files.folder.join(it)).filter_map(|path| Some((dumped_shader(&path)?, path)))
        {
            if path.extension().is_some_and(|it| it == "txt") {
                with_text.extend(path.with_extension("spvasm").exists().then_some(hash));
            } else if path.extension().is_some_and(|it| it == "spv") {
                stems.insert(hash, format!("{SHADERS}/{}", path.file_stem().unwrap_or_default().display()));
            }
        }
        let listed = files.resume_lines(STAGES).iter().map(|line| identity(line)).collect();
        Self { stems, with_text, unlisted: Unlisted::default(), listed }
    }

    /// Gives the path of the code, where all could be saved.
    pub fn save(
        &mut self,
        files: &mut Files,
        used: ShaderUse,
        findings: &[Diagnostic],
        with_text: bool,
    ) -> Option<String> {
        let shader = used.shader;
        let stem = self.stems.get(&shader.hash).cloned().or_else(|| self.save_code(files, used))?;
        let code_file = format!("{stem}.spv");
        if !with_text || self.with_text.contains(&shader.hash) {
            return Some(code_file);
        }
        let head = format!("shader {}, {} bytes\n", shader.hash, Count(shader.code.len() as u64));
        // The `.txt` is last, since a checker that takes over writes both again where it is missing.
        let is_saved = files.create(&format!("{stem}.spvasm"), printable_lines(shader.listing.text()))
            && files.create(&format!("{stem}.txt"), head);
        self.with_text.insert(is_saved.then_some(shader.hash)?);

        if findings.iter().all(|it| it.source == Source::Rules) {
            let purpose = match findings {
                [] => "To validate it for this device",
                _ => "The finding below is not from spirv-val. To run that too",
            };
            self.add_text(files, shader.hash, &commands::validate(purpose, &code_file, used.options));
        }
        Some(code_file)
    }

    /// Gives its stem.
    fn save_code(&mut self, files: &mut Files, ShaderUse { shader, stage, .. }: ShaderUse) -> Option<String> {
        let first_entry = || first_stage(&spirv::words(&shader.code));
        let kind = stage.map(|it| it.kind).or_else(first_entry).unwrap_or_default();
        let stem = format!("{SHADERS}/{}.{}", shader.hash, kind.file_suffix());
        if self.stems.is_empty() {
            _ = fs::create_dir(files.folder.join(SHADERS));
        }
        self.stems
            .insert(shader.hash, files.replace(&format!("{stem}.spv"), &shader.code).then(|| stem.clone())?);
        self.unlisted.stages_of(shader.hash).into_iter().for_each(|it| self.list(files, shader.hash, it));
        Some(stem)
    }

    pub fn has_text(&self, hash: ShaderHash) -> bool {
        self.with_text.contains(&hash) && self.has(hash)
    }

    pub fn has(&self, hash: ShaderHash) -> bool {
        self.stems.contains_key(&hash)
    }

    pub fn forget_stages(&mut self) {
        self.unlisted.clear();
    }

    pub fn add_text(&self, files: &mut Files, hash: ShaderHash, text: &str) {
        if let Some(stem) = self.stems.get(&hash).filter(|_| self.with_text.contains(&hash)) {
            files.append(&format!("{stem}.txt"), &format!("\n{text}\n"));
        }
    }

    /// The command that shows a finding again, where another tool can.
    pub fn add_reproduction(&self, files: &mut Files, used: ShaderUse, source: Source) {
        let Some(stem) = self.stems.get(&used.shader.hash) else { return };
        let (purpose, file) = ("To see it again", format!("{stem}.spv"));
        let text = match (source, used.stage) {
            (Source::Validator, _) => commands::validate(purpose, &file, used.options),
            (Source::ValidatorAfterOthers, _) => {
                "spirv-val shows this one once the faults before it are fixed.".into()
            }
            (Source::ValidatorAfterSpecialization, Some(stage)) => {
                commands::validate_specialized(purpose, &file, used.options, &used.shader.code, stage)
            }
            _ => return,
        };
        self.add_text(files, used.shader.hash, &text);
    }

    pub fn add_stages_of(&mut self, files: &mut Files, device: DeviceId, pipeline: &Object) {
        self.unlisted.add_pipeline(device, pipeline);
        for shader in pipeline.shaders().map(|it| it.hash) {
            if self.has(shader) {
                stages_in(pipeline, device, shader).for_each(|it| self.list(files, shader, it));
            }
        }
    }

    pub fn add_stage(
        &mut self,
        files: &mut Files,
        shader: ShaderHash,
        device: DeviceId,
        route: Route,
        stage: &Stage,
    ) {
        if self.has(shader) {
            self.list(files, shader, (device, route, stage.clone()));
        } else {
            self.unlisted.add_stage(shader, device, route, stage);
        }
    }

    fn list(&mut self, files: &mut Files, shader: ShaderHash, (device, route, details): StageUse) {
        let (stage, device) = (details.kind.to_string(), Some(device_file(device)));
        let line = json_line(&StageLine { shader, stage, route, device, details });
        if self.listed.insert(identity(line.trim_end())) {
            files.append(STAGES, &line);
        }
    }
}

fn identity(line: &str) -> u128 {
    xxhash_rust::xxh3::xxh3_128(line.as_bytes())
}

/// Strings in a shader may hold terminal escapes, and people `cat` these files. Lines keep their numbers.
pub fn printable_lines(text: &str) -> String {
    let is_plain_byte = |byte: u8| matches!(byte, b'\t' | b'\n' | b' '..=b'~');
    // With no early exit, the compiler takes many bytes at a time.
    let is_plain = |text: &str| text.bytes().fold(true, |so_far, byte| so_far & is_plain_byte(byte));
    if text.ends_with('\n') && is_plain(text) {
        return text.into();
    }
    let mut printable = String::with_capacity(text.len() + 1);
    for line in text.lines() {
        if is_plain(line) {
            printable += line
        } else {
            printable += &Printable(line).to_string()
        }
        printable.push('\n');
    }
    printable
}

#[cfg(test)]
mod tests {
    use spvguard_calls::Device;
    use spvguard_check::Listing;

    use super::*;

    #[test]
    fn a_text_that_a_killed_checker_left_empty_is_written_again() {
        let folder = tempfile::tempdir().unwrap();
        let shader =
            Shader { hash: ShaderHash(1), code: vec![0; 4], listing: Listing::new("OpNop\n".into()) };
        let used =
            ShaderUse { shader: &shader, stage: None, options: &Options::for_device(&Device::default()) };
        let save = || {
            let mut files = Files::resume(folder.path());
            let code_file = Dumps::resume(&mut files).save(&mut files, used, &[], true).unwrap();
            folder.path().join(code_file).with_extension("txt")
        };
        let (text_file, whole) = (save(), fs::read_to_string(save()).unwrap());
        fs::write(&text_file, "").unwrap();
        assert_eq!(fs::read_to_string(save()).unwrap(), whole);
        assert!(whole.starts_with("shader 0000000000000001, 4 bytes"));
    }
}
