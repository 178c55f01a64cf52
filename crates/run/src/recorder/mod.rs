//! The one sink that the hooks write to. It lives inside the game, and does no checking.

mod connection;
mod launch;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use spvguard_calls::text::Printable;
use spvguard_calls::{BorrowedCode, Call, CallId, Device, DeviceId, DeviceSetup};
use spvguard_journal::{JournalPaths, Record, Writer};
use spvguard_os as os;
use tracing::{error, info, warn};

use crate::protocol::{Reply, Request, StartMessage};
use crate::replacements::Replacements;
use crate::settings::Settings;
use crate::{folder, log, log_once, run_list};
use connection::Connection;
use launch::Launcher;

use spvguard_os::sync::{Mutex, PerProcess};

/// Destroying the last instance and exiting wait this long together.
const CLOSING_TIME: Duration = Duration::from_secs(2);

/// A burst of calls shares one record of the time.
const CLOCK_STEP_MS: u64 = 10;

/// Never freed: its threads run until the process ends, and a forked child must not unmap for its parent.
static CURRENT: PerProcess<Mutex<Option<&'static Recorder>>> = PerProcess::new();

pub struct Recorder {
    program: String,
    folder: PathBuf,
    pub replacements: Option<Replacements>,
    /// `None` once it has failed for good, or the process is exiting.
    journal: Mutex<Option<Writer>>,
    launcher: Mutex<Option<Launcher>>,
    connection: Arc<Connection>,
    devices: AtomicU32,
    calls: AtomicU64,
    started: Instant,
    /// The time in the last `Record::Clock`.
    clock: AtomicU64,
    closing_time: Mutex<Duration>,
    /// The checker has written out all that was recorded, and no device has come since.
    is_settled: AtomicBool,
}

impl Recorder {
    /// The run of this process, which its first device starts with its settings.
    pub fn with_device(device: &Device, settings: &Settings, can_name: bool) -> (&'static Self, DeviceId) {
        let mut complaints = settings.complaints.clone();
        let mut current = CURRENT.get().lock();
        let recorder =
            *current.get_or_insert_with(|| Box::leak(Box::new(Self::start(settings, &mut complaints))));

        let id = recorder.devices.fetch_add(1, Relaxed) + 1;
        let setup = DeviceSetup {
            profile: device.to_profile(),
            policy: settings.policy.clone(),
            can_name,
            is_watched: settings.watches,
        };
        recorder.announce(device, id);
        // A setting that does not take effect may be the one that a gate relies on.
        complaints.iter().filter(|it| is_new(it)).for_each(|it| error!("{}", Printable(it)));
        let file = settings.file.as_ref().map(|it| format!("settings are read from {}", it.display()));
        file.iter().filter(|it| is_new(it)).for_each(|it| info!("{}", Printable(it)));
        recorder.record(&Record::Device(id, setup));
        // A checker that lags is not waited for again and again.
        if recorder.is_settled.swap(false, Relaxed) {
            *recorder.closing_time.lock() = CLOSING_TIME;
        }
        if let Some(launcher) = recorder.launcher.lock().take().filter(|_| recorder.journal.lock().is_some())
        {
            recorder.connection.connect(launcher);
        }
        (recorder, id)
    }

