//! Instances, and the lookup of commands through them.

use std::ffi::{CStr, c_char};
use std::mem::transmute;

use ash::vk;
use spvguard_calls::capture;
use spvguard_calls::capture::raw;
use spvguard_calls::device::{ApiVersion, Application};
use spvguard_run::recorder::Recorder;
use spvguard_run::settings::Settings;

use super::device;
use crate::commands::Hooked;
use crate::dispatch::find_hook;
use crate::instance::{INSTANCES, Instance, InstanceCommands};
use crate::layer_settings::layer_settings;
use crate::loader;
use crate::panics::contained;
use crate::sanitizer::INSTANCE_EXTENSIONS;

pub unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage. The caller casts a function back to the type of the command that it named.
    unsafe {
        let wanted = CStr::from_ptr((!name.is_null()).then_some(name)?);
        let own = find_hook!(wanted;
            create_instance: vk::PFN_vkCreateInstance = c"vkCreateInstance";
            get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr = c"vkGetInstanceProcAddr";
            destroy_instance: vk::PFN_vkDestroyInstance = c"vkDestroyInstance";
            device::create_device: vk::PFN_vkCreateDevice = c"vkCreateDevice";
        );
        own.or_else(|| {
            // A command that is missing below must stay missing.
            let own = INSTANCES.get(instance)?;
            let below = (own.next_lookup)(instance, name)?;
            let is_hooked = |when| match when {
                Hooked::Always => true,
                // The loader asks the instance for these, before there is a device.
                Hooked::Labelling => {
                    contained(|| Settings::read(own.layer_settings.clone()).checks_descriptors) == Some(true)
                }
                _ => false,
            };
            device::find(wanted, is_hooked).or(Some(below))
        })
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    output: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: valid usage, with the loader's link in the chain. On success `output` holds an instance.
    unsafe {
        let link = loader::take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO);
        let Some(lookup) = link.map(|it| it.get_instance_proc_addr) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let Some(create) = lookup(vk::Instance::null(), c"vkCreateInstance".as_ptr()) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let application = (*info).p_application_info.as_ref().copied().unwrap_or_default();
        let (api_version, layer_settings) = (
            ApiVersion::from_packed(application.api_version),
            contained(|| layer_settings(&*info)).unwrap_or_default(),
        );
        let extensions =
            contained(|| with_sanitizers_extensions(&*info, api_version, &layer_settings)).flatten();
        let extended = extensions.as_ref().map(|it| (*info).enabled_extension_names(it));
        let create = transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateInstance>(create);
        let result = create(extended.as_ref().map_or(info, std::ptr::from_ref), allocator, output);
        if result == vk::Result::SUCCESS {
            let (handle, info) = (*output, &*info);
            let instance = Instance {
                handle,
                next: InstanceCommands::load(|name| lookup(handle, name.as_ptr())),
                next_lookup: lookup,
                api_version,
                application: Application {
                    executable: spvguard_os::program_name(),
                    ..capture::application(&application)
                },
                extensions: raw::texts(info.pp_enabled_extension_names, info.enabled_extension_count)
                    .collect(),
                layer_settings,
            };
            INSTANCES.insert(handle, instance.into());
        }
        result
    }
}

/// `None` where the program's own list will do. The loader gives each driver only the extensions that it has.
///
/// # Safety
/// Valid usage.
unsafe fn with_sanitizers_extensions(
    info: &vk::InstanceCreateInfo,
    version: ApiVersion,
    layer_settings: &[(String, String)],
) -> Option<Vec<*const c_char>> {
    (version < ApiVersion::new(1, 1) && !Settings::read(layer_settings.into()).sanitize.kinds.is_empty())
        .then(|| {
            // SAFETY: valid usage.
            let own = unsafe { raw::items(info.pp_enabled_extension_names, info.enabled_extension_count) };
            // SAFETY: each is a C string.
            let is_missing = |name: &&CStr| own.iter().all(|it| unsafe { CStr::from_ptr(*it) } != *name);
            own.iter()
                .copied()
                .chain(INSTANCE_EXTENSIONS.into_iter().filter(is_missing).map(CStr::as_ptr))
                .collect()
        })
}

unsafe extern "system" fn destroy_instance(handle: vk::Instance, allocator: *const vk::AllocationCallbacks) {
    // SAFETY: valid usage. The key is read while the instance lives.
    unsafe {
        let Some(destroy) = INSTANCES.remove(handle).and_then(|it| it.next.destroy) else { return };
        destroy(handle, allocator);
    }
    if INSTANCES.is_empty() {
        contained(|| Recorder::current().map(Recorder::close));
    }
}
