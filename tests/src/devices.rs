//! Devices that no machine needs to have.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde_json::{Value, json};
use spvguard_calls::Device;
use spvguard_calls::device::{
    ApiVersion, Extras, FEATURE_STRUCTS, Feature, MatrixSupport, PROPERTY_STRUCTS, Property, VectorSupport,
};

pub fn feature(name: &str) -> Feature {
    features(&[name])[0]
}

pub fn features(names: &[impl AsRef<str>]) -> Vec<Feature> {
    let known: HashMap<_, _> = Feature::ALL.iter().map(|it| (it.to_string(), *it)).collect();
    let named = |name: &str| *known.get(name).unwrap_or_else(|| panic!("no feature {name}"));
    names.iter().map(|name| named(name.as_ref())).collect()
}

pub fn property(name: &str) -> Property {
    *Property::ALL.iter().find(|it| it.to_string() == name).unwrap_or_else(|| panic!("no property {name}"))
}

/// Vulkan 1.4 with every feature, and limits that are common on desktops.
pub fn generous() -> Device {
    static GENEROUS: LazyLock<Device> = LazyLock::new(describe_generous);
    GENEROUS.clone()
}

fn describe_generous() -> Device {
    let with_structs =
        FEATURE_STRUCTS.iter().map(|it| it.extensions).chain(PROPERTY_STRUCTS.iter().map(|it| it.extensions));
    let others = [
        "VK_NV_ray_tracing",
        "VK_KHR_deferred_host_operations",
        "VK_KHR_pipeline_library",
        "VK_EXT_debug_marker",
        "VK_KHR_spirv_1_4",
        "VK_EXT_post_depth_coverage",
        "VK_EXT_shader_stencil_export",
        "VK_KHR_shader_non_semantic_info",
    ];
    let limits: Value = serde_json::from_str(include_str!("generous.json")).unwrap();
    let mut properties: BTreeMap<_, _> =
        limits.as_object().unwrap().iter().map(|(name, value)| (property(name), value.clone())).collect();
    properties.insert(Property::apiVersion, json!(ApiVersion::LATEST.packed()));
    let halves = MatrixSupport {
        sizes: [8, 8, 8],
        types: [0; 4],
        saturates: false,
        scope: 3,
        workgroup_invocations: None,
    };
    let spread =
        |invocations| MatrixSupport { scope: 2, workgroup_invocations: Some(invocations), ..halves.clone() };
    let extras = Extras {
        cooperative_matrices: Some(vec![halves.clone()]),
        flexible_matrices: Some(
            [8, 24, 32, 256, 512].map(spread).into_iter().chain([halves.clone()]).collect(),
        ),
        nv_matrices: Some(vec![halves.clone()]),
        // Halves, with a matrix of halves or of 8-bit floats. And one for floats and integers.
        cooperative_vectors: Some(
            [[0; 5], [0, 0, 1_000_491_002, 0, 0], [1, 1, 1, 9, 9]]
                .map(|types| VectorSupport { types, transposes: false })
                .into(),
        ),
        ..Extras::default()
    };
    Device {
        api_version: ApiVersion::LATEST,
        extensions: with_structs
            .flatten()
            .flat_map(|it| it.split('+'))
            .chain(others)
            .map(String::from)
            .collect(),
        features: Feature::ALL.iter().copied().collect(),
        properties,
        extras,
        is_target: false,
    }
}

/// Applies words such as `api=1.2`, `-shaderInt64`, `-VK_EXT_mesh_shader`, `maxTaskPayloadSize=16`
/// and `?subgroupSize`, which makes a property unknown.
pub fn changed(mut device: Device, changes: &str) -> Device {
    for change in changes.split_whitespace() {
        match (change.split_at(1), change.split_once('=')) {
            (_, Some(("api", version))) => device.api_version = version.parse().unwrap(),
            (_, Some((name, value))) => {
                _ = device.properties.insert(property(name), serde_json::from_str(value).unwrap())
            }
            (("?", name), _) => _ = device.properties.remove(&property(name)),
            (("-", name), _) if name.starts_with("VK_") => _ = device.extensions.remove(name),
            (("-", name), _) => _ = device.features.remove(&feature(name)),
            _ => _ = device.extensions.insert(change.into()),
        }
    }
    device
}
