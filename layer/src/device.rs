//! What we keep of a device.

use std::ffi::c_void;

use ash::vk;
use spvguard_calls::capture::{Capture, Replaced};
use spvguard_calls::model::Definition;
use spvguard_calls::{Command, CreateInfo, DeviceId, Handle, ObjectKind};
use spvguard_journal::Record;

use crate::dispatch::{Registry, commands};
use crate::panics::contained;
use crate::recording::{RecordedCall, Recording, Refused};
use crate::watch::Watch;

pub static DEVICES: Registry<Device> = Registry::new();

pub struct Device {
    pub next: DeviceCommands,
    /// `None` where we failed to start: every call then goes through.
    pub recording: Option<Recording>,
    pub watch: Option<Watch>,
}

commands!(DeviceCommands {
    lookup: vk::PFN_vkGetDeviceProcAddr = c"vkGetDeviceProcAddr";
    destroy: vk::PFN_vkDestroyDevice = c"vkDestroyDevice";
    create_module: vk::PFN_vkCreateShaderModule = c"vkCreateShaderModule";
    create_shaders: vk::PFN_vkCreateShadersEXT = c"vkCreateShadersEXT";
    create_compute: vk::PFN_vkCreateComputePipelines = c"vkCreateComputePipelines";
    create_graphics: vk::PFN_vkCreateGraphicsPipelines = c"vkCreateGraphicsPipelines";
    create_ray_tracing: vk::PFN_vkCreateRayTracingPipelinesKHR = c"vkCreateRayTracingPipelinesKHR";
    create_ray_tracing_nv: vk::PFN_vkCreateRayTracingPipelinesNV = c"vkCreateRayTracingPipelinesNV";
    create_binaries: CreateBinaries = c"vkCreatePipelineBinariesKHR";
    create_data_graph: CreateDataGraph = c"vkCreateDataGraphPipelinesARM";
    deferred_result: vk::PFN_vkGetDeferredOperationResultKHR = c"vkGetDeferredOperationResultKHR";
    destroy_deferred: vk::PFN_vkDestroyDeferredOperationKHR = c"vkDestroyDeferredOperationKHR";
    destroy_module: vk::PFN_vkDestroyShaderModule = c"vkDestroyShaderModule";
    destroy_shader: vk::PFN_vkDestroyShaderEXT = c"vkDestroyShaderEXT";
    destroy_pipeline: vk::PFN_vkDestroyPipeline = c"vkDestroyPipeline";
    create_set_layout: vk::PFN_vkCreateDescriptorSetLayout = c"vkCreateDescriptorSetLayout";
    create_pipeline_layout: vk::PFN_vkCreatePipelineLayout = c"vkCreatePipelineLayout";
    destroy_set_layout: vk::PFN_vkDestroyDescriptorSetLayout = c"vkDestroyDescriptorSetLayout";
    destroy_pipeline_layout: vk::PFN_vkDestroyPipelineLayout = c"vkDestroyPipelineLayout";
    create_sampler: vk::PFN_vkCreateSampler = c"vkCreateSampler";
    create_conversion: vk::PFN_vkCreateSamplerYcbcrConversion = c"vkCreateSamplerYcbcrConversion";
    create_conversion_khr: vk::PFN_vkCreateSamplerYcbcrConversion = c"vkCreateSamplerYcbcrConversionKHR";
    create_render_pass: vk::PFN_vkCreateRenderPass = c"vkCreateRenderPass";
    create_render_pass2: vk::PFN_vkCreateRenderPass2 = c"vkCreateRenderPass2";
    create_render_pass2_khr: vk::PFN_vkCreateRenderPass2 = c"vkCreateRenderPass2KHR";
    destroy_sampler: vk::PFN_vkDestroySampler = c"vkDestroySampler";
    destroy_conversion: vk::PFN_vkDestroySamplerYcbcrConversion = c"vkDestroySamplerYcbcrConversion";
    destroy_conversion_khr: vk::PFN_vkDestroySamplerYcbcrConversion = c"vkDestroySamplerYcbcrConversionKHR";
    destroy_render_pass: vk::PFN_vkDestroyRenderPass = c"vkDestroyRenderPass";
    set_name: vk::PFN_vkSetDebugUtilsObjectNameEXT = c"vkSetDebugUtilsObjectNameEXT";
    set_marker_name: vk::PFN_vkDebugMarkerSetObjectNameEXT = c"vkDebugMarkerSetObjectNameEXT";
});

