//! The instance and its one physical device.

use std::ffi::CString;
use std::sync::LazyLock;
use std::{env, fs, slice};

use ash::vk;
use serde_json::Value;
use spvguard_calls::Device;
use spvguard_calls::device::structure::{Field, HEADER_SIZE, Type, layout};
use spvguard_calls::device::{FEATURE_STRUCTS, Feature, PROPERTY_STRUCTS};

use crate::device::note;
use crate::{dispatchable, succeed};

static GPU: LazyLock<Device> = LazyLock::new(|| {
    Device::from_profile(&fs::read_to_string(env::var_os("FAKE_PROFILE").unwrap()).unwrap()).unwrap()
});

pub fn command(name: &str) -> Option<*const ()> {
    Some(match name {
        "EnumerateInstanceVersion" => version as _,
        "EnumerateInstanceExtensionProperties" => instance_extensions as _,
        "CreateInstance" => create_instance as _,
        "EnumeratePhysicalDevices" => physical_devices as _,
        "EnumerateDeviceExtensionProperties" => device_extensions as _,
        "GetPhysicalDeviceProperties" => properties as _,
        "GetPhysicalDeviceProperties2" | "GetPhysicalDeviceProperties2KHR" => properties2 as _,
        "GetPhysicalDeviceCooperativeMatrixPropertiesKHR" => matrices as _,
        "GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV" => flexible_matrices as _,
        "GetPhysicalDeviceCooperativeMatrixPropertiesNV" => nv_matrices as _,
        "GetPhysicalDeviceCooperativeVectorPropertiesNV" => vectors as _,
        "GetPhysicalDeviceFeatures" => features as _,
        "GetPhysicalDeviceFeatures2" | "GetPhysicalDeviceFeatures2KHR" => features2 as _,
        "GetPhysicalDeviceFormatProperties2" => formats as _,
        "GetPhysicalDeviceQueueFamilyProperties" => queue_families as _,
        "CreateDevice" => create_device as _,
        "DestroyInstance"
        | "GetPhysicalDeviceDescriptorSizeEXT"
        | "GetPhysicalDeviceFormatProperties"
        | "GetPhysicalDeviceImageFormatProperties"
        | "GetPhysicalDeviceMemoryProperties"
        | "GetPhysicalDeviceSparseImageFormatProperties" => succeed as _,
        _ => return None,
    })
}

extern "system" fn version(version: &mut u32) -> vk::Result {
    *version = vk::make_api_version(0, 1, 4, 0);
    succeed()
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    _: usize,
    instance: &mut vk::Instance,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        if let Some(it) = info.p_application_info.as_ref()
            && let Some((name, engine)) = it.application_name_as_c_str().zip(it.engine_name_as_c_str())
        {
            let [name, engine] = [name, engine].map(|it| it.to_string_lossy());
            note(&format!("instance of {name} {}, {engine} {}", it.application_version, it.engine_version));
        }
    }
    *instance = dispatchable();
    succeed()
}

extern "system" fn create_device(_: usize, _: usize, _: usize, device: &mut vk::Device) -> vk::Result {
    *device = dispatchable();
    succeed()
}

unsafe fn enumerate<T>(all: Vec<T>, count: &mut u32, output: *mut T) -> vk::Result {
    let room = if output.is_null() { 0 } else { *count as usize };
    *count = all.len() as u32;
    // SAFETY: the caller has room for that many.
    all.into_iter().take(room).enumerate().for_each(|(index, item)| unsafe { output.add(index).write(item) });
    succeed()
}

unsafe extern "system" fn physical_devices(
    _: usize,
    count: &mut u32,
    output: *mut vk::PhysicalDevice,
) -> vk::Result {
    static HANDLE: LazyLock<vk::PhysicalDevice> = LazyLock::new(dispatchable);
    // SAFETY: valid usage.
    unsafe { enumerate(vec![*HANDLE], count, output) }
}

fn extension(name: &str) -> vk::ExtensionProperties {
    vk::ExtensionProperties::default().extension_name(&CString::new(name).unwrap()).unwrap()
}

