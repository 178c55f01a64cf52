//! What the hooks share: finding the command below us, and recording a call around it.

use std::ffi::c_void;

use ash::vk;
use spvguard_calls::capture::{Capture, raw};
use spvguard_calls::model::Definition;
use spvguard_calls::{CallId, Command, Handle};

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
pub struct Batch<'a, Info, Made> {
    pub command: Command,
    pub definition: &'static Definition,
    pub infos: *const Info,
    pub outputs: *mut Made,
    pub count: u32,
    /// Destroys one of the objects. It is `None` for modules, which are not swapped.
    pub destroy: Option<&'a dyn Fn(Made)>,
}

impl<Info, Made: vk::Handle + Copy> Batch<'_, Info, Made> {
    /// # Safety
    /// Valid usage, and `definition` is that of `Info`.
    pub unsafe fn run(
        &self,
        device: &Device,
        call_down: impl Fn(*const Info, Option<CallId>) -> vk::Result,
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
        // SAFETY: the caller's promise.
        let mut swapped = self
            .destroy
            .and_then(|_| unsafe { device.swap(call.as_ref(), self.definition, infos, self.count) });
        // SAFETY: the caller's promise, which holds for their copies too.
        let attempt = |infos: *const c_void| unsafe {
            self.attempt(|| call_down(infos.cast(), call.as_ref().map(|it| it.id)))
        };
        let (mut result, mut made) = attempt(swapped.as_ref().map_or(infos, |it| it.infos));
        if let Some((swapped, destroy)) =
            swapped.as_mut().filter(|it| result.as_raw() < 0 && it.has_new_code()).zip(self.destroy)
        {
            made.iter().flatten().filter(|it| **it != 0).for_each(|it| destroy(Made::from_raw(*it)));
            swapped.give_up();
            (result, made) = attempt(infos);
        }
        device.finish_swapped(swapped, made.as_deref());
        if self.destroy.is_some() {
            // SAFETY: the caller's promise.
            unsafe { device.add_programs(call.as_ref(), (self.definition, infos), made.as_deref()) };
        }
        match made {
            Some(made) => device.end_call(call, result, made),
            // The driver goes on reading the create infos.
            None => std::mem::forget(replaced),
        }
        result
    }

    /// Gives a handle for each create info, null where it failed. A deferred call has none: its outputs are the driver's until it is over.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn attempt(&self, call_down: impl FnOnce() -> vk::Result) -> (vk::Result, Option<Vec<Handle>>) {
        if self.count > 1 {
            // The driver must write each output even where it fails, so the program cannot tell. Not every layer does.
            // SAFETY: there is an output for each create info, and zeros are a null handle.
            unsafe { self.outputs.write_bytes(0, self.count as usize) };
        }
        let result = call_down();
        let made = match result {
            vk::Result::OPERATION_DEFERRED_KHR => None,
            // After a failure, the output may hold anything.
            _ if self.count == 1
                && ![vk::Result::SUCCESS, vk::Result::OPERATION_NOT_DEFERRED_KHR].contains(&result) =>
            {
                Some(vec![0])
            }
            // SAFETY: as above.
            _ => Some(
                unsafe { raw::items(self.outputs, self.count) }
                    .iter()
                    .map(|handle| handle.as_raw())
                    .collect(),
            ),
        };
        (result, made)
    }
}
