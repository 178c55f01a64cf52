//! `SPVGUARD_WATCH`: what each command buffer binds, and which submissions the program has not seen finish.

mod bindings;
mod fault;
mod submissions;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use spvguard_calls::{Handle, ObjectKind};
use spvguard_journal::Record;
use spvguard_os::sync::Mutex;

use crate::recording::Recording;
pub use bindings::{Bindings, CommandBuffer, CommandBuffers, Submitted};
pub use fault::FaultQuery;
pub use submissions::{Batch, Submissions};

/// A pipeline or a shader object.
type Bound = (ObjectKind, Handle);

pub struct Watch {
    pub command_buffers: CommandBuffers,
    pub submissions: Mutex<Submissions>,
    fault: Option<FaultQuery>,
    is_lost: AtomicBool,
}

impl Watch {
    pub fn new(fault: Option<FaultQuery>) -> Self {
        let (command_buffers, submissions, is_lost) = Default::default();
        Self { command_buffers, submissions, fault, is_lost }
    }

    /// Tells the journal when work has stalled, and when it goes on.
    pub fn report_stall(&self, recording: &Recording) {
        // The lock is held while the record is written, so that the records keep their order.
        let mut submissions = self.submissions.lock();
        if let Some(unfinished) = submissions.take_change_of_stall().filter(|_| !self.is_lost.load(Relaxed)) {
            recording.record(|device| Record::Stalled { device, unfinished });
        }
    }

    /// Only the first report counts. `call` has just given `VK_ERROR_DEVICE_LOST`.
    pub fn report_loss(&self, call: &str, recording: &Recording) {
        // Held while the record is written, so that no other thread ends the program before that.
        let submissions = self.submissions.lock();
        if self.is_lost.swap(true, Relaxed) {
            return;
        }
        recording.record(|device| Record::DeviceLost {
            device,
            call: call.into(),
            unfinished: submissions.unfinished(),
        });
        drop(submissions);
        // The suspects are on disk before a driver in this state is asked anything.
        if let Some(fault) = self.fault.as_ref().and_then(FaultQuery::ask) {
            recording.record(|_| Record::DeviceFault(fault));
        }
    }
}