unsafe extern "system" fn instance_extensions(
    _: usize,
    count: &mut u32,
    output: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe { enumerate(vec![extension("VK_KHR_get_physical_device_properties2")], count, output) }
}

unsafe extern "system" fn device_extensions(
    _: usize,
    _: usize,
    count: &mut u32,
    output: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe { enumerate(GPU.extensions.iter().map(|name| extension(name)).collect(), count, output) }
}

unsafe extern "system" fn matrices(
    _: usize,
    count: &mut u32,
    output: *mut vk::CooperativeMatrixPropertiesKHR,
) -> vk::Result {
    let all = GPU.extras.cooperative_matrices.iter().flatten().map(|it| {
        let ([m, n, k], [a, b, c, result]) = (it.sizes, it.types.map(vk::ComponentTypeKHR::from_raw));
        let sized = vk::CooperativeMatrixPropertiesKHR::default().m_size(m).n_size(n).k_size(k);
        let typed = sized.a_type(a).b_type(b).c_type(c).result_type(result);
        typed.saturating_accumulation(it.saturates).scope(vk::ScopeKHR::from_raw(it.scope.cast_signed()))
    });
    // SAFETY: valid usage.
    unsafe { enumerate(all.collect(), count, output) }
}

/// A structure whose members are all 32 bits wide.
#[repr(C)]
struct Listed<const N: usize>([usize; 2], [u32; N]);

unsafe extern "system" fn flexible_matrices(
    _: usize,
    count: &mut u32,
    output: *mut Listed<10>,
) -> vk::Result {
    let all = GPU.extras.flexible_matrices.iter().flatten().map(|it| {
        let ([m, n, k], [a, b, c, result]) = (it.sizes, it.types.map(i32::cast_unsigned));
        Listed(
            [0; 2],
            [m, n, k, a, b, c, result, it.saturates.into(), it.scope, it.workgroup_invocations.unwrap_or(0)],
        )
    });
    // SAFETY: valid usage.
    unsafe { enumerate(all.collect(), count, output) }
}

unsafe extern "system" fn nv_matrices(_: usize, count: &mut u32, output: *mut Listed<8>) -> vk::Result {
    let all = GPU.extras.nv_matrices.iter().flatten().map(|it| {
        let ([m, n, k], [a, b, c, result]) = (it.sizes, it.types.map(i32::cast_unsigned));
        Listed([0; 2], [m, n, k, a, b, c, result, it.scope])
    });
    // SAFETY: valid usage.
    unsafe { enumerate(all.collect(), count, output) }
}

unsafe extern "system" fn vectors(_: usize, count: &mut u32, output: *mut Listed<6>) -> vk::Result {
    let all = GPU.extras.cooperative_vectors.iter().flatten().map(|it| {
        let [input, taken_as, matrix, bias, result] = it.types.map(i32::cast_unsigned);
        Listed([0; 2], [input, taken_as, matrix, bias, result, it.transposes.into()])
    });
    // SAFETY: valid usage.
    unsafe { enumerate(all.collect(), count, output) }
}

unsafe extern "system" fn queue_families(_: usize, count: &mut u32, output: *mut vk::QueueFamilyProperties) {
    let queue_flags = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    // SAFETY: valid usage.
    _ = unsafe {
        enumerate(
            vec![vk::QueueFamilyProperties { queue_flags, queue_count: 1, ..Default::default() }],
            count,
            output,
        )
    };
}

/// Every format can do everything.
unsafe extern "system" fn formats(_: usize, _: vk::Format, output: &mut vk::FormatProperties2) {
    let all = vk::FormatFeatureFlags::from_raw(u32::MAX);
    output.format_properties =
        vk::FormatProperties::default().optimal_tiling_features(all).buffer_features(all);
    // SAFETY: a chain of structs, each of the type that it says.
    if let Some(next) = unsafe { output.p_next.cast::<vk::FormatProperties3>().as_mut() }
        && next.s_type == vk::StructureType::FORMAT_PROPERTIES_3
    {
        let all = vk::FormatFeatureFlags2::from_raw(u64::MAX);
        (next.optimal_tiling_features, next.buffer_features) = (all, all);
    }
}

