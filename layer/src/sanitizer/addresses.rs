//! The addresses of the program's live buffers, as a table that shaders search.

use std::ops::Range;

use foldhash::HashMap;
use spvguard_calls::Handle;
use spvguard_calls::sanitizer::buffer::{MOST_RANGES, RANGE_COUNT, RANGES, RANGES_VERSION};

use super::ReportBuffer;

#[derive(Default)]
pub struct Addresses {
    sizes: HashMap<Handle, u64>,
    /// Of the buffers whose address the program has asked for.
    ranges: HashMap<Handle, Range<u64>>,
    has_changed: bool,
}

impl Addresses {
    pub fn add_buffer(&mut self, buffer: Handle, size: u64) {
        self.sizes.insert(buffer, size);
    }

    /// Work that is submitted already may be given the address, so the table proves nothing until it is written again.
    pub fn add_address(&mut self, buffer: Handle, address: u64, table: &ReportBuffer) {
        let Some(size) = self.sizes.get(&buffer) else { return };
        if self.ranges.insert(buffer, address..address.saturating_add(*size)).is_none() {
            self.has_changed = true;
            table.store(RANGES_VERSION, table.load(RANGES_VERSION) | 1);
        }
    }

    pub fn remove_buffer(&mut self, buffer: Handle) {
        self.sizes.remove(&buffer);
        self.has_changed |= self.ranges.remove(&buffer).is_some();
    }

    /// It is called for each submit, so that a program which makes many buffers does not pay for the table with each.
    pub fn publish(&mut self, table: &ReportBuffer) {
        if !std::mem::take(&mut self.has_changed) {
            return;
        }
        let (mut ranges, version) =
            (Vec::from_iter(self.ranges.values().cloned()), table.load(RANGES_VERSION) | 1);
        ranges.sort_unstable_by_key(|it| it.start);
        // Buffers may share their memory.
        ranges.dedup_by(|later, earlier| {
            (later.start <= earlier.end).then(|| earlier.end = earlier.end.max(later.end)).is_some()
        });
        table.store(RANGES_VERSION, version);
        let words = ranges
            .iter()
            .take(MOST_RANGES as usize)
            .flat_map(|it| [it.start, it.start >> 32, it.end, it.end >> 32]);
        (RANGES..).zip(words).for_each(|(at, word)| table.store(at, word as u32));
        table.store(RANGE_COUNT, ranges.len() as u32);
        table.store(RANGES_VERSION, version.wrapping_add(1));
    }
}
