//! How an invocation notes its faults: in private variables, with no branch and no write to memory.

use std::ops::Range;

use foldhash::HashMap;
use spirv::{Id, Op};

use super::Site;
use crate::builder::Value;
use crate::pass::Pass;

/// Sites share this many places for their values. More would cost every invocation registers.
const NOTEPADS: usize = 4;

#[derive(Default)]
pub struct Faults {
    /// `note` does nothing, since the checks are there only to guard.
    is_mute: bool,
    /// Each site has a bit in the masks, in this order. So no fault hides another.
    pub sites: Vec<Site>,
    pub masks: Vec<Id>,
    bits: HashMap<Site, usize>,
    pub notepads: Vec<Notepad>,
    notepad_of: HashMap<Site, usize>,
    pub traces: Vec<(Traced, Trace)>,
}

/// Holds the values of the last fault among the sites that share it.
#[derive(Clone, Copy)]
pub struct Notepad {
    pub site: Id,
    pub values: [Id; 3],
}

/// Faults that count only once their value is used. Their site travels with that value.
#[derive(Clone, Copy, PartialEq)]
pub enum Traced {
    Math,
    Unwritten,
}

/// Holds the first such fault whose value was used.
#[derive(Clone, Copy)]
pub struct Trace {
    pub site: Id,
    pub used_at: Id,
}

impl Faults {
    pub fn mute() -> Self {
        Self { is_mute: true, ..Self::default() }
    }
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty() && self.traces.is_empty()
    }

    /// A new site gets the next bit.
    pub fn bit_of(&mut self, pass: &mut Pass, site: Site) -> usize {
        let bit = *self.bits.entry(site).or_insert_with(|| {
            self.sites.push(site);
            self.sites.len() - 1
        });
        self.masks.resize_with(self.sites.len().div_ceil(32), || pass.counter());
        bit
    }

    /// Notes a fault without values, at a site that only the running shader knows. Its bit is one of `among`.
    pub fn note_bit(&self, pass: &mut Pass, has_failed: Value, bit: Value, among: Range<usize>) {
        let (rank, place, one) = (
            pass.binary(Op::ShiftRightLogical, bit, 5u32),
            pass.mask(bit, 31u32),
            pass.select(has_failed, 1u32, 0u32),
        );
        let shifted = pass.binary(Op::ShiftLeftLogical, one, place);
        for at in among.start / 32..among.end.div_ceil(32) {
            let (old, is_it) = (pass.load(self.masks[at]), pass.is(rank, at as u32));
            let new = pass.binary(Op::BitwiseOr, old, shifted);
            pass.store_if(is_it, self.masks[at], new);
        }
    }

    /// Notes a fault where the condition holds in any lane. `values` are unsigned, and at most three.
    pub fn note(&mut self, pass: &mut Pass, has_failed: Value, site: Site, values: &[Value]) {
        if self.is_mute {
            return;
        }
        let bit = self.bit_of(pass, site);
        let (mask, in_any_lane) = (self.masks[bit / 32], self.keep_values(pass, has_failed, site, values));
        let (old, own) = (pass.load(mask), pass.select(in_any_lane, 1u32 << (bit % 32), 0u32));
        let new = pass.binary(Op::BitwiseOr, old, own);
        pass.store(mask, new);
    }

    /// Keeps the values of a lane that has failed, for the case that the site is reported. Gives whether any has.
    pub fn keep_values(&mut self, pass: &mut Pass, has_failed: Value, site: Site, values: &[Value]) -> Value {
        let next = self.notepad_of.len() % NOTEPADS;
        let place = *self.notepad_of.entry(site).or_insert(next);
        if place == self.notepads.len() {
            self.notepads.push(Notepad { site: pass.counter(), values: [(); 3].map(|()| pass.counter()) });
        }
        let (notepad, in_any_lane) = (self.notepads[place], pass.any(has_failed));
        pass.store_if(in_any_lane, notepad.site, site.0);
        for (variable, value) in notepad.values.into_iter().zip(values) {
            let value = pass.lane_where(has_failed, *value);
            pass.store_if(in_any_lane, variable, value);
        }
        in_any_lane
    }

    /// Notes that the instruction `used_at` uses a value from `site`, unless that is 0.
    pub fn note_use(&mut self, pass: &mut Pass, kind: Traced, site: Value, used_at: u32) {
        let trace = self.traces.iter().find(|it| it.0 == kind).map(|it| it.1).unwrap_or_else(|| {
            let trace = Trace { site: pass.counter(), used_at: pass.counter() };
            self.traces.push((kind, trace));
            trace
        });
        let earlier = pass.load(trace.site);
        let is_first = pass.is(earlier, 0u32);
        pass.store_if(is_first, trace.site, site);
        pass.store_if(is_first, trace.used_at, used_at);
    }
}
