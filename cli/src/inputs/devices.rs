//! Which device each input is held against.

use std::collections::BTreeSet;

use spvguard_calls::device::{ApiVersion, Feature};
use spvguard_calls::{Device, DeviceId, DeviceSetup, device};

use super::InputReader;

/// What an input says of the device that its shaders were made for.
pub enum Recorded {
    Nothing,
    /// An archive has the Vulkan version and a few features.
    Partly(Application),
    /// A run has all of it.
    Wholly(Box<Device>),
}

#[derive(Clone, Default, PartialEq)]
pub struct Application {
    pub api_version: Option<ApiVersion>,
    pub disabled: BTreeSet<Feature>,
    pub names: device::Application,
}

impl Application {
    /// What either of the two had. Steam joins the archives of many players.
    pub fn or(self, other: Self) -> Self {
        Self {
            api_version: self.api_version.zip(other.api_version).map(|(a, b)| a.max(b)),
            disabled: &self.disabled & &other.disabled,
            names: self.names,
        }
    }
}

pub trait DeviceSource {
    /// False where the user has named a device for all input.
    fn takes_recorded(&self) -> bool;

    /// The device to use, and a sentence that describes it.
    fn choose(&self, recorded: Recorded) -> (DeviceSetup, String);

    /// Called with that sentence when a device is first used.
    fn announce(&self, description: &str);
}

impl InputReader<'_> {
    pub(super) fn device(&mut self, recorded: Recorded) -> DeviceId {
        let is_plain = matches!(recorded, Recorded::Nothing);
        if let Some(id) = self.plain_device.filter(|_| is_plain) {
            return id;
        }
        let (setup, description) = self.device_source.choose(recorded);
        let index = self.devices.iter().position(|it| *it == setup).unwrap_or(self.devices.len());
        let id = index as DeviceId + 1;
        if index == self.devices.len() {
            self.progress.suspend(|| self.device_source.announce(&description));
            self.devices.push(setup.clone());
            self.run.add_device(id, setup);
        }
        self.plain_device = self.plain_device.or(is_plain.then_some(id));
        id
    }
}
