//! The size of a workgroup, against the device's limits.

use spvguard_calls::Stage;
use spvguard_calls::device::{Feature, Property};
use spvguard_calls::text::Count;

use super::limits_of_checking::UNKNOWN_VALUE;
use super::{EntryView, Findings, Fix, ModuleView, Rule, rules};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Instruction, Op, Scalar};

rules! {
    LOCAL_SIZE_ID: ["RuntimeSpirv-LocalSizeId-06434"],
        "LocalSizeId is used without the maintenance4 feature, which even Vulkan 1.3 leaves off by default.",
        Fix::Enable("enable maintenance4, or compile for Vulkan 1.2");
    COMPUTE_X: ["RuntimeSpirv-x-06429"], "A compute workgroup is too wide.", "shrink x and dispatch more groups";
    COMPUTE_Y: ["RuntimeSpirv-y-06430"], "A compute workgroup is too high.", "shrink y and dispatch more groups";
    COMPUTE_Z: ["RuntimeSpirv-z-06431"], "A compute workgroup is too deep.", "move work from z to x or y";
    COMPUTE_TOTAL: ["RuntimeSpirv-x-06432"],
        "A compute workgroup has too many invocations.", "shrink the workgroup and dispatch more groups";
    TASK_X: ["RuntimeSpirv-TaskEXT-07291"], "A task workgroup is too wide.", "shrink x and draw more groups";
    TASK_Y: ["RuntimeSpirv-TaskEXT-07292"], "A task workgroup is too high.", "shrink y and draw more groups";
    TASK_Z: ["RuntimeSpirv-TaskEXT-07293"], "A task workgroup is too deep.", "shrink z and draw more groups";
    TASK_TOTAL: ["RuntimeSpirv-TaskEXT-07294"],
        "A task workgroup has too many invocations.", "shrink the workgroup and draw more groups";
    MESH_X: ["RuntimeSpirv-MeshEXT-07295"], "A mesh workgroup is too wide.", "shrink x and loop over the vertices";
    MESH_Y: ["RuntimeSpirv-MeshEXT-07296"], "A mesh workgroup is too high.", "shrink y and loop over the vertices";
    MESH_Z: ["RuntimeSpirv-MeshEXT-07297"], "A mesh workgroup is too deep.", "shrink z and loop over the vertices";
    MESH_TOTAL: ["RuntimeSpirv-MeshEXT-07298"],
        "A mesh workgroup has too many invocations.", "shrink the workgroup and loop over the vertices";
    NV_MESH: ["SPVGUARD-nv-mesh-workgroup-size"],
        "A task or mesh workgroup of VK_NV_mesh_shader is too large. The specification has limits for this, but no id.",
        "shrink the workgroup and loop over the vertices";
}

struct Limits {
    model: ExecutionModel,
    axes: (Property, [Rule; 3]),
    total: (Property, Rule),
}

const LIMITS: [Limits; 5] = [
    Limits {
        model: ExecutionModel::GLCompute,
        axes: (Property::maxComputeWorkGroupSize, [COMPUTE_X, COMPUTE_Y, COMPUTE_Z]),
        total: (Property::maxComputeWorkGroupInvocations, COMPUTE_TOTAL),
    },
    Limits {
        model: ExecutionModel::TaskEXT,
        axes: (Property::maxTaskWorkGroupSize, [TASK_X, TASK_Y, TASK_Z]),
        total: (Property::maxTaskWorkGroupInvocations, TASK_TOTAL),
    },
    Limits {
        model: ExecutionModel::MeshEXT,
        axes: (Property::maxMeshWorkGroupSize, [MESH_X, MESH_Y, MESH_Z]),
        total: (Property::maxMeshWorkGroupInvocations, MESH_TOTAL),
    },
    Limits {
        model: ExecutionModel::TaskNV,
        axes: (Property::maxTaskWorkGroupSizeNV, [NV_MESH; 3]),
        total: (Property::maxTaskWorkGroupInvocationsNV, NV_MESH),
    },
    Limits {
        model: ExecutionModel::MeshNV,
        axes: (Property::maxMeshWorkGroupSizeNV, [NV_MESH; 3]),
        total: (Property::maxMeshWorkGroupInvocationsNV, NV_MESH),
    },
];

