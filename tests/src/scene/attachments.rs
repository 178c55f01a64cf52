//! A scene's render pass and blending.

use ash::vk;
use serde_json::{Value, json};
use spvguard_calls::model::Pointers;
use spvguard_calls::model::structures::*;

use super::Scene;
use crate::gpu::Gpu;
use crate::gpu::infos::{chained, pointers};

impl Scene {
    /// With one subpass. `@state pass2` asks for the second version, and `@state depth` for such an attachment.
    pub(super) fn render_pass(&self, gpu: &Gpu) -> vk::RenderPass {
        const GENERAL: u32 = 1;
        let is = |name| self.has("state", name);
        let (views, aspect, mut attachments) = (self.number("views"), self.number("aspect"), Vec::new());
        let mut reference = |format: u32, chain: Vec<Value>| {
            let is_used = format != 0 || !chain.is_empty();
            let attachment = if is_used { attachments.len() as u32 } else { vk::ATTACHMENT_UNUSED };
            let description = json!({"format": format, "samples": 1, "initialLayout": GENERAL, "finalLayout": GENERAL, "pNext": chain});
            attachments.extend(is_used.then_some(description));
            json!({"attachment": attachment, "layout": GENERAL, "aspectMask": aspect.unwrap_or(1)})
        };
        let [colors, inputs] = ["colors", "inputs"]
            .map(|it| Value::from_iter(self.numbers(it).into_iter().map(|it| reference(it, Vec::new()))));
        let external = chained(&VkExternalFormatANDROID, json!({"externalFormat": 1}));
        let subpass = json!({
            "flags": if is("region") { vk::SubpassDescriptionFlags::FRAGMENT_REGION_QCOM.as_raw() } else { 0 },
            "viewMask": views, "colorAttachments": colors, "inputAttachments": inputs,
            "resolveAttachments": (is("external") && is("pass2")).then(|| [reference(0, vec![external])]),
            "depthStencilAttachment": is("depth").then(|| reference(vk::Format::D32_SFLOAT_S8_UINT.as_raw() as u32, Vec::new())),
        });
        let views = views.map(|mask| chained(&VkRenderPassMultiviewCreateInfo, json!({"viewMasks": [mask]})));
        let aspects = aspect.map(|mask| {
            chained(
                &VkRenderPassInputAttachmentAspectCreateInfo,
                json!({"aspectReferences": [{"aspectMask": mask}]}),
            )
        });
        let chain = Value::from_iter(views.into_iter().chain(aspects).filter(|_| !is("pass2")));
        let info = json!({"attachments": attachments, "subpasses": [subpass], "pNext": chain});
        gpu.create(if is("pass2") { &VkRenderPassCreateInfo2 } else { &VkRenderPassCreateInfo }, info)
    }

    /// Without `@colors`, nothing is written.
    pub(super) fn blending(&self, colors: usize) -> Pointers {
        let factors = self.numbers("blend");
        let factor = |at: usize| factors.get(at).or(factors.get(at % 2));
        let attachment = json!({
            "blendEnable": !factors.is_empty(),
            "srcColorBlendFactor": factor(0), "dstColorBlendFactor": factor(1),
            "srcAlphaBlendFactor": factor(2), "dstAlphaBlendFactor": factor(3),
            "colorWriteMask": self.number("mask").or(self.number("colors").map(|_| 0xf)),
        });
        let disabled = self.has("state", "writes-off").then(|| {
            chained(&VkPipelineColorWriteCreateInfoEXT, json!({"colorWriteEnables": vec![0; colors]}))
        });
        let info = json!({"attachments": vec![attachment; colors], "logicOpEnable": self.has("state", "logic"), "pNext": Value::from_iter(disabled)});
        pointers(&VkPipelineColorBlendStateCreateInfo, &info, &[])
    }
}
