//! The layout of the report buffer, in 32-bit words. Shaders write it while the layer reads it.

use super::Report;
use crate::{ShaderHash, StageKind};

/// Counts the slots that shaders have taken.
pub const TAKEN: u32 = 0;
/// Counts the reports that have found no slot.
pub const DROPPED: u32 = 1;
/// Is odd while the layer changes the ranges.
pub const RANGES_VERSION: u32 = 2;
pub const RANGE_COUNT: u32 = 3;

/// A loop that has passed its budget leaves its key in one of these words, so that other invocations leave it early.
pub const ENDLESS_LOOPS: u32 = 16;
pub const ENDLESS_LOOP_COUNT: u32 = 256;

/// A hash table with a slot for each site that has failed.
pub const SLOTS: u32 = ENDLESS_LOOPS + ENDLESS_LOOP_COUNT;
pub const SLOT_COUNT: u32 = 4096;
pub const SLOT_WORDS: u32 = 16;

/// The addresses of the program's buffers, sorted and apart: the low and the high word of a start, then of an end.
pub const RANGES: u32 = SLOTS + SLOT_COUNT * SLOT_WORDS;
pub const MOST_RANGES: u32 = 1 << 16;

pub const WORDS: u32 = RANGES + 4 * MOST_RANGES;

/// The words of a slot. A free one has the key 0.
pub const KEY: u32 = 0;
pub const COUNT: u32 = 1;
/// The key, with each word of the payload added. Writes reach the host in any order, and this shows that all have.
pub const CHECKSUM: u32 = 2;
pub const PAYLOAD: u32 = 3;

/// Counting stops here, since an atomic in every pixel of every frame would be felt.
pub const MOST_COUNTED: u32 = 1_000_000;

/// What a shader puts into a slot. `T` is a number for the layer, and a value of the shader for the code that writes it.
pub struct Payload<T> {
    pub shader: [T; 2],
    pub stage: T,
    pub site: T,
    pub used_at: T,
    pub has_values: T,
    pub values: [T; 3],
    pub position: [T; 3],
}

impl<T> Payload<T> {
    pub fn words(self) -> [T; 12] {
        let Self {
            shader: [low, high],
            stage,
            site,
            used_at,
            has_values,
            values: [a, b, c],
            position: [x, y, z],
        } = self;
        [low, high, stage, site, used_at, has_values, a, b, c, x, y, z]
    }
}

impl Report {
    /// `None` for a slot that is free, or not whole yet.
    pub fn from_slot(slot: [u32; SLOT_WORDS as usize]) -> Option<Self> {
        let [key, count, checksum, payload @ .., _] = slot;
        let [low, high, stage, site, used_at, has_values, a, b, c, x, y, z] = payload;
        (key != 0 && payload.into_iter().fold(key, u32::wrapping_add) == checksum).then_some(Self {
            shader: ShaderHash(u64::from(high) << 32 | u64::from(low)),
            stage: StageKind(stage),
            site,
            used_at,
            values: (has_values != 0).then_some([a, b, c]),
            position: [x, y, z],
            count: count.clamp(1, MOST_COUNTED),
        })
    }
}
