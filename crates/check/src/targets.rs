//! GPUs that the program does not run on: the default one, and what a finding on a target is worth.

use spvguard_calls::device::{ApiVersion, Property};
use spvguard_calls::{Device, StageKind};

use crate::requirement::support_every_capability;
use crate::{Finding, Resource, Severity};

/// For shaders that come without a device.
pub fn default_device() -> Device {
    let mut device = Device { api_version: ApiVersion::new(1, 3), ..Device::boundless() };
    support_every_capability(&mut device);
    device.extras.has_future_extensions = true;
    device.extras.offers_format_feature_flags2 = Some(true);
    device.properties.insert(Property::deviceName, "the default device".into());
    for (resource, limit) in [(Resource::Invocations, 1024), (Resource::SharedMemory, 64 << 10)] {
        device.properties.extend(StageKind::WITH_WORKGROUPS.map(|kind| (resource.limit(kind), limit.into())));
    }
    device
}

/// Turns what was found on a target into warnings. What is wrong `anywhere` is not the target's
/// doing, and what its profile does not say is no finding.
pub fn as_warnings(found: Vec<Finding>, anywhere: &[Finding], name: &str) -> Vec<Finding> {
    let is_its_own =
        |it: &Finding| !anywhere.iter().any(|other| (&other.id, &other.message) == (&it.id, &it.message));
    let own = found.into_iter().filter(|it| it.severity != Severity::Unchecked && is_its_own(it));
    let as_warning = |it: Finding| Finding {
        severity: Severity::Warning,
        message: format!("on {name}: {}", it.message),
        target: Some(name.into()),
        ..it
    };
    own.map(as_warning).collect()
}
