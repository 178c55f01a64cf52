//! Pipeline create infos. What the driver is told to ignore may be garbage, and is not followed.

use std::ffi::c_void;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset, Handle, PipelineCreateFlags2KHR as Flags2};

use super::raw;
use super::stage::opaque;
use super::state::{self, has_vertex_stage};
use super::{Capture, OnFailure};
use crate::{Item, Pipeline, PipelineStage, Route, ShaderGroup, Supply, values};

/// `VkPipelineBinaryCreateInfoKHR`. ash is older than `VK_KHR_pipeline_binary`.
#[repr(C)]
pub struct BinaryCreateInfo {
    structure_type: vk::StructureType,
    next: *const c_void,
    keys_and_data: *const c_void,
    pipeline: vk::Pipeline,
    /// Its `pNext` is the pipeline's create info.
    pipeline_create_info: *const vk::BaseInStructure<'static>,
}

/// `VkPipelineBinaryInfoKHR`.
#[repr(C)]
struct BinaryInfo {
    structure_type: vk::StructureType,
    next: *const c_void,
    count: u32,
}

// SAFETY: it is the start of the struct with this type.
unsafe impl vk::TaggedStructure for BinaryInfo {
    const STRUCTURE_TYPE: vk::StructureType =
        vk::StructureType::from_raw(values::STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR as i32);
}

type StageInfo<'a> = vk::PipelineShaderStageCreateInfo<'a>;

/// What the create infos of all kinds share.
struct Common {
    chain: *const c_void,
    flags: Flags2,
    pipeline: Pipeline,
}

impl Common {
    /// # Safety
    /// `chain` is a create info's, under valid usage.
    unsafe fn new(
        route: Route,
        chain: *const c_void,
        flags: vk::PipelineCreateFlags,
        layout: vk::PipelineLayout,
    ) -> Self {
        // SAFETY: the caller's promise.
        let replacement = unsafe { raw::find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain) };
        let flags = replacement.map_or(Flags2::from_raw(flags.as_raw().into()), |it| it.flags);
        Self { chain, flags, pipeline: Pipeline::new(route, flags, layout.as_raw()) }
    }

    /// # Safety
    /// Valid usage.
    unsafe fn linking(mut self, libraries: Option<&vk::PipelineLibraryCreateInfoKHR>) -> Self {
        // SAFETY: valid usage.
        let libraries = libraries.map(|it| unsafe { raw::items(it.p_libraries, it.library_count) });
        self.pipeline.libraries.extend(libraries.into_iter().flatten().map(|library| library.as_raw()));
        self
    }
}

impl Capture<'_> {
    /// # Safety
    /// Valid usage.
    pub unsafe fn compute(&mut self, info: &vk::ComputePipelineCreateInfo) -> Item {
        // SAFETY: valid usage.
        unsafe {
            let common = Common::new(Route::Compute, info.p_next, info.flags, info.layout);
            Item::Pipeline(self.pipeline(common, std::slice::from_ref(&info.stage)))
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn graphics(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Item {
        // SAFETY: valid usage, and `pStages` is only read for a subset that has shaders.
        unsafe {
            let mut common = Common::new(Route::Graphics, info.p_next, info.flags, info.layout)
                .linking(raw::find(info.p_next));
            let part = raw::find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next);
            let subset = common.pipeline.subset(part.map(|it| it.flags));
            let mut needs = self.device.libraries.needs(&common.pipeline.libraries);
            let has_geometry = subset.contains(Subset::PRE_RASTERIZATION_SHADERS);
            let has_shaders = has_geometry || subset.contains(Subset::FRAGMENT_SHADER) && needs.fragments;
            let stages = raw::items(info.p_stages, if has_shaders { info.stage_count } else { 0 });
            needs.vertex_input &= !has_geometry || has_vertex_stage(stages);
            common.pipeline.state = state::read(info, subset, needs, self.device.topology_keeps_class);
            needs.fragments &= !common.pipeline.state.discards;
            if common.pipeline.is_library {
                self.pending.libraries.push((self.pending.on_failure.len(), needs));
            }

            let pipeline = self.pipeline(common, stages);
            let groups = raw::find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>(info.p_next);
            let Some(groups) = groups.filter(|_| has_shaders) else { return Item::Pipeline(pipeline) };
            let groups = raw::items(groups.p_groups, groups.group_count).iter().map(|group| {
                let stages = raw::items(group.p_stages, group.stage_count);
                // A group's vertex input is needed where the pipeline's own is.
                let has_input = pipeline.state.attributes.is_some() && has_vertex_stage(stages);
                let attributes = has_input.then(|| state::attributes(group.p_vertex_input_state)).flatten();
                ShaderGroup { stages: self.stages(info.p_next, stages), attributes }
            });
            let groups = groups.collect();
            Item::WithShaderGroups(pipeline, groups)
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn ray_tracing(&mut self, info: &vk::RayTracingPipelineCreateInfoKHR) -> Item {
        // SAFETY: valid usage.
        unsafe {
            let common = Common::new(Route::RayTracing, info.p_next, info.flags, info.layout)
                .linking(info.p_library_info.as_ref());
            Item::Pipeline(self.pipeline(common, raw::items(info.p_stages, info.stage_count)))
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn ray_tracing_nv(&mut self, info: &vk::RayTracingPipelineCreateInfoNV) -> Item {
        // SAFETY: valid usage.
        unsafe {
            let common = Common::new(Route::RayTracingNv, info.p_next, info.flags, info.layout);
            Item::Pipeline(self.pipeline(common, raw::items(info.p_stages, info.stage_count)))
        }
    }

    /// `None` where the binaries come from data or from a pipeline.
    ///
    /// # Safety
    /// Valid usage.
    pub unsafe fn binaries(&mut self, info: &BinaryCreateInfo) -> Option<Item> {
        // SAFETY: valid usage.
        unsafe {
            let chain = info.pipeline_create_info.as_ref()?.p_next.cast();
            (raw::find(chain).map(|it| self.compute(it)))
                .or_else(|| raw::find(chain).map(|it| self.graphics(it)))
                .or_else(|| raw::find(chain).map(|it| self.ray_tracing(it)))
        }
    }

    /// # Safety
    /// Valid usage.
    unsafe fn pipeline(
        &mut self,
        Common { chain, flags, pipeline }: Common,
        stages: &[StageInfo],
    ) -> Box<Pipeline> {
        self.pending.on_failure.push(OnFailure {
            ends_the_call: flags.contains(Flags2::EARLY_RETURN_ON_FAILURE),
            may_need_compiling: flags.contains(Flags2::FAIL_ON_PIPELINE_COMPILE_REQUIRED),
            is_linked: false,
        });
        // SAFETY: valid usage.
        Box::new(Pipeline { stages: unsafe { self.stages(chain, stages) }, ..pipeline })
    }

    /// # Safety
    /// Valid usage, and `chain` is that of the stages' pipeline.
    unsafe fn stages(&mut self, chain: *const c_void, stages: &[StageInfo]) -> Vec<PipelineStage> {
        // SAFETY: valid usage, and with binaries no stage's code is touched.
        unsafe {
            let has_binaries = raw::find::<BinaryInfo>(chain).is_some_and(|it| it.count > 0);
            let read = |info: &StageInfo| {
                if has_binaries {
                    opaque(info.stage, Supply { binary: true, ..Supply::default() })
                } else {
                    self.stage(info)
                }
            };
            stages.iter().map(read).collect()
        }
    }
}
