//! The versions, extensions and features that one structure needs.

use std::fmt;

use spvguard_calls::Device;
use spvguard_calls::device::{Extension, FEATURE_STRUCTS, Feature};
use spvguard_calls::model::Structure;

use super::features;
use crate::condition;
use crate::generated::providers::{MEMBERS, STRUCTURES};

pub enum Need {
    /// A structure or a value by its name, with the registry's condition for it.
    Provider(&'static str, &'static str),
    Feature(Feature),
}

/// Without those of the structures inside it.
pub fn of(part: &Structure) -> Vec<Need> {
    let own = STRUCTURES.iter().filter(|it| part.is(it.0)).map(|it| Need::Provider(it.0.name, it.1));
    let values = MEMBERS.iter().filter(|it| part.is(it.0)).flat_map(|it| newer_values(part, it.1));
    let values = values.flat_map(|(_, name, condition)| {
        features::of_dynamic_state(name)
            .map(Need::Feature)
            .into_iter()
            .chain([Need::Provider(name, condition)])
    });
    features::of(part).map(Need::Feature).chain(own).chain(values).collect()
}

/// Each value or bit in that member which Vulkan 1.0 lacks, with its name and its condition.
pub fn newer_values(part: &Structure, member: &str) -> Vec<(u64, &'static str, &'static str)> {
    // That value names every stage, also those that a GPU lacks.
    const ALL_STAGES: u64 = 0x7fff_ffff;
    let Some(&(_, _, is_mask, values)) = MEMBERS.iter().find(|it| part.is(it.0) && it.1 == member) else {
        return Vec::new();
    };
    let held = Vec::from_iter(part.numbers(member).chain(part.get(member).number()));
    let is_held = |value: u64| {
        held.iter().any(|it| {
            if is_mask { value != 0 && it & value == value && *it != ALL_STAGES } else { *it == value }
        })
    };
    values.iter().copied().filter(|it| is_held(it.0)).collect()
}

impl Need {
    pub fn is_met_by(&self, device: &Device) -> bool {
        match *self {
            Self::Feature(feature) => device.has(feature),
            Self::Provider(_, condition) => {
                condition::holds(condition, device.api_version, &|name| is_usable(name, device))
            }
        }
    }
}

/// An extension with features is of no use without one of them. Where it has several, `features` says which.
fn is_usable(extension: &str, device: &Device) -> bool {
    let structures = FEATURE_STRUCTS.iter().filter(|it| it.extensions.contains(&extension));
    let mut features = structures.flat_map(|it| it.members).peekable();
    Extension::named(extension).is_some_and(|it| it.is_for_instance)
        || device.has_extension(extension)
            && (features::NEED_NO_FEATURE.contains(&extension)
                || features.peek().is_none()
                || features.any(|it| device.has(it.1)))
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Feature(feature) => write!(f, "the feature {feature}"),
            Self::Provider(name, condition) => {
                write!(
                    f,
                    "{name}, which comes with {}",
                    Vec::from_iter(condition::names(condition)).join(", ")
                )
            }
        }
    }
}
