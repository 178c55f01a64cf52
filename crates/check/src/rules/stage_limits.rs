//! Limits on a stage's inputs, outputs and execution modes.

use spvguard_calls::device::Property::{self, *};
use spvguard_calls::{Stage, StageKind};

use super::{EntryView, Findings, Fix, Rule, rules};
use crate::Severity;
use spirv::{
    BuiltIn, BuiltInUse, ExecutionMode as Mode, ExecutionModel as Model, Instruction, Interface, Op,
};

const SHORTEN: Fix = Fix::Change("declare only as many as the shader uses");

rules! {
    LOCATIONS: ["RuntimeSpirv-Location-06272"],
        "An input or output reaches past the last location that the GPU has. It is a warning where only built-ins make it too many.",
        "number the locations without gaps, and pack small values together";
    CLIP: ["VkPipelineShaderStageCreateInfo-maxClipDistances-00708", "VkShaderCreateInfoEXT-pCode-08448"], "There are too many clip distances.", SHORTEN;
    CULL: ["VkPipelineShaderStageCreateInfo-maxCullDistances-00709", "VkShaderCreateInfoEXT-pCode-08449"], "There are too many cull distances.", SHORTEN;
    CLIP_AND_CULL: ["VkPipelineShaderStageCreateInfo-maxCombinedClipAndCullDistances-00710", "VkShaderCreateInfoEXT-pCode-08450"],
        "There are too many clip and cull distances together.", SHORTEN;
    SAMPLE_MASK: ["VkPipelineShaderStageCreateInfo-maxSampleMaskWords-00711", "VkShaderCreateInfoEXT-pCode-08451"],
        "The sample mask has too many words.", "declare it with one word";
    PATCH_SIZE: ["VkPipelineShaderStageCreateInfo-stage-00713", "VkShaderCreateInfoEXT-pCode-08453"],
        "A patch has no vertices, or too many.", "keep it from 1 to maxTessellationPatchSize";
    GEOMETRY_VERTICES: ["VkPipelineShaderStageCreateInfo-stage-00714", "VkShaderCreateInfoEXT-pCode-08454"],
        "A geometry shader declares no output vertices, or too many.", "keep max_vertices from 1 to maxGeometryOutputVertices";
    GEOMETRY_INVOCATIONS: ["VkPipelineShaderStageCreateInfo-stage-00715", "VkShaderCreateInfoEXT-pCode-08455"],
        "A geometry shader declares no invocations, or too many.", "keep invocations from 1 to maxGeometryShaderInvocations";
    MESH_VERTICES: ["RuntimeSpirv-MeshEXT-07115"], "A mesh shader declares too many vertices.", "use smaller meshlets";
    MESH_PRIMITIVES: ["RuntimeSpirv-MeshEXT-07116"], "A mesh shader declares too many primitives.", "use smaller meshlets";
    NV_MESH_VERTICES: ["RuntimeSpirv-MeshNV-07113"], "An NV mesh shader declares too many vertices.", "use smaller meshlets";
    NV_MESH_PRIMITIVES: ["RuntimeSpirv-MeshNV-07114"], "An NV mesh shader declares too many primitives.", "use smaller meshlets";
}

/// A limit, and how many of its units make a location.
type Budget = Option<(Property, u64)>;

/// For inputs, then for outputs.
const LOCATION_LIMITS: [(Model, [Budget; 2]); 6] = [
    (Model::Vertex, [Some((maxVertexInputAttributes, 1)), Some((maxVertexOutputComponents, 4))]),
    (
        Model::TessellationControl,
        [
            Some((maxTessellationControlPerVertexInputComponents, 4)),
            Some((maxTessellationControlPerVertexOutputComponents, 4)),
        ],
    ),
    (
        Model::TessellationEvaluation,
        [
            Some((maxTessellationEvaluationInputComponents, 4)),
            Some((maxTessellationEvaluationOutputComponents, 4)),
        ],
    ),
    (Model::Geometry, [Some((maxGeometryInputComponents, 4)), Some((maxGeometryOutputComponents, 4))]),
    (Model::Fragment, [Some((maxFragmentInputComponents, 4)), Some((maxFragmentOutputAttachments, 1))]),
    (Model::MeshEXT, [None, Some((maxMeshOutputComponents, 4))]),
];

type CountLimit = (Model, Mode, Property, Rule);

const STAGE_COUNTS: [CountLimit; 4] = [
    (Model::TessellationControl, Mode::OutputVertices, maxTessellationPatchSize, PATCH_SIZE),
    (Model::TessellationEvaluation, Mode::OutputVertices, maxTessellationPatchSize, PATCH_SIZE),
    (Model::Geometry, Mode::OutputVertices, maxGeometryOutputVertices, GEOMETRY_VERTICES),
    (Model::Geometry, Mode::Invocations, maxGeometryShaderInvocations, GEOMETRY_INVOCATIONS),
];

const MESH_COUNTS: [CountLimit; 4] = [
    (Model::MeshEXT, Mode::OutputVertices, maxMeshOutputVertices, MESH_VERTICES),
    (Model::MeshEXT, Mode::OutputPrimitivesEXT, maxMeshOutputPrimitives, MESH_PRIMITIVES),
    (Model::MeshNV, Mode::OutputVertices, maxMeshOutputVerticesNV, NV_MESH_VERTICES),
    (Model::MeshNV, Mode::OutputPrimitivesEXT, maxMeshOutputPrimitivesNV, NV_MESH_PRIMITIVES),
];

