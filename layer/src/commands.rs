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
                shaders::destroy_module: vk::PFN_vkDestroyShaderModule = c"vkDestroyShaderModule";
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
                command_buffers::allocate: vk::PFN_vkAllocateCommandBuffers = c"vkAllocateCommandBuffers";
                command_buffers::free: vk::PFN_vkFreeCommandBuffers = c"vkFreeCommandBuffers";
                command_buffers::destroy_pool: vk::PFN_vkDestroyCommandPool = c"vkDestroyCommandPool";
                command_buffers::begin: vk::PFN_vkBeginCommandBuffer = c"vkBeginCommandBuffer";
                command_buffers::bind_pipeline: vk::PFN_vkCmdBindPipeline = c"vkCmdBindPipeline";
                command_buffers::bind_shaders: vk::PFN_vkCmdBindShadersEXT = c"vkCmdBindShadersEXT";
                command_buffers::bind_group: vk::PFN_vkCmdBindPipelineShaderGroupNV = c"vkCmdBindPipelineShaderGroupNV";
                command_buffers::execute: vk::PFN_vkCmdExecuteCommands = c"vkCmdExecuteCommands";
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
            CheckingDescriptors {
                resources::create_image: vk::PFN_vkCreateImage = c"vkCreateImage";
                resources::destroy_image: vk::PFN_vkDestroyImage = c"vkDestroyImage";
                resources::create_image_view: vk::PFN_vkCreateImageView = c"vkCreateImageView";
                resources::destroy_image_view: vk::PFN_vkDestroyImageView = c"vkDestroyImageView";
                resources::create_buffer_view: vk::PFN_vkCreateBufferView = c"vkCreateBufferView";
                resources::destroy_buffer_view: vk::PFN_vkDestroyBufferView = c"vkDestroyBufferView";
                resources::create_set_pool: vk::PFN_vkCreateDescriptorPool = c"vkCreateDescriptorPool";
                resources::destroy_set_pool: vk::PFN_vkDestroyDescriptorPool = c"vkDestroyDescriptorPool";
                resources::reset_set_pool: vk::PFN_vkResetDescriptorPool = c"vkResetDescriptorPool";
                resources::allocate_sets: vk::PFN_vkAllocateDescriptorSets = c"vkAllocateDescriptorSets";
                resources::free_sets: vk::PFN_vkFreeDescriptorSets = c"vkFreeDescriptorSets";
                resources::update_sets: vk::PFN_vkUpdateDescriptorSets = c"vkUpdateDescriptorSets";
                resources::create_template: vk::PFN_vkCreateDescriptorUpdateTemplate = c"vkCreateDescriptorUpdateTemplate";
                resources::create_template_khr: vk::PFN_vkCreateDescriptorUpdateTemplate = c"vkCreateDescriptorUpdateTemplateKHR";
                resources::destroy_template: vk::PFN_vkDestroyDescriptorUpdateTemplate = c"vkDestroyDescriptorUpdateTemplate";
                resources::destroy_template_khr: vk::PFN_vkDestroyDescriptorUpdateTemplate = c"vkDestroyDescriptorUpdateTemplateKHR";
                resources::update_with_template: vk::PFN_vkUpdateDescriptorSetWithTemplate = c"vkUpdateDescriptorSetWithTemplate";
                resources::update_with_template_khr: vk::PFN_vkUpdateDescriptorSetWithTemplate = c"vkUpdateDescriptorSetWithTemplateKHR";
                binds::bind_sets: vk::PFN_vkCmdBindDescriptorSets = c"vkCmdBindDescriptorSets";
                binds::bind_sets2: vk::PFN_vkCmdBindDescriptorSets2KHR = c"vkCmdBindDescriptorSets2";
                binds::bind_sets2_khr: vk::PFN_vkCmdBindDescriptorSets2KHR = c"vkCmdBindDescriptorSets2KHR";
                binds::push_set: vk::PFN_vkCmdPushDescriptorSetKHR = c"vkCmdPushDescriptorSet";
                binds::push_set_khr: vk::PFN_vkCmdPushDescriptorSetKHR = c"vkCmdPushDescriptorSetKHR";
                binds::push_set2: vk::PFN_vkCmdPushDescriptorSet2KHR = c"vkCmdPushDescriptorSet2";
                binds::push_set2_khr: vk::PFN_vkCmdPushDescriptorSet2KHR = c"vkCmdPushDescriptorSet2KHR";
                binds::push_template: vk::PFN_vkCmdPushDescriptorSetWithTemplateKHR = c"vkCmdPushDescriptorSetWithTemplate";
                binds::push_template_khr: vk::PFN_vkCmdPushDescriptorSetWithTemplateKHR = c"vkCmdPushDescriptorSetWithTemplateKHR";
                binds::push_template2: vk::PFN_vkCmdPushDescriptorSetWithTemplate2KHR = c"vkCmdPushDescriptorSetWithTemplate2";
                binds::push_template2_khr: vk::PFN_vkCmdPushDescriptorSetWithTemplate2KHR = c"vkCmdPushDescriptorSetWithTemplate2KHR";
                binds::push_constants: vk::PFN_vkCmdPushConstants = c"vkCmdPushConstants";
                binds::push_constants2: vk::PFN_vkCmdPushConstants2KHR = c"vkCmdPushConstants2";
                binds::push_constants2_khr: vk::PFN_vkCmdPushConstants2KHR = c"vkCmdPushConstants2KHR";
                binds::begin_marker: vk::PFN_vkCmdDebugMarkerBeginEXT = c"vkCmdDebugMarkerBeginEXT";
                binds::end_marker: vk::PFN_vkCmdDebugMarkerEndEXT = c"vkCmdDebugMarkerEndEXT";
            }
            Labelling {
                binds::begin_label: vk::PFN_vkCmdBeginDebugUtilsLabelEXT = c"vkCmdBeginDebugUtilsLabelEXT";
                binds::end_label: vk::PFN_vkCmdEndDebugUtilsLabelEXT = c"vkCmdEndDebugUtilsLabelEXT";
            }
            FollowingBuffers {
                buffers::create_buffer: vk::PFN_vkCreateBuffer = c"vkCreateBuffer";
                buffers::destroy_buffer: vk::PFN_vkDestroyBuffer = c"vkDestroyBuffer";
            }
            CheckingAddresses {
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
    CheckingDescriptors,
    /// These serve the check of descriptors too.
    Labelling,
    /// Addresses or descriptors are checked.
    FollowingBuffers,
    /// Shaders are replaced, sanitized or rewritten.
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

macro_rules! runs_shaders {
    ($($hook:ident = $name:literal as $command:literal $point:ident ($($parameter:ident: $type:ty),*) $counts:tt;)+) => {
        commands!(DrawCommands { $($hook: unsafe extern "system" fn(vk::CommandBuffer $(, $type)*) = $name;)+ });
    };
}
include!("generated/draws.rs");
