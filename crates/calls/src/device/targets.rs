//! Other GPUs, from a built-in name or a Vulkan Profiles JSON file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Device, Feature, Property};
use crate::Target;
use crate::generated::targets::TARGETS;

/// A full report of a GPU takes under 1 MiB.
const LARGEST_FILE: u64 = 16 << 20;

pub struct BuiltIn {
    pub name: &'static str,
    pub description: &'static str,
    pub api_version: &'static str,
    /// Names between spaces.
    pub(crate) extensions: &'static str,
    pub(crate) features: &'static str,
    /// A JSON object.
    pub(crate) properties: &'static str,
}

pub fn built_in() -> &'static [BuiltIn] {
    TARGETS
}

pub fn find(name: &str) -> Option<&'static BuiltIn> {
    TARGETS.iter().find(|it| it.name.eq_ignore_ascii_case(name))
}

impl BuiltIn {
    pub fn device(&self) -> Device {
        let (features, properties): (Vec<_>, Value) =
            (self.features.split(' ').collect(), serde_json::from_str(self.properties).unwrap_or_default());
        Device {
            api_version: self.api_version.parse().unwrap_or_default(),
            extensions: self.extensions.split_whitespace().map(String::from).collect(),
            features: Feature::ALL
                .iter()
                .copied()
                .filter(|it| features.contains(&it.to_string().as_str()))
                .collect(),
            properties: Property::ALL
                .iter()
                .filter_map(|it| Some((*it, properties.get(it.to_string())?.clone())))
                .collect(),
            ..Device::default()
        }
    }
}

impl Target {
    /// `word` is a built-in name, `FILE` for every profile in it, or `FILE#PROFILE` for one.
    pub fn find(word: &str, to_path: impl Fn(&str) -> PathBuf) -> Result<Vec<Self>, String> {
        if let Some(built_in) = find(word) {
            return Ok(vec![Self::new(word.into(), built_in.device())]);
        }
        let (file, chosen) = word
            .rsplit_once('#')
            .filter(|_| !to_path(word).exists())
            .map_or((word, None), |it| (it.0, Some(it.1)));
        let profiles = read(&to_path(file))?;
        let names: Vec<_> = profiles.iter().map(|it| it.0.clone()).collect();
        let wanted =
            profiles.into_iter().filter(|it| chosen.is_none_or(|chosen| it.0.eq_ignore_ascii_case(chosen)));
        let name = |profile| {
            if chosen.is_none() && names.len() > 1 { format!("{file}#{profile}") } else { word.into() }
        };
        let found: Vec<_> = wanted.map(|(profile, device)| Self::new(name(profile), device)).collect();
        if found.is_empty() { Err(format!("its profiles are {}", names.join(", "))) } else { Ok(found) }
    }

    /// As `find`, for a word that must name one device.
    pub fn find_device(word: &str, to_path: impl Fn(&str) -> PathBuf) -> Result<Device, String> {
        match &Self::find(word, to_path)?[..] {
            [only] => Device::from_profile(&only.profile).map_err(|error| error.to_string()),
            several => {
                let names: Vec<_> = several.iter().map(|it| it.name.as_str()).collect();
                Err(format!("it has several profiles; name one of {}", names.join(", ")))
            }
        }
    }

    /// A profile's extensions are those that its GPU offers, unless it says more.
    pub fn complete(mut device: Device) -> Device {
        let offers = device.has_extension("VK_KHR_format_feature_flags2");
        device.extras.offers_format_feature_flags2.get_or_insert(offers);
        device
    }

    fn new(name: String, device: Device) -> Self {
        Self { name, profile: Self::complete(device).to_profile().into() }
    }
}

fn read(path: &Path) -> Result<Vec<(String, Device)>, String> {
    if !path.is_file() {
        let names: Vec<_> = built_in().iter().map(|it| it.name).collect();
        return Err(format!("it is no file, and none of {}", names.join(", ")));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20));
    }
    Device::from_profiles(&crate::text::decode(&bytes)?).map_err(|error| error.to_string())
}
