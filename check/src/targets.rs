//! Other GPUs: the built-in ones, and what a finding on one of them is worth.

use serde_json::Value;

use crate::device::{Feature, Property};
use crate::generated::targets::TARGETS;
use crate::{Device, Finding, Severity};

pub struct BuiltIn {
    pub name: &'static str,
    pub description: &'static str,
    pub api_version: &'static str,
    /// Names between spaces.
    pub(crate) extensions: &'static str,
    pub(crate) features: &'static str,
    /// A JSON object.
    pub(crate) properties: &'static str,
}

pub fn built_in() -> &'static [BuiltIn] {
    TARGETS
}

pub fn find(name: &str) -> Option<&'static BuiltIn> {
    TARGETS.iter().find(|it| it.name.eq_ignore_ascii_case(name))
}

impl BuiltIn {
    pub fn device(&self) -> Device {
        let (features, properties): (Vec<_>, Value) =
            (self.features.split(' ').collect(), serde_json::from_str(self.properties).unwrap_or_default());
        Device {
            api_version: self.api_version.parse().unwrap_or_default(),
            extensions: self.extensions.split_whitespace().map(String::from).collect(),
            features: Feature::ALL
                .iter()
                .copied()
                .filter(|it| features.contains(&it.to_string().as_str()))
                .collect(),
            properties: Property::ALL
                .iter()
                .filter_map(|it| Some((*it, properties.get(it.to_string())?.clone())))
                .collect(),
            ..Device::default()
        }
    }
}

/// Turns what was found on a target into warnings. What is wrong `anywhere` is not the target's
/// doing, and what its profile does not say is no finding.
pub fn as_warnings(found: Vec<Finding>, anywhere: &[Finding], name: &str) -> Vec<Finding> {
    let is_its_own =
        |it: &Finding| !anywhere.iter().any(|other| (&other.id, &other.message) == (&it.id, &it.message));
    let warnings =
        found.into_iter().filter(|it| it.severity != Severity::Unchecked && is_its_own(it)).map(|it| {
            Finding {
                severity: Severity::Warning,
                message: format!("on {name}: {}", it.message.replace("this GPU", "that GPU")),
                // Enabling a feature is no way out where the GPU lacks it.
                help: it.help.filter(|help| !help.starts_with("enable")),
                target: Some(name.into()),
                ..it
            }
        });
    warnings.collect()
}
