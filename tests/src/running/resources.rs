//! The buffers, images and descriptors that a shader runs on. They live as long as their device.

use ash::vk::{self, BufferUsageFlags as Usage, DescriptorType as Type};

use super::Data;
use crate::gpu::Gpu;

pub const FORMAT: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
pub const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};
pub const PUSH_RANGE: vk::PushConstantRange =
    vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 24 };
const BINDINGS: [(u32, Type, u32); 5] = [
    (0, Type::STORAGE_BUFFER, 1),
    (1, Type::STORAGE_BUFFER, 1),
    (3, Type::UNIFORM_BUFFER, 1),
    (4, Type::COMBINED_IMAGE_SAMPLER, 1),
    (5, Type::STORAGE_BUFFER, 4),
];

type Cleanup = Box<dyn FnOnce(&ash::Device) + Sync>;

pub struct Buffer {
    pub handle: vk::Buffer,
    pub words: &'static mut [u32],
    pub address: u64,
}

pub struct Resources {
    pub source: Buffer,
    pub destination: Buffer,
    pub pixels: Buffer,
    pub picture: vk::Image,
    pub sampled: vk::DescriptorImageInfo,
    pub attachment: vk::Image,
    pub set_layout: vk::DescriptorSetLayout,
    pub set: vk::DescriptorSet,
    pub layout: vk::PipelineLayout,
    pub pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    /// Destroys what was made, last first.
    pub cleanups: Vec<Cleanup>,
}

pub struct Maker<'g> {
    device: &'g ash::Device,
    cleanups: Vec<Cleanup>,
}

/// Makes an object, and notes how to destroy it.
macro_rules! make {
    ($maker:expr, $create:ident, $destroy:ident, $info:expr) => {{
        // SAFETY: the info borrows what it points to.
        let made = unsafe { $maker.device.$create(&$info, None) }.unwrap();
        // SAFETY: the object is that device's, and its work is done by then.
        $maker.cleanups.push(Box::new(move |device| unsafe { device.$destroy(made, None) }));
        made
    }};
}

/// An image's first level and layer.
pub fn whole_of(format: vk::Format) -> vk::ImageSubresourceRange {
    if format!("{format:?}").starts_with('D') {
        COLOR.aspect_mask(vk::ImageAspectFlags::DEPTH)
    } else {
        COLOR
    }
}

impl Resources {
    pub fn new(gpu: &Gpu, data: Data, has_addresses: bool) -> Self {
        let mut maker = Maker::new(gpu);
        let usage = if has_addresses { Usage::SHADER_DEVICE_ADDRESS } else { Usage::empty() };
        let source = maker.buffer(data.words, usage | Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER);
        source.words.iter_mut().zip(0..).for_each(|(word, number)| *word = number);
        let destination = maker.buffer(data.words, Usage::STORAGE_BUFFER);
        let pixels = maker.buffer(4 * data.size * data.size, Usage::TRANSFER_DST);
        let one = vk::SampleCountFlags::TYPE_1;
        let (picture, picture_view) = maker.image(
            16,
            (data.view, data.sampled, one),
            vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST,
        );
        let (attachment, view) = maker.image(
            data.size,
            (vk::ImageViewType::TYPE_2D, FORMAT, one),
            vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC,
        );
        let sampler = maker.sampler(vk::SamplerCreateInfo::default().compare_enable(data.compare != 0));
        let sampled = vk::DescriptorImageInfo {
            sampler,
            image_view: picture_view,
            image_layout: vk::ImageLayout::GENERAL,
        };
        let (set_layout, set) = maker.set([source.handle, destination.handle], sampled);
        let (set_layouts, views, pass) = ([set_layout], [view], maker.render_pass());
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(&[PUSH_RANGE]);
        let layout = make!(maker, create_pipeline_layout, destroy_pipeline_layout, info);
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(data.size)
            .height(data.size)
            .layers(1);
        let framebuffer = make!(maker, create_framebuffer, destroy_framebuffer, info);
        Self {
            source,
            destination,
            pixels,
            picture,
            sampled,
            attachment,
            set_layout,
            set,
            layout,
            pass,
            framebuffer,
            cleanups: maker.cleanups,
        }
    }

    pub fn add_buffer(&mut self, gpu: &Gpu, words: u32, usage: Usage) -> Buffer {
        let mut maker = Maker::new(gpu);
        let buffer = maker.buffer(words, usage);
        self.cleanups.extend(maker.cleanups);
        buffer
    }
}

impl<'g> Maker<'g> {
    pub fn new(gpu: &'g Gpu) -> Self {
        Self { device: &gpu.device, cleanups: Vec::new() }
    }

    pub fn sampler(&mut self, info: vk::SamplerCreateInfo) -> vk::Sampler {
        make!(self, create_sampler, destroy_sampler, info)
    }

