//! Starts a checker: the `spvguard` program where it is at hand, and threads where it is not.

use std::env::consts::EXE_EXTENSION;
use std::io;
use std::path::{Path, PathBuf};

use tracing::warn;

use crate::Printable;
use crate::os::{self, Stream};
use crate::protocol::{self, Briefing};

pub struct Launcher {
    briefing: Briefing,
    program: Option<PathBuf>,
}

impl Launcher {
    pub fn new(briefing: Briefing, search_path: &[PathBuf]) -> Self {
        let library = os::library_path().unwrap_or_default();
        let beside = library.parent().map(Path::to_owned);
        // The library may be in `lib`, or in a folder for its architecture below that.
        let in_prefix = library.ancestors().skip(2).take(2).map(|prefix| prefix.join("bin"));
        let folders = beside.into_iter().chain(in_prefix).chain(search_path.iter().cloned());
        let programs = folders.map(|it| it.join("spvguard").with_extension(EXE_EXTENSION));
        let program = programs.filter(|it| it.is_absolute()).find(|it| os::is_program(it));
        Self { briefing, program }
    }

    pub fn uses_process(&self) -> bool {
        self.program.is_some()
    }

    /// `None` where no checker can be had.
    pub fn launch(&mut self) -> Option<Stream> {
        if let Some(program) = &self.program {
            match start_process(program, &self.briefing) {
                Ok(stream) => return Some(stream),
                Err(error) => self.distrust_program(&error.to_string()),
            }
        }
        let explain =
            |error: &io::Error| warn!("shaders are only recorded, for `spvguard report` to check: {error}");
        start_threads(&self.briefing).inspect_err(explain).ok()
    }

    pub fn launch_replacement(&mut self) -> Option<Stream> {
        self.briefing.is_replacement = true;
        self.launch()
    }

    pub fn distrust_program(&mut self, why: &str) {
        if let Some(program) = self.program.take() {
            warn!("{} does not serve as the checker: {why}", Printable(program.display()));
        }
    }
}

fn start_process(program: &Path, briefing: &Briefing) -> io::Result<Stream> {
    let (ours, theirs) = Stream::pair()?;
    protocol::send(&ours, briefing)?;
    os::spawn_detached(program, &["checker", &protocol::VERSION.to_string()], theirs)?;
    Ok(ours)
}

#[cfg(feature = "validator")]
fn start_threads(briefing: &Briefing) -> io::Result<Stream> {
    let ((ours, theirs), briefing) = (Stream::pair()?, briefing.clone());
    os::spawn_thread("spvguard", move || crate::checker::serve_on_threads(&briefing, theirs))?;
    Ok(ours)
}

#[cfg(not(feature = "validator"))]
fn start_threads(_: &Briefing) -> io::Result<Stream> {
    Err(io::Error::other("this build of the layer needs the spvguard program beside it or on PATH"))
}
