//! The commands that make and destroy each kind of object.

use std::ffi::{CString, c_void};
use std::mem::transmute;
use std::ptr::null;

use ash::vk;
use spvguard_calls::Handle;
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Definition, Pointers};

use super::Compiler;
use crate::Result;

/// The create info, the two commands without their `vkCreate` and `vkDestroy`, and the first one's parameters.
pub struct Commands(&'static Definition, &'static str, &'static str, Form);

/// What stands between the device and the create infos.
#[derive(Clone, Copy)]
enum Form {
    Nothing,
    Count,
    CacheAndCount,
    OperationCacheAndCount,
}

#[rustfmt::skip]
static ALL: [Commands; 13] = [
    Commands(&VkShaderModuleCreateInfo, "ShaderModule", "ShaderModule", Form::Nothing),
    Commands(&VkDescriptorSetLayoutCreateInfo, "DescriptorSetLayout", "DescriptorSetLayout", Form::Nothing),
    Commands(&VkPipelineLayoutCreateInfo, "PipelineLayout", "PipelineLayout", Form::Nothing),
    Commands(&VkSamplerCreateInfo, "Sampler", "Sampler", Form::Nothing),
    Commands(&VkSamplerYcbcrConversionCreateInfo, "SamplerYcbcrConversion", "SamplerYcbcrConversion", Form::Nothing),
    Commands(&VkRenderPassCreateInfo, "RenderPass", "RenderPass", Form::Nothing),
    Commands(&VkRenderPassCreateInfo2, "RenderPass2", "RenderPass", Form::Nothing),
    Commands(&VkShaderCreateInfoEXT, "ShadersEXT", "ShaderEXT", Form::Count),
    Commands(&VkComputePipelineCreateInfo, "ComputePipelines", "Pipeline", Form::CacheAndCount),
    Commands(&VkGraphicsPipelineCreateInfo, "GraphicsPipelines", "Pipeline", Form::CacheAndCount),
    Commands(&VkRayTracingPipelineCreateInfoNV, "RayTracingPipelinesNV", "Pipeline", Form::CacheAndCount),
    Commands(&VkRayTracingPipelineCreateInfoKHR, "RayTracingPipelinesKHR", "Pipeline", Form::OperationCacheAndCount),
    Commands(&VkDataGraphPipelineCreateInfoARM, "DataGraphPipelinesARM", "Pipeline", Form::OperationCacheAndCount),
];

type Pointer = *const c_void;
type Function = unsafe extern "system" fn();

impl Commands {
    pub fn of(definition: &Definition) -> Result<&'static Self> {
        ALL.iter().find(|it| it.0 == definition).ok_or(format!("no command takes a {}", definition.name))
    }

    pub fn name(&self) -> String {
        format!("vkCreate{}", self.1)
    }

    pub fn makes_pipelines(&self) -> bool {
        self.2 == "Pipeline"
    }

    pub fn takes_shaders(&self) -> bool {
        self.makes_pipelines() || self.0.has("pCode")
    }

    /// There is an output for each create info.
    pub fn create(
        &self,
        compiler: &Compiler,
        infos: &Pointers,
        outputs: &mut [Handle],
    ) -> Result<vk::Result> {
        type Plain = unsafe extern "system" fn(vk::Device, Pointer, Pointer, *mut u64) -> vk::Result;
        type Counted = unsafe extern "system" fn(vk::Device, u32, Pointer, Pointer, *mut u64) -> vk::Result;
        type Cached =
            unsafe extern "system" fn(vk::Device, u64, u32, Pointer, Pointer, *mut u64) -> vk::Result;
        type Deferrable =
            unsafe extern "system" fn(vk::Device, u64, u64, u32, Pointer, Pointer, *mut u64) -> vk::Result;
        let command = compiler.find(&self.name()).ok_or(format!("this GPU has no {}", self.name()))?;
        let (device, count, infos, outputs) =
            (compiler.device.handle(), outputs.len() as u32, infos.as_ptr(), outputs.as_mut_ptr());
        // SAFETY: the table has the command's parameters. What the create infos may do to the driver is what is being
        // found out, in a process that is there for it.
        Ok(unsafe {
            match self.3 {
                Form::Nothing => transmute::<Function, Plain>(command)(device, infos, null(), outputs),
                Form::Count => transmute::<Function, Counted>(command)(device, count, infos, null(), outputs),
                Form::CacheAndCount => {
                    transmute::<Function, Cached>(command)(device, 0, count, infos, null(), outputs)
                }
                Form::OperationCacheAndCount => {
                    transmute::<Function, Deferrable>(command)(device, 0, 0, count, infos, null(), outputs)
                }
            }
        })
    }

    pub fn destroy(&self, compiler: &Compiler, handle: Handle) {
        type Destroy = unsafe extern "system" fn(vk::Device, u64, Pointer);
        if let Some(command) = compiler.find(&format!("vkDestroy{}", self.2)) {
            // SAFETY: each such command has these parameters, and nothing uses the object any more.
            unsafe { transmute::<Function, Destroy>(command)(compiler.device.handle(), handle, null()) }
        }
    }
}

impl Compiler {
    /// Also by the name that it had as an extension's.
    fn find(&self, name: &str) -> Option<Function> {
        ["", "KHR"].iter().find_map(|suffix| {
            let name = CString::new(format!("{name}{suffix}")).ok()?;
            // SAFETY: the device lives.
            unsafe { self.local.instance.get_device_proc_addr(self.device.handle(), name.as_ptr()) }
        })
    }
}
