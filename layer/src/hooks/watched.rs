//! Command buffers, submits and waits. They are hooked only on a watched device.

use ash::vk::{self, Handle, Result as Outcome};
use spvguard_calls::ObjectKind;
use spvguard_calls::capture::raw;

use super::forward::{UNKNOWN_DEVICE, below};
use crate::device::DEVICES;
use crate::device::Device;
use crate::panics::contained;
use crate::sanitizer::Depth;
use crate::watch::{Batch, CommandBuffer, CommandBuffers, Submissions};

pub unsafe extern "system" fn allocate(
    handle: vk::Device,
    info: *const vk::CommandBufferAllocateInfo,
    outputs: *mut vk::CommandBuffer,
) -> Outcome {
    let (device, next) = below!(handle, allocate, UNKNOWN_DEVICE);
    // SAFETY: valid usage. On success the driver has written the outputs.
    unsafe {
        let result = next(handle, info, outputs);
        if result == Outcome::SUCCESS {
            let (made, pool) =
                (raw::items(outputs, (*info).command_buffer_count), (*info).command_pool.as_raw());
            device.with_watch(|it| it.command_buffers.add(made, pool, &device.next));
        }
        result
    }
}

pub unsafe extern "system" fn free(
    handle: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    let (device, next) = below!(handle, free);
    // SAFETY: valid usage.
    unsafe {
        device.with_watch(|it| it.command_buffers.remove(raw::items(buffers, count)));
        next(handle, pool, count, buffers)
    }
}

pub unsafe extern "system" fn destroy_pool(
    handle: vk::Device,
    pool: vk::CommandPool,
    allocator: *const vk::AllocationCallbacks,
) {
    let (device, next) = below!(handle, destroy_pool);
    device.with_watch(|it| it.command_buffers.remove_pool(pool.as_raw()));
    // SAFETY: valid usage.
    unsafe { next(handle, pool, allocator) }
}

/// `None` for a command buffer that was not seen to be allocated. `work` must not call the driver.
///
/// # Safety
/// `handle` is a live command buffer.
#[inline]
unsafe fn with_command_buffer<T>(
    handle: vk::CommandBuffer,
    work: impl FnOnce(&CommandBuffer) -> T,
) -> Option<T> {
    // SAFETY: the caller's promise.
    let look_up = || unsafe { DEVICES.get(handle) }?.with_watch(|it| it.command_buffers.get(handle))?;
    CommandBuffer::with_recent(handle, look_up, work)
}

pub unsafe extern "system" fn begin(
    buffer: vk::CommandBuffer,
    info: *const vk::CommandBufferBeginInfo,
) -> Outcome {
    let (_, next) = below!(buffer, begin, UNKNOWN_DEVICE);
    // SAFETY: valid usage.
    unsafe {
        contained(|| with_command_buffer(buffer, |it| it.begin()));
        next(buffer, info)
    }
}

/// Notes what is bound, and gives the command below.
macro_rules! bind {
    ($buffer:ident, $command:ident, $bound:expr) => {{
        let bound = $bound;
        let note = |it: &CommandBuffer| {
            it.bind(bound);
            it.$command
        };
        // SAFETY: a hook is only called with a live handle.
        match contained(|| unsafe { with_command_buffer($buffer, note) }) {
            Some(Some(Some(next))) => next,
            _ => below!($buffer, $command).1,
        }
    }};
}

pub unsafe extern "system" fn bind_pipeline(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    let next = bind!(buffer, bind_pipeline, [(ObjectKind::Pipeline, pipeline.as_raw())]);
    // SAFETY: valid usage.
    unsafe { next(buffer, point, pipeline) }
}

pub unsafe extern "system" fn bind_shaders(
    buffer: vk::CommandBuffer,
    count: u32,
    stages: *const vk::ShaderStageFlags,
    shaders: *const vk::ShaderEXT,
) {
    // SAFETY: valid usage, under which the array may be null.
    let all = unsafe { raw::items(shaders, count) };
    let next = bind!(buffer, bind_shaders, all.iter().map(|it| (ObjectKind::Shader, it.as_raw())));
    // SAFETY: valid usage.
    unsafe { next(buffer, count, stages, shaders) }
}

