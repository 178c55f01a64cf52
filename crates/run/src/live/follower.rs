//! Hands a journal's calls to the checker, and keeps the journal short with checkpoints.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use spvguard_calls::{CallId, Program};
use spvguard_checker::internal::{Checkpoint, CheckpointVersion1, JobResult, ObjectTracker, Submission};
use spvguard_journal::{JournalPaths, ReadError, Reader, Record};
use spvguard_report::Summary;

use crate::protocol::Reply;
use crate::reporter::Reporter;

/// The rest of a burst waits on disk.
const MOST_OPEN: usize = 1024;
const RECORDS_AT_ONCE: usize = 1024;
/// A program names an object just after the call that makes it, so a finding waits a little.
const TIME_TO_NAME: Duration = Duration::from_millis(100);
const LONGEST_HOLD: Duration = Duration::from_secs(2);

/// What the journal says of the program. Part of a checkpoint's format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Running,
    /// It has no instance now.
    Closed,
    Exited,
}

pub struct Follower {
    pub reporter: Reporter,
    journal: Reader,
    tracker: ObjectTracker,
    program: Program,
    system: Option<String>,
    pub phase: Phase,
    /// Results with findings that wait for names.
    held: VecDeque<(Instant, JobResult)>,
    /// All that was in the journal at the last look is read.
    pub is_read: bool,
    /// Counts records and results.
    pub changes: u64,
}

impl Follower {
    pub fn resume(mut reporter: Reporter) -> Result<Self, ReadError> {
        let (journal, saved) = Reader::open(JournalPaths::of(reporter.folder.path()))?;
        let (tracker, phase, program, system);
        if let Some(saved) = saved.as_ref().filter(|it| it.version == 1) {
            let (checkpoint, cached): (CheckpointVersion1, _);
            (phase, program, checkpoint, reporter.folder.ignored, cached) = saved.decode()?;
            (tracker, system) = (checkpoint.restore(&mut reporter.checker, cached, &journal), None);
        } else {
            let (checkpoint, cached): (Checkpoint, _);
            (phase, program, system, checkpoint, reporter.folder.ignored, cached) =
                saved.map_or_else(|| Ok(Default::default()), |it| it.decode())?;
            tracker = checkpoint.restore(&mut reporter.checker, cached, &journal);
        }
        reporter.note_submissions();
        Ok(Self {
            reporter,
            journal,
            tracker,
            program,
            system,
            phase,
            held: VecDeque::new(),
            is_read: false,
            changes: 0,
        })
    }

    pub fn compact_journal(&mut self) {
        if self.journal.may_compact() {
            let Reporter { checker, folder, .. } = &self.reporter;
            self.journal.compact(&Checkpoint::live_code(&self.tracker, checker), || {
                let checkpoint = Checkpoint::of(&self.tracker, checker);
                (
                    self.phase,
                    &self.program,
                    &self.system,
                    checkpoint,
                    &folder.ignored,
                    checker.totals().cached,
                )
            });
        }
    }

    /// Gives whether there is more to read at once.
    pub fn read(&mut self) -> Result<bool, ReadError> {
        self.is_read = false;
        for _ in 0..RECORDS_AT_ONCE {
            if self.reporter.checker.open_items().len() >= MOST_OPEN {
                return Ok(false);
            }
            let Some(record) = self.journal.read()? else {
                self.is_read = true;
                return Ok(false);
            };
            self.apply(record);
        }
        Ok(true)
    }

    pub fn apply(&mut self, record: Record) {
        let Self { tracker, journal, reporter: Reporter { checker, folder, .. }, .. } = self;
        let mut incidents = Vec::new();
        match record {
            Record::System(system) => self.system = Some(system),
            Record::Started(program) => self.program = program,
            Record::Device(id, setup) => {
                folder.add_device(id, &setup.profile);
                tracker.add_device(id, setup, checker);
                if self.phase == Phase::Closed {
                    self.phase = Phase::Running;
                }
            }
            Record::DeviceDestroyed(id) => tracker.remove_device(id),
            Record::Call(id, call) => tracker.begin_call(id, call, checker, journal),
            Record::Excused { call, items } => tracker.excuse(call, &items),
            Record::Returned { call, result, handles } => {
                incidents.extend(tracker.end_call(call, result, &handles))
            }
            Record::Withheld(call) => tracker.withdraw_call(call),
            Record::Deferred { call, operation } => tracker.defer_call(call, operation),
            Record::DeferredEnded { device, operation, result } => {
                incidents.extend(tracker.end_deferred_call(device, operation, result));
            }
            Record::Created(object, info) => tracker.add_object(object, info),
            Record::Destroyed(object) => tracker.remove_object(object),
            Record::Named(object, name) => self.reporter.name(tracker.nameable(object), object.kind, &name),
            Record::Closed if self.phase == Phase::Running => self.phase = Phase::Closed,
            Record::Closed => {}
            Record::Exited { thread } => {
                self.phase = Phase::Exited;
                incidents = tracker.abandon_calls_of(thread);
            }
            Record::Overflowed(why) => folder.fail(&why),
            Record::Gap => tracker.note_gap(),
        }
        self.submit_incidents(incidents);
    }

    fn submit_incidents(&mut self, incidents: Vec<Submission>) {
        incidents.into_iter().for_each(|it| _ = self.reporter.checker.submit_whole(it, &self.journal));
        self.reporter.note_submissions();
        self.changes += 1;
    }

    /// For when the program is gone: what the driver still had is reported.
    pub fn abandon_open_calls(&mut self) {
        let incidents = self.tracker.abandon_all_calls();
        self.submit_incidents(incidents);
    }

    /// Reports the results that are ready, but for findings that still wait for names.
    pub fn report_results(&mut self, is_urgent: bool) {
        while let Some(result) = self.reporter.checker.poll_result() {
            if result.checked.criteria.can_name && !result.checked.findings.is_empty() {
                self.held.push_back((Instant::now(), result));
            } else {
                self.report(result);
            }
        }
        while let Some((since, result)) = self.held.front() {
            let patience = if self.tracker.is_with_the_driver(&result.checked.item) {
                LONGEST_HOLD
            } else {
                TIME_TO_NAME
            };
            if !is_urgent && since.elapsed() < patience {
                break;
            }
            self.held.pop_front().into_iter().for_each(|(_, result)| self.report(result));
        }
    }

    fn report(&mut self, result: JobResult) {
        self.reporter.report(result);
        self.changes += 1;
    }

    /// `None` until every shader of the call is checked.
    pub fn verdict(&self, call: CallId) -> Option<Reply> {
        let Some(items) = self.tracker.items_of_call(call) else { return self.is_read.then(Vec::new) };
        let keys = items.filter_map(|item| self.reporter.checker.key(item));
        Some(keys.map(|key| self.reporter.notices(key)).collect::<Option<Vec<_>>>()?.concat())
    }

    pub fn is_settled(&self) -> bool {
        self.is_read && self.reporter.checker.open_items().len() == 0
    }

    pub fn summary(&self) -> Summary {
        let summary = self.reporter.summary(&self.program);
        Summary {
            system: self.system.clone(),
            in_flight: self.tracker.in_flight.clone(),
            incomplete: summary.incomplete || self.tracker.has_gap,
            ..summary
        }
    }

    /// Whether the journal is whole, and shows that the program made no shader.
    pub fn proves_no_shader(&self) -> bool {
        self.summary().saw_no_shader() && !self.tracker.has_gap && self.program.pid != 0
    }
}
