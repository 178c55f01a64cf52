//! Proves that no values of its specialization constants give an entry point a hazard.
//!
//! It takes a proof for every hazard that the catalogue has. One without a row here is never ruled out, so a new
//! hazard is searched for in each variant until it gets one.

use spirv::{BuiltIn, Module, Op};
use spvguard_calls::{Device, Hazards as Level, Stage, StageKind};

use super::{
    Analysis, barriers, derivatives, loops, non_uniform, outputs, races, ranges, some_paths, unwritten,
    wide_subgroups,
};
use crate::flow::{Action, Flow, Kind, NodeId, Port, Possible, RETURN, Span, Varies};
use crate::rules::{EntryView, ModuleView, Rule, catalogue, stage_setup};

/// An entry point whose specialization constants may have any values.
struct Case<'a> {
    analysis: &'a Analysis<'a>,
    flow: &'a Flow,
    kind: StageKind,
    level: Level,
}

type Proof = fn(&Case) -> bool;

const PROOFS: &[(&[Rule], Proof)] = &[
    (&[unwritten::VARIABLE, unwritten::INPUT], uses_only_what_is_written),
    (&[ranges::SHIFT, ranges::BIT_FIELD, ranges::INDEX, ranges::DIVISOR, ranges::REMAINDER], keeps_to_ranges),
    (&[outputs::UNWRITTEN], hands_on_the_same_gaps),
    (&[ranges::INDEX], |it| {
        let possible = it.flow.possible_constants();
        let countable = it.flow.countable_with(|node| possible[node as usize] != Possible::None);
        let indexes = it.flow.events().filter_map(|event| match event.action {
            Action::Indexes(index, Some(2..)) => Some(index),
            _ => None,
        });
        it.runs_the_same_for(indexes.filter(|index| countable[*index as usize]))
    }),
    (&[races::RACE], |it| {
        let graph = &it.flow.graph;
        let operands = graph.shared.iter().flat_map(|access| {
            access.indexes.iter().map(|it| it.0).chain(graph.list(access.stored).iter().copied())
        });
        it.runs_the_same_for(operands)
    }),
    (&[loops::ENDLESS], |it| it.flow.loops.headers.is_empty() || !it.is_steered()),
    (&[ranges::CLUSTER], |it| !it.has_event(|action| matches!(action, Action::Clusters(_)))),
    (&[barriers::MISSED], |it| !it.has_event(|action| matches!(action, Action::WorkgroupBarrier))),
    (&[non_uniform::LOST], |it| {
        !it.has_event(|action| matches!(action, Action::Accesses(..)))
            || it.flow.graph.nodes.iter().all(|it| it.kind != Kind::NonUniform)
    }),
    (
        &[
            barriers::DIVERGENT,
            derivatives::DIVERGENT,
            non_uniform::MISSING,
            some_paths::SKIPPED,
            wide_subgroups::ONLY_32,
        ],
        |it| it.level != Level::All,
    ),
];

/// For a valid module whose constants reach only computations and branches. Then it also leaves no input of the next stage unwritten.
pub fn is_safe_for_any_values(module: &Module, stage: &Stage, level: Level) -> bool {
    let device = Device::default();
    let whole = ModuleView::new(module, &device, None);
    let view = stage_setup::entry_point(module, stage).map(|entry| EntryView::of_interface(&whole, entry));
    let analysis = view.as_ref().and_then(|view| Analysis::of(view.program(), |_| true).ok());
    let case =
        analysis.as_ref().map(|analysis| Case { analysis, flow: &analysis.flow, kind: stage.kind, level });
    has_proofs_for(catalogue::hazards()) && case.is_some_and(|case| PROOFS.iter().all(|row| row.1(&case)))
}

fn has_proofs_for<'a>(mut hazards: impl Iterator<Item = &'a Rule>) -> bool {
    hazards.all(|hazard| PROOFS.iter().flat_map(|row| row.0).any(|it| it.ids == hazard.ids))
}

impl Case<'_> {
    fn is_set(&self, node: NodeId) -> bool {
        self.analysis.varies[node as usize].has(Varies::WITH_SETTING)
    }

    /// Whether the values can decide a branch.
    fn is_steered(&self) -> bool {
        self.flow.graph.blocks.iter().flat_map(|it| &it.choice).any(|it| self.is_set(it.selector))
    }

    /// Whether a run comes to these nodes in the same way, and finds the same in them. That is so where there are none.
    fn runs_the_same_for(&self, nodes: impl Iterator<Item = NodeId>) -> bool {
        let mut nodes = nodes.peekable();
        let has_size = !self.kind.has_workgroups() || self.analysis.program.invocations().is_some();
        nodes.peek().is_none() || has_size && !self.is_steered() && !nodes.any(|it| self.is_set(it))
    }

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
        | Action::Synchronizes
        | Action::Shares(_)
        | Action::Ballots(_)
        | Action::Uses(_)
        | Action::Derives(_)
        | Action::Discards => true,
    });
    // A geometry shader's paths to a vertex count too, and values may cut some off.
    events_are_safe
        && *kind != StageKind::GEOMETRY
        && graph.blocks.iter().flat_map(|it| &it.choice).all(|it| is_written(&it.selector))
}

/// Each output is written on all paths or on none, by the proof above. But values may keep a shader from returning.
fn hands_on_the_same_gaps(Case { analysis, flow, .. }: &Case) -> bool {
    let is_read = |port| match port {
        Port::BuiltIn(BuiltIn::PointSize, _) => false,
        Port::BuiltIn(built_in, _) => outputs::is_enabled(analysis.program.module, built_in),
        _ => true,
    };
    let is_gap = |id: NodeId| flow.graph.node(flow.source_of(id)).kind == Kind::UnwrittenOutput;
    let has_gap = |nodes| {
        flow.graph.list(nodes).iter().zip(&flow.graph.outputs).any(|it| is_gap(*it.0) && is_read(it.1.0))
    };
    !analysis.is_doubtful[RETURN as usize]
        || !flow.events().any(|it| matches!(it.action, Action::HandsOn(nodes) if has_gap(nodes)))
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
