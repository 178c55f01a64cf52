//! Stderr, or the file that the user gave in its place. One that takes no more holds up nobody.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use spvguard_calls::text::counted;
use spvguard_os::sync::{Condvar, Mutex, PerProcess};
use spvguard_os::{self as os};

/// Long enough for a message to be out before a crash that follows it.
const PATIENCE: Duration = Duration::from_millis(50);
const MOST_WAITING: usize = 256 << 10;

/// A pipe or a console is written by a thread, since making it non-blocking would do so for the game too.
#[derive(Default)]
pub struct Terminal {
    pub file: Option<File>,
    /// The condition variable tells when the queue is empty.
    queue: PerProcess<(Mutex<Queue>, Condvar)>,
}

#[derive(Default)]
struct Queue {
    /// The first message is the one being written.
    messages: VecDeque<Arc<str>>,
    bytes: usize,
    has_thread: bool,
    /// These two count dropped lines: in all, and since the terminal was last told.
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
        let (queue, emptied) = self.queue.get();
        let mut queue = queue.lock();
        queue.add(text);
        let terminal = self.clone();
        if !queue.has_thread && os::spawn_thread("spvguard-log", move || terminal.write_queue()).is_ok() {
            queue.has_thread = true;
            drop(emptied.wait_while(queue, PATIENCE, |it| it.has_thread));
        }
    }

    /// Gives the number of lines that it has not taken by then.
    pub fn flush(&self, patience: Duration) -> u64 {
        let (queue, emptied) = self.queue.get();
        let Some(queue) = queue.lock_within(patience).filter(|_| !os::other_threads_are_gone()) else {
            return 0;
        };
        let queue = emptied.wait_while(queue, patience, |it| it.has_thread);
        queue.dropped + queue.messages.iter().map(|it| lines(it)).sum::<u64>()
    }

    fn write_queue(&self) {
        let (shared, emptied) = self.queue.get();
        let mut queue = shared.lock();
        while let Some(text) = queue.messages.front().cloned() {
            drop(queue);
            self.write_now(&text);
            queue = shared.lock();
            queue.messages.pop_front();
            queue.bytes -= text.len();
            if queue.messages.is_empty() && queue.untold > 0 {
                let count = counted(std::mem::take(&mut queue.untold), "line");
                queue.add(&format!("spvguard: {count} did not fit here; the run's own log has them all\n"));
            }
        }
        queue.has_thread = false;
        emptied.notify_all();
    }

    /// A message takes one write, since the game and the checker share these files.
    fn write_now(&self, text: &str) {
        _ = match self.file.as_ref() {
            Some(mut file) => file.write_all(text.as_bytes()),
            None => os::write_to_stderr(text),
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
