//! Records and submits a program's work.

use std::time::{Duration, Instant};

use ash::vk::{self, Handle, ShaderStageFlags as Kind};

use super::pipelines::{self, Made};
use super::resources::{COLOR, Resources, whole_of};
use super::{Data, Program};
use crate::gpu::{Gpu, Setup};

pub struct Runner {
    pub gpu: Gpu,
    has_addresses: bool,
    has_names: bool,
}

pub struct Results {
    /// The words of binding 1, and then those of the attachment.
    pub words: Vec<u32>,
    /// From the start of each frame's recording to the end of its work.
    pub frames: Vec<Duration>,
}

impl Runner {
    pub fn new(setup: &Setup) -> Self {
        let has = |name| setup.names.iter().any(|it| it == name);
        Self {
            gpu: setup.create(),
            has_addresses: has("bufferDeviceAddress"),
            has_names: has("VK_EXT_debug_utils"),
        }
    }

    pub fn run(&self, program: &Program, data: Data) -> Results {
        self.run_with(program, data, || {})
    }

    /// `meanwhile` is called after each submit, before the wait for it. The pipeline is named "under test", where it can be.
    pub fn run_with(&self, program: &Program, data: Data, meanwhile: impl Fn()) -> Results {
        let (gpu, device) = (&self.gpu, &self.gpu.device);
        let mut resources = Resources::new(gpu, data, self.has_addresses);
        let made = pipelines::make(gpu, &mut resources, program, data.size);
        if let (Made::Pipeline(_, pipeline), true) = (made, self.has_names) {
            gpu.name(pipeline, "under test");
        }
        let table = if program.has(Kind::RAYGEN_KHR) {
            self.binding_table(&mut resources, made)
        } else {
            Default::default()
        };
        // SAFETY: the objects are this device's, and nothing is destroyed before its work is done.
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let buffer = device
                .allocate_command_buffers(
                    &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
                )
                .unwrap()[0];
            let recording = Recording { gpu, buffer, resources: &resources, data };
            let submit = |record: &dyn Fn(), meanwhile: &dyn Fn()| {
                let started = Instant::now();
                device.reset_command_pool(pool, Default::default()).unwrap();
                device.begin_command_buffer(buffer, &Default::default()).unwrap();
                record();
                device.end_command_buffer(buffer).unwrap();
                gpu.submit(gpu.queue(), buffer, vk::Fence::null().as_raw()).unwrap();
                meanwhile();
                device.queue_wait_idle(gpu.queue()).unwrap();
                started.elapsed()
            };
            submit(&|| recording.fill_picture(), &|| {});
            let frames = (0..data.frames)
                .map(|_| submit(&|| recording.frame(program, made, table, || resources.set), &meanwhile))
                .collect();
            if matches!(made, Made::Pipeline(vk::PipelineBindPoint::GRAPHICS, _)) {
                submit(&|| recording.read_pixels(), &|| {});
            }
            let words = [&*resources.destination.words, resources.pixels.words].concat();
            device.destroy_command_pool(pool, None);
            resources.cleanups.into_iter().rev().for_each(|destroy| destroy(device));
            Results { words, frames }
        }
    }

    fn binding_table(&self, resources: &mut Resources, made: Made) -> vk::StridedDeviceAddressRegionKHR {
        /// lavapipe's size of a group's handle.
        const SIZE: usize = 32;
        let Made::Pipeline(_, pipeline) = made else { panic!("rays need a pipeline") };
        let table = resources.add_buffer(
            &self.gpu,
            16,
            vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS,
        );
        let commands = ash::khr::ray_tracing_pipeline::Device::new(&self.gpu.instance, &self.gpu.device);
        // SAFETY: the pipeline has one group.
        let handle = unsafe { commands.get_ray_tracing_shader_group_handles(pipeline, 0, 1, SIZE) }.unwrap();
        table.words[..SIZE / 4].copy_from_slice(&spirv::words(&handle));
        vk::StridedDeviceAddressRegionKHR {
            device_address: table.address,
            stride: SIZE as u64,
            size: SIZE as u64,
        }
    }
}

/// Each method needs the command buffer to be recording.
pub(super) struct Recording<'a> {
    pub gpu: &'a Gpu,
    pub buffer: vk::CommandBuffer,
    pub resources: &'a Resources,
    pub data: Data,
}

