//! Changes to a structure that no shader can tell, and that let another GPU take it.

use ash::vk::{self, DynamicState as D};
use serde_json::json;
use spvguard_calls::Device;
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Definition, Structure, Value};

use super::needs::{self, Need};

/// Members, with what takes the place of a value that the GPU lacks.
const STAND_INS: [(&[&str], i32); 3] = [
    (
        &[
            "layout",
            "initialLayout",
            "finalLayout",
            "stencilLayout",
            "stencilInitialLayout",
            "stencilFinalLayout",
        ],
        vk::ImageLayout::GENERAL.as_raw(),
    ),
    (&["loadOp", "stencilLoadOp"], vk::AttachmentLoadOp::DONT_CARE.as_raw()),
    (&["storeOp", "stencilStoreOp"], vk::AttachmentStoreOp::DONT_CARE.as_raw()),
];

/// With VK_EXT_extended_dynamic_state3, a pipeline may leave each of these out where that state is dynamic.
const OPTIONAL_STATE: [(&str, &Definition, D); 7] = [
    ("pInputAssemblyState", &VkPipelineInputAssemblyStateCreateInfo, D::PRIMITIVE_TOPOLOGY),
    ("pTessellationState", &VkPipelineTessellationStateCreateInfo, D::PATCH_CONTROL_POINTS_EXT),
    ("pViewportState", &VkPipelineViewportStateCreateInfo, D::VIEWPORT_WITH_COUNT),
    ("pRasterizationState", &VkPipelineRasterizationStateCreateInfo, D::POLYGON_MODE_EXT),
    ("pMultisampleState", &VkPipelineMultisampleStateCreateInfo, D::RASTERIZATION_SAMPLES_EXT),
    ("pDepthStencilState", &VkPipelineDepthStencilStateCreateInfo, D::DEPTH_TEST_ENABLE),
    ("pColorBlendState", &VkPipelineColorBlendStateCreateInfo, D::COLOR_WRITE_MASK_EXT),
];

pub fn adapt(part: &mut Structure, recorded: &Device, device: &Device) {
    let lacking = |part: &Structure, member| {
        let mut values = needs::newer_values(part, member);
        values.retain(|&(_, name, condition)| {
            let need = Need::Provider(name, condition);
            need.is_met_by(recorded) && !need.is_met_by(device)
        });
        values
    };
    for (members, stand_in) in STAND_INS {
        for member in members {
            if !lacking(part, member).is_empty() {
                *part.get_mut(member) = Value::Number(stand_in as u64);
            }
        }
    }
    // A layout may be meant for more stages than this pipeline has.
    for (stage, ..) in lacking(part, "stageFlags") {
        let others = part.number("stageFlags") & !stage;
        *part.get_mut("stageFlags") = Value::Number(if others == 0 { stage } else { others });
    }
    part.fill_in_blend_attachments();
    // Archives, and runs from before programs' names were recorded, also lack such state where the program gave it.
    let is_exact = recorded.extras.application.is_some() && !recorded.extras.has_future_extensions;
    if part.is(&VkGraphicsPipelineCreateInfo)
        && !(is_exact && device.has_extension("VK_EXT_extended_dynamic_state3"))
    {
        fill_in_state(part);
    }
}

fn fill_in_state(pipeline: &mut Structure) {
    let has_patches = pipeline
        .parts("pStages")
        .any(|it| it.word("stage") == vk::ShaderStageFlags::TESSELLATION_CONTROL.as_raw());
    let topology =
        if has_patches { vk::PrimitiveTopology::PATCH_LIST } else { vk::PrimitiveTopology::TRIANGLE_LIST };
    // Each structure takes those of these that it has.
    let members = json!({"topology": topology.as_raw(), "patchControlPoints": 1, "lineWidth": 1, "rasterizationSamples": 1});
    for (member, definition, state) in OPTIONAL_STATE {
        if is_dynamic(pipeline, state) && pipeline.part(member).is_none() {
            *pipeline.get_mut(member) =
                Structure::from_json(definition, &members).map_or(Value::Absent, Value::Structure);
        }
    }
}

pub fn is_dynamic(pipeline: &Structure, state: D) -> bool {
    pipeline
        .parts("pDynamicState")
        .flat_map(|it| it.numbers("pDynamicStates"))
        .any(|it| it == state.as_raw() as u64)
}
