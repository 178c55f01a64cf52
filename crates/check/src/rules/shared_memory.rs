//! Shared memory and task payloads, against the device's limits.

use spvguard_calls::Stage;
use spvguard_calls::device::Property;
use spvguard_calls::text::Count;

use super::limits_of_checking::UNKNOWN_VALUE;
use super::{EntryView, Findings, Rule, rules};
use crate::Severity;
use spirv::{Bounds, ExecutionModel as Model, StorageClass, Variable};

rules! {
    COMPUTE: ["RuntimeSpirv-Workgroup-06530"],
        "A compute shader needs more shared memory than the GPU has.",
        "size the arrays from maxComputeSharedMemorySize, or move some to a storage buffer";
    TASK: ["RuntimeSpirv-maxTaskSharedMemorySize-08759"],
        "A task shader needs more shared memory than the GPU has.",
        "size the arrays from maxTaskSharedMemorySize, or move some to a storage buffer";
    TASK_PAYLOAD: ["RuntimeSpirv-maxTaskPayloadSize-08758"],
        "A task shader's payload is too large.",
        "pass indices in the payload, and let the mesh shader load the data";
    TASK_BOTH: ["RuntimeSpirv-maxTaskPayloadAndSharedMemorySize-08760"],
        "A task shader's payload and shared memory are too large together.",
        "shrink the payload or the shared arrays";
    MESH: ["RuntimeSpirv-maxMeshSharedMemorySize-08754"],
        "A mesh shader needs more shared memory than the GPU has.",
        "size the arrays from maxMeshSharedMemorySize, or use smaller meshlets";
    MESH_BOTH: ["RuntimeSpirv-maxMeshPayloadAndSharedMemorySize-08755"],
        "A mesh shader's payload and shared memory are too large together.",
        "shrink the payload or the shared arrays";
    NV_MESH: ["SPVGUARD-nv-mesh-memory"],
        "The shared memory of a VK_NV_mesh_shader stage is by itself more than the stage may use in all.",
        "shrink the shared arrays, or use smaller meshlets";
}

const SHARED: StorageClass = StorageClass::Workgroup;
pub(super) const PAYLOAD: StorageClass = StorageClass::TaskPayloadWorkgroupEXT;

const BUDGETS: [(Model, &[StorageClass], Property, Rule); 8] = [
    (Model::GLCompute, &[SHARED], Property::maxComputeSharedMemorySize, COMPUTE),
    (Model::TaskEXT, &[SHARED], Property::maxTaskSharedMemorySize, TASK),
    (Model::TaskEXT, &[PAYLOAD], Property::maxTaskPayloadSize, TASK_PAYLOAD),
    (Model::TaskEXT, &[PAYLOAD, SHARED], Property::maxTaskPayloadAndSharedMemorySize, TASK_BOTH),
    (Model::MeshEXT, &[SHARED], Property::maxMeshSharedMemorySize, MESH),
    (Model::MeshEXT, &[PAYLOAD, SHARED], Property::maxMeshPayloadAndSharedMemorySize, MESH_BOTH),
    (Model::TaskNV, &[SHARED], Property::maxTaskTotalMemorySize, NV_MESH),
    (Model::MeshNV, &[SHARED], Property::maxMeshTotalMemorySize, NV_MESH),
];

pub(super) fn check(view: &EntryView, _: &Stage, findings: &mut Findings) {
    let gpu = findings.gpu();
    if [SHARED, PAYLOAD].iter().all(|class| view.usage.variables_in(*class).next().is_none()) {
        return;
    }
    let footprints = view.footprints();
    let size_of = |variable: &Variable| footprints.bounds(variable.holds?);
    for variable in [SHARED, PAYLOAD].into_iter().flat_map(|class| view.usage.variables_in(class)) {
        if size_of(&variable).is_none() {
            findings
                .add(&UNKNOWN_VALUE, "the size of shared memory could not be evaluated")
                .at(variable.declaration);
        }
    }

    for (_, classes, property, rule) in BUDGETS.iter().filter(|budget| budget.0 == view.entry.model) {
        let wanted = classes.iter().fold(Bounds::default(), |sum, class| sum + total(view, *class));
        let Some(limit) = view.device.limit(*property).filter(|limit| wanted.most > *limit) else { continue };

        let what = match classes {
            [SHARED] => "shared memory",
            [PAYLOAD] => "payload",
            _ => "payload and shared memory",
        };
        let is_certain = wanted.least > limit;
        let padded = if is_certain {
            String::new()
        } else {
            format!(", and up to {} with padding", Count(wanted.most))
        };
        let (kind, least, limit) = (view.kind, Count(wanted.least), Count(limit));
        let finding = findings
            .add(rule, format!("{kind} shader needs {least} bytes of {what}{padded}; {gpu} has {limit}"));
        if !is_certain {
            finding.severity = Severity::Warning;
        }

        let variables = classes.iter().flat_map(|class| view.usage.variables_in(*class));
        let mut sized: Vec<_> =
            variables.filter_map(|it| Some((size_of(&it)?, it.holds?, it.declaration))).collect();
        sized.sort_by_key(|(size, ..)| std::cmp::Reverse(size.most));
        for (size, holds, declaration) in sized {
            let padded = if size.most > size.least {
                format!(" ({} with padding)", Count(size.most))
            } else {
                String::new()
            };
            let described = view.module.describe_type(holds, &view.constants);
            finding.label(declaration, format!("{described}, {} bytes{padded}", Count(size.least)));
        }
    }
}

pub(super) fn total(view: &EntryView, class: StorageClass) -> Bounds {
    view.footprints()
        .total(&view.usage.variables_in(class).filter_map(|variable| variable.holds).collect::<Vec<_>>())
}
