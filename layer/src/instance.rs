//! What we keep of an instance.

use crate::descriptors::Formats;
use spvguard_calls::Device;
use std::collections::BTreeSet;
use std::ffi::CString;

use ash::vk;
use spvguard_calls::device::query::{ListQuery, Queries};
use spvguard_calls::device::{ApiVersion, Application};
use spvguard_check::Severity;
use spvguard_run::protocol::Notice;

use crate::dispatch::{Registry, commands};

pub static INSTANCES: Registry<Instance> = Registry::new();

pub struct Instance {
    pub handle: vk::Instance,
    pub next: InstanceCommands,
    pub next_lookup: vk::PFN_vkGetInstanceProcAddr,
    pub api_version: ApiVersion,
    pub application: Application,
    pub extensions: BTreeSet<String>,
    pub layer_settings: Vec<(String, String)>,
}

commands!(InstanceCommands {
    destroy: vk::PFN_vkDestroyInstance = c"vkDestroyInstance";
    create_device: vk::PFN_vkCreateDevice = c"vkCreateDevice";
    properties: vk::PFN_vkGetPhysicalDeviceProperties = c"vkGetPhysicalDeviceProperties";
    properties2: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2";
    properties2_khr: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2KHR";
    device_extensions: vk::PFN_vkEnumerateDeviceExtensionProperties = c"vkEnumerateDeviceExtensionProperties";
    features: vk::PFN_vkGetPhysicalDeviceFeatures = c"vkGetPhysicalDeviceFeatures";
    memory_types: vk::PFN_vkGetPhysicalDeviceMemoryProperties = c"vkGetPhysicalDeviceMemoryProperties";
    formats: vk::PFN_vkGetPhysicalDeviceFormatProperties = c"vkGetPhysicalDeviceFormatProperties";
    formats2: vk::PFN_vkGetPhysicalDeviceFormatProperties2 = c"vkGetPhysicalDeviceFormatProperties2";
    formats2_khr: vk::PFN_vkGetPhysicalDeviceFormatProperties2 = c"vkGetPhysicalDeviceFormatProperties2KHR";
    matrices: ListQuery = c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
    flexible_matrices: ListQuery = c"vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";
    nv_matrices: ListQuery = c"vkGetPhysicalDeviceCooperativeMatrixPropertiesNV";
    vectors: ListQuery = c"vkGetPhysicalDeviceCooperativeVectorPropertiesNV";
    submit_message: vk::PFN_vkSubmitDebugUtilsMessageEXT = c"vkSubmitDebugUtilsMessageEXT";
});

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
            flexible_matrices: self.next.flexible_matrices,
            nv_matrices: self.next.nv_matrices,
            vectors: self.next.vectors,
        }
    }

    /// The version that a device would have, and the GPU's extensions and core features.
    ///
    /// # Safety
    /// The GPU is this instance's.
    pub unsafe fn offers(
        &self,
        gpu: vk::PhysicalDevice,
    ) -> Option<(ApiVersion, Vec<vk::ExtensionProperties>, vk::PhysicalDeviceFeatures)> {
        let (mut properties, mut features, mut count) = Default::default();
        // SAFETY: the caller's promise, and the list has room for the count.
        unsafe {
            self.next.properties?(gpu, &mut properties);
            self.next.features?(gpu, &mut features);
            self.next.device_extensions?(gpu, std::ptr::null(), &mut count, std::ptr::null_mut())
                .result()
                .ok()?;
            let mut extensions = vec![Default::default(); count as usize];
            self.next.device_extensions?(gpu, std::ptr::null(), &mut count, extensions.as_mut_ptr())
                .result()
                .ok()?;
            Some((
                self.api_version.min(ApiVersion::from_packed(properties.api_version)),
                extensions,
                features,
            ))
        }
    }

    /// # Safety
    /// The GPU is this instance's.
    pub unsafe fn memory_types(&self, gpu: vk::PhysicalDevice) -> vk::PhysicalDeviceMemoryProperties {
        let mut types = Default::default();
        // SAFETY: the caller's promise.
        self.next.memory_types.inspect(|query| unsafe { query(gpu, &mut types) });
        types
    }

    pub fn formats(&self, gpu: vk::PhysicalDevice, device: &Device) -> Formats {
        let of_extension = self.next.formats2_khr.filter(|_| self.queries().properties2_khr.is_some());
        let query2 =
            self.next.formats2.filter(|_| device.api_version >= ApiVersion::new(1, 1)).or(of_extension);
        let has_flags2 = device.api_version >= ApiVersion::new(1, 3)
            || device.extras.offers_format_feature_flags2 == Some(true);
        Formats {
            gpu,
            query: self.next.formats,
            query2: query2.filter(|_| has_flags2),
            may_have_more: has_flags2 || device.offered_version() >= ApiVersion::new(1, 3),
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
