//! One thing to check.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::pipeline::Context;
use spvguard_calls::{Code, Command, DeviceId, Route, ShaderHash, Stage};
use xxhash_rust::xxh3::xxh3_64;

/// A module, a stage of it, that stage in its pipeline, or what the driver did with one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckItem {
    pub device: DeviceId,
    pub route: Route,
    /// `None` for a stage that names no code.
    pub code: Option<Code>,
    pub stage: Option<Arc<Stage>>,
    pub context: Option<Arc<Context>>,
    /// The code of the context's previous stage.
    pub previous: Option<Code>,
    pub incident: Option<Incident>,
}

/// What the driver did with a call. Part of a checkpoint's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Incident {
    /// With its `VkResult`.
    Refused(Command, i32),
    InFlight(Command),
    /// In a replay.
    Failed {
        is_refusal: bool,
        message: Arc<str>,
    },
    /// It was in unfinished work when this command reported that the device is lost.
    Suspect(Arc<str>),
}

impl CheckItem {
    pub fn of_module(device: DeviceId, route: Route, code: Code) -> Self {
        Self {
            device,
            route: route.of_code(),
            code: Some(code),
            stage: None,
            context: None,
            previous: None,
            incident: None,
        }
    }

    pub fn of_stage(device: DeviceId, route: Route, code: Option<Code>, stage: Arc<Stage>) -> Self {
        Self { device, route, code, stage: Some(stage), context: None, previous: None, incident: None }
    }

    /// The stage, where it is the stage alone that is checked.
    pub fn as_stage(&self) -> Option<&Stage> {
        self.stage.as_deref().filter(|_| self.context.is_none() && self.incident.is_none())
    }

    pub fn is_module(&self) -> bool {
        self.stage.is_none() && self.incident.is_none()
    }

    /// The module that is checked before this.
    pub fn module(&self) -> Option<Self> {
        self.code.filter(|_| !self.is_module()).map(|code| Self::of_module(self.device, self.route, code))
    }

    /// Of all the code that it needs.
    pub fn hashes(&self) -> impl Iterator<Item = ShaderHash> {
        [self.code, self.previous].into_iter().flatten().map(|code| code.hash)
    }

    pub fn nameable(&self) -> Nameable {
        Nameable { shader: self.code.map(|it| it.hash), stage: xxh3_64(&packed(&(self.code, &self.stage))) }
    }
}

/// What an item's debug names are filed under. Part of a checkpoint's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Nameable {
    pub shader: Option<ShaderHash>,
    /// A hash of the code and the stage.
    pub stage: u64,
}

impl Nameable {
    /// Each once.
    pub fn all<'a>(items: impl IntoIterator<Item = &'a CheckItem>) -> Vec<Self> {
        items.into_iter().map(CheckItem::nameable).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

pub fn packed(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always packs")
}
