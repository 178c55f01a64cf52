//! Devices, and the lookup of commands through them.

use crate::swapping::Swapper;
use std::ffi::{CStr, c_char};

use ash::vk;
use spvguard_calls::capture;
use spvguard_calls::device::Feature;
use spvguard_journal::Record;
use spvguard_run::settings::Settings;

use super::{draws, losses};
use crate::commands::DrawCommands;
use crate::commands::{DeviceCommands, Hooked, LossCommands, with_hooked_commands};
use crate::descriptors::Descriptors;
use crate::device::{DEVICES, Device, Parts};
use crate::dispatch::find_hook;
use crate::instance::INSTANCES;
use crate::loader;
use crate::panics::contained;
use crate::recording::Recording;
use crate::sanitizer::{Depth, DeviceAdditions, ReportBuffer, Sanitizer};
use crate::watch::{FaultQuery, Watch};

macro_rules! declare_find {
    ($($when:ident { $($module:ident::$hook:ident: $type:ty = $name:literal;)+ })+) => {
        pub fn find(name: &CStr, is_hooked: impl Fn(Hooked) -> bool) -> vk::PFN_vkVoidFunction {
            None$(.or_else(|| find_hook!(name; $(super::$module::$hook: $type = $name;)+).filter(|_| is_hooked(Hooked::$when))))+
        }
    };
}
with_hooked_commands!(declare_find);

pub unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage. The layer below has taken the name as a C string.
    unsafe {
        let own = DEVICES.get(device)?;
        let (below, name) = (own.next.get_device_proc_addr?(device, name)?, CStr::from_ptr(name));
        let of_losses = || losses::find(name).filter(|_| own.hooks(Hooked::Watching));
        find(name, |when| own.hooks(when))
            .or_else(of_losses)
            .or_else(|| draws::find(name).filter(|_| own.hooks(Hooked::CheckingDescriptors)))
            .or(Some(below))
    }
}

pub unsafe extern "system" fn create_device(
    gpu: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    output: *mut vk::Device,
) -> vk::Result {
    // SAFETY: valid usage, with the loader's link in the chain. On success `output` holds a device.
    unsafe {
        let link = loader::take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let (Some(link), Some(instance)) = (link, INSTANCES.get(gpu)) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let create = (link.get_instance_proc_addr)(instance.handle, c"vkCreateDevice".as_ptr());
        let create = std::mem::transmute::<vk::PFN_vkVoidFunction, Option<vk::PFN_vkCreateDevice>>(create);
        let (Some(create), Some(lookup)) =
            (create.or(instance.next.create_device), link.get_device_proc_addr)
        else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let settings = contained(|| Settings::read(instance.layer_settings.clone()));
        let sanitizes = settings.as_ref().is_some_and(|it| !it.sanitize.kinds.is_empty());
        let mut additions =
            sanitizes.then(|| contained(|| DeviceAdditions::new(&instance, gpu, info))).flatten();
        if let Some(Ok(added)) = &additions
            && create(gpu, &added.info, allocator, output) != vk::Result::SUCCESS
        {
            additions = Some(Err("the driver refused the features that it needs".into()));
        }
        let result = if let Some(Ok(_)) = additions {
            vk::Result::SUCCESS
        } else {
            create(gpu, info, allocator, output)
        };
        if result == vk::Result::SUCCESS {
            let below = |name: &CStr| lookup(*output, name.as_ptr());
            let started = contained(|| {
                let mut device = capture::device(&instance.queries(), gpu, &*info);
                device.extras.application = Some(instance.application.clone());
                let settings = settings?;
                let recording = Recording::start(&device, &settings, instance.clone());
                let fault =
                    || device.has(Feature::deviceFaultEXT).then(|| FaultQuery::new(*output, below)).flatten();
                let watch = settings.watches.then(|| Watch::new(fault()));
                let sanitizer = additions.map(|additions| {
                    let obstacles = additions.as_ref().map(|it| it.obstacles.clone()).unwrap_or_default();
                    let buffer = additions
                        .and_then(|_| ReportBuffer::new(*output, below, &instance.memory_types(gpu)));
                    Sanitizer::new(&settings, buffer, obstacles)
                });
                let swapper = Swapper::new(*output, &settings, sanitizer.as_ref(), &recording);
                let descriptors = settings.checks_descriptors.then(|| {
                    Descriptors::new(
                        &device,
                        &settings.only,
                        instance.formats(gpu, &device),
                        DrawCommands::load(below),
                    )
                });
                Some(Parts { recording: Some(recording), watch, swapper, sanitizer, descriptors })
            });

            // A watched command that can also report a loss goes on to the hook that looks for one.
            let through_losses = |name: &CStr| below(name).map(|it| losses::find(name).unwrap_or(it));
            let next =
                DeviceCommands { get_device_proc_addr: Some(lookup), ..DeviceCommands::load(through_losses) };
            DEVICES.insert(
                *output,
                Device::new(next, LossCommands::load(below), started.flatten().unwrap_or_default()),
            );
        }
        result
    }
}

pub unsafe extern "system" fn destroy_device(handle: vk::Device, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: valid usage. The key is read while the device lives.
    let Some(device) = (unsafe { DEVICES.remove(handle) }) else { return };
    device.read_reports(Depth::Everything);

    // SAFETY: under valid usage all work has finished.
    unsafe {
        device.with_swapper(|it| it.destroy(&device.next));
        device.with_sanitizer(|it| it.destroy());
    }
    device.record(Record::DeviceDestroyed);
    // SAFETY: the arguments go down untouched.
    device.next.destroy_device.inspect(|destroy| unsafe { destroy(handle, allocator) });
}
