//! Descriptor set layouts and pipeline layouts.

use ash::vk::{self, Handle};

use super::raw;
use crate::LayoutInfo;
use crate::pipeline::{Binding, PushRange};

/// # Safety
/// Valid usage.
pub unsafe fn set_layout(info: &vk::DescriptorSetLayoutCreateInfo) -> Vec<Binding> {
    let read = |it: &vk::DescriptorSetLayoutBinding| Binding {
        number: it.binding,
        kind: it.descriptor_type.as_raw(),
        count: it.descriptor_count,
        stages: it.stage_flags.as_raw(),
    };
    // SAFETY: valid usage.
    unsafe { raw::items(info.p_bindings, info.binding_count) }.iter().map(read).collect()
}

/// # Safety
/// Valid usage.
pub unsafe fn pipeline_layout(info: &vk::PipelineLayoutCreateInfo) -> LayoutInfo {
    // SAFETY: valid usage.
    unsafe {
        layout_of(
            raw::items(info.p_set_layouts, info.set_layout_count),
            raw::items(info.p_push_constant_ranges, info.push_constant_range_count),
        )
    }
}

pub(super) fn layout_of(sets: &[vk::DescriptorSetLayout], ranges: &[vk::PushConstantRange]) -> LayoutInfo {
    let ranges = ranges.iter().map(|it| PushRange {
        stages: it.stage_flags.as_raw(),
        offset: it.offset,
        size: it.size,
    });
    LayoutInfo { sets: sets.iter().map(|set| set.as_raw()).collect(), push_ranges: ranges.collect() }
}
