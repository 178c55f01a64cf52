//! Pipelines of every kind, their binaries, and the operations that they may be deferred to.

use std::ffi::c_void;

use ash::vk::{self, Handle};
use spvguard_calls::Command;
use spvguard_calls::capture::{Capture, Replaced, raw};
use spvguard_calls::model::Definition;
use spvguard_calls::model::structures::*;
use spvguard_journal::Record;

use super::forward::{Batch, REFUSED, UNKNOWN_DEVICE, below};
use crate::device::Device;
use crate::newer_commands::{BinaryCreateInfo, BinaryHandles};

/// These three commands differ only in their create info.
macro_rules! create {
    ($hook:ident, $info:ty, $command:ident, $definition:ident) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const $info,
            allocator: *const vk::AllocationCallbacks,
            outputs: *mut vk::Pipeline,
        ) -> vk::Result {
            let (device, next) = below!(handle, $hook, UNKNOWN_DEVICE);
            // SAFETY: it gets only pipelines of this call, which the program has not seen.
            let destroy = unsafe { destroyer(&device, handle, allocator) };
            let batch = Batch {
                command: Command::$command,
                definition: &$definition,
                infos,
                outputs,
                count,
                destroy: Some(&destroy),
            };
            // SAFETY: valid usage.
            unsafe { batch.run(&device, |infos, _| next(handle, cache, count, infos, allocator, outputs)) }
        }
    };
}

create!(create_compute, vk::ComputePipelineCreateInfo, CreateComputePipelines, VkComputePipelineCreateInfo);
create!(
    create_graphics,
    vk::GraphicsPipelineCreateInfo,
    CreateGraphicsPipelines,
    VkGraphicsPipelineCreateInfo
);
create!(
    create_ray_tracing_nv,
    vk::RayTracingPipelineCreateInfoNV,
    CreateRayTracingPipelinesNV,
    VkRayTracingPipelineCreateInfoNV
);

/// These two may be deferred.
macro_rules! create_or_defer {
    ($hook:ident, $info:ty, $command:ident, $definition:ident) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            operation: vk::DeferredOperationKHR,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const $info,
            allocator: *const vk::AllocationCallbacks,
            outputs: *mut vk::Pipeline,
        ) -> vk::Result {
            let (device, next) = below!(handle, $hook, UNKNOWN_DEVICE);
            let call_down = |infos, call| {
                // SAFETY: valid usage.
                let result = unsafe { next(handle, operation, cache, count, infos, allocator, outputs) };
                if let (vk::Result::OPERATION_DEFERRED_KHR, Some(call)) = (result, call) {
                    device.record(|_| Record::Deferred { call, operation: operation.as_raw() });
                }
                result
            };
            // SAFETY: it gets only pipelines of this call, which the program has not seen.
            let destroy = unsafe { destroyer(&device, handle, allocator) };
            let batch = Batch {
                command: Command::$command,
                definition: &$definition,
                infos,
                outputs,
                count,
                destroy: Some(&destroy),
            };
            // SAFETY: valid usage.
            unsafe { batch.run(&device, call_down) }
        }
    };
}

create_or_defer!(
    create_ray_tracing,
    vk::RayTracingPipelineCreateInfoKHR,
    CreateRayTracingPipelinesKHR,
    VkRayTracingPipelineCreateInfoKHR
);
create_or_defer!(create_data_graph, c_void, CreateDataGraphPipelinesARM, VkDataGraphPipelineCreateInfoARM);

pub unsafe extern "system" fn deferred_result(
    handle: vk::Device,
    operation: vk::DeferredOperationKHR,
) -> vk::Result {
    let (device, next) = below!(handle, deferred_result, UNKNOWN_DEVICE);
    // SAFETY: valid usage.
    let result = unsafe { next(handle, operation) };
    if result != vk::Result::NOT_READY {
        device.record(|device| Record::DeferredEnded {
            device,
            operation: operation.as_raw(),
            result: result.as_raw(),
        });
    }
    result
}

