//! All that a verdict depends on, beside the item itself.

use std::sync::Arc;

use spvguard_calls::device::Extras;
use spvguard_calls::{Device, DeviceSetup, Object, Policy};
use spvguard_check::validator::Options;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::item::{CheckItem, packed};
use crate::validators::Validator;
use crate::worker::Gpus;

/// Names a verdict, in this run and in the cache.
pub type Key = u128;

/// What one device's shaders are held against.
pub struct Criteria {
    /// The device and the targets, in the form that a worker is sent.
    pub(crate) gpus: Arc<Gpus>,
    pub device: Device,
    pub options: Options,
    /// The validator's options for a device that has every feature.
    pub boundless_options: Options,
    pub policy: Policy,
    pub can_name: bool,
    /// The options and the device of each target, in the policy's order.
    pub targets: Vec<(Options, Device)>,
    /// The hash of the device, the options, the policy, and the versions of spvguard and the validator.
    pub(crate) digest: u128,
}

impl Criteria {
    /// `None` where a profile or an argument cannot be read.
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
        let versions = (env!("CARGO_PKG_VERSION"), crate::FINGERPRINT, validator.fingerprint());
        // No verdict depends on the program's name, and its version changes with each build.
        let unnamed =
            Device { extras: Extras { application: None, ..device.extras.clone() }, ..device.clone() };
        let digest = xxh3_128(&packed(&(versions, unnamed.to_profile(), &options, &setup.policy)));
        let policy = setup.policy.clone();
        Some(Self {
            gpus: Gpus { profile: setup.profile.as_str().into(), targets: policy.targets.clone() }.into(),
            device,
            options,
            boundless_options,
            policy,
            can_name: setup.can_name,
            targets,
            digest,
        })
    }

    pub fn dumps_anyway(&self, item: &CheckItem) -> bool {
        self.policy.dumps_all && item.is_module()
    }

    pub fn key(&self, item: &CheckItem) -> Key {
        // The device's number changes from run to run, and the digest stands for it.
        xxh3_128(&packed(&(self.digest, CheckItem { device: 0, ..item.clone() })))
    }

    /// Stands for all its items. `None` where no pass may spare it a look.
    pub fn pipeline_key(&self, object: &Object) -> Option<Key> {
        (object.info.is_some() && !self.policy.dumps_all)
            .then(|| xxh3_128_with_seed(&self.digest.to_le_bytes(), object.key))
    }
}
