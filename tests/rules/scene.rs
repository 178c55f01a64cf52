//! The calls that a case makes. A number stands for the Vulkan enum or flags with that value.
//!
//! | statement | meaning |
//! | --- | --- |
//! | `@Vertex`, `@MeshEXT`, ... | starts a stage; without one it is compute |
//! | `@device changes` | as for `devices::changed` |
//! | `@spirv minor`, `@code flaw` | the modules' version; a flaw in the last one's bytes |
//! | `@values n...`, `@map id offset size...`, `@stage flags`, `@size n`, `@quirk name` | for the last stage |
//! | `@objects flags`, `@binary offset`, `@libraries`, `@flags n` | shader objects, the first a binary; a library for each stage; pipeline flags |
//! | `@bind type count stages`, `@push offset size stages` | the next binding of set 0; a push constant range |
//! | `@attribute format`, `@topology n`, `@stream n`, `@rendering colors views`, `@state names` | graphics state |

use std::ffi::c_void;
use std::ptr::{self, from_ref};

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset};
use spvguard_check::spirv::{self, Module};
use spvguard_tests::assembly::shader_of_version;
use spvguard_tests::gpu::{Gpu, Setup, Source, Stage, aligned};

pub struct Shader {
    pub code: Vec<u8>,
    kind: vk::ShaderStageFlags,
}

pub struct Scene {
    pub stages: Vec<Shader>,
    settings: Vec<Vec<String>>,
}

impl Scene {
    pub fn parse(text: &str) -> Self {
        let (mut sources, mut scene) =
            (Vec::<(&str, String)>::new(), Self { stages: Vec::new(), settings: Vec::new() });
        for statement in text.split(';').map(str::trim).filter(|it| !it.is_empty()) {
            match (statement.strip_prefix('@'), sources.last_mut()) {
                (Some(model), _) if model.starts_with(char::is_uppercase) => {
                    sources.push((model, String::new()))
                }
                (Some(setting), _) => {
                    scene.settings.push(setting.split_whitespace().map(String::from).collect())
                }
                (None, Some(source)) => source.1 += &format!("{statement};"),
                (None, None) => sources.push(("GLCompute", format!("{statement};"))),
            }
        }
        sources.extend(sources.is_empty().then_some(("GLCompute", String::new())));
        let version = (1, scene.number("spirv").unwrap_or(5) as u8);
        scene.stages.extend(sources.iter().map(|(model, text)| {
            let code = shader_of_version(version, model, text);
            let model = Module::read(&spirv::words(&code)).entry_points().next().unwrap().model;
            Shader { code, kind: vk::ShaderStageFlags::from_raw(model.stage().0) }
        }));
        scene
    }

    fn each(&self, name: &str) -> impl Iterator<Item = &[String]> {
        self.settings.iter().filter(move |it| it[0] == name).map(|it| &it[1..])
    }

    pub fn words(&self, name: &str) -> Vec<&str> {
        self.each(name).flatten().map(String::as_str).collect()
    }

    fn numbers(&self, name: &str) -> Vec<u32> {
        self.words(name).iter().map(|word| word.parse().unwrap()).collect()
    }

    fn number(&self, name: &str) -> Option<u32> {
        self.numbers(name).first().copied()
    }

    fn has(&self, name: &str, word: &str) -> bool {
        self.words(name).contains(&word)
    }