unsafe extern "system" fn features(_: usize, output: *mut vk::Bool32) {
    // SAFETY: valid usage.
    unsafe { offer(FEATURE_STRUCTS[0].members, output) }
}

unsafe extern "system" fn features2(_: usize, mut next: *mut vk::BaseOutStructure) {
    while !next.is_null() {
        // SAFETY: a chain of structs, each of the type that it says.
        unsafe {
            let kind = Some((*next).s_type).filter(|it| *it != vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
            if let Some(structure) =
                FEATURE_STRUCTS.iter().find(|it| it.structure_type == kind.map(|it| it.as_raw()))
            {
                offer(structure.members, next.byte_add(HEADER_SIZE).cast());
            }
            next = (*next).p_next;
        }
    }
}

unsafe fn offer(members: &[(&str, Feature)], output: *mut vk::Bool32) {
    for (index, (_, feature)) in members.iter().enumerate() {
        // SAFETY: the struct has that many members.
        unsafe { output.add(index).write(GPU.features.contains(feature).into()) };
    }
}

unsafe extern "system" fn properties(_: usize, output: *mut u8) {
    // SAFETY: valid usage.
    unsafe { fill(PROPERTY_STRUCTS[0].members, output) }
}

unsafe extern "system" fn properties2(_: usize, mut next: *mut vk::BaseOutStructure) {
    while !next.is_null() {
        // SAFETY: a chain of structs, each of the type that it says.
        unsafe {
            let kind =
                Some((*next).s_type).filter(|it| *it != vk::StructureType::PHYSICAL_DEVICE_PROPERTIES_2);
            if let Some(structure) =
                PROPERTY_STRUCTS.iter().find(|it| it.structure_type == kind.map(|it| it.as_raw()))
            {
                fill(structure.members, next.cast::<u8>().add(HEADER_SIZE));
            }
            next = (*next).p_next;
        }
    }
}

unsafe fn fill(fields: &'static [Field], output: *mut u8) {
    for (field, range) in layout(fields).filter(|it| !matches!(it.0.kind, Type::Pointer)) {
        // SAFETY: the field is inside the struct.
        let bytes = unsafe { slice::from_raw_parts_mut(output.add(range.start), range.len()) };
        bytes.fill(0);
        match (field.kind, field.key.and_then(|key| GPU.properties.get(&key))) {
            // SAFETY: so is a struct in it.
            (Type::Struct(nested), None) => unsafe { fill(nested, bytes.as_mut_ptr()) },
            (Type::Char, Some(Value::String(text))) => bytes[..text.len()].copy_from_slice(text.as_bytes()),
            (kind, Some(value)) => {
                for (index, element) in bytes.chunks_mut(kind.size()).enumerate().filter(|it| it.1.len() <= 8)
                {
                    let value = if field.count == 1 { value } else { &value[index] };
                    element.copy_from_slice(&bits(kind, value).to_le_bytes()[..element.len()]);
                }
            }
            _ => {}
        }
    }
}

fn bits(kind: Type, value: &Value) -> u64 {
    match (kind, value) {
        (_, Value::Array(flags)) => flags.iter().fold(0, |all, flag| all | bits(kind, flag)),
        (Type::Enum(names) | Type::Flags(names) | Type::Flags64(names), name) => {
            names.iter().find(|it| name == it.1).map_or(0, |it| it.0)
        }
        (Type::Struct(fields), _) => layout(fields)
            .map(|(field, range)| bits(field.kind, &value[field.name]) << (8 * range.start))
            .sum(),
        (_, Value::Bool(is_on)) => (*is_on).into(),
        (Type::Float, number) => (number.as_f64().unwrap_or_default() as f32).to_bits().into(),
        (_, number) => number.as_i64().unwrap_or_default().cast_unsigned(),
    }
}
