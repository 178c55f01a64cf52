//! The commands that we hook and that are newer than ash.

use std::ffi::c_void;

use ash::vk;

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

/// The second parameter is null, or a `VkPipelineCreateInfoKHR`.
pub type GetPipelineKey =
    unsafe extern "system" fn(vk::Device, *const vk::BaseInStructure<'static>, *mut BinaryKey) -> vk::Result;

/// `VkPipelineBinaryKeyKHR`.
#[repr(C)]
pub struct BinaryKey {
    structure_type: vk::StructureType,
    next: *mut c_void,
    pub size: u32,
    pub key: [u8; 32],
}
