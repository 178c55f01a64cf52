//! Hands a journal's calls to the checker, and keeps the journal short with checkpoints.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::time::{Duration, Instant};

use spvguard_calls::{CallId, ResolvedCall};
use spvguard_check::Severity;
use spvguard_checker::internal::Engine;
use spvguard_checker::internal::{
    Checked, CheckedCall, Checkpoint, CheckpointVersion1, JobResult, ObjectTracker, Request,
};
use spvguard_journal::{JournalPaths, ReadError, Reader, Record};
use spvguard_report::Summary;

use super::scout::Scout;
use super::state::{Fate, Phase, ProgramState, RunState};
use super::syncer::Syncer;
use crate::protocol::Notice;
use crate::reporter::Reporter;

/// The rest of a burst waits on disk.
const MOST_OPEN: usize = 1024;
const RECORDS_AT_ONCE: usize = 1024;
/// A program names an object just after the call that makes it, so a finding waits a little.
const TIME_TO_NAME: Duration = Duration::from_millis(100);
const LONGEST_HOLD: Duration = Duration::from_secs(2);

pub struct Follower {
    pub reporter: Reporter,
    pub state: RunState,
    journal: Reader,
    scout: Option<Scout>,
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
        let (mut game, mut unused_replacements, mut additions) =
            (ProgramState::default(), BTreeSet::new(), Default::default());
        let (engine, ignored, mut cached) = (&mut reporter.engine, &mut reporter.folder.ignored, 0);
        let (mut tracker, requests) = match saved {
            None => (ObjectTracker::default(), Vec::new()),
            Some(saved) if saved.version == 1 => {
                let checkpoint: CheckpointVersion1;
                (game.phase, game.program, checkpoint, *ignored, cached) = saved.decode()?;
                checkpoint.restore(engine)
            }
            Some(saved) if saved.version == 2 => {
                let checkpoint: Checkpoint;
                (game, checkpoint, *ignored, cached) = saved.decode()?;
                checkpoint.restore(engine)
            }
            Some(saved) => {
                let (checkpoint, inventory): (Checkpoint, _);
                (game, checkpoint, *ignored, cached, additions, unused_replacements, inventory) =
                    saved.decode()?;
                let restored = checkpoint.restore(engine);
                engine.totals.inventory = inventory;
                restored
            }
        };
        (tracker.additions, engine.totals.cached) = (additions, cached);
        reporter
            .engine
            .setups()
            .iter()
            .for_each(|(id, setup)| reporter.folder.add_device(*id, &setup.profile));
        requests.into_iter().for_each(|it| _ = reporter.submit(it, &journal));
        let state = RunState { game, tracker, unused_replacements, position: 0 };
        Ok(Self { reporter, state, journal, scout: None, held: VecDeque::new(), is_read: false, changes: 0 })
    }

    /// Writes a checkpoint where that is worth the copying, or where it `is_forced`.
    pub fn compact_journal(&mut self, is_forced: bool, syncer: &Syncer) {
        let Self {
            reporter: Reporter { engine, folder, unsaved, .. },
            state: RunState { game, tracker, unused_replacements, .. },
            journal,
            ..
        } = self;
        let live = || Checkpoint::live_code(tracker, engine, unsaved);
        let state = || {
            // What the journal then lets go of must be on the disk as findings.
            syncer.sync_files();
            let (checkpoint, cached) = (Checkpoint::of(tracker, engine, unsaved), engine.totals.cached);
            (
                &game,
                checkpoint,
                &folder.ignored,
                cached,
                &tracker.additions,
                &unused_replacements,
                &engine.totals.inventory,
            )
        };
        match () {
            () if engine.has_urgent_calls() => {}
            () if is_forced && journal.can_checkpoint() => _ = journal.checkpoint(&live(), &state()),
            () if journal.may_compact() => journal.compact(&live(), state),
            () => {}
        }
    }

    /// Gives whether there is more to read at once.
    pub fn read(&mut self) -> Result<bool, ReadError> {
        self.is_read = false;
        self.scout.take_if(|it| it.state.position < self.state.position);
        for _ in 0..RECORDS_AT_ONCE {
            if !self.make_room() {
                return Ok(false);
            }
            let Self { state, reporter, journal, .. } = self;
            let Some(record) = journal.read()? else {
                (self.is_read, self.scout) = (true, None);
                return Ok(false);
            };
            if let Record::Clock(time) = record {
                reporter.engine.totals.inventory.clock = Some(time);
            }
            let evidence =
                state.apply(record, reporter, |reporter, it| reporter.submit(Request::InTurn(it), journal));
            reporter.submit_urgently(evidence, journal);
            self.changes += 1;
        }
        Ok(true)
    }

    /// Whether another call can be taken on now.
    fn make_room(&mut self) -> bool {
        let Self { reporter, state, .. } = self;
        let open = reporter.engine.open_items().len();
        if reporter.remembers_too_much() && open == 0 {
            // The game may be waiting for those.
            let awaited =
                HashSet::<_>::from_iter(state.tracker.open_items().filter_map(|it| reporter.engine.key(it)));
            reporter.forget_what_passed(|key| awaited.contains(&key));
        }
        open < MOST_OPEN && !reporter.remembers_too_much()
    }

    /// Gives whether it has seen the journal's end. `fate` is there once the program is gone.
    pub fn look_ahead(&mut self, fate: Option<impl Fn(Phase) -> Fate>) -> Result<bool, ReadError> {
        self.scout.take_if(|it| it.state.position < self.state.position);
        let scout = self.scout.get_or_insert_with(|| Scout::new(&self.state, &self.journal));
        let is_at_end = scout.look_ahead(&self.journal, &mut self.reporter)?;
        if let Some(fate) = fate.filter(|_| is_at_end) {
            let evidence = scout.state.close(fate(scout.state.game.phase), &mut self.reporter.engine);
            scout.submit(evidence, &self.journal, &mut self.reporter);
        }
        self.changes += 1;
        Ok(is_at_end)
    }

    pub fn close_journal(&mut self, fate: Fate) {
        let evidence = self.state.close(fate, &mut self.reporter.engine);
        self.reporter.submit_urgently(evidence, &self.journal);
        self.changes += 1;
    }

    /// Reports the results that are ready, but for findings that still wait for names.
    pub fn report_results(&mut self, is_urgent: bool) {
        while let Some(result) = self.reporter.engine.poll_result() {
            if result.checked.criteria.can_name && !result.checked.findings.is_empty() {
                self.held.push_back((Instant::now(), result));
            } else {
                self.report(result);
            }
        }
        while let Some((since, result)) = self.held.front() {
            let Checked { item, criteria, .. } = &result.checked;
            let may_yet_be_ignored = criteria.policy.ignores_by_name()
                && self.reporter.engine.names.of(item.nameable()).shader_name.is_none();
            let is_patient = may_yet_be_ignored || self.state.tracker.open_items().any(|it| it == item);
            if !is_urgent && since.elapsed() < if is_patient { LONGEST_HOLD } else { TIME_TO_NAME } {
                break;
            }
            self.held.pop_front().into_iter().for_each(|(_, result)| self.report(result));
        }
    }

    fn report(&mut self, result: JobResult) {
        // A game that waits for a verdict has not returned from its call.
        let Checked { item, findings, .. } = &result.checked;
        let is_awaited =
            !findings.is_empty() && self.state.tracker.open_items().any(|it| it.code == item.code);
        self.reporter.report(result, is_awaited);
        self.changes += 1;
    }

    /// `None` until every shader of the call is checked.
    pub fn verdict(&self, call: CallId) -> Option<Vec<Notice>> {
        let Some(items) = self.state.tracker.items_of_call(call) else { return self.is_read.then(Vec::new) };
        let keys = items.filter_map(|item| self.reporter.engine.key(item));
        Some(keys.map(|key| self.reporter.notices(key)).collect::<Option<Vec<_>>>()?.concat())
    }

    /// `None` for a call that is not open, or makes no stage.
    pub fn with_call<T>(
        &self,
        call: CallId,
        work: impl FnOnce(&Engine, &CheckedCall) -> Option<T>,
    ) -> Option<T> {
        let (device, call) = self.state.tracker.open_call(call)?;
        let ResolvedCall::Pipelines(pipelines) = &call.resolved() else { return None };
        let has_error = |key| {
            self.reporter.notices(key).is_some_and(|all| all.iter().any(|it| it.severity == Severity::Error))
        };
        work(
            &self.reporter.engine,
            &CheckedCall { device, pipelines, code: &self.journal, has_error: &has_error },
        )
    }

    pub fn save_counts(&mut self) {
        if let Some(sanitizing) = &self.state.tracker.additions.sanitizing {
            self.reporter.folder.update_counts(|it| sanitizing.count_of(it));
        }
    }

    pub fn is_settled(&self) -> bool {
        self.is_read && self.reporter.engine.open_items().len() == 0
    }

    /// The summary so far, which has no ending yet.
    pub fn summary(&self) -> Summary {
        let RunState { game, tracker, .. } = self.scout.as_ref().map_or(&self.state, |it| &it.state);
        self.reporter.complete(Summary {
            program: game.program.clone(),
            system: game.system.clone(),
            launch: game.launch.clone(),
            in_flight: tracker.in_flight.clone(),
            device_lost: tracker.device_lost.clone(),
            stalled: tracker.additions.stall.clone(),
            sanitizer: tracker.additions.sanitizing.as_ref().map(|it| it.coverage.clone()),
            rewriting: tracker.additions.rewriting.clone(),
            backlog: if self.is_read { 0 } else { self.journal.backlog() },
            incomplete: tracker.has_gap,
            ..Summary::default()
        })
    }

    /// Whether the journal is whole, and shows that the program made no shader.
    pub fn proves_no_shader(&self) -> bool {
        self.summary().saw_no_shader() && !self.state.tracker.has_gap && self.state.game.program.pid != 0
    }
}
