//! A run's calls as an archive for Fossilize's replayer.

mod record;

use spvguard_calls::fossilize::DEFLATE;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::json;
use spvguard_calls::device::{Application, FEATURE_STRUCTS, Feature};
use spvguard_calls::fossilize::{APPLICATION, FEATURES, MAGIC, MODULE, VERSION};
use spvguard_calls::text::counted;
use spvguard_calls::{Device, Handle, ShaderHash, with_all_they_use};

use crate::calls::read::{code_files, read_code};
use crate::layout::is_device_file;
use crate::{Contents, Result};

#[derive(Default)]
pub struct Written {
    pub modules: u64,
    pub pipelines: u64,
    /// Each thing that the archive lacks, with how often.
    pub left_out: BTreeMap<String, u64>,
}

impl Written {
    pub fn totals(&self) -> String {
        format!("{} and {}", counted(self.modules, "module"), counted(self.pipelines, "pipeline"))
    }
}

/// Fossilize's own recorder has a hash in this place.
const APPLICATION_KEY: Handle = 1;

/// Whether `write` wrote the file that begins with these bytes.
pub fn is_own_archive(head: &[u8]) -> bool {
    head.starts_with(&[MAGIC, &[VERSION], record_key(APPLICATION, APPLICATION_KEY).as_bytes()].concat())
}

fn record_key(tag: u8, key: Handle) -> String {
    format!("{tag:024x}{key:016x}")
}

/// A module's key is its hash in the run.
pub fn write(contents: &Contents, output: &mut impl Write) -> Result<Written> {
    let kept = contents.calls()?;
    let mut written = Written::default();
    output.write_all(&[MAGIC, &[VERSION]].concat())?;
    add(
        output,
        APPLICATION,
        APPLICATION_KEY,
        contents.mask.json(&application(contents))?.to_string().as_bytes(),
    )?;

    let mut modules = HashSet::new();
    for (hash, name) in code_files(&contents.folder, &contents.changed) {
        let code = read_code(&contents.folder.join(name))?;
        if code.is_empty() || !code.len().is_multiple_of(4) {
            *written.left_out.entry("a module that is not made of whole words".into()).or_default() += 1;
        } else if modules.insert(hash) {
            add(output, MODULE, hash.0, &module(hash, &contents.mask.code(&code)))?;
        }
    }
    written.modules = modules.len() as u64;

    let mut converter = record::Converter { modules, held: HashSet::new(), left_out: &mut written.left_out };
    for object in with_all_they_use(kept.calls.iter().flat_map(|it| &it.call.objects), &mut HashSet::new()) {
        if let Some((tag, json)) = converter.record(object) {
            add(output, tag, object.key, contents.mask.json(&json)?.to_string().as_bytes())?;
            written.pipelines += u64::from(object.pipeline().is_some());
        }
    }
    Ok(written)
}

/// The replayer makes its device from this.
fn application(Contents { folder, summary, .. }: &Contents) -> serde_json::Value {
    let file = summary.devices.first().map(|it| &it.file).filter(|it| is_device_file(it));
    let profile = file.and_then(|it| fs::read_to_string(folder.join(it)).ok());
    let device = profile.and_then(|it| Device::from_profile(&it).ok()).unwrap_or_else(Device::boundless);
    let names = device.extras.application.clone();
    let names =
        names.unwrap_or(Application { name: Some(summary.program.name.clone()), ..Application::default() });
    let mut info = json!({
        "applicationVersion": names.version, "engineVersion": names.engine_version,
        "apiVersion": device.api_version.packed(),
    });
    for (key, name) in [("applicationName", names.name), ("engineName", names.engine)] {
        name.into_iter().for_each(|name| info[key] = name.into());
    }
    let structures = FEATURE_STRUCTS.iter().filter(|it| FEATURES.iter().any(|name| it.is_named(name)));
    // One with nothing on is left out, so that the replayer does not ask a driver for its extension.
    let structures = structures.filter(|it| it.members.iter().any(|member| device.has(member.1))).map(|it| {
        let mut members =
            serde_json::Value::from_iter(it.members.iter().map(|it| (it.0, u32::from(device.has(it.1)))));
        members["sType"] = it.structure_type.into();
        members
    });
    let mut features = json!({"robustBufferAccess": u32::from(device.has(Feature::robustBufferAccess))});
    Some(Vec::from_iter(structures))
        .filter(|it| !it.is_empty())
        .into_iter()
        .for_each(|it| features["pNext"] = it.into());
    json!({"version": VERSION, "applicationInfo": info, "physicalDeviceFeatures": features})
}

/// JSON, a NUL, and each word as a LEB128.
fn module(hash: ShaderHash, code: &[u8]) -> Vec<u8> {
    let words = code.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word));
    let varints =
        words.fold(Vec::new(), |all, word| postcard::to_extend(&word, all).expect("a vector has room"));
    let mut module =
        json!({"flags": 0, "codeSize": code.len(), "varintOffset": 0, "varintSize": varints.len()});
    if hash != ShaderHash::of(code) {
        // The shader keeps its hash where a name in it is masked. Fossilize passes over this member.
        module["spvguardHash"] = json!(hash);
    }
    let json = json!({"version": VERSION, "shaderModules": {hash.to_string(): module}});
    [json.to_string().as_bytes(), &[0], &varints].concat()
}

fn add(output: &mut impl Write, tag: u8, key: Handle, payload: &[u8]) -> Result<()> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
    packer.write_all(payload)?;
    let stored = packer.finish()?;
    let numbers = [stored.len() as u32, DEFLATE, crc32fast::hash(&stored), payload.len() as u32];
    let key = record_key(tag, key);
    Ok(output.write_all(&[key.as_bytes(), numbers.map(u32::to_le_bytes).as_flattened(), &stored].concat())?)
}
