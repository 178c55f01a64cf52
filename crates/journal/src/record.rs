//! What the hooks have to tell. Its bytes are the same for any pointer width.

use serde::{Deserialize, Serialize};
use spvguard_calls::rewrites::Rewriting;
use spvguard_calls::sanitizer::{Coverage, Mismatch, Report};
use spvguard_calls::{
    Call, CallId, CreateInfo, DeviceId, DeviceSetup, Fault, Handle, ObjectId, Program, Unfinished,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    Started(Program),
    Device(DeviceId, DeviceSetup),
    DeviceDestroyed(DeviceId),
    /// The driver is about to get this call. Its code stands in the frames before it.
    Call(CallId, Call),
    /// With a handle for each item, null where it failed.
    Returned {
        call: CallId,
        result: i32,
        handles: Vec<Handle>,
    },
    /// The call was refused, and the driver never saw it.
    Withheld(CallId),
    /// The driver goes on with the call after returning from it.
    Deferred {
        call: CallId,
        operation: Handle,
    },
    DeferredEnded {
        device: DeviceId,
        operation: Handle,
        result: i32,
    },
    /// An object that holds no code, and that a later call may name.
    Created(ObjectId, CreateInfo),
    /// The operating system that the program runs on.
    System(String),
    Destroyed(ObjectId),
    Named(ObjectId, String),
    /// The last instance was destroyed. Another may follow.
    Closed,
    Exited {
        thread: u64,
    },
    /// The run folder could not be written, for this reason.
    Overflowed(String),
    /// Records are missing here.
    Gap,
    /// Comes before `Returned`: the driver did not try these items, or may only have lacked them in its cache.
    Excused {
        call: CallId,
        items: Vec<u32>,
    },
    /// Runs with the same were started together.
    Launch(String),
    /// `call` is the command that reported it.
    DeviceLost {
        device: DeviceId,
        call: String,
        unfinished: Vec<Unfinished>,
    },
    /// Follows `DeviceLost`.
    DeviceFault(Fault),
    /// The device's submitted work makes no progress. With nothing unfinished, it does again.
    Stalled {
        device: DeviceId,
        unfinished: Vec<Unfinished>,
    },
    /// The user has this file to replace a shader with.
    Replaceable(String),
    /// The program has made the shader that this file is for.
    Replaced(String),
    /// Adds to the sanitizer's totals.
    Sanitized(Coverage),
    /// What running shaders have reported, or count anew. With a new fault, `unfinished` is what may have been running.
    Faults {
        device: DeviceId,
        reports: Vec<Report>,
        unfinished: Vec<Unfinished>,
    },
    Mismatch(DeviceId, Box<Mismatch>),
    /// Adds to the totals of rewrites.
    Rewritten(Rewriting),
    /// The calls from here on come this many milliseconds after the first device.
    Clock(u64),
}

impl Record {
    /// `None` for bytes that are no record of this version of the journal.
    pub(crate) fn decode(version: u32, bytes: &[u8]) -> Option<Self> {
        if version == 1 { crate::version1::decode(bytes) } else { postcard::from_bytes(bytes).ok() }
    }
}
