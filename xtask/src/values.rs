//! Vertex formats, and the few enum values that are newer than ash.

use crate::registry::{Registry, children, name};
use crate::{Result, lines};

const NAMES: [&str; 7] = [
    "VK_DESCRIPTOR_TYPE_TENSOR_ARM",
    "VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR",
    "VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT",
    "VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT",
    "VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT",
    "VK_SHADER_CREATE_64_BIT_INDEXING_BIT_EXT",
    "VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT",
];

pub fn table(registry: &Registry) -> Result<String> {
    let mut text = String::new();
    for wanted in NAMES {
        let value = value(registry, wanted).ok_or(format!("vk.xml has no {wanted}"))?;
        text += &format!("pub const {}: u64 = {value};\n", &wanted["VK_".len()..]);
    }
    Ok(text)
}

pub fn format_table(registry: &Registry) -> String {
    let formats = lines(registry.section("formats", "format").filter_map(|format| {
        let is_for_images = |attribute| format.has_attribute(attribute);
        let components: Vec<_> = children(format, "component").collect();
        let first = components.first().filter(|it| matches!(name(**it), "R" | "G" | "B" | "A"))?;
        let kind = match first.attribute("numericFormat")? {
            "UINT" => "Unsigned",
            "SINT" => "Signed",
            _ => "Float",
        };
        let (value, is_wide) = (value(registry, name(format))?, first.attribute("bits") == Some("64"));
        let row = format!(
            "({value}, {:?}, {kind}, {}, {is_wide})",
            &name(format)["VK_FORMAT_".len()..],
            components.len()
        );
        (!["compressed", "chroma"].into_iter().any(is_for_images)).then_some(row)
    }));
    let columns = "/// Value, name, what a shader reads, components, and whether they have 64 bits.";
    format!(
        "use crate::spirv::NumberKind::{{self, *}};\n\n{columns}\npub const FORMATS: &[(i32, &str, NumberKind, u32, bool)] = &[\n{formats}];\n"
    )
}

fn value(registry: &Registry, wanted: &str) -> Option<u64> {
    let node = registry.enum_nodes().find(|node| name(*node) == wanted && !node.has_attribute("alias"))?;
    let number = |attribute| node.attribute(attribute)?.parse::<u64>().ok();
    let extension = || {
        number("extnumber").or_else(|| node.ancestors().find_map(|it| it.attribute("number")?.parse().ok()))
    };
    let in_block = || Some(1_000_000_000 + (extension()? - 1) * 1000 + number("offset")?);
    number("value").or(number("bitpos").map(|bit| 1 << bit)).or_else(in_block)
}