const ARRAYS: [(&[BuiltIn], &str, Property, Rule); 4] = [
    (&[BuiltIn::ClipDistance], "the number of clip distances", maxClipDistances, CLIP),
    (&[BuiltIn::CullDistance], "the number of cull distances", maxCullDistances, CULL),
    (
        &[BuiltIn::ClipDistance, BuiltIn::CullDistance],
        "the number of clip and cull distances",
        maxCombinedClipAndCullDistances,
        CLIP_AND_CULL,
    ),
    (&[BuiltIn::SampleMask], "the length of the sample mask", maxSampleMaskWords, SAMPLE_MASK),
];

/// The rules of a stage's create info, which say nothing of an entry point that no stage uses.
pub(super) fn check_stage(view: &EntryView, _: &Stage, findings: &mut Findings) {
    // What a cut-off module lacks may only be missing.
    if !view.module.is_whole() {
        return;
    }
    check_counts(view, &STAGE_COUNTS, findings);
    for interface in [&view.inputs, &view.outputs] {
        for (built_ins, what, property, rule) in &ARRAYS {
            let arrays: Option<Vec<_>> =
                built_ins.iter().map(|it| view.built_in_length(interface, *it)).collect();
            if let Some(arrays) = arrays {
                let total = arrays.iter().fold(0, |sum: u64, it| sum.saturating_add(it.0));
                findings.over_limit(rule, what, total, view.device.limit(*property), arrays[0].1);
            }
        }
    }
}

fn check_counts(view: &EntryView, limits: &[CountLimit], findings: &mut Findings) {
    let model = view.entry.model;
    for (_, mode, property, rule) in limits.iter().filter(|row| row.0 == model) {
        match view.count_in(*mode) {
            Some((0, declaration)) if view.kind != StageKind::MESH => {
                _ = findings.add(rule, format!("{mode} is 0")).at(declaration)
            }
            Some((count, declaration)) => {
                findings.over_limit(rule, &mode.to_string(), count, view.device.limit(*property), declaration)
            }
            // Without Invocations, SPIR-V runs the shader once.
            None if (model, *mode) == (Model::Geometry, Mode::OutputVertices) => {
                findings.add(rule, "the geometry shader has no OutputVertices").at(view.entry.declaration);
            }
            None => {}
        }
    }
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let gpu = findings.gpu();
    check_counts(view, &MESH_COUNTS, findings);
    let (model, kind) = (view.entry.model, view.kind);
    let budgets = LOCATION_LIMITS.iter().find(|row| row.0 == model).map_or([None; 2], |row| row.1);
    for ((interface, side), budget) in
        [(&view.inputs, "inputs"), (&view.outputs, "outputs")].into_iter().zip(budgets)
    {
        if let Some((property, locations)) =
            budget.and_then(|(property, unit)| Some((property, view.device.limit(property)? / unit)))
        {
            for (variable, end) in interface.ends.iter().filter(|it| it.1 > locations) {
                let message =
                    format!("{kind} {side} go past the {locations} locations that {gpu} has ({property})");
                findings
                    .add(&LOCATIONS, message)
                    .label(variable.declaration, format!("reaches location {}", end - 1));
            }
        }
        if let (Model::Vertex | Model::Geometry, "outputs", Some((property, _))) = (model, side, budget) {
            check_room_for_built_ins(view, property, findings);
        }
    }
}

/// The specification counts built-ins against the limit, and does not say where they go.
fn check_room_for_built_ins(view: &EntryView, property: Property, findings: &mut Findings) -> Option<()> {
    let gpu = findings.gpu();
    let words = view.outputs.slots.iter().flat_map(|slot| slot.words().map(|word| (word, slot.variable)));
    let ((location, component), last) = words.max_by_key(|it| it.0)?;
    let own = location.saturating_mul(4).saturating_add(component + 1);
    let size = |it: &BuiltInUse| view.footprints().bounds(it.holds).map_or(0, |it| it.least / 4);
    let declared = view.outputs.built_ins.iter();
    let limit = view.device.limit(property).filter(|limit| own <= *limit)?;
    // Which of them are written takes a walk through the code, and most shaders have room for all.
    if declared.clone().map(size).fold(own, u64::saturating_add) <= limit {
        return None;
    }
    let written = declared.filter(|it| view.accesses().write(it.part).is_some());
    let built_in = written.map(size).fold(0, u64::saturating_add);
    if own.saturating_add(built_in) <= limit {
        return None;
    }
    let message = format!(
        "{} outputs take {own} components, and built-ins {built_in} more; {gpu} has {limit}",
        view.kind
    );
    findings
        .add(&LOCATIONS, message)
        .label(last.declaration, format!("reaches location {location}"))
        .severity = Severity::Warning;
    None
}

impl<'a> EntryView<'a, '_> {
    /// `None` for an unused member of a block: compilers declare the whole of `gl_PerVertex`.
    fn built_in_length(
        &self,
        interface: &Interface<'a>,
        built_in: BuiltIn,
    ) -> Option<(u64, Instruction<'a>)> {
        let array = interface
            .built_in(built_in)
            .filter(|it| it.part.member.is_none() || self.accesses().touches(it.part))?;
        Some((
            self.constants.unsigned(self.module.array_levels(array.holds).last()?.1?)?,
            array.variable.declaration,
        ))
    }
}

impl EntryView<'_, '_> {
    /// Adds a finding where it uses a kind of type that the GPU has only in the `stages`.
    pub(super) fn check_stage_has(
        &self,
        kind: Op,
        what: &str,
        stages: Property,
        rule: &Rule,
        findings: &mut Findings,
    ) {
        if let Some(first) =
            self.used_types(kind).first().filter(|_| self.device.excludes_stage(stages, self.kind))
        {
            findings
                .add(rule, format!("{} has no {what} in {} shaders", findings.gpu(), self.kind))
                .at(*first);
        }
    }
}
