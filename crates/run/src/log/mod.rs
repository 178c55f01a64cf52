//! Where `tracing` events go: to the terminal or the user's file, and to the run's own log.

mod terminal;

use std::ffi::OsString;
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Write as _};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use spvguard_calls::text::{REPEATS, counted};
use spvguard_os as os;
use tracing::field::Field;
use tracing::{Event, Metadata, Subscriber, span};

use arc_swap::ArcSwapOption;
use terminal::Terminal;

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
    /// A silent log writes only to the run's own log file.
    pub fn silent() -> Self {
        Self { level: Level::Off, ..Self::default() }
    }
}

/// The `tracing` target of a run's totals.
pub const TOTALS: &str = "totals";

#[derive(Default)]
struct Outputs {
    level: Level,
    leaves_out_totals: bool,
    terminal: Arc<Terminal>,
    run_log: Option<File>,
}

/// It has no lock, so a forked child can go on with its parent's.
static OUTPUTS: ArcSwapOption<Outputs> = ArcSwapOption::const_empty();

/// Until `direct` is called, the log goes to stderr.
pub fn install() {
    // A second subscriber would make `tracing` take a lock for each new message.
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
    if !IS_INSTALLED.swap(true, Relaxed) {
        OUTPUTS.compare_and_swap(&None::<Arc<_>>, Some(Arc::default()));
        _ = tracing::subscriber::set_global_default(Log);
    }
}

/// Fails where the user's file cannot be opened. The log then goes to stderr.
pub fn direct(settings: &LogSettings, run_log: Option<&Path>) -> io::Result<()> {
    let append = |path: &Path| File::options().create(true).append(true).open(path);
    let (file, outcome) = match settings.file.as_ref().map(|path| append(path.as_ref())).transpose() {
        Ok(file) => (file, Ok(())),
        Err(error) => (None, Err(error)),
    };
    // A run folder that cannot be written is reported where its journal fails.
    OUTPUTS.store(Some(Arc::new(Outputs {
        level: settings.level,
        leaves_out_totals: settings.leaves_out_totals,
        terminal: Terminal::new(file),
        run_log: run_log.and_then(|it| append(it).ok()),
    })));
    install();
    outcome
}

/// For the end of a process. The run's own log gets the count of what the terminal has not taken.
pub fn flush(patience: Duration) {
    let Some(outputs) = OUTPUTS.load_full() else { return };
    if let (lines @ 1.., Some(mut file)) = (outputs.terminal.flush(patience), outputs.run_log.as_ref()) {
        let text = format!(
            "spvguard: the terminal took no more, and lacks {} of this log\n",
            counted(lines, "line")
        );
        _ = os::with_signals_blocked(|| file.write_all(text.as_bytes()));
    }
}

/// Runs `work` with the log going to this run's file alone.
pub fn aside<T>(run_log: &Path, work: impl FnOnce() -> T) -> T {
    let run_log = File::options().create(true).append(true).open(run_log).ok();
    let quiet = Outputs { level: Level::Off, run_log, ..Outputs::default() };
    install();
    let before = OUTPUTS.swap(Some(quiet.into()));
    let outcome = work();
    OUTPUTS.store(before);
    outcome
}

/// Logs the first time that this line of code is reached.
#[macro_export]
macro_rules! log_once {
    ($level:ident, $($message:tt)+) => {{
        static IS_SAID: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        if !IS_SAID.swap(true, std::sync::atomic::Ordering::Relaxed) {
            tracing::$level!($($message)+);
        }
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
        let Some(outputs) = OUTPUTS.load_full() else { return };
        // A quiet terminal does not thin out the evidence.
        if level > outputs.level.max(Level::Info) {
            return;
        }
        let mut text = String::from("spvguard: ");
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| _ = write!(text, "{value:?}"));
        text.push('\n');
        let target = event.metadata().target();
        let is_too_much = target == REPEATS || target == TOTALS && outputs.leaves_out_totals;
        os::with_signals_blocked(|| {
            _ = outputs.run_log.as_ref().map(|mut file| file.write_all(text.as_bytes()));
            if level <= outputs.level && (outputs.terminal.file.is_some() || !is_too_much) {
                os::tell_debugger(&text);
                outputs.terminal.write(&text);
            }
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
