//! Where steps run: a process that may crash, or a thread that can only be left behind.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::Child;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;

use super::step::{Failure, Gpus, MEMORY_LIMIT, Outcome, Performer, Step, TIME_LIMIT, Task};
use crate::os::{self, Stream};
use crate::protocol;

/// Each keeps its memory, inside the game.
const MOST_ABANDONED: usize = 8;
static ABANDONED: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq)]
pub enum Isolation {
    Processes,
    Threads,
}

pub struct Sandbox {
    pub isolation: Isolation,
    /// Started on demand, and again after a failure.
    worker: Option<Worker>,
    /// What that worker was last told.
    last_gpus: Option<Gpus>,
}

/// From a worker that is still alive.
type Reply = Result<Outcome, String>;

enum Worker {
    Process(WorkerProcess),
    Thread(WorkerThread),
}

impl Sandbox {
    pub fn new(isolation: Isolation) -> Self {
        Self { isolation, worker: None, last_gpus: None }
    }

    pub fn run(&mut self, mut task: Task) -> Result<Outcome, Failure> {
        self.last_gpus.take_if(|_| self.worker.is_none());
        if let Step::Rules { gpus, .. } = &mut task.step {
            let before = std::mem::replace(&mut self.last_gpus, gpus.clone());
            gpus.take_if(|it| Some(&*it) == before.as_ref());
        }
        let worker = self.worker.take().map_or_else(|| self.start(), Ok);
        let (outcome, worker) = match worker.map_err(|error| Failure::Unavailable(error.to_string()))? {
            Worker::Process(mut process) => (process.run(&task)?, Worker::Process(process)),
            Worker::Thread(thread) => {
                thread.run(task).map(|(outcome, thread)| (outcome, Worker::Thread(thread)))?
            }
        };
        self.worker = Some(worker);
        outcome.map_err(Failure::Unavailable)
    }

    fn start(&self) -> io::Result<Worker> {
        match self.isolation {
            Isolation::Processes => WorkerProcess::start().map(Worker::Process),
            Isolation::Threads => WorkerThread::start().map(Worker::Thread),
        }
    }
}

struct WorkerProcess {
    child: Child,
    stream: Stream,
    last_words: File,
}

impl WorkerProcess {
    fn start() -> io::Result<Self> {
        let mut command = os::own_command();
        let (stream, last_words) = (os::connect(&mut command)?, os::memory_file()?);
        // The worker limits its own computing time. This is for one that is stopped or starved.
        stream.set_read_timeout(Some(4 * TIME_LIMIT))?;
        stream.set_write_timeout(Some(4 * TIME_LIMIT))?;
        // Otherwise mimalloc aborts without a word when memory runs out, which looks like a crash.
        command.env("MIMALLOC_SHOW_ERRORS", "1");
        let child = command.arg("worker").stderr(last_words.try_clone()?).spawn()?;
        os::limit_memory(&child, MEMORY_LIMIT);
        Ok(Self { child, stream, last_words })
    }

    fn run(&mut self, task: &Task) -> Result<Reply, Failure> {
        protocol::send(&self.stream, task).and_then(|()| protocol::receive(&self.stream)).map_err(|error| {
            if error.kind() == io::ErrorKind::WouldBlock {
                return Failure::TimedOut;
            }
            _ = self.stream.shutdown(std::net::Shutdown::Both);
            let status = self.child.wait().unwrap_or_default();
            Failure::of_process(status, &read_back(&self.last_words))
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

/// The whole life of `spvguard worker`.
pub fn work() -> io::Result<()> {
    let stream = os::connection()?;
    let thread = os::spawn_deep_thread("worker", move || {
        let mut performer = Performer::default();
        while let Ok(task) = protocol::receive(&stream) {
            os::limit_own_time(TIME_LIMIT);
            _ = protocol::send(&stream, &performer.perform(task));
        }
    })?;
    thread.join().map_err(|_| io::Error::other("a step panicked"))
}

struct WorkerThread {
    tasks: Sender<Task>,
    outcomes: Receiver<Reply>,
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
            let mut performer = Performer::default();
            inbox.into_iter().for_each(|task| _ = outbox.send(performer.perform(task)));
        })?;
        Ok(Self { tasks, outcomes, thread })
    }

    fn run(self, task: Task) -> Result<(Reply, Self), Failure> {
        _ = self.tasks.send(task);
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
