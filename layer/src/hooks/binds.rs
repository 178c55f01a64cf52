//! The commands that bind or push descriptors and constants, and labels. They are hooked only where descriptors are checked.

use std::ffi::c_void;

use ash::vk;
use spvguard_calls::capture::raw::{self, items};

use super::command_buffers::noting;
use super::forward::below;
use crate::descriptors::Point;

/// Each row has the hooks of one command, its parameters after the command buffer, and what it does to the `BoundState`.
macro_rules! hooks {
    ($([$($hook:ident)+] $parameters:tt |$state:ident| $note:expr;)+) => { $($(hooks!(@one $hook $parameters |$state| $note);)+)+ };
    (@one $hook:ident ($($parameter:ident: $type:ty),*) |$state:ident| $note:expr) => {
        pub unsafe extern "system" fn $hook(buffer: vk::CommandBuffer $(, $parameter: $type)*) {
            let next = noting!(buffer, $hook, |it| {
                #[allow(unused_unsafe, reason = "some commands have no pointer")]
                // SAFETY: valid usage, for all the pointers that the parameters lead to.
                it.descriptors.iter_mut().for_each(|$state| unsafe { $note });
            });
            // SAFETY: the arguments go down untouched.
            unsafe { next(buffer $(, $parameter)*) }
        }
    };
}

hooks! {
    [bind_sets](point: vk::PipelineBindPoint, layout: vk::PipelineLayout, first: u32, count: u32, sets: *const vk::DescriptorSet, offset_count: u32, offsets: *const u32)
        |state| Point::of(point).into_iter().for_each(|it| state.bind_sets(it, layout, first, items(sets, count), items(offsets, offset_count)));
    [bind_sets2 bind_sets2_khr](info: *const vk::BindDescriptorSetsInfoKHR) |state| {
        let info = &*info;
        let (sets, offsets) = (items(info.p_descriptor_sets, info.descriptor_set_count), items(info.p_dynamic_offsets, info.dynamic_offset_count));
        Point::all_of(info.stage_flags).for_each(|it| state.bind_sets(it, info.layout, info.first_set, sets, offsets));
    };
    [push_set push_set_khr](point: vk::PipelineBindPoint, layout: vk::PipelineLayout, set: u32, count: u32, writes: *const vk::WriteDescriptorSet)
        |state| Point::of(point).into_iter().for_each(|it| state.push_writes(it, layout, set, items(writes, count)));
    [push_set2 push_set2_khr](info: *const vk::PushDescriptorSetInfoKHR) |state| {
        let (info, writes) = (&*info, items((*info).p_descriptor_writes, (*info).descriptor_write_count));
        Point::all_of(info.stage_flags).for_each(|it| state.push_writes(it, info.layout, info.set, writes));
    };
    [push_template push_template_khr](template: vk::DescriptorUpdateTemplate, layout: vk::PipelineLayout, set: u32, data: *const c_void)
        |state| state.push_template(template, layout, set, data);
    [push_template2 push_template2_khr](info: *const vk::PushDescriptorSetWithTemplateInfoKHR)
        |state| state.push_template((*info).descriptor_update_template, (*info).layout, (*info).set, (*info).p_data);
    [push_constants](layout: vk::PipelineLayout, stages: vk::ShaderStageFlags, offset: u32, size: u32, values: *const c_void)
        |state| state.push_constants(layout, offset, size);
    [push_constants2 push_constants2_khr](info: *const vk::PushConstantsInfoKHR)
        |state| state.push_constants((*info).layout, (*info).offset, (*info).size);
    [begin_label](label: *const vk::DebugUtilsLabelEXT) |state| state.begin_label(raw::text((*label).p_label_name).unwrap_or_default());
    [begin_marker](marker: *const vk::DebugMarkerMarkerInfoEXT) |state| state.begin_label(raw::text((*marker).p_marker_name).unwrap_or_default());
    [end_label end_marker]() |state| state.end_label();
}
