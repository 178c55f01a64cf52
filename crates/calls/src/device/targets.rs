//! Other GPUs, from a built-in name, a Vulkan Profiles JSON file or a report of vulkan.gpuinfo.org.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Device, Feature, ProfileFile, Property};
use crate::Target;
use crate::generated::targets::TARGETS;

/// A full report of a GPU takes under 1 MiB.
const LARGEST_FILE: u64 = 16 << 20;

/// The targets that Mesa compiles for without the hardware, each with Mesa's name for its chip.
const CHIPS: [(&str, &str); 5] = [
    ("amd-rx-5700", "amd:navi10"),
    ("amd-rx-9070-xt", "amd:gfx1201"),
    ("steam-deck", "amd:vangogh"),
    ("adreno-740", "adreno:740"),
    ("apple-m1", "apple:m1"),
];

pub struct BuiltIn {
    pub name: &'static str,
    pub description: &'static str,
    /// The name by which other profiles build on it.
    pub(crate) profile: &'static str,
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

/// By its own name, or by that of its chip.
pub fn find(name: &str) -> Option<&'static BuiltIn> {
    TARGETS.iter().find(|it| [it.name].into_iter().chain(it.chip()).any(|it| it.eq_ignore_ascii_case(name)))
}

pub(super) fn find_profile(profile: &str) -> Option<&'static BuiltIn> {
    TARGETS.iter().find(|it| it.profile == profile)
}

impl BuiltIn {
    /// Such as `amd:navi10`, where Mesa has a compiler for this GPU.
    pub fn chip(&self) -> Option<&'static str> {
        CHIPS.iter().find(|row| row.0 == self.name).map(|row| row.1)
    }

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
    /// Each word is a built-in name, `FILE` for every profile in it, or `FILE#PROFILE` for one. A profile may
    /// build on those in any of the files.
    pub fn find_each(words: &[&str], to_path: impl Fn(&str) -> PathBuf) -> Vec<Result<Vec<Self>, String>> {
        let sources: Vec<_> = words.iter().map(|word| Source::open(word, &to_path)).collect();
        let files: Vec<_> = sources
            .iter()
            .flatten()
            .filter_map(|it| if let Source::File { file, .. } = it { Some(file) } else { None })
            .collect();
        words.iter().zip(&sources).map(|(word, source)| source.as_ref()?.targets(word, &files)).collect()
    }

    pub fn find(word: &str, to_path: impl Fn(&str) -> PathBuf) -> Result<Vec<Self>, String> {
        Self::find_each(&[word], to_path).remove(0)
    }

    /// For a word that must name one device. It may build on the profiles of `others`.
    pub fn find_device(
        word: &str,
        others: &[&str],
        to_path: impl Fn(&str) -> PathBuf,
    ) -> Result<Device, String> {
        match &Self::find_each(&[&[word], others].concat(), to_path).remove(0)?[..] {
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

enum Source<'a> {
    BuiltIn(&'static BuiltIn),
    File { name: &'a str, file: ProfileFile, chosen: Option<&'a str> },
}

impl<'a> Source<'a> {
    fn open(word: &'a str, to_path: impl Fn(&str) -> PathBuf) -> Result<Self, String> {
        if let Some(built_in) = find(word) {
            return Ok(Self::BuiltIn(built_in));
        }
        let (name, chosen) = word
            .rsplit_once('#')
            .filter(|_| !to_path(word).exists())
            .map_or((word, None), |it| (it.0, Some(it.1)));
        Ok(Self::File { name, file: read(&to_path(name))?, chosen })
    }

    fn targets(&self, word: &str, all_files: &[&ProfileFile]) -> Result<Vec<Target>, String> {
        let (name, file, chosen) = match self {
            Self::BuiltIn(built_in) => return Ok(vec![Target::new(word.into(), built_in.device())]),
            Self::File { name, file, chosen } => (name, file, chosen),
        };
        let profiles = file.devices(all_files).map_err(|error| error.to_string())?;
        let names: Vec<_> = profiles.iter().map(|it| it.0.clone()).collect();
        let wanted =
            profiles.into_iter().filter(|it| chosen.is_none_or(|chosen| it.0.eq_ignore_ascii_case(chosen)));
        let label = |profile| {
            if chosen.is_none() && names.len() > 1 { format!("{name}#{profile}") } else { word.into() }
        };
        let found: Vec<_> = wanted.map(|(profile, device)| Target::new(label(profile), device)).collect();
        if found.is_empty() { Err(format!("its profiles are {}", names.join(", "))) } else { Ok(found) }
    }
}

fn read(path: &Path) -> Result<ProfileFile, String> {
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
    ProfileFile::parse(&crate::text::decode(&bytes)?).map_err(|error| error.to_string())
}
