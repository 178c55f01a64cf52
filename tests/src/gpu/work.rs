//! Command buffers and submits. Fences and semaphores are plain numbers, which only the fake driver takes.

use ash::prelude::VkResult;
use ash::vk::{self, Handle};

use super::Gpu;

impl Gpu {
    /// The fake driver gives another one each time.
    pub fn queue(&self) -> vk::Queue {
        // SAFETY: the device was made with that queue.
        unsafe { self.device.get_device_queue(0, 0) }
    }

    /// In a pool of its own, and recording.
    pub fn command_buffer(&self) -> vk::CommandBuffer {
        // SAFETY: the objects are this device's.
        unsafe {
            let pool = self.device.create_command_pool(&Default::default(), None).unwrap();
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let buffer = self.device.allocate_command_buffers(&info).unwrap()[0];
            self.record(buffer, &[])
        }
    }

    /// Begins it anew, and binds those compute pipelines.
    pub fn record(&self, buffer: vk::CommandBuffer, pipelines: &[vk::Pipeline]) -> vk::CommandBuffer {
        // SAFETY: the objects are this device's.
        unsafe {
            self.device.begin_command_buffer(buffer, &Default::default()).unwrap();
            pipelines
                .iter()
                .for_each(|it| self.device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, *it));
        }
        buffer
    }

    pub fn submit(&self, queue: vk::Queue, buffer: vk::CommandBuffer, fence: u64) -> VkResult<()> {
        let buffers = [buffer];
        let info = vk::SubmitInfo::default().command_buffers(&buffers);
        // SAFETY: the info borrows what it points to.
        unsafe { self.device.queue_submit(queue, &[info], vk::Fence::from_raw(fence)) }
    }

    pub fn wait_for_fence(&self, fence: u64) -> VkResult<()> {
        // SAFETY: the fake driver takes any handle.
        unsafe { self.device.wait_for_fences(&[vk::Fence::from_raw(fence)], true, 0) }
    }

    /// On the fake driver.
    pub fn lose_device(&self) {
        // SAFETY: the fake driver takes any handle.
        unsafe { self.device.set_event(vk::Event::from_raw(1)) }.unwrap();
    }
}
