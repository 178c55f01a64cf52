//! What sanitized shaders need of a device, added to a copy of the program's create info.
//!
//! Verdicts go by the program's own create info, so a shader that needs one of these features is still an offender.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use ash::vk::{self, StructureType as Type};
use spvguard_calls::StageKind;
use spvguard_calls::capture::raw;
use spvguard_calls::device::structure::HEADER_SIZE;
use spvguard_calls::device::{ApiVersion, FEATURE_STRUCTS};

use crate::instance::Instance;

/// Vulkan 1.0 has device addresses only with these.
pub const INSTANCE_EXTENSIONS: [&CStr; 2] =
    [ash::khr::get_physical_device_properties2::NAME, ash::khr::device_group_creation::NAME];

const ADDRESSES: &CStr = ash::khr::buffer_device_address::NAME;

/// Owns what `info` points to, where that is not the program's.
pub struct DeviceAdditions {
    pub info: vk::DeviceCreateInfo<'static>,
    /// The stages that cannot store anything on this GPU, each with that reason.
    pub obstacles: Vec<(u32, String)>,
    extensions: Vec<*const c_char>,
    blocks: Vec<Vec<u64>>,
}

impl DeviceAdditions {
    /// Fails with the reason why no shader can be sanitized.
    ///
    /// # Safety
    /// The arguments are those of `vkCreateDevice` under valid usage, and `info` outlives the result.
    pub unsafe fn new(
        instance: &Instance,
        gpu: vk::PhysicalDevice,
        info: *const vk::DeviceCreateInfo,
    ) -> Result<Self, String> {
        // SAFETY: the caller's promise.
        unsafe {
            let info = info.cast::<vk::DeviceCreateInfo<'static>>().read();
            let extensions =
                raw::items(info.pp_enabled_extension_names, info.enabled_extension_count).to_vec();
            let mut this = Self { info, obstacles: Vec::new(), extensions, blocks: Vec::new() };
            let (version, offered, features) =
                instance.offers(gpu).ok_or("the GPU does not say what it has")?;
            if this.has_extension(ash::ext::buffer_device_address::NAME) {
                return Err("the program uses VK_EXT_buffer_device_address".into());
            } else if raw::find::<vk::DeviceGroupDeviceCreateInfo>(info.p_next)
                .is_some_and(|it| it.physical_device_count > 1)
            {
                return Err("the device is a group of GPUs".into());
            } else if version < ApiVersion::new(1, 3)
                && !offered.iter().any(|it| it.extension_name_as_c_str() == Ok(ADDRESSES))
            {
                // The extension and Vulkan 1.3 each promise the feature.
                return Err("the GPU lacks bufferDeviceAddress".into());
            }
            for (name, core_since) in [(ADDRESSES, 2), (ash::khr::device_group::NAME, 1)] {
                if version < ApiVersion::new(1, core_since) && !this.has_extension(name) {
                    this.extensions.push(name.as_ptr());
                }
            }
            this.info.pp_enabled_extension_names = this.extensions.as_ptr();
            this.info.enabled_extension_count = this.extensions.len() as u32;
            this.enable_features(&features)?;
            Ok(this)
        }
    }

    fn has_extension(&self, name: &CStr) -> bool {
        // SAFETY: each is a C string of the program's or ours.
        self.extensions.iter().any(|it| unsafe { CStr::from_ptr(*it) } == name)
    }

