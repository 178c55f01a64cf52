//! The commands of a device or a queue that can report a lost device, each with the sizes of its parameters.

use std::collections::BTreeMap;

use roxmltree::Node;

use crate::joined;
use crate::registry::{Registry, child_text, children};

pub fn table(registry: &Registry) -> String {
    let commands = || registry.section("commands", "command");
    let can_report = |it: &Node| {
        it.attribute("errorcodes").is_some_and(|all| all.split(',').any(|it| it == "VK_ERROR_DEVICE_LOST"))
    };
    let mut all = BTreeMap::new();
    for command in commands().filter(can_report) {
        let mut parameters = children(command, "param");
        if parameters
            .next()
            .and_then(|it| child_text(it, "type"))
            .is_some_and(|it| it == "VkDevice" || it == "VkQueue")
        {
            let name = children(command, "proto").find_map(|it| child_text(it, "name")).unwrap_or_default();
            all.insert(
                name,
                joined(
                    parameters.zip('a'..).map(|(it, letter)| format!("{letter}: {}", size_of(registry, it))),
                ),
            );
        }
    }
    let aliases =
        commands().filter_map(|it| Some((it.attribute("name")?, all.get(it.attribute("alias")?)?.clone())));
    all.extend(Vec::from_iter(aliases));
    let rows: String =
        all.iter().map(|(name, parameters)| format!("    {name} = c{name:?} ({parameters});\n")).collect();
    format!("may_report_loss! {{\n{rows}}}\n")
}

/// As an unsigned type, which every calling convention passes as it does the real one.
pub fn size_of(registry: &Registry, parameter: Node) -> &'static str {
    let is_pointer =
        parameter.children().any(|it| it.is_text() && it.text().is_some_and(|it| it.contains(['*', '['])));
    match child_text(parameter, "type").unwrap_or_default() {
        name if is_pointer || name == "size_t" => "usize",
        "uint64_t" | "VkDeviceSize" | "VkDeviceAddress" => "u64",
        "uint32_t" | "int32_t" | "VkBool32" => "u32",
        name => {
            match (registry.resolve(name).attribute("category"), child_text(registry.resolve(name), "type")) {
                (Some("handle"), Some("VK_DEFINE_NON_DISPATCHABLE_HANDLE"))
                | (Some("bitmask"), Some("VkFlags64")) => "u64",
                (Some("enum" | "bitmask"), _) => "u32",
                _ => panic!("the size of a {name} is not known"),
            }
        }
    }
}
