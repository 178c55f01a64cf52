//! Vulkan Profiles JSON, in and out.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::structure::{Field, Type};
use super::{Device, FEATURE_STRUCTS, PROPERTY_STRUCTS, Property, gpuinfo, targets};

/// The version of what `to_profile` writes.
const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("it is not JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error(
        "it has no \"profiles\", so it is no Vulkan profile (`vulkaninfo --json` writes one), and it is no report of vulkan.gpuinfo.org"
    )]
    NoProfiles,
    #[error("the profile {0} has no \"api-version\" such as \"1.3.0\"")]
    NoVersion(String),
    #[error("the profile {0} names the capabilities {1}, which the file does not have")]
    NoBlock(String, String),
    #[error("the profile {0} builds on {1}, which is neither built in nor in a file that is given")]
    NoParent(String, String),
    #[error("{0} is {1}, where {2} belongs")]
    WrongValue(&'static str, String, &'static str),
}

/// A file with at least one profile.
pub struct ProfileFile(Value);

impl ProfileFile {
    /// It takes a report of vulkan.gpuinfo.org too.
    pub fn parse(text: &str) -> Result<Self, ProfileError> {
        let file: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        let file = gpuinfo::as_profile(&file).unwrap_or(file);
        entries(&file["profiles"]).next().ok_or(ProfileError::NoProfiles)?;
        Ok(Self(file))
    }

    /// Each of its profiles, by name. They may build on those of `others`, and on the built-in ones.
    pub fn devices(&self, others: &[&Self]) -> Result<Vec<(String, Device)>, ProfileError> {
        let files = [&[self], others].concat();
        entries(&self.0["profiles"])
            .map(|(name, _)| Ok((name.clone(), Device::from_named_profile(&files, name)?)))
            .collect()
    }
}

impl Device {
    /// Every profile of the file, by name.
    pub fn from_profiles(text: &str) -> Result<Vec<(String, Self)>, ProfileError> {
        ProfileFile::parse(text)?.devices(&[])
    }

    /// Reads the device from the file's first profile.
    pub fn from_profile(text: &str) -> Result<Self, ProfileError> {
        Ok(Self::from_profiles(text)?.swap_remove(0).1)
    }

    /// `files` are searched in their order for the profiles that it builds on, and the first has it.
    fn from_named_profile(files: &[&ProfileFile], name: &str) -> Result<Self, ProfileError> {
        let own = &files[0].0;
        let version = own["profiles"][name]["api-version"].as_str().and_then(|text| text.parse().ok());
        let api_version = version.ok_or_else(|| ProfileError::NoVersion(name.into()))?;
        let extras = serde_json::from_value(own["spvguard"].clone()).unwrap_or_default();
        let mut device = Self { api_version, extras, ..Self::default() };

        let mut lineage = BTreeSet::from([name]);
        let mut pending = vec![(name, own)];
        while let Some((current, file)) = pending.pop() {
            let profile = &file["profiles"][current];
            for parent in
                items(&profile["profiles"]).iter().filter_map(Value::as_str).filter(|it| lineage.insert(it))
            {
                let mut candidates = [file].into_iter().chain(files.iter().map(|it| &it.0));
                match (
                    candidates.find(|it| it["profiles"].get(parent).is_some()),
                    targets::find_profile(parent),
                ) {
                    (Some(file), _) => pending.push((parent, file)),
                    (None, Some(built_in)) => device.add(built_in.device()),
                    (None, None) => return Err(ProfileError::NoParent(current.into(), parent.into())),
                }
            }
            for entry in items(&profile["capabilities"]) {
                // A list in place of a name means "any one of these".
                let alternatives = entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
                let blocks = alternatives.iter().map(|block| {
                    let found = block.as_str().and_then(|block| file["capabilities"].get(block));
                    Self::from_block(
                        found.ok_or_else(|| ProfileError::NoBlock(current.into(), block.to_string()))?,
                    )
                });
                let blocks: Vec<Self> = blocks.collect::<Result<_, _>>()?;
                device.add(blocks.into_iter().reduce(Self::in_common).unwrap_or_default());
            }
        }
        Ok(device)
    }

    fn from_block(block: &Value) -> Result<Self, ProfileError> {
        let mut device = Self::default();
        device.extensions.extend(entries(&block["extensions"]).map(|(name, _)| name.clone()));
        for (name, values) in entries(&block["features"]) {
            let members = FEATURE_STRUCTS.iter().filter(|it| it.is_named(name)).flat_map(|it| it.members);
            for (member, feature) in members.filter(|it| !values[it.0].is_null()) {
                device
                    .features
                    .extend((typed(member, Type::Bool, &values[member])? == true).then_some(*feature));
            }
        }
        for (name, values) in entries(&block["properties"]) {
            if let Some(structure) = PROPERTY_STRUCTS.iter().find(|it| it.is_named(name)) {
                device.take_fields(structure.members, values)?;
            }
        }
        Ok(device)
    }

    fn take_fields(&mut self, fields: &[Field], values: &Value) -> Result<(), ProfileError> {
        for field in fields {
            match (field.key, field.kind, &values[field.name]) {
                (_, _, Value::Null) => {}
                (Some(key), kind, value) => self.raise(key, typed(field.name, kind, value)?),
                (None, Type::Struct(nested), value) => self.take_fields(nested, value)?,
                (None, ..) => {}
            }
        }
        Ok(())
    }

