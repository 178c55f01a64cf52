//! Asks a physical device for its properties, for the layer and for `spvguard check --device local`.
#![allow(unsafe_code)]

use std::ptr;

use ash::vk;

use crate::Device;
use crate::device::structure::{Field, HEADER_SIZE, Structure, Type};
use crate::device::{ApiVersion, Extras, MatrixSupport, PROPERTY_STRUCTS};

/// An instance's commands, where it has them.
pub struct Queries {
    pub api_version: ApiVersion,
    pub properties: Option<vk::PFN_vkGetPhysicalDeviceProperties>,
    pub properties2: Option<vk::PFN_vkGetPhysicalDeviceProperties2>,
    /// Only where its extension is enabled.
    pub properties2_khr: Option<vk::PFN_vkGetPhysicalDeviceProperties2>,
    pub extensions: Option<vk::PFN_vkEnumerateDeviceExtensionProperties>,
    pub matrices: Option<vk::PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>,
}

impl Queries {
    /// Adds the version and the properties to a device that has its extensions.
    ///
    /// # Safety
    /// `gpu` is one of the instance's.
    pub unsafe fn describe(&self, gpu: vk::PhysicalDevice, device: &mut Device) {
        // SAFETY: the caller's promise.
        unsafe {
            self.read_properties(gpu, device);
            device.extras = self.extras(gpu, device);
        }
    }

    /// # Safety
    /// `gpu` is one of the instance's.
    pub unsafe fn offered_extensions(&self, gpu: vk::PhysicalDevice) -> Option<Vec<String>> {
        let query = self.extensions?;
        // SAFETY: the caller's promise, and the list has room for its count.
        let all = list(|count, items| unsafe { query(gpu, ptr::null(), count, items) })?;
        let names = all.iter().flat_map(vk::ExtensionProperties::extension_name_as_c_str);
        Some(names.map(|name| name.to_string_lossy().into()).collect())
    }

    /// # Safety
    /// `gpu` is one of the instance's.
    unsafe fn extras(&self, gpu: vk::PhysicalDevice, device: &Device) -> Extras {
        let matrices = self.matrices.filter(|_| device.has_extension("VK_KHR_cooperative_matrix"));
        // SAFETY: the caller's promise. The list has room for its count, and the GPU has the extension.
        let (extensions, matrices) = unsafe {
            (
                self.offered_extensions(gpu),
                matrices.and_then(|query| list(|count, items| query(gpu, count, items))),
            )
        };
        let support = |it: vk::CooperativeMatrixPropertiesKHR| MatrixSupport {
            sizes: [it.m_size, it.n_size, it.k_size],
            types: [it.a_type, it.b_type, it.c_type, it.result_type].map(|kind| kind.as_raw()),
            saturates: it.saturating_accumulation != vk::FALSE,
            scope: it.scope.as_raw().cast_unsigned(),
        };
        Extras {
            offers_format_feature_flags2: extensions
                .map(|all| all.iter().any(|name| name == "VK_KHR_format_feature_flags2")),
            cooperative_matrices: matrices.map(|all| all.into_iter().map(support).collect()),
            ..Extras::default()
        }
    }

    /// # Safety
    /// `gpu` is one of the instance's.
    unsafe fn read_properties(&self, gpu: vk::PhysicalDevice, device: &mut Device) {
        let Some(query) = self.properties else { return };
        let mut core = Output::of_properties(&PROPERTY_STRUCTS[0]);
        // SAFETY: the body is as large as `VkPhysicalDeviceProperties`, and aligned for it.
        unsafe { query(gpu, core.start().byte_add(HEADER_SIZE).cast()) };
        core.read_into(device);
        device.api_version = self.api_version.min(device.offered_version());

        // Where neither is there, the loader would leave the structs at 0, so those limits stay unknown.
        let in_core = self.properties2.filter(|_| device.api_version >= ApiVersion::new(1, 1));
        let Some(query) = in_core.or(self.properties2_khr) else { return };
        let mut outputs: Vec<_> = PROPERTY_STRUCTS[1..]
            .iter()
            .filter(|it| device.may_query(it))
            .map(Output::of_properties)
            .collect();
        let p_next = Output::chain(&mut outputs).cast();
        // SAFETY: each output is a zeroed struct of its type, which the device knows, and outlives the call.
        unsafe { query(gpu, &mut vk::PhysicalDeviceProperties2 { p_next, ..Default::default() }) };
        outputs.iter().for_each(|output| output.read_into(device));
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

/// Room for a struct that the driver fills in, with a header.
pub struct Output<Member: 'static> {
    pub structure: &'static Structure<Member>,
    memory: Vec<u64>,
}

impl<Member> Output<Member> {
    pub fn new(structure: &'static Structure<Member>, body_size: usize) -> Self {
        // A provisional extension's struct may have grown since our tables were made.
        const SLACK: usize = 256;
        Self { structure, memory: vec![0; (HEADER_SIZE + body_size + SLACK) / size_of::<u64>()] }
    }

    /// Links them, and gives the head. The Vulkan 1.0 features, which have no type, become
    /// `VkPhysicalDeviceFeatures2`. The first one is the head.
    pub fn chain(outputs: &mut [Self]) -> *mut vk::BaseOutStructure<'static> {
        outputs.iter_mut().rev().fold(ptr::null_mut(), |p_next, output| {
            let s_type = (output.structure.structure_type)
                .map_or(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, vk::StructureType::from_raw);
            let start = output.start();
            // SAFETY: the memory starts with room for a header, and is aligned for one.
            unsafe { ((*start).s_type, (*start).p_next) = (s_type, p_next) };
            start
        })
    }

    fn start(&mut self) -> *mut vk::BaseOutStructure<'static> {
        self.memory.as_mut_ptr().cast()
    }

    pub fn body(&self) -> Vec<u8> {
        self.memory.iter().flat_map(|word| word.to_ne_bytes()).skip(HEADER_SIZE).collect()
    }
}

impl Output<Field> {
    fn of_properties(structure: &'static Structure<Field>) -> Self {
        Self::new(structure, Type::Struct(structure.members).size())
    }

    fn read_into(&self, device: &mut Device) {
        device.read_properties(self.structure.members, &self.body());
    }
}
