//! Shader modules and shader objects.

use crate::device::Device;
use ash::vk::{self, Handle};
use spvguard_calls::Command;
use spvguard_calls::capture::raw;
use spvguard_calls::model::structures::{VkShaderCreateInfoEXT, VkShaderModuleCreateInfo};
use spvguard_calls::{MAX_CODE_SIZE, ObjectId, ObjectKind};
use spvguard_journal::Record;
use std::ptr::null;

use super::forward::{Batch, UNKNOWN_DEVICE, below};

pub unsafe extern "system" fn create_module(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    output: *mut vk::ShaderModule,
) -> vk::Result {
    let (device, next) = below!(handle, create_module, UNKNOWN_DEVICE);
    let batch = Batch {
        command: Command::CreateShaderModule,
        definition: &VkShaderModuleCreateInfo,
        infos: info,
        outputs: output,
        count: 1,
        destroy: None,
    };
    // SAFETY: valid usage.
    let result = unsafe { batch.run(&device, |info, _| next(handle, info, allocator, output)) };
    if result == vk::Result::SUCCESS {
        // SAFETY: valid usage, and the driver has written the output.
        device.with_replacer(|it| unsafe {
            let size = Some((*info).code_size as u64).filter(|it| *it <= MAX_CODE_SIZE).unwrap_or(0);
            it.add_module((*output).as_raw(), raw::items((*info).p_code.cast(), size as u32));
        });
    }
    result
}

pub unsafe extern "system" fn destroy_module(
    handle: vk::Device,
    module: vk::ShaderModule,
    allocator: *const vk::AllocationCallbacks,
) {
    let (device, next) = below!(handle, destroy_module);
    if let Some(substitute) = device.with_replacer(|it| it.remove_module(module.as_raw())).flatten() {
        device.destroying(ObjectKind::Module, substitute);
        // SAFETY: we made it on this device with no allocator, and it is used only where the program's module is.
        unsafe { next(handle, vk::ShaderModule::from_raw(substitute), null()) };
    }
    device.destroying(ObjectKind::Module, module.as_raw());
    // SAFETY: valid usage.
    unsafe { next(handle, module, allocator) }
}

/// Makes the module that stages get in the place of this one, where the user has a file for its name.
///
/// # Safety
/// `handle` is that of `device`.
pub unsafe fn replace_by_name(handle: vk::Device, device: &Device, module: u64, name: &str) {
    let Some(words) = device.with_replacer(|it| it.name_module(module, name)).flatten() else { return };
    let (info, mut made) = (vk::ShaderModuleCreateInfo::default().code(words), vk::ShaderModule::null());
    // SAFETY: the caller's promise. The hook has the module recorded and checked like one of the program's.
    if unsafe { create_module(handle, &info, null(), &mut made) } == vk::Result::SUCCESS {
        let (kind, handle) = (ObjectKind::Module, made.as_raw());
        device.record(|device| Record::Named(ObjectId { device, kind, handle }, name.into()));
        device.with_replacer(|it| it.add_substitute(module, handle));
    }
}

pub unsafe extern "system" fn create_shaders(
    handle: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: *const vk::AllocationCallbacks,
    outputs: *mut vk::ShaderEXT,
) -> vk::Result {
    let (device, next) = below!(handle, create_shaders, UNKNOWN_DEVICE);
    // SAFETY: it gets only shaders of this call, which the program has not seen.
    let destroy = |shader| _ = device.next.destroy_shader.map(|it| unsafe { it(handle, shader, allocator) });
    let batch = Batch {
        command: Command::CreateShadersEXT,
        definition: &VkShaderCreateInfoEXT,
        infos,
        outputs,
        count,
        destroy: Some(&destroy),
    };
    // SAFETY: valid usage.
    unsafe { batch.run(&device, |infos, _| next(handle, count, infos, allocator, outputs)) }
}
