//! Where a setting's value comes from, in the order that Khronos's layers use.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use spvguard_calls::text;
use spvguard_os::{self as os, UserFolder};

use super::NAMES;

pub const FILE_NAME: &str = "vk_layer_settings.txt";
const FILE_PREFIX: &str = "spvguard_validation.";
const VARIABLE_PREFIXES: [&str; 4] = ["SPVGUARD_", "VK_SPVGUARD_VALIDATION_", "VK_VALIDATION_", "VK_"];

pub struct Given {
    pub value: OsString,
    /// What the user called the setting, for a message.
    pub origin: String,
}

#[derive(Default)]
pub struct Sources {
    pub variables: HashMap<OsString, OsString>,
    /// The settings that the program gave through `VK_EXT_layer_settings`.
    pub from_program: Vec<(String, String)>,
    pub from_file: Vec<(String, String)>,
    pub file: Option<PathBuf>,
    pub complaints: Vec<String>,
}

impl Sources {
    /// `last_resort` is the settings file to read where the user has set up no other.
    pub fn gather(from_program: Vec<(String, String)>, last_resort: Option<&Path>) -> Self {
        let mut sources = Self { variables: os::variables().collect(), from_program, ..Self::default() };
        if let Some(path) =
            sources.settings_file().or(last_resort.filter(|it| it.is_file()).map(PathBuf::from))
        {
            match fs::read(&path) {
                Ok(bytes) => {
                    sources.read_file(&bytes);
                    sources.file = Some(std::path::absolute(&path).unwrap_or(path));
                }
                Err(error) => sources.complaints.push(format!("cannot read {}: {error}", path.display())),
            }
        }
        sources
    }

    /// Only the first is read, so a file left by Vulkan Configurator wins over the variable.
    fn settings_file(&self) -> Option<PathBuf> {
        let configured = os::configured_files(FILE_NAME).into_iter().find(|path| path.is_file());
        let named = self.variable("VK_LAYER_SETTINGS_PATH").map(PathBuf::from);
        let named = named.map(|path| if path.is_dir() { path.join(FILE_NAME) } else { path });
        configured.or(named)
    }

    pub fn read_file(&mut self, bytes: &[u8]) {
        let text = text::decode(bytes)
            .inspect_err(|why| self.complaints.push(format!("{FILE_NAME} is not read: {why}")));
        for line in text.unwrap_or_default().split(['\n', '\r']) {
            let line = line.split('#').next().unwrap_or_default();
            let (key, value) = line.split_once('=').map_or((line, None), |(key, value)| (key, Some(value)));
            let key = key.trim().to_lowercase();
            match (key.strip_prefix(FILE_PREFIX), value) {
                (Some(name), Some(value)) => {
                    self.from_file.push((name.into(), unquoted(value.trim()).into()))
                }
                (Some(_), None) => self.complaints.push(format!("{FILE_NAME} has no \"=\" in \"{key}\"")),
                (None, _) => {}
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<Given> {
        let in_environment = VARIABLE_PREFIXES.iter().find_map(|prefix| {
            let origin = format!("{prefix}{}", name.to_uppercase());
            Some(Given { value: self.variable(&origin)?.clone(), origin })
        });
        let in_list = |found: Option<&(String, String)>, place: &str| {
            let value = found.map(|it| &it.1).filter(|value| !value.trim().is_empty())?;
            Some(Given { value: value.into(), origin: format!("{name} in {place}") })
        };
        in_environment
            .or_else(|| in_list(self.from_file.iter().rfind(|it| it.0 == name), FILE_NAME))
            .or_else(|| in_list(self.from_program.iter().find(|it| it.0 == name), "VK_EXT_layer_settings"))
    }

    pub fn unknown_names(&self) -> impl Iterator<Item = &str> {
        self.from_file
            .iter()
            .chain(&self.from_program)
            .map(|it| it.0.as_str())
            .filter(|it| !NAMES.contains(it))
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.variables
            .get(std::ffi::OsStr::new(name))
            .filter(|it| !it.as_encoded_bytes().trim_ascii().is_empty())
    }

    pub fn user_folder(&self, which: UserFolder) -> Option<PathBuf> {
        which.find(|name| self.variable(name).cloned())
    }

    /// Absolute, since the game may change its working folder. No shell expands a `~` in a file.
    pub fn path(&self, value: &OsString) -> PathBuf {
        let path = value.to_str().map_or(Path::new(value), |text| Path::new(text.trim()));
        let at_home = path.strip_prefix("~").ok().zip(self.variable(os::HOME_VARIABLE));
        let path = at_home.map_or(path.into(), |(rest, home)| Path::new(home).join(rest));
        std::path::absolute(&path).unwrap_or(path)
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        os::search_path(self.variable("PATH"))
    }
}

fn unquoted(value: &str) -> &str {
    let inner = value.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    inner.filter(|it| !it.contains('"')).unwrap_or(value)
}