    /// Each feature goes into the structure that the program has chosen for it, since no second one may stand beside that.
    ///
    /// # Safety
    /// As for `new`.
    unsafe fn enable_features(&mut self, offered: &vk::PhysicalDeviceFeatures) -> Result<(), String> {
        // SAFETY: the caller's promise. Each copy is of the type that it says, and is ours to change.
        unsafe {
            self.copy_chain()?;
            let chain = self.info.p_next;
            let own = |kind| raw::all_of::<c_void>(chain, kind).next().map(<*const _>::cast_mut);
            let core = match own(Type::PHYSICAL_DEVICE_FEATURES_2) {
                Some(structure) => &raw mut (*structure.cast::<vk::PhysicalDeviceFeatures2>()).features,
                None => self.keep(self.info.p_enabled_features.as_ref().copied().unwrap_or_default()),
            };
            if own(Type::PHYSICAL_DEVICE_FEATURES_2).is_none() {
                self.info.p_enabled_features = core;
            }
            (*core).fragment_stores_and_atomics |= offered.fragment_stores_and_atomics;
            (*core).vertex_pipeline_stores_and_atomics |= offered.vertex_pipeline_stores_and_atomics;
            match (
                own(Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                own(Type::PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES),
            ) {
                (Some(it), _) => {
                    (*it.cast::<vk::PhysicalDeviceVulkan12Features>()).buffer_device_address = vk::TRUE
                }
                (_, Some(it)) => {
                    (*it.cast::<vk::PhysicalDeviceBufferDeviceAddressFeatures>()).buffer_device_address =
                        vk::TRUE
                }
                _ => {
                    let first = vk::PhysicalDeviceBufferDeviceAddressFeatures {
                        p_next: chain.cast_mut(),
                        ..Default::default()
                    };
                    self.info.p_next = self.keep(first.buffer_device_address(true)).cast();
                }
            }
        }
        let mut lacks = |is_offered, stages: &[StageKind], feature| {
            let stages = stages.iter().filter(|_| is_offered == vk::FALSE);
            self.obstacles.extend(stages.map(|it| (it.0, format!("the GPU lacks {feature}"))));
        };
        lacks(offered.fragment_stores_and_atomics, &[StageKind::FRAGMENT], "fragmentStoresAndAtomics");
        lacks(
            offered.vertex_pipeline_stores_and_atomics,
            &StageKind::GRAPHICS[..4],
            "vertexPipelineStoresAndAtomics",
        );
        Ok(())
    }

    /// Copies the chain as far as the last structure that we may change. The layers below change the loader's, and the
    /// original must stay whole for a second attempt.
    ///
    /// # Safety
    /// As for `new`.
    unsafe fn copy_chain(&mut self) -> Result<(), String> {
        const CHANGED: [Type; 4] = [
            Type::LOADER_DEVICE_CREATE_INFO,
            Type::PHYSICAL_DEVICE_FEATURES_2,
            Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
            Type::PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
        ];
        // SAFETY: the caller's promise, and a structure has the size of its type.
        unsafe {
            let chain = Vec::from_iter(raw::chain(self.info.p_next));
            let (copied, rest) = chain
                .split_at(chain.iter().rposition(|it| CHANGED.contains(&it.0)).map_or(0, |last| last + 1));
            self.info.p_next = rest.first().map_or(ptr::null(), |it| it.1);
            for &(kind, start) in copied.iter().rev() {
                let size = size_of_type(kind).ok_or(format!(
                    "the device is made with a structure of the unknown type {}",
                    kind.as_raw()
                ))?;
                let copy = self.copy(start.cast(), size).cast::<vk::BaseInStructure>();
                (*copy).p_next = std::mem::replace(&mut self.info.p_next, copy.cast()).cast();
            }
        }
        Ok(())
    }

    fn keep<T: Copy>(&mut self, value: T) -> *mut T {
        // SAFETY: the value has that size.
        unsafe { self.copy(ptr::from_ref(&value).cast(), size_of::<T>()) }.cast()
    }

    /// # Safety
    /// `start` has `size` bytes.
    unsafe fn copy(&mut self, start: *const u8, size: usize) -> *mut u8 {
        let mut block = vec![0u64; size.div_ceil(8)];
        let copy = block.as_mut_ptr().cast::<u8>();
        // SAFETY: the caller's promise, and the block has room.
        unsafe { copy.copy_from_nonoverlapping(start, size) };
        self.blocks.push(block);
        copy
    }
}

/// For the structures that may extend `VkDeviceCreateInfo`.
fn size_of_type(kind: Type) -> Option<usize> {
    let of_features = |wanted| {
        FEATURE_STRUCTS
            .iter()
            .find(|it| it.structure_type == wanted)
            .map(|it| HEADER_SIZE + 4 * it.members.len())
    };
    match kind {
        Type::LOADER_DEVICE_CREATE_INFO => Some(crate::loader::CREATE_INFO_SIZE),
        Type::PHYSICAL_DEVICE_FEATURES_2 => of_features(None),
        Type::DEVICE_GROUP_DEVICE_CREATE_INFO => Some(size_of::<vk::DeviceGroupDeviceCreateInfo>()),
        Type::DEVICE_PRIVATE_DATA_CREATE_INFO => Some(size_of::<vk::DevicePrivateDataCreateInfo>()),
        Type::DEVICE_MEMORY_OVERALLOCATION_CREATE_INFO_AMD => {
            Some(size_of::<vk::DeviceMemoryOverallocationCreateInfoAMD>())
        }
        Type::DEVICE_DIAGNOSTICS_CONFIG_CREATE_INFO_NV => {
            Some(size_of::<vk::DeviceDiagnosticsConfigCreateInfoNV>())
        }
        Type::DEVICE_DEVICE_MEMORY_REPORT_CREATE_INFO_EXT => {
            Some(size_of::<vk::DeviceDeviceMemoryReportCreateInfoEXT>())
        }
        _ => of_features(Some(kind.as_raw())),
    }
}
