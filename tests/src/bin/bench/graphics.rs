//! Graphics pipelines with all their state, as an engine makes them for one material.

use std::fs;
use std::sync::LazyLock;

use ash::vk::{self, Format};
use serde_json::{Value, json};
use spvguard_calls::Device;
use spvguard_calls::model::structures::*;
use spvguard_tests::game::Game;
use spvguard_tests::gpu::infos::{chained, handle, pointers};
use spvguard_tests::gpu::{Gpu, MESSAGES, Setup};
use spvguard_tests::{glsl, samples};

use crate::{Corpus, milliseconds};

const SHARED: &str = "#version 450
struct Light { vec4 place, color; };
layout(binding = 0) uniform Frame { mat4 view; vec4 eye; Light lights[8]; };
layout(push_constant) uniform Draw { mat4 model; };";

const VERTEX: &str = "
layout(location = 0) in vec3 position; layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent; layout(location = 3) in vec2 uv;
layout(location = 0) out vec3 world; layout(location = 1) out vec2 at; layout(location = 2) out mat3 basis;
void main() {
    vec3 n = normalize(mat3(model) * normal), t = normalize(mat3(model) * tangent.xyz);
    basis = mat3(t, cross(n, t) * tangent.w, n);
    at = uv;
    world = (model * vec4(position, 1)).xyz;
    gl_Position = view * vec4(world, 1);
}";

const FRAGMENT: &str = "
layout(binding = 1) uniform sampler2D maps[3];
layout(location = 0) in vec3 world; layout(location = 1) in vec2 at; layout(location = 2) in mat3 basis;
layout(location = 0) out vec4 color; layout(location = 1) out vec4 surface;
void main() {
    vec4 albedo = texture(maps[0], at);
    vec3 n = normalize(basis * (texture(maps[1], at).xyz * 2 - 1)), sum = vec3(0);
    float gloss = texture(maps[2], at).x * 128;
    for (int i = 0; i < 8; i++) {
        vec3 l = normalize(lights[i].place.xyz - world), h = normalize(l + normalize(eye.xyz - world));
        sum += lights[i].color.rgb * (albedo.rgb * max(dot(n, l), 0) + pow(max(dot(n, h), 0), gloss));
    }
    color = vec4(sum, albedo.a);
    surface = vec4(n * 0.5 + 0.5, gloss / 128);
}";

pub static SHADERS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    [("vert", VERTEX), ("frag", FRAGMENT)].map(|(stage, text)| {
        glsl::compile(stage, &[SHARED, text].concat(), &[]).expect("glslang is not installed")
    })
});

/// With its limits, for the stub to pass for.
pub static LAVAPIPE: LazyLock<Device> = LazyLock::new(|| {
    let run = Game::new().play(|| _ = Setup::everything().create().module(&SHADERS[0]));
    Device::from_profile(&fs::read_to_string(run.folders[0].join("device.json")).unwrap()).unwrap()
});

