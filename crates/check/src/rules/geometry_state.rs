//! The stages before rasterization, against the pipeline's topology, viewports and views.

use spvguard_calls::device::{Feature, Property};
use spvguard_calls::{Route, StageKind};

use super::tessellation::SHAPES;
use super::{Findings, Fix, PipelineView, rules};
use spirv::{BuiltIn, ExecutionMode as Mode, Op};

const WRITE_THE_SIZE: Fix = Fix::Change("write PointSize, or enable maintenance5");
const ALLOW_THE_SIZE: Fix =
    Fix::Enable("enable shaderTessellationAndGeometryPointSize, or do not write PointSize");
const MATCH_THE_INPUT: Fix = Fix::Change("compile the geometry shader for the primitives that reach it");
const ONE_VIEWPORT: Fix = Fix::Change("use one viewport, or set the rate for the whole draw");

rules! {
    TOPOLOGY: ["VkGraphicsPipelineCreateInfo-pStages-00738"], "A geometry shader takes other primitives than the topology gives.", MATCH_THE_INPUT;
    TESSELLATED: ["VkGraphicsPipelineCreateInfo-pStages-00739"], "A geometry shader takes other primitives than tessellation gives.", MATCH_THE_INPUT;
    VERTEX_POINTS: ["VkGraphicsPipelineCreateInfo-topology-08773"], "Points are drawn, and the vertex shader never writes their size.", WRITE_THE_SIZE;
    TESSELLATED_POINTS: ["VkGraphicsPipelineCreateInfo-TessellationEvaluation-07723"], "Tessellation gives points, and never writes their size.", WRITE_THE_SIZE;
    GEOMETRY_POINTS: ["VkGraphicsPipelineCreateInfo-shaderTessellationAndGeometryPointSize-08776"], "A geometry shader emits points, and never writes their size.", WRITE_THE_SIZE;
    TESSELLATED_SIZE: ["VkGraphicsPipelineCreateInfo-TessellationEvaluation-07724"], "Tessellation writes a point size without the feature for it.", ALLOW_THE_SIZE;
    GEOMETRY_SIZE: ["VkGraphicsPipelineCreateInfo-Geometry-07726"], "A geometry shader writes a point size without the feature for it.", ALLOW_THE_SIZE;
    RATE_AND_VIEWPORTS: ["VkGraphicsPipelineCreateInfo-primitiveFragmentShadingRateWithMultipleViewports-04503"],
        "A primitive's shading rate is written with several viewports, on a GPU that cannot have both.", ONE_VIEWPORT;
    RATE_AND_INDEX: ["VkGraphicsPipelineCreateInfo-primitiveFragmentShadingRateWithMultipleViewports-04504"],
        "A primitive's shading rate and its viewport are both written, on a GPU that cannot have both.", ONE_VIEWPORT;
    RATE_AND_MASK: ["VkGraphicsPipelineCreateInfo-primitiveFragmentShadingRateWithMultipleViewports-04505"],
        "A primitive's shading rate is written with ViewportMaskNV, on a GPU that cannot have both.", ONE_VIEWPORT;
    RATE_AND_FORMAT: ["VkGraphicsPipelineCreateInfo-externalFormatResolve-09308"],
        "A primitive's shading rate is used while resolving to an external format.", "leave the rate out of this pass";
    RATE_AND_FORMAT_IN_PASS: ["VkGraphicsPipelineCreateInfo-externalFormatResolve-09317"],
        "A primitive's shading rate is used in a subpass that resolves to an external format.", "leave the rate out of this pass";
    LAYER_IN_PASS: ["VkGraphicsPipelineCreateInfo-renderPass-06050"],
        "A shader has Layer in a multiview subpass, where the view chooses it.", "leave Layer out of the multiview variant";
    LAYER: ["VkGraphicsPipelineCreateInfo-renderPass-06059"], "A shader has Layer in a multiview pass, where the view chooses it.", "leave Layer out of the multiview variant";
}

