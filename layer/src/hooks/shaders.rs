//! Shader modules and shader objects.

use ash::vk;
use spvguard_calls::Command;
use spvguard_calls::model::structures::{VkShaderCreateInfoEXT, VkShaderModuleCreateInfo};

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
    unsafe { batch.run(&device, |info, _| next(handle, info, allocator, output)) }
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