/// Each number gives other state.
fn create_info(number: u32, modules: [vk::ShaderModule; 2], layout: vk::PipelineLayout) -> Value {
    let formats = [
        Format::R32G32B32_SFLOAT,
        Format::R32G32B32_SFLOAT,
        Format::R32G32B32A32_SFLOAT,
        Format::R32G32_SFLOAT,
    ];
    let attributes = (0..)
        .zip(formats)
        .map(|(at, format)| json!({"location": at, "format": format.as_raw(), "offset": 16 * at}));
    let stencil =
        json!({"passOp": 2, "compareOp": 7, "compareMask": 255, "writeMask": 255, "reference": number / 32});
    let blend = json!({"blendEnable": 1, "srcColorBlendFactor": 6, "dstColorBlendFactor": 7, "srcAlphaBlendFactor": 1, "colorWriteMask": 15});
    let depth = Format::D32_SFLOAT_S8_UINT.as_raw();
    let colors = [Format::R16G16B16A16_SFLOAT, Format::R8G8B8A8_UNORM].map(Format::as_raw);
    json!({
        "stages": [{"stage": 1, "module": handle(modules[0]), "name": "main"}, {"stage": 16, "module": handle(modules[1]), "name": "main"}],
        "vertexInputState": {"bindings": [{"stride": 64}], "attributes": Value::from_iter(attributes)},
        "inputAssemblyState": {"topology": 3},
        "viewportState": {"viewports": [{"width": 1920, "height": 1080, "maxDepth": 1}], "scissors": [{"width": 1920, "height": 1080}]},
        "rasterizationState": {"cullMode": number % 4, "lineWidth": 1},
        "multisampleState": {"rasterizationSamples": 1, "sampleMask": [1]},
        "depthStencilState": {
            "depthTestEnable": 1, "depthWriteEnable": 1, "depthCompareOp": number / 4 % 8,
            "stencilTestEnable": 1, "front": stencil, "back": stencil,
        },
        "colorBlendState": {"attachments": [blend, blend]},
        "dynamicState": {"dynamicState": [vk::DynamicState::DEPTH_BIAS.as_raw(), vk::DynamicState::BLEND_CONSTANTS.as_raw()]},
        "layout": handle(layout),
        "pNext": [chained(&VkPipelineRenderingCreateInfo, json!({
            "colorAttachmentFormats": colors, "depthAttachmentFormat": depth, "stencilAttachmentFormat": depth,
        }))],
    })
}

fn layout(gpu: &Gpu) -> vk::PipelineLayout {
    let stages = vk::ShaderStageFlags::ALL_GRAPHICS.as_raw();
    let bindings = [(vk::DescriptorType::UNIFORM_BUFFER, 1), (vk::DescriptorType::COMBINED_IMAGE_SAMPLER, 3)];
    let bindings = (0..).zip(bindings).map(|(binding, (kind, count))| {
        json!({"binding": binding, "descriptorType": kind.as_raw(), "descriptorCount": count, "stageFlags": stages})
    });
    let set: vk::DescriptorSetLayout =
        gpu.create(&VkDescriptorSetLayoutCreateInfo, json!({"bindings": Value::from_iter(bindings)}));
    let layout =
        json!({"setLayouts": [handle(set)], "pushConstantRanges": [{"stageFlags": stages, "size": 64}]});
    let layout = gpu.create(&VkPipelineLayoutCreateInfo, layout);
    // The stub's own gaps give messages when the device is made.
    MESSAGES.lock().unwrap().clear();
    layout
}

/// Its create info is filled in just before the call, as in an engine, and that is not timed.
fn pipeline(gpu: &Gpu, number: u32, modules: [vk::ShaderModule; 2], layout: vk::PipelineLayout) -> f64 {
    let info = pointers(&VkGraphicsPipelineCreateInfo, &create_info(number, modules, layout), &[]);
    // SAFETY: it is such a create info, and valid.
    let time = milliseconds(|| unsafe {
        gpu.device
            .create_graphics_pipelines(vk::PipelineCache::null(), &[*info.as_ptr().cast()], None)
            .unwrap();
    });
    assert_eq!(MESSAGES.lock().unwrap().first(), None, "a layer that complains takes longer");
    time
}

/// Each with two modules of its own, which are made for it and then destroyed.
pub fn pipelines(gpu: &Gpu, _: &Corpus) -> f64 {
    let (layout, mut shaders) = (layout(gpu), SHADERS.clone());
    let times = (0..500).map(|number| {
        shaders.iter_mut().for_each(|code| samples::renumber(code, number));
        let mut modules = Default::default();
        milliseconds(|| modules = shaders.each_ref().map(|it| gpu.module(it).unwrap()))
            + pipeline(gpu, number.into(), modules, layout)
            + milliseconds(|| modules.into_iter().for_each(|it| gpu.destroy_module(it)))
    });
    times.sum()
}

/// All with the same two modules, so that only the state is timed.
pub fn variants(gpu: &Gpu, _: &Corpus) -> f64 {
    let (layout, modules) = (layout(gpu), SHADERS.each_ref().map(|it| gpu.module(it).unwrap()));
    (0..2000).map(|number| pipeline(gpu, number, modules, layout)).sum()
}
