//! Buffers and their addresses. They are hooked only where the sanitizer checks addresses or descriptors.

use ash::vk::{self, Handle};

use super::forward::{UNKNOWN_DEVICE, below};

pub unsafe extern "system" fn create_buffer(
    handle: vk::Device,
    info: *const vk::BufferCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    output: *mut vk::Buffer,
) -> vk::Result {
    let (device, next) = below!(handle, create_buffer, UNKNOWN_DEVICE);
    // SAFETY: valid usage. On success the driver has written the output.
    unsafe {
        let result = next(handle, info, allocator, output);
        if result == vk::Result::SUCCESS {
            device.with_descriptors(|it| it.add_buffer((*output).as_raw(), &*info));
            device.with_sanitizer(|it| {
                it.with_addresses(|all, _| all.add_buffer((*output).as_raw(), (*info).size))
            });
        }
        result
    }
}

pub unsafe extern "system" fn destroy_buffer(
    handle: vk::Device,
    buffer: vk::Buffer,
    allocator: *const vk::AllocationCallbacks,
) {
    let (device, next) = below!(handle, destroy_buffer);
    device.with_descriptors(|it| it.objects.buffers.remove(buffer.as_raw()));
    device.with_sanitizer(|it| it.with_addresses(|all, _| all.remove_buffer(buffer.as_raw())));
    // SAFETY: valid usage.
    unsafe { next(handle, buffer, allocator) }
}

macro_rules! get_address {
    ($($hook:ident)+) => {$(
        pub unsafe extern "system" fn $hook(handle: vk::Device, info: *const vk::BufferDeviceAddressInfo) -> vk::DeviceAddress {
            let (device, next) = below!(handle, $hook, 0);
            // SAFETY: valid usage.
            let (address, buffer) = unsafe { (next(handle, info), (*info).buffer) };
            device.with_sanitizer(|it| it.with_addresses(|all, table| all.add_address(buffer.as_raw(), address, table)));
            address
        }
    )+};
}
get_address!(buffer_address buffer_address_khr);
