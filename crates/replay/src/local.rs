//! This machine's Vulkan loader and GPU.

use std::ffi::{CStr, CString};
use std::ptr;

use ash::vk;
use spvguard_calls::Device;
use spvguard_calls::device::query::{ListQuery, Output, Queries};
use spvguard_calls::device::{ApiVersion, Application, Extension, FEATURE_STRUCTS};

use crate::Result;

/// Its instance lives as long as this process.
pub struct Local {
    entry: &'static ash::Entry,
    pub(crate) instance: ash::Instance,
    api_version: ApiVersion,
    /// Those of the instance.
    pub(crate) extensions: Vec<CString>,
    pub(crate) gpu: vk::PhysicalDevice,
}

impl Local {
    /// With the GPU that a game would take.
    pub fn open() -> Result<Self> {
        Self::with(ApiVersion::LATEST, &Application::default(), 0)
    }

    /// `rank` counts the GPUs from the one that a game would take.
    pub(crate) fn with(wanted: ApiVersion, application: &Application, rank: usize) -> Result<Self> {
        use vk::PhysicalDeviceType as Type;
        const NO_DRIVER: &str =
            "no Vulkan driver offers a GPU; install your GPU's driver, or Mesa's lavapipe";
        // SAFETY: the loader is never unloaded, and each call gets what an earlier one gave.
        unsafe {
            let entry = ash::Entry::load().map_err(|error| format!("there is no Vulkan loader: {error}"))?;
            let entry = Box::leak(Box::new(entry));
            let offered =
                ApiVersion::from_packed(entry.try_enumerate_instance_version().ok().flatten().unwrap_or(0));
            // A loader of 1.0 refuses any other version. Later ones take any.
            let api_version = if offered == ApiVersion::default() { offered } else { wanted };
            let [name, engine] =
                [&application.name, &application.engine].map(|it| CString::new(it.clone()?).ok());
            let application = vk::ApplicationInfo {
                p_application_name: name.as_ref().map_or(ptr::null(), |it| it.as_ptr()),
                application_version: application.version,
                p_engine_name: engine.as_ref().map_or(ptr::null(), |it| it.as_ptr()),
                engine_version: application.engine_version,
                api_version: api_version.packed(),
                ..Default::default()
            };
            let listed = entry.enumerate_instance_extension_properties(None).unwrap_or_default();
            let listed = listed.iter().flat_map(|it| it.extension_name_as_c_str());
            let extensions =
                Vec::from_iter(listed.filter(|it| is_needed(it, api_version)).map(CString::from));
            let names = Vec::from_iter(extensions.iter().map(|it| it.as_ptr()));
            let info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_extension_names(&names);
            let instance = entry.create_instance(&info, None).map_err(|error| match error {
                vk::Result::ERROR_INCOMPATIBLE_DRIVER => NO_DRIVER.into(),
                _ => format!("vkCreateInstance failed with VK_{error:?}"),
            })?;
            let order = |gpu: &vk::PhysicalDevice| {
                let kind = instance.get_physical_device_properties(*gpu).device_type;
                (kind != Type::DISCRETE_GPU, kind != Type::INTEGRATED_GPU, kind == Type::CPU)
            };
            let mut gpus = instance.enumerate_physical_devices().unwrap_or_default();
            gpus.sort_by_key(order);
            let gpu = *gpus.get(rank).ok_or(if gpus.is_empty() {
                NO_DRIVER
            } else {
                "this machine has fewer GPUs"
            })?;
            Ok(Self { entry, instance, api_version, extensions, gpu })
        }
    }

    /// With all that it offers.
    pub fn device(&self) -> Device {
        let (first, second) = (self.instance.fp_v1_0(), self.instance.fp_v1_1());
        let list_query = |name: &CStr| {
            // SAFETY: the instance lives, and each name below is that of such a command.
            unsafe {
                let command = self.entry.get_instance_proc_addr(self.instance.handle(), name.as_ptr());
                std::mem::transmute::<vk::PFN_vkVoidFunction, Option<ListQuery>>(command)
            }
        };
        let queries = Queries {
            api_version: self.api_version,
            properties: Some(first.get_physical_device_properties),
            properties2: Some(second.get_physical_device_properties2),
            properties2_khr: None,
            extensions: Some(first.enumerate_device_extension_properties),
            matrices: list_query(c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"),
            flexible_matrices: list_query(
                c"vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV",
            ),
            nv_matrices: list_query(c"vkGetPhysicalDeviceCooperativeMatrixPropertiesNV"),
            vectors: list_query(c"vkGetPhysicalDeviceCooperativeVectorPropertiesNV"),
        };
        let mut device = Device::default();
        // SAFETY: the GPU is the instance's, and the chain has only structs that its version knows.
        unsafe {
            device.extensions.extend(queries.offered_extensions(self.gpu).into_iter().flatten());
            queries.describe(self.gpu, &mut device);
            let known =
                FEATURE_STRUCTS.iter().filter(|it| it.structure_type.is_none() || device.may_query(it));
            let mut outputs: Vec<_> =
                known.map(|it| Output::new(it, size_of::<vk::Bool32>() * it.members.len())).collect();
            let head = Output::chain(&mut outputs).cast::<vk::PhysicalDeviceFeatures2>();
            match device.api_version > ApiVersion::default() {
                true => (second.get_physical_device_features2)(self.gpu, head),
                false => (first.get_physical_device_features)(self.gpu, &raw mut (*head).features),
            }
            for output in outputs {
                let body = output.body();
                let offered =
                    output.structure.members.iter().zip(body.as_chunks::<4>().0).filter(|it| *it.1 != [0; 4]);
                device.features.extend(offered.map(|(member, _)| member.1));
            }
        }
        device
    }

    pub fn has_layer(&self, name: &str) -> bool {
        // SAFETY: it takes nothing.
        let layers = unsafe { self.entry.enumerate_instance_layer_properties() }.unwrap_or_default();
        layers.iter().flat_map(|it| it.layer_name_as_c_str()).any(|it| it.to_bytes() == name.as_bytes())
    }

    /// Makes a device and a module on it, and no pipeline.
    pub fn create_module(&self, code: &[u32]) -> Result<()> {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        // SAFETY: every GPU has a first queue family, and each object is destroyed after its last use.
        unsafe {
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = self
                .instance
                .create_device(self.gpu, &info, None)
                .map_err(|error| format!("vkCreateDevice failed with VK_{error:?}"))?;
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None);
            device.destroy_shader_module(module.unwrap_or_default(), None);
            device.destroy_device(None);
        }
        Ok(())
    }
}

/// Whether device extensions that bear on pipelines depend on this one of the instance.
fn is_needed(extension: &CStr, version: ApiVersion) -> bool {
    let known = extension.to_str().ok().and_then(Extension::named);
    extension == ash::khr::surface::NAME || known.and_then(|it| it.since).is_some_and(|since| since > version)
}
