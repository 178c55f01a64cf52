//! One thing to judge, and all that its verdict depends on.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_check::pipeline::Context;
use spvguard_check::validator::Options;
use spvguard_check::{Device, Route, Stage};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::validators::Validator;
use crate::journal::{Code, Command, DeviceId, DeviceSetup};
use crate::settings::Policy;

/// A module, a stage of it, that stage in its pipeline, or what the driver did with one.
/// Part of a checkpoint's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Incident {
    Refused(Command, i32),
    InFlight(Command),
}

impl Subject {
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

    pub fn of_stage(device: DeviceId, route: Route, code: Option<Code>, stage: Stage) -> Self {
        Self {
            device,
            route,
            code,
            stage: Some(Arc::new(stage)),
            context: None,
            previous: None,
            incident: None,
        }
    }

    /// The stage, where it is the stage alone that is judged.
    pub fn as_stage(&self) -> Option<&Stage> {
        self.stage.as_deref().filter(|_| self.context.is_none() && self.incident.is_none())
    }

    pub fn is_module(&self) -> bool {
        self.stage.is_none() && self.incident.is_none()
    }

    /// The module that is judged before this.
    pub fn module(&self) -> Option<Self> {
        self.code.filter(|_| !self.is_module()).map(|code| Self::of_module(self.device, self.route, code))
    }

    /// What a pipeline's name is filed under.
    pub fn tag(&self) -> u64 {
        xxh3_64(&packed(&(self.code, &self.stage)))
    }
}

/// Names a verdict, in this run and in the cache.
pub type Key = u128;

/// What one device's shaders are held against.
pub struct Criteria {
    pub profile: Arc<str>,
    pub device: Device,
    pub options: Options,
    /// Those of a device that has everything.
    pub boundless_options: Options,
    pub policy: Policy,
    pub can_name: bool,
    /// In the order of the policy's targets.
    pub targets: Vec<(Options, Device)>,
    digest: u128,
}

impl Criteria {
    pub fn new(setup: &DeviceSetup, validator: &Validator) -> Option<Self> {
        let options_of = |device: &Device| {
            let options = Options::for_device(device).with_arguments(&setup.policy.validator_arguments);
            options.ok().map(|it| validator.restrict(it))
        };
        let read = |profile: &str| {
            Device::from_profile(profile).ok().and_then(|device| Some((options_of(&device)?, device)))
        };
        let ((options, device), boundless_options) =
            (read(&setup.profile)?, options_of(&Device::boundless())?);
        let targets =
            setup.policy.targets.iter().map(|target| read(&target.profile)).collect::<Option<_>>()?;
        let versions = (env!("CARGO_PKG_VERSION"), spvguard_check::FINGERPRINT, validator.fingerprint());
        let digest = xxh3_128(&packed(&(versions, &setup.profile, &options, &setup.policy)));
        let (profile, policy) = (setup.profile.as_str().into(), setup.policy.clone());
        Some(Self {
            profile,
            device,
            options,
            boundless_options,
            policy,
            can_name: setup.can_name,
            targets,
            digest,
        })
    }

    pub fn key(&self, subject: &Subject) -> Key {
        // The device's number changes from run to run, and the digest stands for it.
        xxh3_128(&packed(&(self.digest, Subject { device: 0, ..subject.clone() })))
    }
}

fn packed(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always packs")
}
