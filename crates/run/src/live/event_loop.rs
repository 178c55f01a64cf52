//! The checker's loop: it follows the journal, answers the game, and decides when a run has ended.

use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use spvguard_checker::internal::Isolation;
use spvguard_journal::{JournalPaths, Record};
use spvguard_os::{self as os, Stream, Watched, message};
use spvguard_report::{Ending, Summary};
use tracing::{info, warn};

use super::CheckerError;
use super::follower::{Follower, Phase};
use crate::log;
use crate::protocol::{Reply, Request, RequestId};
use crate::reporter::{Reporter, cores};
use crate::settings::Tools;

/// The game makes no system call to say that there is more.
const POLL: Duration = Duration::from_millis(50);
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
const GROUPS_IN_THE_LOG: usize = 20;

enum Event {
    ResultReady,
    Request(RequestId, Request),
    Gone(Option<ExitStatus>),
}

#[derive(Clone, Copy, PartialEq)]
enum Game {
    Running,
    /// It runs on, and its journal does not.
    Unrecorded,
    Gone(Option<ExitStatus>),
}

pub struct EventLoop {
    follower: Follower,
    inbox: Receiver<Event>,
    outbox: Sender<Event>,
    stream: Option<Stream>,
    requests: Vec<(RequestId, Request)>,
    game: Game,
    last_save: Instant,
    /// What `summary.json` shows: the run's count of changes, and its ending.
    written: Option<(u64, Option<Ending>)>,
    logged_totals: String,
}

impl EventLoop {
    /// Without `listen`, the game is taken to be gone.
    pub fn new(folder: &Path, tools: &Tools, isolation: Isolation) -> Result<Self, CheckerError> {
        let (outbox, inbox) = channel();
        let results = outbox.clone();
        // Most cores are left to the game. With two threads, one stuck shader does not stop the rest.
        let threads = (cores() / 2).clamp(2, 4);
        let reporter =
            Reporter::start(folder, tools, isolation, threads, move || _ = results.send(Event::ResultReady))?;
        Ok(Self {
            follower: Follower::resume(reporter)?,
            inbox,
            outbox,
            stream: None,
            requests: Vec::new(),
            game: Game::Gone(None),
            last_save: Instant::now(),
            written: None,
            logged_totals: String::new(),
        })
    }

    pub fn listen(&mut self, stream: Stream, game: Option<Watched>) -> io::Result<()> {
        let (requests, events) = (stream.try_clone()?, self.outbox.clone());
        (self.stream, self.game) = (Some(stream), Game::Running);
        os::spawn_thread("spvguard-listen", move || {
            while let Ok((id, request)) = message::receive(&requests) {
                _ = events.send(Event::Request(id, request));
            }
            _ = events.send(Event::Gone(game.and_then(|it| it.status())));
        })?;
        Ok(())
    }

    pub fn serve(mut self) -> Result<(), CheckerError> {
        let outcome = self.follow_to_the_end();
        // The game learns at once that no reply will come.
        _ = self.stream.map(|stream| stream.shutdown(std::net::Shutdown::Both));
        outcome
    }

    fn follow_to_the_end(&mut self) -> Result<(), CheckerError> {
        let mut is_closed = false;
        loop {
            // First, since a full queue keeps the journal from being read.
            self.follower.report_results(false);
            // A request or a death is only acted on after a later look at the journal.
            let has_more = self.follower.read()?;
            if self.follower.is_read && self.game != Game::Running && !std::mem::replace(&mut is_closed, true)
            {
                self.close_journal();
            }
            let is_ending = self.game != Game::Running || self.follower.phase != Phase::Running;
            self.follower.report_results(is_ending || !self.requests.is_empty());
            self.save_progress(is_ending && self.follower.is_settled());
            self.reply();
            if is_closed && self.follower.is_settled() {
                return Ok(());
            }
            let first = self.inbox.recv_timeout(if has_more { Duration::ZERO } else { POLL }).ok();
            let events: Vec<_> = first.into_iter().chain(self.inbox.try_iter()).collect();
            events.into_iter().for_each(|event| self.take(event));
        }
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::ResultReady => {}
            Event::Request(_, Request::GiveUp) => self.game = Game::Unrecorded,
            Event::Request(id, request) => self.requests.push((id, request)),
            Event::Gone(status) if self.game == Game::Running => self.game = Game::Gone(status),
            Event::Gone(_) => {}
        }
    }

    fn close_journal(&mut self) {
        match self.ending() {
            None => self.follower.apply(Record::Gap),
            Some(Ending::Clean) if self.follower.phase == Phase::Exited => {}
            Some(_) => self.follower.abandon_open_calls(),
        }
    }

    fn signal(&self) -> Option<String> {
        if let Game::Gone(status) = self.game { os::cause_of_death(status?) } else { None }
    }

    fn ending(&self) -> Option<Ending> {
        match (self.game, self.follower.phase) {
            _ if self.signal().is_some() => Some(Ending::Died),
            (Game::Gone(None), Phase::Running) => Some(Ending::Died),
            (Game::Unrecorded, _) | (Game::Running, Phase::Running) => None,
            _ => Some(Ending::Clean),
        }
    }

    fn save_progress(&mut self, is_concluded: bool) {
        let state = (self.follower.changes, self.ending().filter(|_| is_concluded));
        let is_over = is_concluded && (self.game != Game::Running || self.follower.phase == Phase::Exited);
        let is_urgent = is_concluded || self.written.is_none_or(|written| written.1 != state.1);
        if self.written != Some(state) && (is_urgent || self.last_save.elapsed() > SAVE_INTERVAL) {
            (self.written, self.last_save) = (Some(state), Instant::now());
            self.follower.reporter.checker.save_cache();
            self.follower.compact_journal();
            let summary = Summary { ended: state.1, signal: self.signal(), ..self.follower.summary() };
            self.publish(&summary, is_concluded);
        }
        if is_over {
            self.remove_journal();
        }
    }

    fn publish(&mut self, summary: &Summary, is_concluded: bool) {
        // A folder without shaders may be gone already.
        if is_concluded && summary.saw_no_shader() {
            return;
        }
        self.follower.reporter.folder.write_summary(summary);
        let totals = summary.text(GROUPS_IN_THE_LOG);
        if is_concluded && totals != self.logged_totals {
            if summary.ended == Some(Ending::Died) {
                warn!(target: log::TOTALS, "{totals}")
            } else {
                info!(target: log::TOTALS, "{totals}")
            }
            self.logged_totals = totals;
        }
    }

    fn remove_journal(&mut self) {
        let paths = JournalPaths::of(self.follower.reporter.folder.path());
        if paths.has_records() {
            paths.remove();
            if self.follower.proves_no_shader() {
                info!("the program made no shader, so its run folder is not kept");
                self.follower.reporter.folder.discard();
            }
        }
    }

    fn reply(&mut self) {
        let Self { follower, stream, requests, .. } = self;
        requests.retain(|(id, request)| {
            let reply = match request {
                Request::Verdict(call) => follower.verdict(*call),
                _ => follower.is_settled().then(Reply::new),
            };
            let sent = reply.zip(stream.as_ref()).map(|(reply, stream)| message::send(stream, &(id, reply)));
            sent.is_none()
        });
    }
}
