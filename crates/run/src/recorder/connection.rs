//! The connection to the checker: requests from any thread, and one thread that hears the replies and
//! replaces a checker that is gone.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use spvguard_os::sync::{Condvar, Mutex};
use spvguard_os::{self as os, ClosedInForks, Stream, message};
use tracing::warn;

use super::launch::Launcher;
use crate::log_once;
use crate::protocol::{Reply, Request, RequestId};

const GREETING_TIME: Duration = Duration::from_secs(20);
/// Far more than the checker gives a shader. It is for a checker that was stopped.
const VERDICT_TIME: Duration = Duration::from_secs(60);
/// After this time, a frozen game says what it waits for.
const NOTICEABLE_TIME: Duration = Duration::from_secs(3);
const MOST_REPLACEMENTS: usize = 3;

type SharedStream = Arc<ClosedInForks<Stream>>;

#[derive(Default)]
pub struct Connection {
    state: Mutex<State>,
    changed: Condvar,
    is_gone: AtomicBool,
}

#[derive(Default)]
struct State {
    /// `None` where there is no checker, and none is to come.
    stream: Option<SharedStream>,
    is_process: bool,
    /// A verdict is overdue. Nobody waits for another until the checker speaks again.
    is_silent: bool,
    last_id: RequestId,
    open: HashMap<RequestId, Request>,
    replies: HashMap<RequestId, Reply>,
}

impl State {
    /// A failure shows in the listener, which sends the open requests again.
    fn send(&self, id: RequestId, request: &Request) {
        if let Some(stream) = &self.stream {
            _ = os::with_signals_blocked(|| message::send(&***stream, &(id, request)));
        }
    }
}

impl Connection {
    /// The first checker starts before this returns, so that it is there for the earliest crash.
    pub fn connect(self: &Arc<Self>, mut launcher: Launcher) {
        let first = launcher.launch();
        self.use_stream(first, &launcher);
        let connection = self.clone();
        if let Err(error) = os::spawn_thread("spvguard-listen", move || connection.supervise(launcher)) {
            warn!("cannot start a thread, so no call waits for its verdict: {error}");
            self.state.lock().is_silent = true;
        }
    }

    /// `None` where no reply came in time.
    pub fn ask(&self, request: &Request, patience: Duration) -> Option<Reply> {
        let started = Instant::now();
        let mut state = Some(self.state.lock_within(patience)?).filter(|it| !it.is_silent)?;
        state.last_id += 1;
        let id = state.last_id;
        state.send(id, request);
        state.open.insert(id, request.clone());
        let is_waiting = |state: &mut State| state.stream.is_some() && state.open.contains_key(&id);
        state = self.changed.wait_while(state, patience.saturating_sub(started.elapsed()), is_waiting);
        state.open.remove(&id);
        state.replies.remove(&id)
    }

    /// `None` where there is no checker, or it has been silent for too long.
    pub fn wait_for(&self, request: &Request) -> Option<Reply> {
        let ask = |patience| self.ask(request, patience);
        let is_awaited = || !self.is_gone() && !self.state.lock().is_silent;
        ask(NOTICEABLE_TIME).or_else(|| {
            is_awaited().then(|| {
                log_once!(warn, "a call is waiting for the checker, for {VERDICT_TIME:?} at most")
            })?;
            let reply = ask(VERDICT_TIME - NOTICEABLE_TIME);
            if reply.is_none() && is_awaited() {
                self.state.lock().is_silent = true;
                log_once!(
                    warn,
                    "the checker has not answered for {VERDICT_TIME:?}; calls go through until it does"
                );
            }
            reply
        })
    }

    /// There is no checker, and none is to come.
    pub fn is_gone(&self) -> bool {
        self.is_gone.load(Relaxed)
    }

    pub fn outlives_the_game(&self) -> bool {
        self.state
            .lock_within(Duration::from_millis(100))
            .is_some_and(|it| it.is_process && it.stream.is_some())
    }

    pub fn give_up(&self) {
        let mut state = self.state.lock();
        state.send(0, &Request::GiveUp);
        state.stream = None;
        self.is_gone.store(true, Relaxed);
        self.changed.notify_all();
    }

    fn use_stream(&self, stream: Option<Stream>, launcher: &Launcher) {
        let mut state = self.state.lock();
        state.stream = stream.map(|stream| Arc::new(ClosedInForks::new(stream)));
        self.is_gone.store(state.stream.is_none(), Relaxed);
        state.is_process = launcher.uses_process();
        state.open.iter().for_each(|(id, request)| state.send(*id, request));
        self.changed.notify_all();
    }

    fn stream(&self) -> Option<SharedStream> {
        self.state.lock().stream.clone()
    }

    fn supervise(&self, mut launcher: Launcher) {
        let mut replacements = 0..MOST_REPLACEMENTS;
        while let Some(stream) = self.stream() {
            let has_greeted = self.listen(&stream);
            let next = if self.stream().is_none() {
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
            self.use_stream(next, &launcher);
        }
    }

    /// Returns when the checker is gone, with whether it ever spoke.
    fn listen(&self, stream: &Stream) -> bool {
        _ = stream.set_read_timeout(Some(GREETING_TIME));
        let mut has_greeted = false;
        while let Ok((id, reply)) = message::receive::<(RequestId, Reply)>(stream) {
            if !std::mem::replace(&mut has_greeted, true) {
                _ = stream.set_read_timeout(None);
            }
            let mut state = self.state.lock();
            state.is_silent = false;
            if state.open.remove(&id).is_some() {
                state.replies.insert(id, reply);
            }
            self.changed.notify_all();
        }
        has_greeted
    }
}