pub unsafe extern "system" fn destroy_deferred(
    handle: vk::Device,
    operation: vk::DeferredOperationKHR,
    allocator: *const vk::AllocationCallbacks,
) {
    let (device, next) = below!(handle, destroy_deferred);
    device.record(|device| Record::DeferredEnded { device, operation: operation.as_raw(), result: 0 });
    // SAFETY: valid usage.
    unsafe { next(handle, operation, allocator) }
}

pub unsafe extern "system" fn create_binaries(
    handle: vk::Device,
    info: *const BinaryCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    outputs: *mut BinaryHandles,
) -> vk::Result {
    let (device, next) = below!(handle, create_binaries, UNKNOWN_DEVICE);
    // SAFETY: valid usage, under which `handles` is null or has room for `count`.
    unsafe {
        let wrapped = WrappedPipeline::new(&device, (*info).pipeline_create_info);
        let copy = (*info).with_pipeline(wrapped.wrapper());
        let info = if wrapped.replaced.is_some() { &raw const copy } else { info };
        let read = |capture: &mut Capture| {
            wrapped.pipeline.map_or(Vec::new(), |(definition, start)| capture.read(definition, start, 1))
        };
        let Ok(call) = device.begin_call(Command::CreatePipelineBinariesKHR, read) else {
            if !(*outputs).handles.is_null() {
                (*outputs).handles.write_bytes(0, (*outputs).count as usize);
            }
            return REFUSED;
        };
        let swapped =
            wrapped.pipeline.and_then(|(definition, start)| device.swap(call.as_ref(), definition, start, 1));
        let attempt = swapped.as_ref().filter(|it| it.has_new_code()).map(|it| {
            let wrapper = Wrapper { p_next: it.infos.cast(), ..*wrapped.original };
            next(handle, &(*info).with_pipeline(&wrapper), allocator, outputs)
        });
        let result =
            attempt.filter(|it| it.as_raw() >= 0).unwrap_or_else(|| next(handle, info, allocator, outputs));
        // Its stages are counted when a pipeline is made of the binaries.
        device.finish_swapped(swapped, Some(&[]));
        device.end_call(call, result, Vec::new());
        result
    }
}

/// A `VkPipelineCreateInfoKHR`, whose `pNext` is a pipeline's create info, with the user's replacements in it.
pub struct WrappedPipeline {
    original: *const Wrapper,
    /// `None` where there is no wrapper, as for binaries that come from data.
    pipeline: Option<(&'static Definition, *const c_void)>,
    replaced: Option<(Wrapper, Replaced)>,
}

type Wrapper = vk::BaseInStructure<'static>;

impl WrappedPipeline {
    /// # Safety
    /// `original` is null, or under valid usage and outlives the result.
    pub unsafe fn new(device: &Device, original: *const Wrapper) -> Self {
        let kinds =
            [&VkComputePipelineCreateInfo, &VkGraphicsPipelineCreateInfo, &VkRayTracingPipelineCreateInfoKHR];
        // SAFETY: the caller's promise, and a structure is what its type says.
        unsafe {
            let pipeline = raw::chain(original.cast()).find_map(|(kind, start)| {
                Some((*kinds.iter().find(|it| it.structure_type == Some(kind.as_raw()))?, start))
            });
            let replaced = pipeline.and_then(|(definition, start)| device.replace(definition, start, 1));
            Self {
                original,
                pipeline: pipeline.map(|it| (it.0, replaced.as_ref().map_or(it.1, |it| it.infos))),
                replaced: replaced.map(|it| (Wrapper { p_next: it.infos.cast(), ..*original }, it)),
            }
        }
    }

    pub fn wrapper(&self) -> *const Wrapper {
        self.replaced.as_ref().map_or(self.original, |it| &raw const it.0)
    }
}

/// # Safety
/// The result is given only pipelines that this device has made with this allocator, and that nothing uses.
unsafe fn destroyer(
    device: &Device,
    handle: vk::Device,
    allocator: *const vk::AllocationCallbacks,
) -> impl Fn(vk::Pipeline) {
    move |pipeline| {
        let Some(destroy) = device.next.destroy_pipeline else { return };
        // SAFETY: the caller's promise.
        unsafe { destroy(handle, pipeline, allocator) }
    }
}
