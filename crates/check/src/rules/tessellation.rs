//! The modes that the two tessellation stages share between them.

use spvguard_calls::{Route, StageKind};

use super::{EntryView, Findings, Fix, PipelineView, Rule, rules};
use spirv::ExecutionMode as Mode;

const SAY_IT_ONCE: Fix = Fix::Change("state it in one stage, or the same in both");
const IN_EVALUATION: Fix = Fix::Change("state it in the evaluation shader's input layout");
const IN_CONTROL: Fix = Fix::Change("state it in the control shader's output layout");

rules! {
    NO_SHAPE: ["VkGraphicsPipelineCreateInfo-pStages-00732"], "Neither tessellation stage says triangles, quads or isolines.", IN_EVALUATION;
    NO_SIZE: ["VkGraphicsPipelineCreateInfo-pStages-00734"], "Neither tessellation stage gives the size of a patch.", IN_CONTROL;
    OBJECT_SHAPE: ["VkShaderCreateInfoEXT-codeType-08872"], "An evaluation shader object does not say triangles, quads or isolines.", IN_EVALUATION;
    OBJECT_SIZE: ["VkShaderCreateInfoEXT-codeType-12226"], "A control shader object does not give the size of a patch.", IN_CONTROL;
    NO_ORDER: ["vkCreateShadersEXT-pCreateInfos-12224"], "Neither linked tessellation shader gives a vertex order.", IN_EVALUATION;
    NO_SPACING: ["vkCreateShadersEXT-pCreateInfos-12225"], "Neither linked tessellation shader gives a spacing.", IN_EVALUATION;
    TWO_SHAPES: ["VkGraphicsPipelineCreateInfo-pStages-00733", "vkCreateShadersEXT-pCreateInfos-08867"], "The tessellation stages disagree on the shape.", SAY_IT_ONCE;
    TWO_SIZES: ["VkGraphicsPipelineCreateInfo-pStages-00735", "vkCreateShadersEXT-pCreateInfos-08871"], "The tessellation stages disagree on the size of a patch.", SAY_IT_ONCE;
    TWO_ORDERS: ["vkCreateShadersEXT-pCreateInfos-08868"], "Linked tessellation shaders disagree on the vertex order.", SAY_IT_ONCE;
    TWO_SPACINGS: ["vkCreateShadersEXT-pCreateInfos-08870"], "Linked tessellation shaders disagree on the spacing.", SAY_IT_ONCE;
}

pub(super) const SHAPES: &[Mode] = &[Mode::Triangles, Mode::Quads, Mode::Isolines];
const SIZE: &[Mode] = &[Mode::OutputVertices];
const ORDERS: &[Mode] = &[Mode::VertexOrderCw, Mode::VertexOrderCcw];
const SPACINGS: &[Mode] = &[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd];

/// What is chosen, its modes, the rule where neither stage chooses, and the one where they differ.
type Choice = (&'static str, &'static [Mode], Option<Rule>, Rule);
const IN_PIPELINES: &[Choice] =
    &[("shape", SHAPES, Some(NO_SHAPE), TWO_SHAPES), ("patch size", SIZE, Some(NO_SIZE), TWO_SIZES)];
const IN_OBJECTS: &[Choice] = &[
    ("shape", SHAPES, None, TWO_SHAPES),
    ("patch size", SIZE, None, TWO_SIZES),
    ("vertex order", ORDERS, Some(NO_ORDER), TWO_ORDERS),
    ("spacing", SPACINGS, Some(NO_SPACING), TWO_SPACINGS),
];
const IN_EACH_OBJECT: [(StageKind, &str, &[Mode], Rule); 2] = [
    (StageKind::TESSELLATION_CONTROL, "patch size", SIZE, OBJECT_SIZE),
    (StageKind::TESSELLATION_EVALUATION, "shape", SHAPES, OBJECT_SHAPE),
];

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    let (is_object, entry) = (findings.route == Route::ShaderObject, view.entry.declaration);
    for (kind, what, _, rule) in
        IN_EACH_OBJECT.iter().filter(|row| is_object && row.0 == view.kind && view.any_mode(row.2).is_none())
    {
        findings.add(rule, format!("the {kind} shader gives no {what}")).at(entry);
    }
    let is_pair = |it: &&EntryView| {
        (it.kind, view.kind) == (StageKind::TESSELLATION_CONTROL, StageKind::TESSELLATION_EVALUATION)
    };
    let Some(control) = view.previous.as_ref().filter(is_pair) else { return };
    for (what, modes, neither, differ) in if is_object { IN_OBJECTS } else { IN_PIPELINES } {
        let shown = |it: spirv::Mode| it.operands.first().map_or(it.mode.to_string(), u32::to_string);
        match (view.any_mode(modes), control.any_mode(modes), neither) {
            (None, None, Some(rule)) => {
                _ = findings.add(rule, format!("neither tessellation stage gives a {what}")).at(entry)
            }
            (Some(own), Some(other), _) if shown(own) != shown(other) => {
                findings
                    .add(
                        differ,
                        format!(
                            "the {what} is {} here, and {} in the control stage",
                            shown(own),
                            shown(other)
                        ),
                    )
                    .at(own.declaration);
            }
            _ => {}
        }
    }
}
