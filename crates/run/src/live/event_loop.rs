//! The checker's loop: it follows the journal, answers the game, and decides when a run has ended.

use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use spvguard_checker::internal::Isolation;
use spvguard_journal::JournalPaths;
use spvguard_os::{self as os, Stream, Watched, message};
use spvguard_report::folder::RunFolder;
use spvguard_report::layout::LOG;
use spvguard_report::{Ending, Summary};
use tracing::{info, warn};

use super::CheckerError;
use super::follower::Follower;
use super::state::{Fate, Phase};
use super::syncer::Syncer;
use crate::protocol::{Reply, Request, RequestId};
use crate::reporter::{Reporter, cores};
use crate::settings::Tools;
use crate::{history, log};

/// The game makes no system call to say that there is more.
const POLL: Duration = Duration::from_millis(50);
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// A shorter lag is not worth reading the journal twice.
const LOOK_AHEAD_INTERVAL: Duration = Duration::from_secs(1);
const GROUPS_IN_THE_LOG: usize = 20;

enum Event {
    ResultReady,
    Request(RequestId, Request),
    /// A reply that another thread has worked out.
    Reply(RequestId, Reply),
    Gone(Option<ExitStatus>),
}

#[derive(Clone, Copy, PartialEq)]
enum Game {
    Running,
    /// The game runs on, and its journal does not.
    Unrecorded,
    Gone(Option<ExitStatus>),
}

impl Game {
    /// `phase` is the one that its journal ends in.
    fn ending(self, phase: Phase) -> Option<Ending> {
        match (self, phase) {
            _ if self.signal().is_some() => Some(Ending::Died),
            (Self::Gone(None), Phase::Running) => Some(Ending::Died),
            (Self::Unrecorded, _) | (Self::Running, Phase::Running) => None,
            _ => Some(Ending::Clean),
        }
    }

    fn fate(self, ending: Option<Ending>) -> Fate {
        Fate { ending, has_crashed: matches!(self, Self::Gone(Some(status)) if os::has_crashed(status)) }
    }

    fn signal(self) -> Option<String> {
        if let Self::Gone(status) = self { os::cause_of_death(status?) } else { None }
    }
}

pub struct EventLoop {
    pub removes_old_runs: bool,
    is_in_game: bool,
    syncer: Syncer,
    follower: Follower,
    inbox: Receiver<Event>,
    outbox: Sender<Event>,
    stream: Option<Stream>,
    requests: Vec<(RequestId, Request)>,
    game: Game,
    last_save: Instant,
    /// When the checker last had room for more, or last looked ahead.
    last_look: Instant,
    /// What `summary.json` shows: the run's count of changes, and its ending.
    written: Option<(u64, Option<Ending>)>,
    logged_totals: String,
}

