//! The state of a graphics pipeline, such that nothing which the shader reads or writes goes unused.

use std::collections::BTreeMap;

use ash::vk::{self, Format, ImageLayout, PrimitiveTopology as Topology};
use serde_json::{Value as Json, json};
use spirv::{Decoration, ExecutionMode as Mode, Interface, NumberKind, Slot, StorageClass};
use spvguard_calls::StageKind;
use spvguard_calls::model::structures::VkRenderPassCreateInfo;

use super::partners::PATCH_SIZE;
use super::{Objects, Shader};
use crate::Result;

/// Far above any GPU's. It keeps a wild number from sizing a list.
const MOST_ATTACHMENTS: u64 = 256;

const TOPOLOGIES: [(Mode, Topology); 4] = [
    (Mode::InputPoints, Topology::POINT_LIST),
    (Mode::InputLines, Topology::LINE_LIST),
    (Mode::InputLinesAdjacency, Topology::LINE_LIST_WITH_ADJACENCY),
    (Mode::InputTrianglesAdjacency, Topology::TRIANGLE_LIST_WITH_ADJACENCY),
];

pub(super) fn create_info(shader: &Shader, stages: Vec<Json>, objects: &mut Objects) -> Result<Json> {
    let colors = match shader.kind {
        StageKind::FRAGMENT => {
            shader.slots(StorageClass::Output).iter().map(|it| (it.location, it.number.kind)).collect()
        }
        _ => BTreeMap::from([(0, NumberKind::Float)]),
    };
    let mut attachments = Vec::new();
    let inputs = references(&input_attachments(shader), &mut attachments)?;
    let colors = references(&colors, &mut attachments)?;
    let blending = vec![json!({"colorWriteMask": vk::ColorComponentFlags::RGBA.as_raw()}); colors.len()];
    let depth = reference(Format::D32_SFLOAT_S8_UINT, &mut attachments);
    let subpass =
        json!({"inputAttachments": inputs, "colorAttachments": colors, "depthStencilAttachment": depth});
    let stencil = json!({"passOp": vk::StencilOp::REPLACE.as_raw(), "compareOp": vk::CompareOp::ALWAYS.as_raw(), "writeMask": 0xff});
    let mut info = json!({
        "stages": stages,
        "viewportState": {"viewportCount": 1, "scissorCount": 1},
        "dynamicState": {"dynamicState": [vk::DynamicState::VIEWPORT.as_raw(), vk::DynamicState::SCISSOR.as_raw()]},
        "rasterizationState": {"lineWidth": 1},
        "multisampleState": {"rasterizationSamples": 1},
        "depthStencilState": {
            "depthTestEnable": 1, "depthWriteEnable": 1, "depthCompareOp": vk::CompareOp::LESS.as_raw(),
            "stencilTestEnable": 1, "front": stencil, "back": stencil,
        },
        "colorBlendState": {"attachments": blending},
        "renderPass": objects.add(&VkRenderPassCreateInfo, json!({"attachments": attachments, "subpasses": [subpass]})),
    });
    if ![StageKind::TASK, StageKind::MESH].contains(&shader.kind) {
        let mut topology = TOPOLOGIES
            .iter()
            .find(|it| shader.module.mode(&shader.entry, it.0).is_some())
            .map_or(Topology::TRIANGLE_LIST, |it| it.1);
        if [StageKind::TESSELLATION_CONTROL, StageKind::TESSELLATION_EVALUATION].contains(&shader.kind) {
            (topology, info["tessellationState"]) =
                (Topology::PATCH_LIST, json!({"patchControlPoints": PATCH_SIZE}));
        }
        info["inputAssemblyState"] = json!({"topology": topology.as_raw()});
        info["vertexInputState"] = vertex_input(shader);
    }
    Ok(info)
}

impl Shader<'_> {
    fn slots(&self, class: StorageClass) -> Vec<Slot<'_>> {
        Interface::of(self.module, &self.usage, &self.constants, self.entry.model, class).slots
    }
}

fn vertex_input(shader: &Shader) -> Json {
    let slots = if shader.kind == StageKind::VERTEX { shader.slots(StorageClass::Input) } else { Vec::new() };
    let mut formats = BTreeMap::new();
    for slot in slots {
        // The formats of 64 bits stand in a row, three for each number of components.
        let wide = 3 * (slot.count.saturating_add(slot.component / 2).clamp(1, 4) as i32 - 1);
        let format = match (slot.number.width, slot.number.kind) {
            (64, NumberKind::Unsigned) => Format::R64_UINT.as_raw() + wide,
            (64, NumberKind::Signed) => Format::R64_SINT.as_raw() + wide,
            (64, NumberKind::Float) => Format::R64_SFLOAT.as_raw() + wide,
            (_, kind) => format_of(kind).as_raw(),
        };
        formats.entry(slot.location).and_modify(|it: &mut i32| *it = format.max(*it)).or_insert(format);
    }
    let attributes = formats.iter().map(|(location, format)| json!({"location": location, "format": format}));
    json!({"bindings": [{"stride": 32}], "attributes": Json::from_iter(attributes)})
}

/// By their indexes.
fn input_attachments(Shader { module, usage, constants, .. }: &Shader) -> BTreeMap<u64, NumberKind> {
    let each = usage.variables.iter().filter_map(|variable| {
        let first = u64::from(module.decoration(variable.id, Decoration::InputAttachmentIndex)?);
        let kind = module.as_numbers(module.image_in(variable)?.texel)?.0.kind;
        let length = module.array_levels(variable.holds?).next().and_then(|it| constants.unsigned(it.1?));
        Some((first..first + length.unwrap_or(1).min(MOST_ATTACHMENTS)).map(move |index| (index, kind)))
    });
    each.flatten().collect()
}

fn references(kinds: &BTreeMap<u64, NumberKind>, attachments: &mut Vec<Json>) -> Result<Vec<Json>> {
    let count = kinds.last_key_value().map_or(0, |last| last.0.saturating_add(1));
    if count > MOST_ATTACHMENTS {
        return Err(format!("no GPU has {count} attachments"));
    }
    let unused = || json!({"attachment": vk::ATTACHMENT_UNUSED});
    Ok((0..count)
        .map(|at| kinds.get(&at).map_or_else(unused, |kind| reference(format_of(*kind), attachments)))
        .collect())
}

fn reference(format: Format, attachments: &mut Vec<Json>) -> Json {
    let layout = ImageLayout::GENERAL.as_raw();
    attachments.push(
        json!({"format": format.as_raw(), "samples": 1, "initialLayout": layout, "finalLayout": layout}),
    );
    json!({"attachment": attachments.len() - 1, "layout": layout})
}

/// Every GPU takes these, for vertices and for attachments.
fn format_of(kind: NumberKind) -> Format {
    match kind {
        NumberKind::Unsigned => Format::R32G32B32A32_UINT,
        NumberKind::Signed => Format::R32G32B32A32_SINT,
        NumberKind::Float => Format::R32G32B32A32_SFLOAT,
    }
}
