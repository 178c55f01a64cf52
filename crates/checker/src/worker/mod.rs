//! Where steps run: a process that may crash, or a thread that can only be left behind.

mod assembler;
mod failure;
pub mod spirv_val;
mod step;
mod values;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use spvguard_os::{self as os, Stream, message};

use crate::FINGERPRINT;
pub use assembler::Assembler;
pub use failure::{Failure, MEMORY_LIMIT, TIME_LIMIT};
use step::StepRunner;
pub use step::{Gpus, RuleSet, Step, StepOutput, Task, ValidatorInfo};

/// Far more than a batch needs, and little beside the time that a module which hangs then takes alone.
const BATCH_TIME_LIMIT: Duration = Duration::from_secs(1);
/// Each keeps its memory.
const MOST_ABANDONED: usize = 8;
static ABANDONED: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, PartialEq)]
pub enum Isolation {
    /// In workers, which are this very program.
    OwnWorkers,
    /// In workers, which are this `spvguard` program.
    Workers(PathBuf),
    InProcess,
    /// In a game's process, without the steps that crash most often.
    InGame,
}

impl Isolation {
    pub fn has_workers(&self) -> bool {
        matches!(self, Self::OwnWorkers | Self::Workers(_))
    }
}

pub struct Worker {
    pub isolation: Isolation,
    /// Started on demand, and again after a failure.
    backend: Option<Backend>,
    /// What it was last told.
    last_gpus: Option<Arc<Gpus>>,
}

/// From a worker that is still alive.
type Reply = Result<StepOutput, String>;

enum Backend {
    Process(WorkerProcess),
    Thread(WorkerThread),
}

impl Worker {
    pub fn new(isolation: Isolation) -> Self {
        Self { isolation, backend: None, last_gpus: None }
    }

    /// The next step gets a new process or thread.
    pub fn restart(&mut self) {
        self.backend = None;
    }

    pub fn run(&mut self, task: Task) -> Result<StepOutput, Failure> {
        let reply = self.run_all(vec![task], TIME_LIMIT)?.pop();
        reply.unwrap_or_else(|| Err("it gave no reply".into())).map_err(Failure::Unavailable)
    }

    /// `None` where any of them fails, and where they take long.
    pub fn run_batch(&mut self, tasks: Vec<Task>) -> Option<Vec<StepOutput>> {
        self.run_all(tasks, BATCH_TIME_LIMIT).ok()?.into_iter().map(Result::ok).collect()
    }

    /// `time_limit` is for a process. A thread that is given up is lost, so it always has the whole time.
    fn run_all(&mut self, mut tasks: Vec<Task>, time_limit: Duration) -> Result<Vec<Reply>, Failure> {
        self.last_gpus.take_if(|_| self.backend.is_none());
        for gpus in tasks.iter_mut().filter_map(Task::gpus) {
            let before = std::mem::replace(&mut self.last_gpus, gpus.clone());
            gpus.take_if(|it| before.is_some_and(|before| Arc::ptr_eq(it, &before)));
        }
        let backend = self.backend.take().map_or_else(|| self.start(), Ok);
        let (replies, backend) = match backend.map_err(|error| Failure::Unavailable(error.to_string()))? {
            Backend::Process(mut process) => (process.run(&tasks, time_limit)?, Backend::Process(process)),
            Backend::Thread(thread) => {
                thread.run(tasks).map(|(replies, thread)| (replies, Backend::Thread(thread)))?
            }
        };
        self.backend = Some(backend);
        Ok(replies)
    }

    fn start(&self) -> io::Result<Backend> {
        match &self.isolation {
            Isolation::OwnWorkers => WorkerProcess::start(os::own_command()).map(Backend::Process),
            Isolation::Workers(program) => {
                WorkerProcess::start(os::clean_command(program)).map(Backend::Process)
            }
            Isolation::InProcess | Isolation::InGame => WorkerThread::start().map(Backend::Thread),
        }
    }
}

struct WorkerProcess {
    child: Child,
    stream: Stream,
    stderr: File,
}

impl WorkerProcess {
    fn start(mut command: Command) -> io::Result<Self> {
        let (stream, stderr) = (os::connect(&mut command)?, os::memory_file()?);
        // The worker limits its own computing time. This is for one that is stopped or starved.
        stream.set_read_timeout(Some(4 * TIME_LIMIT))?;
        stream.set_write_timeout(Some(4 * TIME_LIMIT))?;
        let child = command.args(["worker", FINGERPRINT]).stderr(stderr.try_clone()?).spawn()?;
        os::limit_memory(&child, MEMORY_LIMIT);
        Ok(Self { child, stream, stderr })
    }

    fn run(&mut self, tasks: &[Task], time_limit: Duration) -> Result<Vec<Reply>, Failure> {
        message::send(&self.stream, &(tasks, time_limit))
            .and_then(|()| message::receive(&self.stream))
            .map_err(|error| {
                if error.kind() == io::ErrorKind::WouldBlock {
                    return Failure::TimedOut;
                }
                _ = self.stream.shutdown(std::net::Shutdown::Both);
                let status = self.child.wait().unwrap_or_default();
                Failure::of_process(status, &read_back(&self.stderr))
            })
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// What a process wrote to a memory file.
pub fn read_back(mut file: &File) -> String {
    let mut bytes = Vec::new();
    _ = file.rewind().and_then(|()| file.take(1 << 20).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The whole life of `spvguard worker`. `fingerprint` is that of the checker which started it.
pub fn serve_as_worker(fingerprint: &str) -> io::Result<()> {
    if fingerprint != FINGERPRINT {
        return Err(io::Error::other("the checker is of another release"));
    }
    os::end_with_parent();
    let stream = os::connection()?;
    let thread = os::spawn_deep_thread("worker", move || {
        let mut runner = StepRunner::default();
        while let Ok((tasks, time_limit)) = message::receive(&stream) {
            os::limit_own_time(time_limit);
            _ = message::send(&stream, &runner.perform(tasks));
        }
    })?;
    thread.join().map_err(|_| io::Error::other("a step panicked"))
}

struct WorkerThread {
    tasks: Sender<Vec<Task>>,
    outcomes: Receiver<Vec<Reply>>,
    thread: JoinHandle<()>,
}

impl WorkerThread {
    fn start() -> io::Result<Self> {
        if ABANDONED.load(Relaxed) >= MOST_ABANDONED {
            return Err(io::Error::other(
                "too many threads are stuck; the spvguard program has no such limit",
            ));
        }
        let ((tasks, inbox), (outbox, outcomes)) = (channel(), channel());
        let thread = os::spawn_deep_thread("spvguard-work", move || {
            let mut runner = StepRunner::default();
            inbox.into_iter().for_each(|tasks| _ = outbox.send(runner.perform(tasks)));
        })?;
        Ok(Self { tasks, outcomes, thread })
    }

    fn run(self, tasks: Vec<Task>) -> Result<(Vec<Reply>, Self), Failure> {
        _ = self.tasks.send(tasks);
        match self.outcomes.recv_timeout(TIME_LIMIT) {
            Ok(outcome) => Ok((outcome, self)),
            Err(RecvTimeoutError::Disconnected) => Err(Failure::Crashed("it panicked".into())),
            Err(RecvTimeoutError::Timeout) => {
                ABANDONED.fetch_add(1, Relaxed);
                os::abandon(self.thread);
                Err(Failure::TimedOut)
            }
        }
    }
}
