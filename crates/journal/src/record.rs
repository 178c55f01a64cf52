//! What the hooks have to tell. Its bytes are the same for any pointer width.

use serde::{Deserialize, Serialize};
use spvguard_calls::pipeline::Binding;
use spvguard_calls::{Call, CallId, DeviceId, DeviceSetup, Handle, LayoutInfo, Object, Program};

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
    SetLayout(Object, Vec<Binding>),
    PipelineLayout(Object, LayoutInfo),
    Destroyed(Object),
    Named(Object, String),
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
}
