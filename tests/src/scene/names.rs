//! The Vulkan enums and flags that scenes use.

use ash::vk::{
    BlendFactor, DescriptorType, Format, PipelineCreateFlags2KHR as Flags2, PipelineShaderStageCreateFlags,
    PrimitiveTopology, ShaderCreateFlagsEXT, ShaderStageFlags,
};
use spvguard_calls::values;

/// `word` is a number, or names as ash prints them, for that statement of a scene.
pub fn value(statement: &str, word: &str) -> u64 {
    let one = |name: &str| {
        name.parse()
            .ok()
            .or_else(|| named(statement, name))
            .unwrap_or_else(|| panic!("@{statement} has no {name}"))
    };
    word.split('+').map(one).fold(0, |all, value| all | value)
}

fn named(statement: &str, name: &str) -> Option<u64> {
    let bits = || (0..u32::BITS).map(|bit| 1 << bit);
    match (statement, name) {
        (_, "NONE") => Some(0),
        ("flags", "SKIP_TRIANGLES") => Some(Flags2::RAY_TRACING_SKIP_TRIANGLES.as_raw()),
        ("flags", "SKIP_AABBS") => Some(Flags2::RAY_TRACING_SKIP_AABBS.as_raw()),
        ("flags", "ALLOW_MOTION") => Some(Flags2::RAY_TRACING_ALLOW_MOTION_NV.as_raw()),
        ("flags", "INDIRECT_BINDABLE") => Some(values::PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT),
        ("flags", "64_BIT_INDEXING") => Some(values::PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT),
        ("flags", "INDIRECT_BINDABLE_NV") => Some(Flags2::INDIRECT_BINDABLE_NV.as_raw()),
        ("flags", "LIBRARY") => Some(Flags2::LIBRARY.as_raw()),
        ("flags", "EXECUTION_GRAPH") => Some(values::PIPELINE_CREATE_2_EXECUTION_GRAPH_BIT_AMDX),
        ("flags", "DESCRIPTOR_HEAP") => Some(values::PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT),
        ("objects", "DESCRIPTOR_HEAP") => Some(values::SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT),
        ("blend", _) => find(name, 0..19, |it| BlendFactor::from_raw(it as i32)),
        ("objects", "INDIRECT_BINDABLE") => Some(values::SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT),
        ("objects", _) => find(name, bits(), ShaderCreateFlagsEXT::from_raw),
        ("stage", _) => find(name, bits(), PipelineShaderStageCreateFlags::from_raw),
        ("attribute" | "colors" | "inputs", _) => find(name, 0..256, |it| Format::from_raw(it as i32)),
        ("topology", _) => find(name, 0..16, |it| PrimitiveTopology::from_raw(it as i32)),
        ("bind", "TENSOR_ARM") => Some(values::DESCRIPTOR_TYPE_TENSOR_ARM),
        (_, "ALL") => Some(ShaderStageFlags::ALL.as_raw().into()),
        (_, "ALL_GRAPHICS") => Some(ShaderStageFlags::ALL_GRAPHICS.as_raw().into()),
        _ => {
            let newer = [DescriptorType::INLINE_UNIFORM_BLOCK, DescriptorType::ACCELERATION_STRUCTURE_KHR];
            let types = (0..16).chain(newer.map(|it| it.as_raw() as u32));
            find(name, types, |it| DescriptorType::from_raw(it as i32))
                .or_else(|| find(name, bits(), ShaderStageFlags::from_raw))
        }
    }
}

fn find<T: std::fmt::Debug>(
    name: &str,
    mut values: impl Iterator<Item = u32>,
    typed: fn(u32) -> T,
) -> Option<u64> {
    values.find(|value| format!("{:?}", typed(*value)) == name).map(u64::from)
}
