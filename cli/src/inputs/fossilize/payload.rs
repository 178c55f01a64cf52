//! What a record says: JSON, and after a NUL the words of a module.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use spvguard_calls::device::{ApiVersion, FEATURE_STRUCTS};
use spvguard_calls::pipeline::{Binding, PushRange};
use spvguard_calls::{Handle, LayoutInfo, MAX_CODE_SIZE, MapEntry, Specialization};

use super::archive::Record;
use crate::inputs::Application;

pub const APPLICATION: u8 = 0;
pub const SET_LAYOUT: u8 = 2;
pub const PIPELINE_LAYOUT: u8 = 3;
pub const MODULE: u8 = 4;
pub const GRAPHICS: u8 = 6;
pub const COMPUTE: u8 = 7;
pub const RAY_TRACING: u8 = 9;
pub const LAST_TAG: u8 = 10;

/// The member of the JSON that goes with each tag.
const MEMBERS: [(u8, &str); 11] = [
    (APPLICATION, "applicationInfo"),
    (1, "samplers"),
    (SET_LAYOUT, "setLayouts"),
    (PIPELINE_LAYOUT, "pipelineLayouts"),
    (MODULE, "shaderModules"),
    (5, "renderPasses"),
    (5, "renderPasses2"),
    (GRAPHICS, "graphicsPipelines"),
    (COMPUTE, "computePipelines"),
    (8, "link"),
    (RAY_TRACING, "raytracingPipelines"),
];

/// No checksum covers a record's tag, so it is held against the payload.
pub fn read(file: &mut File, record: Record) -> io::Result<Vec<u8>> {
    let payload = record.payload(file)?;
    let members: BTreeMap<String, IgnoredAny> = serde_json::from_slice(split(&payload).0).unwrap_or_default();
    let held: Vec<_> = MEMBERS.iter().filter(|it| members.contains_key(it.1)).collect();
    match held.first().filter(|_| held.iter().all(|it| Some(it.0) != record.tag)) {
        Some((_, member)) => Err(io::Error::other(format!("its tag is damaged, since it holds {member}"))),
        None => Ok(payload),
    }
}

/// Fossilize records few feature structs, so only what it has as false is known to be off.
pub fn application(payload: &[u8]) -> Application {
    let json: Value = serde_json::from_slice(split(payload).0).unwrap_or_default();
    let features = &json["physicalDeviceFeatures"];
    let recorded = features["pNext"].as_array().into_iter().flatten().chain([features]);
    let disabled = recorded.flat_map(|values| {
        let kind = values["sType"].as_i64();
        let structures = FEATURE_STRUCTS.iter().filter(move |it| it.structure_type.map(i64::from) == kind);
        structures
            .flat_map(|it| it.members)
            .filter(|it| values[it.0] == 0 || values[it.0] == false)
            .map(|it| it.1)
    });
    let version = json["applicationInfo"]["apiVersion"].as_u64();
    Application {
        api_version: version.map(|it| ApiVersion::from_packed(it as u32)),
        disabled: disabled.collect(),
    }
}

/// Stands for an object, as a handle does in a game. 0 is null.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Hash(pub Handle);

impl TryFrom<String> for Hash {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&digits, 16).map(Self)
    }
}

/// The one object of a payload.
pub fn object<T: DeserializeOwned>(payload: &[u8]) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Payload<T> {
        #[serde(
            rename = "shaderModules",
            alias = "setLayouts",
            alias = "pipelineLayouts",
            alias = "graphicsPipelines"
        )]
        #[serde(alias = "computePipelines", alias = "raytracingPipelines")]
        objects: BTreeMap<String, T>,
    }
    let Payload { objects } = serde_json::from_slice(split(payload).0)?;
    objects.into_values().next().ok_or_else(|| io::Error::other("it describes nothing"))
}

fn split(payload: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(0, payload).map_or((payload, &[]), |at| (&payload[..at], &payload[at + 1..]))
}

