//! While the checker lags, the newest calls and those in flight are checked first: they are the ones that explain a crash.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use spvguard_checker::internal::Submission;
use spvguard_journal::{Lookahead, ReadError, Reader};

use super::state::RunState;
use crate::reporter::Reporter;

const MOST_NEWEST: usize = 32;
/// A game may write faster than this reads.
const LONGEST_LOOK: Duration = Duration::from_secs(1);

/// Tracks handles up to the end of the journal, and checks nothing on the way.
pub struct Scout {
    pub state: RunState,
    journal: Lookahead,
    newest: VecDeque<Submission>,
}

impl Scout {
    pub fn new(state: &RunState, journal: &Reader) -> Self {
        Self { state: state.clone(), journal: Lookahead::from(journal), newest: VecDeque::new() }
    }

    /// Gives whether it has reached the end. `behind` is the reader that it started from.
    pub fn look_ahead(&mut self, behind: &Reader, reporter: &mut Reporter) -> Result<bool, ReadError> {
        let started = Instant::now();
        while started.elapsed() < LONGEST_LOOK {
            let Some(record) = self.journal.read()? else {
                let calls = Vec::from_iter(self.newest.drain(..).chain(self.state.tracker.open_calls()));
                self.submit(calls, behind, reporter);
                return Ok(true);
            };
            let evidence = self.state.apply(record, reporter, |_, submission| {
                self.newest.drain(..self.newest.len().saturating_sub(MOST_NEWEST - 1));
                let created = submission.split();
                self.newest.push_back(submission);
                created
            });
            self.submit(evidence, behind, reporter);
        }
        Ok(false)
    }

    /// Puts the calls before all others, and the last of them first.
    pub fn submit(&self, calls: Vec<Submission>, behind: &Reader, reporter: &mut Reporter) {
        reporter.submit_urgently(calls, &self.journal.code_with(behind));
    }
}
