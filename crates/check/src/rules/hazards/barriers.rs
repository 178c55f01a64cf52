//! A workgroup barrier that not every invocation reaches. Some GPUs go on without the others, and some hang.

use foldhash::HashSet;
use spvguard_calls::Hazards as Level;

use super::Analysis;
use crate::flow::{Action, BlockId, Event, Kind, Miss, NodeId, TooLarge, Varies, Workgroup};
use crate::rules::{Findings, Fix, rules};

const MOVE_IT: Fix = Fix::Change(
    "move the barrier out of the branch, and guard the work with a flag in place of a return; SPVGUARD_SANITIZE=uniformity confirms it",
);

rules! {
    MISSED is Warning: ["SPVGUARD-missed-barrier"], "Some invocations of a workgroup cannot reach a barrier that the others wait at.", MOVE_IT;
    DIVERGENT is Warning: ["SPVGUARD-divergent-barrier"],
        "A workgroup barrier is under a condition that can differ between invocations, depending on the data. Only with SPVGUARD_HAZARDS=all.", MOVE_IT;
}

pub(super) fn check(analysis: &Analysis, level: Level, findings: &mut Findings) -> Result<(), TooLarge> {
    let (flow, is_barrier) = (&analysis.flow, |it: &&Event| matches!(it.action, Action::WorkgroupBarrier));
    let size = analysis.program.workgroup_size.map(|it| it.unwrap_or(0));
    let count = size.iter().fold(1u64, |product, axis| product.saturating_mul(*axis));
    if !(2..=Workgroup::LARGEST).contains(&count) || !analysis.events().any(|it| is_barrier(&it)) {
        return Ok(());
    }
    let branches = flow.branches_that(Varies::IN_WORKGROUP, &analysis.varies);
    let mut suspects: Vec<_> =
        analysis.events().filter(is_barrier).filter(|it| branches[it.block as usize].is_some()).collect();
    if suspects.is_empty() {
        return Ok(());
    }

    let selectors = || {
        (0..).zip(&flow.graph.blocks).filter_map(|(id, block)| Some((id, block.choice.as_ref()?.selector)))
    };
    let differing: Vec<_> =
        selectors().filter(|it| analysis.varies[it.1 as usize].has(Varies::IN_WORKGROUP)).collect();
    let mut undecided = HashSet::default();
    for id in Workgroup::worth_running(flow, size, differing.iter().map(|it| it.1)) {
        let (mut group, mut left) = (Workgroup::run(flow, size, id)?, Vec::new());
        for barrier in suspects {
            match group
                .miss(barrier.block)
                .map_or_else(|| group.miss_in_loop(barrier.block), |it| Ok(Some(it)))?
            {
                Some(miss) => report(analysis, &group, barrier, miss, findings),
                None => left.push(barrier),
            }
        }
        for &(branch, selector) in differing.iter().filter(|_| level == Level::All) {
            if !group.has_decided(branch) && may_differ(analysis, &mut group, selector)? {
                undecided.insert(branch);
            }
        }
        suspects = left;
    }

    let branches = flow.control.governed_by(|branch: BlockId| undecided.contains(&branch));
    for (barrier, branch) in suspects.into_iter().filter_map(|it| Some((it, branches[it.block as usize]?))) {
        let finding = findings
            .add(&DIVERGENT, "a workgroup barrier is under a condition that can differ between invocations");
        finding.label(analysis.instruction(barrier.instruction), "all must come here");
        analysis.show_branch(finding, branch, Varies::IN_WORKGROUP);
    }
    Ok(())
}

fn report(
    analysis: &Analysis,
    group: &Workgroup,
    barrier: &Event,
    Miss { reaching, branch, round }: Miss,
    findings: &mut Findings,
) {
    let (count, [x, y, z]) = (group.count(), group.id);
    let which = if group.id == [0; 3] { "a workgroup".into() } else { format!("workgroup ({x}, {y}, {z})") };
    let when = round.map(|round| format!(" in round {round} of its loop")).unwrap_or_default();
    let finding = findings.add(
        &MISSED,
        format!("{} of the {count} invocations of {which} miss a barrier{when}", count - reaching),
    );
    finding.label(analysis.instruction(barrier.instruction), "the others wait here");
    branch.into_iter().for_each(|branch| analysis.show_branch(finding, branch, Varies::IN_WORKGROUP));
}

/// False where the ids only come in through values that all invocations agree on, such as a global id divided by the size.
fn may_differ(analysis: &Analysis, group: &mut Workgroup, selector: NodeId) -> Result<bool, TooLarge> {
    let (flow, mut seen, mut pending) = (&analysis.flow, HashSet::default(), vec![selector]);
    while let Some(id) = pending.pop() {
        if analysis.varies[id as usize].has(Varies::IN_WORKGROUP)
            && seen.insert(id)
            && !group.agrees_on(id)?
        {
            let node = flow.graph.node(id);
            match node.kind {
                Kind::Input(_) | Kind::Distinct => return Ok(true),
                Kind::Phi if flow.is_choice(id) => {
                    pending.extend(flow.inputs(id).chain(flow.deciders(node.block)))
                }
                _ => pending.extend(flow.inputs(id)),
            }
        }
    }
    Ok(false)
}
