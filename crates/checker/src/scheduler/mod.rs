//! Gets each item checked once, on a few threads, a module before its stages.

mod queue;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use foldhash::{HashMap, HashSet};
use spvguard_check::Demand;
use spvguard_os as os;

use crate::criteria::Key;
use crate::item::CheckItem;
use crate::job::{Job, JobResult, ModuleState, Shared};
use crate::worker::{Isolation, Worker};
use queue::Queue;

pub struct Scheduler {
    queue: Arc<Queue>,
    pub results: Receiver<JobResult>,
    open: HashMap<Key, CheckItem>,
    /// Jobs by the key of the module that they wait for.
    waiting: HashMap<Key, Vec<Job>>,
    /// These items go before all others, once their modules are checked.
    urgent: HashSet<Key>,
    closed: HashMap<Key, Closed>,
    /// The verdicts that whole pipelines from the cache stand for.
    verdicts_in_pipelines: usize,
}

/// What is remembered of an item that has its verdict.
pub enum Closed {
    Passed(Box<[Demand]>),
    NotPassed(ModuleState),
}

impl Scheduler {
    pub fn start(
        threads: usize,
        isolation: &Isolation,
        shared: &Arc<Shared>,
        wake: impl Fn() + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let ((deliver, results), (queue, open, waiting, urgent, closed)) = (channel(), Default::default());
        let scheduler = Self { queue, results, open, waiting, urgent, closed, verdicts_in_pipelines: 0 };
        for _ in 0..threads {
            let (queue, deliver, wake) = (scheduler.queue.clone(), deliver.clone(), wake.clone());
            let (mut worker, shared) = (Worker::new(isolation.clone()), shared.clone());
            os::spawn_thread("spvguard-check", move || {
                while let Some(job) = queue.pop() {
                    let result = job.run(&mut worker, &shared);
                    let can_wait = result.verdict.is_pass() && queue.is_long();
                    _ = deliver.send(result);
                    if !can_wait {
                        wake();
                    }
                }
            })?;
        }
        Ok(scheduler)
    }

    pub fn knows(&self, key: Key) -> bool {
        self.is_open(key) || self.has_verdict(key)
    }

    pub fn is_open(&self, key: Key) -> bool {
        self.open.contains_key(&key)
    }

    pub fn has_verdict(&self, key: Key) -> bool {
        self.closed.contains_key(&key)
    }

    pub fn open_items(&self) -> impl ExactSizeIterator<Item = &CheckItem> {
        self.open.values()
    }

    /// `None` for an item that is not known to have passed in this run.
    pub fn demands_of_pass(&self, key: Key) -> Option<&[Demand]> {
        if let Closed::Passed(demands) = self.closed.get(&key)? { Some(demands) } else { None }
    }

    /// Ask once a call has its verdicts. A module that is open or unknown then is valid, since its stage passed in an earlier run.
    pub fn lacks_valid_module(&self, key: Key) -> bool {
        matches!(self.closed.get(&key), Some(Closed::NotPassed(state)) if *state != ModuleState::Valid)
    }

    /// `module` is the key of the item's module, which has been opened before.
    pub fn open(&mut self, job: Job, module: Option<Key>) {
        self.open.insert(job.key, job.item.clone());
        match module {
            Some(module) if self.is_open(module) => self.waiting.entry(module).or_default().push(job),
            _ => self.dispatch(job, module),
        }
    }

    pub fn hurry(&mut self, key: Key) {
        if self.is_open(key) {
            self.urgent.insert(key);
            self.queue.move_to_front(key);
        }
    }

    pub fn close(&mut self, key: Key, closed: Closed) {
        self.closed.insert(key, closed);
        self.open.remove(&key);
        self.urgent.remove(&key);
        self.waiting.remove(&key).into_iter().flatten().for_each(|stage| self.dispatch(stage, Some(key)));
    }

    /// For a whole pipeline, whose own items are `verdicts` that this run does not hold.
    pub fn close_pipeline(&mut self, key: Key, verdicts: usize) {
        self.verdicts_in_pipelines += verdicts;
        self.closed.insert(key, Closed::Passed(Box::default()));
    }

    pub fn verdict_count(&self) -> usize {
        self.closed.len() + self.verdicts_in_pipelines
    }

    pub fn forget_verdicts(&mut self, keep: impl Fn(Key) -> bool) {
        self.closed.retain(|key, _| keep(*key));
        self.verdicts_in_pipelines = 0;
    }

    fn dispatch(&mut self, job: Job, module: Option<Key>) {
        let module = match module.and_then(|key| self.closed.get(&key)) {
            Some(Closed::Passed(_)) => ModuleState::Valid,
            Some(Closed::NotPassed(state)) => *state,
            None => ModuleState::Unknown,
        };
        let is_urgent = self.urgent.contains(&job.key);
        self.queue.push(Job { module, ..job }, is_urgent);
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.queue.close();
    }
}
