//! A derivative needs its whole quad. Where neighbours have gone another way, their values are stale or missing.

use super::Analysis;
use crate::flow::{Action, Varies};
use crate::rules::{Findings, rules};

rules! {
    DIVERGENT is Warning: ["SPVGUARD-divergent-derivative"],
        "A derivative or an implicit level of detail is taken under a branch, or after a kill, that can differ between neighbouring pixels. Only with SPVGUARD_HAZARDS=all.",
        "sample before the branch, pass gradients or a level, or demote in place of the kill";
}

pub(super) fn check(analysis: &Analysis, findings: &mut Findings) {
    let branches = analysis.flow.branches_that(Varies::IN_QUAD, &analysis.varies);
    for event in analysis.events() {
        // What is the same in a whole quad has the derivative 0 on any path.
        if let (Action::Derives(value), Some(branch)) = (event.action, branches[event.block as usize])
            && analysis.varies[value as usize].has(Varies::IN_QUAD)
        {
            let finding = findings
                .add(&DIVERGENT, "a derivative is taken where neighbouring pixels may have gone another way");
            finding.label(analysis.instruction(event.instruction), "this needs the whole quad");
            analysis.show_branch(finding, branch, Varies::IN_QUAD);
        }
    }
}
