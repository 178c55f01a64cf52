//! A loop that never ends once it has gone round. A compiler may drop it, or the GPU hangs.

use super::Analysis;
use crate::flow::{BlockId, TooLarge, Varies};
use crate::rules::{Findings, rules};

rules! {
    ENDLESS is Warning: ["SPVGUARD-endless-loop"],
        "A loop has no way out, or nothing in it can change the conditions of its exits. A compiler may drop it, or the GPU hangs.",
        "make the loop change what its condition reads; SPVGUARD_SANITIZE=loops shows whether it happens, and SPVGUARD_REWRITE=bound-loops ends it";
}

pub(super) fn check(analysis: &Analysis, findings: &mut Findings) -> Result<(), TooLarge> {
    let flow = &analysis.flow;
    let exits = flow.loop_exits();
    for &header in &flow.loops.headers {
        let exits = exits.get(&header).map_or(&[][..], Vec::as_slice);
        if !flow.are_invariant(header, exits)? || may_be_set_aside(analysis, header, exits) {
            continue;
        }
        let choice = |block: &BlockId| flow.graph.block(*block).choice.as_ref();
        let start = analysis.instruction(flow.graph.block(header).label);
        if exits.is_empty() {
            let finding = findings.add(&ENDLESS, "a loop has no way out");
            let inside = flow.dominators.order.iter().filter(|it| flow.loops.contains(header, **it));
            let mut fixed = inside.filter_map(choice).filter(|it| flow.folded.value(it.selector).is_some());
            fixed.next().inspect(|it| {
                _ = finding.label(analysis.instruction(it.instruction), "this always goes one way")
            });
            finding.label(start, "the loop starts here");
        } else {
            let finding = findings.add(&ENDLESS, "a loop that goes round once never ends");
            for exit in exits.iter().filter_map(choice) {
                finding.label(
                    analysis.instruction(exit.instruction),
                    "nothing in the loop changes this condition",
                );
            }
            finding.label(start, "the loop starts here");
        }
    }
    Ok(())
}

/// Whether a specialization may end the loop or skip it. Control dependence cannot tell, since it needs a way to the end.
fn may_be_set_aside(analysis: &Analysis, header: BlockId, exits: &[BlockId]) -> bool {
    let flow = &analysis.flow;
    let is_set = |block: BlockId| {
        flow.graph.selector(block).is_some_and(|it| analysis.varies[it as usize].has(Varies::WITH_SETTING))
    };
    let mut above = std::iter::successors(Some(header), |it| flow.dominators.parents[*it as usize]);
    above.any(is_set) || exits.iter().any(|it| is_set(*it) || analysis.is_doubtful[*it as usize])
}
