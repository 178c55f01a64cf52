//! The calls that a case makes. Enums and flags are the words of `names`, with `+` between flags.
//!
//! | statement | meaning |
//! | --- | --- |
//! | `@Vertex`, `@MeshEXT`, ... | starts a stage; without one it is compute |
//! | `@device changes` | as for `devices::changed` |
//! | `@spirv minor`, `@code flaw` | the modules' version; a flaw in the last one's bytes |
//! | `@values n...`, `@map id offset size...`, `@stage flags`, `@size n`, `@quirk name` | for the last stage |
//! | `@objects flags`, `@binary offset`, `@libraries`, `@flags flags` | shader objects, the first a binary; a library for each stage; pipeline flags |
//! | `@bind type count stages`, `@push offset size stages` | the next binding of set 0; a push constant range |
//! | `@attribute format`, `@topology name`, `@stream n`, `@rendering colors views`, `@state names` | graphics state |
//! | `@colors formats`, `@inputs formats`, `@aspect n`, `@views n` | attachments, where `UNDEFINED` is unused |
//! | `@blend factors`, `@mask n`, `@locations n...` | for every color attachment; the factors are of color, then of alpha |
//! | `@mapping binding source offset`, `@resources mask`, `@ycbcr` | a heap mapping of the last stage; samplers convert from YCbCr |
//! | `@Graph`, `@tensor dimensions`, `@constant dimensions` | a data graph, its next resource and its next constant |
//! | `@hazards all` | the setting of that name |

mod attachments;
mod graphics;
mod names;
mod resources;

use std::ptr::{self, from_ref};

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Subset};
use spirv::Module;
use spvguard_calls::Device;
use spvguard_check::stage::stage_of;

use crate::assembly::shader_of_version;
use crate::devices;
use crate::gpu::{Gpu, Source, Stage, aligned};

pub struct Shader {
    pub code: Vec<u8>,
    pub kind: vk::ShaderStageFlags,
}

pub struct Scene {
    pub stages: Vec<Shader>,
    settings: Vec<Vec<String>>,
}

impl Scene {
    pub fn parse(text: &str) -> Self {
        let (mut sources, mut scene) =
            (Vec::<(&str, String)>::new(), Self { stages: Vec::new(), settings: Vec::new() });
        for statement in text.split([';', '\n']).map(str::trim).filter(|it| !it.is_empty()) {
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
        scene.with_code(&Vec::from_iter(
            sources.iter().map(|(model, text)| shader_of_version(version, model, text)),
        ))
    }

    /// In the place of its own stages.
    pub fn with_code(self, codes: &[Vec<u8>]) -> Self {
        let stages = codes.iter().map(|code| {
            let model = Module::read(&spirv::words(code)).entry_points().next().map(|it| stage_of(it.model));
            Shader { code: code.clone(), kind: vk::ShaderStageFlags::from_raw(model.unwrap_or_default().0) }
        });
        Self { stages: stages.collect(), ..self }
    }

    fn each(&self, name: &str) -> impl Iterator<Item = &[String]> {
        self.settings.iter().filter(move |it| it[0] == name).map(|it| &it[1..])
    }

    pub fn words(&self, name: &str) -> Vec<&str> {
        self.each(name).flatten().map(String::as_str).collect()
    }

    fn numbers(&self, name: &str) -> Vec<u32> {
        self.words(name).iter().map(|word| names::value(name, word).try_into().unwrap()).collect()
    }

    fn number(&self, name: &str) -> Option<u32> {
        self.numbers(name).first().copied()
    }

    fn has(&self, name: &str, word: &str) -> bool {
        self.words(name).contains(&word)
    }

    /// A generous one, with the scene's changes.
    pub fn device(&self) -> Device {
        devices::changed(devices::generous(), &self.words("device").join(" "))
    }

    pub fn play(&self, mut gpu: Gpu) {
        if let Some(flaw) = self.words("code").first() {
            return flawed_module(&gpu, &self.stages[0].code, flaw);
        }
        let (bindings, ranges) = (self.numbers("bind"), self.numbers("push"));
        let samplers = self.samplers(&gpu);
        let bindings = (0..).zip(bindings.as_chunks().0).map(|(binding, &[kind, count, stages])| {
            let typed = vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(vk::DescriptorType::from_raw(kind.cast_signed()));
            let typed = if samplers.is_empty() { typed } else { typed.immutable_samplers(&samplers) };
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
        let mappings = self.mappings(&gpu);
        let mut stages = self.stages(&gpu, &size);
        mappings.iter().for_each(|it| stages.last_mut().unwrap().info.p_next = it.as_ptr());
        if let Some(flags) = self.number("objects") {
            let flags = vk::ShaderCreateFlagsEXT::from_raw(flags);
            let mut infos: Vec<_> = stages
                .iter()
                .map(|it| it.shader_object().flags(flags).set_layouts(&sets).push_constant_ranges(&ranges))
                .collect();
            mappings.iter().for_each(|it| infos.last_mut().unwrap().p_next = it.as_ptr());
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
            .map(|word| vk::PipelineCreateFlags2KHR::from_raw(names::value("flags", word)));
        let flags = flags.map(|flags| vk::PipelineCreateFlags2CreateInfoKHR::default().flags(flags));
        let p_next = flags.as_ref().map_or(ptr::null(), |it| from_ref(it).cast());
        if self.has("flags", "DESCRIPTOR_HEAP") {
            gpu.layout = vk::PipelineLayout::null();
        }
        match self.stages[0].kind {
            kind if kind.is_empty() => self.data_graph(&gpu, &stages[0]),
            vk::ShaderStageFlags::COMPUTE => _ = gpu.computes(&stages, p_next),
            kind if kind >= vk::ShaderStageFlags::RAYGEN_KHR => {
                _ = gpu.ray_tracing(&stages, vk::DeferredOperationKHR::null(), p_next)
            }
            _ if self.each("libraries").next().is_none() => _ = self.graphics(&gpu, &stages, p_next, None),
            _ => {
                let before_fragments =
                    self.stages.iter().filter(|it| it.kind != vk::ShaderStageFlags::FRAGMENT).count();
                let parts = [
                    (Subset::VERTEX_INPUT_INTERFACE, &stages[..0]),
                    (Subset::PRE_RASTERIZATION_SHADERS, &stages[..before_fragments]),
                    (Subset::FRAGMENT_SHADER, &stages[before_fragments..]),
                    (Subset::FRAGMENT_OUTPUT_INTERFACE, &stages[..0]),
                ];
                _ = gpu.link(&parts.map(|(subset, stages)| {
                    self.graphics(&gpu, stages, p_next, Some(subset)).unwrap_or_default()
                }));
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
                "cluster-culling" => last.info.stage = vk::ShaderStageFlags::CLUSTER_CULLING_HUAWEI,
                "identified" => last.add_identifier(),
                "entryless" => last.specialization.p_map_entries = ptr::null(),
                "dataless" => last.specialization.p_data = ptr::null(),
                other => assert!(["inline", "open-set"].contains(&other)),
            }
        }
        stages.push(last);
        stages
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