pub(super) struct WorkgroupSize<'a> {
    pub axes: [Option<u64>; 3],
    pub declaration: Instruction<'a>,
}

impl WorkgroupSize<'_> {
    /// An unknown axis counts as 1.
    pub fn least_invocations(&self) -> u64 {
        self.axes.iter().flatten().fold(1, |product, axis| product.saturating_mul(*axis))
    }
}

impl std::fmt::Display for WorkgroupSize<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.axes.map(|axis| axis.map_or("?".into(), |it| it.to_string())).join(" x "))
    }
}

impl<'a> EntryView<'a, '_> {
    /// A constant decorated as the WorkgroupSize built-in wins over the execution modes.
    pub(super) fn workgroup_size(&self) -> Option<WorkgroupSize<'a>> {
        let (module, constants, entry) = (self.module, &self.constants, &self.entry);
        let sized = |declaration, axis: &dyn Fn(usize) -> Option<u64>| WorkgroupSize {
            axes: [0, 1, 2].map(axis),
            declaration,
        };
        let mut decorated =
            module.all(Op::Decorate).chain(module.all(Op::GroupDecorate)).flat_map(|it| it.ids());
        let built_in = decorated.find(|id| {
            module.decoration(*id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
                && module.definition(*id).is_some_and(|it| it.op != Op::DecorationGroup)
        });
        if let Some(id) = built_in {
            let components = constants.components(id);
            return Some(sized(module.definition(id)?, &|axis| components.get(axis)?.map(Scalar::unsigned)));
        }
        if let Some(mode) = module.mode(entry, ExecutionMode::LocalSizeId) {
            return Some(sized(mode.declaration, &|axis| constants.unsigned(*mode.operands.get(axis)?)));
        }
        let mode = module.mode(entry, ExecutionMode::LocalSize)?;
        Some(sized(mode.declaration, &|axis| mode.operands.get(axis).map(|size| u64::from(*size))))
    }
}

/// From Vulkan 1.3 on, the validator accepts LocalSizeId whatever the feature says.
pub(super) fn check_module(view: &ModuleView, findings: &mut Findings) {
    if !view.device.has(Feature::maintenance4) {
        for mode in view.module.modes().filter(|it| it.mode == ExecutionMode::LocalSizeId) {
            findings.lacks(&LOCAL_SIZE_ID, "LocalSizeId", Feature::maintenance4).at(mode.declaration);
        }
    }
}

pub(super) fn check(view: &EntryView, _: &Stage, findings: &mut Findings) {
    let gpu = findings.gpu();
    let Some(limits) = LIMITS.iter().find(|limits| limits.model == view.entry.model) else { return };
    let Some(size) = view.workgroup_size() else { return };
    let kind = view.kind;
    if size.axes.contains(&None) {
        findings
            .add(&UNKNOWN_VALUE, format!("the workgroup size {size} could not be evaluated"))
            .at(size.declaration);
    }

    let (property, rules) = &limits.axes;
    for (axis, (name, rule)) in ["x", "y", "z"].iter().zip(rules).enumerate() {
        if let (Some(wanted), Some(limit)) = (size.axes[axis], view.device.axis_limit(*property, axis))
            && wanted > limit
        {
            findings
                .add(
                    rule,
                    format!("{kind} workgroup is {} in {name}; {gpu} allows {}", Count(wanted), Count(limit)),
                )
                .label(size.declaration, format!("{size}, over {property}[{axis}]"));
        }
    }

    let (property, rule) = &limits.total;
    let wanted = size.least_invocations();
    if let Some(limit) = view.device.limit(*property).filter(|limit| wanted > *limit) {
        findings
            .add(
                rule,
                format!("{kind} workgroup has {} invocations; {gpu} allows {}", Count(wanted), Count(limit)),
            )
            .label(size.declaration, format!("{size}, over {property}"));
    }
}
