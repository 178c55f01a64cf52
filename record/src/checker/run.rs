//! Carries a run from its records to its folder.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use spvguard_check::Demand;
use tracing::debug;

use super::CheckerError;
use super::examiner::{Answer, Job};
use super::judge::Judge;
use super::ledger::{Effect, Ledger, hashes};
use super::shelf::Shelf;
use super::subject::{Criteria, Key, Subject};
use crate::folder::{Case, DeviceSummary, RunFolder, Summary, TargetSummary};
use crate::journal::{CallId, DeviceId, Home, Reader, Record};
use crate::protocol::Reply;

/// The rest of a burst waits on disk.
const MOST_OPEN: usize = 1024;
const RECORDS_AT_ONCE: usize = 1024;
/// A program names an object just after the call that makes it, so a finding waits a little.
const TIME_TO_NAME: Duration = Duration::from_millis(100);
const LONGEST_HOLD: Duration = Duration::from_secs(2);

pub struct Run<S> {
    pub shelf: S,
    pub ledger: Ledger,
    pub folder: RunFolder,
    pub judge: Judge,
    criteria: BTreeMap<DeviceId, Option<Arc<Criteria>>>,
    held: VecDeque<(Instant, Answer)>,
    /// All that was in the journal at the last look is read.
    pub is_read: bool,
    /// Counts records and answers.
    pub changes: u64,
}

impl Run<Reader> {
    pub fn resume(path: &Path, judge: Judge) -> Result<Self, CheckerError> {
        let (reader, state) = Reader::open(Home::of(path))?;
        let (ledger, open, ignored, cached): (Ledger, Vec<Subject>, _, _) =
            state.and_then(|state| postcard::from_bytes(&state).ok()).unwrap_or_default();
        let mut run = Self::new(reader, ledger, RunFolder::resume(path), judge);
        (run.folder.ignored, run.judge.cached) = (ignored, cached);
        open.into_iter().for_each(|subject| run.submit(subject));
        Ok(run)
    }

    /// Gives whether there is more to read at once.
    pub fn read(&mut self) -> Result<bool, CheckerError> {
        self.is_read = false;
        for _ in 0..RECORDS_AT_ONCE {
            if self.judge.open_subjects().len() >= MOST_OPEN {
                return Ok(false);
            }
            let Some(record) = self.shelf.read()? else {
                self.is_read = true;
                return Ok(false);
            };
            self.apply(record);
        }
        Ok(true)
    }

    pub fn release_code(&mut self) {
        if self.shelf.may_compact() {
            let live = self.ledger.live_code().chain(hashes(self.judge.open_subjects())).collect();
            let open: Vec<_> = self.judge.open_subjects().collect();
            let state = (&self.ledger, open, &self.folder.ignored, self.judge.cached);
            self.shelf.compact(&live, || postcard::to_stdvec(&state).unwrap_or_default());
        }
    }
}

impl<S: Shelf> Run<S> {
    pub fn new(shelf: S, ledger: Ledger, folder: RunFolder, judge: Judge) -> Self {
        let (criteria, held) = Default::default();
        Self { shelf, ledger, folder, judge, criteria, held, is_read: false, changes: 0 }
    }

    pub fn apply(&mut self, record: Record) {
        match &record {
            Record::Device(id, setup) => self.folder.add_device(*id, &setup.profile),
            Record::Overflowed(why) => self.folder.fail(why),
            _ => {}
        }
        let effects = self.ledger.apply(record);
        self.follow(effects);
    }

    pub fn follow(&mut self, effects: Vec<Effect>) {
        self.changes += 1;
        for effect in effects {
            match effect {
                Effect::Judge(subject) => self.submit(subject),
                Effect::Named(subject) => {
                    let notices = self.key(&subject).and_then(|key| self.judge.notices(key));
                    if let Some(code) = subject.code.filter(|_| notices.is_some_and(|it| !it.is_empty())) {
                        self.folder.add_names(code.hash, &self.ledger.names(&subject));
                    }
                }
            }
        }
    }

