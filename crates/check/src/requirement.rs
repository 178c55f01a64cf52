//! One thing that a device may have.

use std::fmt;

use serde_json::Value;

use crate::generated::requirements::CAPABILITIES;
use spvguard_calls::device::{ApiVersion, Device, Feature, Property};

#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    Version(ApiVersion),
    Extension(&'static str),
    Feature(Feature),
    /// `VK_TRUE` or the name of a flag. It counts only together with one of the inner requirements.
    Property(Property, &'static str, &'static [Requirement]),
}

/// Sets every property that some capability turns on.
pub fn support_every_capability(device: &mut Device) {
    for requirement in CAPABILITIES.iter().flat_map(|row| row.1) {
        match *requirement {
            Requirement::Property(property, "VK_TRUE", _) => {
                _ = device.properties.insert(property, true.into())
            }
            Requirement::Property(property, bit, _) => {
                let flags = device.properties.entry(property).or_insert(Value::Array(Vec::new()));
                flags.as_array_mut().into_iter().for_each(|flags| flags.push(bit.into()));
            }
            _ => {}
        }
    }
}

impl Requirement {
    /// `None` where none is met and one turns on a property that is unknown.
    pub fn any_is_met(alternatives: &[Self], device: &Device) -> Option<bool> {
        let answers = || alternatives.iter().map(|requirement| requirement.is_met(device));
        if answers().any(|met| met == Some(true)) {
            Some(true)
        } else {
            answers().try_fold(false, |_, met| met)
        }
    }

    fn is_met(&self, device: &Device) -> Option<bool> {
        match *self {
            Self::Version(version) => Some(device.api_version >= version),
            Self::Extension(name) => Some(device.has_extension(name)),
            Self::Feature(feature) => Some(device.has(feature)),
            Self::Property(_, _, given) if Self::any_is_met(given, device) == Some(false) => Some(false),
            Self::Property(property, "VK_TRUE", _) => device.supports(property),
            Self::Property(property, bit, _) => device.has_flag(property, bit),
        }
    }

    /// The features and the extensions among the alternatives.
    pub fn names(alternatives: &[Self]) -> Vec<String> {
        let names = alternatives.iter().flat_map(|it| match *it {
            Self::Version(_) => Vec::new(),
            Self::Extension(name) => vec![name.into()],
            Self::Feature(feature) => vec![feature.to_string()],
            Self::Property(_, _, given) => Self::names(given),
        });
        names.collect()
    }

    pub fn list(alternatives: &[Self]) -> String {
        alternatives.iter().map(Self::to_string).collect::<Vec<_>>().join(" or ")
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "Vulkan {version}"),
            Self::Extension(name) => f.write_str(name),
            Self::Feature(feature) => write!(f, "the feature {feature}"),
            Self::Property(property, "VK_TRUE", given) => {
                write!(f, "the property {property} (with {})", Self::list(given))
            }
            Self::Property(property, bit, given) => {
                write!(f, "{bit} in {property} (with {})", Self::list(given))
            }
        }
    }
}
