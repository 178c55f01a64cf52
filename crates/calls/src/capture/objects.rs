//! What the hooks must know of a device and its objects to tell which pointers of a create info are ignored.

use ash::vk;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::plan::Plan;
use super::{PendingCall, Scope, View};
use crate::device::Feature;
use crate::model::structures::{
    VkGraphicsPipelineCreateInfo, VkRenderPassCreateInfo, VkRenderPassCreateInfo2,
};
use crate::{Device, Handle, ObjectKind};

pub struct DeviceState {
    /// With a count, since a driver may give one handle to several equal objects.
    notes: Mutex<HashMap<(ObjectKind, Handle), (u32, Note)>>,
    /// A dynamic topology stays in the class of the one in the create info, which must then be there.
    pub(super) topology_keeps_class: bool,
    /// A structure whose states are all dynamic need not be there.
    pub(super) may_omit_state: bool,
    pub(super) has_alpha_to_one: bool,
}

#[derive(Clone)]
pub(super) enum Note {
    Library(Needs),
    /// For each subpass.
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
    pub fn of(info: View, scope: &Scope) -> Option<Self> {
        if *info.definition == VkGraphicsPipelineCreateInfo {
            return scope.is_library.then_some(Self::Library(scope.needs));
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
    pub fn new(device: &Device) -> Self {
        // So that the first shader's call does not pay for the tables.
        Plan::all();
        Self {
            notes: Mutex::default(),
            topology_keeps_class: device.topology_keeps_class(),
            may_omit_state: device.has_extension("VK_EXT_extended_dynamic_state3"),
            has_alpha_to_one: device.has(Feature::alphaToOne),
        }
    }

    /// `handles` are what the driver gave for the call.
    pub fn add(&self, pending: &PendingCall, handles: &[Handle]) {
        for (place, note) in &pending.notes {
            if let Some(handle) = handles.get(*place).filter(|it| **it != 0) {
                self.notes.lock().entry((note.kind(), *handle)).or_insert((0, note.clone())).0 += 1;
            }
        }
    }

    pub fn remove(&self, kind: ObjectKind, handle: Handle) {
        if matches!(kind, ObjectKind::Pipeline | ObjectKind::RenderPass) {
            let (mut all, key) = (self.notes.lock(), (kind, handle));
            match all.get_mut(&key) {
                Some((count, _)) if *count > 1 => *count -= 1,
                _ => _ = all.remove(&key),
            }
        }
    }

    /// A library that we missed may have made any pointer meaningless.
    pub(super) fn needs(&self, library: Handle) -> Needs {
        match self.notes.lock().get(&(ObjectKind::Pipeline, library)) {
            Some((_, Note::Library(needs))) => *needs,
            _ => Needs::default(),
        }
    }

    /// So may a render pass.
    pub(super) fn attachments(&self, render_pass: Handle, subpass: u64) -> Attachments {
        match self.notes.lock().get(&(ObjectKind::RenderPass, render_pass)) {
            Some((_, Note::RenderPass(all))) => all.get(subpass as usize).copied().unwrap_or_default(),
            _ => Attachments::default(),
        }
    }
}
