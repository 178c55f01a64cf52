//! Render passes of both versions.

use ash::vk;

use crate::model::structures::*;
use crate::model::{Structure, Value};
use crate::pipeline::{InputAttachment, Unknown};

#[derive(Debug)]
pub struct Subpass {
    /// The format of each color attachment, and 0 for an unused one.
    pub colors: Vec<i32>,
    pub inputs: Vec<InputAttachment>,
    pub view_mask: u32,
    pub has_fragment_region: bool,
    pub resolves_to_external_format: bool,
    pub unknown: Unknown,
}

pub fn subpasses(pass: &Structure) -> Vec<Subpass> {
    let attachments: Vec<_> = pass.parts("pAttachments").collect();
    let attachment = |reference: &Structure| attachments.get(reference.word("attachment") as usize);
    let format = |reference: &Structure| attachment(reference).map(|it| it.enumerant("format"));
    let is_version_2 = pass.is(&VkRenderPassCreateInfo2);
    let view_masks = pass.chained(&VkRenderPassMultiviewCreateInfo).and_then(|it| it.list("pViewMasks"));
    let unknown = pass.unknown_in_chain().or_else(|| attachments.iter().find_map(|it| it.unknown_in_chain()));

    let subpasses = pass.parts("pSubpasses").enumerate().map(|(index, subpass)| Subpass {
        colors: subpass.parts("pColorAttachments").map(|it| format(it).unwrap_or(0)).collect(),
        inputs: (subpass.parts("pInputAttachments"))
            .map(|it| InputAttachment {
                format: format(it),
                aspects: if is_version_2 { it.word("aspectMask") } else { 0 },
            })
            .collect(),
        view_mask: match is_version_2 {
            true => subpass.word("viewMask"),
            false => view_masks.and_then(|it| it.get(index)).and_then(Value::number).unwrap_or(0) as u32,
        },
        has_fragment_region: subpass.word("flags")
            & vk::SubpassDescriptionFlags::FRAGMENT_REGION_QCOM.as_raw()
            != 0,
        resolves_to_external_format: subpass
            .parts("pResolveAttachments")
            .filter_map(attachment)
            .any(|it| has_external_format(it)),
        unknown: unknown.or_else(|| subpass.unknown_anywhere()),
    });
    let mut subpasses: Vec<_> = subpasses.collect();
    let aspects = pass.chained(&VkRenderPassInputAttachmentAspectCreateInfo).filter(|_| !is_version_2);
    for reference in aspects.into_iter().flat_map(|it| it.parts("pAspectReferences")) {
        let subpass = subpasses.get_mut(reference.word("subpass") as usize);
        if let Some(input) =
            subpass.and_then(|it| it.inputs.get_mut(reference.word("inputAttachmentIndex") as usize))
        {
            input.aspects |= reference.word("aspectMask");
        }
    }
    subpasses
}

pub fn has_external_format(owner: &Structure) -> bool {
    owner.chained(&VkExternalFormatANDROID).is_some_and(|it| it.is_set("externalFormat"))
}
