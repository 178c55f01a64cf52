//! The work that a program has submitted, and not seen finish.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use spvguard_calls::{Handle, Unfinished};

use super::Bound;

/// A program may learn in other ways that work is done, so the oldest past these counts as finished.
const MOST_UNFINISHED: usize = 1024;

/// Work has stalled once the last of it has stayed unfinished for this long.
const STALL_TIME: Duration = Duration::from_millis(500);

/// A semaphore with its value, which is 0 for a binary one.
type Signal = (Handle, u64);

/// One `VkSubmitInfo`.
#[derive(Default)]
pub struct Batch {
    pub bound: Vec<Arc<[Bound]>>,
    pub waits: Vec<Signal>,
    pub signals: Vec<Signal>,
}

struct Submission {
    /// Counts a device's batches.
    number: u64,
    queue: Handle,
    fence: Handle,
    batch: Batch,
    since: Instant,
}

#[derive(Default)]
pub struct Submissions {
    unfinished: VecDeque<Submission>,
    count: u64,
    /// What has been in work that finished.
    proven: HashSet<Bound>,
    pub binary_semaphores: HashSet<Handle>,
    /// The length of `unfinished` and the count, when a stall was last reported.
    reported_stall: Option<(usize, u64)>,
}

impl Submissions {
    /// Gives their numbers.
    pub fn add(&mut self, queue: Handle, mut batches: Vec<Batch>, fence: Handle) -> std::ops::Range<u64> {
        // A fence is only given new work when its last is done.
        self.see_fence(fence);
        batches.resize_with(batches.len().max(1), Batch::default);
        let numbers = self.count..self.count + batches.len() as u64;
        for (number, mut batch) in numbers.clone().zip(batches) {
            // The driver ignores a binary semaphore's value, so a program may give any.
            for (semaphore, value) in batch.waits.iter_mut().chain(&mut batch.signals) {
                *value *= u64::from(!self.binary_semaphores.contains(semaphore));
            }
            let fence = if number + 1 == numbers.end { fence } else { 0 };
            self.unfinished.push_back(Submission { number, queue, fence, batch, since: Instant::now() });
        }
        self.count = numbers.end;
        if self.unfinished.len() > MOST_UNFINISHED {
            let kept = self.unfinished[MOST_UNFINISHED / 4].number;
            self.see_finished(|it| it.number < kept);
        }
        numbers
    }

    /// For a submit that failed, and so did nothing.
    pub fn withdraw(&mut self, numbers: std::ops::Range<u64>) {
        self.unfinished.retain(|it| !numbers.contains(&it.number));
    }

    pub fn see_fence(&mut self, fence: Handle) {
        self.see_finished(|it| fence != 0 && it.fence == fence);
    }

    pub fn see_semaphore(&mut self, reached: Signal) {
        self.see_finished(|it| it.has_signalled(reached));
    }

    /// `None` for the whole device.
    pub fn see_idle(&mut self, queue: Option<Handle>) {
        self.see_finished(|it| queue.is_none_or(|queue| it.queue == queue));
    }

    /// A signal covers all earlier work on its queue, and that work had waited for its own semaphores.
    fn see_finished(&mut self, is_finished: impl Fn(&Submission) -> bool) {
        let (mut queues, mut awaited) = (Vec::new(), Vec::new());
        for at in (0..self.unfinished.len()).rev() {
            let it = &self.unfinished[at];
            if is_finished(it)
                || queues.contains(&it.queue)
                || awaited.iter().any(|signal| it.has_signalled(*signal))
            {
                let Some(Submission { queue, batch, .. }) = self.unfinished.remove(at) else { continue };
                queues.extend((!queues.contains(&queue)).then_some(queue));
                awaited.extend(batch.waits);
                self.proven.extend(batch.bound.iter().flat_map(|it| it.iter()));
            }
        }
    }

    /// Before the driver can give the handle to another object.
    pub fn forget(&mut self, bound: Bound) {
        self.proven.remove(&bound);
    }

    /// What is unfinished while work stalls, and nothing once it goes on. `None` where the last answer still holds.
    pub fn take_change_of_stall(&mut self) -> Option<Vec<Unfinished>> {
        let has_stalled = self.unfinished.back().is_some_and(|it| it.since.elapsed() > STALL_TIME);
        let stall = has_stalled.then_some((self.unfinished.len(), self.count));
        (std::mem::replace(&mut self.reported_stall, stall) != stall)
            .then(|| if has_stalled { self.unfinished() } else { Vec::new() })
    }

    /// Each once, from the oldest submission.
    pub fn unfinished(&self) -> Vec<Unfinished> {
        let mut seen = HashSet::default();
        let all = self.unfinished.iter().flat_map(|it| &it.batch.bound).flat_map(|it| it.iter());
        all.filter(|it| seen.insert(**it))
            .map(|bound @ &(kind, handle)| Unfinished {
                kind,
                handle,
                first_use: !self.proven.contains(bound),
            })
            .collect()
    }
}

impl Submission {
    fn has_signalled(&self, (semaphore, value): Signal) -> bool {
        self.batch.signals.iter().any(|it| it.0 == semaphore && it.1 <= value)
    }
}
