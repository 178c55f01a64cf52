//! The line to the checker: requests from any thread, and one thread that hears the replies and
//! replaces a checker that is gone.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tracing::warn;

use super::launch::Launcher;
use crate::log_once;
use crate::os::{self, ClosedInForks, Stream};
use crate::protocol::{self, Reply, Request, Ticket};

const GREETING_TIME: Duration = Duration::from_secs(20);
const MOST_REPLACEMENTS: usize = 3;

type Line = Arc<ClosedInForks<Stream>>;

#[derive(Default)]
pub struct Link {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// `None` where there is no checker, and none is to come.
    line: Option<Line>,
    is_process: bool,
    /// A verdict is overdue. Nobody waits for another until the checker speaks again.
    is_silent: bool,
    last_ticket: Ticket,
    open: HashMap<Ticket, Request>,
    replies: HashMap<Ticket, Reply>,
}

impl State {
    /// A failure shows in the listener, which sends the open requests again.
    fn send(&self, ticket: Ticket, request: Request) {
        if let Some(line) = &self.line {
            _ = os::shielded(|| protocol::send(&***line, &(ticket, request)));
        }
    }
}

impl Link {
    /// The first checker starts before this returns, so that it is there for the earliest crash.
    pub fn connect(self: &Arc<Self>, mut launcher: Launcher) {
        let first = launcher.launch();
        self.use_line(first, &launcher);
        let link = self.clone();
        if let Err(error) = os::spawn_thread("spvguard-link", move || link.supervise(launcher)) {
            warn!("cannot start a thread, so no call waits for its verdict: {error}");
            self.state.lock().is_silent = true;
        }
    }

    /// `None` where no reply came in time.
    pub fn ask(&self, request: Request, patience: Duration) -> Option<Reply> {
        let deadline = Instant::now() + patience;
        let mut state = Some(self.state.try_lock_until(deadline)?).filter(|it| !it.is_silent)?;
        state.last_ticket += 1;
        let ticket = state.last_ticket;
        state.open.insert(ticket, request);
        state.send(ticket, request);
        let is_waiting = |state: &mut State| state.line.is_some() && state.open.contains_key(&ticket);
        let is_late = self.changed.wait_while_until(&mut state, is_waiting, deadline).timed_out();
        state.open.remove(&ticket);
        if is_late && matches!(request, Request::Verdict(_)) {
            state.is_silent = true;
            log_once!(warn, "the checker has not answered for {patience:?}; calls go through until it does");
        }
        state.replies.remove(&ticket)
    }

    pub fn outlives_the_game(&self) -> bool {
        self.state
            .try_lock_for(Duration::from_millis(100))
            .is_some_and(|it| it.is_process && it.line.is_some())
    }

    pub fn give_up(&self) {
        let mut state = self.state.lock();
        state.send(0, Request::GiveUp);
        state.line = None;
        self.changed.notify_all();
    }

    fn use_line(&self, stream: Option<Stream>, launcher: &Launcher) {
        let mut state = self.state.lock();
        state.line = stream.map(|stream| Arc::new(ClosedInForks::new(stream)));
        state.is_process = launcher.uses_process();
        state.open.iter().for_each(|(ticket, request)| state.send(*ticket, *request));
        self.changed.notify_all();
    }

    fn line(&self) -> Option<Line> {
        self.state.lock().line.clone()
    }

    fn supervise(&self, mut launcher: Launcher) {
        let mut replacements = 0..MOST_REPLACEMENTS;
        while let Some(line) = self.line() {
            let has_greeted = self.listen(&line);
            let next = if self.line().is_none() {
                None
            } else if launcher.uses_process() && !has_greeted {
                launcher.distrust_program("it did not answer; is it of another release than the layer?");
                launcher.launch()
            } else if launcher.uses_process() && replacements.next().is_some() {
                log_once!(warn, "the checker was killed; a new one takes over from the journal");
                launcher.launch_replacement()
            } else {
                warn!("the checker has stopped; shaders are only recorded, for `spvguard report` to check");
                None
            };
            self.use_line(next, &launcher);
        }
    }

    /// Returns when the checker is gone, with whether it ever spoke.
    fn listen(&self, line: &Stream) -> bool {
        _ = line.set_read_timeout(Some(GREETING_TIME));
        let mut has_greeted = false;
        while let Ok((ticket, reply)) = protocol::receive::<(Ticket, Reply)>(line) {
            if !std::mem::replace(&mut has_greeted, true) {
                _ = line.set_read_timeout(None);
            }
            let mut state = self.state.lock();
            state.is_silent = false;
            if state.open.remove(&ticket).is_some() {
                state.replies.insert(ticket, reply);
            }
            self.changed.notify_all();
        }
        has_greeted
    }
}
