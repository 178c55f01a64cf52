//! A Vulkan driver that compiles nothing, for what lavapipe cannot show.
//!
//! - `FAKE_PROFILE` names the Vulkan Profiles JSON of its GPU.
//! - `FAKE_SEEN` names a file that gets the hash of each module, and a line for each named instance and each identifier.
//! - A module whose code has the word `refuse` fails, and its output is left as it was.
//! - A compute stage whose entry point is named `crash`, `hang`, `exit` or `fail` makes it do that.
//! - A graphics pipeline for subpass `u32::MAX` makes it crash.
//! - Submitted work is done at once. `vkSetEvent` loses the device.
//! - `FAKE_FORWARD` names a real driver that stands behind it instead, and loses its device at the tenth wait.
//!   With `FAKE_REFUSE`, it also fails the first creation of compute pipelines.

mod device;
mod forward;
mod gpu;
mod work;

use std::ffi::{CStr, c_char};

use ash::vk;

/// The loader replaces this word with its table.
fn dispatchable<Handle: vk::Handle>() -> Handle {
    const LOADER_MAGIC: usize = 0x01CD_C0DE;
    Handle::from_raw(Box::into_raw(Box::new(LOADER_MAGIC)) as u64)
}

#[unsafe(no_mangle)]
extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: &mut u32) -> vk::Result {
    *version = 5.min(*version);
    forward::REAL.as_ref().map_or(vk::Result::SUCCESS, |real| real.negotiate(version))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(instance: usize, name: *const c_char) -> *const () {
    if let Some(real) = &*forward::REAL {
        // SAFETY: the loader's arguments.
        return unsafe { real.lookup(instance, name) };
    }
    // SAFETY: the loader passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap_or_default();
    match name.trim_start_matches("vk") {
        "GetDeviceProcAddr" => vk_icdGetInstanceProcAddr as _,
        name => gpu::command(name)
            .or_else(|| device::command(name))
            .or_else(|| work::command(name))
            .unwrap_or(std::ptr::null()),
    }
}

/// A loader asks here for the commands that are newer than it is.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(instance: usize, name: *const c_char) -> *const () {
    // SAFETY: the loader passes a C string.
    unsafe {
        let is_of_gpu = CStr::from_ptr(name).to_bytes().starts_with(b"vkGetPhysicalDevice");
        if is_of_gpu { vk_icdGetInstanceProcAddr(instance, name) } else { std::ptr::null() }
    }
}

/// Serves for any command whose arguments it can ignore.
extern "system" fn succeed() -> vk::Result {
    vk::Result::SUCCESS
}
