//! Which values have any effect.

use super::Folded;
use super::graph::*;

pub fn of(graph: &Graph, folded: &Folded) -> Vec<bool> {
    let choices =
        (0..).zip(&graph.blocks).filter(|it| folded.can_run(it.0)).filter_map(|it| it.1.choice.as_ref());
    let mut pending: Vec<_> = choices.map(|it| it.selector).collect();
    for event in graph.events.iter().filter(|it| folded.can_run(it.block) && it.results.length == 0) {
        match event.action {
            Action::Uses(nodes) | Action::Writes(nodes) | Action::HandsOn(nodes) => {
                pending.extend(graph.list(nodes))
            }
            Action::Indexes(node, _) | Action::Accesses(node, _) => pending.push(node),
            _ => {}
        }
    }
    let mut is_live = vec![false; graph.nodes.len()];
    while let Some(id) = pending.pop() {
        // A constant needs nothing, whatever it is computed from.
        if !std::mem::replace(&mut is_live[id as usize], true) && folded.value(id).is_none() {
            pending.extend(folded.inputs(graph, id));
        }
    }
    is_live
}

pub fn is_used(graph: &Graph, is_live: &[bool], event: &Event) -> bool {
    event.results.length == 0 || graph.list(event.results).iter().any(|it| is_live[*it as usize])
}
