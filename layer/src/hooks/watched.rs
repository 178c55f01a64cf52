//! Submits and waits. They are hooked only on a watched device.

use ash::vk::{self, Handle, Result as Outcome};
use spvguard_calls::capture::raw;

use super::forward::{UNKNOWN_DEVICE, below};
use crate::device::Device;
use crate::sanitizer::Depth;
use crate::watch::{Batch, Submissions, Submitted};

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
    read: impl FnOnce(&mut Submitted) -> Vec<Batch>,
    call_down: impl FnOnce() -> Outcome,
) -> Outcome {
    device.read_reports(Depth::NewFaults);
    device.publish_addresses();
    let numbers = device.with_watch(|it| {
        let mut submitted = Submitted { all: &it.command_buffers, mismatches: Vec::new() };
        let batches = read(&mut submitted);
        device.report_mismatches(submitted.mismatches);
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
        let batch = |info: &vk::SubmitInfo, buffers: &mut Submitted| {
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
                    .filter_map(|it| buffers.add(*it))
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
            |buffers: &mut Submitted| raw::items(infos, count).iter().map(|it| batch(it, buffers)).collect();
        submitting(&device, queue, fence, read, || next(queue, count, infos, fence))
    }
}

/// # Safety
/// Valid usage.
unsafe fn batch2(info: &vk::SubmitInfo2, buffers: &mut Submitted) -> Batch {
    // SAFETY: the caller's promise.
    unsafe {
        let pairs = |infos: *const vk::SemaphoreSubmitInfo, count| {
            raw::items(infos, count).iter().map(|it| (it.semaphore.as_raw(), it.value)).collect()
        };
        let submitted = raw::items(info.p_command_buffer_infos, info.command_buffer_info_count);
        Batch {
            bound: submitted.iter().filter_map(|it| buffers.add(it.command_buffer)).collect(),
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
                let read = |buffers: &mut Submitted| raw::items(infos, count).iter().map(|it| batch2(it, buffers)).collect();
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