/// By `VkPrimitiveTopology`.
const TOPOLOGIES: [Mode; 10] = [
    Mode::InputPoints,
    Mode::InputLines,
    Mode::InputLines,
    Mode::Triangles,
    Mode::Triangles,
    Mode::Triangles,
    Mode::InputLinesAdjacency,
    Mode::InputLinesAdjacency,
    Mode::InputTrianglesAdjacency,
    Mode::InputTrianglesAdjacency,
];

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    if findings.route != Route::Graphics {
        return;
    }
    let (state, is_last) = (&view.context.state, view.context.last_before_rasterization() == Some(view.kind));
    if view.kind == StageKind::GEOMETRY {
        check_input_primitive(view, findings);
    }
    if is_last && !state.discards {
        check_point_size(view, findings);
    }
    let has_pass = state.has_render_pass == Some(true);
    let with_layer = if view.kind == StageKind::FRAGMENT { &view.inputs } else { &view.outputs };
    if let Some(layer) = with_layer
        .built_in(BuiltIn::Layer)
        .filter(|it| it.part.member.is_none() || view.accesses().touches(it.part))
        && state.view_mask != 0
    {
        findings
            .add(
                if has_pass { &LAYER_IN_PASS } else { &LAYER },
                format!("the {} stage has Layer, and viewMask is not 0", view.kind),
            )
            .at(layer.variable.declaration)
            .showing([format!("viewMask {:#b}", state.view_mask)]);
    }
    let Some(write) = view.write_of(BuiltIn::PrimitiveShadingRateKHR) else { return };
    let has_one_viewport =
        view.device.supports(Property::primitiveFragmentShadingRateWithMultipleViewports) == Some(false);
    for (is_broken, rule, with) in [
        (
            has_one_viewport && state.has_several_viewports,
            RATE_AND_VIEWPORTS,
            format!("several viewports on {}", findings.gpu()),
        ),
        (
            has_one_viewport && view.write_of(BuiltIn::ViewportIndex).is_some(),
            RATE_AND_INDEX,
            format!("ViewportIndex on {}", findings.gpu()),
        ),
        (
            has_one_viewport && view.write_of(BuiltIn::ViewportMaskNV).is_some(),
            RATE_AND_MASK,
            format!("ViewportMaskNV on {}", findings.gpu()),
        ),
        (
            is_last && state.has_external_format && view.device.has(Feature::externalFormatResolve),
            if has_pass { RATE_AND_FORMAT_IN_PASS } else { RATE_AND_FORMAT },
            "an external format".into(),
        ),
    ] {
        if is_broken {
            findings.add(&rule, format!("a primitive's shading rate does not go with {with}")).at(write);
        }
    }
}

fn check_input_primitive(view: &PipelineView, findings: &mut Findings) -> Option<()> {
    let (taken, state) = (view.any_mode(&TOPOLOGIES)?, &view.context.state);
    let (rule, given) = if view.context.has(StageKind::TESSELLATION_EVALUATION) {
        let evaluation = view.previous.as_ref()?;
        match (evaluation.mode(Mode::PointMode), evaluation.any_mode(SHAPES)?.mode) {
            (Some(_), _) => (&TESSELLATED, Mode::InputPoints),
            // The control stage may have the point mode.
            (None, _) if taken.mode == Mode::InputPoints => return None,
            (None, Mode::Isolines) => (&TESSELLATED, Mode::InputLines),
            (None, _) => (&TESSELLATED, Mode::Triangles),
        }
    } else {
        let given = *TOPOLOGIES.get(state.topology? as usize)?;
        let may_change = !view.device.topology_keeps_class() || class_of(given) == class_of(taken.mode);
        if state.is_topology_dynamic && may_change {
            return None;
        }
        (&TOPOLOGY, given)
    };
    if given != taken.mode {
        let finding =
            findings.add(rule, format!("the geometry shader takes {}, and gets {given}", taken.mode));
        match view.previous.as_ref().and_then(|it| it.any_mode(SHAPES)) {
            Some(shape) => finding.at(taken.declaration).against(shape.declaration),
            None => finding.at(taken.declaration).showing(state.shown_topology()),
        };
    }
    None
}

fn class_of(primitive: Mode) -> Mode {
    match primitive {
        Mode::InputLinesAdjacency => Mode::InputLines,
        Mode::InputTrianglesAdjacency => Mode::Triangles,
        other => other,
    }
}

fn check_point_size(view: &PipelineView, findings: &mut Findings) {
    let (device, state) = (view.device, &view.context.state);
    let keeps_class = !state.is_topology_dynamic || device.topology_keeps_class();
    let emits = || view.instructions().any(|it| matches!(it.op, Op::EmitVertex | Op::EmitStreamVertex));
    let (missing, forbidden) = match view.kind {
        StageKind::VERTEX if state.topology == Some(0) && keeps_class => (VERTEX_POINTS, None),
        StageKind::TESSELLATION_EVALUATION if view.mode(Mode::PointMode).is_some() => {
            (TESSELLATED_POINTS, Some(TESSELLATED_SIZE))
        }
        StageKind::GEOMETRY if view.mode(Mode::OutputPoints).is_some() && emits() => {
            (GEOMETRY_POINTS, Some(GEOMETRY_SIZE))
        }
        _ => return,
    };
    let (feature, kind) = (Feature::shaderTessellationAndGeometryPointSize, view.kind);
    match (forbidden.filter(|_| !device.has(feature)), view.write_of(BuiltIn::PointSize)) {
        (Some(rule), Some(write)) => {
            findings.needs(&rule, &format!("PointSize in a {kind} shader"), feature, write)
        }
        (None, None) if view.never_writes(BuiltIn::PointSize) => {
            let what = format!("drawing points with no PointSize from the {kind} shader");
            findings.needs(&missing, &what, Feature::maintenance5, view.entry.declaration);
        }
        _ => {}
    }
}