pub unsafe extern "system" fn bind_group(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
    group: u32,
) {
    let (_, next) = below!(buffer, bind_group);
    // SAFETY: valid usage.
    unsafe {
        contained(|| with_command_buffer(buffer, |it| it.bind([(ObjectKind::Pipeline, pipeline.as_raw())])));
        next(buffer, point, pipeline, group)
    }
}

pub unsafe extern "system" fn execute(
    buffer: vk::CommandBuffer,
    count: u32,
    secondaries: *const vk::CommandBuffer,
) {
    let (device, next) = below!(buffer, execute);
    // SAFETY: valid usage.
    unsafe {
        device.with_watch(|watch| {
            for bound in
                raw::items(secondaries, count).iter().filter_map(|it| watch.command_buffers.bound_by(*it))
            {
                with_command_buffer(buffer, |it| it.bind(bound.iter().copied()));
            }
        });
        next(buffer, count, secondaries)
    }
}

pub unsafe extern "system" fn create_semaphore(
    handle: vk::Device,
    info: *const vk::SemaphoreCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    output: *mut vk::Semaphore,
) -> Outcome {
    let (device, next) = below!(handle, create_semaphore, UNKNOWN_DEVICE);
    // SAFETY: valid usage. On success the driver has written the output.
    unsafe {
        let (result, kind) =
            (next(handle, info, allocator, output), raw::find::<vk::SemaphoreTypeCreateInfo>((*info).p_next));
        if result == Outcome::SUCCESS && kind.is_none_or(|it| it.semaphore_type == vk::SemaphoreType::BINARY)
        {
            device.with_watch(|it| it.submissions.lock().binary_semaphores.insert((*output).as_raw()));
        }
        result
    }
}

pub unsafe extern "system" fn destroy_semaphore(
    handle: vk::Device,
    semaphore: vk::Semaphore,
    allocator: *const vk::AllocationCallbacks,
) {
    let (device, next) = below!(handle, destroy_semaphore);
    device.with_watch(|it| it.submissions.lock().binary_semaphores.remove(&semaphore.as_raw()));
    // SAFETY: valid usage.
    unsafe { next(handle, semaphore, allocator) }
}

/// The work is noted first, since the loss may be reported by this very call, or to another thread meanwhile.
fn submitting(
    device: &Device,
    queue: vk::Queue,
    fence: vk::Fence,
    read: impl FnOnce(&CommandBuffers) -> Vec<Batch>,
    call_down: impl FnOnce() -> Outcome,
) -> Outcome {
    device.read_reports(Depth::NewFaults);
    device.publish_addresses();
    let numbers = device.with_watch(|it| {
        let batches = read(&it.command_buffers);
        it.submissions.lock().add(queue.as_raw(), batches, fence.as_raw())
    });
    device.report_stall();
    let result = call_down();
    if let Some(numbers) = numbers.filter(|_| result != Outcome::SUCCESS) {
        device.with_watch(|it| it.submissions.lock().withdraw(numbers));
    }
    result
}

pub unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> Outcome {
    let (device, next) = below!(queue, submit, UNKNOWN_DEVICE);
    // SAFETY: valid usage, for all the pointers that the infos lead to.
    unsafe {
        let batch = |info: &vk::SubmitInfo, buffers: &CommandBuffers| {
            let values =
                raw::find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
            let pairs = |semaphores, count, values: &[u64]| {
                let (semaphores, values): (&[vk::Semaphore], _) =
                    (raw::items(semaphores, count), values.iter().copied());
                semaphores.iter().map(|it| it.as_raw()).zip(values.chain(std::iter::repeat(0))).collect()
            };
            Batch {
                bound: raw::items(info.p_command_buffers, info.command_buffer_count)
                    .iter()
                    .filter_map(|it| buffers.bound_by(*it))
                    .collect(),
                waits: pairs(
                    info.p_wait_semaphores,
                    info.wait_semaphore_count,
                    raw::items(values.p_wait_semaphore_values, values.wait_semaphore_value_count),
                ),
                signals: pairs(
                    info.p_signal_semaphores,
                    info.signal_semaphore_count,
                    raw::items(values.p_signal_semaphore_values, values.signal_semaphore_value_count),
                ),
            }
        };
        let read =
            |buffers: &CommandBuffers| raw::items(infos, count).iter().map(|it| batch(it, buffers)).collect();
        submitting(&device, queue, fence, read, || next(queue, count, infos, fence))
    }
}

