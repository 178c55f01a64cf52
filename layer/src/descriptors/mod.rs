//! `SPVGUARD_SANITIZE=descriptors`: follows what is in each descriptor, and holds it against the shaders at each draw.
//!
//! `resources`, `layouts`, `sets` and `programs` keep a device's objects. `state` is what one command buffer has bound, and
//! `judge` applies the rules of `spvguard_check::rules::bound` to that. A handle that is not known gives no finding.

mod judge;
mod layouts;
mod programs;
mod resources;
mod sets;
mod state;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk;
use foldhash::HashSet;
use spvguard_calls::Shaders;
use spvguard_calls::device::Feature;
use spvguard_calls::{Device, Handle, ObjectKind};
use spvguard_check::rules::bound::Sampler;
use spvguard_os::sync::Mutex;

use crate::commands::DrawCommands;
use crate::table::Table;
use layouts::{Layout, SetLayout};
use programs::Program;
pub use resources::Formats;
use resources::Resource;
use sets::{Set, Template};
pub use state::{BoundState, Point};

pub struct Descriptors {
    pub next: DrawCommands,
    pub only: Arc<Shaders>,
    formats: Formats,
    /// A push constant that is read and not pushed is then only undefined.
    has_maintenance4: bool,
    /// A command buffer may then start with what another has bound.
    inherits_state: bool,
    has_said_unseen: AtomicBool,
    pub objects: Objects,
}

#[derive(Default)]
pub struct Objects {
    pub buffers: Table<Resource>,
    pub images: Table<Resource>,
    pub buffer_views: Table<Resource>,
    pub image_views: Table<Resource>,
    samplers: Table<Sampler>,
    set_layouts: Table<SetLayout>,
    layouts: Table<Layout>,
    /// Each with its sets.
    pools: Table<Mutex<HashSet<Handle>>>,
    sets: Table<Set>,
    pub templates: Table<Template>,
    pipelines: Table<Program>,
    shaders: Table<Program>,
}

impl Descriptors {
    pub fn new(device: &Device, only: &Shaders, formats: Formats, next: DrawCommands) -> Self {
        Self {
            next,
            only: only.clone().into(),
            formats,
            has_maintenance4: device.has(Feature::maintenance4),
            inherits_state: device.has_extension("VK_NV_command_buffer_inheritance"),
            has_said_unseen: AtomicBool::new(false),
            objects: Objects::default(),
        }
    }

    /// For the kinds of object that the journal follows too.
    pub fn remove(&self, kind: ObjectKind, handle: Handle) {
        match kind {
            ObjectKind::Pipeline => self.objects.pipelines.remove(handle),
            ObjectKind::Shader => self.objects.shaders.remove(handle),
            ObjectKind::SetLayout => self.objects.set_layouts.remove(handle),
            ObjectKind::PipelineLayout => self.objects.layouts.remove(handle),
            ObjectKind::Sampler => self.objects.samplers.remove(handle),
            _ => {}
        }
    }

    pub fn name(&self, kind: vk::ObjectType, handle: Handle, name: &str) {
        match kind {
            vk::ObjectType::BUFFER => self.objects.buffers.name(handle, name),
            vk::ObjectType::IMAGE => self.objects.images.name(handle, name),
            vk::ObjectType::BUFFER_VIEW => self.objects.buffer_views.name(handle, name),
            vk::ObjectType::IMAGE_VIEW => self.objects.image_views.name(handle, name),
            vk::ObjectType::SAMPLER => self.objects.samplers.name(handle, name),
            vk::ObjectType::DESCRIPTOR_SET => self.objects.sets.name(handle, name),
            _ => {}
        }
    }
}
