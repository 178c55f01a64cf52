//! A child process that answers requests, and may crash while it does: a worker, or a driver in a replay.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use crate::{Stream, connect, memory_file};

/// The process is killed when this is dropped.
pub struct Helper {
    pub child: Child,
    /// Its other end is the child's `connection`.
    pub stream: Stream,
    pub stderr: File,
}

impl Helper {
    /// A read from the stream waits for at most `patience`. `adjust` gets the command last, so it can also change its stdout.
    pub fn start(
        command: &mut Command,
        patience: Duration,
        adjust: impl FnOnce(&mut Command) -> &mut Command,
    ) -> io::Result<Self> {
        let (stream, stderr) = (connect(command)?, memory_file()?);
        stream.set_read_timeout(Some(patience))?;
        Ok(Self { child: adjust(command).stderr(stderr.try_clone()?).spawn()?, stream, stderr })
    }

    /// For a child whose stream has broken.
    pub fn wait_for_end(&mut self) -> ExitStatus {
        _ = self.stream.shutdown(std::net::Shutdown::Both);
        self.child.wait().unwrap_or_default()
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The last MiB that a process wrote to a `memory_file`.
pub fn last_text_of(mut file: &File) -> String {
    let (mut bytes, size) = (Vec::new(), file.metadata().map_or(0, |it| it.len()));
    _ = file.seek(SeekFrom::Start(size.saturating_sub(1 << 20))).and_then(|_| file.read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}
