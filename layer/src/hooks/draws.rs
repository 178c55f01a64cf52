//! Every command that runs the bound shaders. They are hooked only where descriptors are checked.

use std::ffi::CStr;

use ash::vk;

use super::command_buffers::with_command_buffer;
use crate::commands::DrawCommands;
use crate::descriptors::Point;
use crate::device::DEVICES;
use crate::dispatch::find_hook;

/// Judges what is bound, and gives the command below.
///
/// # Safety
/// `buffer` is a live command buffer.
#[inline]
unsafe fn judge<T>(
    buffer: vk::CommandBuffer,
    point: Option<Point>,
    command: &'static str,
    below: fn(&DrawCommands) -> Option<T>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let judged = with_command_buffer(buffer, |it| {
            let mut bindings = it.bindings.lock();
            let state = bindings.descriptors.as_mut()?;
            Some((
                point.map(|point| state.draw(point, command, || it.called("command buffer"))),
                below(&state.device.next)?,
            ))
        });
        let Some((found, next)) = judged.flatten() else {
            return below(&DEVICES.get(buffer)?.descriptors.as_ref()?.next);
        };
        if let Some(found) = found.filter(|it| !it.is_empty()) {
            let device = DEVICES.get(buffer)?;
            device.report_mismatches(found);
            device.tell_faults();
        }
        Some(next)
    }
}

macro_rules! runs_shaders {
    ($($hook:ident = $name:literal as $command:literal $point:ident ($($parameter:ident: $type:ty),*) [$($count:ident),*];)+) => {
        pub fn find(name: &CStr) -> vk::PFN_vkVoidFunction {
            find_hook!(name; $($hook: unsafe extern "system" fn(vk::CommandBuffer $(, $type)*) = $name;)+)
        }

        $(unsafe extern "system" fn $hook(buffer: vk::CommandBuffer $(, $parameter: $type)*) {
            let point = (true $(&& $count != 0)*).then_some(Point::$point);
            // SAFETY: valid usage, and the arguments go down untouched.
            unsafe { judge(buffer, point, $command, |it| it.$hook).inspect(|next| next(buffer $(, $parameter)*)) };
        })+
    };
}

include!("../generated/draws.rs");
