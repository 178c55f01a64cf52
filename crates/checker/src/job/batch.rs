//! In a burst, new modules go to a worker several at a time.
//! That spares the switches between processes, and the validator's code stays in the processor's cache.

use std::sync::Arc;

use serde_bytes::ByteBuf;
use tracing::debug;

use super::Job;
use crate::validators::Validator;
use crate::worker::{StepOutput, Worker};

/// Either ends a batch, which then takes some tens of milliseconds.
const MOST_JOBS: usize = 32;
const MOST_BYTES: usize = 256 << 10;

#[derive(Default)]
pub enum Batching {
    #[default]
    Untried,
    /// With its code, and what its validation and the rules after it gave.
    Done(Arc<ByteBuf>, Box<StepOutput>),
    /// Some module of its batch crashed the worker or took long. It now goes alone, to tell which.
    Failed,
}

impl Job {
    /// Whether its first step is the validation of a module, which has not been tried.
    pub fn may_join_batch(&self) -> bool {
        self.item.is_module() && !self.passed.validator && matches!(self.batching, Batching::Untried)
    }
}

/// Takes the first step of as many jobs as fit, which have the same criteria. They are to be run afterwards.
pub fn take_first_steps(
    jobs: impl Iterator<Item = Job>,
    worker: &mut Worker,
    validator: &Validator,
) -> Vec<Job> {
    let (mut batch, mut tasks, mut size) = (Vec::new(), Vec::new(), 0);
    for job in jobs.take(MOST_JOBS) {
        let code = job.read_code().inspect(|code| size += code.len());
        tasks.extend(code.map(|code| job.first_task(code, validator)));
        batch.push(Job { batching: Batching::Failed, ..job });
        if size > MOST_BYTES {
            break;
        }
    }
    let code = Vec::from_iter(tasks.iter().map(|it| it.code.clone()));
    let outputs = (tasks.len() == batch.len()).then(|| worker.run_batch(tasks)).flatten();
    if outputs.is_none() {
        debug!("a batch of {} modules failed or took long, so each goes alone", batch.len());
    }
    for ((job, code), output) in batch.iter_mut().zip(code).zip(outputs.unwrap_or_default()) {
        job.batching = Batching::Done(code, output.into());
    }
    batch
}
