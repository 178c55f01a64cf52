//! One thing that a device may have.

use std::fmt;

use serde_json::Value;

use super::{ApiVersion, Device, Feature, Property};
use crate::generated::requirements::CAPABILITIES;

#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    Version(ApiVersion),
    Extension(&'static str),
    Feature(Feature),
    /// `VK_TRUE` or the name of a flag. It counts only together with one of the inner requirements.
    Property(Property, &'static str, &'static [Requirement]),
}

impl Device {
    /// Sets every property that some capability turns on.
    pub fn support_every_capability(&mut self) {
        for requirement in CAPABILITIES.iter().flat_map(|row| row.1) {
            match *requirement {
                Requirement::Property(property, "VK_TRUE", _) => {
                    _ = self.properties.insert(property, true.into())
                }
                Requirement::Property(property, bit, _) => {
                    let flags = self.properties.entry(property).or_insert(Value::Array(Vec::new()));
                    flags.as_array_mut().into_iter().for_each(|flags| flags.push(bit.into()));
                }
                _ => {}
            }
        }
    }

    /// `None` where none is met and one turns on a property that is unknown.
    pub fn meets_any(&self, alternatives: &[Requirement]) -> Option<bool> {
        let answers = || alternatives.iter().map(|requirement| self.meets(requirement));
        if answers().any(|met| met == Some(true)) {
            Some(true)
        } else {
            answers().try_fold(false, |_, met| met)
        }
    }

    fn meets(&self, requirement: &Requirement) -> Option<bool> {
        match *requirement {
            Requirement::Version(version) => Some(self.api_version >= version),
            Requirement::Extension(name) => Some(self.has_extension(name)),
            Requirement::Feature(feature) => Some(self.has(feature)),
            Requirement::Property(_, _, given) if self.meets_any(given) == Some(false) => Some(false),
            Requirement::Property(property, "VK_TRUE", _) => self.supports(property),
            Requirement::Property(property, bit, _) => self.has_flag(property, bit),
        }
    }
}

impl Requirement {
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
