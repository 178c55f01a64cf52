//! Pipeline create infos. What the driver is told to ignore may be garbage, and is not followed.

use std::ffi::c_void;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset, Handle};
use spvguard_check::Route;
use spvguard_record::journal::{CodeSource, Item, Pipeline};

use super::Capture;
use super::stage::opaque;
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
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_483_002);
}

type StageInfo<'a> = vk::PipelineShaderStageCreateInfo<'a>;

/// What the create infos of all kinds share.
struct Common<'a> {
    route: Route,
    chain: *const c_void,
    is_library: bool,
    libraries: &'a [vk::Pipeline],
}

impl<'a> Common<'a> {
    /// # Safety
    /// The pointers are a create info's, under valid usage.
    unsafe fn new(
        route: Route,
        chain: *const c_void,
        flags: vk::PipelineCreateFlags,
        libraries: Option<&'a vk::PipelineLibraryCreateInfoKHR>,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let flags = raw::find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain)
                .map_or(flags.as_raw().into(), |it| it.flags.as_raw());
            let is_library =
                vk::PipelineCreateFlags2KHR::from_raw(flags).contains(vk::PipelineCreateFlags2KHR::LIBRARY);
            let libraries = libraries.map_or(&[][..], |it| raw::items(it.p_libraries, it.library_count));
            Self { route, chain, is_library, libraries }
        }
    }
}

impl Capture<'_> {
    /// # Safety
    /// Valid usage.
    pub unsafe fn compute(&mut self, info: &vk::ComputePipelineCreateInfo) -> Item {
        // SAFETY: valid usage.
        unsafe { self.pipeline(&Common::new(Route::Compute, info.p_next, info.flags, None), [&info.stage]) }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn graphics(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Item {
        // SAFETY: valid usage, and `pStages` is only read for a subset that has shaders.
        unsafe {
            let common = Common::new(Route::Graphics, info.p_next, info.flags, raw::find(info.p_next));
            let has_shaders = match raw::find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
                Some(part) => {
                    part.flags.intersects(Subset::PRE_RASTERIZATION_SHADERS | Subset::FRAGMENT_SHADER)
                }
                None => !common.is_library && common.libraries.is_empty(),
            };
            let stages = raw::items(info.p_stages, if has_shaders { info.stage_count } else { 0 });
            let groups = raw::find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>(info.p_next);
            let groups = groups.map_or(&[][..], |it| raw::items(it.p_groups, it.group_count));
            let grouped = groups.iter().flat_map(|group| raw::items(group.p_stages, group.stage_count));
            self.pipeline(&common, stages.iter().chain(grouped))
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn ray_tracing(&mut self, info: &vk::RayTracingPipelineCreateInfoKHR) -> Item {
        // SAFETY: valid usage.
        unsafe {
            let common =
                Common::new(Route::RayTracing, info.p_next, info.flags, info.p_library_info.as_ref());
            self.pipeline(&common, raw::items(info.p_stages, info.stage_count))
        }
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn ray_tracing_nv(&mut self, info: &vk::RayTracingPipelineCreateInfoNV) -> Item {
        // SAFETY: valid usage.
        unsafe {
            let common = Common::new(Route::RayTracingNv, info.p_next, info.flags, None);
            self.pipeline(&common, raw::items(info.p_stages, info.stage_count))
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
        common: &Common,
        stages: impl IntoIterator<Item = &'s StageInfo<'s>>,
    ) -> Item {
        // SAFETY: valid usage, and with binaries no stage's code is touched.
        let stages = unsafe {
            let has_binaries = raw::find::<BinaryInfo>(common.chain).is_some_and(|it| it.count > 0);
            let read = |info: &StageInfo| {
                if has_binaries { opaque(CodeSource::Binary, info.stage) } else { self.stage(info) }
            };
            stages.into_iter().map(read).collect()
        };
        let libraries = common.libraries.iter().map(|library| library.as_raw()).collect();
        Item::Pipeline(Pipeline { route: common.route, stages, libraries, is_library: common.is_library })
    }
}