    fn in_common(mut self, other: Self) -> Self {
        self.extensions.retain(|name| other.extensions.contains(name));
        self.features.retain(|feature| other.features.contains(feature));
        self.properties.retain(|key, value| other.properties.get(key) == Some(value));
        self
    }

    fn add(&mut self, other: Self) {
        self.extensions.extend(other.extensions);
        self.features.extend(other.features);
        other.properties.into_iter().for_each(|(key, value)| self.raise(key, value));
    }

    fn raise(&mut self, key: Property, value: Value) {
        let merged = match self.properties.remove(&key) {
            Some(known) => stronger(known, value, key.to_string().starts_with("min")),
            None => value,
        };
        self.properties.insert(key, merged);
    }

    pub fn to_profile(&self) -> String {
        // Each feature and property is written once, in the first struct that has it.
        let mut unwritten = self.clone();
        let features = FEATURE_STRUCTS.iter().map(|structure| {
            let enabled = structure.members.iter().filter(|(_, feature)| unwritten.features.remove(feature));
            (structure.name, enabled.map(|(member, _)| (member.to_string(), true.into())).collect())
        });
        let features = without_empty(features);
        let properties =
            without_empty(PROPERTY_STRUCTS.iter().map(|it| (it.name, unwritten.give_fields(it.members))));
        let extensions: Value = self.extensions.iter().map(|name| (name, 1)).collect();
        let profile = json!({
            "$schema": "https://schema.khronos.org/vulkan/profiles-0.8-latest.json",
            "format": FORMAT,
            "spvguard": self.extras,
            "capabilities": { "device": { "extensions": extensions, "features": features, "properties": properties } },
            "profiles": { "VP_SPVGUARD_device": {
                "version": 1,
                "api-version": format!("{}.0", self.api_version),
                "label": self.name(),
                "description": "The device as the program enabled it",
                "capabilities": ["device"],
            } },
        });
        format!("{profile:#}\n")
    }

    fn give_fields(&mut self, fields: &[Field]) -> Map<String, Value> {
        let value = |field: &Field| {
            let value = match (field.key, field.kind) {
                (Some(key), _) => self.properties.remove(&key)?,
                (None, Type::Struct(nested)) => self.give_fields(nested).into(),
                (None, _) => return None,
            };
            Some((field.name.to_owned(), value))
        };
        fields.iter().filter_map(value).collect()
    }
}

impl Property {
    /// Fails for a value that a rule could not read, and would take as unknown.
    pub fn typed(self, value: &Value) -> Result<Value, ProfileError> {
        fn find(fields: &'static [Field], key: Property) -> Option<&'static Field> {
            fields.iter().find_map(|field| match field.kind {
                Type::Struct(nested) if field.key.is_none() => find(nested, key),
                _ => (field.key == Some(key)).then_some(field),
            })
        }
        let field = PROPERTY_STRUCTS
            .iter()
            .find_map(|it| find(it.members, self))
            .expect("each property is in a struct");
        let is_list = field.count > 1 && !matches!(field.kind, Type::Char)
            || matches!(field.kind, Type::Flags(_) | Type::Flags64(_));
        match is_list == value.is_array() {
            true => typed(field.name, field.kind, value),
            false => Err(ProfileError::WrongValue(
                field.name,
                value.to_string(),
                if is_list { "a list" } else { "one value" },
            )),
        }
    }
}

/// Tools and people write numbers as text or with a point, and Booleans as 0 or 1. A limit that
/// was passed over for its spelling would hide a warning.
fn typed(name: &'static str, kind: Type, value: &Value) -> Result<Value, ProfileError> {
    let written = || value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    let wrong = |wanted| ProfileError::WrongValue(name, value.to_string(), wanted);
    match (kind, value) {
        (Type::U32 | Type::I32, Value::Array(elements)) => {
            elements.iter().map(|it| typed(name, kind, it)).collect()
        }
        (Type::U32 | Type::I32, _) => {
            let number = written().trim().parse::<f64>().ok().filter(|it| it.fract() == 0.0);
            number.map(|it| (it as i64).into()).ok_or_else(|| wrong("a whole number"))
        }
        (Type::U64 | Type::Size, Value::String(text)) => {
            decimal_or_hex(text.trim()).map(Value::from).ok_or_else(|| wrong("a whole number"))
        }
        (Type::Bool, _) => match written().trim() {
            "true" | "1" => Ok(true.into()),
            "false" | "0" => Ok(false.into()),
            _ => Err(wrong("true or false")),
        },
        _ => Ok(value.clone()),
    }
}

pub(super) fn decimal_or_hex(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

/// A device meets every block of its profile, so of two statements the stronger one holds.
fn stronger(known: Value, new: Value, lower_is_stronger: bool) -> Value {
    match (known, new) {
        (Value::Bool(a), Value::Bool(b)) => (a || b).into(),
        (Value::Number(a), Value::Number(b)) => {
            (if (a.as_f64() < b.as_f64()) == lower_is_stronger { a } else { b }).into()
        }
        (Value::Array(a), Value::Array(b)) if a.first().is_some_and(Value::is_number) => {
            a.into_iter().zip(b).map(|(a, b)| stronger(a, b, lower_is_stronger)).collect()
        }
        (Value::Array(mut flags), Value::Array(mut more)) => {
            more.retain(|flag| !flags.contains(flag));
            flags.append(&mut more);
            flags.into()
        }
        (known, _) => known,
    }
}

fn without_empty<'a>(structs: impl Iterator<Item = (&'a str, Map<String, Value>)>) -> Value {
    structs.filter(|(_, members)| !members.is_empty()).collect()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
