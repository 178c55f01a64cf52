//! Records one dispatch with one descriptor under test at binding 0, as some words describe it.
//!
//! | words | meaning |
//! | --- | --- |
//! | `kind=STORAGE_IMAGE`, `view=3D`, `format=R32_UINT`, `samples=4`, `range=16`, `offset=64`, `count=4` | What the binding holds. |
//! | `compare`, `linear`, `mipmaps`, `unnormalized` | Its sampler, which binding 1 has too. |
//! | `unwritten`, `half-written`, `destroyed`, `unbound`, `other-layout`, `unpushed` | What goes wrong. |
//! | `copy`, `template`, `pushed`, `immutable`, `late`, `partial`, `mutable`, `secondary`, `object` | How it arrives. |

use ash::vk::{self, DescriptorType as Type};
use spvguard_tests::gpu::{Gpu, Stage};
use spvguard_tests::running::{Maker, format_named, view_type_named};

pub struct Words(pub String);

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.split(' ').any(|it| it == word)
    }

    fn value<'a>(&'a self, key: &str, default: &'a str) -> &'a str {
        self.0.split(' ').find_map(|it| it.strip_prefix(key)?.strip_prefix('=')).unwrap_or(default)
    }

    fn number(&self, key: &str, default: &str) -> u32 {
        self.value(key, default).parse().unwrap()
    }

    fn kind(&self) -> Type {
        (0..10)
            .map(Type::from_raw)
            .find(|it| format!("{it:?}") == self.value("kind", "COMBINED_IMAGE_SAMPLER"))
            .unwrap()
    }
}

/// It serves as a template's data too.
#[derive(Default)]
#[repr(C)]
struct Contents {
    image: [vk::DescriptorImageInfo; 1],
    buffer: [vk::DescriptorBufferInfo; 1],
    texels: [vk::BufferView; 1],
}

fn contents(gpu: &Gpu, words: &Words) -> Contents {
    let (mut maker, mut contents, format) =
        (Maker::new(gpu), Contents::default(), format_named(words.value("format", "R8G8B8A8_UNORM")));
    let filter = if words.has("linear") { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let sampler = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .compare_enable(words.has("compare"));
    let sampler = sampler
        .mipmap_mode(vk::SamplerMipmapMode::from_raw(words.has("mipmaps").into()))
        .unnormalized_coordinates(words.has("unnormalized"));
    contents.image[0].sampler = maker.sampler(
        sampler
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE),
    );
    match words.kind() {
        kind @ (Type::COMBINED_IMAGE_SAMPLER | Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE) => {
            let usage = if kind == Type::STORAGE_IMAGE {
                vk::ImageUsageFlags::STORAGE
            } else {
                vk::ImageUsageFlags::SAMPLED
            };
            let samples = vk::SampleCountFlags::from_raw(words.number("samples", "1"));
            let (image, view) =
                maker.image(4, (view_type_named(words.value("view", "2D")), format, samples), usage);
            (contents.image[0].image_view, contents.image[0].image_layout) = (view, vk::ImageLayout::GENERAL);
            gpu.name(image, "atlas");
            gpu.name(view, "albedo");
        }
        kind => {
            // The usages stand in the order of these types.
            let usage = vk::BufferUsageFlags::from_raw(
                1 << (kind.as_raw().min(if kind.as_raw() == 8 { 6 } else { 7 }) - 2),
            );
            let buffer = maker.buffer(64, usage).handle;
            contents.buffer[0] =
                vk::DescriptorBufferInfo { buffer, offset: 0, range: words.number("range", "256").into() };
            if kind.as_raw() < 6 {
                let info =
                    vk::BufferViewCreateInfo::default().buffer(buffer).format(format).range(vk::WHOLE_SIZE);
                // SAFETY: the buffer is this device's.
                contents.texels[0] = unsafe { gpu.device.create_buffer_view(&info, None) }.unwrap();
            }
        }
    }
    contents
}

