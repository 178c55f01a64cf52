//! A report in vulkan.gpuinfo.org's own JSON, respelled as a Vulkan profile.
//!
//! A report has the core structs under names of its own, and lists the members of all others by their extensions.
//! Its enums and flags are numbers, and many of its numbers are text.

use serde_json::{Map, Value, json};

use super::structure::{Field, Structure, Type};
use super::{ApiVersion, FEATURE_STRUCTS, PROPERTY_STRUCTS};

/// Where a report has each struct that needs no extension, as a JSON pointer.
const CORE_STRUCTS: [(&str, &str); 11] = [
    ("VkPhysicalDeviceFeatures", "/features"),
    ("VkPhysicalDeviceVulkan11Features", "/core11/features"),
    ("VkPhysicalDeviceVulkan12Features", "/core12/features"),
    ("VkPhysicalDeviceVulkan13Features", "/core13/features"),
    ("VkPhysicalDeviceVulkan14Features", "/core14/features"),
    ("VkPhysicalDeviceProperties", "/properties"),
    ("VkPhysicalDeviceSubgroupProperties", "/properties/subgroupProperties"),
    ("VkPhysicalDeviceVulkan11Properties", "/core11/properties"),
    ("VkPhysicalDeviceVulkan12Properties", "/core12/properties"),
    ("VkPhysicalDeviceVulkan13Properties", "/core13/properties"),
    ("VkPhysicalDeviceVulkan14Properties", "/core14/properties"),
];

/// `None` for a file that is no such report.
pub(super) fn as_profile(report: &Value) -> Option<Value> {
    let version = ApiVersion::from_packed(number(&report["properties"]["apiVersion"])?.try_into().ok()?);
    let extensions = report["extensions"].as_array()?.iter().filter_map(|it| it["extensionName"].as_str());
    let features =
        FEATURE_STRUCTS.iter().map(|it| (it.name, members(report, it, "devicefeatures2", "supported")));
    let properties = PROPERTY_STRUCTS
        .iter()
        .map(|it| (it.name, respell_fields(it.members, &members(report, it, "deviceproperties2", "value"))));
    Some(json!({
        "capabilities": { "device": {
            "extensions": extensions.map(|name| (name, 1)).collect::<Value>(),
            "features": features.collect::<Value>(),
            "properties": properties.collect::<Value>(),
        } },
        "profiles": { "VP_GPUINFO_report": { "api-version": version.to_string(), "capabilities": ["device"] } },
    }))
}

/// `list` names the report's list of extensions' members, and `key` the value in each of its entries.
fn members<Member>(report: &Value, structure: &Structure<Member>, list: &str, key: &str) -> Value {
    if let Some((_, pointer)) = CORE_STRUCTS.iter().find(|it| structure.is_named(it.0)) {
        return report.pointer(pointer).cloned().unwrap_or_default();
    }
    let extensions = || structure.extensions.iter().flat_map(|it| it.split('+'));
    let entries = report["extended"][list].as_array().into_iter().flatten();
    let own = entries.filter(|entry| extensions().any(|name| entry["extension"] == name));
    own.filter_map(|entry| Some((entry["name"].as_str()?, entry[key].clone()))).collect()
}

/// A small struct, such as an extent, is a list of its members' values.
fn respell_fields(fields: &[Field], values: &Value) -> Value {
    let member = |(rank, field): (usize, &Field)| {
        let value = values.get(field.name).or(values.get(rank))?;
        Some((field.name.to_owned(), respell(field.kind, value)?))
    };
    fields.iter().enumerate().filter_map(member).collect::<Map<_, _>>().into()
}

/// `None` leaves the property unknown. A limit that is no number stays, so that the profile's reader refuses it.
fn respell(kind: Type, value: &Value) -> Option<Value> {
    match (kind, value) {
        (Type::Struct(fields), _) => (!value.is_string()).then(|| respell_fields(fields, value)),
        // UUIDs identify a machine, and no rule needs them.
        (Type::U8 | Type::Pointer, _) => None,
        (_, Value::Array(elements)) => elements.iter().map(|it| respell(kind, it)).collect(),
        (Type::Enum(_) | Type::Flags(_) | Type::Flags64(_), _) => kind.decode(&number(value)?.to_ne_bytes()),
        (Type::Float | Type::I64, Value::String(text)) => serde_json::from_str(text).ok(),
        (Type::U32 | Type::U64 | Type::Size, _) => Some(number(value).map_or(value.clone(), Value::from)),
        _ => Some(value.clone()),
    }
}

fn number(value: &Value) -> Option<u64> {
    value.as_str().map_or(value.as_u64(), super::profile::decimal_or_hex)
}
