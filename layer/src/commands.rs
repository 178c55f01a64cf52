//! The one list of the device commands that we hook, and the table of those below us that is made from it.

use ash::vk;

use crate::dispatch::commands;

/// Hands the list to another macro. Each row has the hook's module, its name, its type and the command's name.
macro_rules! with_hooked_commands {
    ($taker:ident) => {
        $taker! {
            Always {
                device::get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr = c"vkGetDeviceProcAddr";
                device::destroy_device: vk::PFN_vkDestroyDevice = c"vkDestroyDevice";
                shaders::create_module: vk::PFN_vkCreateShaderModule = c"vkCreateShaderModule";
                shaders::create_shaders: vk::PFN_vkCreateShadersEXT = c"vkCreateShadersEXT";
                pipelines::create_compute: vk::PFN_vkCreateComputePipelines = c"vkCreateComputePipelines";
                pipelines::create_graphics: vk::PFN_vkCreateGraphicsPipelines = c"vkCreateGraphicsPipelines";
                pipelines::create_ray_tracing: vk::PFN_vkCreateRayTracingPipelinesKHR = c"vkCreateRayTracingPipelinesKHR";
                pipelines::create_ray_tracing_nv: vk::PFN_vkCreateRayTracingPipelinesNV = c"vkCreateRayTracingPipelinesNV";
                pipelines::create_binaries: crate::newer_commands::CreateBinaries = c"vkCreatePipelineBinariesKHR";
                pipelines::create_data_graph: crate::newer_commands::CreateDataGraph = c"vkCreateDataGraphPipelinesARM";
                pipelines::deferred_result: vk::PFN_vkGetDeferredOperationResultKHR = c"vkGetDeferredOperationResultKHR";
                pipelines::destroy_deferred: vk::PFN_vkDestroyDeferredOperationKHR = c"vkDestroyDeferredOperationKHR";
                objects::destroy_module: vk::PFN_vkDestroyShaderModule = c"vkDestroyShaderModule";
                objects::destroy_shader: vk::PFN_vkDestroyShaderEXT = c"vkDestroyShaderEXT";
                objects::destroy_pipeline: vk::PFN_vkDestroyPipeline = c"vkDestroyPipeline";
                state::create_set_layout: vk::PFN_vkCreateDescriptorSetLayout = c"vkCreateDescriptorSetLayout";
                state::create_pipeline_layout: vk::PFN_vkCreatePipelineLayout = c"vkCreatePipelineLayout";
                objects::destroy_set_layout: vk::PFN_vkDestroyDescriptorSetLayout = c"vkDestroyDescriptorSetLayout";
                objects::destroy_pipeline_layout: vk::PFN_vkDestroyPipelineLayout = c"vkDestroyPipelineLayout";
                state::create_sampler: vk::PFN_vkCreateSampler = c"vkCreateSampler";
                state::create_conversion: vk::PFN_vkCreateSamplerYcbcrConversion = c"vkCreateSamplerYcbcrConversion";
                state::create_conversion_khr: vk::PFN_vkCreateSamplerYcbcrConversion = c"vkCreateSamplerYcbcrConversionKHR";
                state::create_render_pass: vk::PFN_vkCreateRenderPass = c"vkCreateRenderPass";
                state::create_render_pass2: vk::PFN_vkCreateRenderPass2 = c"vkCreateRenderPass2";
                state::create_render_pass2_khr: vk::PFN_vkCreateRenderPass2 = c"vkCreateRenderPass2KHR";
                objects::destroy_sampler: vk::PFN_vkDestroySampler = c"vkDestroySampler";
                objects::destroy_conversion: vk::PFN_vkDestroySamplerYcbcrConversion = c"vkDestroySamplerYcbcrConversion";
                objects::destroy_conversion_khr: vk::PFN_vkDestroySamplerYcbcrConversion = c"vkDestroySamplerYcbcrConversionKHR";
                objects::destroy_render_pass: vk::PFN_vkDestroyRenderPass = c"vkDestroyRenderPass";
                objects::set_name: vk::PFN_vkSetDebugUtilsObjectNameEXT = c"vkSetDebugUtilsObjectNameEXT";
                objects::set_marker_name: vk::PFN_vkDebugMarkerSetObjectNameEXT = c"vkDebugMarkerSetObjectNameEXT";
            }
            Watching {
                watched::allocate: vk::PFN_vkAllocateCommandBuffers = c"vkAllocateCommandBuffers";
                watched::free: vk::PFN_vkFreeCommandBuffers = c"vkFreeCommandBuffers";
                watched::destroy_pool: vk::PFN_vkDestroyCommandPool = c"vkDestroyCommandPool";
                watched::begin: vk::PFN_vkBeginCommandBuffer = c"vkBeginCommandBuffer";
                watched::bind_pipeline: vk::PFN_vkCmdBindPipeline = c"vkCmdBindPipeline";
                watched::bind_shaders: vk::PFN_vkCmdBindShadersEXT = c"vkCmdBindShadersEXT";
                watched::bind_group: vk::PFN_vkCmdBindPipelineShaderGroupNV = c"vkCmdBindPipelineShaderGroupNV";
                watched::execute: vk::PFN_vkCmdExecuteCommands = c"vkCmdExecuteCommands";
                watched::submit: vk::PFN_vkQueueSubmit = c"vkQueueSubmit";
                watched::submit2: vk::PFN_vkQueueSubmit2 = c"vkQueueSubmit2";
                watched::submit2_khr: vk::PFN_vkQueueSubmit2 = c"vkQueueSubmit2KHR";
                watched::queue_idle: vk::PFN_vkQueueWaitIdle = c"vkQueueWaitIdle";
                watched::device_idle: vk::PFN_vkDeviceWaitIdle = c"vkDeviceWaitIdle";
                watched::fence_status: vk::PFN_vkGetFenceStatus = c"vkGetFenceStatus";
                watched::wait_fences: vk::PFN_vkWaitForFences = c"vkWaitForFences";
                watched::counter: vk::PFN_vkGetSemaphoreCounterValue = c"vkGetSemaphoreCounterValue";
                watched::counter_khr: vk::PFN_vkGetSemaphoreCounterValue = c"vkGetSemaphoreCounterValueKHR";
                watched::wait_semaphores: vk::PFN_vkWaitSemaphores = c"vkWaitSemaphores";
                watched::wait_semaphores_khr: vk::PFN_vkWaitSemaphores = c"vkWaitSemaphoresKHR";
                watched::create_semaphore: vk::PFN_vkCreateSemaphore = c"vkCreateSemaphore";
                watched::destroy_semaphore: vk::PFN_vkDestroySemaphore = c"vkDestroySemaphore";
            }
            CheckingAddresses {
                buffers::create_buffer: vk::PFN_vkCreateBuffer = c"vkCreateBuffer";
                buffers::destroy_buffer: vk::PFN_vkDestroyBuffer = c"vkDestroyBuffer";
                buffers::buffer_address: vk::PFN_vkGetBufferDeviceAddress = c"vkGetBufferDeviceAddress";
                buffers::buffer_address_khr: vk::PFN_vkGetBufferDeviceAddress = c"vkGetBufferDeviceAddressKHR";
            }
            ChangingCode {
                cache_keys::module_identifier: vk::PFN_vkGetShaderModuleIdentifierEXT = c"vkGetShaderModuleIdentifierEXT";
                cache_keys::code_identifier: vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT = c"vkGetShaderModuleCreateInfoIdentifierEXT";
                cache_keys::shader_binary: vk::PFN_vkGetShaderBinaryDataEXT = c"vkGetShaderBinaryDataEXT";
                cache_keys::pipeline_key: crate::newer_commands::GetPipelineKey = c"vkGetPipelineKeyKHR";
            }
        }
    };
}
pub(crate) use with_hooked_commands;

/// When a command is hooked. Otherwise the program gets the driver's own pointer, which costs nothing.
#[derive(Clone, Copy)]
pub enum Hooked {
    Always,
    Watching,
    CheckingAddresses,
    /// Shaders are replaced or sanitized.
    ChangingCode,
}

macro_rules! declare_table {
    ($($when:ident { $($module:ident::$hook:ident: $type:ty = $name:literal;)+ })+) => {
        commands!(DeviceCommands { $($($hook: $type = $name;)+)+ });
    };
}
with_hooked_commands!(declare_table);

/// The first parameter may be a queue, which is passed and looked up as its device is.
macro_rules! may_report_loss {
    ($($command:ident = $name:literal ($($parameter:ident: $type:ty),*);)+) => {
        commands!(LossCommands { $($command: unsafe extern "system" fn(vk::Device $(, $type)*) -> vk::Result = $name;)+ });
    };
}
include!("generated/losses.rs");
