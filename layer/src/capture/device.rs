//! The device as the program enabled it.

use std::ffi::c_void;
use std::ptr;

use ash::vk;
use spvguard_check::Device;
use spvguard_check::device::structure::{Field, HEADER_SIZE, Structure, Type};
use spvguard_check::device::{ApiVersion, Extras, FEATURE_STRUCTS, Feature, MatrixSupport, PROPERTY_STRUCTS};

use crate::instance::Instance;
use crate::raw;

/// # Safety
/// The arguments are those of a `vkCreateDevice` that succeeded.
pub unsafe fn device(instance: &Instance, gpu: vk::PhysicalDevice, info: &vk::DeviceCreateInfo) -> Device {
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
        read_properties(&mut device, instance, gpu);
        device.extras = extras(&device, instance, gpu);
    }
    device
}

/// # Safety
/// `gpu` is one of the instance's.
unsafe fn extras(device: &Device, instance: &Instance, gpu: vk::PhysicalDevice) -> Extras {
    // SAFETY: each list has room for its count, and the matrices are asked for only with their extension.
    let (extensions, matrices) = unsafe {
        let matrices = instance.next.matrices.filter(|_| device.has_extension("VK_KHR_cooperative_matrix"));
        (
            instance
                .next
                .device_extensions
                .and_then(|query| list(|count, items| query(gpu, ptr::null(), count, items))),
            matrices.and_then(|query| list(|count, items| query(gpu, count, items))),
        )
    };
    let is_flags2 = |it: &vk::ExtensionProperties| {
        it.extension_name_as_c_str() == Ok(ash::khr::format_feature_flags2::NAME)
    };
    let support = |it: vk::CooperativeMatrixPropertiesKHR| MatrixSupport {
        sizes: [it.m_size, it.n_size, it.k_size],
        types: [it.a_type, it.b_type, it.c_type, it.result_type].map(|kind| kind.as_raw()),
        saturates: it.saturating_accumulation != vk::FALSE,
        scope: it.scope.as_raw().cast_unsigned(),
    };
    Extras {
        offers_format_feature_flags2: extensions.map(|all| all.iter().any(is_flags2)),
        cooperative_matrices: matrices.map(|all| all.into_iter().map(support).collect()),
    }
}

/// Asks for the count, and then for that many.
fn list<T: Clone + Default>(query: impl Fn(*mut u32, *mut T) -> vk::Result) -> Option<Vec<T>> {
    let mut count = 0;
    query(&mut count, ptr::null_mut()).result().ok()?;
    let mut items = vec![T::default(); count as usize];
    query(&mut count, items.as_mut_ptr()).result().ok()?;
    items.truncate(count as usize);
    Some(items)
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
/// `gpu` is one of the instance's.
unsafe fn read_properties(device: &mut Device, instance: &Instance, gpu: vk::PhysicalDevice) {
    let Some(query) = instance.next.properties else { return };
    let mut core = Output::new(&PROPERTY_STRUCTS[0]);
    // SAFETY: the body is as large as `VkPhysicalDeviceProperties`, and aligned for it.
    unsafe { query(gpu, core.start().byte_add(HEADER_SIZE).cast()) };
    core.read_into(device);
    device.api_version = instance.api_version.min(device.offered_version());

    // Where neither is there, the loader would leave the structs at 0, so those limits stay unknown.
    let has_extension = instance.extensions.contains("VK_KHR_get_physical_device_properties2");
    let in_core = instance.next.properties2.filter(|_| device.api_version >= ApiVersion::new(1, 1));
    let Some(query) = in_core.or(instance.next.properties2_khr.filter(|_| has_extension)) else { return };
    let mut outputs: Vec<_> =
        PROPERTY_STRUCTS[1..].iter().filter(|it| device.may_query(it)).map(Output::new).collect();
    // SAFETY: each output is a zeroed struct of its type, which the device knows, and outlives the call.
    unsafe {
        let p_next = outputs.iter_mut().fold(ptr::null_mut(), |p_next, output| {
            let s_type = vk::StructureType::from_raw(output.structure.structure_type.unwrap_or_default());
            let start = output.start();
            ((*start).s_type, (*start).p_next) = (s_type, p_next);
            start
        });
        query(gpu, &mut vk::PhysicalDeviceProperties2 { p_next: p_next.cast(), ..Default::default() });
    }
    outputs.iter().for_each(|output| output.read_into(device));
}

/// Room for a property struct, with a header.
struct Output {
    structure: &'static Structure<Field>,
    memory: Vec<u64>,
}

impl Output {
    fn new(structure: &'static Structure<Field>) -> Self {
        // A provisional extension's struct may have grown since our tables were made.
        const SLACK: usize = 256;
        let size = HEADER_SIZE + Type::Struct(structure.members).size() + SLACK;
        Self { structure, memory: vec![0; size / size_of::<u64>()] }
    }

    fn start(&mut self) -> *mut vk::BaseOutStructure<'static> {
        self.memory.as_mut_ptr().cast()
    }

    fn read_into(&self, device: &mut Device) {
        let bytes: Vec<u8> = self.memory.iter().flat_map(|word| word.to_ne_bytes()).collect();
        device.read_properties(self.structure.members, &bytes[HEADER_SIZE..]);
    }
}
