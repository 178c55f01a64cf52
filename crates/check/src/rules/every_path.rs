//! Outputs that must be written on every path, once they are on one.
//!
//! A path through two branches may be impossible, since their conditions can depend on each other. So an error
//! needs a single `if` on a run-time value that leads past every write.

use spvguard_calls::device::Feature;
use spvguard_calls::{Stage, StageKind};

use super::{EntryView, Findings, Fix, Rule, rules};
use crate::flow::{Action, BlockId, Flow, Kind, NodeId, Port, RETURN, Varies};
use spirv::{BuiltIn, Op};

const WRITE_FIRST: Fix = Fix::Change("write a default at the start of the shader");

rules! {
    DEPTH: ["VkPipelineShaderStageCreateInfo-stage-06685", "VkShaderCreateInfoEXT-pCode-08459"],
        "A fragment shader writes FragDepth on one path, and neither writes it nor discards on another.", "write FragCoord.z to it at the start of the shader";
    STENCIL: ["VkPipelineShaderStageCreateInfo-stage-06686"],
        "A fragment shader writes the stencil reference on one path, and neither writes it nor discards on another.", WRITE_FIRST;
    POINT_SIZE: ["RuntimeSpirv-maintenance5-09190"], "With maintenance5, a shader writes PointSize on one path and not on another.", WRITE_FIRST;
    EMITTED_SIZE: ["RuntimeSpirv-maintenance5-10934"],
        "With maintenance5, a geometry shader writes PointSize for one vertex and not for another.", "write it before each vertex, since emitting one leaves every output undefined";
}

pub(super) fn check(view: &EntryView, _: &Stage, findings: &mut Findings) {
    let size = view.device.has(Feature::maintenance5).then_some(BuiltIn::PointSize);
    match view.kind {
        StageKind::FRAGMENT => {
            check_output(view, BuiltIn::FragDepth, &DEPTH, findings);
            check_output(view, BuiltIn::FragStencilRefEXT, &STENCIL, findings);
        }
        StageKind::VERTEX | StageKind::TESSELLATION_EVALUATION => {
            _ = size.map(|it| check_output(view, it, &POINT_SIZE, findings))
        }
        StageKind::GEOMETRY => _ = size.map(|it| check_output(view, it, &EMITTED_SIZE, findings)),
        _ => {}
    }
}

fn check_output(view: &EntryView, built_in: BuiltIn, rule: &Rule, findings: &mut Findings) -> Option<()> {
    let (write, is_geometry) = (view.write_of(built_in)?, view.kind == StageKind::GEOMETRY);
    let first_block = view.module.function(view.entry.function).iter().filter(|it| it.op == Op::Label).nth(1);
    let is_written_at_once = view.module.function_around(write.index) == Some(view.entry.function)
        && first_block.is_none_or(|it| write.index < it.index);
    if is_written_at_once && !is_geometry || view.all(Op::EmitStreamVertex).next().is_some() {
        return None;
    }
    let flow = Flow::of(view.program()).ok()?;
    let port = flow.graph.outputs.iter().position(|it| it.0 == Port::BuiltIn(built_in, 0))?;
    // A geometry shader's outputs count where it emits a vertex, and not where it returns.
    let handed_on = flow.events().filter(|it| (it.block != RETURN) == is_geometry).filter_map(|event| {
        match event.action {
            Action::HandsOn(outputs) => Some((event, *flow.graph.list(outputs).get(port)?)),
            _ => None,
        }
    });
    let handed_on: Vec<_> = handed_on.collect();
    let unwritten = |node| flow.graph.node(flow.source_of(node)).kind == Kind::UnwrittenOutput;
    let varies = flow.divergence(view.program(), |_| true).ok()?;
    let doubtful = flow.doubtful_blocks(&varies);
    // A path that discards, or that only helper invocations take, need not write it.
    let knows_helpers = view.inputs.built_in(BuiltIn::HelperInvocation).is_some()
        || view.all(Op::IsHelperInvocationEXT).next().is_some();
    if knows_helpers
        || flow.events().any(|it| matches!(it.action, Action::Discards))
        || handed_on.iter().all(|it| unwritten(it.1))
    {
        return None;
    }
    for (event, value) in handed_on.into_iter().filter(|it| !doubtful[it.0.block as usize]) {
        let (place, label) = match skipping_branch(&flow, flow.source_of(value), &varies) {
            Some(branch) => {
                (flow.graph.block(branch).choice.as_ref()?.instruction, "one side of this never writes it")
            }
            None if unwritten(value) => (event.instruction, "this vertex does not have it"),
            None => continue,
        };
        findings
            .add(rule, format!("{built_in} is written on some paths, and not on all"))
            .label(view.module.instructions[place as usize], label)
            .label(write, "it is written here");
    }
    None
}

/// For a phi: an `if` that every invocation comes to, and that has a side which leaves the output as it was.
fn skipping_branch(flow: &Flow, phi: NodeId, varies: &[Varies]) -> Option<BlockId> {
    let (node, graph) = (Some(flow.graph.node(phi)).filter(|it| it.kind == Kind::Phi)?, &flow.graph);
    let branch =
        flow.dominators.parents[node.block as usize].filter(|it| flow.control.controllers(*it).is_empty())?;
    let selector = graph.selector(branch)?;
    let is_plain_if = graph.node(selector).width == 1 && flow.dominators.latch(graph, node.block).is_none();
    let is_of_data = !varies[selector as usize].has(Varies::WITH_SETTING);
    let mut edges = graph
        .block(node.block)
        .predecessors
        .iter()
        .zip(graph.inputs(phi))
        .filter(|it| flow.folded.can_take(*it.0, node.block));
    let is_unwritten = |input: &NodeId| graph.node(*input).kind == Kind::UnwrittenOutput;
    let writes = edges.clone().any(|it| !is_unwritten(it.1));
    let skips = edges.any(|(from, input)| {
        let is_direct = *from == branch
            || graph.block(*from).choice.is_none() && flow.control.controllers(*from) == [branch];
        is_unwritten(input) && is_direct
    });
    (is_plain_if && is_of_data && writes && skips).then_some(branch)
}
