//! Devices, and the lookup of commands through them.

use std::ffi::{CStr, c_char};

use ash::vk;
use spvguard_calls::capture;
use spvguard_calls::device::Feature;
use spvguard_journal::Record;

use super::{losses, objects, pipelines, shaders, state, watched};
use crate::device::{DEVICES, Device, DeviceCommands};
use crate::instance::INSTANCES;
use crate::loader;
use crate::panics::contained;
use crate::recording::Recording;
use crate::watch::{FaultQuery, Watch};

pub fn hooks() -> DeviceCommands {
    DeviceCommands {
        lookup: Some(get_device_proc_addr),
        destroy: Some(destroy_device),
        create_module: Some(shaders::create_module),
        create_shaders: Some(shaders::create_shaders),
        create_compute: Some(pipelines::create_compute),
        create_graphics: Some(pipelines::create_graphics),
        create_ray_tracing: Some(pipelines::create_ray_tracing),
        create_ray_tracing_nv: Some(pipelines::create_ray_tracing_nv),
        create_binaries: Some(pipelines::create_binaries),
        deferred_result: Some(pipelines::deferred_result),
        destroy_deferred: Some(pipelines::destroy_deferred),
        destroy_module: Some(objects::destroy_module),
        destroy_shader: Some(objects::destroy_shader),
        destroy_pipeline: Some(objects::destroy_pipeline),
        create_set_layout: Some(state::create_set_layout),
        create_pipeline_layout: Some(state::create_pipeline_layout),
        destroy_set_layout: Some(objects::destroy_set_layout),
        destroy_pipeline_layout: Some(objects::destroy_pipeline_layout),
        create_data_graph: Some(pipelines::create_data_graph),
        create_sampler: Some(state::create_sampler),
        create_conversion: Some(state::create_conversion),
        create_conversion_khr: Some(state::create_conversion_khr),
        create_render_pass: Some(state::create_render_pass),
        create_render_pass2: Some(state::create_render_pass2),
        create_render_pass2_khr: Some(state::create_render_pass2_khr),
        destroy_sampler: Some(objects::destroy_sampler),
        destroy_conversion: Some(objects::destroy_conversion),
        destroy_conversion_khr: Some(objects::destroy_conversion_khr),
        destroy_render_pass: Some(objects::destroy_render_pass),
        set_name: Some(objects::set_name),
        set_marker_name: Some(objects::set_marker_name),
    }
}

/// Any other command is the driver's own pointer, so it costs nothing.
pub unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage. The layer below has taken the name as a C string.
    unsafe {
        let own = DEVICES.get(device)?;
        let (below, name) = (own.next.lookup?(device, name)?, CStr::from_ptr(name));
        let of_watch =
            || own.watch.as_ref().and_then(|_| watched::hooks().find(name).or(losses::hooks().find(name)));
        hooks().find(name).or_else(of_watch).or(Some(below))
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
        let result = create(gpu, info, allocator, output);
        if result == vk::Result::SUCCESS {
            let below = |name: &CStr| lookup(*output, name.as_ptr());
            let next = DeviceCommands { lookup: Some(lookup), ..DeviceCommands::load(below) };
            let started = contained(|| {
                let device = capture::device(&instance.queries(), gpu, &*info);
                let recording = Recording::start(&device, instance.clone());
                let fault =
                    || device.has(Feature::deviceFault).then(|| FaultQuery::new(*output, below)).flatten();
                let watch = recording.is_watched.then(|| Watch::new(below, fault()));
                (Some(recording), watch)
            });
            let (recording, watch) = started.unwrap_or_default();
            DEVICES.insert(*output, Device { next, recording, watch });
        }
        result
    }
}

unsafe extern "system" fn destroy_device(handle: vk::Device, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: valid usage. The key is read while the device lives.
    let Some(device) = (unsafe { DEVICES.remove(handle) }) else { return };
    device.record(Record::DeviceDestroyed);
    // SAFETY: the arguments go down untouched.
    device.next.destroy.inspect(|destroy| unsafe { destroy(handle, allocator) });
}
