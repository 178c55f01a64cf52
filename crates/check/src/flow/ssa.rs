//! Connects each load of an invocation's own variable to the stores that reach it, by Cytron's method.

use foldhash::HashMap;

use super::build::{Access, Variables};
use super::graph::*;
use super::{Budget, Dominators, TooLarge};

/// One scalar of a variable, or all of one whose parts are not followed.
struct Slot {
    initial: NodeId,
    stored_in: Vec<BlockId>,
    /// Some block loads it before it stores it. Only then can it need a phi.
    crosses_blocks: bool,
}

/// A load or a store of one slot.
struct SlotAccess {
    slot: usize,
    node: NodeId,
    is_store: bool,
}

pub fn connect(
    graph: &mut Graph,
    variables: &Variables,
    dominators: &Dominators,
    budget: &Budget,
) -> Result<(), TooLarge> {
    let (slots, accesses) = split(graph, variables);
    let phis = place_phis(graph, &slots, dominators, budget)?;

    let mut current: Vec<_> = slots.iter().map(|it| it.initial).collect();
    // Each store with the block that made it and the value that it hides, to be undone outside that block's subtree.
    let mut hidden: Vec<(BlockId, usize, NodeId)> = Vec::new();
    for &block in &dominators.preorder {
        while let Some(&(_, slot, value)) = hidden.last().filter(|it| !dominators.dominates(it.0, block)) {
            current[slot] = value;
            hidden.pop();
        }
        let own_phis = phis[block as usize].iter().map(|&(slot, node)| (slot, node, true));
        for (slot, node, is_store) in
            own_phis.chain(accesses[block as usize].iter().map(|it| (it.slot, it.node, it.is_store)))
        {
            if is_store {
                hidden.push((block, slot, std::mem::replace(&mut current[slot], node)));
            } else {
                let first_input = graph.node(node).inputs.start;
                graph.lists[first_input as usize] = current[slot];
            }
        }
        for successor in
            graph.block(block).successors.clone().into_iter().filter(|it| !phis[*it as usize].is_empty())
        {
            let place = graph.block(successor).predecessors.iter().position(|it| *it == block).unwrap_or(0);
            budget.spend(place / 8)?;
            for &(slot, phi) in &phis[successor as usize] {
                let first_input = graph.node(phi).inputs.start;
                graph.lists[first_input as usize + place] = current[slot];
            }
        }
    }
    Ok(())
}

/// Gives the slots, and each block's accesses to them.
fn split(graph: &mut Graph, variables: &Variables) -> (Vec<Slot>, Vec<Vec<SlotAccess>>) {
    let (mut slots, mut places) = (Vec::<Slot>::new(), HashMap::default());
    let mut accesses: Vec<Vec<_>> = graph.blocks.iter().map(|_| Vec::new()).collect();
    let unknown = graph.add_node(Node {
        kind: Kind::Opaque,
        width: 0,
        block: ENTRY,
        instruction: 0,
        inputs: Span::default(),
    });
    for &Access { block, variable, start, nodes, is_store } in &variables.accesses {
        let tracked = &variables.all[variable as usize];
        let is_whole = tracked.is_whole || tracked.has_escaped;
        if is_whole && is_store {
            // Any later load may take it.
            graph.events.push(Event {
                action: Action::Uses(nodes),
                block,
                instruction: 0,
                results: Span::default(),
            });
        }
        for (offset, at) in (0..).zip(nodes.range()) {
            let initial = if tracked.has_escaped { unknown } else { tracked.initial };
            let slot = *places
                .entry((variable, if is_whole { 0 } else { start.saturating_add(offset) }))
                .or_insert_with(|| {
                    slots.push(Slot { initial, stored_in: Vec::new(), crosses_blocks: false });
                    slots.len() - 1
                });
            let (node, is_stored_here) = (graph.lists[at], slots[slot].stored_in.last() == Some(&block));
            if !is_store {
                slots[slot].crosses_blocks |= !is_stored_here;
                graph.nodes[node as usize].kind = if is_whole { Kind::Element } else { Kind::Copy };
            } else if !is_stored_here {
                slots[slot].stored_in.push(block);
            }
            accesses[block as usize].push(SlotAccess {
                slot,
                node: if is_whole && is_store { unknown } else { node },
                is_store,
            });
        }
    }
    (slots, accesses)
}

/// For each block, its new phis with their slots.
fn place_phis(
    graph: &mut Graph,
    slots: &[Slot],
    dominators: &Dominators,
    budget: &Budget,
) -> Result<Vec<Vec<(usize, NodeId)>>, TooLarge> {
    let frontiers = frontiers(graph, dominators, budget)?;
    let mut phis = vec![Vec::<(usize, NodeId)>::new(); graph.blocks.len()];
    for (slot, Slot { stored_in, .. }) in slots.iter().enumerate().filter(|it| it.1.crosses_blocks) {
        let mut pending = stored_in.clone();
        while let Some(from) = pending.pop() {
            budget.spend(1 + frontiers[from as usize].len())?;
            for &block in frontiers[from as usize].iter().filter(|it| **it != END) {
                if phis[block as usize].last().is_none_or(|it| it.0 != slot) {
                    let count = graph.block(block).predecessors.len();
                    budget.spend(Budget::PER_NODE * (1 + count / 4))?;
                    phis[block as usize].push((slot, 0));
                    pending.push(block);
                }
            }
        }
    }
    // Later passes go block by block, and in a large graph they wait for memory unless the nodes lie in that order.
    for &block in &dominators.order {
        for (slot, phi) in &mut phis[block as usize] {
            let initial = slots[*slot].initial;
            let inputs = graph.add_list(std::iter::repeat_n(initial, graph.block(block).predecessors.len()));
            let instruction = graph.node(initial).instruction;
            *phi = graph.add_node(Node { kind: Kind::Phi, width: 0, block, instruction, inputs });
        }
    }
    Ok(phis)
}

/// For each block, the joins where its dominance ends.
fn frontiers(graph: &Graph, dominators: &Dominators, budget: &Budget) -> Result<Vec<Vec<BlockId>>, TooLarge> {
    let mut frontiers = vec![Vec::new(); graph.blocks.len()];
    for &join in dominators.order.iter().filter(|it| graph.block(**it).predecessors.len() > 1) {
        for &predecessor in
            graph.block(join).predecessors.iter().filter(|it| dominators.dominates(ENTRY, **it))
        {
            let above = std::iter::successors(Some(predecessor), |it| dominators.parents[*it as usize]);
            for block in above.take_while(|it| Some(*it) != dominators.parents[join as usize]) {
                if frontiers[block as usize].last() == Some(&join) {
                    break;
                }
                budget.spend(Budget::PER_NODE / 4)?;
                frontiers[block as usize].push(join);
            }
        }
    }
    Ok(frontiers)
}
