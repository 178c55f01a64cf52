//! The checker's loop: it follows the journal, answers the game, and decides when a run has ended.

use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::CheckerError;
use super::examiner::Answer;
use super::judge::Judge;
use super::ledger::Phase;
use super::run::Run;
use super::sandbox::Isolation;
use crate::folder::{Ending, Summary};
use crate::journal::{Home, Reader, Record};
use crate::log;
use crate::os::{self, Stream, Watched};
use crate::protocol::{self, Reply, Request, Ticket};
use crate::settings::Tools;

/// The game makes no system call to say that there is more.
const POLL: Duration = Duration::from_millis(50);
const CHORES: Duration = Duration::from_millis(500);
const GROUPS_IN_THE_LOG: usize = 20;

enum Event {
    Answer(Box<Answer>),
    Request(Ticket, Request),
    Gone(Option<ExitStatus>),
}

#[derive(Clone, Copy, PartialEq)]
enum Game {
    Running,
    /// It runs on, and its journal does not.
    Unrecorded,
    Gone(Option<ExitStatus>),
}

pub struct Session {
    run: Run<Reader>,
    inbox: Receiver<Event>,
    outbox: Sender<Event>,
    line: Option<Stream>,
    requests: Vec<(Ticket, Request)>,
    game: Game,
    last_chores: Instant,
    /// What `summary.json` shows: the run's count of changes, and its ending.
    written: Option<(u64, Option<Ending>)>,
    logged_totals: String,
}

impl Session {
    /// Without `listen`, the game is taken to be gone.
    pub fn new(folder: &Path, tools: &Tools, isolation: Isolation) -> Result<Self, CheckerError> {
        let (outbox, inbox) = channel();
        let answers = outbox.clone();
        // Most cores are left to the game. With two lanes, one stuck shader does not stop the rest.
        let lanes = (super::cores() / 2).clamp(2, 4);
        let judge = Judge::start(tools, isolation, lanes, move |answer| {
            _ = answers.send(Event::Answer(answer.into()))
        })?;
        Ok(Self {
            run: Run::resume(folder, judge)?,
            inbox,
            outbox,
            line: None,
            requests: Vec::new(),
            game: Game::Gone(None),
            last_chores: Instant::now(),
            written: None,
            logged_totals: String::new(),
        })
    }

    pub fn listen(&mut self, line: Stream, game: Option<Watched>) -> io::Result<()> {
        let (requests, events) = (line.try_clone()?, self.outbox.clone());
        (self.line, self.game) = (Some(line), Game::Running);
        os::spawn_thread("spvguard-ear", move || {
            while let Ok((ticket, request)) = protocol::receive(&requests) {
                _ = events.send(Event::Request(ticket, request));
            }
            _ = events.send(Event::Gone(game.and_then(|it| it.status())));
        })?;
        Ok(())
    }

    pub fn serve(mut self) -> Result<(), CheckerError> {
        let outcome = self.follow_to_the_end();
        // The game learns at once that no reply will come.
        _ = self.line.map(|line| line.shutdown(std::net::Shutdown::Both));
        outcome
    }

    fn follow_to_the_end(&mut self) -> Result<(), CheckerError> {
        let mut is_stranded = false;
        loop {
            // A request or a death is only acted on after a later look at the journal.
            let has_more = self.run.read()?;
            if self.run.is_read && self.game != Game::Running && !std::mem::replace(&mut is_stranded, true) {
                self.strand();
            }
            let is_ending = self.game != Game::Running || self.run.ledger.phase != Phase::Running;
            self.run.release(is_ending || !self.requests.is_empty());
            self.keep_books(is_ending && self.run.is_settled());
            self.reply();
            if is_stranded && self.run.is_settled() {
                return Ok(());
            }
            let first = self.inbox.recv_timeout(if has_more { Duration::ZERO } else { POLL }).ok();
            let events: Vec<_> = first.into_iter().chain(self.inbox.try_iter()).collect();
            events.into_iter().for_each(|event| self.take(event));
        }
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Answer(answer) => self.run.take(*answer),
            Event::Request(_, Request::GiveUp) => self.game = Game::Unrecorded,
            Event::Request(ticket, request) => self.requests.push((ticket, request)),
            Event::Gone(status) if self.game == Game::Running => self.game = Game::Gone(status),
            Event::Gone(_) => {}
        }
    }

    fn strand(&mut self) {
        let effects = match self.ending() {
            None => self.run.ledger.apply(Record::Gap),
            Some(Ending::Clean) if self.run.ledger.phase == Phase::Exited => return,
            Some(_) => self.run.ledger.strand_all(),
        };
        self.run.follow(effects);
    }

    fn signal(&self) -> Option<String> {
        if let Game::Gone(status) = self.game { os::cause_of_death(status?) } else { None }
    }

    fn ending(&self) -> Option<Ending> {
        match (self.game, self.run.ledger.phase) {
            _ if self.signal().is_some() => Some(Ending::Died),
            (Game::Gone(None), Phase::Running) => Some(Ending::Died),
            (Game::Unrecorded, _) | (Game::Running, Phase::Running) => None,
            _ => Some(Ending::Clean),
        }
    }

    fn keep_books(&mut self, is_concluded: bool) {
        let state = (self.run.changes, self.ending().filter(|_| is_concluded));
        let is_over = is_concluded && (self.game != Game::Running || self.run.ledger.phase == Phase::Exited);
        let is_urgent = is_concluded || self.written.is_none_or(|written| written.1 != state.1);
        if self.written != Some(state) && (is_urgent || self.last_chores.elapsed() > CHORES) {
            (self.written, self.last_chores) = (Some(state), Instant::now());
            self.run.judge.save_cache();
            self.run.release_code();
            let summary = Summary { ended: state.1, signal: self.signal(), ..self.run.summary() };
            self.publish(&summary, is_concluded);
        }
        if is_over {
            self.clear_away();
        }
    }

    fn publish(&mut self, summary: &Summary, is_concluded: bool) {
        // A folder without shaders may be gone already.
        if is_concluded && summary.saw_no_shader() {
            return;
        }
        self.run.folder.write_summary(summary);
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

    fn clear_away(&mut self) {
        let home = Home::of(self.run.folder.path());
        if home.has_records() {
            home.remove();
            let summary = self.run.ledger.summary();
            if summary.saw_no_shader() && !summary.incomplete && summary.program.pid != 0 {
                info!("the program made no shader, so its run folder is not kept");
                self.run.folder.discard();
            }
        }
    }

    fn reply(&mut self) {
        let Self { run, line, requests, .. } = self;
        requests.retain(|(ticket, request)| {
            let reply = match request {
                Request::Verdict(call) => run.verdict(*call),
                _ => run.is_settled().then(Reply::new),
            };
            let sent = reply.zip(line.as_ref()).map(|(reply, line)| protocol::send(line, &(ticket, reply)));
            sent.is_none()
        });
    }
}
