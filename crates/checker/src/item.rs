//! One thing to check.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spirv::Module;
use spvguard_calls::StageKind;
use spvguard_calls::pipeline::Context;
use spvguard_calls::sanitizer::{Mismatch, Report};
use spvguard_calls::{Code, Command, DeviceId, Handle, Route, ShaderHash, Stage};
use spvguard_check::Finding;
use spvguard_check::rules::limits_of_checking::{
    DRIVER_CRASHED, DRIVER_REFUSED, IN_FLIGHT, STALLED, SUSPECT,
};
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
    /// The key of the pipeline that brought it, which gives its findings that pipeline's name. No verdict depends on it.
    #[serde(skip)]
    pub pipeline: Option<Handle>,
}

/// What the driver did with a call. Part of a checkpoint's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Incident {
    /// The driver answered this command with this `VkResult`.
    Refused(Command, i32),
    /// The program crashed inside this call.
    InFlight(Command),
    /// The driver refused the call or crashed in it, in a replay.
    Failed { is_refusal: bool, message: Arc<str> },
    /// It was in unfinished work when this command reported that the device is lost.
    Suspect(Arc<str>),
    /// The program ended inside this call, and is not known to have crashed.
    Interrupted(Command),
    /// It was in work that had stalled when the program died.
    Stalled,
    /// The sanitizer has seen a fault of one of its shaders.
    Fault(Arc<Sighting>),
    /// An earlier run has seen this while the same code ran. No check of the code could find it again.
    Seen(Arc<Finding>),
}

/// An event, with the pipelines that it may have come from. Part of a checkpoint's format.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub event: Event,
    pub pipelines: u64,
    pub names: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Fault(Report),
    Mismatch(Mismatch),
}

impl Event {
    pub fn stage(&self) -> (ShaderHash, StageKind) {
        let (Self::Fault(Report { shader, stage, .. }) | Self::Mismatch(Mismatch { shader, stage, .. })) =
            self;
        (*shader, *stage)
    }
}

impl Sighting {
    fn finding(&self, module: &Module, route: Route) -> Option<Finding> {
        let mut finding = match &self.event {
            Event::Fault(report) => spvguard_rewrite::sanitize::finding(module, report, route)?,
            Event::Mismatch(mismatch) => spvguard_check::rules::bound::finding(module, mismatch)?,
        };
        let seen = finding.seen.as_mut()?;
        (seen.pipelines, seen.pipeline_names) = (self.pipelines, self.names.clone());
        Some(finding)
    }
}

impl Incident {
    /// Whether it is about this stage of its call, or this module.
    pub(crate) fn concerns(&self, item: &CheckItem) -> bool {
        let Self::Fault(sighting) = self else { return true };
        let (shader, kind) = sighting.event.stage();
        item.code.is_some_and(|it| it.hash == shader) && item.stage.as_ref().is_none_or(|it| it.kind == kind)
    }

    pub(crate) fn finding<'m>(
        &self,
        route: Route,
        module: impl FnOnce() -> &'m Module<'m>,
    ) -> Option<Finding> {
        let (rule, message) = match self {
            Self::Fault(sighting) => return sighting.finding(module(), route),
            Self::Seen(finding) => return Some(Finding::clone(finding)),
            Self::Refused(command, result) => (
                DRIVER_REFUSED,
                format!("the driver answered {command} with VK_{:?}", ash::vk::Result::from_raw(*result)),
            ),
            Self::InFlight(command) | Self::Interrupted(command) => {
                (IN_FLIGHT, format!("the program ended inside {command}, which had this shader"))
            }
            Self::Failed { is_refusal, message } => {
                (if *is_refusal { DRIVER_REFUSED } else { DRIVER_CRASHED }, message.to_string())
            }
            Self::Suspect(command) => {
                (SUSPECT, format!("{command} reported a lost device, and this shader was in unfinished work"))
            }
            Self::Stalled => {
                (STALLED, "the program died while work with this shader made no progress".into())
            }
        };
        let mut finding = rule.finding(route, message);
        if let Self::InFlight(_) = self {
            finding.help = Some("if the shader has no other finding, send it to the driver's vendor".into());
        }
        Some(finding)
    }

    /// Whether the device's own driver may have failed with the shader. In a replay it is another GPU's that fails.
    /// An interrupted call counts, since a crash cannot always be told from another end.
    pub(crate) fn may_be_failure_of_driver(&self) -> bool {
        self.is_in_flight() || matches!(self, Self::Refused(..) | Self::Suspect(_) | Self::Stalled)
    }

    /// Whether the program ended inside the call.
    pub fn is_in_flight(&self) -> bool {
        matches!(self, Self::InFlight(_) | Self::Interrupted(_))
    }

    /// Whether the call may explain how a run ended, so that it is kept whatever its shaders' verdicts are.
    pub fn is_evidence(&self) -> bool {
        !matches!(self, Self::Refused(..) | Self::Failed { .. })
    }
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
            pipeline: None,
        }
    }

    pub fn of_stage(device: DeviceId, route: Route, code: Option<Code>, stage: Arc<Stage>) -> Self {
        Self {
            device,
            route,
            code,
            stage: Some(stage),
            context: None,
            previous: None,
            incident: None,
            pipeline: None,
        }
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
        self.code
            .filter(|_| !self.is_module())
            .map(|code| Self { pipeline: self.pipeline, ..Self::of_module(self.device, self.route, code) })
    }

    /// The hashes of all the code that the item's check reads.
    pub fn hashes(&self) -> impl Iterator<Item = ShaderHash> {
        [self.code, self.previous].into_iter().flatten().map(|code| code.hash)
    }

    pub fn nameable(&self) -> Nameable {
        let owner = self.pipeline.unwrap_or_else(|| xxh3_64(&packed(&(self.code, &self.stage))));
        Nameable { shader: self.code.map(|it| it.hash), owner }
    }
}

/// What an item's debug names are filed under. Part of a checkpoint's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Nameable {
    pub shader: Option<ShaderHash>,
    /// The pipeline's key. Journals before version 3 have a hash of the code and the stage in its place.
    pub owner: u64,
}

impl Nameable {
    /// Lists what the items can be named by, without repeats.
    pub fn all<'a>(items: impl IntoIterator<Item = &'a CheckItem>) -> Vec<Self> {
        items.into_iter().map(CheckItem::nameable).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

pub fn packed(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always packs")
}
