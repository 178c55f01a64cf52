//! Formats of vertices and attachments, and the few enum values that are newer than ash.

use crate::registry::{Registry, children, name};
use crate::{Result, lines};

const NAMES: [&str; 12] = [
    "VK_IMAGE_CREATE_ALIAS_SINGLE_LAYER_DESCRIPTOR_BIT_KHR",
    "VK_DESCRIPTOR_TYPE_TENSOR_ARM",
    "VK_DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT",
    "VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV",
    "VK_STRUCTURE_TYPE_COOPERATIVE_VECTOR_PROPERTIES_NV",
    "VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT",
    "VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT",
    "VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT",
    "VK_PIPELINE_CREATE_2_EXECUTION_GRAPH_BIT_AMDX",
    "VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT",
    "VK_SHADER_CREATE_64_BIT_INDEXING_BIT_EXT",
    "VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT",
];

pub fn table(registry: &Registry) -> Result<String> {
    let mut text = String::new();
    for wanted in NAMES {
        let value = registry.value(wanted).ok_or(format!("vk.xml has no {wanted}"))?;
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
        let (value, is_wide) = (registry.value(name(format))?, first.attribute("bits") == Some("64"));
        let has = |channel: &str| components.iter().any(|it| name(*it) == channel);
        let channels = ["A", "B", "G", "R"].iter().fold(0, |all, channel| all << 1 | u32::from(has(channel)));
        let row = format!(
            "({value}, {:?}, {kind}, {}, {is_wide}, {channels:#06b})",
            &name(format)["VK_FORMAT_".len()..],
            components.len()
        );
        (!["compressed", "chroma"].into_iter().any(is_for_images)).then_some(row)
    }));
    let columns = "/// Value, name, what a shader reads, components, whether they have 64 bits, and a bit for each of R, G, B and A.";
    format!(
        "use spirv::NumberKind::{{self, *}};\n\n{columns}\npub const FORMATS: &[(i32, &str, NumberKind, u32, bool, u32)] = &[\n{formats}];\n"
    )
}

pub fn view_format_table(registry: &Registry) -> String {
    let formats = lines(registry.section("formats", "format").filter_map(|format| {
        let components: Vec<_> = children(format, "component").collect();
        let first = components.first()?;
        let texel = match first.attribute("numericFormat")? {
            "UINT" => "Unsigned",
            "SINT" => "Signed",
            _ => "Float",
        };
        let in_shaders = children(format, "spirvimageformat").next().map_or("Unknown", name);
        let (value, is_wide, has_depth) =
            (registry.value(name(format))?, first.attribute("bits") == Some("64"), name(*first) == "D");
        Some(format!(
            "({value}, {texel}, {}, {is_wide}, {has_depth}, ImageFormat::{in_shaders})",
            components.len()
        ))
    }));
    let columns = "/// Value, what a shader reads, components, whether they have 64 bits, whether it has depth, and its name in a shader.";
    format!(
        "use spirv::ImageFormat;\n\nuse crate::rules::bound::Texel::{{self, *}};\n\n{columns}\n\
         pub const VIEW_FORMATS: &[(i32, Texel, u32, bool, bool, ImageFormat)] = &[\n{formats}];\n"
    )
}
