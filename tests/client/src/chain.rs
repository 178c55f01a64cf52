//! The loader's side of the layer interface, for one layer above the real loader.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::OnceLock;

use ash::vk;

/// Once it is set, the next module's call ends that way.
pub static END: OnceLock<String> = OnceLock::new();
static INSTANCE_BELOW: OnceLock<ash::Instance> = OnceLock::new();

/// `VkNegotiateLayerInterface`.
#[repr(C)]
struct Interface {
    structure_type: u32,
    next: usize,
    version: u32,
    instance_lookup: Option<vk::PFN_vkGetInstanceProcAddr>,
    device_lookup: Option<vk::PFN_vkGetDeviceProcAddr>,
    physical_device_lookup: usize,
}

/// `VkLayerInstanceLink` and `VkLayerDeviceLink`.
#[repr(C)]
struct Link(usize, vk::PFN_vkGetInstanceProcAddr, Option<vk::PFN_vkGetDeviceProcAddr>);

/// `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`, with `VK_LAYER_LINK_INFO`.
#[repr(C)]
struct LinkInfo(vk::StructureType, *const c_void, u32, *const Link);

/// # Safety
/// The library is a layer, and the create infos are valid.
pub unsafe fn create(
    loader: &ash::Entry,
    library: &str,
    mut instance_info: vk::InstanceCreateInfo,
    mut device_info: vk::DeviceCreateInfo,
) -> (ash::Instance, ash::Device) {
    let below = loader.static_fn().get_instance_proc_addr;
    // SAFETY: the structs are laid out as in `vk_layer.h`, and outlive their calls. The library is
    // released at the end, as a loader may do it, which this layer has to survive.
    unsafe {
        let library = libloading::Library::new(library).unwrap();
        let negotiate = library.get::<extern "system" fn(*mut Interface) -> vk::Result>(
            b"vkNegotiateLoaderLayerInterfaceVersion",
        );
        let mut interface = Interface { structure_type: 1, version: 2, ..std::mem::zeroed() };
        negotiate.unwrap()(&mut interface).result().unwrap();
        let layer = ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr: interface.instance_lookup.unwrap(),
        });

        let link = Link(0, below, None);
        let mut info = LinkInfo(vk::StructureType::LOADER_INSTANCE_CREATE_INFO, ptr::null(), 0, &link);
        instance_info.p_next = (&raw mut info).cast();
        let instance = layer.create_instance(&instance_info, None).unwrap();
        INSTANCE_BELOW.get_or_init(|| {
            ash::Instance::load(&ash::StaticFn { get_instance_proc_addr: below }, instance.handle())
        });

        let link = Link(0, below, Some(device_lookup));
        let mut info = LinkInfo(vk::StructureType::LOADER_DEVICE_CREATE_INFO, device_info.p_next, 0, &link);
        device_info.p_next = (&raw mut info).cast();
        let device = instance
            .create_device(instance.enumerate_physical_devices().unwrap()[0], &device_info, None)
            .unwrap();
        (instance, device)
    }
}

unsafe extern "system" fn device_lookup(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string, and the caller casts the function back to its type.
    unsafe {
        match CStr::from_ptr(name) == c"vkCreateShaderModule" {
            true => transmute::<vk::PFN_vkCreateShaderModule, vk::PFN_vkVoidFunction>(create_module),
            false => INSTANCE_BELOW.get()?.get_device_proc_addr(device, name),
        }
    }
}

unsafe extern "system" fn create_module(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    module: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: the arguments go down untouched. The store to nowhere is the crash that was asked for.
    unsafe {
        let create =
            INSTANCE_BELOW.get().unwrap().get_device_proc_addr(device, c"vkCreateShaderModule".as_ptr());
        let result = transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateShaderModule>(create)(
            device, info, allocator, module,
        );
        match END.get().map(String::as_str) {
            Some("crash") => ptr::dangling_mut::<u8>().write_volatile(0),
            Some("hang") => {
                println!("hanging");
                std::thread::sleep(std::time::Duration::from_secs(200));
            }
            _ => {}
        }
        result
    }
}