// ash is older than these commands.
pub type CreateDataGraph = unsafe extern "system" fn(
    vk::Device,
    vk::DeferredOperationKHR,
    vk::PipelineCache,
    u32,
    *const c_void,
    *const vk::AllocationCallbacks,
    *mut vk::Pipeline,
) -> vk::Result;

pub type CreateBinaries = unsafe extern "system" fn(
    vk::Device,
    *const BinaryCreateInfo,
    *const vk::AllocationCallbacks,
    *mut BinaryHandles,
) -> vk::Result;

/// `VkPipelineBinaryCreateInfoKHR`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BinaryCreateInfo {
    structure_type: vk::StructureType,
    next: *const c_void,
    keys_and_data: *const c_void,
    pipeline: vk::Pipeline,
    /// Its `pNext` is the pipeline's create info.
    pub pipeline_create_info: *const vk::BaseInStructure<'static>,
}

impl BinaryCreateInfo {
    pub fn with_pipeline(self, pipeline_create_info: *const vk::BaseInStructure<'static>) -> Self {
        Self { pipeline_create_info, ..self }
    }
}

/// `VkPipelineBinaryHandlesInfoKHR`.
#[repr(C)]
pub struct BinaryHandles {
    structure_type: vk::StructureType,
    next: *const c_void,
    pub count: u32,
    pub handles: *mut u64,
}

/// Each is the method of that name of the recording or the watch, with its panics contained.
impl Device {
    /// # Safety
    /// As for that method.
    pub unsafe fn replace(
        &self,
        definition: &'static Definition,
        infos: *const c_void,
        count: u32,
    ) -> Option<Replaced> {
        // SAFETY: the caller's promise.
        self.with_recording(|it| unsafe { it.replace(definition, infos, count) })?
    }

    pub fn begin_call<'a>(
        &'a self,
        command: Command,
        read: impl FnOnce(&mut Capture<'a>) -> Vec<CreateInfo>,
    ) -> Result<Option<RecordedCall>, Refused> {
        self.with_recording(|it| it.begin_call(command, read)).unwrap_or(Ok(None))
    }

    pub fn end_call(&self, call: Option<RecordedCall>, result: vk::Result, handles: Vec<Handle>) {
        call.map(|call| self.with_recording(|it| it.end_call(call, result, handles)));
    }

    pub fn created<'a>(
        &'a self,
        kind: ObjectKind,
        handle: Handle,
        read: impl FnOnce(&mut Capture<'a>) -> Vec<CreateInfo>,
    ) {
        self.with_recording(|it| it.created(kind, handle, read));
    }

    pub fn destroying(&self, kind: ObjectKind, handle: Handle) {
        self.with_watch(|it| it.submissions.lock().forget((kind, handle)));
        self.with_recording(|it| it.destroying(kind, handle));
    }

    pub fn report_loss(&self, call: &str) {
        self.with_watch(|watch| self.recording.as_ref().map(|it| watch.report_loss(call, it)));
    }

    pub fn with_watch<T>(&self, work: impl FnOnce(&Watch) -> T) -> Option<T> {
        self.watch.as_ref().and_then(|watch| contained(|| work(watch)))
    }

    pub fn record(&self, record: impl FnOnce(DeviceId) -> Record) {
        self.with_recording(|it| it.record(record));
    }

    fn with_recording<'a, T>(&'a self, work: impl FnOnce(&'a Recording) -> T) -> Option<T> {
        self.recording.as_ref().and_then(|recording| contained(|| work(recording)))
    }
}
