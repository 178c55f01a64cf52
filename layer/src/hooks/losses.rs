//! Every command that can report a lost device. They are hooked only on a watched device.

use std::ffi::CStr;

use ash::vk;

use super::forward::UNKNOWN_DEVICE;
use crate::device::DEVICES;
use crate::dispatch::find_hook;

macro_rules! may_report_loss {
    ($($command:ident = $name:literal ($($parameter:ident: $type:ty),*);)+) => {
        pub fn find(name: &CStr) -> vk::PFN_vkVoidFunction {
            find_hook!(name; $($command: unsafe extern "system" fn(vk::Device $(, $type)*) -> vk::Result = $name;)+)
        }

        $(unsafe extern "system" fn $command(handle: vk::Device $(, $parameter: $type)*) -> vk::Result {
            // SAFETY: valid usage.
            let Some(device) = (unsafe { DEVICES.get(handle) }) else { return UNKNOWN_DEVICE };
            let Some(next) = device.next_of_losses.$command else { return UNKNOWN_DEVICE };
            // SAFETY: the arguments go down untouched.
            let result = unsafe { next(handle $(, $parameter)*) };
            if result == vk::Result::ERROR_DEVICE_LOST {
                device.report_loss(stringify!($command));
            }
            result
        })+
    };
}

include!("../generated/losses.rs");
