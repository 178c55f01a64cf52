//! Two invocations at one place in shared memory, with no barrier between. It works while they share a subgroup.

use foldhash::{HashMap, HashSet};

use super::Analysis;
use crate::flow::{Action, Assumption, Event, Plan, Run, SharedAccess, TooLarge, Visit};
use crate::rules::{Findings, rules};

rules! {
    RACE is Warning: ["SPVGUARD-shared-race"],
        "The invocations' ids prove that one reads a place in shared memory that another writes, or that two write different values there, with no barrier between.",
        "put a workgroup barrier between the two accesses; SPVGUARD_SANITIZE=races confirms it";
}

/// A loop repeats its pattern of accesses, and a reduction over the largest workgroup has ten rounds.
const MOST_TURNS: u32 = 12;

/// One invocation's access to one scalar.
#[derive(Clone, Copy)]
struct Touch {
    lane: usize,
    instruction: u32,
    assumption: Assumption,
    /// How many scalars the whole access has.
    scalars: u64,
    is_store: bool,
    value: Option<u64>,
}

/// What happened to one scalar since the last barrier.
#[derive(Default)]
struct History {
    reader: Option<Touch>,
    writer: Option<Touch>,
    /// They may all write one value, and then it does not matter whose is read.
    has_several_writers: bool,
}

impl History {
    /// Gives the earlier access that this one races with.
    fn add(&mut self, new: Touch) -> Option<Touch> {
        let is_other = |old: &Touch| old.lane != new.lane;
        // A wide load may be for the sake of components that the store leaves alone.
        if !new.is_store {
            if self.writer.is_none() {
                self.reader = self.reader.filter(|it| it.lane > new.lane).or(Some(new));
            }
            return self
                .writer
                .filter(|it| is_other(it) && !self.has_several_writers && it.scalars >= new.scalars);
        }
        let writer = self.writer.replace(new).filter(is_other);
        self.has_several_writers |= writer.is_some();
        let differs = |old: &Touch| old.value.zip(new.value).is_some_and(|it| it.0 != it.1);
        writer.filter(differs).or(self.reader.filter(|it| is_other(it) && it.scalars <= new.scalars))
    }
}

struct Watch<'a, 'f> {
    analysis: &'a Analysis<'a>,
    /// By variable and scalar.
    histories: HashMap<(u32, u64), History>,
    /// A missing barrier makes many races, so each variable shows its first.
    reported: HashSet<u32>,
    findings: &'a mut Findings<'f>,
}

pub(super) fn check(analysis: &Analysis, findings: &mut Findings) -> Result<(), TooLarge> {
    let (flow, graph) = (&analysis.flow, &analysis.flow.graph);
    let workgroup = analysis.program.workgroup_to_run().filter(|it| *it != [1; 3]);
    if workgroup.is_none() || graph.shared.is_empty() {
        return Ok(());
    }
    let countable = flow.countable();
    let (mut asked, mut has_store) = (Vec::new(), false);
    let events =
        analysis.events_by_block(|event| match event.action {
            Action::Shares(at) => {
                let access = &graph.shared[at as usize];
                let indexes = access.indexes.iter().map(|it| it.0);
                let is_known =
                    indexes.clone().all(|it| countable[it as usize] || flow.folded.value(it).is_some());
                if is_known {
                    asked.extend(indexes.chain(
                        graph.list(access.stored).iter().copied().filter(|it| countable[*it as usize]),
                    ));
                    has_store |= access.stored.length > 0;
                }
                is_known
            }
            action => matches!(action, Action::WorkgroupBarrier | Action::Synchronizes),
        });
    if !has_store {
        return Ok(());
    }
    let mut watch = Watch { analysis, histories: HashMap::default(), reported: HashSet::default(), findings };
    let is_watched = &|block| events.contains_key(&block);
    flow.run(Plan { workgroup, asked: Some(asked), is_watched, most_turns: MOST_TURNS }, &mut |run, visit| {
        for event in &events[&visit.block] {
            match event.action {
                Action::Shares(at) => watch.access(run, visit, event, &graph.shared[at as usize])?,
                // A barrier counts even where it is only possible.
                _ => watch.histories.clear(),
            }
        }
        Ok(())
    })
}

impl Watch<'_, '_> {
    fn access(
        &mut self,
        run: &Run,
        visit: &Visit,
        event: &Event,
        access: &SharedAccess,
    ) -> Result<(), TooLarge> {
        let stored = self.analysis.flow.graph.list(access.stored);
        for lane in visit.certain.iter() {
            let start = access.indexes.iter().try_fold(access.offset, |sum, &(index, stride)| {
                sum.checked_add(run.value(index).of(lane)?.checked_mul(stride)?)
            });
            let Some(start) = start else { continue };
            run.spend(2 * access.scalars as usize)?;
            for (at, scalar) in (start..start.saturating_add(access.scalars)).enumerate() {
                let new = Touch {
                    lane,
                    instruction: event.instruction,
                    assumption: visit.assumption,
                    scalars: access.scalars,
                    is_store: !stored.is_empty(),
                    value: stored.get(at).and_then(|it| run.value(*it).of(lane)),
                };
                let old = self.histories.entry((access.variable, scalar)).or_default().add(new);
                if let Some(old) = old.filter(|it| run.go_together(it.assumption, new.assumption))
                    && self.reported.insert(access.variable)
                {
                    self.report(access.variable, scalar, [old, new]);
                }
            }
        }
        Ok(())
    }

    fn report(&mut self, variable: u32, scalar: u64, [old, new]: [Touch; 2]) {
        let [did, does] = [old, new].map(|it| if it.is_store { "writes" } else { "reads" });
        let place = self.analysis.name_of_part(variable, &[scalar]);
        let message = format!(
            "invocation {} {does} {place}, which invocation {} {did}, with no barrier between",
            new.lane, old.lane
        );
        self.findings
            .add(&RACE, message)
            .label(
                self.analysis.instruction(new.instruction),
                format!("invocation {} {does} it here", new.lane),
            )
            .label(
                self.analysis.instruction(old.instruction),
                format!("invocation {} {did} it here", old.lane),
            );
    }
}
