//! What a run states before its first call: the program, a device, and the user's settings for it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Ignore;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub name: String,
    pub pid: u32,
    /// RFC 3339, in UTC.
    pub started: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceSetup {
    /// Vulkan Profiles JSON, which stays readable as the tables grow.
    pub profile: String,
    pub policy: Policy,
    /// Whether the program has an extension to name objects with.
    pub can_name: bool,
    /// Whether binds and submits are followed, so that any live pipeline may become a suspect.
    pub is_watched: bool,
}

/// How one device's shaders are checked. It names no file or program, since a journal may come
/// from another person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub dumps_all: bool,
    pub ignored: Vec<Ignore>,
    pub validator_arguments: Vec<String>,
    pub targets: Vec<Target>,
    pub hazards: Hazards,
}

/// Which valid code with an undefined result is warned of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hazards {
    Off,
    /// It goes wrong whenever the instruction runs, or the generator lost what the author wrote.
    #[default]
    Certain,
    /// Hazards that depend on the data are reported too.
    All,
}

impl Hazards {
    /// The values of the setting. The first is the default.
    pub const CHOICES: [(&str, Self); 3] =
        [("certain", Self::Certain), ("off", Self::Off), ("all", Self::All)];
}

impl Policy {
    pub fn ignores_by_name(&self) -> bool {
        self.ignored.iter().any(|it| matches!(it, Ignore::Name(_)))
    }
    pub fn add_targets(&mut self, found: Vec<Target>) {
        for target in found {
            if !self.targets.contains(&target) {
                self.targets.push(target);
            }
        }
    }
}

/// Another GPU that shaders are held against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The name as the user wrote it, with `#profile` added where a file has several.
    pub name: String,
    pub profile: Arc<str>,
}
