//! The GPU that shaders are held against.

use serde_json::json;
use spvguard_calls::Target;
use spvguard_calls::device::{ApiVersion, FEATURE_STRUCTS, Feature, Property};
use spvguard_check::targets::default_device;

use super::Error;

/// A GPU's Vulkan version, extensions, features and limits.
///
/// The default is that of `spvguard check`: Vulkan 1.3 with every feature, 1,024 invocations and 64 KiB of shared memory.
#[derive(Clone, Debug)]
pub struct Device(pub(super) spvguard_calls::Device);

impl Default for Device {
    fn default() -> Self {
        Self(default_device())
    }
}

impl Device {
    /// By a name that `spvguard targets` lists, or the path of a Vulkan Profiles JSON file. `FILE#PROFILE` picks one of several.
    pub fn named(name: &str) -> Result<Self, Error> {
        Target::find_device(name.trim(), &[], |file| file.into())
            .map(Self)
            .map_err(|why| Error(format!("{name}: {why}")))
    }

    /// From the text of a Vulkan Profiles JSON file with one profile, such as a run's `device.json` or what `vulkaninfo --json` writes.
    pub fn from_profile(json: &str) -> Result<Self, Error> {
        let mut profiles = spvguard_calls::Device::from_profiles(json)
            .map_err(|why| Error(format!("the profile is not read: {why}")))?;
        match profiles.len() {
            1 => Ok(Self(Target::complete(profiles.remove(0).1))),
            count => {
                Err(Error(format!("the text has {count} profiles; save it, and name one as FILE#PROFILE")))
            }
        }
    }

    /// Starts from a device of this Vulkan version with no extension and no feature, whose limits are not known.
    pub fn builder(major: u32, minor: u32) -> DeviceBuilder {
        Self(spvguard_calls::Device::default()).into_builder().api_version(major, minor)
    }

    /// Starts from this device.
    pub fn into_builder(self) -> DeviceBuilder {
        DeviceBuilder(Ok(self.0))
    }
}

/// Describes a device by the names that the Vulkan specification uses.
#[derive(Debug)]
#[must_use]
pub struct DeviceBuilder(Result<spvguard_calls::Device, String>);

impl DeviceBuilder {
    /// The version that the program asks for.
    pub fn api_version(self, major: u32, minor: u32) -> Self {
        self.change(|device| {
            device.api_version = ApiVersion::new(major, minor);
            (major == 1).then_some(()).ok_or(format!("there is no Vulkan {major}.{minor}"))
        })
    }

    /// Such as `VK_EXT_mesh_shader`.
    pub fn extension(self, name: &str, is_enabled: bool) -> Self {
        self.change(|device| {
            if is_enabled {
                device.extensions.insert(name.into())
            } else {
                device.extensions.remove(name)
            };
            name.starts_with("VK_").then_some(()).ok_or(format!("{name} is no Vulkan extension"))
        })
    }

    /// Such as `shaderInt64`.
    pub fn feature(self, name: &str, is_enabled: bool) -> Self {
        self.change(|device| {
            by_name(Feature::ALL, name).ok_or(format!("there is no feature {name}"))?;
            // Several extensions may each have a feature of one name, and a new one changes which goes without a suffix.
            let all = FEATURE_STRUCTS.iter().flat_map(|it| it.members);
            let is_named = |spelling: &str| spelling.eq_ignore_ascii_case(name.trim());
            for (_, feature) in all.filter(|it| is_named(it.0) || is_named(&it.1.to_string())) {
                if is_enabled {
                    device.features.insert(*feature)
                } else {
                    device.features.remove(feature)
                };
            }
            Ok(())
        })
    }

    /// Such as `maxComputeSharedMemorySize`.
    pub fn limit(self, name: &str, value: i64) -> Self {
        self.property(name, &value.to_string())
    }

    /// Any property, with its value in JSON as a profile spells it: `true`, `[1024, 1024, 64]` or `["VK_SHADER_STAGE_COMPUTE_BIT"]`.
    pub fn property(self, name: &str, value: &str) -> Self {
        self.change(|device| {
            let property = by_name(Property::ALL, name).ok_or(format!("there is no property {name}"))?;
            let value = serde_json::from_str(value).unwrap_or_else(|_| json!(value));
            device.properties.insert(property, property.typed(&value).map_err(|why| why.to_string())?);
            Ok(())
        })
    }

    /// Fails for the first name that Vulkan does not have, or value of the wrong kind.
    pub fn build(self) -> Result<Device, Error> {
        self.0.map(|device| Device(Target::complete(device))).map_err(Error)
    }

    fn change(self, change: impl FnOnce(&mut spvguard_calls::Device) -> Result<(), String>) -> Self {
        Self(self.0.and_then(|mut device| change(&mut device).map(|()| device)))
    }
}

fn by_name<T: Copy + ToString>(all: &[T], name: &str) -> Option<T> {
    all.iter().copied().find(|it| it.to_string().eq_ignore_ascii_case(name.trim()))
}
