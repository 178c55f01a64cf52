//! The loader's own structs, from `vk_layer.h`. ash has none of them.

use std::ffi::{c_int, c_void};

use ash::vk;
use spvguard_calls::capture::raw;

pub const INTERFACE_VERSION: u32 = 2;

/// Of the loader's structs in a chain, this `function` marks the one that links the layers.
const LINK_INFO: c_int = 0;

#[repr(C)]
pub struct NegotiateLayerInterface {
    structure_type: c_int,
    next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    pub get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

#[repr(C)]
struct LayerCreateInfo {
    structure_type: vk::StructureType,
    next: *const c_void,
    function: c_int,
    link: *const Link,
}

/// The size of the loader's create info for a device, whose last member is a union of pointers.
pub const CREATE_INFO_SIZE: usize = size_of::<LayerCreateInfo>();

/// The layer below us. An instance's link and a device's differ only in their last member.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link {
    next: *const Link,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// Only in a device's link.
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Takes our link, and leaves the next for the layer below.
///
/// # Safety
/// `chain` is the `pNext` of a create info that comes from the loader.
pub unsafe fn take_link(chain: *const c_void, kind: vk::StructureType) -> Option<Link> {
    // SAFETY: the loader's structs have this layout, and it expects each layer to advance the link.
    unsafe {
        let mut infos = raw::all_of::<LayerCreateInfo>(chain, kind);
        let info = infos.find(|info| (**info).function == LINK_INFO)?.cast_mut();
        let link = *(*info).link.as_ref()?;
        (*info).link = link.next;
        Some(link)
    }
}