fn set_layout(
    gpu: &Gpu,
    words: &Words,
    sampler: vk::Sampler,
    stages: vk::ShaderStageFlags,
) -> vk::DescriptorSetLayout {
    let (samplers, binding) = ([sampler], vk::DescriptorSetLayoutBinding::default().stage_flags(stages));
    let first = binding
        .descriptor_type(if words.has("mutable") { Type::MUTABLE_EXT } else { words.kind() })
        .descriptor_count(words.number("count", "1"));
    let bindings = [
        if words.has("immutable") { first.immutable_samplers(&samplers) } else { first },
        binding.binding(1).descriptor_count(1),
    ];
    let flags = [
        vk::DescriptorBindingFlags::from_raw(
            u32::from(words.has("late")) | u32::from(words.has("partial")) << 2,
        ),
        Default::default(),
    ];
    let types = [
        vk::MutableDescriptorTypeListEXT::default()
            .descriptor_types(&[Type::SAMPLED_IMAGE, Type::STORAGE_IMAGE]),
        Default::default(),
    ];
    let (mut flags, mut types) = (
        vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags),
        vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&types),
    );
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
    let info = info.flags(vk::DescriptorSetLayoutCreateFlags::from_raw(
        u32::from(words.has("pushed")) | u32::from(words.has("late")) << 1,
    ));
    // SAFETY: the info borrows what it points to.
    unsafe {
        gpu.device.create_descriptor_set_layout(
            &if words.has("mutable") { info.push_next(&mut types) } else { info },
            None,
        )
    }
    .unwrap()
}

