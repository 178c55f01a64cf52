//! Buffers, images, their views, and samplers.

use ash::vk::{self, FormatFeatureFlags2 as Can, Handle as _};
use spvguard_calls::Handle;
use spvguard_calls::capture::raw;
use spvguard_calls::values::IMAGE_CREATE_ALIAS_SINGLE_LAYER_DESCRIPTOR_BIT_KHR;
use spvguard_check::rules::bound::{Sampler, View};

use super::Descriptors;
use crate::table::Shared;

pub enum Resource {
    Buffer {
        size: u64,
    },
    Image {
        tiling: vk::ImageTiling,
        is_multisampled: bool,
        aliases_layers: bool,
    },
    /// A swapchain's image is not known.
    View {
        view: Option<View>,
        of: Option<Shared<Resource>>,
    },
}

/// Asks the GPU what a format can do.
pub struct Formats {
    pub gpu: vk::PhysicalDevice,
    pub query: Option<vk::PFN_vkGetPhysicalDeviceFormatProperties>,
    /// It is there only where the GPU has `VkFormatProperties3`.
    pub query2: Option<vk::PFN_vkGetPhysicalDeviceFormatProperties2>,
    /// The GPU has that structure, whether or not this instance can ask for it.
    pub may_have_more: bool,
}

impl Formats {
    /// With linear tiling, with optimal tiling, and in a buffer.
    fn features(&self, view: &View) -> Option<[Can; 3]> {
        let (mut old, mut new) = (vk::FormatProperties::default(), vk::FormatProperties3::default());
        // SAFETY: the GPU outlives its device, the driver has just made a view of that format, and the chain is of locals.
        unsafe {
            if let Some(query) = self.query2 {
                query(self.gpu, view.format, &mut vk::FormatProperties2::default().push_next(&mut new));
                return Some([new.linear_tiling_features, new.optimal_tiling_features, new.buffer_features]);
            }
            self.query?(self.gpu, view.format, &mut old);
        }
        // Features of the device decide about access without a format then, which is checked at creation.
        let comparison = if view.has_depth || self.may_have_more {
            Can::SAMPLED_IMAGE_DEPTH_COMPARISON
        } else {
            Can::empty()
        };
        let implied = Can::STORAGE_READ_WITHOUT_FORMAT | Can::STORAGE_WRITE_WITHOUT_FORMAT | comparison;
        Some(
            [old.linear_tiling_features, old.optimal_tiling_features, old.buffer_features]
                .map(|it| Can::from_raw(it.as_raw().into()) | implied),
        )
    }
}

impl Descriptors {
    pub fn add_buffer(&self, handle: Handle, info: &vk::BufferCreateInfo) {
        self.objects.buffers.insert(handle, Resource::Buffer { size: info.size });
    }

    pub fn add_image(&self, handle: Handle, info: &vk::ImageCreateInfo) {
        let aliases_layers =
            u64::from(info.flags.as_raw()) & IMAGE_CREATE_ALIAS_SINGLE_LAYER_DESCRIPTOR_BIT_KHR != 0;
        let is_multisampled = info.samples != vk::SampleCountFlags::TYPE_1;
        self.objects
            .images
            .insert(handle, Resource::Image { tiling: info.tiling, is_multisampled, aliases_layers });
    }

    pub fn add_buffer_view(&self, handle: Handle, info: &vk::BufferViewCreateInfo) {
        let mut view = View::of(info.format, vk::ImageAspectFlags::COLOR);
        if let Some((view, [.., features])) =
            view.as_mut().and_then(|it| self.formats.features(it).map(|features| (it, features)))
        {
            view.features = features;
        }
        self.objects
            .buffer_views
            .insert(handle, Resource::View { view, of: self.objects.buffers.get(info.buffer.as_raw()) });
    }

    pub fn add_image_view(&self, handle: Handle, info: &vk::ImageViewCreateInfo) {
        let image = self.objects.images.get(info.image.as_raw());
        let view = View::of(info.format, info.subresource_range.aspect_mask).map(|mut view| {
            view.view_type = Some(info.view_type);
            if let Some(&Resource::Image { tiling, is_multisampled, aliases_layers }) =
                image.as_ref().map(|it| &***it)
            {
                (view.is_multisampled, view.aliases_layers) = (Some(is_multisampled), aliases_layers);
                view.features = match (self.formats.features(&view), tiling) {
                    (Some([linear, ..]), vk::ImageTiling::LINEAR) => linear,
                    (Some([_, optimal, _]), vk::ImageTiling::OPTIMAL) => optimal,
                    _ => view.features,
                };
            }
            view
        });
        self.objects.image_views.insert(handle, Resource::View { view, of: image });
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn add_sampler(&self, handle: Handle, info: &vk::SamplerCreateInfo) {
        // SAFETY: the caller's promise.
        let reduction = unsafe { raw::find::<vk::SamplerReductionModeCreateInfo>(info.p_next) };
        let averages =
            reduction.is_none_or(|it| it.reduction_mode == vk::SamplerReductionMode::WEIGHTED_AVERAGE);
        let sampler = Sampler {
            compares: info.compare_enable != vk::FALSE,
            is_linear: averages && [info.mag_filter, info.min_filter].contains(&vk::Filter::LINEAR),
            blends_levels: averages && info.mipmap_mode == vk::SamplerMipmapMode::LINEAR,
            is_unnormalized: info.unnormalized_coordinates != vk::FALSE,
        };
        self.objects.samplers.insert(handle, sampler);
    }
}
