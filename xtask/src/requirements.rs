//! What a device needs for each SPIR-V capability and extension.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::Node;

use crate::grammar::Grammar;
use crate::registry::{Registry, children, name, version};
use crate::structures::Family;
use crate::{joined, lines};

pub fn table<'a>(
    registry: &Registry<'a>,
    grammar: &Grammar,
    features: &Family<'a>,
    properties: &Family<'a>,
) -> String {
    let alternatives = |node: Node<'a, 'a>| {
        children(node, "enable").map(|enable| {
            let attribute = |name| enable.attribute(name);
            let requires =
                || joined(attribute("requires").unwrap_or_default().split(',').map(version_or_extension));
            if let (Some(structure), Some(member)) = (attribute("struct"), attribute("feature")) {
                // The structs of provisional extensions are not read, so the extension stands in.
                features.key(structure, member).map_or_else(requires, |key| format!("Feature(F::{key})"))
            } else if let (Some(structure), Some(member)) = (attribute("property"), attribute("member")) {
                let key = properties.key(structure, member).expect("a known property");
                let value = registry.unalias(attribute("value").unwrap_or_default());
                format!("Property(P::{key}, {value:?}, &[{}])", requires())
            } else {
                version_or_extension(
                    attribute("version").or(attribute("extension")).expect("a known requirement"),
                )
            }
        })
    };

    // The registry may list one capability under several of its names.
    let mut capabilities: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for node in registry.section("spirvcapabilities", "spirvcapability") {
        if let Some(capability) = grammar.capability(name(node)) {
            capabilities.entry(capability).or_default().extend(alternatives(node));
        }
    }
    let capabilities =
        capabilities.into_iter().map(|(name, any)| format!("(Capability::{name}, &[{}])", joined(any)));
    let spirv_extensions = registry.section("spirvextensions", "spirvextension");
    let spirv_extensions =
        spirv_extensions.map(|node| format!("({:?}, &[{}])", name(node), joined(alternatives(node))));

    format!(
        "use crate::requirement::Requirement::{{self, *}};\nuse spvguard_calls::device::{{ApiVersion, Feature as F, Property as P}};\n\
         use spirv::Capability;\n\n\
         pub const CAPABILITIES: &[(Capability, &[Requirement])] = &[\n{}];\n\n\
         pub const SPIRV_EXTENSIONS: &[(&str, &[Requirement])] = &[\n{}];\n",
        lines(capabilities),
        lines(spirv_extensions),
    )
}

fn version_or_extension(text: &str) -> String {
    if text.starts_with("VK_VERSION_") {
        format!("Version({})", version(text))
    } else {
        format!("Extension({text:?})")
    }
}
