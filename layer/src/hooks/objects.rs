//! Names and ends of the objects that we record.

use std::ffi::c_char;

use ash::vk::{self, Handle};
use spvguard_calls::capture::raw;
use spvguard_calls::{ObjectId, ObjectKind};
use spvguard_journal::Record;

use super::forward::{UNKNOWN_DEVICE, below};
use crate::device::Device;

macro_rules! destroy {
    ($hook:ident, $object:ty, $kind:ident) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            object: $object,
            allocator: *const vk::AllocationCallbacks,
        ) {
            let (device, next) = below!(handle, $hook);
            device.destroying(ObjectKind::$kind, object.as_raw());
            // SAFETY: valid usage.
            unsafe { next(handle, object, allocator) }
        }
    };
}

destroy!(destroy_pipeline, vk::Pipeline, Pipeline);
destroy!(destroy_shader, vk::ShaderEXT, Shader);
destroy!(destroy_set_layout, vk::DescriptorSetLayout, SetLayout);
destroy!(destroy_pipeline_layout, vk::PipelineLayout, PipelineLayout);
destroy!(destroy_sampler, vk::Sampler, Sampler);
destroy!(destroy_conversion, vk::SamplerYcbcrConversion, YcbcrConversion);
destroy!(destroy_conversion_khr, vk::SamplerYcbcrConversion, YcbcrConversion);
destroy!(destroy_render_pass, vk::RenderPass, RenderPass);

pub unsafe extern "system" fn set_name(
    handle: vk::Device,
    info: *const vk::DebugUtilsObjectNameInfoEXT,
) -> vk::Result {
    let (device, next) = below!(handle, set_name, UNKNOWN_DEVICE);
    // SAFETY: valid usage.
    unsafe {
        record_name(handle, &device, (*info).object_type, (*info).object_handle, (*info).p_object_name);
        next(handle, info)
    }
}

pub unsafe extern "system" fn set_marker_name(
    handle: vk::Device,
    info: *const vk::DebugMarkerObjectNameInfoEXT,
) -> vk::Result {
    let (device, next) = below!(handle, set_marker_name, UNKNOWN_DEVICE);
    // SAFETY: valid usage.
    unsafe {
        // The two enums agree on the objects of Vulkan 1.0.
        record_name(
            handle,
            &device,
            vk::ObjectType::from_raw((*info).object_type.as_raw()),
            (*info).object,
            (*info).p_object_name,
        );
        next(handle, info)
    }
}

/// # Safety
/// `name` is null or a C string, and `device_handle` is that of `device`.
unsafe fn record_name(
    device_handle: vk::Device,
    device: &Device,
    object_type: vk::ObjectType,
    handle: u64,
    name: *const c_char,
) {
    // SAFETY: the caller's promise.
    let Some(name) = unsafe { raw::text(name) }.filter(|name| !name.is_empty()) else { return };
    let kind = match object_type {
        vk::ObjectType::SHADER_MODULE => ObjectKind::Module,
        vk::ObjectType::PIPELINE => ObjectKind::Pipeline,
        vk::ObjectType::SHADER_EXT => ObjectKind::Shader,
        vk::ObjectType::COMMAND_BUFFER => {
            return device.with_watch(|it| it.command_buffers.0.name(handle, &name)).unwrap_or_default();
        }
        _ => return device.with_descriptors(|it| it.name(object_type, handle, &name)).unwrap_or_default(),
    };
    device.record(|device| Record::Named(ObjectId { device, kind, handle }, name.clone()));
    if kind == ObjectKind::Module {
        // SAFETY: the caller's promise.
        unsafe { super::shaders::replace_by_name(device_handle, device, handle, &name) };
    }
}