impl Recording<'_> {
    unsafe fn fill_picture(&self) {
        let (device, image, all) =
            (&self.gpu.device, self.resources.picture, vk::PipelineStageFlags::ALL_COMMANDS);
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image)
            .new_layout(vk::ImageLayout::GENERAL)
            .subresource_range(whole_of(self.data.sampled));
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_pipeline_barrier(
                self.buffer,
                all,
                all,
                Default::default(),
                &[],
                &[],
                &[barrier.dst_access_mask(vk::AccessFlags::MEMORY_WRITE)],
            );
            if barrier.subresource_range.aspect_mask != COLOR.aspect_mask {
                let depth = vk::ClearDepthStencilValue { depth: 0.5, stencil: 0 };
                return device.cmd_clear_depth_stencil_image(
                    self.buffer,
                    image,
                    vk::ImageLayout::GENERAL,
                    &depth,
                    &[barrier.subresource_range],
                );
            }
            device.cmd_clear_color_image(
                self.buffer,
                image,
                vk::ImageLayout::GENERAL,
                &vk::ClearColorValue { float32: [0.25, 0.5, 0.75, 1.0] },
                &[COLOR],
            );
        }
    }

    unsafe fn read_pixels(&self) {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(COLOR.aspect_mask).layer_count(1);
        let region =
            vk::BufferImageCopy::default().image_subresource(layers).image_extent(self.extent().into());
        let Resources { attachment, pixels, .. } = self.resources;
        // SAFETY: the caller's promise.
        unsafe {
            self.gpu.device.cmd_copy_image_to_buffer(
                self.buffer,
                *attachment,
                vk::ImageLayout::GENERAL,
                pixels.handle,
                &[region],
            )
        }
    }

    fn extent(&self) -> vk::Extent2D {
        vk::Extent2D { width: self.data.size, height: self.data.size }
    }

    /// `next_set` gives the set for each call.
    pub unsafe fn frame(
        &self,
        program: &Program,
        made: Made,
        table: vk::StridedDeviceAddressRegionKHR,
        mut next_set: impl FnMut() -> vk::DescriptorSet,
    ) {
        let (&Self { gpu: Gpu { instance, device, .. }, buffer, resources, data }, clear) =
            (self, [vk::ClearValue::default()]);
        let point = if let Made::Pipeline(point, _) = made { point } else { vk::PipelineBindPoint::COMPUTE };
        let address = resources.source.address;
        let constants = spirv::bytes(&[data.push, 0, 0, 0, address as u32, (address >> 32) as u32]);
        let pass = vk::RenderPassBeginInfo::default()
            .render_pass(resources.pass)
            .framebuffer(resources.framebuffer)
            .render_area(self.extent().into());
        let (draws, none) = (point == vk::PipelineBindPoint::GRAPHICS, Default::default());
        // SAFETY: the caller's promise.
        unsafe {
            draws.then(|| {
                device.cmd_begin_render_pass(buffer, &pass.clear_values(&clear), vk::SubpassContents::INLINE)
            });
            for _ in 0..data.calls {
                match made {
                    Made::Pipeline(point, pipeline) => device.cmd_bind_pipeline(buffer, point, pipeline),
                    Made::Shader(shader) => ash::ext::shader_object::Device::new(instance, device)
                        .cmd_bind_shaders(buffer, &[Kind::COMPUTE], &[shader]),
                }
                device.cmd_bind_descriptor_sets(buffer, point, resources.layout, 0, &[next_set()], &[]);
                device.cmd_push_constants(buffer, resources.layout, Kind::ALL, 0, &constants);
                match point {
                    vk::PipelineBindPoint::COMPUTE => device.cmd_dispatch(buffer, data.groups, 1, 1),
                    _ if program.has(Kind::MESH_EXT) => ash::ext::mesh_shader::Device::new(instance, device)
                        .cmd_draw_mesh_tasks(buffer, 1, 1, 1),
                    vk::PipelineBindPoint::GRAPHICS => device.cmd_draw(buffer, 3, 1, 0, 0),
                    _ => ash::khr::ray_tracing_pipeline::Device::new(instance, device)
                        .cmd_trace_rays(buffer, &table, &none, &none, &none, 64, 1, 1),
                }
            }
            draws.then(|| device.cmd_end_render_pass(buffer));
        }
    }
}
