//! Create infos that are written as JSON, and the commands that take them.

use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::ptr::null;

use ash::vk::{self, Handle};
use serde_json::Value;
use spvguard_calls::ShaderHash;
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Definition, Pointers, Structure};

use super::Gpu;

/// `members` are in Fossilize's JSON. `code` is what they name by `code_of`.
pub fn pointers(definition: &'static Definition, members: &Value, code: &[&[u8]]) -> Pointers {
    let find = |hash| code.iter().find(|it| ShaderHash::of(it) == hash).map(|it| it.to_vec());
    Pointers::new(&Structure::from_json(definition, members).unwrap(), &find)
}

/// An entry of `pNext`.
pub fn chained(definition: &Definition, mut members: Value) -> Value {
    members["sType"] = definition.structure_type.into();
    members
}

pub fn handle(handle: impl Handle) -> Value {
    format!("{:x}", handle.as_raw()).into()
}

/// The members of a module's create info.
pub fn code_of(code: &[u8]) -> Value {
    serde_json::json!({"codeSize": code.len(), "code": {"hash": ShaderHash::of(code)}})
}

/// With the number of handles that it takes between the device and the count. `None` for one without a count.
fn command_for(definition: &Definition) -> (&'static CStr, Option<usize>) {
    let commands = [
        (&VkShaderModuleCreateInfo, c"vkCreateShaderModule", None),
        (&VkDescriptorSetLayoutCreateInfo, c"vkCreateDescriptorSetLayout", None),
        (&VkPipelineLayoutCreateInfo, c"vkCreatePipelineLayout", None),
        (&VkSamplerCreateInfo, c"vkCreateSampler", None),
        (&VkSamplerYcbcrConversionCreateInfo, c"vkCreateSamplerYcbcrConversion", None),
        (&VkRenderPassCreateInfo, c"vkCreateRenderPass", None),
        (&VkRenderPassCreateInfo2, c"vkCreateRenderPass2", None),
        (&VkShaderCreateInfoEXT, c"vkCreateShadersEXT", Some(0)),
        (&VkComputePipelineCreateInfo, c"vkCreateComputePipelines", Some(1)),
        (&VkGraphicsPipelineCreateInfo, c"vkCreateGraphicsPipelines", Some(1)),
        (&VkRayTracingPipelineCreateInfoNV, c"vkCreateRayTracingPipelinesNV", Some(1)),
        (&VkRayTracingPipelineCreateInfoKHR, c"vkCreateRayTracingPipelinesKHR", Some(2)),
        (&VkDataGraphPipelineCreateInfoARM, c"vkCreateDataGraphPipelinesARM", Some(2)),
    ];
    commands.into_iter().find(|it| it.0 == definition).map(|it| (it.1, it.2)).unwrap()
}

impl Gpu {
    /// The handle is null where the call fails, or the device lacks the command.
    pub fn create<T: Handle>(&self, definition: &'static Definition, members: Value) -> T {
        self.create_from(definition, pointers(definition, &members, &[]).as_ptr())
    }

    pub fn create_from<T: Handle>(&self, definition: &Definition, info: *const c_void) -> T {
        type Info = *const c_void;
        type Single = extern "system" fn(vk::Device, Info, Info, &mut u64) -> vk::Result;
        type Batch = extern "system" fn(vk::Device, u32, Info, Info, &mut u64) -> vk::Result;
        type Cached = extern "system" fn(vk::Device, u64, u32, Info, Info, &mut u64) -> vk::Result;
        type Deferrable = extern "system" fn(vk::Device, u64, u64, u32, Info, Info, &mut u64) -> vk::Result;
        let ((name, handles), device, mut made) = (command_for(definition), self.device.handle(), 0);
        if let Some(command) = self.address_of(name) {
            // SAFETY: the command has that type. What it is given is what is being tested.
            _ = unsafe {
                match handles {
                    None => transmute::<usize, Single>(command)(device, info, null(), &mut made),
                    Some(0) => transmute::<usize, Batch>(command)(device, 1, info, null(), &mut made),
                    Some(1) => transmute::<usize, Cached>(command)(device, 0, 1, info, null(), &mut made),
                    Some(_) => {
                        transmute::<usize, Deferrable>(command)(device, 0, 0, 1, info, null(), &mut made)
                    }
                }
            };
        }
        T::from_raw(made)
    }
}
