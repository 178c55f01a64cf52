//! The extensions, with what it takes to tell whether a device has the values that one brought.

use std::collections::BTreeMap;

use roxmltree::Node;

use crate::lines;
use crate::registry::{Registry, name, version};

pub fn table(registry: &Registry) -> String {
    let all: BTreeMap<_, _> = registry.extensions().map(|node| (name(node), node)).collect();
    let rows = all.iter().map(|(own, node)| {
        let (since, successor) = match node.attribute("promotedto") {
            Some(core) if core.starts_with("VK_VERSION_") => (format!("Some({})", version(core)), None),
            other => ("None".into(), other),
        };
        format!(
            "Extension {{ name: {own:?}, number: {}, since: {since}, successor: {successor:?}, needs_instance_extension: {} }}",
            node.attribute("number").unwrap_or("0"),
            needs_instance_extension(*node, &all)
        )
    });
    format!(
        "use crate::device::{{ApiVersion, Extension}};\n\n/// In the order of their names.\npub static EXTENSIONS: &[Extension] = &[\n{}];\n",
        lines(rows)
    )
}

/// Any that its condition names counts, though another may do in its place.
fn needs_instance_extension(node: Node, all: &BTreeMap<&str, Node>) -> bool {
    let is_outside_core = node.attribute("type") == Some("instance") && !node.has_attribute("promotedto");
    let needed = node.attribute("depends").unwrap_or_default().split(['+', ',', '(', ')']);
    is_outside_core || needed.filter_map(|it| all.get(it)).any(|it| needs_instance_extension(*it, all))
}
