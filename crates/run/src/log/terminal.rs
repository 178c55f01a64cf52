//! Stderr, or the file that the user gave in its place. One that takes no more holds up nobody.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use spvguard_calls::text::counted;
use spvguard_os::{self as os, Generation};

/// Long enough for a message to be out before a crash that follows it.
const PATIENCE: Duration = Duration::from_millis(50);
const MOST_WAITING: usize = 256 << 10;

/// A pipe or a console is written by a thread, since making it non-blocking would do so for the game too.
#[derive(Default)]
pub struct Terminal {
    pub file: Option<File>,
    queue: Mutex<Queue>,
    emptied: Condvar,
}

#[derive(Default)]
struct Queue {
    /// The first is being written.
    messages: VecDeque<Arc<str>>,
    bytes: usize,
    /// The process that has a thread for them. A fork has none.
    writer: Option<Generation>,
    /// In lines: in all, and since the terminal was last told.
    dropped: u64,
    untold: u64,
}

impl Terminal {
    pub fn new(file: Option<File>) -> Arc<Self> {
        Arc::new(Self { file, ..Self::default() })
    }

    pub fn write(self: &Arc<Self>, text: &str) {
        if self.file.as_ref().map_or_else(|| os::is_on_disk(&io::stderr()), os::is_on_disk) {
            return self.write_now(text);
        }
        if os::other_threads_are_gone() {
            // A console is the likeliest to have a reader.
            return if self.file.is_none() && io::stderr().is_terminal() {
                self.write_now(text)
            };
        }
        let mut queue = self.queue.lock();
        if queue.writer.is_some_and(Generation::is_current) {
            return queue.add(text);
        }
        *queue = Queue { dropped: queue.dropped, ..Queue::default() };
        queue.add(text);
        let terminal = self.clone();
        if os::spawn_thread("spvguard-log", move || terminal.write_queue()).is_ok() {
            queue.writer = Some(Generation::current());
            self.emptied.wait_while_for(&mut queue, |it| it.writer.is_some(), PATIENCE);
        }
    }

    /// Gives the number of lines that it has not taken by then.
    pub fn flush(&self, patience: Duration) -> u64 {
        let Some(mut queue) = self.queue.try_lock_for(patience).filter(|_| !os::other_threads_are_gone())
        else {
            return 0;
        };
        self.emptied.wait_while_for(&mut queue, |it| it.writer.is_some_and(Generation::is_current), patience);
        queue.dropped + queue.messages.iter().map(|it| lines(it)).sum::<u64>()
    }

    fn write_queue(&self) {
        let mut queue = self.queue.lock();
        while let Some(text) = queue.messages.front().cloned() {
            parking_lot::MutexGuard::unlocked(&mut queue, || self.write_now(&text));
            queue.messages.pop_front();
            queue.bytes -= text.len();
            if queue.messages.is_empty() && queue.untold > 0 {
                let count = counted(std::mem::take(&mut queue.untold), "line");
                queue.add(&format!("spvguard: {count} did not fit here; the run's own log has them all\n"));
            }
        }
        queue.writer = None;
        self.emptied.notify_all();
    }

    /// One write for a message, since the game and the checker share these files.
    fn write_now(&self, text: &str) {
        _ = match self.file.as_ref() {
            Some(mut file) => file.write_all(text.as_bytes()),
            None => io::stderr().write_all(text.as_bytes()),
        };
    }
}

impl Queue {
    fn add(&mut self, text: &str) {
        if self.bytes > MOST_WAITING {
            (self.dropped, self.untold) = (self.dropped + lines(text), self.untold + lines(text));
        } else {
            self.bytes += text.len();
            self.messages.push_back(text.into());
        }
    }
}

fn lines(text: &str) -> u64 {
    text.lines().count() as u64
}
