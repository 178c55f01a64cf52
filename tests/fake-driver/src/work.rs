//! Command buffers, submits and waits, and the loss of the device.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;

use crate::device::create_object;
use crate::{dispatchable, succeed};

static IS_LOST: AtomicBool = AtomicBool::new(false);

pub fn command(name: &str) -> Option<*const ()> {
    Some(match name {
        "CreateCommandPool" | "CreateDescriptorPool" => create_object as _,
        "AllocateDescriptorSets" => allocate_set as _,
        "UpdateDescriptorSets" | "CmdBindDescriptorSets" | "CmdPushConstants" | "CmdDispatch" => succeed as _,
        "AllocateCommandBuffers" => allocate as _,
        "FreeCommandBuffers" | "BeginCommandBuffer" | "EndCommandBuffer" | "CmdBindPipeline"
        | "CmdBindShadersEXT" | "CmdExecuteCommands" => succeed as _,
        "QueueSubmit"
        | "QueueSubmit2"
        | "QueueWaitIdle"
        | "DeviceWaitIdle"
        | "WaitForFences"
        | "GetFenceStatus"
        | "WaitSemaphores"
        | "GetEventStatus"
        | "GetQueryPoolResults" => status as _,
        "SetEvent" => lose as _,
        "GetDeviceFaultInfoEXT" => fault as _,
        _ => return None,
    })
}

unsafe extern "system" fn allocate(
    _: usize,
    info: &vk::CommandBufferAllocateInfo,
    outputs: *mut vk::CommandBuffer,
) -> vk::Result {
    // SAFETY: valid usage.
    (0..info.command_buffer_count as usize).for_each(|at| unsafe { outputs.add(at).write(dispatchable()) });
    succeed()
}

extern "system" fn allocate_set(_: usize, _: usize, output: &mut u64) -> vk::Result {
    *output = 1;
    succeed()
}

extern "system" fn status() -> vk::Result {
    if IS_LOST.load(Relaxed) { vk::Result::ERROR_DEVICE_LOST } else { succeed() }
}

extern "system" fn lose() -> vk::Result {
    IS_LOST.store(true, Relaxed);
    succeed()
}

unsafe extern "system" fn fault(
    _: usize,
    counts: &mut vk::DeviceFaultCountsEXT,
    info: Option<&mut vk::DeviceFaultInfoEXT>,
) -> vk::Result {
    assert!(IS_LOST.load(Relaxed));
    counts.address_info_count = 1;
    if let Some(info) = info {
        *info = info.description(c"page fault\x1b[2J").unwrap();
        let address = vk::DeviceFaultAddressInfoEXT::default()
            .address_type(vk::DeviceFaultAddressTypeEXT::WRITE_INVALID);
        // SAFETY: the caller has room for as many as it was told.
        unsafe { info.p_address_infos.write(address.reported_address(0xbad000).address_precision(4096)) };
    }
    succeed()
}
