//! Runs a program that may hang.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::system::Job;

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    /// By Ctrl-C or the like, which was meant for us.
    Interrupted,
}

/// Unless the program ends by itself, it is killed with the processes that it has started.
pub fn run_within(command: &mut Command, limit: Option<Duration>, memory: Option<u64>) -> io::Result<Ending> {
    let (mut job, start) = (Job::start(command)?, Instant::now());
    memory.inspect(|bytes| crate::limit_memory(&job.child, *bytes));
    let ending = loop {
        if job.is_interrupted() {
            break Ending::Interrupted;
        } else if let Some(status) = job.child.try_wait()? {
            return Ok(Ending::Exited(status));
        } else if limit.is_some_and(|it| start.elapsed() > it) {
            break Ending::TimedOut;
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    job.kill();
    job.child.wait().map(|_| ending)
}
