//! The device that calls are replayed on.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::CString;

use ash::vk;
use spvguard_calls::Device;
use spvguard_calls::device::query::Output;
use spvguard_calls::device::{ApiVersion, Extension, FEATURE_STRUCTS, Feature};

use super::statistics;
use crate::{Local, Result, condition};

/// `vkCreateDevice` does not take the second together with the first.
const CONFLICTS: [(Feature, Feature); 6] = [
    (Feature::pipelineFragmentShadingRate, Feature::shadingRateImage),
    (Feature::primitiveFragmentShadingRate, Feature::shadingRateImage),
    (Feature::attachmentFragmentShadingRate, Feature::shadingRateImage),
    (Feature::pipelineFragmentShadingRate, Feature::fragmentDensityMap),
    (Feature::primitiveFragmentShadingRate, Feature::fragmentDensityMap),
    (Feature::attachmentFragmentShadingRate, Feature::fragmentDensityMap),
];

/// What the GPU offers of the wanted device, with the GPU's own limits.
pub fn common_part(mut wanted: Device, offered: Device, local: &Local, with_statistics: bool) -> Device {
    if with_statistics {
        wanted.extensions.insert(statistics::EXTENSION.into());
        wanted.features.insert(statistics::FEATURE);
    }
    let api_version = wanted.api_version.min(offered.api_version);
    let is_wanted = |name: &&String| match Extension::named(name) {
        // A newer version's parts may be there as extensions.
        Some(known) => {
            let stands_in =
                known.since.is_some_and(|since| api_version < since && since <= wanted.api_version);
            wanted.has_extension(name) || stands_in
        }
        None => wanted.has_extension(name),
    };
    let mut device = Device {
        api_version,
        extensions: offered.extensions.iter().filter(is_wanted).cloned().collect(),
        ..offered.clone()
    };
    // One that goes may take others along.
    while let Some(name) = device.extensions.iter().find(|it| !can_enable(it, &device, local)).cloned() {
        device.extensions.remove(&name);
    }
    let structures = FEATURE_STRUCTS.iter().filter(|it| device.may_query(it));
    let features = structures
        .flat_map(|it| it.members)
        .map(|it| it.1)
        .filter(|it| wanted.has(*it) && offered.features.contains(it));
    device.features = features.collect();
    for (kept, dropped) in CONFLICTS {
        if device.has(kept) {
            device.features.remove(&dropped);
        }
    }
    for (is_excluded, extension) in [
        (device.has(Feature::bufferDeviceAddress), "VK_EXT_buffer_device_address"),
        (device.has(Feature::descriptorBuffer), "VK_AMD_shader_fragment_mask"),
        (
            api_version > ApiVersion::default() || device.has_extension("VK_KHR_maintenance1"),
            "VK_AMD_negative_viewport_height",
        ),
    ] {
        if is_excluded {
            device.extensions.remove(extension);
        }
    }
    device
}

fn can_enable(extension: &str, device: &Device, local: &Local) -> bool {
    let has = |name: &str| {
        device.has_extension(name) || local.extensions.iter().any(|it| it.to_bytes() == name.as_bytes())
    };
    Extension::named(extension).is_none_or(|it| condition::holds(it.depends, device.api_version, &has))
}

pub fn create(local: &Local, device: &Device) -> Result<ash::Device> {
    // A version's structure goes first, since those that it sums up may not stand beside it.
    let mut structures = Vec::from_iter(FEATURE_STRUCTS.iter().filter(|it| device.may_query(it)));
    structures.sort_by_key(|it| (it.structure_type.is_some(), !it.extensions.is_empty(), Reverse(it.since)));
    let mut covered = HashSet::new();
    structures.retain(|it| {
        let new = it.members.iter().filter(|member| covered.insert(member.1) && device.has(member.1));
        new.count() > 0 || it.structure_type.is_none()
    });
    let mut features = Vec::from_iter(structures.into_iter().map(|it| {
        Output::with_body(
            it,
            it.members.iter().flat_map(|member| u32::from(device.has(member.1)).to_ne_bytes()).collect(),
        )
    }));
    let names = Vec::from_iter(device.extensions.iter().flat_map(|it| CString::new(&**it)));
    let names = Vec::from_iter(names.iter().map(|it| it.as_ptr()));
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo { p_next: Output::chain(&mut features).cast(), ..Default::default() };
    let info = info.queue_create_infos(&queues).enabled_extension_names(&names);
    // SAFETY: every GPU has a first queue family, and all that the create info points to outlives the call.
    unsafe { local.instance.create_device(local.gpu, &info, None) }
        .map_err(|error| format!("vkCreateDevice failed with VK_{error:?}"))
}
