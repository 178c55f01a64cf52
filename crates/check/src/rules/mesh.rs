//! What task shaders launch and mesh shaders put out.

use spvguard_calls::device::{Feature, Property};
use spvguard_calls::{Route, StageKind};

use super::shared_memory::{self, PAYLOAD};
use super::{ENABLE_IT, EntryView, Findings, Fix, PipelineView, Rule, distinct, rules};
use spirv::{BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Model, Op, StorageClass};

const MORE_TASKS: Fix = Fix::Change("launch fewer mesh groups from each task, and draw more tasks");
const SMALLER: Fix = Fix::Change("use smaller meshlets, or fewer outputs");

rules! {
    GROUPS_X: ["RuntimeSpirv-TaskEXT-07299"], "A task launches too many mesh groups in x.", MORE_TASKS;
    GROUPS_Y: ["RuntimeSpirv-TaskEXT-07300"], "A task launches too many mesh groups in y.", MORE_TASKS;
    GROUPS_Z: ["RuntimeSpirv-TaskEXT-07301"], "A task launches too many mesh groups in z.", MORE_TASKS;
    GROUPS: ["RuntimeSpirv-TaskEXT-07302"], "A task launches too many mesh groups in all.", MORE_TASKS;
    VERTICES: ["RuntimeSpirv-MeshEXT-07332"], "A mesh shader sets more vertices than it declares.", "raise max_vertices";
    PRIMITIVES: ["RuntimeSpirv-MeshEXT-07333"], "A mesh shader sets more primitives than it declares.", "raise max_primitives";
    OUTPUT_MEMORY: ["RuntimeSpirv-maxMeshOutputMemorySize-08756"],
        "A mesh shader's outputs take more memory than the GPU has: 16 bytes for each location of each vertex and primitive.", SMALLER;
    PAYLOAD_AND_OUTPUT: ["RuntimeSpirv-maxMeshPayloadAndOutputMemorySize-08757"], "A mesh shader's payload and outputs are too large together.", SMALLER;
    POINT_SIZE: ["RuntimeSpirv-MeshEXT-09218"], "A mesh shader puts out points and never writes their size.", "write PointSize, or enable maintenance5";
    DERIVATIVES: ["RuntimeSpirv-meshAndTaskShaderDerivatives-10153"],
        "A task or mesh shader takes derivatives, on a GPU that cannot.", "sample with an explicit level or gradient";
    OUTPUT_READ: ["StandaloneSpirv-MeshEXT-07107"], "A mesh shader reads one of its outputs.", "keep the value in a local or shared variable, and only write the output";
    SHADING_RATE: ["PrimitiveShadingRateKHR-PrimitiveShadingRateKHR-12275"],
        "A mesh shader has a shading rate without primitiveFragmentShadingRateMeshShader.", ENABLE_IT;
    NO_PAYLOAD is Warning: ["RuntimeSpirv-MeshEXT-10883"],
        "A mesh shader uses a payload that no task shader passes. Later specifications make it an error only once it is really read.",
        "pass the payload to OpEmitMeshTasksEXT, or compile the mesh shader without it";
    MIXED: ["VkGraphicsPipelineCreateInfo-TaskNV-07063"], "Task and mesh shaders of the NV and EXT extensions are mixed.", "compile both for the same extension";
    DRAW_INDEX: ["VkGraphicsPipelineCreateInfo-pStages-09631", "vkCreateShadersEXT-pCreateInfos-09632"],
        "A mesh shader that may follow a task shader has DrawIndex.", "pass it in the payload";
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let gpu = findings.gpu();
    if ![StageKind::TASK, StageKind::MESH].contains(&view.kind) {
        return;
    }
    if let Some(mode) = view.any_mode(&[Mode::DerivativeGroupLinearKHR, Mode::DerivativeGroupQuadsKHR])
        && view.device.supports(Property::meshAndTaskShaderDerivatives) == Some(false)
    {
        findings
            .add(&DERIVATIVES, format!("{gpu} has no derivatives in {} shaders", view.kind))
            .at(mode.declaration);
    }
    for launch in view.all(Op::EmitMeshTasksEXT) {
        let counts = [0, 1, 2].map(|axis| view.constant_at(launch, axis).unwrap_or(0));
        for (axis, (name, rule)) in [("x", GROUPS_X), ("y", GROUPS_Y), ("z", GROUPS_Z)].iter().enumerate() {
            let limit = view.device.axis_limit(Property::maxMeshWorkGroupCount, axis);
            findings.over_limit(
                rule,
                &format!("the number of mesh groups in {name}"),
                counts[axis],
                limit,
                launch,
            );
        }
        let total = counts.into_iter().fold(1, u64::saturating_mul);
        let limit = view.device.limit(Property::maxMeshWorkGroupTotalCount);
        findings.over_limit(&GROUPS, "the number of mesh groups", total, limit, launch);
    }
    let puts_out = view.entry.model == Model::MeshNV
        || view.all(Op::SetMeshOutputsEXT).any(|it| view.constant_at(it, 1) != Some(0));
    if let Some(points) =
        view.mode(Mode::OutputPoints).filter(|_| puts_out && view.never_writes(BuiltIn::PointSize))
    {
        findings.needs(
            &POINT_SIZE,
            "putting out points with no PointSize",
            Feature::maintenance5,
            points.declaration,
        );
    }
    if view.entry.model == Model::MeshEXT {
        check_outputs(view, findings);
        check_output_reads(view, findings);
    }
}

