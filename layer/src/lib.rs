//! The Vulkan layer. The loader enters at [`vkNegotiateLoaderLayerInterfaceVersion`], and finds the `hooks`.
//!
//! A hook looks up its `device` or `instance`, and has the call recorded by that device's `recording`. Each is
//! `unsafe` under the contract that `spvguard_calls::capture` calls "valid usage".
#![allow(non_snake_case, reason = "the loader's convention names the library VkLayer_spvguard")]

mod commands;
mod descriptors;
mod device;
mod dispatch;
mod exit;
mod hooks;
mod instance;
mod layer_settings;
mod loader;
mod newer_commands;
mod panics;
mod recording;
mod replacing;
mod sanitizer;
mod swapping;
mod table;
mod watch;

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
    panics::report_panics();
    interface.version = loader::INTERFACE_VERSION;
    interface.get_instance_proc_addr = Some(hooks::get_instance_proc_addr);
    interface.get_device_proc_addr = Some(hooks::get_device_proc_addr);
    // Without one, the loader passes over us for physical-device commands that it does not know.
    interface.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}
