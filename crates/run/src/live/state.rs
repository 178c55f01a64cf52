//! What a journal's records add up to at one place in it, beside the verdicts.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spvguard_calls::Program;
use spvguard_checker::internal::Engine;
use spvguard_checker::internal::{Created, ObjectTracker, Submission};
use spvguard_journal::Record;
use spvguard_report::Ending;

use crate::reporter::Reporter;

/// Part of a checkpoint's format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Running,
    /// The game has no instance now.
    Closed,
    Exited,
}

/// Part of a checkpoint's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ProgramState {
    pub phase: Phase,
    pub program: Program,
    pub system: Option<String>,
    pub launch: Option<String>,
    /// How it ended and by which signal, where the journal has outlived a checker that saw that.
    pub end: Option<(Ending, Option<String>)>,
}

#[derive(Clone)]
pub struct RunState {
    pub game: ProgramState,
    pub tracker: ObjectTracker,
    /// The user's files for shaders that the program has not made yet. Part of a checkpoint's format.
    pub unused_replacements: BTreeSet<String>,
    /// How many records this checker has applied.
    pub position: u64,
}

impl RunState {
    /// `submit` gets each call, and each that the driver refused. What explains a death is given back, to go first.
    pub fn apply(
        &mut self,
        record: Record,
        reporter: &mut Reporter,
        mut submit: impl FnMut(&mut Reporter, Submission) -> Vec<Created>,
    ) -> Vec<Submission> {
        let (Self { game, tracker, unused_replacements, position }, mut refused) = (self, None);
        *position += 1;
        match record {
            Record::Started(program) => game.program = program,
            Record::System(system) => game.system = Some(system),
            Record::Launch(launch) => game.launch = Some(launch),
            Record::Device(id, setup) => {
                if tracker.add_device(id, setup.clone(), &mut reporter.engine) == id {
                    reporter.folder.add_device(id, &setup.profile);
                }
                if game.phase == Phase::Closed {
                    game.phase = Phase::Running;
                }
            }
            Record::DeviceDestroyed(id) => tracker.remove_device(id),
            Record::Call(id, call) => tracker.begin_call(id, call, |it| submit(reporter, it)),
            Record::Excused { call, items } => tracker.excuse(call, &items),
            Record::Returned { call, result, handles } => refused = tracker.end_call(call, result, &handles),
            Record::Withheld(call) => tracker.withdraw_call(call),
            Record::Deferred { call, operation } => tracker.defer_call(call, operation),
            Record::DeferredEnded { device, operation, result } => {
                refused = tracker.end_deferred_call(device, operation, result)
            }
            Record::Created(object, info) => tracker.add_object(object, info),
            Record::Destroyed(object) => tracker.remove_object(object),
            Record::Named(object, name) => {
                reporter.name(tracker.name_object(object, &name), object.kind, &name)
            }
            Record::DeviceLost { device, call, unfinished } => {
                return tracker.lose_device(device, call, &unfinished, &mut reporter.engine);
            }
            Record::Stalled { device, unfinished } => tracker.note_stall(device, unfinished),
            Record::Sanitized(coverage) => {
                tracker.additions.sanitizing.get_or_insert_default().coverage.add(coverage)
            }
            Record::Rewritten(totals) => tracker.additions.rewriting.get_or_insert_default().add(totals),
            Record::Faults { device, reports, unfinished } => {
                return tracker.note_faults(device, &reports, &unfinished);
            }
            Record::Mismatch(device, mismatch) => {
                return tracker.note_mismatch(device, *mismatch).into_iter().collect();
            }
            Record::Replaceable(file) => _ = unused_replacements.insert(file),
            Record::Replaced(file) => _ = unused_replacements.remove(&file),
            Record::DeviceFault(fault) => _ = tracker.device_lost.as_mut().map(|it| it.fault = Some(fault)),
            Record::Closed if game.phase == Phase::Running => game.phase = Phase::Closed,
            // The follower sets the clock, which a scout must not put forward.
            Record::Closed | Record::Clock(_) => {}
            Record::Exited { thread } => {
                game.phase = Phase::Exited;
                return tracker.abandon_calls_of(thread);
            }
            Record::Overflowed(why) => reporter.folder.warn_of_failure(&why),
            Record::Gap => tracker.note_gap(),
        }
        refused.map(|it| submit(reporter, it));
        Vec::new()
    }

    /// For the end of the journal of a program that is gone, or no longer recorded. Gives what the driver still had.
    pub fn close(&mut self, fate: Fate, engine: &mut Engine) -> Vec<Submission> {
        let mut evidence = Vec::new();
        match fate.ending {
            None => self.tracker.note_gap(),
            Some(Ending::Clean) if self.game.phase == Phase::Exited => {}
            Some(_) => evidence = self.tracker.abandon_all_calls(fate.has_crashed),
        }
        if fate.ending == Some(Ending::Died) {
            evidence.extend(self.tracker.blame_stalled_work(engine));
        }
        evidence
    }
}

/// How a program ended, as far as that is known.
#[derive(Clone, Copy)]
pub struct Fate {
    pub ending: Option<Ending>,
    pub has_crashed: bool,
}
