//! The device commands that we stand in front of. Each passes its arguments down untouched.

pub mod layouts;
pub mod objects;
pub mod pipelines;
pub mod shaders;

use ash::vk;
use spvguard_record::journal::{CallId, Command, Item};

use crate::capture::Capture;
use crate::device::Device;
use crate::guard::REFUSED;
use crate::raw;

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

use below;

const UNKNOWN_DEVICE: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// A call that makes one object from each of its create infos.
struct Batch<Info, Made> {
    command: Command,
    infos: *const Info,
    outputs: *mut Made,
    count: u32,
}

impl<Info, Made: vk::Handle + Copy> Batch<Info, Made> {
    /// # Safety
    /// Valid usage, and `read` asks no more of a create info than that.
    unsafe fn run<'a>(
        &self,
        device: &'a Device,
        read: unsafe fn(&mut Capture<'a>, &Info) -> Item,
        call_down: impl FnOnce(Option<CallId>) -> vk::Result,
    ) -> vk::Result {
        // SAFETY: the caller's promise.
        let items = |capture: &mut _| unsafe {
            raw::items(self.infos, self.count).iter().map(|it| read(capture, it)).collect()
        };
        let Ok(admitted) = device.admit(self.command, items) else {
            // SAFETY: there is an output for each create info, and zeros are a null handle.
            unsafe { self.outputs.write_bytes(0, self.count as usize) };
            return REFUSED;
        };
        let result = call_down(admitted.as_ref().map(|it| it.call));
        // The outputs of a deferred call are the driver's until it is over.
        if result != vk::Result::OPERATION_DEFERRED_KHR {
            // SAFETY: as above.
            let made = unsafe { raw::items(self.outputs, self.count) };
            device.returned(admitted, result, made.iter().map(|handle| handle.as_raw()).collect());
        }
        result
    }
}
