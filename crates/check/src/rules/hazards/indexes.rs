//! A loop's counter or an invocation's id that leads past the end of an array.

use std::collections::BTreeMap;

use spirv::Scalar;

use super::Analysis;
use super::ranges::INDEX;
use super::subgroup_sizes::SubgroupSizes;
use crate::flow::{Action, Kind, NodeId, Plan, Port, TooLarge, Value};
use crate::rules::Findings;

/// A counter that takes longer to pass its array's end is not followed there.
const MOST_TURNS: u32 = 4100;

/// The first time that an index is outside.
pub(super) struct Overrun {
    index: NodeId,
    value: u64,
    length: u64,
    /// Where invocations differ in it.
    lane: Option<usize>,
    turn: Option<u32>,
}

/// By the instruction that takes the index.
pub(super) type Overruns = BTreeMap<u32, Overrun>;

pub(super) fn find(analysis: &Analysis) -> Result<Overruns, TooLarge> {
    let (flow, mut found, mut asked) = (&analysis.flow, Overruns::new(), Vec::new());
    let countable = std::cell::LazyCell::new(|| flow.countable());
    let events = analysis.events_by_block(|event| match event.action {
        // A length of 1 is an old way to declare an array of any length.
        Action::Indexes(index, Some(2..)) if countable[index as usize] => {
            asked.push(index);
            true
        }
        _ => false,
    });
    if events.is_empty() {
        return Ok(found);
    }
    let (workgroup, is_watched) = (analysis.program.workgroup_to_run(), &|block| events.contains_key(&block));
    flow.run(
        Plan { workgroup, asked: Some(asked), is_watched, most_turns: MOST_TURNS },
        &mut |run, visit| {
            for event in &events[&visit.block] {
                let Action::Indexes(index, Some(length)) = event.action else { continue };
                let is_each = matches!(run.value(index), Value::Each(_));
                let lanes = visit.certain.iter().take(if is_each { usize::MAX } else { 1 });
                let mut values = lanes.filter_map(|lane| Some((lane, run.value(index).of(lane)?)));
                run.spend(if is_each { run.invocations() / 8 } else { 1 })?;
                if let Some((lane, value)) = values.find(|it| it.1 >= length) {
                    let overrun =
                        Overrun { index, value, length, lane: is_each.then_some(lane), turn: run.turn() };
                    found.entry(event.instruction).or_insert(overrun);
                }
            }
            Ok(())
        },
    )?;
    Ok(found)
}

/// Reports what is outside with every size of subgroup that the GPU may choose, beyond what is `known` for any size.
pub(super) fn check_with_sizes(
    sizes: &SubgroupSizes,
    known: &Overruns,
    findings: &mut Findings,
) -> Result<(), TooLarge> {
    let Some((largest, others)) = sizes.analyses.split_last() else { return Ok(()) };
    let mut found = find(largest)?;
    found.retain(|at, _| !known.contains_key(at));
    for other in others {
        if !found.is_empty() {
            let own = find(other)?;
            found.retain(|at, _| own.contains_key(at));
        }
    }
    found.iter().for_each(|(at, it)| report(largest, *at, it, findings));
    Ok(())
}

/// `analysis` is the one in which it was found.
pub(super) fn report(analysis: &Analysis, instruction: u32, overrun: &Overrun, findings: &mut Findings) {
    let (flow, &Overrun { index, value, length, lane, turn }) = (&analysis.flow, overrun);
    let message = [
        Some(outside(analysis, index, value, length)),
        lane.map(|it| format!(" in invocation {it}")),
        turn.map(|it| format!(" in turn {it} of its loop")),
    ];
    let finding = findings.add(&INDEX, String::from_iter(message.into_iter().flatten()));
    finding.at(analysis.instruction(instruction));
    let source = |is_source: &dyn Fn(NodeId) -> bool| {
        let way = analysis.trace(index, |it| flow.folded.value(it).is_none(), is_source)?;
        Some(flow.graph.node(way[0]))
    };
    if let Some(id) = source(&|it| matches!(flow.graph.node(it).kind, Kind::Input(Port::BuiltIn(..)))) {
        finding.label(analysis.instruction(id.instruction), "it comes from this id");
    }
    let is_counter =
        |it| flow.graph.node(it).kind == Kind::Phi && flow.loops.is_header(flow.graph.node(it).block);
    let exits = source(&is_counter).and_then(|counter| flow.loop_exits().remove(&counter.block));
    if let Some(exit) = exits.and_then(|it| flow.graph.block(it[0]).choice.as_ref()) {
        finding.label(analysis.instruction(exit.instruction), "this lets the counter go that far");
    }
}

pub(super) fn outside(analysis: &Analysis, index: NodeId, value: u64, length: u64) -> String {
    let width = Some(analysis.flow.graph.node(index).width).filter(|it| *it > 1).unwrap_or(32);
    let value = Scalar::new(value, width.into()).map_or(0, Scalar::signed);
    format!("the index {value} is outside 0 to {}", length.saturating_sub(1))
}
