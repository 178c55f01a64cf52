//! Which findings a report shows where it has no room for all.

use std::collections::HashSet;

use spvguard_check::diagnostic::Diagnostic;

use crate::Summary;
use crate::groups::SMALLEST_FEW;

/// With the index of each one's group: the lead of every group, then the second of each, up to `most` of one.
/// The shaders that a run ended with count as leads.
pub fn by_importance<'d>(
    groups: &[Vec<&'d Diagnostic>],
    summary: &Summary,
    most: usize,
) -> Vec<(usize, &'d Diagnostic)> {
    const MOST_LAST: usize = 4 * SMALLEST_FEW;
    let last = HashSet::<_>::from_iter(summary.last_shaders().take(MOST_LAST));
    let mut ranked = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let of_last = group.iter().enumerate().filter(|it| it.1.shader.is_some_and(|it| last.contains(&it)));
        let of_last = Vec::from_iter(of_last.map(|it| it.0).take(MOST_LAST));
        let wanted = group.iter().enumerate().filter(|(rank, _)| *rank < most || of_last.contains(rank));
        ranked.extend(
            wanted.map(|(rank, it)| (if of_last.contains(&rank) { 0 } else { rank + 1 }, index, *it)),
        );
    }
    ranked.sort_by_key(|it| (it.0, it.1));
    ranked.into_iter().map(|it| (it.1, it.2)).collect()
}
