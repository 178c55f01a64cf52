//! `SPVGUARD_SANITIZE`: the driver gets stages with checks in them, and what those report goes to the journal.
//!
//! The checker makes the code, and `swapping` hands it over. Here the device gets the `features` that it needs, and its `buffer` is read.

mod addresses;
mod buffer;
mod features;

use std::collections::BTreeMap;

use std::time::{Duration, Instant};

use spvguard_calls::sanitizer::buffer::{DROPPED, ENDLESS_LOOP_COUNT, ENDLESS_LOOPS, SLOT_COUNT, TAKEN};
use spvguard_calls::sanitizer::{Coverage, Kind, Report};
use spvguard_calls::{StageKind, Unfinished};
use spvguard_journal::Record;
use spvguard_os::sync::Mutex;
use spvguard_run::settings::Settings;
use tracing::warn;

use crate::recording::Recording;
use addresses::Addresses;
pub use buffer::ReportBuffer;
pub use features::{DeviceAdditions, INSTANCE_EXTENSIONS};

/// A loop that was endless once is left early for this long. After that it may be honest work again.
const TIME_AS_ENDLESS: Duration = Duration::from_secs(2);

pub struct Sanitizer {
    pub checks_addresses: bool,
    /// The report buffer's address, or 0.
    pub address: u64,
    /// What the device lacks, each with the `VkShaderStageFlags` that it rules out.
    pub obstacles: Vec<(u32, String)>,
    /// `None` once the device is being destroyed.
    reader: Mutex<Option<Reader>>,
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
    /// Counts that have doubled are read too, which keeps a fault in every frame to a few records.
    GrownCounts,
    Everything,
}

impl Sanitizer {
    /// `buffer` fails with the reason why no stage can be sanitized.
    pub fn new(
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
            checks_addresses: settings.sanitize.kinds.contains(&Kind::Addresses),
            address: reader.as_ref().map_or(0, |it| it.buffer.address),
            obstacles,
            reader: Mutex::new(reader),
        }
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
    /// The device is about to be destroyed.
    pub unsafe fn destroy(&self) {
        let reader = self.reader.lock().take();
        // SAFETY: the caller's promise, under which no work runs.
        reader.into_iter().for_each(|it| unsafe { it.buffer.destroy() });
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