pub fn code(payload: &[u8]) -> io::Result<Vec<u8>> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Module {
        code_size: u64,
        varint_offset: usize,
        varint_size: usize,
        code: Option<String>,
    }
    let module: Module = object(payload)?;
    if module.code_size > MAX_CODE_SIZE {
        return Err(io::Error::other(format!("its code is over {} MiB", MAX_CODE_SIZE >> 20)));
    }
    let code = match module.code {
        Some(text) => BASE64_STANDARD.decode(text).ok(),
        None => (split(payload).1.get(module.varint_offset..))
            .and_then(|rest| from_varints(rest.get(..module.varint_size)?, module.code_size)),
    };
    code.filter(|it| it.len() as u64 / 4 == module.code_size / 4)
        .ok_or_else(|| io::Error::other("its code does not decode"))
}

/// Each word is an unsigned LEB128. `None` for more than `most` bytes.
fn from_varints(bytes: &[u8], most: u64) -> Option<Vec<u8>> {
    let mut code = Vec::new();
    for varint in bytes.split_inclusive(|byte| byte & 0x80 == 0) {
        let is_sound = varint.len() <= 5 && varint.last()? & 0x80 == 0 && (code.len() as u64) < most;
        let word =
            is_sound.then(|| varint.iter().rfold(0, |word, byte| word << 7 | u64::from(byte & 0x7f)))?;
        code.extend(u32::try_from(word).ok()?.to_le_bytes());
    }
    Some(code)
}

pub fn set_layout(payload: &[u8]) -> io::Result<Vec<Binding>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry {
        binding: u32,
        descriptor_type: i32,
        descriptor_count: u32,
        stage_flags: u32,
    }
    #[derive(Deserialize)]
    struct Layout {
        #[serde(default)]
        bindings: Vec<Entry>,
    }
    let read = |it: Entry| Binding {
        number: it.binding,
        kind: it.descriptor_type,
        count: it.descriptor_count,
        stages: it.stage_flags,
    };
    Ok(object::<Layout>(payload)?.bindings.into_iter().map(read).collect())
}

pub fn pipeline_layout(payload: &[u8]) -> io::Result<LayoutInfo> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Range {
        stage_flags: u32,
        offset: u32,
        size: u32,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Layout {
        set_layouts: Vec<Hash>,
        push_constant_ranges: Vec<Range>,
    }
    let layout: Layout = object(payload)?;
    let read = |it: &Range| PushRange { stages: it.stage_flags, offset: it.offset, size: it.size };
    Ok(LayoutInfo {
        sets: layout.set_layouts.iter().map(|it| it.0).collect(),
        push_ranges: layout.push_constant_ranges.iter().map(read).collect(),
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SpecializationInfo {
    data: String,
    map_entries: Vec<SpecializationEntry>,
}

#[derive(Deserialize)]
struct SpecializationEntry {
    #[serde(rename = "constantID")]
    constant_id: u32,
    offset: u32,
    size: u64,
}

impl SpecializationInfo {
    pub fn read(&self) -> io::Result<Specialization> {
        let data = BASE64_STANDARD.decode(&self.data).map_err(io::Error::other)?;
        let data_size = data.len() as u64;
        let entries = self.map_entries.iter().map(|&SpecializationEntry { constant_id, offset, size }| {
            let bytes =
                MapEntry::range(offset, size, data_size).map(|it| &data[it.start as usize..it.end as usize]);
            MapEntry { constant_id, offset, size, value: bytes.map(MapEntry::value_of) }
        });
        Ok(Specialization { entries: entries.collect(), data_size, ..Specialization::default() })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn varint(word: u32) -> Vec<u8> {
        if word < 0x80 { vec![word as u8] } else { [vec![word as u8 | 0x80], varint(word >> 7)].concat() }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn words_come_back_from_varints(words in vec((any::<u32>(), 0..32).prop_map(|(word, shift)| word >> shift), 1..50)) {
            let varints: Vec<_> = words.iter().copied().flat_map(varint).collect();
            let code: Vec<_> = words.iter().flat_map(|it| it.to_le_bytes()).collect();
            prop_assert_eq!(from_varints(&varints, code.len() as u64 - 4), None);
            prop_assert_eq!(from_varints(&[&varints[..], &[0x80]].concat(), u64::MAX), None);
            prop_assert_eq!(from_varints(&varints, code.len() as u64), Some(code));
        }
    }
}
