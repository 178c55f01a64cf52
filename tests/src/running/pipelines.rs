//! Makes a program's pipeline or shader object, by its route.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset, ShaderStageFlags as Kind};

use super::resources::{PUSH_RANGE, Resources};
use super::{Program, Route};
use crate::gpu::{Gpu, Source, Stage};

#[derive(Clone, Copy)]
pub enum Made {
    Pipeline(vk::PipelineBindPoint, vk::Pipeline),
    Shader(vk::ShaderEXT),
}

pub fn make(gpu: &Gpu, resources: &mut Resources, program: &Program, size: u32) -> Made {
    let stage = |(kind, code): &(Kind, Vec<u8>)| match program.route {
        Route::Inline | Route::ShaderObject => Stage::inline(*kind, code),
        _ => Stage::new(*kind, Source::Module(gpu.module(code).unwrap())),
    };
    let stages = Vec::from_iter(program.stages.iter().map(stage));
    let (infos, cache) = (Vec::from_iter(stages.iter().map(|it| it.info)), vk::PipelineCache::null());
    if program.route == Route::ShaderObject {
        let layouts = [resources.set_layout];
        let shader = gpu
            .shader_objects(&[stages[0]
                .shader_object()
                .set_layouts(&layouts)
                .push_constant_ranges(&[PUSH_RANGE])])
            .unwrap();
        let commands = ash::ext::shader_object::Device::new(&gpu.instance, &gpu.device);
        // SAFETY: its work is done by then.
        resources.cleanups.push(Box::new(move |_| unsafe { commands.destroy_shader(shader, None) }));
        return Made::Shader(shader);
    }
    // SAFETY: each create info borrows what it points to.
    let (point, pipeline) = unsafe {
        if program.has(Kind::COMPUTE) {
            let info = vk::ComputePipelineCreateInfo::default().stage(infos[0]).layout(resources.layout);
            (
                vk::PipelineBindPoint::COMPUTE,
                gpu.device.create_compute_pipelines(cache, &[info], None).unwrap()[0],
            )
        } else if program.has(Kind::RAYGEN_KHR) {
            let group =
                vk::RayTracingShaderGroupCreateInfoKHR::default().closest_hit_shader(vk::SHADER_UNUSED_KHR);
            let groups =
                [group.any_hit_shader(vk::SHADER_UNUSED_KHR).intersection_shader(vk::SHADER_UNUSED_KHR)];
            let info = vk::RayTracingPipelineCreateInfoKHR::default()
                .stages(&infos)
                .groups(&groups)
                .layout(resources.layout);
            let commands = ash::khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu.device);
            (
                vk::PipelineBindPoint::RAY_TRACING_KHR,
                commands.create_ray_tracing_pipelines(Default::default(), cache, &[info], None).unwrap()[0],
            )
        } else {
            (vk::PipelineBindPoint::GRAPHICS, graphics(gpu, resources, program, &infos, size))
        }
    };
    infos.iter().for_each(|it| gpu.destroy_module(it.module));
    destroy_later(resources, pipeline);
    Made::Pipeline(point, pipeline)
}

fn destroy_later(resources: &mut Resources, pipeline: vk::Pipeline) {
    // SAFETY: its work is done by then.
    resources.cleanups.push(Box::new(move |device| unsafe { device.destroy_pipeline(pipeline, None) }));
}

fn graphics(
    gpu: &Gpu,
    resources: &mut Resources,
    program: &Program,
    stages: &[vk::PipelineShaderStageCreateInfo],
    size: u32,
) -> vk::Pipeline {
    let topology = if program.has(Kind::TESSELLATION_CONTROL) {
        vk::PrimitiveTopology::PATCH_LIST
    } else {
        vk::PrimitiveTopology::TRIANGLE_LIST
    };
    let (vertex_input, assembly) =
        (Default::default(), vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology));
    let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
    let viewports = [vk::Viewport::default().width(size as f32).height(size as f32).max_depth(1.0)];
    let scissors = [vk::Rect2D::from(vk::Extent2D { width: size, height: size })];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let targets =
        [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let (blend, depth) =
        (vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets), Default::default());
    let whole = vk::GraphicsPipelineCreateInfo::default()
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&assembly)
        .tessellation_state(&tessellation)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(resources.layout)
        .render_pass(resources.pass);
    let create = |info: vk::GraphicsPipelineCreateInfo| {
        // SAFETY: each create info borrows what it points to.
        unsafe { gpu.device.create_graphics_pipelines(Default::default(), &[info], None) }.unwrap()[0]
    };
    if program.route != Route::Libraries {
        return create(whole.stages(stages));
    }
    let (fragment, before): (Vec<_>, Vec<_>) = stages.iter().partition(|it| it.stage == Kind::FRAGMENT);
    let parts = [
        (Subset::VERTEX_INPUT_INTERFACE | Subset::PRE_RASTERIZATION_SHADERS, before),
        (Subset::FRAGMENT_SHADER | Subset::FRAGMENT_OUTPUT_INTERFACE, fragment),
    ];
    let libraries = parts.map(|(subset, stages)| {
        let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(subset);
        create(whole.stages(&stages).flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut part))
    });
    let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let pipeline =
        create(vk::GraphicsPipelineCreateInfo::default().layout(resources.layout).push_next(&mut linked));
    libraries.into_iter().for_each(|it| destroy_later(resources, it));
    pipeline
}
