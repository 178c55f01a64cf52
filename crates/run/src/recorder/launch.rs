//! Starts a checker: the `spvguard` program where it is at hand, and threads where it is not.

use std::io;
use std::path::{Path, PathBuf};

use spvguard_calls::text::Printable;
use spvguard_os::{self as os, Stream, message};
use tracing::warn;

use crate::protocol::{self, StartMessage};

pub struct Launcher {
    start: StartMessage,
    program: Option<PathBuf>,
}

impl Launcher {
    pub fn new(start: StartMessage, search_path: &[PathBuf]) -> Self {
        Self { start, program: os::find_spvguard(search_path) }
    }

    pub fn uses_process(&self) -> bool {
        self.program.is_some()
    }

    /// `None` where no checker can be had.
    pub fn launch(&mut self) -> Option<Stream> {
        if let Some(program) = &self.program {
            match start_process(program, &self.start) {
                Ok(stream) => return Some(stream),
                Err(error) => self.distrust_program(&error.to_string()),
            }
        }
        let explain =
            |error: &io::Error| warn!("shaders are only recorded, for `spvguard report` to check: {error}");
        start_threads(&self.start).inspect_err(explain).ok()
    }

    pub fn launch_replacement(&mut self) -> Option<Stream> {
        self.start.is_replacement = true;
        self.launch()
    }

    pub fn distrust_program(&mut self, why: &str) {
        if let Some(program) = self.program.take() {
            warn!("{} does not serve as the checker: {why}", Printable(program.display()));
        }
    }
}

fn start_process(program: &Path, start: &StartMessage) -> io::Result<Stream> {
    let (ours, theirs) = Stream::pair()?;
    message::send(&ours, start)?;
    os::spawn_detached(program, &["checker", &protocol::VERSION.to_string()], theirs)?;
    Ok(ours)
}

#[cfg(feature = "checker")]
fn start_threads(start: &StartMessage) -> io::Result<Stream> {
    let ((ours, theirs), start) = (Stream::pair()?, start.clone());
    os::spawn_thread("spvguard", move || crate::live::serve_on_threads(&start, theirs))?;
    Ok(ours)
}

#[cfg(not(feature = "checker"))]
fn start_threads(_: &StartMessage) -> io::Result<Stream> {
    Err(io::Error::other("this build of the layer needs the spvguard program beside it or on PATH"))
}
