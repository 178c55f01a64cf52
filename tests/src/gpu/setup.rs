//! An instance and a device, from the names of what to enable.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use ash::vk;
use spvguard_calls::Device;
use spvguard_calls::device::structure::{HEADER_SIZE, Structure};
use spvguard_calls::device::{ApiVersion, FEATURE_STRUCTS, Feature};

use super::{Gpu, MESSAGES};
use crate::devices;

const INSTANCE_EXTENSIONS: [&str; 2] = ["VK_EXT_debug_utils", "VK_KHR_get_physical_device_properties2"];

#[derive(Clone)]
pub struct Setup {
    pub api: ApiVersion,
    /// Features and extensions.
    pub names: Vec<String>,
    pub layer_settings: Vec<(&'static str, &'static str)>,
    /// The name and the version of the program, and of its engine.
    pub application: Option<[(&'static CStr, u32); 2]>,
}

impl Default for Setup {
    fn default() -> Self {
        Self { api: ApiVersion::new(1, 2), names: Vec::new(), layer_settings: Vec::new(), application: None }
    }
}

impl Setup {
    /// From words such as `1.3 VK_EXT_mesh_shader meshShader`.
    pub fn new(words: &str) -> Self {
        let (versions, names): (Vec<_>, Vec<_>) =
            words.split_whitespace().map(String::from).partition(|it| it.starts_with("1."));
        let api = versions.last().map_or(Self::default().api, |version| version.parse().unwrap());
        Self { api, names, ..Self::default() }
    }

    /// All that the first GPU offers.
    pub fn everything() -> Self {
        Self::of(&Self::offered())
    }

    /// All of the device that can be enabled together.
    pub fn of(device: &Device) -> Self {
        const EXCLUDED: [&str; 2] = ["VK_EXT_buffer_device_address", "VK_AMD_negative_viewport_height"];
        let mut device = device.clone();
        device.extensions.retain(|it| !EXCLUDED.contains(&it.as_str()));
        let members = FEATURE_STRUCTS.iter().filter(|it| device.may_query(it)).flat_map(|it| it.members);
        let features = members.filter(|it| device.features.contains(&it.1)).map(|it| it.1.to_string());
        Self {
            api: device.api_version,
            names: features.chain(device.extensions.clone()).collect(),
            ..Self::default()
        }
    }

    /// The first GPU's version, extensions and features.
    pub fn offered() -> Device {
        let (_entry, instance, physical) = Self { api: ApiVersion::LATEST, ..Self::default() }.instance();
        let mut device = Device::default();
        // SAFETY: the instance lives until the last line, and the chain has only structs that the GPU knows.
        unsafe {
            device.api_version =
                ApiVersion::from_packed(instance.get_physical_device_properties(physical).api_version)
                    .min(ApiVersion::LATEST);
            let extensions = instance.enumerate_device_extension_properties(physical).unwrap();
            device.extensions.extend(
                extensions.iter().map(|it| it.extension_name_as_c_str().unwrap().to_string_lossy().into()),
            );
            let mut chain =
                FeatureChain::new(FEATURE_STRUCTS.iter().filter(|it| device.may_query(it)), |_| false);
            (instance.fp_v1_1().get_physical_device_features2)(physical, chain.link().cast());
            device.features.extend(chain.enabled());
            instance.destroy_instance(None);
        }
        device
    }

    pub fn is_within(&self, offered: &Device) -> bool {
        let wanted = self.wanted();
        self.api <= offered.api_version
            && wanted.extensions.is_subset(&offered.extensions)
            && wanted.features.is_subset(&offered.features)
    }

    fn wanted(&self) -> Device {
        let names = self.names.iter().filter(|it| !INSTANCE_EXTENSIONS.contains(&it.as_str()));
        let (extensions, features): (Vec<_>, Vec<_>) = names.cloned().partition(|it| it.starts_with("VK_"));
        let features = devices::features(&features).into_iter().collect();
        Device {
            api_version: self.api,
            extensions: extensions.into_iter().collect(),
            features,
            ..Device::default()
        }
    }

    fn instance(&self) -> (ash::Entry, ash::Instance, vk::PhysicalDevice) {
        let (_extensions, extensions) =
            c_strings(self.names.iter().filter(|it| INSTANCE_EXTENSIONS.contains(&it.as_str())));
        let (names, _) = c_strings(self.layer_settings.iter().map(|it| it.0));
        let (_values, values) = c_strings(self.layer_settings.iter().map(|it| it.1));
        let settings = names.iter().zip(&values).map(|(name, value)| {
            let setting = vk::LayerSettingEXT {
                value_count: 1,
                p_values: ptr::from_ref(value).cast(),
                ..Default::default()
            };
            setting
                .layer_name(c"VK_LAYER_SPVGUARD_validation")
                .setting_name(name)
                .ty(vk::LayerSettingTypeEXT::STRING)
        });
        let settings: Vec<_> = settings.collect();
        let mut chained = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let application = vk::ApplicationInfo::default().api_version(self.api.packed());
        let application = self.application.map_or(application, |[own, engine]| {
            application
                .application_name(own.0)
                .application_version(own.1)
                .engine_name(engine.0)
                .engine_version(engine.1)
        });
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        let info = if settings.is_empty() { info } else { info.push_next(&mut chained) };
        // SAFETY: it is the real loader, and the create info borrows all that it points to.
        unsafe {
            let entry = ash::Entry::load().expect("no Vulkan loader");
            let instance = entry.create_instance(&info, None).expect("no Vulkan instance");
            let physical = instance.enumerate_physical_devices().expect("no GPU")[0];
            (entry, instance, physical)
        }
    }

    pub fn create(&self) -> Gpu {
        let mut wanted = self.wanted();
        // A feature may only stand in one struct, and the one for a whole version comes first.
        let mut structures: Vec<_> = FEATURE_STRUCTS.iter().filter(|it| wanted.may_query(it)).collect();
        structures
            .sort_by_key(|it| (it.structure_type.is_some(), !it.name.starts_with("VkPhysicalDeviceVulkan1")));
        let mut chain = FeatureChain::new(structures, |feature| wanted.features.remove(&feature));
        assert!(
            wanted.features.is_empty(),
            "no struct of this version and these extensions has {:?}",
            wanted.features
        );
        chain.drop_unused();
        let features = chain.link();
        if self.api > ApiVersion::default() || chain.0.len() > 1 {
            self.create_with(vk::DeviceCreateInfo { p_next: features, ..Default::default() })
        } else {
            let p_enabled_features = features.wrapping_byte_add(HEADER_SIZE).cast();
            self.create_with(vk::DeviceCreateInfo { p_enabled_features, ..Default::default() })
        }
    }

    /// With the features of `info`, in place of the named ones.
    pub fn create_with(&self, info: vk::DeviceCreateInfo) -> Gpu {
        let (entry, instance, physical) = self.instance();
        let (_extensions, extensions) = c_strings(&self.wanted().extensions);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = info.queue_create_infos(&queues).enabled_extension_names(&extensions);
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(
                vk::DebugUtilsMessageSeverityFlagsEXT::ERROR | vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
            )
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(hear));
        // SAFETY: the instance lives, and each create info borrows all that it points to.
        unsafe {
            let utils = || ash::ext::debug_utils::Instance::new(&entry, &instance);
            let listens = self.names.iter().any(|it| it == "VK_EXT_debug_utils");
            let messenger = listens.then(|| utils().create_debug_utils_messenger(&listener, None).unwrap());
            let device = instance.create_device(physical, &info, None).expect("no device");
            let layout = device.create_pipeline_layout(&Default::default(), None).unwrap();
            Gpu { entry, instance, physical, device, layout, messenger }
        }
    }
}

unsafe extern "system" fn hear(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the data lives for the call.
    let id: String =
        unsafe { (*data).message_id_name_as_c_str() }.unwrap_or_default().to_string_lossy().into();
    // A file, since the driver may crash next.
    if let Some(path) = std::env::var_os("MESSAGE_FILE") {
        let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
        std::io::Write::write_all(&mut file, format!("{id}\n").as_bytes()).unwrap();
    }
    MESSAGES.lock().unwrap().push((id, std::thread::current().id()));
    vk::FALSE
}

fn c_strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> (Vec<CString>, Vec<*const c_char>) {
    let owners: Vec<_> = texts.into_iter().map(|text| CString::new(text.as_ref()).unwrap()).collect();
    let pointers = owners.iter().map(|it| it.as_ptr()).collect();
    (owners, pointers)
}

type FeatureStruct = Structure<(&'static str, Feature)>;

#[repr(C)]
struct Features {
    structure_type: vk::StructureType,
    next: *mut c_void,
    values: [vk::Bool32; 64],
}

/// The first is `VkPhysicalDeviceFeatures2`.
struct FeatureChain(Vec<(&'static FeatureStruct, Features)>);

impl FeatureChain {
    fn new(
        structures: impl IntoIterator<Item = &'static FeatureStruct>,
        mut is_on: impl FnMut(Feature) -> bool,
    ) -> Self {
        let filled = structures.into_iter().map(|it| {
            let structure_type = it
                .structure_type
                .map_or(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, vk::StructureType::from_raw);
            let values = std::array::from_fn(|index| {
                it.members.get(index).is_some_and(|member| is_on(member.1)).into()
            });
            (it, Features { structure_type, next: ptr::null_mut(), values })
        });
        Self(filled.collect())
    }

    fn drop_unused(&mut self) {
        self.0.retain(|(structure, features)| {
            structure.structure_type.is_none() || features.values.contains(&vk::TRUE)
        });
    }

    fn link(&mut self) -> *mut c_void {
        self.0.iter_mut().rev().fold(ptr::null_mut(), |next, (_, features)| {
            features.next = next;
            ptr::from_mut(features).cast()
        })
    }

    fn enabled(&self) -> impl Iterator<Item = Feature> {
        let members =
            self.0.iter().flat_map(|(structure, features)| structure.members.iter().zip(features.values));
        members.filter(|it| it.1 == vk::TRUE).map(|(member, _)| member.1)
    }
}
