//! The extensions, each with what it depends on.

use std::collections::BTreeMap;

use crate::lines;
use crate::registry::{Registry, name, version};

pub fn table(registry: &Registry) -> String {
    let all: BTreeMap<_, _> = registry.extensions().map(|node| (name(node), node)).collect();
    let rows = all.iter().map(|(own, node)| {
        let core = node.attribute("promotedto").filter(|it| it.starts_with("VK_VERSION_"));
        format!(
            "Extension {{ name: {own:?}, is_for_instance: {}, since: {}, depends: {:?} }}",
            node.attribute("type") == Some("instance"),
            core.map_or("None".into(), |it| format!("Some({})", version(it))),
            node.attribute("depends").unwrap_or("VK_VERSION_1_0"),
        )
    });
    format!(
        "use crate::device::{{ApiVersion, Extension}};\n\n/// In the order of their names.\npub static EXTENSIONS: &[Extension] = &[\n{}];\n",
        lines(rows)
    )
}
