//! Instances, and the lookup of commands through them.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::mem::transmute;

use ash::vk;
use spvguard_check::Severity;
use spvguard_check::device::ApiVersion;
use spvguard_record::gpu::Queries;
use spvguard_record::protocol::Notice;
use spvguard_record::recorder::Recorder;

use crate::dispatch::{Registry, commands};
use crate::guard::contained;
use crate::{capture, device, loader, raw};

pub static INSTANCES: Registry<Instance> = Registry::new();

pub struct Instance {
    pub handle: vk::Instance,
    pub next: Next,
    next_lookup: vk::PFN_vkGetInstanceProcAddr,
    pub api_version: ApiVersion,
    pub extensions: BTreeSet<String>,
    pub layer_settings: Vec<(String, String)>,
}

commands! {
    destroy: vk::PFN_vkDestroyInstance = c"vkDestroyInstance" => destroy_instance;
    create_device: vk::PFN_vkCreateDevice = c"vkCreateDevice" => device::create_device;
    properties: vk::PFN_vkGetPhysicalDeviceProperties = c"vkGetPhysicalDeviceProperties";
    properties2: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2";
    properties2_khr: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2KHR";
    device_extensions: vk::PFN_vkEnumerateDeviceExtensionProperties = c"vkEnumerateDeviceExtensionProperties";
    matrices: vk::PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR = c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
    submit_message: vk::PFN_vkSubmitDebugUtilsMessageEXT = c"vkSubmitDebugUtilsMessageEXT";
}

pub unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage. The caller casts a function back to the type of the command that it named.
    unsafe {
        let wanted = CStr::from_ptr((!name.is_null()).then_some(name)?);
        match wanted.to_bytes() {
            b"vkCreateInstance" => {
                transmute::<vk::PFN_vkCreateInstance, vk::PFN_vkVoidFunction>(create_instance)
            }
            b"vkGetInstanceProcAddr" => {
                transmute::<vk::PFN_vkGetInstanceProcAddr, vk::PFN_vkVoidFunction>(get_instance_proc_addr)
            }
            _ => hook(wanted).or_else(|| {
                // A command that is missing below must stay missing.
                let below = (INSTANCES.get(instance)?.next_lookup)(instance, name)?;
                device::hook(wanted).or(Some(below))
            }),
        }
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    output: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: valid usage, with the loader's link in the chain. On success `output` holds an instance.
    unsafe {
        let link = loader::take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO);
        let Some(lookup) = link.map(|it| it.get_instance_proc_addr) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let Some(create) = lookup(vk::Instance::null(), c"vkCreateInstance".as_ptr()) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let result = transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateInstance>(create)(
            info, allocator, output,
        );
        if result == vk::Result::SUCCESS {
            let (handle, info) = (*output, &*info);
            let instance = Instance {
                handle,
                next: Next::load(|name| lookup(handle, name.as_ptr())),
                next_lookup: lookup,
                api_version: ApiVersion::from_packed(
                    info.p_application_info.as_ref().map_or(0, |it| it.api_version),
                ),
                extensions: raw::texts(info.pp_enabled_extension_names, info.enabled_extension_count)
                    .collect(),
                layer_settings: contained(|| capture::layer_settings(info)).unwrap_or_default(),
            };
            INSTANCES.insert(handle, instance);
        }
        result
    }
}

unsafe extern "system" fn destroy_instance(handle: vk::Instance, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: valid usage. The key is read while the instance lives.
    unsafe {
        let Some(destroy) = INSTANCES.remove(handle).and_then(|it| it.next.destroy) else { return };
        destroy(handle, allocator);
    }
    if INSTANCES.is_empty() {
        contained(|| Recorder::current().map(Recorder::close));
    }
}

impl Instance {
    pub fn queries(&self) -> Queries {
        let has_extension = self.extensions.contains("VK_KHR_get_physical_device_properties2");
        Queries {
            api_version: self.api_version,
            properties: self.next.properties,
            properties2: self.next.properties2,
            properties2_khr: self.next.properties2_khr.filter(|_| has_extension),
            extensions: self.next.device_extensions,
            matrices: self.next.matrices,
        }
    }

    pub fn has_debug_utils(&self) -> bool {
        self.extensions.contains("VK_EXT_debug_utils")
    }

    /// Calls the program's messengers, on this thread.
    pub fn tell_messengers(&self, notice: &Notice) {
        let Some(submit) = self.next.submit_message.filter(|_| self.has_debug_utils()) else { return };
        let severity = match notice.severity {
            Severity::Error => vk::DebugUtilsMessageSeverityFlagsEXT::ERROR,
            Severity::Warning | Severity::Unchecked => vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
        };
        let [id, text] = [notice.id.clone(), format!("spvguard: {}", notice.text)]
            .map(|it| CString::new(it).unwrap_or_default());
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(&id).message(&text);
        // SAFETY: the instance outlives its devices' calls, and has the extension. `data` outlives the call.
        unsafe { submit(self.handle, severity, vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION, &data) };
    }
}