pub fn record(gpu: &mut Gpu, code: &[u8], words: &Words, dispatches: u32) {
    const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
    let (contents, kind, ranges) = (
        contents(gpu, words),
        words.kind(),
        [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::COMPUTE, offset: 0, size: 8 }],
    );
    let own = [set_layout(gpu, words, contents.image[0].sampler, vk::ShaderStageFlags::COMPUTE)];
    let bound = [set_layout(
        gpu,
        words,
        contents.image[0].sampler,
        if words.has("other-layout") { vk::ShaderStageFlags::ALL } else { vk::ShaderStageFlags::COMPUTE },
    )];
    // SAFETY: the objects are this device's, and each info borrows what it points to. Only work that lavapipe survives is submitted.
    unsafe {
        let layout_of = |sets| {
            gpu.device
                .create_pipeline_layout(
                    &vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges),
                    None,
                )
                .unwrap()
        };
        let (layout, own_layout) = (layout_of(&bound), layout_of(&own));
        gpu.layout = own_layout;
        let (gpu, device, mut maker) = (&*gpu, &gpu.device, Maker::new(gpu));
        let write = |set, element| {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(kind)
                .dst_array_element(element);
            write
                .image_info(&contents.image)
                .buffer_info(&contents.buffer)
                .texel_buffer_view(&contents.texels)
        };
        let writes = |set| {
            let count = if words.has("unwritten") {
                0
            } else {
                words.number("count", "1") >> u32::from(words.has("half-written"))
            };
            Vec::from_iter(
                (0..count)
                    .map(|it| write(set, it))
                    .chain([write(set, 0).dst_binding(1).descriptor_type(Type::SAMPLER)]),
            )
        };
        let sizes = [kind, Type::SAMPLER, Type::MUTABLE_EXT]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 8 });
        let mutable_pool = || {
            device
                .create_descriptor_pool(
                    &vk::DescriptorPoolCreateInfo::default().max_sets(2).pool_sizes(&sizes),
                    None,
                )
                .unwrap()
        };
        let pool = if words.has("mutable") {
            mutable_pool()
        } else {
            maker.pool(2, vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
        };
        let [set, spare] = [(); 2]
            .map(|()| if words.has("pushed") { Default::default() } else { maker.allocate(pool, bound[0]) });
        if words.has("copy") {
            device.update_descriptor_sets(
                &writes(spare),
                &[vk::CopyDescriptorSet::default().src_set(spare).dst_set(set).descriptor_count(1)],
            );
        } else if words.has("template") {
            let entries =
                [vk::DescriptorUpdateTemplateEntry::default().descriptor_type(kind).descriptor_count(1)];
            let info = vk::DescriptorUpdateTemplateCreateInfo::default()
                .descriptor_update_entries(&entries)
                .descriptor_set_layout(bound[0]);
            device.update_descriptor_set_with_template(
                set,
                device.create_descriptor_update_template(&info, None).unwrap(),
                (&raw const contents).cast(),
            );
        } else if !words.has("pushed") && !words.has("late") {
            device.update_descriptor_sets(&writes(set), &[]);
        }
        words.has("destroyed").then(|| device.destroy_image_view(contents.image[0].image_view, None));

        let primary = gpu.command_buffer();
        let buffer = if words.has("secondary") { secondary(gpu) } else { primary };
        gpu.name(buffer, "frame");
        ash::ext::debug_utils::Device::new(&gpu.instance, device)
            .cmd_begin_debug_utils_label(buffer, &vk::DebugUtilsLabelEXT::default().label_name(c"shadows"));
        let stage = Stage::inline(vk::ShaderStageFlags::COMPUTE, code);
        if words.has("object") {
            let shader = gpu
                .shader_objects(&[stage.shader_object().set_layouts(&own).push_constant_ranges(&ranges)])
                .unwrap();
            ash::ext::shader_object::Device::new(&gpu.instance, device).cmd_bind_shaders(
                buffer,
                &[vk::ShaderStageFlags::COMPUTE],
                &[shader],
            );
        } else {
            let pipeline = gpu.compile(code).unwrap();
            gpu.name(pipeline, "lighting");
            device.cmd_bind_pipeline(buffer, POINT, pipeline);
        }
        (!words.has("unpushed")).then(|| {
            device.cmd_push_constants(
                buffer,
                own_layout,
                ranges[0].stage_flags,
                0,
                &[0; 8][..words.number("bytes", "8") as usize],
            )
        });
        for _ in 0..dispatches {
            if words.has("pushed") {
                ash::khr::push_descriptor::Device::new(&gpu.instance, device).cmd_push_descriptor_set(
                    buffer,
                    POINT,
                    layout,
                    0,
                    &writes(set),
                );
            } else if !words.has("unbound") {
                let offsets = Vec::from_iter(
                    (kind == Type::UNIFORM_BUFFER_DYNAMIC).then(|| words.number("offset", "0")),
                );
                device.cmd_bind_descriptor_sets(buffer, POINT, layout, 0, &[set], &offsets);
            }
            device.cmd_dispatch(buffer, words.number("groups", "1"), 1, 1);
        }
        if buffer != primary {
            device
                .end_command_buffer(buffer)
                .map(|()| device.cmd_execute_commands(primary, &[buffer]))
                .unwrap();
        }
        if words.has("late") {
            device.update_descriptor_sets(&writes(set)[..1], &[]);
            device
                .end_command_buffer(primary)
                .and_then(|()| gpu.submit(gpu.queue(), primary, 0))
                .and_then(|()| device.device_wait_idle())
                .unwrap();
        }
    }
}

fn secondary(gpu: &Gpu) -> vk::CommandBuffer {
    let (info, inherited) = (
        vk::CommandBufferAllocateInfo::default()
            .level(vk::CommandBufferLevel::SECONDARY)
            .command_buffer_count(1),
        Default::default(),
    );
    // SAFETY: the objects are this device's.
    unsafe {
        let buffer = gpu
            .device
            .allocate_command_buffers(
                &info.command_pool(gpu.device.create_command_pool(&Default::default(), None).unwrap()),
            )
            .unwrap()[0];
        gpu.device
            .begin_command_buffer(buffer, &vk::CommandBufferBeginInfo::default().inheritance_info(&inherited))
            .unwrap();
        buffer
    }
}
