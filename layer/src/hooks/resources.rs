//! What a descriptor can hold, and the sets that hold descriptors. They are hooked only where descriptors are checked.

use std::ffi::c_void;

use ash::vk::{self, Handle};
use spvguard_calls::capture::raw::items;

use super::forward::{UNKNOWN_DEVICE, below};

/// Each row has the two hooks of a kind of object, their types, and how `Descriptors` adds and removes one.
macro_rules! lifetimes {
    ($($create:ident, $destroy:ident: $info:ty, $object:ty, $add:ident, $($remove:ident).+;)+) => {$(
        pub unsafe extern "system" fn $create(handle: vk::Device, info: *const $info, allocator: *const vk::AllocationCallbacks, output: *mut $object) -> vk::Result {
            let (device, next) = below!(handle, $create, UNKNOWN_DEVICE);
            // SAFETY: valid usage. On success the driver has written the output.
            unsafe {
                let result = next(handle, info, allocator, output);
                if result == vk::Result::SUCCESS {
                    device.with_descriptors(|it| it.$add((*output).as_raw(), &*info));
                }
                result
            }
        }

        pub unsafe extern "system" fn $destroy(handle: vk::Device, object: $object, allocator: *const vk::AllocationCallbacks) {
            let (device, next) = below!(handle, $destroy);
            device.with_descriptors(|it| it$(.$remove)+(object.as_raw()));
            // SAFETY: valid usage.
            unsafe { next(handle, object, allocator) }
        }
    )+};
}

lifetimes! {
    create_image, destroy_image: vk::ImageCreateInfo, vk::Image, add_image, objects.images.remove;
    create_image_view, destroy_image_view: vk::ImageViewCreateInfo, vk::ImageView, add_image_view, objects.image_views.remove;
    create_buffer_view, destroy_buffer_view: vk::BufferViewCreateInfo, vk::BufferView, add_buffer_view, objects.buffer_views.remove;
    create_set_pool, destroy_set_pool: vk::DescriptorPoolCreateInfo, vk::DescriptorPool, add_pool, remove_pool;
    create_template, destroy_template: vk::DescriptorUpdateTemplateCreateInfo, vk::DescriptorUpdateTemplate, add_template, objects.templates.remove;
    create_template_khr, destroy_template_khr: vk::DescriptorUpdateTemplateCreateInfo, vk::DescriptorUpdateTemplate, add_template, objects.templates.remove;
}

pub unsafe extern "system" fn reset_set_pool(
    handle: vk::Device,
    pool: vk::DescriptorPool,
    flags: vk::DescriptorPoolResetFlags,
) -> vk::Result {
    let (device, next) = below!(handle, reset_set_pool, UNKNOWN_DEVICE);
    device.with_descriptors(|it| it.reset_pool(pool.as_raw()));
    // SAFETY: valid usage.
    unsafe { next(handle, pool, flags) }
}

pub unsafe extern "system" fn allocate_sets(
    handle: vk::Device,
    info: *const vk::DescriptorSetAllocateInfo,
    outputs: *mut vk::DescriptorSet,
) -> vk::Result {
    let (device, next) = below!(handle, allocate_sets, UNKNOWN_DEVICE);
    // SAFETY: valid usage. On success the driver has written the outputs.
    unsafe {
        let result = next(handle, info, outputs);
        if result == vk::Result::SUCCESS {
            device.with_descriptors(|it| it.add_sets(items(outputs, (*info).descriptor_set_count), &*info));
        }
        result
    }
}

pub unsafe extern "system" fn free_sets(
    handle: vk::Device,
    pool: vk::DescriptorPool,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> vk::Result {
    let (device, next) = below!(handle, free_sets, UNKNOWN_DEVICE);
    // SAFETY: valid usage.
    unsafe {
        device.with_descriptors(|it| it.remove_sets(pool.as_raw(), items(sets, count)));
        next(handle, pool, count, sets)
    }
}

pub unsafe extern "system" fn update_sets(
    handle: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    let (device, next) = below!(handle, update_sets);
    // SAFETY: valid usage.
    unsafe {
        device.with_descriptors(|it| it.update(items(writes, write_count), items(copies, copy_count)));
        next(handle, write_count, writes, copy_count, copies)
    }
}

macro_rules! update_with_template {
    ($($hook:ident)+) => {$(
        pub unsafe extern "system" fn $hook(handle: vk::Device, set: vk::DescriptorSet, template: vk::DescriptorUpdateTemplate, data: *const c_void) {
            let (device, next) = below!(handle, $hook);
            // SAFETY: valid usage.
            unsafe {
                device.with_descriptors(|it| it.update_with_template(set.as_raw(), template.as_raw(), data));
                next(handle, set, template, data)
            }
        }
    )+};
}
update_with_template!(update_with_template update_with_template_khr);
