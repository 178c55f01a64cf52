//! The layouts that shaders are checked against.

use ash::vk::{self, Handle};
use spvguard_calls::{Object, ObjectKind, capture};
use spvguard_journal::Record;

use super::forward::{UNKNOWN_DEVICE, below};

macro_rules! create {
    ($hook:ident, $info:ty, $made:ty, $kind:ident, $read:path) => {
        pub unsafe extern "system" fn $hook(
            handle: vk::Device,
            info: *const $info,
            allocator: *const vk::AllocationCallbacks,
            output: *mut $made,
        ) -> vk::Result {
            let (device, next) = below!(handle, $hook, UNKNOWN_DEVICE);
            // SAFETY: valid usage. On success the driver has written `output`.
            unsafe {
                let result = next(handle, info, allocator, output);
                if result == vk::Result::SUCCESS {
                    let object =
                        |device| Object { device, kind: ObjectKind::$kind, handle: (*output).as_raw() };
                    device.record(|device| Record::$kind(object(device), $read(&*info)));
                }
                result
            }
        }
    };
}

create!(
    create_set_layout,
    vk::DescriptorSetLayoutCreateInfo,
    vk::DescriptorSetLayout,
    SetLayout,
    capture::set_layout
);
create!(
    create_pipeline_layout,
    vk::PipelineLayoutCreateInfo,
    vk::PipelineLayout,
    PipelineLayout,
    capture::pipeline_layout
);