/// # Safety
/// Valid usage.
unsafe fn batch2(info: &vk::SubmitInfo2, buffers: &CommandBuffers) -> Batch {
    // SAFETY: the caller's promise.
    unsafe {
        let pairs = |infos: *const vk::SemaphoreSubmitInfo, count| {
            raw::items(infos, count).iter().map(|it| (it.semaphore.as_raw(), it.value)).collect()
        };
        let submitted = raw::items(info.p_command_buffer_infos, info.command_buffer_info_count);
        Batch {
            bound: submitted.iter().filter_map(|it| buffers.bound_by(it.command_buffer)).collect(),
            waits: pairs(info.p_wait_semaphore_infos, info.wait_semaphore_info_count),
            signals: pairs(info.p_signal_semaphore_infos, info.signal_semaphore_info_count),
        }
    }
}

macro_rules! submit2 {
    ($($hook:ident)+) => {$(
        pub unsafe extern "system" fn $hook(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo2, fence: vk::Fence) -> Outcome {
            let (device, next) = below!(queue, $hook, UNKNOWN_DEVICE);
            // SAFETY: valid usage.
            unsafe {
                let read = |buffers: &CommandBuffers| raw::items(infos, count).iter().map(|it| batch2(it, buffers)).collect();
                submitting(&device, queue, fence, read, || next(queue, count, infos, fence))
            }
        }
    )+};
}

submit2!(submit2 submit2_khr);

/// A command whose success tells the program that some work has finished.
macro_rules! wait {
    ($hook:ident($handle:ident: $dispatchable:ty $(, $parameter:ident: $type:ty)*) $see:expr) => {
        pub unsafe extern "system" fn $hook($handle: $dispatchable $(, $parameter: $type)*) -> Outcome {
            let (device, next) = below!($handle, $hook, UNKNOWN_DEVICE);
            // SAFETY: valid usage. On success the driver has written any output.
            unsafe {
                let result = next($handle $(, $parameter)*);
                if result == Outcome::SUCCESS {
                    device.read_reports(Depth::NewFaults);
                    device.with_watch(|it| $see(&mut *it.submissions.lock()));
                    device.report_stall();
                    device.tell_faults();
                }
                result
            }
        }
    };
}

wait!(queue_idle(queue: vk::Queue) |it: &mut Submissions| it.see_idle(Some(queue.as_raw())));
wait!(device_idle(handle: vk::Device) |it: &mut Submissions| it.see_idle(None));
wait!(fence_status(handle: vk::Device, fence: vk::Fence) |it: &mut Submissions| it.see_fence(fence.as_raw()));
wait!(wait_fences(handle: vk::Device, count: u32, fences: *const vk::Fence, waits_for_all: vk::Bool32, time: u64)
    |it: &mut Submissions| see_fences(it, raw::items(fences, count), waits_for_all != vk::FALSE));
wait!(counter(handle: vk::Device, semaphore: vk::Semaphore, value: *mut u64)
    |it: &mut Submissions| it.see_semaphore((semaphore.as_raw(), *value)));
wait!(counter_khr(handle: vk::Device, semaphore: vk::Semaphore, value: *mut u64)
    |it: &mut Submissions| it.see_semaphore((semaphore.as_raw(), *value)));
wait!(wait_semaphores(handle: vk::Device, info: *const vk::SemaphoreWaitInfo, time: u64) |it| see_semaphores(it, &*info));
wait!(wait_semaphores_khr(handle: vk::Device, info: *const vk::SemaphoreWaitInfo, time: u64) |it| see_semaphores(it, &*info));

/// A wait for any of several does not say which.
fn see_fences(submissions: &mut Submissions, fences: &[vk::Fence], waits_for_all: bool) {
    if waits_for_all || fences.len() == 1 {
        fences.iter().for_each(|fence| submissions.see_fence(fence.as_raw()));
    }
}

/// # Safety
/// Valid usage.
unsafe fn see_semaphores(submissions: &mut Submissions, info: &vk::SemaphoreWaitInfo) {
    if !info.flags.contains(vk::SemaphoreWaitFlags::ANY) || info.semaphore_count == 1 {
        // SAFETY: the caller's promise.
        let pairs = unsafe {
            raw::items(info.p_semaphores, info.semaphore_count)
                .iter()
                .zip(raw::items(info.p_values, info.semaphore_count))
        };
        pairs.for_each(|(semaphore, value)| submissions.see_semaphore((semaphore.as_raw(), *value)));
    }
}
