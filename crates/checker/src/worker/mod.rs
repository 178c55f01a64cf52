//! Where steps run: a process that may crash, or a thread that can only be left behind.

mod assembler;
mod failure;
mod proofs;
mod protocol;
mod rules;
mod runner;
pub mod spirv_val;

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;

use serde::de::DeserializeOwned;
use spirv::Module;
use spvguard_calls::{Hazards, Route};
use spvguard_check::Listing;
use spvguard_os::{self as os, Helper, message};

use crate::FINGERPRINT;
pub use assembler::Assembler;
pub use failure::{Failure, MEMORY_LIMIT, TIME_LIMIT};
pub use protocol::{Gpus, RuleSet, RulesOutput, Step, ValidatorInfo};
use protocol::{LibraryPath, Reply, Task};
use runner::Runner;

/// A thread that is left behind keeps its memory.
const MOST_ABANDONED: usize = 8;
static ABANDONED: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, PartialEq)]
pub enum Isolation {
    /// Steps run in workers, which are this very program.
    OwnWorkers,
    /// Steps run in workers, which are the `spvguard` program at this path.
    Workers(PathBuf),
    InProcess,
    /// Steps run in the game's process, so those that crash most often are left out.
    InGame,
}

impl Isolation {
    pub fn has_workers(&self) -> bool {
        matches!(self, Self::OwnWorkers | Self::Workers(_))
    }
}

pub struct Worker {
    pub isolation: Isolation,
    /// How many steps have failed.
    pub failures: u64,
    /// It is started on demand, and again after a failure.
    backend: Option<Backend>,
    /// The GPUs that the backend was last told of.
    last_gpus: Option<Arc<Gpus>>,
}

enum Backend {
    Process(Helper),
    Thread(WorkerThread),
}

impl Worker {
    pub fn new(isolation: Isolation) -> Self {
        Self { isolation, failures: 0, backend: None, last_gpus: None }
    }

    /// The next step gets a new process or thread.
    pub fn restart(&mut self) {
        self.backend = None;
    }

    /// `T` is what `Step` says that this one gives.
    pub fn run<T: DeserializeOwned>(&mut self, step: Step, code: &[u8]) -> Result<T, Failure> {
        let output = self.ask((step, code.to_vec().into())).and_then(|it| it.map_err(Failure::Unavailable));
        self.failures += u64::from(output.is_err());
        Ok(postcard::from_bytes(&output?).expect("the worker is of this release"))
    }

    pub fn apply_rules(
        &mut self,
        code: &[u8],
        set: RuleSet,
        route: Route,
        hazards: Hazards,
        gpus: &Arc<Gpus>,
    ) -> Result<RulesOutput, Failure> {
        let is_known =
            self.last_gpus.as_ref().is_some_and(|it| Arc::ptr_eq(it, gpus)) && self.backend.is_some();
        let output =
            self.run(Step::Rules { set, route, hazards, gpus: (!is_known).then(|| gpus.clone()) }, code);
        self.last_gpus = Some(gpus.clone());
        output
    }

    /// A module that SPIRV-Tools cannot read gets our plain listing.
    pub fn listing(&mut self, library: LibraryPath, words: &[u32]) -> Listing {
        let text = spirv::is_whole(words)
            .then(|| self.run::<Option<String>>(Step::Disassemble(library), &spirv::bytes(words)).ok()?);
        text.flatten().map_or_else(|| Listing::plain(&Module::read(words)), Listing::new)
    }

    fn ask(&mut self, task: Task) -> Result<Reply, Failure> {
        let backend = self.backend.take().map_or_else(|| self.start(), Ok);
        let (reply, backend) = match backend.map_err(|error| Failure::Unavailable(error.to_string()))? {
            Backend::Process(mut process) => (ask_process(&mut process, &task)?, Backend::Process(process)),
            Backend::Thread(thread) => {
                thread.ask(task).map(|(reply, thread)| (reply, Backend::Thread(thread)))?
            }
        };
        self.backend = Some(backend);
        Ok(reply)
    }

    fn start(&mut self) -> io::Result<Backend> {
        self.last_gpus = None;
        match &self.isolation {
            Isolation::OwnWorkers => start_process(os::own_command()).map(Backend::Process),
            Isolation::Workers(program) => start_process(os::clean_command(program)).map(Backend::Process),
            Isolation::InProcess | Isolation::InGame => WorkerThread::start().map(Backend::Thread),
        }
    }
}

fn start_process(mut command: Command) -> io::Result<Helper> {
    // The worker limits its own computing time. This patience is for one that is stopped or starved.
    let helper = Helper::start(&mut command, 4 * TIME_LIMIT, |it| it.args(["worker", FINGERPRINT]))?;
    helper.stream.set_write_timeout(Some(4 * TIME_LIMIT))?;
    os::limit_memory(&helper.child, MEMORY_LIMIT);
    Ok(helper)
}

fn ask_process(process: &mut Helper, task: &Task) -> Result<Reply, Failure> {
    message::send(&process.stream, task).and_then(|()| message::receive(&process.stream)).map_err(|error| {
        match error.kind() {
            io::ErrorKind::WouldBlock => Failure::TimedOut,
            _ => Failure::of_process(process.wait_for_end(), &os::last_text_of(&process.stderr)),
        }
    })
}

/// The whole life of `spvguard worker`. `fingerprint` is that of the checker which started it.
pub fn serve_as_worker(fingerprint: &str) -> io::Result<()> {
    if fingerprint != FINGERPRINT {
        return Err(io::Error::other("the checker is of another release"));
    }
    os::end_with_parent();
    let stream = os::connection()?;
    let thread = os::spawn_deep_thread("worker", move || {
        let mut runner = Runner::default();
        while let Ok(task) = message::receive(&stream) {
            os::limit_own_time(TIME_LIMIT);
            _ = message::send(&stream, &runner.take(task));
        }
    })?;
    thread.join().map_err(|_| io::Error::other("a step panicked"))
}

struct WorkerThread {
    tasks: Sender<Task>,
    replies: Receiver<Reply>,
    thread: JoinHandle<()>,
}

impl WorkerThread {
    fn start() -> io::Result<Self> {
        if ABANDONED.load(Relaxed) >= MOST_ABANDONED {
            return Err(io::Error::other(
                "too many threads are stuck; the spvguard program has no such limit",
            ));
        }
        let ((tasks, inbox), (outbox, replies)) = (channel(), channel());
        let thread = os::spawn_deep_thread("spvguard-work", move || {
            let mut runner = Runner::default();
            inbox.into_iter().for_each(|task| _ = outbox.send(runner.take(task)));
        })?;
        Ok(Self { tasks, replies, thread })
    }

    fn ask(self, task: Task) -> Result<(Reply, Self), Failure> {
        _ = self.tasks.send(task);
        match self.replies.recv_timeout(TIME_LIMIT) {
            Ok(reply) => Ok((reply, self)),
            Err(RecvTimeoutError::Disconnected) => Err(Failure::Crashed("it panicked".into())),
            Err(RecvTimeoutError::Timeout) => {
                ABANDONED.fetch_add(1, Relaxed);
                os::abandon(self.thread);
                Err(Failure::TimedOut)
            }
        }
    }
}
