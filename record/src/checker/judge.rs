//! Judges each subject once, on a few threads, a module before its stages.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use parking_lot::Mutex;
use spvguard_check::Demand;
use tracing::info;

use super::cache::Cache;
use super::examiner::{Answer, Job, examine};
use super::sandbox::{Isolation, Sandbox};
use super::subject::{Key, Subject};
use super::validators::{self, Selection, Validator};
use crate::protocol::Notice;
use crate::settings::Tools;
use crate::{Printable, os};

struct Verdict {
    is_valid: bool,
    notices: Box<[Notice]>,
}

pub struct Judge {
    lanes: Sender<Job>,
    cache: Cache,
    pub cached: u64,
    pub validator: Validator,
    open: HashMap<Key, Subject>,
    /// By the module that they wait for.
    waiting: HashMap<Key, Vec<Job>>,
    verdicts: HashMap<Key, Verdict>,
}

impl Judge {
    /// Each answer goes to `deliver`, and from there to `close`.
    pub fn start(
        tools: &Tools,
        isolation: Isolation,
        count: usize,
        deliver: impl Fn(Answer) + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let Selection { validator, passed_over } = validators::select(&tools.validator, isolation);
        passed_over.iter().for_each(|why| info!("{}", Printable(why)));
        info!("the validator is {}", Printable(&validator));
        let (lanes, jobs) = channel();
        let jobs = Arc::new(Mutex::new(jobs));
        for _ in 0..count {
            let (jobs, validator, deliver) = (jobs.clone(), validator.clone(), deliver.clone());
            os::spawn_thread("spvguard-lane", move || {
                let mut sandbox = Sandbox::new(isolation);
                let next_job = || jobs.lock().recv().ok();
                std::iter::from_fn(next_job).for_each(|job| deliver(examine(job, &mut sandbox, &validator)));
            })?;
        }
        let cache = tools.cache_dir.as_ref().map(|folder| Cache::open(folder.as_ref())).unwrap_or_default();
        let (open, waiting, verdicts) = Default::default();
        Ok(Self { lanes, cache, cached: 0, validator, open, waiting, verdicts })
    }

    pub fn knows(&self, key: Key) -> bool {
        self.open.contains_key(&key) || self.verdicts.contains_key(&key)
    }

    /// `None` until the subject is closed.
    pub fn notices(&self, key: Key) -> Option<&[Notice]> {
        self.verdicts.get(&key).map(|it| &*it.notices)
    }

    pub fn open_subjects(&self) -> impl ExactSizeIterator<Item = &Subject> {
        self.open.values()
    }

    /// `module` is the key of the subject's module, which has been opened before. Gives the demands
    /// of a subject that the cache closes at once.
    pub fn open(&mut self, job: Job, module: Option<Key>) -> Option<Vec<Demand>> {
        let must_be_dumped = job.criteria.policy.dumps_all && job.subject.is_module();
        if !must_be_dumped && let Some(demands) = self.cache.passed(job.key) {
            self.cached += 1;
            self.verdicts.insert(job.key, Verdict { is_valid: true, notices: Box::default() });
            return Some(demands);
        }
        self.open.insert(job.key, job.subject.clone());
        match module {
            Some(module) if self.open.contains_key(&module) => {
                self.waiting.entry(module).or_default().push(job)
            }
            _ => self.dispatch(job, module),
        }
        None
    }

    pub fn close(&mut self, Answer { job, findings, demands, is_partial, .. }: Answer, notices: Vec<Notice>) {
        // A stage of a module that did not pass has not had all its checks.
        if findings.is_empty() && job.is_valid && !is_partial {
            self.cache.add(job.key, &demands);
        }
        self.open.remove(&job.key);
        self.verdicts.insert(job.key, Verdict { is_valid: job.is_valid, notices: notices.into() });
        self.waiting
            .remove(&job.key)
            .into_iter()
            .flatten()
            .for_each(|stage| self.dispatch(stage, Some(job.key)));
    }

    pub fn verdicts(&self) -> usize {
        self.verdicts.len()
    }

    /// Only while no subject is open.
    pub fn forget_what_passed(&mut self) {
        self.verdicts.retain(|_, verdict| !verdict.notices.is_empty());
        self.save_cache();
    }

    pub fn save_cache(&mut self) {
        self.cache.save();
    }

    fn dispatch(&self, job: Job, module: Option<Key>) {
        let is_valid = module.and_then(|key| self.verdicts.get(&key)).is_some_and(|it| it.is_valid);
        _ = self.lanes.send(Job { is_valid, ..job });
    }
}
