//! `VK_EXT_layer_settings`.

use ash::vk::{self, LayerSettingTypeEXT as Type};
use spvguard_calls::capture::raw;
use spvguard_run::LAYER_NAME;

/// Our settings, as names and text.
///
/// # Safety
/// Valid usage.
pub unsafe fn layer_settings(info: &vk::InstanceCreateInfo) -> Vec<(String, String)> {
    // SAFETY: valid usage, and a struct with this type is this struct.
    unsafe {
        let lists = raw::all_of::<vk::LayerSettingsCreateInfoEXT>(
            info.p_next,
            vk::StructureType::LAYER_SETTINGS_CREATE_INFO_EXT,
        );
        let all = lists.flat_map(|list| raw::items((*list).p_settings, (*list).setting_count));
        let ours =
            all.filter(|setting| raw::text(setting.p_layer_name).is_some_and(|name| name == LAYER_NAME));
        ours.filter_map(|setting| {
            Some((raw::text(setting.p_setting_name)?.to_lowercase(), values(setting).join(",")))
        })
        .collect()
    }
}

/// # Safety
/// Valid usage.
unsafe fn values(setting: &vk::LayerSettingEXT) -> Vec<String> {
    let (values, count) = (setting.p_values, setting.value_count);
    // SAFETY: there are `count` values of the type that the setting names.
    unsafe {
        match setting.ty {
            Type::STRING => raw::texts(values.cast(), count).collect(),
            Type::INT32 | Type::UINT32 => {
                raw::items(values.cast(), count).iter().map(u32::to_string).collect()
            }
            // Only a shader's hash needs so many bits, and a smaller number is a count.
            Type::UINT64 => {
                let spelled =
                    |it: &u64| if *it > u32::MAX.into() { format!("{it:016x}") } else { it.to_string() };
                raw::items(values.cast(), count).iter().map(spelled).collect()
            }
            other => vec![format!("a {other:?}")],
        }
    }
}
