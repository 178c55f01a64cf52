//! Stages, and the calls that take them.

use std::ffi::{CStr, c_void};
use std::ptr;

use ash::prelude::VkResult;
use ash::vk::{self, ShaderStageFlags as Kind};

use super::{Gpu, aligned};

pub enum Source<'a> {
    Module(vk::ShaderModule),
    Inline(&'a [u8]),
    Identifier,
}

/// Owns all that its create info points to.
pub struct Stage {
    pub info: vk::PipelineShaderStageCreateInfo<'static>,
    code: Vec<u32>,
    inline: Box<vk::ShaderModuleCreateInfo<'static>>,
    identifier: Box<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'static>>,
    entries: Vec<vk::SpecializationMapEntry>,
    data: Vec<u32>,
    pub specialization: Box<vk::SpecializationInfo<'static>>,
}

impl Stage {
    pub fn new(kind: Kind, source: Source) -> Self {
        let (code, inline, entries, data, specialization) = Default::default();
        let identifier =
            Box::new(vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(&[7; 16]));
        let info = vk::PipelineShaderStageCreateInfo::default().stage(kind).name(c"main");
        let mut stage = Self { info, code, inline, identifier, entries, data, specialization };
        match source {
            Source::Module(module) => stage.info.module = module,
            Source::Identifier => stage.add_identifier(),
            Source::Inline(code) => {
                stage.code = aligned(code);
                (stage.inline.p_code, stage.inline.code_size) = (stage.code.as_ptr(), code.len());
                stage.info.p_next = ptr::from_ref(&*stage.inline).cast();
            }
        }
        stage
    }

    pub fn add_identifier(&mut self) {
        self.identifier.p_next =
            std::mem::replace(&mut self.info.p_next, ptr::from_ref(&*self.identifier).cast());
    }

    pub fn compute(module: vk::ShaderModule) -> Self {
        Self::new(Kind::COMPUTE, Source::Module(module))
    }

    pub fn inline(kind: Kind, code: &[u8]) -> Self {
        Self::new(kind, Source::Inline(code))
    }

    pub fn entry(mut self, name: &'static CStr) -> Self {
        self.info = self.info.name(name);
        self
    }

    /// Gives constants 0, 1, ... these values.
    pub fn values(self, values: &[u32]) -> Self {
        self.map(&(0..values.len() as u32).map(|id| (id, 4 * id, 4)).collect::<Vec<_>>(), values)
    }

    /// Each entry is an id, an offset and a size.
    pub fn map(mut self, entries: &[(u32, u32, usize)], data: &[u32]) -> Self {
        self.entries = entries
            .iter()
            .map(|&(constant_id, offset, size)| vk::SpecializationMapEntry { constant_id, offset, size })
            .collect();
        self.data = data.into();
        let info = &mut self.specialization;
        (info.map_entry_count, info.p_map_entries) = (entries.len() as u32, self.entries.as_ptr());
        (info.data_size, info.p_data) = (size_of_val(data), self.data.as_ptr().cast());
        self.info.p_specialization_info = &**info;
        self
    }

    /// For a stage with inline code.
    pub fn shader_object(&self) -> vk::ShaderCreateInfoEXT<'_> {
        vk::ShaderCreateInfoEXT {
            stage: self.info.stage,
            code_type: vk::ShaderCodeTypeEXT::SPIRV,
            code_size: self.inline.code_size,
            p_code: self.code.as_ptr().cast(),
            p_name: self.info.p_name,
            p_specialization_info: self.info.p_specialization_info,
            ..Default::default()
        }
    }
}

fn infos(stages: &[Stage]) -> Vec<vk::PipelineShaderStageCreateInfo<'_>> {
    stages.iter().map(|stage| stage.info).collect()
}

fn first<T: Copy>(made: Result<Vec<T>, (Vec<T>, vk::Result)>) -> VkResult<T> {
    made.map(|all| all[0]).map_err(|failure| failure.1)
}

impl Gpu {
    /// A module, and a pipeline of it.
    pub fn compile(&self, code: &[u8]) -> VkResult<vk::Pipeline> {
        self.compute(&Stage::compute(self.module(code)?))
    }

    pub fn compute(&self, stage: &Stage) -> VkResult<vk::Pipeline> {
        let (result, pipelines) = self.computes(std::slice::from_ref(stage), ptr::null());
        result.result_with_success(pipelines[0])
    }

