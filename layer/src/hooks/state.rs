//! The layouts, samplers and render passes that shaders are checked against.

use ash::vk::{self, Handle};
use spvguard_calls::ObjectKind;
use spvguard_calls::model::structures::*;

use super::forward::{UNKNOWN_DEVICE, below};

macro_rules! create {
    ($hook:ident, $info:ty, $made:ty, $kind:ident, $definition:ident $(, $add:ident)?) => {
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
                    device.created(ObjectKind::$kind, (*output).as_raw(), |it| {
                        it.read(&$definition, info.cast(), 1)
                    });
                    $(device.with_descriptors(|it| it.$add((*output).as_raw(), &*info));)?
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
    VkDescriptorSetLayoutCreateInfo,
    add_set_layout
);
create!(
    create_pipeline_layout,
    vk::PipelineLayoutCreateInfo,
    vk::PipelineLayout,
    PipelineLayout,
    VkPipelineLayoutCreateInfo,
    add_layout
);
create!(create_sampler, vk::SamplerCreateInfo, vk::Sampler, Sampler, VkSamplerCreateInfo, add_sampler);
create!(
    create_conversion,
    vk::SamplerYcbcrConversionCreateInfo,
    vk::SamplerYcbcrConversion,
    YcbcrConversion,
    VkSamplerYcbcrConversionCreateInfo
);
create!(
    create_conversion_khr,
    vk::SamplerYcbcrConversionCreateInfo,
    vk::SamplerYcbcrConversion,
    YcbcrConversion,
    VkSamplerYcbcrConversionCreateInfo
);
create!(create_render_pass, vk::RenderPassCreateInfo, vk::RenderPass, RenderPass, VkRenderPassCreateInfo);
create!(create_render_pass2, vk::RenderPassCreateInfo2, vk::RenderPass, RenderPass, VkRenderPassCreateInfo2);
create!(
    create_render_pass2_khr,
    vk::RenderPassCreateInfo2,
    vk::RenderPass,
    RenderPass,
    VkRenderPassCreateInfo2
);
