//! What the hooks share: finding the command below us, and recording a call around it.

use ash::vk;
use spvguard_calls::capture::{Capture, raw};
use spvguard_calls::model::Definition;
use spvguard_calls::{CallId, Command};

use crate::device::Device;

/// Our state for the device and the command below us, or else the hook returns `$missing`.
macro_rules! below {
    ($handle:expr, $command:ident $(, $missing:expr)?) => {
        // SAFETY: a hook is only called with a live device.
        match unsafe { $crate::device::DEVICES.get($handle) }.and_then(|it| Some((it.next.$command?, it))) {
            Some((next, device)) => (device, next),
            None => return $($missing)?,
        }
    };
}

pub(super) use below;

pub const REFUSED: vk::Result = vk::Result::ERROR_VALIDATION_FAILED_EXT;
pub const UNKNOWN_DEVICE: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// A call that makes one object from each of its create infos.
pub struct Batch<Info, Made> {
    pub command: Command,
    pub definition: &'static Definition,
    pub infos: *const Info,
    pub outputs: *mut Made,
    pub count: u32,
}

impl<Info, Made: vk::Handle + Copy> Batch<Info, Made> {
    /// # Safety
    /// Valid usage, and `definition` is that of `Info`.
    pub unsafe fn run(
        &self,
        device: &Device,
        call_down: impl FnOnce(*const Info, Option<CallId>) -> vk::Result,
    ) -> vk::Result {
        // SAFETY: the caller's promise.
        let replaced = unsafe { device.replace(self.definition, self.infos.cast(), self.count) };
        let infos = replaced.as_ref().map_or(self.infos.cast(), |it| it.infos);
        // SAFETY: the caller's promise, which holds for their copies too.
        let read = |capture: &mut Capture| unsafe { capture.read(self.definition, infos, self.count) };
        let Ok(call) = device.begin_call(self.command, read) else {
            // SAFETY: there is an output for each create info, and zeros are a null handle.
            unsafe { self.outputs.write_bytes(0, self.count as usize) };
            return REFUSED;
        };
        if self.count > 1 {
            // The driver must write each output even where it fails, so the program cannot tell. Not every layer does.
            // SAFETY: as above.
            unsafe { self.outputs.write_bytes(0, self.count as usize) };
        }
        let result = call_down(infos.cast(), call.as_ref().map(|it| it.id));
        if result == vk::Result::OPERATION_DEFERRED_KHR {
            // The driver goes on reading the create infos, and the outputs are its own until it is over.
            std::mem::forget(replaced);
        } else if self.count == 1
            && ![vk::Result::SUCCESS, vk::Result::OPERATION_NOT_DEFERRED_KHR].contains(&result)
        {
            // After a failure, the output may hold anything.
            device.end_call(call, result, vec![0]);
        } else {
            // SAFETY: as above.
            let made = unsafe { raw::items(self.outputs, self.count) };
            device.end_call(call, result, made.iter().map(|handle| handle.as_raw()).collect());
        }
        result
    }
}