    /// It has room for that many sets, each with 8 descriptors of any type.
    pub fn pool(&mut self, sets: u32, flags: vk::DescriptorPoolCreateFlags) -> vk::DescriptorPool {
        let sizes = [0, 1, 2, 3, 4, 5, 6, 7, 8]
            .map(|it| vk::DescriptorPoolSize { ty: Type::from_raw(it), descriptor_count: 8 * sets });
        let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(sets).pool_sizes(&sizes);
        make!(self, create_descriptor_pool, destroy_descriptor_pool, info)
    }

    pub fn allocate(&self, pool: vk::DescriptorPool, layout: vk::DescriptorSetLayout) -> vk::DescriptorSet {
        let layouts = [layout];
        // SAFETY: the objects are this device's.
        unsafe {
            self.device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )
        }
        .unwrap()[0]
    }
    /// lavapipe has one type of memory, which the host sees.
    fn memory(&mut self, size: u64, has_address: bool) -> vk::DeviceMemory {
        let (info, mut flags) = (
            vk::MemoryAllocateInfo::default().allocation_size(size),
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS),
        );
        let info = if has_address { info.push_next(&mut flags) } else { info };
        make!(self, allocate_memory, free_memory, info)
    }

    pub fn buffer(&mut self, words: u32, usage: Usage) -> Buffer {
        let (info, has_address) = (
            vk::BufferCreateInfo::default().size(4 * u64::from(words)).usage(usage),
            usage.contains(Usage::SHADER_DEVICE_ADDRESS),
        );
        let (handle, device) = (make!(self, create_buffer, destroy_buffer, info), self.device);
        // SAFETY: the objects are this device's, and the mapping has the buffer's size.
        unsafe {
            let memory = self.memory(device.get_buffer_memory_requirements(handle).size, has_address);
            device.bind_buffer_memory(handle, memory, 0).unwrap();
            let words = std::slice::from_raw_parts_mut(
                device.map_memory(memory, 0, info.size, Default::default()).unwrap().cast(),
                words as usize,
            );
            words.fill(0);
            let address = if has_address {
                device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle))
            } else {
                0
            };
            Buffer { handle, words, address }
        }
    }

    pub fn image(
        &mut self,
        size: u32,
        (view_type, format, samples): (vk::ImageViewType, vk::Format, vk::SampleCountFlags),
        usage: vk::ImageUsageFlags,
    ) -> (vk::Image, vk::ImageView) {
        let info = vk::ImageCreateInfo::default()
            .image_type(if view_type == vk::ImageViewType::TYPE_3D {
                vk::ImageType::TYPE_3D
            } else {
                vk::ImageType::TYPE_2D
            })
            .format(format)
            .usage(usage)
            .samples(samples);
        let info =
            info.extent(vk::Extent3D { width: size, height: size, depth: 1 }).mip_levels(1).array_layers(1);
        let (image, device) = (make!(self, create_image, destroy_image, info), self.device);
        // SAFETY: the objects are this device's.
        unsafe {
            device.bind_image_memory(
                image,
                self.memory(device.get_image_memory_requirements(image).size, false),
                0,
            )
        }
        .unwrap();
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(view_type)
            .format(format)
            .subresource_range(whole_of(format));
        (image, make!(self, create_image_view, destroy_image_view, info))
    }

    fn set(
        &mut self,
        buffers: [vk::Buffer; 2],
        sampled: vk::DescriptorImageInfo,
    ) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
        let bindings = BINDINGS.map(|(binding, kind, count)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(kind)
                .descriptor_count(count)
                .stage_flags(vk::ShaderStageFlags::ALL)
        });
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let (layout, pool) = (
            make!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, info),
            self.pool(1, Default::default()),
        );
        let set = self.allocate(pool, layout);
        self.fill(set, buffers, sampled);
        (layout, set)
    }

    /// Writes each binding of such a set.
    pub fn fill(&self, set: vk::DescriptorSet, buffers: [vk::Buffer; 2], sampled: vk::DescriptorImageInfo) {
        let ([source, destination], images) = (
            buffers.map(|buffer| [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }; 4]),
            [sampled],
        );
        let writes = BINDINGS.map(|(binding, kind, count)| {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding)
                .descriptor_type(kind)
                .image_info(&images);
            write.buffer_info(&(if binding == 1 { &destination } else { &source })[..count as usize])
        });
        // SAFETY: the objects are this device's, and each info borrows what it points to.
        unsafe { self.device.update_descriptor_sets(&writes, &[]) }
    }

    fn render_pass(&mut self) -> vk::RenderPass {
        let attachment = vk::AttachmentDescription::default()
            .format(FORMAT)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::CLEAR);
        let (attachments, colors) = (
            [attachment.final_layout(vk::ImageLayout::GENERAL)],
            [vk::AttachmentReference { attachment: 0, layout: vk::ImageLayout::GENERAL }],
        );
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        make!(self, create_render_pass, destroy_render_pass, info)
    }
}
