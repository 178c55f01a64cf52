//! Pipeline create infos. What the driver is told to ignore may be garbage, and is not followed.

use std::ffi::c_void;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset, Handle, PipelineCreateFlags2KHR as Flags2};
use spvguard_check::{Route, Supply, values};
use spvguard_record::journal::{Item, Pipeline};

use super::Capture;
use super::stage::opaque;
use super::state::state;
use crate::raw;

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
        Self { chain, pipeline: Pipeline::new(route, flags, layout.as_raw()) }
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
            self.pipeline(Common::new(Route::Compute, info.p_next, info.flags, info.layout), [&info.stage])
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn graphics(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Item {
        // SAFETY: valid usage, and `pStages` is only read for a subset that has shaders.
        unsafe {
            let mut common = Common::new(Route::Graphics, info.p_next, info.flags, info.layout)
                .linking(raw::find(info.p_next));
            let shaders = Subset::PRE_RASTERIZATION_SHADERS | Subset::FRAGMENT_SHADER;
            let part = raw::find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next);
            let subset = common.pipeline.subset(part.map(|it| it.flags));
            let stages =
                raw::items(info.p_stages, if subset.intersects(shaders) { info.stage_count } else { 0 });
            common.pipeline.state =
                state(info, subset, stages.iter().any(|it| it.stage == vk::ShaderStageFlags::VERTEX));
            let groups = raw::find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>(info.p_next);
            let groups = groups.map_or(&[][..], |it| raw::items(it.p_groups, it.group_count));
            let grouped = groups.iter().flat_map(|group| raw::items(group.p_stages, group.stage_count));
            self.pipeline(common, stages.iter().chain(grouped))
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn ray_tracing(&mut self, info: &vk::RayTracingPipelineCreateInfoKHR) -> Item {
        // SAFETY: valid usage.
        unsafe {
            let common = Common::new(Route::RayTracing, info.p_next, info.flags, info.layout)
                .linking(info.p_library_info.as_ref());
            self.pipeline(common, raw::items(info.p_stages, info.stage_count))
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn ray_tracing_nv(&mut self, info: &vk::RayTracingPipelineCreateInfoNV) -> Item {
        // SAFETY: valid usage.
        unsafe {
            let common = Common::new(Route::RayTracingNv, info.p_next, info.flags, info.layout);
            self.pipeline(common, raw::items(info.p_stages, info.stage_count))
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
    unsafe fn pipeline<'s>(
        &mut self,
        common: Common,
        stages: impl IntoIterator<Item = &'s StageInfo<'s>>,
    ) -> Item {
        // SAFETY: valid usage, and with binaries no stage's code is touched.
        let stages = unsafe {
            let has_binaries = raw::find::<BinaryInfo>(common.chain).is_some_and(|it| it.count > 0);
            let read = |info: &StageInfo| {
                if has_binaries {
                    opaque(info.stage, Supply { binary: true, ..Supply::default() })
                } else {
                    self.stage(info)
                }
            };
            stages.into_iter().map(read).collect()
        };
        Item::Pipeline(Box::new(Pipeline { stages, ..common.pipeline }))
    }
}
