//! What the hooks must know of a device's objects to tell which pointers of a create info are ignored.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ash::vk;
use foldhash::HashMap;

use super::view::View;
use crate::model::structures::{
    VkGraphicsPipelineCreateInfo, VkRenderPassCreateInfo, VkRenderPassCreateInfo2,
};
use crate::{Handle, ObjectKind};

#[derive(Default)]
pub struct DeviceState {
    notes: Mutex<Notes>,
}

/// Each note has a count, since a driver may give one handle to several equal objects.
type Notes = HashMap<(ObjectKind, Handle), (u32, Note)>;

#[derive(Clone)]
pub(super) enum Note {
    Library(Needs),
    /// The attachments that each subpass uses.
    RenderPass(Vec<Attachments>),
}

/// The state that a pipeline's stages before rasterization leave a use for.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    /// False with a mesh shader.
    pub vertex_input: bool,
    /// False where all primitives are discarded.
    pub fragments: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Attachments {
    pub has_color: bool,
    pub has_depth_or_stencil: bool,
}

impl Note {
    /// `library` is what the create info needs, where it makes a pipeline library.
    pub fn of(info: View, library: Option<Needs>) -> Option<Self> {
        if *info.definition == VkGraphicsPipelineCreateInfo {
            return library.map(Self::Library);
        }
        [&VkRenderPassCreateInfo, &VkRenderPassCreateInfo2].contains(&info.definition).then(|| {
            let uses = |subpass: View, member| {
                // SAFETY: a render pass ignores none of its pointers.
                let mut references = unsafe { subpass.parts(member) };
                references.any(|it| it.number("attachment") != u64::from(vk::ATTACHMENT_UNUSED))
            };
            // SAFETY: as above.
            let subpasses = unsafe { info.parts("pSubpasses") }.map(|it| Attachments {
                has_color: uses(it, "pColorAttachments"),
                has_depth_or_stencil: uses(it, "pDepthStencilAttachment"),
            });
            Self::RenderPass(subpasses.collect())
        })
    }

    fn kind(&self) -> ObjectKind {
        if let Self::Library(_) = self { ObjectKind::Pipeline } else { ObjectKind::RenderPass }
    }
}

impl DeviceState {
    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(&self, handle: Handle, note: &Note) {
        self.notes().entry((note.kind(), handle)).or_insert((0, note.clone())).0 += 1;
    }

    pub fn remove(&self, kind: ObjectKind, handle: Handle) {
        if matches!(kind, ObjectKind::Pipeline | ObjectKind::RenderPass) {
            let (mut all, key) = (self.notes(), (kind, handle));
            match all.get_mut(&key) {
                Some((count, _)) if *count > 1 => *count -= 1,
                _ => _ = all.remove(&key),
            }
        }
    }

    /// A library that we missed may have made any pointer meaningless.
    pub(super) fn needs(&self, library: Handle) -> Needs {
        match self.notes().get(&(ObjectKind::Pipeline, library)) {
            Some((_, Note::Library(needs))) => *needs,
            _ => Needs::default(),
        }
    }

    /// A render pass that we missed counts as having no attachments, so no pointer is followed for them.
    pub(super) fn attachments(&self, render_pass: Handle, subpass: u64) -> Attachments {
        match self.notes().get(&(ObjectKind::RenderPass, render_pass)) {
            Some((_, Note::RenderPass(all))) => all.get(subpass as usize).copied().unwrap_or_default(),
            _ => Attachments::default(),
        }
    }
}
