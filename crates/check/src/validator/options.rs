//! The options of `spirv-val`: those that a device implies, and those that a user adds.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spvguard_calls::device::{ApiVersion, Device, Feature, Property};

pub const TARGET_ENVS: [&str; 6] =
    ["vulkan1.0", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3", "vulkan1.4"];

const RELAX_BLOCK_LAYOUT: &str = "--relax-block-layout";

/// Each switch, with the feature that turns it on where there is one.
pub(super) const SWITCHES: [(&str, Option<Feature>); 11] = [
    (RELAX_BLOCK_LAYOUT, None),
    ("--uniform-buffer-standard-layout", Some(Feature::uniformBufferStandardLayout)),
    ("--scalar-block-layout", Some(Feature::scalarBlockLayout)),
    ("--workgroup-scalar-block-layout", Some(Feature::workgroupMemoryExplicitLayoutScalarBlockLayout)),
    ("--allow-localsizeid", Some(Feature::maintenance4)),
    ("--allow-offset-texture-operand", Some(Feature::maintenance8)),
    // Despite its name, it allows the other widths.
    ("--allow-vulkan-32-bit-bitwise", Some(Feature::maintenance9)),
    ("--skip-block-layout", None),
    ("--relax-struct-store", None),
    ("--relax-logical-pointer", None),
    ("--before-hlsl-legalization", None),
];

/// In the order of `spv_validator_limit`.
pub(super) const LIMITS: [&str; 9] = [
    "--max-struct-members",
    "--max-struct-depth",
    "--max-local-variables",
    "--max-global-variables",
    "--max-switch-branches",
    "--max-function-args",
    "--max-control-flow-nesting-depth",
    "--max-access-chain-indexes",
    "--max-id-bound",
];

/// Each option, with the properties that give its size and its alignment.
pub const DESCRIPTOR_LAYOUTS: [(&str, [Property; 2]); 4] = [
    ("--buffer-descriptor-layout", [Property::bufferDescriptorSize, Property::bufferDescriptorAlignment]),
    ("--image-descriptor-layout", [Property::imageDescriptorSize, Property::imageDescriptorAlignment]),
    (
        "--sampler-descriptor-layout",
        [Property::samplerDescriptorSizeOfDescriptorHeapPropertiesEXT, Property::samplerDescriptorAlignment],
    ),
    (
        "--tensor-descriptor-layout",
        [
            Property::tensorDescriptorSizeOfDescriptorHeapTensorPropertiesARM,
            Property::tensorDescriptorAlignment,
        ],
    ),
];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum OptionError {
    #[error("{0} is not among --target-env, {switches}, {limits}, {layouts}",
        switches = SWITCHES.map(|it| it.0).join(", "), limits = LIMITS.join(", "),
        layouts = DESCRIPTOR_LAYOUTS.map(|it| it.0).join(", "))]
    Unknown(String),
    #[error("{0} takes a number")]
    NoNumber(String),
    #[error("{0} takes a size and an alignment, such as 32:8")]
    NoLayout(String),
    #[error("--target-env takes one of {}", TARGET_ENVS.join(", "))]
    NoTargetEnv,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Options {
    pub target_env: String,
    pub(super) switches: BTreeSet<String>,
    pub(super) limits: BTreeMap<String, u32>,
    /// A size and an alignment for each of `DESCRIPTOR_LAYOUTS`.
    pub(super) descriptor_layouts: [Option<[u32; 2]>; DESCRIPTOR_LAYOUTS.len()],
    /// Arguments that only a `spirv-val` program may know.
    foreign: Vec<String>,
}

