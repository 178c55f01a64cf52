//! An output that a fixed stage reads, and that one way through the shader leaves unwritten.

use foldhash::HashSet;
use spirv::BuiltIn;
use spvguard_calls::StageKind;

use super::Analysis;
use super::unwritten::Unwritten;
use crate::flow::{Action, BlockId, END, Kind, NodeId, Port, Varies};
use crate::rules::{Findings, rules};

rules! {
    SKIPPED is Warning: ["SPVGUARD-output-on-some-paths"],
        "A color, a depth, a position, or a clip or cull distance is written on some paths, and another neither writes it nor discards. Only with SPVGUARD_HAZARDS=all.",
        "write a default at the start of the shader; SPVGUARD_REWRITE=zero-init shows whether it matters";
}

pub(super) fn check(analysis: &Analysis, unwritten: &Unwritten, findings: &mut Findings) {
    let (graph, mut reported) = (&analysis.flow.graph, HashSet::default());
    if analysis.program.inputs.built_in(BuiltIn::HelperInvocation).is_some() {
        return;
    }
    let discards = analysis.flow.events().filter(|it| matches!(it.action, Action::Discards));
    let discards = Vec::from_iter(discards.map(|it| it.block));
    let mut seen = HashSet::default();
    for (&last, &(port, declaration)) in
        unwritten.handed_on().into_iter().flat_map(|it| it.iter().zip(&graph.outputs))
    {
        let name = match port {
            Port::Location { location, component: 0, .. } if analysis.kind == StageKind::FRAGMENT => {
                format!("the output at location {location}")
            }
            Port::BuiltIn(
                built_in @ (BuiltIn::FragDepth
                | BuiltIn::Position
                | BuiltIn::ClipDistance
                | BuiltIn::CullDistance),
                _,
            ) => built_in.to_string(),
            _ => continue,
        };
        if !unwritten.is_undefined(last)
            && let Some(branch) = skipping_branch(analysis, unwritten, last, &discards, &mut seen)
            && let Some(choice) = &graph.block(branch).choice
            && reported.insert(name.clone())
        {
            findings
                .add(&SKIPPED, format!("{name} is written on some paths, and not on all"))
                .label(analysis.instruction(choice.instruction), "one way from here never writes it")
                .at(analysis.instruction(declaration));
        }
    }
}

/// Follows joins back through nested branches. Branches that follow one another may cover all cases between them,
/// and a loop may always run, so neither is evidence.
fn skipping_branch(
    analysis: &Analysis,
    unwritten: &Unwritten,
    last: NodeId,
    discards: &[BlockId],
    seen: &mut HashSet<NodeId>,
) -> Option<BlockId> {
    let (flow, graph, dominators) = (&analysis.flow, &analysis.flow.graph, &analysis.flow.dominators);
    // An HLSL compiler keeps an output in a variable, and stores that at the end.
    let origin = |node| {
        let source = flow.source_of(node);
        if let (Kind::Stored, &[value]) = (graph.node(source).kind, graph.inputs(source)) {
            flow.source_of(value)
        } else {
            source
        }
    };
    let mut pending = vec![origin(last)];
    while let Some(phi) = pending.pop() {
        let join = graph.node(phi).block;
        let is_join = graph.node(phi).kind == Kind::Phi && !flow.loops.is_header(join) && seen.insert(phi);
        let Some(fork) = dominators.parents[join as usize].filter(|_| is_join) else { continue };
        let may_discard = discards.iter().any(|it| {
            let is_kill_on_the_way = graph.block(*it).successors == [END] && !dominators.dominates(join, *it);
            dominators.dominates(fork, *it) && !is_kill_on_the_way
        });
        let is_set =
            flow.deciders(join).iter().any(|it| analysis.varies[*it as usize].has(Varies::WITH_SETTING));
        if may_discard || is_set || analysis.is_doubtful[join as usize] {
            continue;
        }
        let edges = graph.block(join).predecessors.iter().zip(graph.inputs(phi));
        for (&from, &input) in edges.filter(|it| flow.folded.can_take(*it.0, join)) {
            let branch = if graph.selector(from).is_some() {
                Some(&from)
            } else {
                flow.control.controllers(from).first()
            };
            if unwritten.is_moved(input) {
                let branch = *branch.unwrap_or(&fork);
                if flow.loops.depth(branch) <= flow.loops.depth(join) {
                    return Some(branch);
                }
            } else if !dominators.dominates(graph.node(origin(input)).block, fork) {
                pending.push(origin(input));
            }
        }
    }
    None
}
