//! Proves that no values of its specialization constants give an entry point a hazard.
//!
//! It takes a proof for every hazard that the catalogue has. One without a row here is never ruled out, so a new
//! hazard is searched for in each variant until it gets one.

use spirv::{Module, Op};
use spvguard_calls::{Device, Hazards as Level, Stage, StageKind};

use super::{barriers, derivatives, non_uniform, ranges, unwritten};
use crate::flow::{Action, Flow, Kind, NodeId, Port, Possible, Span};
use crate::rules::{EntryView, ModuleView, Rule, catalogue, stage_setup};

/// An entry point whose specialization constants may have any values.
struct Case {
    flow: Flow,
    kind: StageKind,
    level: Level,
}

type Proof = fn(&Case) -> bool;

const PROOFS: &[(&[Rule], Proof)] = &[
    (&[unwritten::VARIABLE, unwritten::INPUT], uses_only_what_is_written),
    (&[ranges::SHIFT, ranges::BIT_FIELD, ranges::INDEX, ranges::DIVISOR, ranges::REMAINDER], keeps_to_ranges),
    (&[ranges::CLUSTER], |it| !it.has_event(|action| matches!(action, Action::Clusters(_)))),
    (&[barriers::MISSED], |it| !it.has_event(|action| matches!(action, Action::WorkgroupBarrier))),
    (&[non_uniform::LOST], |it| {
        !it.has_event(|action| matches!(action, Action::Accesses(..)))
            || it.flow.graph.nodes.iter().all(|it| it.kind != Kind::NonUniform)
    }),
    (&[barriers::DIVERGENT, derivatives::DIVERGENT, non_uniform::MISSING], |it| it.level != Level::All),
];

/// For a valid module whose constants reach only computations and branches. Then it also leaves no input of the next stage unwritten.
pub fn is_safe_for_any_values(module: &Module, stage: &Stage, level: Level) -> bool {
    let device = Device::default();
    let whole = ModuleView::new(module, &device, None);
    let view = stage_setup::entry_point(module, stage).map(|entry| EntryView::of_interface(&whole, entry));
    let case = view.and_then(|view| Flow::of(view.program()).ok()).map(|flow| Case {
        flow,
        kind: stage.kind,
        level,
    });
    has_proofs_for(catalogue::hazards()) && case.is_some_and(|case| PROOFS.iter().all(|row| row.1(&case)))
}

fn has_proofs_for<'a>(mut hazards: impl Iterator<Item = &'a Rule>) -> bool {
    hazards.all(|hazard| PROOFS.iter().flat_map(|row| row.0).any(|it| it.ids == hazard.ids))
}

impl Case {
    fn has_event(&self, is_wanted: fn(&Action) -> bool) -> bool {
        self.flow.events().any(|it| is_wanted(&it.action))
    }
}

fn uses_only_what_is_written(Case { flow, kind, .. }: &Case) -> bool {
    let (graph, Ok(may_be_undefined)) = (&flow.graph, flow.may_be_undefined()) else { return false };
    let is_written = |id: &NodeId| !may_be_undefined[*id as usize];
    let are_written = |nodes: Span| graph.list(nodes).iter().all(is_written);
    // What no path writes is the same for any values. Only the next stage could make something of it.
    let is_left_alone = |id: NodeId, port: Port| {
        graph.node(flow.source_of(id)).kind == Kind::UnwrittenOutput
            && (*kind == StageKind::FRAGMENT || matches!(port, Port::BuiltIn(..)))
    };
    let events_are_safe = flow.events().all(|event| match event.action {
        Action::Writes(nodes) | Action::StoresOutput(nodes) => are_written(nodes),
        Action::HandsOn(nodes) => graph
            .list(nodes)
            .iter()
            .zip(&graph.outputs)
            .all(|(id, output)| is_written(id) || is_left_alone(*id, output.0)),
        Action::Indexes(index, _) => is_written(&index),
        Action::Accesses(..)
        | Action::Clusters(_)
        | Action::WorkgroupBarrier
        | Action::Uses(_)
        | Action::Derives(_)
        | Action::Discards => true,
    });
    // A geometry shader's paths to a vertex count too, and values may cut some off.
    events_are_safe
        && *kind != StageKind::GEOMETRY
        && graph.blocks.iter().flat_map(|it| &it.choice).all(|it| is_written(&it.selector))
}

fn keeps_to_ranges(Case { flow, .. }: &Case) -> bool {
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

#[test]
fn each_hazard_has_a_proof_and_one_without_ends_the_short_cut() {
    const NEW: Rule = Rule::new(&["SPVGUARD-new-hazard"], "", crate::rules::Fix::Change(""));
    assert!(catalogue::hazards().count() > 10 && has_proofs_for(catalogue::hazards()));
    assert!(!has_proofs_for(catalogue::hazards().chain([&NEW])));
}
