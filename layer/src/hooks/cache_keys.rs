//! What a program keeps in its cache in place of code. These are hooked only while shaders are replaced, sanitized or rewritten.
//!
//! The sanitizer scrambles an identifier only on its way down. So the driver never knows one and gets the code, and the
//! program's cache stays good for a run without us.

use std::ffi::c_void;
use std::slice;

use ash::vk::{self, Handle};
use spvguard_calls::model::structures::VkShaderModuleCreateInfo;

use super::forward::{UNKNOWN_DEVICE, below};
use super::pipelines::WrappedPipeline;
use crate::newer_commands::BinaryKey;

pub unsafe extern "system" fn module_identifier(
    handle: vk::Device,
    module: vk::ShaderModule,
    output: *mut vk::ShaderModuleIdentifierEXT,
) {
    let (device, next) = below!(handle, module_identifier);
    let module =
        device.with_replacer(|it| it.substitute(module.as_raw())).flatten().map_or(module, Handle::from_raw);
    // SAFETY: valid usage, and the driver has written the output.
    unsafe {
        next(handle, module, output);
        device.scramble_identifier(written(&raw mut (*output).identifier, (*output).identifier_size));
    }
}

pub unsafe extern "system" fn code_identifier(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    output: *mut vk::ShaderModuleIdentifierEXT,
) {
    let (device, next) = below!(handle, code_identifier);
    // SAFETY: valid usage, and the driver has written the output.
    unsafe {
        let replaced = device.replace(&VkShaderModuleCreateInfo, info.cast(), 1);
        next(handle, replaced.as_ref().map_or(info, |it| it.infos.cast()), output);
        device.scramble_identifier(written(&raw mut (*output).identifier, (*output).identifier_size));
    }
}

/// Without a create info this gives the global key, by which a program knows whether its pipeline binaries still hold.
pub unsafe extern "system" fn pipeline_key(
    handle: vk::Device,
    info: *const vk::BaseInStructure<'static>,
    output: *mut BinaryKey,
) -> vk::Result {
    let (device, next) = below!(handle, pipeline_key, UNKNOWN_DEVICE);
    // SAFETY: valid usage. On success the driver has written the output.
    unsafe {
        let result = next(handle, WrappedPipeline::new(&device, info).wrapper(), output);
        if result == vk::Result::SUCCESS {
            device.scramble(written(&raw mut (*output).key, (*output).size));
        }
        result
    }
}

pub unsafe extern "system" fn shader_binary(
    handle: vk::Device,
    shader: vk::ShaderEXT,
    size: *mut usize,
    data: *mut c_void,
) -> vk::Result {
    let (device, next) = below!(handle, shader_binary, UNKNOWN_DEVICE);
    // SAFETY: valid usage. On success the driver has written that many bytes, unless only the size was asked for.
    unsafe {
        let result = next(handle, shader, size, data);
        if result == vk::Result::SUCCESS && !data.is_null() {
            device.scramble(slice::from_raw_parts_mut(data.cast(), *size));
        }
        result
    }
}

/// # Safety
/// The driver has written the first `size` bytes of the key.
unsafe fn written<'a, const N: usize>(key: *mut [u8; N], size: u32) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(key.cast(), N.min(size as usize)) }
}
