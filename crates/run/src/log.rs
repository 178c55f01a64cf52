//! Where `tracing` events go: to the terminal or the user's file, and to the run's own log.

use std::ffi::OsString;
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Write as _};
use std::path::Path;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use spvguard_os as os;
use tracing::field::Field;
use tracing::{Event, Metadata, Subscriber, span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Level {
    Off,
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogSettings {
    pub level: Level,
    /// Takes the log in place of stderr.
    pub file: Option<OsString>,
    /// `spvguard run` prints the totals, so they do not go to stderr.
    pub leaves_out_totals: bool,
}

impl LogSettings {
    /// Only the run's own log is written.
    pub fn silent() -> Self {
        Self { level: Level::Off, ..Self::default() }
    }
}

/// The `tracing` target of a run's totals.
pub const TOTALS: &str = "totals";

struct Outputs {
    level: Level,
    leaves_out_totals: bool,
    file: Option<File>,
    run_log: Option<File>,
}

static OUTPUTS: RwLock<Outputs> =
    RwLock::new(Outputs { level: Level::Info, leaves_out_totals: false, file: None, run_log: None });

/// Until `direct` is called, the log goes to stderr.
pub fn install() {
    _ = tracing::subscriber::set_global_default(Log);
}

/// Fails where the user's file cannot be opened. The log then goes to stderr.
pub fn direct(settings: &LogSettings, run_log: Option<&Path>) -> io::Result<()> {
    let append = |path: &Path| File::options().create(true).append(true).open(path);
    let (file, outcome) = match settings.file.as_ref().map(|path| append(path.as_ref())).transpose() {
        Ok(file) => (file, Ok(())),
        Err(error) => (None, Err(error)),
    };
    // A run folder that cannot be written is reported where its journal fails.
    *OUTPUTS.write() = Outputs {
        level: settings.level,
        leaves_out_totals: settings.leaves_out_totals,
        file,
        run_log: run_log.and_then(|it| append(it).ok()),
    };
    install();
    outcome
}

/// Runs `work` with the log going to this run's file alone.
pub fn aside<T>(run_log: &Path, work: impl FnOnce() -> T) -> T {
    let run_log = File::options().create(true).append(true).open(run_log).ok();
    let quiet = Outputs { level: Level::Off, leaves_out_totals: false, file: None, run_log };
    let before = std::mem::replace(&mut *OUTPUTS.write(), quiet);
    install();
    let outcome = work();
    *OUTPUTS.write() = before;
    outcome
}

/// Logs the first time that this line of code is reached.
#[macro_export]
macro_rules! log_once {
    ($level:ident, $($message:tt)+) => {{
        static SAID: std::sync::Once = std::sync::Once::new();
        SAID.call_once(|| tracing::$level!($($message)+));
    }};
}

struct Log;

impl Subscriber for Log {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn event(&self, event: &Event) {
        let level = match *event.metadata().level() {
            tracing::Level::ERROR => Level::Error,
            tracing::Level::WARN => Level::Warn,
            tracing::Level::INFO => Level::Info,
            _ => Level::Debug,
        };
        let outputs = OUTPUTS.read();
        // A quiet terminal does not thin out the evidence.
        if level > outputs.level.max(Level::Info) {
            return;
        }
        let mut text = String::from("spvguard: ");
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| _ = write!(text, "{value:?}"));
        text.push('\n');
        // One write for a message, since the game and the checker share these files.
        os::shielded(|| {
            if level <= outputs.level {
                os::tell_debugger(&text);
                _ = match outputs.file.as_ref() {
                    Some(mut file) => file.write_all(text.as_bytes()),
                    None if outputs.leaves_out_totals && event.metadata().target() == TOTALS => Ok(()),
                    None => io::stderr().write_all(text.as_bytes()),
                };
            }
            _ = outputs.run_log.as_ref().map(|mut file| file.write_all(text.as_bytes()));
        });
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
