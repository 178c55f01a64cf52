//! `SPVGUARD_WATCH`: what each command buffer binds, and which submissions the program has not seen finish.

mod bindings;
mod fault;
mod submissions;

use std::ffi::CStr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use parking_lot::Mutex;
use spvguard_calls::{Handle, ObjectKind};
use spvguard_journal::Record;

use crate::hooks::losses::LossCommands;
use crate::hooks::watched::WatchedCommands;
use crate::recording::Recording;
pub use bindings::{CommandBuffer, CommandBuffers, with_command_buffer};
pub use fault::FaultQuery;
pub use submissions::{Batch, Submissions};

/// A pipeline or a shader object.
type Bound = (ObjectKind, Handle);

pub struct Watch {
    /// Where such a command can report a loss, it leads to the hook that looks for that.
    pub next: WatchedCommands,
    pub next_of_losses: LossCommands,
    pub command_buffers: CommandBuffers,
    pub submissions: Mutex<Submissions>,
    fault: Option<FaultQuery>,
    is_lost: AtomicBool,
}

impl Watch {
    /// # Safety
    /// `lookup` gives null, or the device's command with that name.
    pub unsafe fn new(lookup: impl Fn(&CStr) -> vk::PFN_vkVoidFunction, fault: Option<FaultQuery>) -> Self {
        let through_losses =
            |name: &CStr| lookup(name).map(|below| crate::hooks::losses::hooks().find(name).unwrap_or(below));
        // SAFETY: the caller's promise, and a hook has the type of its command.
        let (next, next_of_losses) =
            unsafe { (WatchedCommands::load(through_losses), LossCommands::load(&lookup)) };
        let (command_buffers, submissions, is_lost) = Default::default();
        Self { next, next_of_losses, command_buffers, submissions, fault, is_lost }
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
