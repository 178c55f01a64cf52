//! The devices that have a bug: a driver, some of its versions, and some of its GPUs.

use spvguard_calls::Device;
use spvguard_calls::device::{Driver, DriverVersion};

pub struct Affected {
    pub driver: Driver,
    /// The first version that is known to have the bug.
    pub since: Option<DriverVersion>,
    /// The first version that is known to be without it.
    pub fixed: Option<DriverVersion>,
    is_gpu: fn(&Device) -> bool,
}

/// Every version, on every GPU.
pub(super) const fn driver(driver: Driver) -> Affected {
    Affected { driver, since: None, fixed: None, is_gpu: |_| true }
}

impl Affected {
    pub(super) const fn since(self, version: [u32; 3]) -> Self {
        Self { since: Some(DriverVersion(version)), ..self }
    }

    pub(super) const fn fixed_in(self, version: [u32; 3]) -> Self {
        Self { fixed: Some(DriverVersion(version)), ..self }
    }

    pub(super) const fn only(self, is_gpu: fn(&Device) -> bool) -> Self {
        Self { is_gpu, ..self }
    }

    /// For a device with this driver. One whose version cannot be read may have the bug.
    pub(super) fn includes(&self, device: &Device) -> bool {
        let is_in_range =
            |own| self.since.is_none_or(|since| since <= own) && self.fixed.is_none_or(|fixed| own < fixed);
        DriverVersion::of(device).is_none_or(is_in_range) && (self.is_gpu)(device)
    }

    /// A sentence on what is known of the versions.
    pub(super) fn describe_versions(&self, device: &Device) -> String {
        let range = match (self.since, self.fixed) {
            (None, None) => return "It is unknown which versions of the driver have the bug.".into(),
            (None, Some(fixed)) => {
                format!("The bug's first version is unknown, and it is known to be gone in {fixed}")
            }
            (Some(since), None) => format!("The bug came in {since}, and no fixed version is known"),
            (Some(since), Some(fixed)) => format!("The bug came in {since}, and is gone in {fixed}"),
        };
        let own = DriverVersion::of(device).map_or("an unknown version".into(), |it| it.to_string());
        format!("{range}; {} has {own}.", device.noun())
    }
}
