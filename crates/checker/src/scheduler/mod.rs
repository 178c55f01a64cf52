//! Gets each item checked once, on a few threads, a module before its stages.

mod cache;
mod queue;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::{io, iter};

use foldhash::{HashMap, HashSet};
use spvguard_check::Demand;
use spvguard_check::validator::Tool;
use spvguard_os as os;

use crate::criteria::Key;
use crate::item::CheckItem;
use crate::job::{Batching, Job, JobResult, PassedVariants, take_first_steps};
use crate::validators::Validator;
use crate::worker::{Isolation, Worker};
use cache::Cache;
pub use cache::{Pass, ShardId};
use queue::Queue;

pub struct Scheduler {
    queue: Arc<Queue>,
    pub results: Receiver<JobResult>,
    cache: Cache,
    open: HashMap<Key, CheckItem>,
    /// By the module that they wait for.
    waiting: HashMap<Key, Vec<Job>>,
    /// They go before all others, once their modules are checked.
    urgent: HashSet<Key>,
    verdicts: HashMap<Key, Verdict>,
    /// How many more those of whole pipelines stand for.
    verdicts_in_pipelines: usize,
}

/// What stays of a closed item.
enum Verdict {
    Passed(Box<[Demand]>),
    NotPassed { is_module_valid: bool },
}

impl Scheduler {
    pub fn start(
        threads: usize,
        isolation: &Isolation,
        validator: &Validator,
        cache_folder: Option<&Path>,
        wake: impl Fn() + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let ((deliver, results), cache) = (channel(), cache_folder.map(Cache::open).unwrap_or_default());
        let (queue, open, waiting, urgent, verdicts) = Default::default();
        let scheduler =
            Self { queue, results, cache, open, waiting, urgent, verdicts, verdicts_in_pipelines: 0 };
        let variants = Arc::<PassedVariants>::default();
        for _ in 0..threads {
            let (queue, deliver, wake) = (scheduler.queue.clone(), deliver.clone(), wake.clone());
            let (validator, isolation, variants) = (validator.clone(), isolation.clone(), variants.clone());
            os::spawn_thread("spvguard-check", move || {
                let mut worker = Worker::new(isolation);
                while let Some(first) = queue.pop() {
                    for job in with_its_batch(first, &queue, &mut worker, &validator) {
                        let result = job.run(&mut worker, &validator, &variants);
                        let can_wait = result.is_pass() && queue.is_long();
                        _ = deliver.send(result);
                        if !can_wait {
                            wake();
                        }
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
        self.verdicts.contains_key(&key)
    }

    pub fn open_items(&self) -> impl ExactSizeIterator<Item = &CheckItem> {
        self.open.values()
    }

    /// `None` for an item that is not known to have passed in this run.
    pub fn demands_of_pass(&self, key: Key) -> Option<&[Demand]> {
        if let Verdict::Passed(demands) = self.verdicts.get(&key)? { Some(demands) } else { None }
    }

    /// From an earlier run.
    pub fn cached(&mut self, shard: ShardId, key: Key) -> Option<Pass> {
        self.cache.passed(shard, key)
    }

    pub fn close_as_passed(&mut self, key: Key, pass: Pass) {
        self.verdicts_in_pipelines += usize::from(pass.verdicts);
        self.verdicts.insert(key, Verdict::Passed(pass.demands.into()));
    }

    pub fn add_to_cache(&mut self, shard: ShardId, key: Key, pass: Pass) {
        self.cache.add(shard, key, &pass);
        self.verdicts.insert(key, Verdict::Passed(pass.demands.into()));
    }

    /// `module` is the key of the item's module, which has been opened before.
    pub fn open(&mut self, job: Job, module: Option<Key>) {
        self.open.insert(job.key, job.item.clone());
        match module {
            Some(module) if self.open.contains_key(&module) => {
                self.waiting.entry(module).or_default().push(job)
            }
            _ => self.dispatch(job, module),
        }
    }

    pub fn hurry(&mut self, key: Key) {
        if self.open.contains_key(&key) {
            self.urgent.insert(key);
            self.queue.move_to_front(key);
        }
    }

    pub fn close(&mut self, result @ JobResult { checked, facts }: &JobResult) {
        let (key, shard) = (checked.key, ShardId::of_item(&checked.criteria, &checked.item));
        if result.is_pass() {
            self.add_to_cache(shard, key, Pass { demands: facts.demands.clone(), ..Pass::default() });
        } else {
            self.verdicts.insert(key, Verdict::NotPassed { is_module_valid: facts.is_valid });
        }
        if checked.shader.is_some() {
            self.cache.add_passed_checks(shard, key, facts.passed);
        }
        self.open.remove(&key);
        self.urgent.remove(&key);
        self.waiting.remove(&key).into_iter().flatten().for_each(|stage| self.dispatch(stage, Some(key)));
    }

    pub fn verdict_count(&self) -> usize {
        self.verdicts.len() + self.verdicts_in_pipelines
    }

    pub fn forget_verdicts(&mut self, keep: impl Fn(Key) -> bool) {
        self.verdicts.retain(|key, _| keep(*key));
        self.verdicts_in_pipelines = 0;
        self.save_cache();
    }

    pub fn stop_caching(&mut self) {
        std::mem::take(&mut self.cache).save();
    }

    pub fn save_cache(&mut self) {
        self.cache.save();
    }

    fn dispatch(&mut self, mut job: Job, module: Option<Key>) {
        match module {
            Some(key) => {
                job.passed.validator = matches!(
                    self.verdicts.get(&key),
                    Some(Verdict::Passed(_) | Verdict::NotPassed { is_module_valid: true })
                )
            }
            None => {
                job.passed = self.cache.passed_checks(ShardId::of_item(&job.criteria, &job.item), job.key)
            }
        }
        let is_urgent = self.urgent.contains(&job.key);
        self.queue.push(job, is_urgent);
    }
}

/// The jobs that this thread runs next.
fn with_its_batch(first: Job, queue: &Queue, worker: &mut Worker, validator: &Validator) -> Vec<Job> {
    // A thread that a batch leaves stuck is lost, and a program as the validator takes one module.
    let can_batch = worker.isolation.has_workers() && !matches!(validator.tool, Tool::Program(_));
    if !(can_batch && first.may_join_batch() && queue.is_long()) {
        return vec![first];
    }
    let criteria = first.criteria.clone();
    let more =
        iter::from_fn(|| queue.pop_more(|it| it.may_join_batch() && Arc::ptr_eq(&it.criteria, &criteria)));
    let (failed, done): (Vec<_>, _) = take_first_steps(iter::once(first).chain(more), worker, validator)
        .into_iter()
        .partition(|it| matches!(it.batching, Batching::Failed));
    // One of them may hang, so other threads must be able to take the rest.
    failed.into_iter().rev().for_each(|job| queue.push(job, true));
    done
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.queue.close();
    }
}