impl EventLoop {
    /// The game is taken to be gone until `listen` is called.
    pub fn new(folder: &Path, tools: &Tools, isolation: Isolation) -> Result<Self, CheckerError> {
        let (outbox, inbox) = channel();
        let (results, is_in_game) = (outbox.clone(), isolation == Isolation::InGame);
        // Most cores are left to the game. With two threads, one stuck shader does not stop the rest.
        let threads = (cores() / 2).clamp(2, 4);
        let reporter = Reporter::start(
            RunFolder::resume(folder, JournalPaths::of(folder).reserve()),
            tools,
            isolation,
            threads,
            move || _ = results.send(Event::ResultReady),
        )?;
        Ok(Self {
            removes_old_runs: false,
            is_in_game,
            syncer: Syncer::start(folder)?,
            follower: Follower::resume(reporter)?,
            inbox,
            outbox,
            stream: None,
            requests: Vec::new(),
            game: Game::Gone(None),
            last_save: Instant::now(),
            last_look: Instant::now(),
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

    /// Gives the summary, which a full disk may have had no room for.
    pub fn serve(mut self) -> Result<Summary, CheckerError> {
        let outcome = self.follow_to_the_end().map(|()| self.summary(true));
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
            let has_more = self.follower.read()? || self.look_ahead()?;
            if self.follower.is_read && self.game != Game::Running && !std::mem::replace(&mut is_closed, true)
            {
                self.follower.close_journal(self.game.fate(self.end().0));
            }
            let is_ending = self.game != Game::Running || self.phase() != Phase::Running;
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

    /// Gives whether there is more to look through at once.
    fn look_ahead(&mut self) -> Result<bool, CheckerError> {
        if !self.follower.is_read && self.last_look.elapsed() < LOOK_AHEAD_INTERVAL {
            return Ok(false);
        }
        let game = self.game;
        let fate = (game != Game::Running).then_some(|phase| game.fate(game.ending(phase)));
        let is_at_end = self.follower.is_read || self.follower.look_ahead(fate)?;
        if is_at_end {
            self.last_look = Instant::now();
        }
        Ok(!is_at_end)
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::ResultReady => {}
            Event::Request(_, Request::GiveUp) => self.game = Game::Unrecorded,
            Event::Request(id, request) => self.requests.push((id, request)),
            Event::Reply(id, reply) => _ = self.stream.as_ref().map(|it| message::send(it, &(id, reply))),
            Event::Gone(status) if self.game == Game::Running => self.game = Game::Gone(status),
            Event::Gone(_) => {}
        }
    }

    fn phase(&self) -> Phase {
        self.follower.state.game.phase
    }

    /// How the game ended, and by which signal.
    fn end(&self) -> (Option<Ending>, Option<String>) {
        match self.follower.state.game.end.clone().filter(|_| self.game == Game::Gone(None)) {
            Some((ending, signal)) => (Some(ending), signal),
            None => (self.game.ending(self.phase()), self.game.signal()),
        }
    }

    fn summary(&self, is_concluded: bool) -> Summary {
        let (ending, signal) = self.end();
        let ended = ending.filter(|_| is_concluded);
        let unused = self.follower.state.unused_replacements.iter().filter(|_| ended.is_some());
        let notes = unused
            .map(|file| format!("{file} was never used: the program made no shader with that hash, or with that name and entry point"));
        Summary { ended, signal, notes: notes.collect(), ..self.follower.summary() }
    }

    fn save_progress(&mut self, is_concluded: bool) {
        let state = (self.follower.changes, is_concluded.then(|| self.end().0).flatten());
        let is_over = is_concluded && (self.game != Game::Running || self.phase() == Phase::Exited);
        let is_urgent = is_over || self.written.is_none_or(|written| written.1 != state.1);
        if self.written != Some(state) && (is_urgent || self.last_save.elapsed() > SAVE_INTERVAL) {
            (self.written, self.last_save) = (Some(state), Instant::now());
            self.follower.reporter.engine.save_cache();
            self.follower.reporter.save_inventory(is_over);
            if is_concluded {
                self.follower.save_counts();
            }
            if !is_over {
                self.hand_to_syncer();
                self.follower.compact_journal(false, &self.syncer);
            }
            // A folder without shaders may be gone already.
            if let Some(summary) =
                Some(self.summary(is_concluded)).filter(|it| !(is_concluded && it.saw_no_shader()))
            {
                self.follower.reporter.folder.write_summary(&summary);
            }
        }
        self.hand_to_syncer();
        // On Windows, threads inside the game do not live to see its exit.
        if is_over || is_concluded && cfg!(windows) && self.is_in_game {
            let are_new = self.log_totals();
            if is_over {
                self.release_journal(are_new);
            }
        }
    }

    fn hand_to_syncer(&mut self) {
        let folder = &mut self.follower.reporter.folder;
        let written = folder.take_unsynced();
        let log = (!written.is_empty()).then(|| folder.path().join(LOG));
        self.syncer.add(written.into_iter().chain(log));
    }

    /// Logs the totals, and gives whether they have changed.
    fn log_totals(&mut self) -> bool {
        let summary = self.summary(true);
        let totals = summary.text(GROUPS_IN_THE_LOG);
        let are_new = totals != self.logged_totals && !summary.saw_no_shader();
        match summary.ended {
            _ if !are_new => {}
            ending if ending == Some(Ending::Died) || !summary.notes.is_empty() => {
                warn!(target: log::TOTALS, "{totals}")
            }
            _ => info!(target: log::TOTALS, "{totals}"),
        }
        self.logged_totals = totals;
        are_new
    }

    fn release_journal(&mut self, has_changed: bool) {
        let folder = self.follower.reporter.folder.path().to_owned();
        let (paths, made_no_shader) = (JournalPaths::of(&folder), self.follower.proves_no_shader());
        if !paths.has_records() {
            return;
        }
        if self.follower.reporter.folder.has_failed() && folder.is_dir() && !made_no_shader {
            if has_changed {
                let (ending, signal) = self.end();
                self.follower.state.game.end = ending.map(|it| (it, signal));
                self.follower.compact_journal(true, &self.syncer);
                warn!("the journal keeps what could not be saved; make room, and `spvguard report` saves it");
            }
            return;
        }
        if !self.is_in_game && !made_no_shader {
            // The game need not wait for the disk.
            self.reply();
            self.syncer.sync_files();
        }
        paths.remove();
        if made_no_shader {
            info!("the program made no shader, so its run folder is not kept");
            self.follower.reporter.folder.discard();
        } else if self.removes_old_runs {
            history::remove_expired(&folder);
        }
    }

    fn reply(&mut self) {
        let Self { follower, stream, requests, outbox, .. } = self;
        requests.retain(|&(id, ref request)| {
            let outbox = outbox.clone();
            let send = move |reply| _ = outbox.send(Event::Reply(id, reply));
            let reply = match request {
                Request::Verdict(call) => follower.verdict(*call).map(Reply::from),
                Request::Sanitize(call, _) if follower.verdict(*call).is_none() => None,
                Request::Sanitize(call, order) => {
                    let deliver = move |it| send(Reply { outcomes: Some(it), ..Reply::default() });
                    match follower.with_call(*call, |engine, call| engine.change(call, order, deliver)) {
                        Some(()) => return false,
                        None => Some(Reply::default()),
                    }
                }
                Request::Reflect(call, only) => {
                    let deliver = move |it| send(Reply { needs: Some(it), ..Reply::default() });
                    match follower.with_call(*call, |engine, call| engine.reflect(call, only, deliver)) {
                        Some(()) => return false,
                        None => follower.is_read.then(Reply::default),
                    }
                }
                Request::Faults => {
                    follower.is_settled().then(|| std::mem::take(&mut follower.reporter.untold).into())
                }
                _ => follower.is_settled().then(Reply::default),
            };
            let sent = reply.zip(stream.as_ref()).map(|(reply, stream)| message::send(stream, &(id, reply)));
            sent.is_none()
        });
    }
}
