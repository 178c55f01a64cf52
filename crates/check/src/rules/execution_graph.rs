//! Where the nodes of `VK_AMDX_shader_enqueue` may stand.

use spvguard_calls::{Route, StageKind};

use super::{EntryView, Findings, Fix, PipelineView, rules};
use spirv::{Capability, ExecutionModel, StorageClass};

const MOVE_IT: Fix = Fix::Change("keep nodes in compute and mesh shaders, in modules of their own");
const MAKE_A_LIBRARY: Fix = Fix::Change("create it as a library, and link that into an execution graph");

rules! {
    STAGE: ["RuntimeSpirv-ShaderEnqueueAMDX-09191"], "ShaderEnqueueAMDX is used outside compute and mesh shaders.", MOVE_IT;
    PAYLOAD: ["RuntimeSpirv-NodePayloadAMDX-09192"], "A node's payload is declared outside compute and mesh shaders.", MOVE_IT;
    LIBRARY: ["VkComputePipelineCreateInfo-flags-09178", "VkGraphicsPipelineCreateInfo-flags-10188"],
        "A pipeline has a node, and is no library.", MAKE_A_LIBRARY;
    GRAPH_FLAG: ["VkGraphicsPipelineCreateInfo-pStages-10189"], "A graphics pipeline has a node, and lacks the execution graph flag.", MAKE_A_LIBRARY;
}

fn may_be_a_node(view: &EntryView) -> bool {
    view.kind == StageKind::COMPUTE || view.entry.model == ExecutionModel::MeshEXT
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    for payload in view.usage.variables_in(StorageClass::NodePayloadAMDX).filter(|_| !may_be_a_node(view)) {
        findings
            .add(&PAYLOAD, format!("a {} shader has a node's payload", view.kind))
            .at(payload.declaration);
    }
}

pub(super) fn check_pipeline(view: &PipelineView, findings: &mut Findings) {
    let Some(declaration) = view.module.declaration(Capability::ShaderEnqueueAMDX) else { return };
    let (flags, route) = (view.context.flags, findings.route);
    let is_only_entry = view.module.entry_points().count() == 1;
    for (is_broken, rule, what) in [
        (!may_be_a_node(view) && is_only_entry, STAGE, "is no compute or mesh shader"),
        (
            !flags.is_library && [Route::Compute, Route::Graphics].contains(&route),
            LIBRARY,
            "its pipeline is no library",
        ),
        (
            !flags.is_execution_graph && route == Route::Graphics,
            GRAPH_FLAG,
            "its pipeline lacks the execution graph flag",
        ),
    ] {
        if is_broken {
            findings
                .add(&rule, format!("the {} stage has ShaderEnqueueAMDX, and {what}", view.kind))
                .at(declaration);
        }
    }
}