    /// The run of this process, if it has one.
    pub fn current() -> Option<&'static Self> {
        // A signal handler may exit while its own thread holds the lock.
        *CURRENT.get().lock_within(CLOSING_TIME / 10)?
    }

    fn start(settings: &Settings, complaints: &mut Vec<String>) -> Self {
        let (program, folder) = folder::new_run(&settings.dump_dir);
        let mut journal = Writer::new(JournalPaths::of(&folder));
        let name = program.name.clone();
        let replacements = settings
            .replace_dir
            .as_ref()
            .and_then(|it| Replacements::list(it, &settings.search_path, complaints));
        let replaceable = replacements.iter().flat_map(Replacements::files);
        let records = [
            Record::Started(program),
            Record::System(os::describe_system()),
            Record::Launch(run_list::launch(&folder)),
        ];
        let mut records = records
            .into_iter()
            .chain(replaceable.map(|file| Record::Replaceable(file.display().to_string())));
        let started = records.try_for_each(|record| journal.append(&[], &record));
        drop(records);
        if let Err(error) = &started {
            complaints.push(cannot_record(&folder, error));
        }
        if os::is_lost_with_container(&settings.dump_dir) {
            complaints.push(lost_with_container(&settings.dump_dir));
        }
        let log = log::LogSettings { leaves_out_totals: run_list::add(&folder), ..settings.log.clone() };
        if let Err(error) = log::direct(&log, Some(&folder.join(folder::LOG))) {
            let file = settings.log.file.clone().unwrap_or_default();
            complaints.push(format!("cannot open the log file {}: {error}; using stderr", file.display()));
        }
        let start = StartMessage {
            run_folder: folder.clone().into(),
            pid: std::process::id(),
            log,
            tools: settings.tools.clone(),
            removes_old_runs: settings.is_default_dump_dir,
            is_replacement: false,
            zip: settings.zip_dir.clone().map(|folder| crate::protocol::ZipOrder {
                folder: folder.into(),
                home: std::env::home_dir().map(Into::into),
                user_names: os::user_names(),
            }),
        };
        Self {
            program: name,
            folder,
            replacements,
            journal: Mutex::new(started.ok().map(|()| journal)),
            launcher: Mutex::new(Some(Launcher::new(start, &settings.search_path))),
            connection: Arc::default(),
            devices: AtomicU32::new(0),
            calls: AtomicU64::new(0),
            started: Instant::now(),
            clock: AtomicU64::new(u64::MAX),
            closing_time: Mutex::new(CLOSING_TIME),
            is_settled: AtomicBool::new(false),
        }
    }

    fn announce(&self, device: &Device, id: DeviceId) {
        let (used, offered) = (device.api_version, device.offered_version());
        let version =
            if used == offered { used.to_string() } else { format!("{used} (the GPU offers {offered})") };
        let which = if id == 1 { String::new() } else { format!(", device {id},") };
        let (program, gpu, folder) = (&self.program, device.name(), self.folder.display());
        info!(
            "{}",
            Printable(format!("checking {program}{which} on {gpu}, Vulkan {version}; run folder {folder}"))
        );
    }

    pub fn record(&self, record: &Record) {
        self.append(&[], record);
    }

    /// Once this returns, no death of the process can lose the call. `None` where it is not recorded.
    pub fn begin(&self, code: &[BorrowedCode], call: Call) -> Option<CallId> {
        let now = self.started.elapsed().as_millis() as u64 / CLOCK_STEP_MS * CLOCK_STEP_MS;
        if self.clock.load(Relaxed) != now {
            self.record(&Record::Clock(now));
            // Only now may another thread's call go without the record.
            self.clock.store(now, Relaxed);
        }
        let id = self.calls.fetch_add(1, Relaxed);
        self.append(code, &Record::Call(id, call)).then_some(id)
    }

    /// Waits for the checker's reply. Without a checker it is empty.
    pub fn ask(&self, request: &Request) -> Reply {
        self.with_journal(Writer::confirm);
        self.connection.wait_for(request).unwrap_or_default()
    }

    /// The program has destroyed its last instance.
    pub fn close(&self) {
        self.record(&Record::Closed);
        self.with_journal(Writer::confirm);
        // Threads may not live to see the exit. Once their time is used up, even asking could fill the socket.
        if !self.connection.outlives_the_game() && !self.closing_time.lock().is_zero() {
            self.settle();
        }
    }

    pub fn exit(&self) {
        // The checker now deletes the journal, so other threads must not write to it again.
        let Some(mut writer) = self.journal.lock_within(CLOSING_TIME / 10).and_then(|mut it| it.take())
        else {
            return;
        };
        _ = writer.append(&[], &Record::Exited { thread: os::thread_id() }).and_then(|()| writer.confirm());
        writer.close();
        if !self.settle() {
            let folder = Printable(self.folder.display());
            match self.connection.outlives_the_game() {
                true => info!("the checker finishes alone, into {folder}"),
                false => warn!("not every shader is checked yet; `spvguard report` finishes {folder}"),
            }
        }
        log::flush(CLOSING_TIME / 20);
    }

    fn settle(&self) -> bool {
        // No reply would be heard.
        if os::other_threads_are_gone() {
            return self.is_settled.load(Relaxed);
        }
        let (started, allowed) = (Instant::now(), *self.closing_time.lock());
        // With no time left, a checker that has finished meanwhile can still say so.
        let is_settled = self.connection.ask(&Request::Settle, allowed.max(CLOSING_TIME / 40)).is_some();
        *self.closing_time.lock() = allowed.saturating_sub(started.elapsed());
        self.is_settled.store(is_settled, Relaxed);
        is_settled
    }

    fn append(&self, code: &[BorrowedCode], record: &Record) -> bool {
        let mut has_dropped = false;
        let is_written = self.with_journal(|journal| {
            if self.connection.is_gone() {
                journal.limit_size();
            }
            journal.append(code, record).inspect(|()| has_dropped = journal.has_dropped)
        });
        if has_dropped {
            log_once!(
                warn,
                "with no checker, the journal has reached its limit; it keeps its start and its end"
            );
        }
        is_written
    }

    fn with_journal(&self, write: impl FnOnce(&mut Writer) -> std::io::Result<()>) -> bool {
        let wait = || (!os::other_threads_are_gone()).then(|| self.journal.lock());
        let Some(mut journal) = self.journal.lock_within(Duration::ZERO).or_else(wait) else { return false };
        let Some(Err(error)) = journal.as_mut().map(write) else {
            return journal.is_some();
        };
        *journal = None;
        drop(journal);
        warn!("{}", Printable(cannot_record(&self.folder, &error)));
        self.connection.give_up();
        false
    }
}

fn cannot_record(folder: &std::path::Path, error: &std::io::Error) -> String {
    let (folder, scratch) = (folder.display(), os::scratch_folder());
    format!(
        "cannot write a journal to {folder} or to {}: {error}; no more shaders are checked",
        scratch.display()
    )
}

fn lost_with_container(dump_dir: &std::path::Path) -> String {
    format!(
        "{} is not shared with this container, so the run folder will be gone when the game ends. Set SPVGUARD_DUMP_DIR \
         to a shared folder, or share this one: with PRESSURE_VESSEL_FILESYSTEMS_RW in Steam, with --filesystem in Flatpak",
        dump_dir.display()
    )
}

/// Every device reads the settings anew, and each message about them is said once.
fn is_new(message: &str) -> bool {
    static SAID: PerProcess<Mutex<BTreeSet<String>>> = PerProcess::new();
    SAID.get().lock().insert(message.into())
}
