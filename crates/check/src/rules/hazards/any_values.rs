//! Proves that no values of its specialization constants give an entry point a certain hazard, or a path without an output.

use spvguard_calls::{Device, Stage, StageKind};

use crate::flow::{Action, Flow, Kind, NodeId, Port, Possible, Span};
use crate::rules::{EntryView, ModuleView, stage_setup};
use spirv::{Module, Op};

/// For a valid module whose constants reach only computations and branches. Then it also leaves no input of the next stage unwritten.
pub fn is_safe_for_any_values(module: &Module, stage: &Stage) -> bool {
    let device = Device::default();
    let whole = ModuleView::new(module, &device, None);
    let view = stage_setup::entry_point(module, stage).map(|entry| EntryView::of_interface(&whole, entry));
    let flow = view.and_then(|view| Flow::of(view.program()).ok());
    flow.and_then(|flow| Some(uses_only_what_is_written(&flow, stage.kind)? && keeps_to_ranges(&flow)))
        .unwrap_or(false)
}

fn uses_only_what_is_written(flow: &Flow, kind: StageKind) -> Option<bool> {
    let (graph, may_be_undefined) = (&flow.graph, flow.may_be_undefined().ok()?);
    let is_written = |id: &NodeId| !may_be_undefined[*id as usize];
    let are_written = |nodes: Span| graph.list(nodes).iter().all(is_written);
    // What no path writes is the same for any values. Only the next stage could make something of it.
    let is_left_alone = |id: NodeId, port: Port| {
        graph.node(flow.source_of(id)).kind == Kind::UnwrittenOutput
            && (kind == StageKind::FRAGMENT || matches!(port, Port::BuiltIn(..)))
    };
    let events_are_safe = flow.events().all(|event| match event.action {
        Action::Writes(nodes) | Action::StoresOutput(nodes) => are_written(nodes),
        Action::HandsOn(nodes) => graph
            .list(nodes)
            .iter()
            .zip(&graph.outputs)
            .all(|(id, output)| is_written(id) || is_left_alone(*id, output.0)),
        Action::Indexes(index, _) => is_written(&index),
        Action::Accesses(..) => graph.nodes.iter().all(|it| it.kind != Kind::NonUniform),
        Action::Clusters(_) | Action::WorkgroupBarrier => false,
        Action::Uses(_) | Action::Derives(_) | Action::Discards => true,
    });
    // A geometry shader's paths to a vertex count too, and values may cut some off.
    Some(
        events_are_safe
            && kind != StageKind::GEOMETRY
            && graph.blocks.iter().flat_map(|it| &it.choice).all(|it| is_written(&it.selector)),
    )
}

fn keeps_to_ranges(flow: &Flow) -> bool {
    let possible = flow.possible_constants();
    // What is never a constant is never held against a range.
    let most = |id: NodeId| match possible[id as usize] {
        Possible::None => 0,
        Possible::Only(value) => value,
        Possible::Any => u64::MAX,
    };
    let operations_are_safe = flow.nodes().all(|(id, node)| {
        let width = u64::from(node.width);
        let is_positive = |id: NodeId| {
            possible[id as usize] != Possible::Only(0) && most(id) < 1 << width.saturating_sub(1)
        };
        match (node.kind, flow.graph.inputs(id)) {
            (
                Kind::Scalar(Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic),
                &[_, count],
            ) => most(count) < width,
            (
                Kind::Scalar(Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract),
                &[.., offset, count],
            ) => most(offset).saturating_add(most(count)) <= width,
            (Kind::Scalar(Op::UDiv | Op::UMod | Op::SDiv), &[_, divisor]) => is_positive(divisor),
            (Kind::Scalar(Op::SRem | Op::SMod), &[dividend, divisor]) => {
                is_positive(divisor) && (most(dividend) == 0 || is_positive(dividend))
            }
            _ => true,
        }
    });
    operations_are_safe
        && flow
            .events()
            .all(|it| !matches!(it.action, Action::Indexes(index, Some(length)) if most(index) >= length))
}
