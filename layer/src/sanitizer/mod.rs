//! `SPVGUARD_SANITIZE`: the driver gets stages with checks in them, and what those report goes to the journal.
//!
//! The checker makes the code. Here the device gets the `features` that it needs, its `buffer` is read, and the
//! `stages` of a call are swapped.

mod addresses;
mod buffer;
mod features;
mod stages;

use std::collections::BTreeMap;
use std::sync::Arc;

use std::time::{Duration, Instant};

use ash::vk;
use spvguard_calls::capture::Salt;
use spvguard_calls::sanitizer::buffer::{DROPPED, ENDLESS_LOOP_COUNT, ENDLESS_LOOPS, SLOT_COUNT, TAKEN};
use spvguard_calls::sanitizer::{Coverage, Kind, Order, Report};
use spvguard_calls::{StageKind, Unfinished};
use spvguard_journal::Record;
use spvguard_os::sync::Mutex;
use spvguard_run::settings::Settings;
use tracing::warn;

use crate::recording::Recording;
use addresses::Addresses;
pub use buffer::ReportBuffer;
pub use features::{DeviceAdditions, INSTANCE_EXTENSIONS};
pub use stages::SanitizedCall;

/// A loop that was endless once is left early for this long. After that it may be honest work again.
const TIME_AS_ENDLESS: Duration = Duration::from_secs(2);

pub struct Sanitizer {
    order: Arc<Order>,
    device: vk::Device,
    /// The report buffer's. Without a buffer the order has an obstacle for every stage.
    address: u64,
    /// Keeps this device's code out of the program's caches, since it holds that address.
    pub salt: Salt,
    /// `None` once the device is being destroyed.
    reader: Mutex<Option<Reader>>,
    /// The modules of creations that the driver has deferred.
    deferred_modules: Mutex<Vec<vk::ShaderModule>>,
}

struct Reader {
    buffer: ReportBuffer,
    addresses: Addresses,
    /// The count that the journal has for each slot.
    recorded: BTreeMap<u32, u32>,
    dropped: u32,
    last_amnesty: Instant,
}

/// How much of the buffer is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// This costs the program's thread one word, unless a new fault has come.
    NewFaults,
    /// So are counts that have doubled, which keeps a fault in every frame to a few records.
    GrownCounts,
    Everything,
}

impl Sanitizer {
    /// `buffer` fails with the reason why no stage can be sanitized.
    pub fn new(
        device: vk::Device,
        settings: &Settings,
        buffer: Result<ReportBuffer, String>,
        mut obstacles: Vec<(u32, String)>,
    ) -> Self {
        if let Err(why) = &buffer {
            obstacles = vec![(u32::MAX, why.clone())];
        }
        for (stages, why) in &obstacles {
            let which =
                if stages.is_power_of_two() { format!("{} ", StageKind(*stages)) } else { String::new() };
            warn!("no {which}shader is sanitized, since {why}");
        }
        let reader = buffer.ok().map(|buffer| Reader {
            buffer,
            addresses: Addresses::default(),
            recorded: BTreeMap::new(),
            dropped: 0,
            last_amnesty: Instant::now(),
        });
        Self {
            order: Order { options: settings.sanitize.clone(), only: settings.only.clone(), obstacles }
                .into(),
            device,
            address: reader.as_ref().map_or(0, |it| it.buffer.address),
            salt: Salt::new(),
            reader: Mutex::new(reader),
            deferred_modules: Mutex::default(),
        }
    }

    pub fn checks_addresses(&self) -> bool {
        self.order.options.kinds.contains(&Kind::Addresses)
    }

    /// Copies what shaders have reported into the journal. `unfinished` is asked only where a fault is new.
    pub fn read_reports(
        &self,
        depth: Depth,
        recording: &Recording,
        unfinished: impl FnOnce() -> Vec<Unfinished>,
    ) {
        // The lock is held while the record is written, so that no thread ends the program before that.
        let Some(reader) = &mut *self.reader.lock() else { return };
        let (known, reports) = (reader.recorded.len(), reader.changed_reports(depth));
        let has_new = reader.recorded.len() > known;
        if has_new {
            recording.record_fault(|device| Record::Faults { device, reports, unfinished: unfinished() });
        } else if !reports.is_empty() {
            recording.record(|device| Record::Faults { device, reports, unfinished: Vec::new() });
        }
        if depth == Depth::NewFaults && !has_new {
            return;
        }
        let dropped = reader.buffer.load(DROPPED);
        if dropped > reader.dropped {
            let dropped_reports = (dropped - std::mem::replace(&mut reader.dropped, dropped)).into();
            recording.record(|_| Record::Sanitized(Coverage { dropped_reports, ..Coverage::default() }));
        }
        if reader.last_amnesty.elapsed() > TIME_AS_ENDLESS {
            reader.last_amnesty = Instant::now();
            (0..ENDLESS_LOOP_COUNT).for_each(|at| reader.buffer.store(ENDLESS_LOOPS + at, 0));
        }
    }

    pub fn with_addresses(&self, change: impl FnOnce(&mut Addresses, &ReportBuffer)) {
        if let Some(Reader { addresses, buffer, .. }) = &mut *self.reader.lock() {
            change(addresses, buffer);
        }
    }

    /// # Safety
    /// The device is about to be destroyed, and `next` are its commands.
    pub unsafe fn destroy(&self, next: &crate::commands::DeviceCommands) {
        let (reader, modules) =
            (self.reader.lock().take(), std::mem::take(&mut *self.deferred_modules.lock()));
        // SAFETY: the caller's promise, under which no work runs and no creation goes on.
        unsafe {
            stages::destroy_modules(self.device, next, modules);
            reader.into_iter().for_each(|it| it.buffer.destroy());
        }
    }
}

impl Reader {
    fn changed_reports(&mut self, depth: Depth) -> Vec<Report> {
        let slots = match depth {
            _ if self.buffer.load(TAKEN) as usize > self.recorded.len() => Vec::from_iter(0..SLOT_COUNT),
            Depth::NewFaults => Vec::new(),
            _ => self.recorded.keys().copied().collect(),
        };
        let changed = slots.into_iter().filter_map(|slot| {
            let report = self.buffer.report(slot)?;
            let recorded = self.recorded.entry(slot).or_default();
            let least = if depth == Depth::Everything { *recorded + 1 } else { *recorded * 2 };
            (report.count >= least).then(|| *recorded = report.count).map(|()| report)
        });
        changed.collect()
    }
}
