//! Command buffers, and the programs that they bind. They are hooked only on a watched device.

use ash::vk::{self, Handle, Result as Outcome};
use spvguard_calls::ObjectKind;
use spvguard_calls::capture::raw;

use super::forward::{UNKNOWN_DEVICE, below};
use crate::descriptors::Point;
use crate::device::DEVICES;
use crate::panics::contained;
use crate::table::Tracked;
use crate::watch::CommandBuffer;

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
            device.with_watch(|it| {
                it.command_buffers.add(made, pool, &device.next, device.descriptors.as_ref())
            });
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
        device.with_watch(|watch| {
            raw::items(buffers, count).iter().for_each(|it| watch.command_buffers.0.remove(it.as_raw()))
        });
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
pub unsafe fn with_command_buffer<T>(
    handle: vk::CommandBuffer,
    work: impl FnOnce(&Tracked<CommandBuffer>) -> T,
) -> Option<T> {
    // SAFETY: the caller's promise.
    let look_up = |raw| unsafe { DEVICES.get(handle) }?.with_watch(|it| it.command_buffers.0.get(raw))?;
    contained(|| CommandBuffer::with_recent(handle, look_up, work))?
}

/// Hands the command buffer's `Bindings` to a closure, and gives the command below.
macro_rules! noting {
    ($buffer:ident, $command:ident, $note:expr $(, $missing:expr)?) => {{
        let note = |it: &$crate::table::Tracked<$crate::watch::CommandBuffer>| {
            let note: &mut dyn FnMut(&mut $crate::watch::Bindings) = &mut $note;
            note(&mut it.bindings.lock());
            it.next.$command
        };
        // SAFETY: a hook is only called with a live handle.
        match unsafe { $crate::hooks::command_buffers::with_command_buffer($buffer, note) }.flatten() {
            Some(next) => next,
            None => below!($buffer, $command $(, $missing)?).1,
        }
    }};
}
pub(super) use noting;

pub unsafe extern "system" fn begin(
    buffer: vk::CommandBuffer,
    info: *const vk::CommandBufferBeginInfo,
) -> Outcome {
    let next = noting!(buffer, begin, |it| it.begin(), UNKNOWN_DEVICE);
    // SAFETY: valid usage.
    unsafe { next(buffer, info) }
}

pub unsafe extern "system" fn bind_pipeline(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    let next = noting!(buffer, bind_pipeline, |it| {
        it.bind([(ObjectKind::Pipeline, pipeline.as_raw())]);
        if let Some((state, point)) = it.descriptors.as_mut().zip(Point::of(point)) {
            state.bind_program(point, Default::default(), pipeline.as_raw());
        }
    });
    // SAFETY: valid usage.
    unsafe { next(buffer, point, pipeline) }
}

pub unsafe extern "system" fn bind_shaders(
    buffer: vk::CommandBuffer,
    count: u32,
    stages: *const vk::ShaderStageFlags,
    shaders: *const vk::ShaderEXT,
) {
    // SAFETY: valid usage, under which the array of shaders may be null.
    let (kinds, all) = unsafe { (raw::items(stages, count), raw::items(shaders, count)) };
    let next = noting!(buffer, bind_shaders, |it| {
        it.bind(all.iter().map(|it| (ObjectKind::Shader, it.as_raw())));
        let Some(state) = &mut it.descriptors else { return };
        for (at, &stage) in kinds.iter().enumerate() {
            Point::all_of(stage)
                .for_each(|point| state.bind_program(point, stage, all.get(at).map_or(0, |it| it.as_raw())));
        }
    });
    // SAFETY: valid usage.
    unsafe { next(buffer, count, stages, shaders) }
}

pub unsafe extern "system" fn bind_group(
    buffer: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
    group: u32,
) {
    let next = noting!(buffer, bind_group, |it| {
        it.bind([(ObjectKind::Pipeline, pipeline.as_raw())]);
        // A group has stages of its own, whose descriptors are not checked.
        it.descriptors.iter_mut().for_each(|it| it.bind_program(Point::Graphics, Default::default(), 0));
    });
    // SAFETY: valid usage.
    unsafe { next(buffer, point, pipeline, group) }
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
            for secondary in raw::items(secondaries, count)
                .iter()
                .filter_map(|it| watch.command_buffers.0.get(it.as_raw()))
            {
                let bound = secondary.bindings.lock().bound();
                let late_draws = secondary.bindings.lock().descriptors.as_ref().map(|it| it.late_draws());
                with_command_buffer(buffer, |it| {
                    let bindings = &mut *it.bindings.lock();
                    bindings.bind(bound.iter().copied());
                    bindings.descriptors.as_mut().zip(late_draws).map(|(state, draws)| state.execute(draws))
                });
            }
        });
        next(buffer, count, secondaries)
    }
}
