//! Fits a recorded create info to a process that has no caches, no base pipelines, and maybe another GPU.

use ash::vk::{self, Format, FormatFeatureFlags as Use, PipelineCreateFlags as Flags};
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Chained, Structure, Value};

use super::Compiler;
use crate::Result;
use crate::fit::has_no_bearing;

/// Every GPU has one of each pair, and AMD's and Apple's lack the first. No shader can tell the two apart.
const DEPTH_FORMATS: [[Format; 2]; 2] = [
    [Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT],
    [Format::X8_D24_UNORM_PACK32, Format::D32_SFLOAT],
];

impl Compiler {
    /// Fails for a format that the GPU lacks.
    pub(super) fn prepare(&self, info: &mut Structure) -> Result<()> {
        if info.definition.has("basePipelineIndex") {
            *info.get_mut("basePipelineIndex") = Value::Number(u32::MAX.into());
            self.change_flags(info);
        }
        let mut outcome = Ok(());
        info.change_each(&mut |part| {
            part.chain.retain(|it| !matches!(it, Chained::Known(known) if has_no_bearing(known)));
            if part.is(&VkPipelineCreateFlags2CreateInfo) {
                self.change_flags(part);
            }
            outcome = outcome.clone().and_then(|()| self.fit_formats(part));
        });
        outcome
    }

    /// These bits are the same in both kinds of flags.
    fn change_flags(&self, owner: &mut Structure) {
        let dropped = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED
            | Flags::DERIVATIVE
            | Flags::CAPTURE_STATISTICS_KHR
            | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let added = match (self.gives_statistics, self.gives_listings) {
            (_, true) => Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR,
            (true, _) => Flags::CAPTURE_STATISTICS_KHR,
            _ => Flags::empty(),
        };
        *owner.get_mut("flags") =
            Value::Number(owner.number("flags") & !u64::from(dropped.as_raw()) | u64::from(added.as_raw()));
    }

    fn fit_formats(&self, owner: &mut Structure) -> Result<()> {
        let attachment = Use::COLOR_ATTACHMENT | Use::DEPTH_STENCIL_ATTACHMENT;
        let (members, needed, what): (&[_], _, _) = match owner.definition {
            it if *it == VkVertexInputAttributeDescription => {
                (&["format"], Use::VERTEX_BUFFER, "a vertex attribute")
            }
            it if *it == VkAttachmentDescription || *it == VkAttachmentDescription2 => {
                (&["format"], attachment, "an attachment")
            }
            it if *it == VkPipelineRenderingCreateInfo => (
                &["pColorAttachmentFormats", "depthAttachmentFormat", "stencilAttachmentFormat"],
                attachment,
                "an attachment",
            ),
            _ => return Ok(()),
        };
        for member in members {
            for value in owner.get_mut(member).items_mut() {
                let Value::Number(number @ 1..) = value else { continue };
                let own = Format::from_raw(*number as i32);
                let others = DEPTH_FORMATS.into_iter().filter(|pair| pair.contains(&own)).flatten();
                let format = [own].into_iter().chain(others).find(|it| self.uses_of(*it).intersects(needed));
                *number = format.ok_or(format!("this GPU does not take {own:?} for {what}"))?.as_raw() as u64;
            }
        }
        Ok(())
    }

    fn uses_of(&self, format: Format) -> Use {
        let mut answer = vk::FormatProperties2::default();
        // SAFETY: the GPU is the instance's, and has the extension that the format comes from.
        unsafe {
            self.latest.instance.get_physical_device_format_properties2(self.latest.gpu, format, &mut answer)
        };
        answer.format_properties.buffer_features | answer.format_properties.optimal_tiling_features
    }
}
