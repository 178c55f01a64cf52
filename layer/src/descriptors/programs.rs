//! Pipelines and shader objects, each with its layout and what its stages need.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;

use ash::vk::{self, Handle as _, StructureType as Type};
use spvguard_calls::capture::raw;
use spvguard_calls::model::Definition;
use spvguard_calls::{Handle, ObjectKind};
use spvguard_check::rules::bound::Needs;

use super::Descriptors;
use super::layouts::Layout;
use crate::table::{Shared, Tracked};

pub struct Program {
    pub id: (ObjectKind, Handle),
    pub layout: Option<Shared<Layout>>,
    pub stages: Vec<Stage>,
}

pub struct Stage {
    pub needs: Needs,
    /// For each access, and then for each read of a push constant: the bits of the rules that it has broken already.
    pub reported: Vec<AtomicU32>,
}

impl Descriptors {
    /// # Safety
    /// `infos` are a call's create infos of this kind, under valid usage, and one of them is at this place.
    pub unsafe fn add_program(
        &self,
        handle: Handle,
        (definition, infos, at): (&Definition, *const c_void, usize),
        needs: Vec<Needs>,
    ) {
        let stage = |needs: Needs| Stage {
            reported: (0..needs.accesses.len() + needs.push_reads.len()).map(|_| AtomicU32::new(0)).collect(),
            needs,
        };
        let (objects, stages) = (&self.objects, needs.into_iter().map(stage).collect());
        // SAFETY: the caller's promise.
        unsafe {
            let (layout, libraries) = match definition.structure_type.map(Type::from_raw) {
                Some(Type::COMPUTE_PIPELINE_CREATE_INFO) => {
                    ((*infos.cast::<vk::ComputePipelineCreateInfo>().add(at)).layout, None)
                }
                Some(Type::GRAPHICS_PIPELINE_CREATE_INFO) => {
                    let info = &*infos.cast::<vk::GraphicsPipelineCreateInfo>().add(at);
                    (info.layout, raw::find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next))
                }
                Some(Type::RAY_TRACING_PIPELINE_CREATE_INFO_KHR) => {
                    ((*infos.cast::<vk::RayTracingPipelineCreateInfoKHR>().add(at)).layout, None)
                }
                Some(Type::RAY_TRACING_PIPELINE_CREATE_INFO_NV) => {
                    ((*infos.cast::<vk::RayTracingPipelineCreateInfoNV>().add(at)).layout, None)
                }
                Some(Type::SHADER_CREATE_INFO_EXT) => {
                    let info = &*infos.cast::<vk::ShaderCreateInfoEXT>().add(at);
                    let (sets, ranges) = (
                        raw::items(info.p_set_layouts, info.set_layout_count),
                        raw::items(info.p_push_constant_ranges, info.push_constant_range_count),
                    );
                    let layout = Some(Tracked::new(self.layout(sets, ranges, false)));
                    return objects
                        .shaders
                        .insert(handle, Program { id: (ObjectKind::Shader, handle), layout, stages });
                }
                _ => return,
            };
            let libraries = libraries.map_or(&[][..], |it| raw::items(it.p_libraries, it.library_count));
            let of_library = || {
                libraries
                    .iter()
                    .filter_map(|it| objects.pipelines.get(it.as_raw())?.layout.clone())
                    .max_by_key(|it| it.sets.len())
            };
            let layout = objects.layouts.get(layout.as_raw()).or_else(of_library);
            objects.pipelines.insert(handle, Program { id: (ObjectKind::Pipeline, handle), layout, stages });
        }
    }
}
