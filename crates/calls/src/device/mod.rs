//! A device as a program enabled it, or as a profile describes it.

mod cooperative;
mod driver;
mod extension;
mod gpuinfo;
mod profile;
pub mod query;
pub mod structure;
pub mod targets;
mod version;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::StageKind;
use crate::generated::extensions::EXTENSIONS;
pub use crate::generated::features::{FEATURE_STRUCTS, Feature};
use crate::generated::properties::VkShaderStageFlagBits;
pub use crate::generated::properties::{PROPERTY_STRUCTS, Property};
pub use cooperative::{MatrixSupport, VectorSupport};
pub use driver::{Driver, DriverVersion};
pub use extension::Extension;
pub use profile::{ProfileError, ProfileFile};
use structure::{Field, Structure, Type, layout};
pub use version::ApiVersion;

/// Extensions that have no feature struct: enabling one enables what the core feature would.
const IMPLIED_FEATURES: &[(&str, Feature)] = &[
    ("VK_KHR_shader_draw_parameters", Feature::shaderDrawParameters),
    ("VK_EXT_shader_viewport_index_layer", Feature::shaderOutputViewportIndex),
    ("VK_EXT_shader_viewport_index_layer", Feature::shaderOutputLayer),
    ("VK_EXT_descriptor_indexing", Feature::descriptorIndexing),
    ("VK_KHR_draw_indirect_count", Feature::drawIndirectCount),
    ("VK_KHR_sampler_mirror_clamp_to_edge", Feature::samplerMirrorClampToEdge),
    ("VK_EXT_sampler_filter_minmax", Feature::samplerFilterMinmax),
    ("VK_KHR_push_descriptor", Feature::pushDescriptor),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Device {
    /// The lower of what the program asked for and what the GPU offers.
    pub api_version: ApiVersion,
    pub extensions: BTreeSet<String>,
    pub features: BTreeSet<Feature>,
    /// Spelled as in a Vulkan profile. A property that is not here is unknown.
    pub properties: BTreeMap<Property, Value>,
    pub extras: Extras,
    /// It is not the GPU that the program runs on, so findings speak of it differently. No profile holds this.
    pub is_target: bool,
}

/// What rules need to know, and a Vulkan profile has no place for. `None` is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extras {
    /// Supported is enough: it need not be enabled.
    pub offers_format_feature_flags2: Option<bool>,
    pub cooperative_matrices: Option<Vec<MatrixSupport>>,
    /// Their sizes are what a matrix's must be multiples of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flexible_matrices: Option<Vec<MatrixSupport>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nv_matrices: Option<Vec<MatrixSupport>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cooperative_vectors: Option<Vec<VectorSupport>>,
    /// It stands for any GPU, and so for those with extensions that our tables do not know yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_future_extensions: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub application: Option<Application>,
}

/// What a program calls itself. Drivers choose compiler options and workarounds by these names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Application {
    pub name: Option<String>,
    pub version: u32,
    pub engine: Option<String>,
    pub engine_version: u32,
    /// The name of the program's file.
    pub executable: Option<String>,
}

impl Device {
    /// Has every feature and no limit, so that only what is wrong on any GPU is wrong on it.
    pub fn boundless() -> Self {
        // With VK_NV_glsl_shader, any bytes would pass as code.
        let extensions =
            EXTENSIONS.iter().filter(|it| it.name != "VK_NV_glsl_shader").map(|it| it.name.into()).collect();
        Self {
            api_version: ApiVersion::LATEST,
            extensions,
            features: Feature::ALL.iter().copied().collect(),
            ..Self::default()
        }
    }

    pub fn name(&self) -> &str {
        self.text(Property::deviceName).unwrap_or("an unnamed GPU")
    }

    /// The driver's name and version, as far as they are known.
    pub fn driver(&self) -> Option<String> {
        let texts =
            [Property::driverName, Property::driverInfo].map(|it| self.text(it).filter(|it| !it.is_empty()));
        // Each vendor packs this number in a way of its own.
        let number = || self.limit(Property::driverVersion).map(|it| format!("version {it:#x}"));
        match texts {
            [Some(name), Some(version)] => Some(format!("{name} {version}")),
            [Some(name), None] => Some(number().map_or(name.into(), |version| format!("{name} {version}"))),
            [None, _] => number(),
        }
    }

