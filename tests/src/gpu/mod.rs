//! A small Vulkan client. It is safe to call only because its callers are tests that may crash.

pub mod infos;
mod pipelines;
mod setup;
mod work;

use std::ffi::{CStr, CString, c_void};
use std::sync::Mutex;

use ash::prelude::VkResult;
use ash::vk;

pub use pipelines::{Source, Stage};
pub use setup::Setup;

/// The id of each message that a debug messenger got, with the thread that it came on.
pub static MESSAGES: Mutex<Vec<(String, std::thread::ThreadId)>> = Mutex::new(Vec::new());

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub layout: vk::PipelineLayout,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
}

impl Gpu {
    /// With no loader: every command comes from `lookup`, and no handle means anything.
    ///
    /// # Safety
    /// `lookup` gives null, or a function with the type of the command that is named.
    pub unsafe fn without_loader(lookup: vk::PFN_vkGetInstanceProcAddr) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: lookup });
            let instance = ash::Instance::load(entry.static_fn(), vk::Instance::null());
            let device = ash::Device::load(instance.fp_v1_0(), vk::Device::null());
            Self {
                entry,
                instance,
                physical: Default::default(),
                device,
                layout: Default::default(),
                messenger: None,
            }
        }
    }

    /// Vulkan 1.2 with no feature.
    pub fn plain() -> Self {
        Setup::default().create()
    }

    /// The same, where a stage may have its code inline.
    pub fn for_inline_code() -> Self {
        Setup::new("VK_KHR_maintenance5 maintenance5").create()
    }

    pub fn set_layout(&self, bindings: &[vk::DescriptorSetLayoutBinding]) -> vk::DescriptorSetLayout {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
        // SAFETY: the create info borrows what it points to.
        unsafe { self.device.create_descriptor_set_layout(&info, None) }.unwrap()
    }

    /// For the pipelines from here on. The sets are destroyed, as they may be.
    pub fn use_layout(&mut self, sets: &[vk::DescriptorSetLayout], ranges: &[vk::PushConstantRange]) {
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(ranges);
        // SAFETY: the sets are this device's.
        unsafe {
            self.layout = self.device.create_pipeline_layout(&info, None).unwrap();
            sets.iter().for_each(|set| self.device.destroy_descriptor_set_layout(*set, None));
        }
    }

    pub fn module(&self, code: &[u8]) -> VkResult<vk::ShaderModule> {
        let words = aligned(code);
        self.raw_module(words.as_ptr().cast(), code.len())
    }

    pub fn raw_module(&self, code: *const c_void, code_size: usize) -> VkResult<vk::ShaderModule> {
        let info = vk::ShaderModuleCreateInfo { code_size, p_code: code.cast(), ..Default::default() };
        // SAFETY: the device lives. Bad code is what is being tested.
        unsafe { self.device.create_shader_module(&info, None) }
    }

    pub fn destroy_module(&self, module: vk::ShaderModule) {
        // SAFETY: the module is this device's.
        unsafe { self.device.destroy_shader_module(module, None) }
    }

    pub fn name(&self, object: impl vk::Handle, name: &str) {
        let name = CString::new(name).unwrap();
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        let utils = ash::ext::debug_utils::Device::new(&self.instance, &self.device);
        // SAFETY: the object is this device's.
        unsafe { utils.set_debug_utils_object_name(&info) }.unwrap();
    }

    pub fn address_of(&self, command: &CStr) -> Option<usize> {
        // SAFETY: the device lives.
        unsafe { self.instance.get_device_proc_addr(self.device.handle(), command.as_ptr()) }
            .map(|it| it as usize)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: this is their last use. What is left in the device is only leaked.
        unsafe {
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_device(None);
            if let Some(messenger) = self.messenger {
                ash::ext::debug_utils::Instance::new(&self.entry, &self.instance)
                    .destroy_debug_utils_messenger(messenger, None);
            }
            self.instance.destroy_instance(None);
        }
    }
}

/// The code in words, with an odd end filled up.
pub fn aligned(code: &[u8]) -> Vec<u32> {
    spirv::words(&[code, &[0; 3]].concat())
}
