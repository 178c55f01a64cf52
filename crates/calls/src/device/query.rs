//! Asks a physical device for its properties, for the layer and for `spvguard check --device local`.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use ash::vk;

use crate::Device;
use crate::device::structure::{Field, HEADER_SIZE, Structure, Type};
use crate::device::{ApiVersion, Extras, MatrixSupport, PROPERTY_STRUCTS, VectorSupport};
use crate::values;

/// An instance's commands, where it has them.
pub struct Queries {
    pub api_version: ApiVersion,
    pub properties: Option<vk::PFN_vkGetPhysicalDeviceProperties>,
    pub properties2: Option<vk::PFN_vkGetPhysicalDeviceProperties2>,
    /// This function is there only where its extension is enabled.
    pub properties2_khr: Option<vk::PFN_vkGetPhysicalDeviceProperties2>,
    pub extensions: Option<vk::PFN_vkEnumerateDeviceExtensionProperties>,
    pub matrices: Option<ListQuery>,
    pub flexible_matrices: Option<ListQuery>,
    pub nv_matrices: Option<ListQuery>,
    pub vectors: Option<ListQuery>,
}

/// Fills a list of structures whose members are all 32 bits wide.
pub type ListQuery = unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut c_void) -> vk::Result;

#[derive(Clone)]
#[repr(C)]
struct Listed<const N: usize> {
    structure_type: i32,
    next: *mut c_void,
    members: [i32; N],
}

impl Queries {
    /// Adds the version and the properties to a device that has its extensions.
    ///
    /// # Safety
    /// `gpu` is one of the instance's.
    pub unsafe fn describe(&self, gpu: vk::PhysicalDevice, device: &mut Device) {
        // SAFETY: the caller's promise.
        unsafe {
            let offered = self.offered_extensions(gpu);
            let offers = |wanted: &str| offered.as_ref().map(|all| all.iter().any(|name| name == wanted));
            self.read_properties(gpu, device, offers("VK_KHR_driver_properties") == Some(true));
            let offers_format_feature_flags2 = offers("VK_KHR_format_feature_flags2");
            device.extras = Extras { offers_format_feature_flags2, ..self.cooperative_lists(gpu, device) };
        }
    }

    /// # Safety
    /// `gpu` is one of the instance's.
    pub unsafe fn offered_extensions(&self, gpu: vk::PhysicalDevice) -> Option<Vec<String>> {
        let query = self.extensions?;
        // SAFETY: the caller's promise, and the list has room for its count.
        let all = list(vk::ExtensionProperties::default(), |count, items| unsafe {
            query(gpu, ptr::null(), count, items)
        })?;
        let names = all.iter().flat_map(vk::ExtensionProperties::extension_name_as_c_str);
        Some(names.map(|name| name.to_string_lossy().into()).collect())
    }

    /// # Safety
    /// `gpu` is one of the instance's.
    unsafe fn cooperative_lists(&self, gpu: vk::PhysicalDevice, device: &Device) -> Extras {
        use vk::StructureType as Type;
        let with = |query: Option<ListQuery>, extension| {
            query.filter(|_| device.has_extension(extension)).zip(Some(gpu))
        };
        let matrix = |members: [i32; 9], invocations: Option<i32>| {
            let [m, n, k, a, b, c, result, saturates, scope] = members;
            MatrixSupport {
                sizes: [m, n, k].map(i32::cast_unsigned),
                types: [a, b, c, result],
                saturates: saturates != 0,
                scope: scope.cast_unsigned(),
                workgroup_invocations: invocations
                    .filter(|_| scope == vk::ScopeKHR::WORKGROUP.as_raw())
                    .map(i32::cast_unsigned),
            }
        };
        // SAFETY: the caller's promise. The GPU has each extension, and each structure that many members.
        unsafe {
            Extras {
                cooperative_matrices: typed_list(
                    with(self.matrices, "VK_KHR_cooperative_matrix"),
                    Type::COOPERATIVE_MATRIX_PROPERTIES_KHR.as_raw(),
                    |members| matrix(members, None),
                ),
                flexible_matrices: typed_list(
                    with(self.flexible_matrices, "VK_NV_cooperative_matrix2"),
                    values::STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV as i32,
                    |[members @ .., invocations]: [_; 10]| matrix(members, Some(invocations)),
                ),
                nv_matrices: typed_list(
                    with(self.nv_matrices, "VK_NV_cooperative_matrix"),
                    Type::COOPERATIVE_MATRIX_PROPERTIES_NV.as_raw(),
                    |[m, n, k, a, b, c, result, scope]| matrix([m, n, k, a, b, c, result, 0, scope], None),
                ),
                cooperative_vectors: typed_list(
                    with(self.vectors, "VK_NV_cooperative_vector"),
                    values::STRUCTURE_TYPE_COOPERATIVE_VECTOR_PROPERTIES_NV as i32,
                    |[types @ .., transposes]: [_; 6]| VectorSupport { types, transposes: transposes != 0 },
                ),
                ..Extras::default()
            }
        }
    }

    /// # Safety
    /// `gpu` is one of the instance's.
    unsafe fn read_properties(&self, gpu: vk::PhysicalDevice, device: &mut Device, names_its_driver: bool) {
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
            .filter(|it| {
                device.may_query(it) || names_its_driver && it.is_named("VkPhysicalDeviceDriverProperties")
            })
            .map(Output::of_properties)
            .collect();
        let p_next = Output::chain(&mut outputs).cast();
        // SAFETY: each output is a zeroed struct of its type, which the device knows, and outlives the call.
        unsafe { query(gpu, &mut vk::PhysicalDeviceProperties2 { p_next, ..Default::default() }) };
        outputs.iter().for_each(|output| output.read_into(device));
    }
}

/// # Safety
/// The query may be asked of the GPU, and fills structures of this type with `N` members.
unsafe fn typed_list<const N: usize, T>(
    query: Option<(ListQuery, vk::PhysicalDevice)>,
    structure_type: i32,
    read: impl Fn([i32; N]) -> T,
) -> Option<Vec<T>> {
    let ((query, gpu), empty) = (query?, Listed { structure_type, next: ptr::null_mut(), members: [0; N] });
    // SAFETY: the caller's promise, and the list has room for its count.
    let all = list(empty, |count, items| unsafe { query(gpu, count, items.cast()) })?;
    Some(all.into_iter().map(|it| read(it.members)).collect())
}

/// Asks for the count, and then for that many.
fn list<T: Clone>(empty: T, query: impl Fn(*mut u32, *mut T) -> vk::Result) -> Option<Vec<T>> {
    let mut count = 0;
    query(&mut count, ptr::null_mut()).result().ok()?;
    let mut items = vec![empty; count as usize];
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

    /// Makes a struct whose members are filled in, for the driver to read.
    pub fn with_body(structure: &'static Structure<Member>, body: Vec<u8>) -> Self {
        let bytes = [&[0; HEADER_SIZE][..], &body, &[0; size_of::<u64>()]].concat();
        Self { structure, memory: bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect() }
    }

    /// Links the outputs in their order, and gives the first. The Vulkan 1.0 features, which have no type, become
    /// `VkPhysicalDeviceFeatures2`.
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
