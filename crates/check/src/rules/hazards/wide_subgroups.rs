//! Code that takes a subgroup for 32 invocations, on a GPU whose subgroups can have more.

use foldhash::HashSet;
use spirv::{BuiltIn, Op};

use super::Analysis;
use super::subgroup_sizes::SubgroupSizes;
use crate::flow::{Action, Flow, Kind, NodeId, Port, Varies};
use crate::rules::{Findings, rules};

rules! {
    ONLY_32 is Warning: ["SPVGUARD-assumed-subgroup-size"],
        "Code has room for 32 invocations of a subgroup, as in the first word of a ballot, and the GPU's subgroups can be larger. Only with SPVGUARD_HAZARDS=all.",
        "use all words of the mask, as subgroupBallotBitCount does, or give the stage a required subgroup size of 32";
}

const ASSUMED: u64 = 32;

pub(super) fn check(analysis: &Analysis, sizes: &SubgroupSizes, findings: &mut Findings) {
    let analysis = sizes.analyses.last().unwrap_or(analysis);
    let (flow, graph) = (&analysis.flow, &analysis.flow.graph);
    // A subgroup has no more invocations than its workgroup.
    let in_workgroup =
        if analysis.kind.has_workgroups() { analysis.program.invocations() } else { Some(u64::MAX) };
    let Some(largest) = sizes.largest.filter(|it| Some(*it).min(in_workgroup) > Some(ASSUMED)) else {
        return;
    };
    let gpu = findings.gpu();
    let mut report = |instruction: u32, what: &str| {
        let message = format!("{what}; a subgroup has up to {largest} invocations on {gpu}");
        findings.add(&ONLY_32, message).at(analysis.instruction(instruction));
    };
    let is_live = |id: NodeId| flow.is_live[id as usize];
    let is_lane = |id| {
        matches!(
            graph.node(flow.source_of(id)).kind,
            Kind::Input(Port::BuiltIn(BuiltIn::SubgroupLocalInvocationId, _))
        )
    };
    let masked = masked_by_constants(flow);
    let takes_first_word_only = |words: &[NodeId]| {
        words.split_first().is_some_and(|(first, others)| {
            !others.iter().any(|it| is_live(*it)) && !masked.contains(&flow.source_of(*first))
        })
    };
    // A branch may let only the first invocations through.
    let guards = flow.branches_that(Varies::IN_SUBGROUP, &analysis.varies);
    for event in analysis.events() {
        match event.action {
            Action::Ballots(words) if takes_first_word_only(graph.list(words)) => {
                report(event.instruction, "only the first word of a ballot is used")
            }
            Action::Indexes(index, Some(ASSUMED))
                if is_lane(index) && guards[event.block as usize].is_none() =>
            {
                report(event.instruction, "an array of 32 is indexed by SubgroupLocalInvocationId")
            }
            _ => {}
        }
    }
    for (id, node) in flow.nodes().filter(|it| is_live(it.0) && !analysis.is_doubtful[it.1.block as usize]) {
        if let (Kind::Scalar(Op::ShiftLeftLogical | Op::ShiftRightLogical), &[_, count]) =
            (node.kind, graph.inputs(id))
            && u64::from(node.width) == ASSUMED
            && is_lane(count)
            && guards[node.block as usize].is_none()
        {
            report(node.instruction, "a number of 32 bits is shifted by SubgroupLocalInvocationId");
        }
    }
}

/// Code that masks a ballot with a constant asks about those invocations only, whatever others there are.
fn masked_by_constants(flow: &Flow) -> HashSet<NodeId> {
    let masks =
        flow.nodes().filter(|it| it.1.kind == Kind::Scalar(Op::BitwiseAnd)).map(|it| flow.graph.inputs(it.0));
    let constant = masks.filter(|inputs| inputs.iter().any(|it| flow.folded.value(*it).is_some()));
    constant.flatten().map(|it| flow.source_of(*it)).collect()
}