fn check_output_reads(view: &EntryView, findings: &mut Findings) {
    let loads = view.all(Op::Load).map(|it| (it, it.word(2)));
    for (read, pointer) in loads.chain(view.all(Op::CopyMemory).map(|it| (it, it.word(1)))) {
        let pointer_type = pointer.and_then(|it| view.module.definition(view.module.type_of(it)?));
        if pointer_type
            .is_some_and(|it| it.op == Op::TypePointer && it.word(1) == Some(StorageClass::Output.0))
        {
            findings.add(&OUTPUT_READ, "the mesh shader reads an output").at(read);
        }
    }
}

fn check_outputs(view: &EntryView, findings: &mut Findings) {
    const COUNTS: [(Mode, Property, Rule); 2] = [
        (Mode::OutputVertices, Property::meshOutputPerVertexGranularity, VERTICES),
        (Mode::OutputPrimitivesEXT, Property::meshOutputPerPrimitiveGranularity, PRIMITIVES),
    ];
    let mut bytes = 0u64;
    for (operand, (mode, granularity, rule)) in COUNTS.iter().enumerate() {
        let Some((declared, declaration)) = view.count_in(*mode) else { continue };
        for call in view.all(Op::SetMeshOutputsEXT) {
            if let Some(count) = view.constant_at(call, operand).filter(|count| *count > declared) {
                findings
                    .add(rule, format!("the shader sets a count of {count}; {mode} is {declared}"))
                    .at(call)
                    .at(declaration);
            }
        }
        let rounded = declared
            .checked_next_multiple_of(view.device.limit(*granularity).unwrap_or(1))
            .unwrap_or(declared);
        bytes = bytes
            .saturating_add(rounded.saturating_mul(16 * locations(view, *mode == Mode::OutputPrimitivesEXT)));
    }
    let (entry, limit) = (view.entry.declaration, |property| view.device.limit(property));
    findings.over_limit(
        &OUTPUT_MEMORY,
        "the size of the outputs in bytes",
        bytes,
        limit(Property::maxMeshOutputMemorySize),
        entry,
    );
    if let payload @ 1.. = shared_memory::total(view, PAYLOAD).least {
        let what = "the size of the payload and the outputs in bytes";
        let limit = limit(Property::maxMeshPayloadAndOutputMemorySize);
        findings.over_limit(&PAYLOAD_AND_OUTPUT, what, bytes.saturating_add(payload), limit, entry);
    }
    if let Some(rate) = view.outputs.built_in(BuiltIn::PrimitiveShadingRateKHR) {
        let feature = Feature::primitiveFragmentShadingRateMeshShader;
        findings.needs(&SHADING_RATE, "a mesh shader's shading rate", feature, rate.variable.declaration);
    }
}

/// The least that any driver needs: built-ins count only where they are written, and for one view.
fn locations(view: &EntryView, per_primitive: bool) -> u64 {
    const INDICES: [BuiltIn; 3] = [
        BuiltIn::PrimitivePointIndicesEXT,
        BuiltIn::PrimitiveLineIndicesEXT,
        BuiltIn::PrimitiveTriangleIndicesEXT,
    ];
    let slots = view.outputs.slots.iter().filter(|slot| slot.is_per_primitive == per_primitive);
    let built_ins = view.outputs.built_ins.iter().filter(|it| {
        let is_per_primitive =
            view.module.is_part_decorated(&it.variable, it.part.member, Decoration::PerPrimitiveEXT);
        is_per_primitive == per_primitive
            && !INDICES.contains(&it.built_in)
            && view.accesses().write(it.part).is_some()
    });
    distinct(slots.flat_map(|slot| slot.words()).map(|word| word.0)) + built_ins.count() as u64
}

pub(super) fn check_pipeline(view: &PipelineView, findings: &mut Findings) {
    if view.kind != StageKind::MESH {
        return;
    }
    let (has_task, is_object) = (view.context.has(StageKind::TASK), findings.route == Route::ShaderObject);
    let may_follow_task = if is_object { !view.context.flags.has_no_task } else { has_task };
    if let Some(index) = view.inputs.built_in(BuiltIn::DrawIndex).filter(|_| may_follow_task) {
        findings
            .add(&DRAW_INDEX, "the mesh shader has DrawIndex, which only its task shader gets")
            .at(index.variable.declaration);
    }
    let is_nv = |it: &EntryView| [Model::TaskNV, Model::MeshNV].contains(&it.entry.model);
    if let Some(task) = view.previous.as_ref().filter(|task| !is_object && is_nv(task) != is_nv(view)) {
        findings
            .add(&MIXED, format!("a {} shader follows a {} shader", view.entry.model, task.entry.model))
            .at(view.entry.declaration);
    }
    let passes_none =
        |task: &EntryView| task.all(Op::EmitMeshTasksEXT).all(|launch| launch.word(3).is_none());
    if let Some(payload) = view.usage.variables_in(PAYLOAD).find(|it| view.accesses().uses(it.id))
        && view.previous.as_ref().map_or(!may_follow_task, passes_none)
    {
        findings
            .add(&NO_PAYLOAD, "the mesh shader uses a payload that no task shader passes")
            .at(payload.declaration);
    }
}
