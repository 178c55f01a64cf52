//! The device as the program enabled it.

use std::ffi::c_void;

use ash::vk;

use super::raw;
use crate::Device;
use crate::device::query::Queries;
use crate::device::structure::{HEADER_SIZE, Structure};
use crate::device::{Application, FEATURE_STRUCTS, Feature};

/// # Safety
/// The arguments are those of a `vkCreateDevice` that succeeded.
pub unsafe fn device(queries: &Queries, gpu: vk::PhysicalDevice, info: &vk::DeviceCreateInfo) -> Device {
    let mut device = Device::default();
    // SAFETY: valid usage. A feature struct is its header, and then a `VkBool32` for each member.
    unsafe {
        device.extensions.extend(raw::texts(info.pp_enabled_extension_names, info.enabled_extension_count));
        device.features.extend(enabled(&FEATURE_STRUCTS[0], info.p_enabled_features.cast()));
        for (kind, start) in raw::chain(info.p_next) {
            let wanted =
                Some(kind.as_raw()).filter(|_| kind != vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
            if let Some(structure) = FEATURE_STRUCTS.iter().find(|it| it.structure_type == wanted) {
                device.features.extend(enabled(structure, start.byte_add(HEADER_SIZE)));
            }
        }
        queries.describe(gpu, &mut device);
    }
    device
}

/// # Safety
/// `values` is null, or has a `VkBool32` for each member.
unsafe fn enabled(
    structure: &Structure<(&str, Feature)>,
    values: *const c_void,
) -> impl Iterator<Item = Feature> {
    // SAFETY: the caller's promise.
    let values = unsafe { raw::items(values.cast::<vk::Bool32>(), structure.members.len() as u32) };
    structure.members.iter().zip(values).filter(|(_, value)| **value != vk::FALSE).map(|(member, _)| member.1)
}

/// # Safety
/// `info` is that of a `vkCreateInstance` under valid usage.
pub unsafe fn application(info: &vk::ApplicationInfo) -> Application {
    // SAFETY: each name is null or a C string.
    let [name, engine] = [info.p_application_name, info.p_engine_name].map(|it| unsafe { raw::text(it) });
    Application {
        name,
        version: info.application_version,
        engine,
        engine_version: info.engine_version,
        executable: None,
    }
}