    fn submit(&mut self, subject: Subject) {
        let make =
            || Criteria::new(self.ledger.setups.get(&subject.device)?, &self.judge.validator).map(Arc::new);
        let Some(criteria) = self.criteria.entry(subject.device).or_insert_with(make).clone() else {
            self.ledger.apply(Record::Gap);
            return;
        };
        let key = criteria.key(&subject);
        if self.judge.knows(key) {
            return;
        }
        let module = subject.module().map(|module| {
            let key = criteria.key(&module);
            self.submit(module);
            key
        });
        if let (Some(code), Some(stage)) = (subject.code, subject.as_stage()) {
            self.folder.add_stage(code.hash, subject.device, subject.route, stage);
        }
        let [code, previous] = [subject.code, subject.previous].map(|code| self.shelf.fetch(code?.hash));
        let job = Job { key, subject: subject.clone(), criteria, code, previous, is_valid: false };
        if let Some(demands) = self.judge.open(job, module) {
            self.note_demands(&subject, &demands);
        }
    }

    fn note_demands(&mut self, subject: &Subject, demands: &[Demand]) {
        if let Some(code) = subject.code {
            demands.iter().for_each(|demand| self.ledger.peaks.note(*demand, code.hash));
        }
    }

    fn key(&self, subject: &Subject) -> Option<Key> {
        Some(self.criteria.get(&subject.device)?.as_ref()?.key(subject))
    }

    pub fn take(&mut self, answer: Answer) {
        if answer.job.criteria.can_name && !answer.findings.is_empty() {
            self.held.push_back((Instant::now(), answer));
        } else {
            self.report(answer);
        }
    }

    /// Reports the findings that have waited long enough for names.
    pub fn release(&mut self, in_a_hurry: bool) {
        while let Some((since, answer)) = self.held.front() {
            let patience =
                if self.ledger.is_with_the_driver(&answer.job.subject) { LONGEST_HOLD } else { TIME_TO_NAME };
            if !in_a_hurry && since.elapsed() < patience {
                break;
            }
            self.held.pop_front().into_iter().for_each(|(_, answer)| self.report(answer));
        }
    }

    pub fn report(&mut self, answer: Answer) {
        let Job { subject, criteria, .. } = &answer.job;
        if let Some(code) = subject.code.filter(|_| answer.findings.is_empty() && subject.context.is_none()) {
            debug!(
                "shader {} passed as a {}",
                code.hash,
                subject.stage.as_ref().map_or("module".into(), |it| format!("{} stage", it.kind))
            );
        }
        let notices = self.folder.add_case(&Case {
            shader: answer.shader.as_ref(),
            stage: subject.stage.as_deref(),
            names: self.ledger.names(subject),
            device: subject.device,
            validator: &self.judge.validator.release(),
            options: &criteria.options,
            policy: &criteria.policy,
            findings: &answer.findings,
        });
        self.note_demands(subject, &answer.demands);
        self.judge.close(answer, notices);
        self.changes += 1;
    }

    /// `None` until every shader of the call is judged.
    pub fn verdict(&self, call: CallId) -> Option<Reply> {
        let Some(subjects) = self.ledger.subjects_of(call) else { return self.is_read.then(Vec::new) };
        let notices = subjects.filter_map(|subject| self.key(subject)).map(|key| self.judge.notices(key));
        Some(notices.collect::<Option<Vec<_>>>()?.concat())
    }

    pub fn is_settled(&self) -> bool {
        self.is_read && self.judge.open_subjects().len() == 0
    }

    /// Only while no subject is open.
    pub fn forget_what_passed(&mut self) {
        self.judge.forget_what_passed();
        self.ledger.forget_names();
        self.folder.forget_stages();
    }

    pub fn summary(&self) -> Summary {
        let mut targets: Vec<TargetSummary> = Vec::new();
        for (target, (_, device)) in
            self.criteria.values().flatten().flat_map(|it| it.policy.targets.iter().zip(&it.targets))
        {
            if targets.iter().all(|known| known.name != target.name) {
                targets.push(TargetSummary {
                    name: target.name.clone(),
                    margins: self.ledger.peaks.margins(device),
                    ..Default::default()
                });
            }
        }
        let devices = self.criteria.iter().filter_map(|(id, criteria)| {
            let device = &criteria.as_ref()?.device;
            Some(DeviceSummary::new(*id, device, self.ledger.peaks.margins(device)))
        });
        let (cached, devices, demands) = (self.judge.cached, devices.collect(), self.ledger.peaks.all());
        let validator = Some(self.judge.validator.to_string());
        self.folder.complete(Summary {
            validator,
            cached,
            devices,
            targets,
            demands,
            ..self.ledger.summary()
        })
    }
}