    /// What a finding calls it.
    pub fn noun(&self) -> &'static str {
        if self.is_target { "that GPU" } else { "this GPU" }
    }

    /// The version that the GPU offers, whatever the program asked for.
    pub fn offered_version(&self) -> ApiVersion {
        self.limit(Property::apiVersion)
            .map_or(self.api_version, |packed| ApiVersion::from_packed(packed as u32))
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
            || IMPLIED_FEATURES
                .iter()
                .any(|(extension, implied)| *implied == feature && self.has_extension(extension))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
    }

    /// Whether something that our tables do not know may allow what they forbid.
    pub fn is_newer_than_tables(&self) -> bool {
        self.api_version > ApiVersion::LATEST
            || self.extensions.iter().any(|name| Extension::named(name).is_none())
    }

    /// Whether a dynamic topology must stay among the points, lines, triangles or patches that its pipeline names.
    pub fn topology_keeps_class(&self) -> bool {
        // A program may rely on the property only with its extension.
        !self.has_extension("VK_EXT_extended_dynamic_state3")
            || self.supports(Property::dynamicPrimitiveTopologyUnrestricted) == Some(false)
    }

    pub fn limit(&self, property: Property) -> Option<u64> {
        self.properties.get(&property)?.as_u64()
    }

    pub fn signed_limit(&self, property: Property) -> Option<i64> {
        self.properties.get(&property)?.as_i64()
    }

    /// Whether a property that is a set of stages is known to lack this one.
    pub fn excludes_stage(&self, property: Property, kind: StageKind) -> bool {
        let holds = |flag: &Value| {
            VkShaderStageFlagBits.iter().any(|(bits, name)| flag == name && bits & u64::from(kind.0) != 0)
        };
        let is_known = |flag: &Value| VkShaderStageFlagBits.iter().any(|it| flag == it.1);
        let flags = self.properties.get(&property).and_then(Value::as_array);
        kind.is_known() && flags.is_some_and(|flags| flags.iter().all(|flag| is_known(flag) && !holds(flag)))
    }

    pub fn axis_limit(&self, property: Property, axis: usize) -> Option<u64> {
        self.properties.get(&property)?.get(axis)?.as_u64()
    }

    pub fn text(&self, property: Property) -> Option<&str> {
        self.properties.get(&property)?.as_str()
    }

    pub fn supports(&self, property: Property) -> Option<bool> {
        self.properties.get(&property)?.as_bool()
    }

    /// Whether a set of flags holds `bit`, under any vendor suffix.
    pub fn has_flag(&self, property: Property, bit: &str) -> Option<bool> {
        let stem = |name: &'_ str| name.rsplit_once("_BIT").map_or(name, |it| it.0).to_owned();
        let flags = self.properties.get(&property)?.as_array()?;
        Some(flags.iter().filter_map(Value::as_str).any(|flag| stem(flag) == stem(bit)))
    }

    /// Whether a program with this version and these extensions may ask the driver for the struct.
    pub fn may_query<Member>(&self, structure: &Structure<Member>) -> bool {
        structure.since.is_some_and(|since| since <= self.api_version)
            || structure.extensions.iter().any(|names| names.split('+').all(|name| self.has_extension(name)))
    }

    /// `bytes` are those of a property struct after its header.
    pub fn read_properties(&mut self, fields: &'static [Field], bytes: &[u8]) {
        for (field, range) in layout(fields) {
            let Some(bytes) = bytes.get(range) else { return };
            match (field.key, field.kind) {
                (Some(key), _) => self.properties.extend(field.decode(bytes).map(|value| (key, value))),
                (None, Type::Struct(nested)) => self.read_properties(nested, bytes),
                (None, _) => {}
            }
        }
    }
}

impl Feature {
    /// With one of these, some accesses out of range are defined.
    pub const ROBUST_ACCESS: [Self; 3] =
        [Self::robustBufferAccess, Self::robustImageAccess, Self::robustImageAccess2];
}
