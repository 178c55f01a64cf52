//! What the game handed to the driver, on disk before the driver saw it. It is also the checker's queue.
//!
//! The game appends each [`Record`] with a [`Writer`]. The checker takes them from a [`Reader`], and releases
//! space: it writes what still matters to a checkpoint, and deletes the segments before it. A journal is a
//! folder of numbered segments, each a row of frames. `docs/formats.md` has the layout.
#![forbid(unsafe_code)]

mod frame;
mod lookahead;
mod paths;
mod reader;
mod record;
mod segment;
mod sync;
#[cfg(test)]
mod tests;
mod version1;
mod writer;

pub use lookahead::Lookahead;
pub use paths::{JournalPaths, LockOwner};
pub use reader::{ReadError, Reader, SavedState};
pub use record::Record;
pub use sync::JournalSync;
pub use writer::Writer;

/// Raise it with any change to the bytes of a released frame, record or checkpoint, and go on
/// reading the older ones. A variant added at the end of an enum changes no bytes.
pub const VERSION: u32 = 3;
