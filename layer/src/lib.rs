//! The Vulkan layer: the loader's interface, and hooks that turn pointers into plain data.
//!
//! Every hook is `unsafe` under one contract, which the comments call "valid usage": its caller
//! keeps the Vulkan specification's rules for that command's pointers and handles. We read only
//! what the driver may read, and check for null even where the specification forbids it.
#![allow(non_snake_case, reason = "the loader's convention names the library VkLayer_spvguard")]

mod capture;
mod device;
mod dispatch;
mod exit;
mod guard;
mod hooks;
mod instance;
mod loader;
mod raw;

use ash::vk;

use loader::NegotiateLayerInterface;

/// All that the loader looks up by name.
///
/// # Safety
/// `interface` is null or the loader's struct.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(
    interface: *mut NegotiateLayerInterface,
) -> vk::Result {
    // SAFETY: the caller's promise. Older versions look functions up by name, and we export none.
    let Some(interface) = unsafe { interface.as_mut() }.filter(|it| it.version >= loader::INTERFACE_VERSION)
    else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    guard::report_panics();
    interface.version = loader::INTERFACE_VERSION;
    interface.get_instance_proc_addr = Some(instance::get_instance_proc_addr);
    interface.get_device_proc_addr = Some(device::get_device_proc_addr);
    // Without one, the loader passes over us for physical-device commands that it does not know.
    interface.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}
