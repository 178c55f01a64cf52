//! What a record says: JSON, and after a NUL the words of a module.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use spvguard_calls::device::{ApiVersion, FEATURE_STRUCTS};
use spvguard_calls::fossilize::{APPLICATION, APPLICATION_LINK, RECORDS};
use spvguard_calls::model::Structure;
use spvguard_calls::{MAX_CODE_SIZE, ShaderHash, device};

use super::archive::Record;
use crate::inputs::Application;

/// No checksum covers a record's tag, so it is held against the payload.
pub fn read(file: &mut File, record: Record) -> io::Result<Vec<u8>> {
    let payload = record.payload(file)?;
    let members: BTreeMap<String, IgnoredAny> = serde_json::from_slice(split(&payload).0).unwrap_or_default();
    let known = RECORDS
        .iter()
        .map(|it| (it.0, it.1))
        .chain([(APPLICATION, "applicationInfo"), (APPLICATION_LINK, "link")]);
    let held: Vec<_> = known.filter(|it| members.contains_key(it.1)).collect();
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
    let info = &json["applicationInfo"];
    let (text, number) = (
        |key: &str| info[key].as_str().map(String::from),
        |key: &str| info[key].as_u64().map(|it| it as u32),
    );
    Application {
        api_version: number("apiVersion").map(ApiVersion::from_packed),
        disabled: disabled.collect(),
        names: device::Application {
            name: text("applicationName"),
            version: number("applicationVersion").unwrap_or(0),
            engine: text("engineName"),
            engine_version: number("engineVersion").unwrap_or(0),
            executable: None,
        },
    }
}

/// The create info of a record that is no module.
pub fn create_info(payload: &[u8]) -> io::Result<Structure> {
    let json: Value = serde_json::from_slice(split(payload).0)?;
    let found = RECORDS.iter().find_map(|it| Some((it.2, json[it.1].as_object()?.values().next()?)));
    let (definition, info) = found.ok_or_else(describes_nothing)?;
    Structure::from_json(definition, info).map_err(io::Error::other)
}

fn describes_nothing() -> io::Error {
    io::Error::other("it describes nothing")
}

fn split(payload: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(0, payload).map_or((payload, &[]), |at| (&payload[..at], &payload[at + 1..]))
}

pub struct Module {
    pub code: Vec<u8>,
    /// Where `spvguard report` has masked a name in the code.
    pub original_hash: Option<ShaderHash>,
}

pub fn module(payload: &[u8]) -> io::Result<Module> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Entry {
        spvguard_hash: Option<ShaderHash>,
        code_size: u64,
        varint_offset: usize,
        varint_size: usize,
        code: Option<String>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Payload {
        shader_modules: BTreeMap<String, Entry>,
    }
    let Payload { shader_modules } = serde_json::from_slice(split(payload).0)?;
    let module = shader_modules.into_values().next().ok_or_else(describes_nothing)?;
    if module.code_size > MAX_CODE_SIZE {
        return Err(io::Error::other(format!("its code is over {} MiB", MAX_CODE_SIZE >> 20)));
    }
    let code = match module.code {
        Some(text) => BASE64_STANDARD.decode(text).ok(),
        None => (split(payload).1.get(module.varint_offset..))
            .and_then(|rest| from_varints(rest.get(..module.varint_size)?, module.code_size)),
    };
    code.filter(|it| it.len() as u64 / 4 == module.code_size / 4)
        .map(|code| Module { code, original_hash: module.spvguard_hash })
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
