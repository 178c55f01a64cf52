//! NVIDIA's cooperative matrices: the first kind, and what `VK_NV_cooperative_matrix2` adds to those of Khronos.

use spvguard_calls::device::{Feature, MatrixSupport, Property};
use spvguard_calls::text::Count;
use spvguard_calls::{Route, Stage, StageKind};

use super::cooperative::{SHAPES, component_of, component_type, has_scope, least_subgroup_size};
use super::{ENABLE_IT, EntryView, Findings, Fix, rules, shared_memory};
use spirv::{Instruction, NumberKind, Op, Scope, StorageClass};

const PICK_A_LISTED_ONE: Fix =
    Fix::Change("pick sizes and types from vkGetPhysicalDeviceCooperativeMatrixPropertiesNV");

rules! {
    STAGE: ["RuntimeSpirv-OpTypeCooperativeMatrixNV-06322"],
        "NV cooperative matrices are used in a stage where the GPU has none.", "move the work to a compute shader";
    TYPE: ["RuntimeSpirv-OpTypeCooperativeMatrixNV-06316"], "The GPU has no NV matrix of this size, type and scope.", PICK_A_LISTED_ONE;
    PRODUCT: ["RuntimeSpirv-OpTypeCooperativeMatrixMulAddNV-10059"], "The GPU cannot multiply and add these NV matrices.", PICK_A_LISTED_ONE;
    WORKGROUP_SCOPE: ["RuntimeSpirv-cooperativeMatrixWorkgroupScope-10164"],
        "A matrix has workgroup scope without cooperativeMatrixWorkgroupScope.", ENABLE_IT;
    DIMENSION: ["RuntimeSpirv-cooperativeMatrixFlexibleDimensionsMaxDimension-10167"],
        "A matrix has more rows or columns than the GPU allows.", "work on smaller tiles";
    SHARED_MEMORY: ["RuntimeSpirv-maxComputeSharedMemorySize-10168"],
        "A shader with workgroup matrices uses shared memory that the driver reserves for them.",
        "subtract cooperativeMatrixWorkgroupScopeReservedSharedMemory from the budget of the shared arrays";
    WORKGROUP_SIZE: ["VkPipelineShaderStageCreateInfo-module-10169"],
        "A shader with workgroup matrices has a workgroup that the GPU cannot spread them over.",
        "use a power of two of whole subgroups, up to cooperativeMatrixWorkgroupScopeMaxWorkgroupSize invocations";
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    view.check_stage_has(
        Op::TypeCooperativeMatrixNV,
        "NV cooperative matrices",
        Property::cooperativeMatrixSupportedStagesNV,
        &STAGE,
        findings,
    );
    check_listed(view, findings);
    // A GPU without the feature may give 0.
    let is_flexible = view.device.has(Feature::cooperativeMatrixFlexibleDimensions);
    let largest =
        view.device.limit(Property::cooperativeMatrixFlexibleDimensionsMaxDimension).filter(|_| is_flexible);
    for matrix in view.used_types(Op::TypeCooperativeMatrixKHR) {
        if has_scope(view, matrix, Scope::Workgroup) {
            findings.needs(
                &WORKGROUP_SCOPE,
                "a matrix with workgroup scope",
                Feature::cooperativeMatrixWorkgroupScope,
                matrix,
            );
        }
        for (at, what) in [(3, "a matrix's number of rows"), (4, "a matrix's number of columns")] {
            findings.over_limit(&DIMENSION, what, view.constant_at(matrix, at).unwrap_or(0), largest, matrix);
        }
    }
}

fn check_listed(view: &EntryView, findings: &mut Findings) {
    let (Some(supported), gpu) = (&view.device.extras.nv_matrices, findings.gpu()) else { return };
    // Its component type, scope, rows and columns.
    let read = |declaration: Instruction| {
        let (number, value) = (component_of(view, declaration)?, |at| view.constant_at(declaration, at));
        Some((component_type(number, number.kind == NumberKind::Signed), value(2)?, [value(3)?, value(4)?]))
    };
    let listed = |it: &MatrixSupport, at: usize| {
        (it.types[at], u64::from(it.scope), SHAPES[at].map(|index| u64::from(it.sizes[index])))
    };
    for declaration in view.used_types(Op::TypeCooperativeMatrixNV) {
        if let Some(own @ (.., [rows, columns])) = read(declaration)
            && !supported.iter().any(|it| (0..4).any(|at| listed(it, at) == own))
        {
            findings
                .add(&TYPE, format!("{gpu} has no {rows} x {columns} NV matrix of this type and scope"))
                .at(declaration);
        }
    }
    for product in view.all(Op::CooperativeMatrixMulAddNV) {
        let types = (2..5).map(|at| view.type_at(product, at)).chain([product.result_type()]);
        if let Some(own) = types.map(|id| read(view.module.definition(id?)?)).collect::<Option<Vec<_>>>()
            && !supported.iter().any(|it| (0..4).all(|at| listed(it, at) == own[at]))
        {
            findings
                .add(&PRODUCT, format!("{gpu} has no NV multiply-add with these sizes and types"))
                .at(product);
        }
    }
}

pub(super) fn check_stage(view: &EntryView, stage: &Stage, findings: &mut Findings) {
    let matrix = view
        .used_types(Op::TypeCooperativeMatrixKHR)
        .into_iter()
        .find(|it| has_scope(view, *it, Scope::Workgroup));
    // Without the feature, the limits that go with it mean nothing.
    let Some(matrix) = matrix.filter(|_| view.device.has(Feature::cooperativeMatrixWorkgroupScope)) else {
        return;
    };
    if view.kind == StageKind::COMPUTE {
        check_shared_memory(view, matrix, findings);
    }
    if findings.route != Route::ShaderObject {
        check_workgroup(view, stage, findings);
    }
}

fn check_shared_memory(view: &EntryView, matrix: Instruction, findings: &mut Findings) -> Option<()> {
    let limit = view.device.limit(Property::maxComputeSharedMemorySize)?;
    let reserved = view
        .device
        .limit(Property::cooperativeMatrixWorkgroupScopeReservedSharedMemory)
        .filter(|it| *it > 0)?;
    let wanted = Some(shared_memory::total(view, StorageClass::Workgroup).least)
        .filter(|it| *it > limit.saturating_sub(reserved))?;
    let [wanted, limit, reserved] = [wanted, limit, reserved].map(Count);
    let message = format!(
        "compute shader needs {wanted} bytes of shared memory; {} has {limit}, and keeps {reserved} for matrices",
        findings.gpu()
    );
    findings.add(&SHARED_MEMORY, message).at(matrix);
    None
}

fn check_workgroup(view: &EntryView, stage: &Stage, findings: &mut Findings) {
    let Some(workgroup) = view.workgroup_size() else { return };
    view.check_whole_subgroups(least_subgroup_size(view, stage), &WORKGROUP_SIZE, findings);
    let (total, limit) = (
        workgroup.least_invocations(),
        view.device.limit(Property::cooperativeMatrixWorkgroupScopeMaxWorkgroupSize),
    );
    findings.over_limit(
        &WORKGROUP_SIZE,
        "the number of invocations with workgroup matrices",
        total,
        limit,
        workgroup.declaration,
    );
    // Subgroup sizes are powers of two, so such a number of them is one too.
    if workgroup.axes.iter().all(Option::is_some) && !total.is_power_of_two() {
        let message = format!(
            "the workgroup has {} invocations, and workgroup matrices need a power of two",
            Count(total)
        );
        findings.add(&WORKGROUP_SIZE, message).at(workgroup.declaration);
    }
}
