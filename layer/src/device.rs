//! Devices, and the lookup of commands through them.

use std::ffi::{CStr, c_char};

use ash::vk;
use spvguard_record::journal::Record;

use crate::dispatch::{Registry, commands};
use crate::guard::{Guard, contained};
use crate::hooks::{layouts, objects, pipelines, shaders};
use crate::instance::INSTANCES;
use crate::{capture, loader};

pub static DEVICES: Registry<Device> = Registry::new();

pub struct Device {
    pub next: Next,
    /// `None` where we failed to start: every call then goes through.
    pub guard: Option<Guard>,
}

commands! {
    lookup: vk::PFN_vkGetDeviceProcAddr = c"vkGetDeviceProcAddr" => get_device_proc_addr;
    destroy: vk::PFN_vkDestroyDevice = c"vkDestroyDevice" => destroy_device;
    create_module: vk::PFN_vkCreateShaderModule = c"vkCreateShaderModule" => shaders::create_module;
    create_shaders: vk::PFN_vkCreateShadersEXT = c"vkCreateShadersEXT" => shaders::create_shaders;
    create_compute: vk::PFN_vkCreateComputePipelines = c"vkCreateComputePipelines" => pipelines::create_compute;
    create_graphics: vk::PFN_vkCreateGraphicsPipelines = c"vkCreateGraphicsPipelines" => pipelines::create_graphics;
    create_ray_tracing: vk::PFN_vkCreateRayTracingPipelinesKHR = c"vkCreateRayTracingPipelinesKHR" => pipelines::create_ray_tracing;
    create_ray_tracing_nv: vk::PFN_vkCreateRayTracingPipelinesNV = c"vkCreateRayTracingPipelinesNV" => pipelines::create_ray_tracing_nv;
    create_binaries: pipelines::CreateBinaries = c"vkCreatePipelineBinariesKHR" => pipelines::create_binaries;
    deferred_result: vk::PFN_vkGetDeferredOperationResultKHR = c"vkGetDeferredOperationResultKHR" => pipelines::deferred_result;
    destroy_deferred: vk::PFN_vkDestroyDeferredOperationKHR = c"vkDestroyDeferredOperationKHR" => pipelines::destroy_deferred;
    destroy_module: vk::PFN_vkDestroyShaderModule = c"vkDestroyShaderModule" => objects::destroy_module;
    destroy_shader: vk::PFN_vkDestroyShaderEXT = c"vkDestroyShaderEXT" => objects::destroy_shader;
    destroy_pipeline: vk::PFN_vkDestroyPipeline = c"vkDestroyPipeline" => objects::destroy_pipeline;
    create_set_layout: vk::PFN_vkCreateDescriptorSetLayout = c"vkCreateDescriptorSetLayout" => layouts::create_set_layout;
    create_pipeline_layout: vk::PFN_vkCreatePipelineLayout = c"vkCreatePipelineLayout" => layouts::create_pipeline_layout;
    destroy_set_layout: vk::PFN_vkDestroyDescriptorSetLayout = c"vkDestroyDescriptorSetLayout" => objects::destroy_set_layout;
    destroy_pipeline_layout: vk::PFN_vkDestroyPipelineLayout = c"vkDestroyPipelineLayout" => objects::destroy_pipeline_layout;
    set_name: vk::PFN_vkSetDebugUtilsObjectNameEXT = c"vkSetDebugUtilsObjectNameEXT" => objects::set_name;
    set_marker_name: vk::PFN_vkDebugMarkerSetObjectNameEXT = c"vkDebugMarkerSetObjectNameEXT" => objects::set_marker_name;
}

/// Any other command is the driver's own pointer, so it costs nothing.
pub unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage. The layer below has taken the name as a C string.
    unsafe {
        let below = DEVICES.get(device)?.next.lookup?(device, name)?;
        hook(CStr::from_ptr(name)).or(Some(below))
    }
}

pub unsafe extern "system" fn create_device(
    gpu: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    output: *mut vk::Device,
) -> vk::Result {
    // SAFETY: valid usage, with the loader's link in the chain. On success `output` holds a device.
    unsafe {
        let link = loader::take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let (Some(link), Some(instance)) = (link, INSTANCES.get(gpu)) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let create = (link.get_instance_proc_addr)(instance.handle, c"vkCreateDevice".as_ptr());
        let create = std::mem::transmute::<vk::PFN_vkVoidFunction, Option<vk::PFN_vkCreateDevice>>(create);
        let (Some(create), Some(lookup)) =
            (create.or(instance.next.create_device), link.get_device_proc_addr)
        else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let result = create(gpu, info, allocator, output);
        if result == vk::Result::SUCCESS {
            let next = Next { lookup: Some(lookup), ..Next::load(|name| lookup(*output, name.as_ptr())) };
            let guard = contained(|| Guard::new(&capture::device(&instance, gpu, &*info), instance.clone()));
            DEVICES.insert(*output, Device { next, guard });
        }
        result
    }
}

unsafe extern "system" fn destroy_device(handle: vk::Device, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: valid usage. The key is read while the device lives.
    let Some(device) = (unsafe { DEVICES.remove(handle) }) else { return };
    device.record(Record::DeviceDestroyed);
    // SAFETY: the arguments go down untouched.
    device.next.destroy.inspect(|destroy| unsafe { destroy(handle, allocator) });
}