    pub fn play(&self, setup: Setup) {
        let mut gpu = setup.create();
        if let Some(flaw) = self.words("code").first() {
            return flawed_module(&gpu, &self.stages[0].code, flaw);
        }
        let (bindings, ranges) = (self.numbers("bind"), self.numbers("push"));
        let bindings = (0..).zip(bindings.as_chunks().0).map(|(binding, &[kind, count, stages])| {
            let typed = vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(vk::DescriptorType::from_raw(kind.cast_signed()));
            typed.binding(binding).descriptor_count(count).stage_flags(vk::ShaderStageFlags::from_raw(stages))
        });
        let range = |&[offset, size, stages]: &[u32; 3]| vk::PushConstantRange {
            offset,
            size,
            stage_flags: vk::ShaderStageFlags::from_raw(stages),
        };
        let (sets, ranges) = (
            [gpu.set_layout(&bindings.collect::<Vec<_>>())],
            ranges.as_chunks().0.iter().map(range).collect::<Vec<_>>(),
        );

        let size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(self.number("size").unwrap_or(0));
        let stages = self.stages(&gpu, &size);
        if let Some(flags) = self.number("objects") {
            let flags = vk::ShaderCreateFlagsEXT::from_raw(flags);
            let mut infos: Vec<_> = stages
                .iter()
                .map(|it| it.shader_object().flags(flags).set_layouts(&sets).push_constant_ranges(&ranges))
                .collect();
            for offset in self.numbers("binary") {
                (infos[0].code_type, infos[0].p_code) =
                    (vk::ShaderCodeTypeEXT::BINARY, infos[0].p_code.wrapping_byte_add(offset as usize));
            }
            _ = gpu.shader_objects(&infos);
            return;
        }
        gpu.use_layout(
            &if self.has("quirk", "open-set") { [vk::DescriptorSetLayout::null()] } else { sets },
            &ranges,
        );
        let flags = self
            .words("flags")
            .first()
            .map(|word| vk::PipelineCreateFlags2KHR::from_raw(word.parse().unwrap()));
        let flags = flags.map(|flags| vk::PipelineCreateFlags2CreateInfoKHR::default().flags(flags));
        let p_next = flags.as_ref().map_or(ptr::null(), |it| from_ref(it).cast());
        match self.stages[0].kind {
            vk::ShaderStageFlags::COMPUTE => _ = gpu.computes(&stages, p_next),
            kind if kind >= vk::ShaderStageFlags::RAYGEN_KHR => {
                _ = gpu.ray_tracing(&stages, vk::DeferredOperationKHR::null(), p_next)
            }
            _ if self.each("libraries").next().is_none() => _ = self.graphics(&gpu, &stages, p_next, None),
            _ => {
                let parts = [
                    (Subset::VERTEX_INPUT_INTERFACE, &stages[..0]),
                    (Subset::PRE_RASTERIZATION_SHADERS, &stages[..1]),
                    (Subset::FRAGMENT_SHADER, &stages[1..]),
                    (Subset::FRAGMENT_OUTPUT_INTERFACE, &stages[..0]),
                ];
                _ = gpu.link(
                    &parts.map(|(subset, stages)| self.graphics(&gpu, stages, p_next, Some(subset)).unwrap()),
                );
            }
        }
    }

    fn stages(&self, gpu: &Gpu, size: &vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo) -> Vec<Stage> {
        let is_inline = self.number("objects").is_some() || self.has("quirk", "inline");
        let source =
            |code| if is_inline { Source::Inline(code) } else { Source::Module(gpu.module(code).unwrap()) };
        let mut stages: Vec<_> = self.stages.iter().map(|it| Stage::new(it.kind, source(&it.code))).collect();
        let (values, map) = (self.numbers("values"), self.numbers("map"));
        let entries: Vec<_> =
            map.as_chunks().0.iter().map(|&[id, offset, size]| (id, offset, size as usize)).collect();
        let mut last = stages.pop().unwrap();
        last = if entries.is_empty() { last.values(&values) } else { last.map(&entries, &values) };
        last.info.flags = vk::PipelineShaderStageCreateFlags::from_raw(self.number("stage").unwrap_or(0));
        if self.number("size").is_some() {
            last.info.p_next = from_ref(size).cast();
        }
        for quirk in self.words("quirk") {
            match quirk {
                "misnamed" => last.info.p_name = c"other".as_ptr(),
                "codeless" => last.info.module = vk::ShaderModule::null(),
                "all" => last.info.stage = vk::ShaderStageFlags::ALL,
                "identified" => last.add_identifier(),
                "entryless" => last.specialization.p_map_entries = ptr::null(),
                "dataless" => last.specialization.p_data = ptr::null(),
                other => assert!(["inline", "open-set"].contains(&other)),
            }
        }
        stages.push(last);
        stages
    }

