//! Other GPUs, from a built-in name or a Vulkan Profiles JSON file.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_check::{Device, targets};

/// A full report of a GPU takes under 1 MiB.
const LARGEST_FILE: u64 = 16 << 20;

/// Part of the journal's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// As the user wrote it, with `#profile` added where a file has several.
    pub name: String,
    pub profile: Arc<str>,
}

impl Target {
    /// `word` is a built-in name, `FILE` for every profile in it, or `FILE#PROFILE` for one.
    pub fn find(word: &str, to_path: impl Fn(&str) -> std::path::PathBuf) -> Result<Vec<Self>, String> {
        if let Some(built_in) = targets::find(word) {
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

    fn new(name: String, mut device: Device) -> Self {
        // A target's extensions are those that it offers.
        let offers = device.has_extension("VK_KHR_format_feature_flags2");
        device.extras.offers_format_feature_flags2.get_or_insert(offers);
        Self { name, profile: device.to_profile().into() }
    }
}

fn read(path: &Path) -> Result<Vec<(String, Device)>, String> {
    if !path.is_file() {
        let names: Vec<_> = targets::built_in().iter().map(|it| it.name).collect();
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