    /// The outputs start as garbage, as they may in a real program.
    pub fn computes(&self, stages: &[Stage], p_next: *const c_void) -> (vk::Result, Vec<vk::Pipeline>) {
        let info = vk::ComputePipelineCreateInfo { p_next, ..Default::default() }.layout(self.layout);
        let infos: Vec<_> = stages.iter().map(|stage| info.stage(stage.info)).collect();
        let mut pipelines = vec![vk::Handle::from_raw(0xbad); stages.len()];
        let (create, device) = (self.device.fp_v1_0().create_compute_pipelines, self.device.handle());
        // SAFETY: the stages own what they point to, and there is an output for each.
        let result = unsafe {
            create(
                device,
                vk::PipelineCache::null(),
                infos.len() as u32,
                infos.as_ptr(),
                ptr::null(),
                pipelines.as_mut_ptr(),
            )
        };
        (result, pipelines)
    }

    pub fn graphics(&self, stages: &[Stage]) -> VkResult<vk::Pipeline> {
        self.graphics_with(stages, |_| {})
    }

    /// `adjust` gets a complete create info that draws triangles into no attachment.
    pub fn graphics_with(
        &self,
        stages: &[Stage],
        adjust: impl FnOnce(&mut vk::GraphicsPipelineCreateInfo),
    ) -> VkResult<vk::Pipeline> {
        let (stages, vertex_input) = (infos(stages), Default::default());
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let subpasses = [vk::SubpassDescription::default()];
        // SAFETY: each create info borrows what it points to. Garbage from `adjust` is what is being tested.
        unsafe {
            let pass = self
                .device
                .create_render_pass(&vk::RenderPassCreateInfo::default().subpasses(&subpasses), None)?;
            let mut info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .vertex_input_state(&vertex_input)
                .input_assembly_state(&assembly)
                .viewport_state(&viewport)
                .rasterization_state(&rasterization)
                .multisample_state(&multisample)
                .dynamic_state(&dynamic)
                .layout(self.layout)
                .render_pass(pass);
            adjust(&mut info);
            first(self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None))
        }
    }

    pub fn library(
        &self,
        subset: vk::GraphicsPipelineLibraryFlagsEXT,
        stages: &[Stage],
    ) -> VkResult<vk::Pipeline> {
        let part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(subset);
        self.graphics_with(stages, |info| {
            (info.flags, info.p_next) = (vk::PipelineCreateFlags::LIBRARY_KHR, ptr::from_ref(&part).cast())
        })
    }

    pub fn link(&self, libraries: &[vk::Pipeline]) -> VkResult<vk::Pipeline> {
        let linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(libraries);
        self.graphics_with(&[], |info| info.p_next = ptr::from_ref(&linked).cast())
    }

    /// With one group, for the first stage.
    pub fn ray_tracing(
        &self,
        stages: &[Stage],
        operation: vk::DeferredOperationKHR,
        p_next: *const c_void,
    ) -> vk::Result {
        const UNUSED: u32 = vk::SHADER_UNUSED_KHR;
        let group = vk::RayTracingShaderGroupCreateInfoKHR::default()
            .closest_hit_shader(UNUSED)
            .any_hit_shader(UNUSED);
        let (stages, groups) = (infos(stages), [group.intersection_shader(UNUSED)]);
        let info = vk::RayTracingPipelineCreateInfoKHR { p_next, ..Default::default() }
            .stages(&stages)
            .groups(&groups)
            .layout(self.layout);
        let commands = ash::khr::ray_tracing_pipeline::Device::new(&self.instance, &self.device);
        let (create, mut pipeline) = (commands.fp().create_ray_tracing_pipelines_khr, vk::Pipeline::null());
        // SAFETY: the create info borrows what it points to. Only the fake driver defers, and it reads nothing later.
        unsafe {
            create(
                self.device.handle(),
                operation,
                vk::PipelineCache::null(),
                1,
                &info,
                ptr::null(),
                &mut pipeline,
            )
        }
    }

    pub fn ray_tracing_nv(&self, stages: &[Stage]) -> VkResult<vk::Pipeline> {
        let stages = infos(stages);
        let info = vk::RayTracingPipelineCreateInfoNV::default().stages(&stages).layout(self.layout);
        let commands = ash::nv::ray_tracing::Device::new(&self.instance, &self.device);
        // SAFETY: the create info borrows what it points to.
        first(unsafe { commands.create_ray_tracing_pipelines(vk::PipelineCache::null(), &[info], None) })
    }

    pub fn shader_objects(&self, infos: &[vk::ShaderCreateInfoEXT]) -> VkResult<vk::ShaderEXT> {
        // SAFETY: the create infos borrow what they point to.
        first(unsafe {
            ash::ext::shader_object::Device::new(&self.instance, &self.device).create_shaders(infos, None)
        })
    }
}
