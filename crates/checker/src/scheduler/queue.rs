//! The jobs that wait for a checking thread.

use std::collections::VecDeque;
use std::time::Duration;

use spvguard_os::sync::{Condvar, Mutex};

use crate::criteria::Key;
use crate::job::Job;

const LONG: usize = 64;

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    is_closed: bool,
}

impl Queue {
    pub fn push(&self, job: Job, is_urgent: bool) {
        let jobs = &mut self.state.lock().jobs;
        if is_urgent {
            jobs.push_front(job)
        } else {
            jobs.push_back(job)
        }
        self.changed.notify_one();
    }

    pub fn move_to_front(&self, key: Key) {
        let jobs = &mut self.state.lock().jobs;
        let job = jobs.iter().rposition(|it| it.key == key).and_then(|at| jobs.remove(at));
        job.into_iter().for_each(|job| jobs.push_front(job));
    }

    /// Waits for one. `None` once the queue is closed.
    pub fn pop(&self) -> Option<Job> {
        let is_idle = |state: &mut State| state.jobs.is_empty() && !state.is_closed;
        self.changed.wait_while(self.state.lock(), Duration::MAX, is_idle).jobs.pop_front()
    }

    /// No thread runs out of work soon.
    pub fn is_long(&self) -> bool {
        self.state.lock().jobs.len() > LONG
    }

    pub fn close(&self) {
        *self.state.lock() = State { jobs: VecDeque::new(), is_closed: true };
        self.changed.notify_all();
    }
}
