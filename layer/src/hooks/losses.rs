//! Every command that can report a lost device. They are hooked only on a watched device.

use ash::vk;

use super::forward::UNKNOWN_DEVICE;
use crate::device::DEVICES;
use crate::dispatch::commands;

/// The first parameter may be a queue, which is passed and looked up as its device is.
macro_rules! may_report_loss {
    ($($command:ident = $name:literal ($($parameter:ident: $type:ty),*);)+) => {
        commands!(LossCommands { $($command: unsafe extern "system" fn(vk::Device $(, $type)*) -> vk::Result = $name;)+ });

        pub fn hooks() -> LossCommands {
            LossCommands { $($command: Some($command),)+ }
        }

        $(unsafe extern "system" fn $command(handle: vk::Device $(, $parameter: $type)*) -> vk::Result {
            // SAFETY: valid usage.
            let Some(device) = (unsafe { DEVICES.get(handle) }) else { return UNKNOWN_DEVICE };
            let Some(next) = device.watch.as_ref().and_then(|it| it.next_of_losses.$command) else { return UNKNOWN_DEVICE };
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