    fn graphics(
        &self,
        gpu: &Gpu,
        stages: &[Stage],
        p_next: *const c_void,
        subset: Option<Subset>,
    ) -> ash::prelude::VkResult<vk::Pipeline> {
        let is = |name| self.has("state", name);
        let formats = self.numbers("attribute").into_iter().map(|it| vk::Format::from_raw(it.cast_signed()));
        let attributes: Vec<_> = (0..)
            .zip(formats)
            .map(|(location, format)| vk::VertexInputAttributeDescription {
                location,
                format,
                ..Default::default()
            })
            .collect();
        let buffers = [vk::VertexInputBindingDescription::default()];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_attribute_descriptions(&attributes)
            .vertex_binding_descriptions(&buffers);
        let has_patches = self.stages.iter().any(|it| it.kind == vk::ShaderStageFlags::TESSELLATION_CONTROL);
        let topology = self.number("topology").unwrap_or(if has_patches { 10 } else { 3 }).cast_signed();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::from_raw(topology));
        let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
        let viewports = 1 + u32::from(is("viewports"));
        let viewports =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(viewports).scissor_count(viewports);
        let mut stream = vk::PipelineRasterizationStateStreamCreateInfoEXT::default()
            .rasterization_stream(self.number("stream").unwrap_or(0));
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .rasterizer_discard_enable(is("discard"))
            .push_next(&mut stream);
        let mut locations = vk::PipelineSampleLocationsStateCreateInfoEXT::default()
            .sample_locations_enable(is("sample-locations"));
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let samples = samples
            .alpha_to_coverage_enable(is("alpha"))
            .sample_shading_enable(is("some-samples"))
            .push_next(&mut locations);
        let tests = vk::PipelineDepthStencilStateCreateInfo::default()
            .flags(vk::PipelineDepthStencilStateCreateFlags::from_raw(is("ordered").into()))
            .depth_write_enable(is("depth-writes"))
            .front(vk::StencilOpState::default().write_mask(is("stencil-writes").into()));

        let external =
            vk::ExternalFormatANDROID { p_next: p_next.cast_mut(), ..Default::default() }.external_format(1);
        let p_next = if is("external") { from_ref(&external).cast() } else { p_next };
        let [colors, views] = self.numbers("rendering").try_into().unwrap_or([0; 2]);
        let (colors, depth) =
            (vec![vk::Format::R8G8B8A8_UNORM; colors as usize], vk::Format::D32_SFLOAT_S8_UINT);
        let rendering = vk::PipelineRenderingCreateInfo { p_next, ..Default::default() }
            .color_attachment_formats(&colors)
            .view_mask(views);
        let rendering = rendering.depth_attachment_format(depth).stencil_attachment_format(depth);
        let p_next = if self.number("rendering").is_some() { from_ref(&rendering).cast() } else { p_next };
        // As the specification has it, the mapping is part of the fragment shader's state and not of the output's.
        let indices = [1];
        let mapping = vk::RenderingInputAttachmentIndexInfoKHR { p_next, ..Default::default() }
            .color_attachment_input_indices(&indices);
        let is_remapped = is("remapped") && subset.is_none_or(|it| it == Subset::FRAGMENT_SHADER);
        let p_next = if is_remapped { from_ref(&mapping).cast() } else { p_next };
        use vk::DynamicState as Dynamic;
        let optional = [
            ("dynamic-topology", Dynamic::PRIMITIVE_TOPOLOGY),
            ("dynamic-restart", Dynamic::PRIMITIVE_RESTART_ENABLE),
        ];
        let dynamic = optional.into_iter().filter(|it| is(it.0)).map(|it| it.1);
        let dynamic: Vec<_> = dynamic.chain([Dynamic::VIEWPORT, Dynamic::SCISSOR]).collect();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let part = vk::GraphicsPipelineLibraryCreateInfoEXT { p_next, ..Default::default() }
            .flags(subset.unwrap_or_default());
        gpu.graphics_with(stages, |info| {
            (info.p_vertex_input_state, info.p_input_assembly_state) = (from_ref(&input).cast(), &assembly);
            (info.p_tessellation_state, info.p_dynamic_state) = (&patches, from_ref(&dynamic).cast());
            (info.p_viewport_state, info.p_rasterization_state) =
                (&viewports, from_ref(&rasterization).cast());
            (info.p_multisample_state, info.p_depth_stencil_state, info.p_next) =
                (from_ref(&samples).cast(), &tests, p_next);
            if self.number("rendering").is_some() {
                info.render_pass = vk::RenderPass::null();
            }
            if subset.is_some() {
                (info.flags, info.p_next) = (vk::PipelineCreateFlags::LIBRARY_KHR, from_ref(&part).cast());
            }
        })
    }
}

fn flawed_module(gpu: &Gpu, code: &[u8], flaw: &str) {
    let shifted = aligned(&[&[0], code].concat());
    _ = match flaw {
        "null" => gpu.raw_module(ptr::null(), code.len()),
        "shifted" => gpu.raw_module(shifted.as_ptr().wrapping_byte_add(1).cast(), code.len()),
        "empty" => gpu.module(&[]),
        "odd" => gpu.module(&[code, &[0]].concat()),
        "cut" => gpu.module(&code[..32]),
        "text" => gpu.module(b"#version 450\nvoid main() {}\n"),
        _ => panic!("no flaw {flaw}"),
    };
}