impl Options {
    pub fn for_device(device: &Device) -> Self {
        let version = device.api_version.min(ApiVersion::LATEST);
        let with_spirv_1_4 = version == ApiVersion::new(1, 1) && device.has_extension("VK_KHR_spirv_1_4");
        let enabled =
            SWITCHES.iter().filter(|(_, feature)| feature.is_some_and(|it| device.has(it))).map(|it| it.0);
        let relaxed = device.has_extension("VK_KHR_relaxed_block_layout").then_some(RELAX_BLOCK_LAYOUT);
        let layout = |properties: [Property; 2]| {
            let [size, alignment] = properties.map(|it| u32::try_from(device.limit(it)?).ok());
            descriptor_layout(size, alignment).filter(|_| device.has(Feature::descriptorHeap))
        };
        Self {
            descriptor_layouts: DESCRIPTOR_LAYOUTS.map(|it| layout(it.1)),
            target_env: format!("vulkan{version}{}", if with_spirv_1_4 { "spv1.4" } else { "" }),
            switches: enabled.chain(relaxed).map(String::from).collect(),
            ..Self::default()
        }
    }

    /// Adds arguments spelled as for `spirv-val`.
    pub fn with_arguments(mut self, arguments: &[String]) -> Result<Self, OptionError> {
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let (name, attached) =
                argument.split_once('=').map_or((argument, None), |(name, it)| (name, Some(it)));
            let mut value = || attached.or_else(|| arguments.next()).unwrap_or_default();
            if name == "--target-env" {
                self.target_env = Some(value())
                    .filter(|it| TARGET_ENVS.contains(it))
                    .ok_or(OptionError::NoTargetEnv)?
                    .into();
            } else if LIMITS.contains(&name) {
                self.limits
                    .insert(name.into(), value().parse().map_err(|_| OptionError::NoNumber(name.into()))?);
            } else if let Some(index) = DESCRIPTOR_LAYOUTS.iter().position(|it| it.0 == name) {
                let (size, alignment) = value().split_once(':').unwrap_or_default();
                let layout = descriptor_layout(size.parse().ok(), alignment.parse().ok());
                self.descriptor_layouts[index] = Some(layout.ok_or(OptionError::NoLayout(name.into()))?);
            } else if SWITCHES.iter().any(|switch| switch.0 == argument) {
                self.switches.insert(argument.into());
            } else {
                self.foreign.push(argument.into());
            }
        }
        Ok(self)
    }

    /// For a validator that is older than descriptor heaps' layouts.
    pub fn without_descriptor_layouts(self) -> Self {
        Self { descriptor_layouts: Default::default(), ..self }
    }

    /// Fails where a library would have to pass over an argument.
    pub fn for_library(self) -> Result<Self, OptionError> {
        self.foreign.first().cloned().map_or(Ok(self), |argument| Err(OptionError::Unknown(argument)))
    }

    /// Whether whatever passes under `other` passes under these too.
    pub fn allow_all_of(&self, other: &Self) -> bool {
        let rank = |options: &Self| TARGET_ENVS.iter().position(|it| *it == options.target_env);
        // From Vulkan 1.1 on the target implies it.
        let is_implied = |switch: &String| switch == RELAX_BLOCK_LAYOUT && rank(self) > Some(0);
        let mut layouts = self.descriptor_layouts.iter().zip(&other.descriptor_layouts);
        rank(self) >= rank(other)
            && layouts.all(|(own, others)| own.is_none() || own == others)
            && other.switches.iter().all(|it| self.switches.contains(it) || is_implied(it))
    }

    pub fn arguments(&self) -> Vec<String> {
        let limits = self.limits.iter().flat_map(|(name, value)| [name.clone(), value.to_string()]);
        let layouts =
            DESCRIPTOR_LAYOUTS.iter().zip(self.descriptor_layouts).filter_map(|((name, _), layout)| {
                layout.map(|[size, alignment]| [name.to_string(), format!("{size}:{alignment}")])
            });
        let target = ["--target-env".into(), self.target_env.clone()];
        target
            .into_iter()
            .chain(self.switches.iter().cloned())
            .chain(limits)
            .chain(layouts.flatten())
            .chain(self.foreign.clone())
            .collect()
    }
}

fn descriptor_layout(size: Option<u32>, alignment: Option<u32>) -> Option<[u32; 2]> {
    Some([size?, alignment?]).filter(|it| !it.contains(&0))
}
