//! Descriptor set layouts and pipeline layouts, by their handles. Part of a checkpoint's format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::pipeline::{Binding, Layout};
use spvguard_calls::{DeviceId, LayoutInfo, LayoutSource, Object, ObjectKind};

use super::handles::Handles;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layouts {
    sets: Handles<Arc<[Binding]>>,
    pipelines: Handles<Layout>,
}

impl Layouts {
    pub fn add_set(&mut self, object: Object, bindings: Vec<Binding>) {
        self.sets.insert(object, bindings.into());
    }

    /// Its sets may be destroyed before it is used, so they are looked up now.
    pub fn add_pipeline(&mut self, object: Object, info: LayoutInfo) {
        self.pipelines.insert(object, self.read(object.device, info));
    }

    pub fn remove(&mut self, object: Object) {
        self.sets.remove(object);
        self.pipelines.remove(object);
    }

    pub fn remove_device(&mut self, device: DeviceId) {
        self.sets.remove_device(device);
        self.pipelines.remove_device(device);
    }

    pub fn resolve(&self, device: DeviceId, source: LayoutSource) -> Option<Layout> {
        match source {
            LayoutSource::None => None,
            LayoutSource::Handle(handle) => {
                self.pipelines.get(device, ObjectKind::PipelineLayout, handle).cloned()
            }
            LayoutSource::Inline(info) => Some(self.read(device, info)),
        }
    }

    fn read(&self, device: DeviceId, info: LayoutInfo) -> Layout {
        info.resolve(|handle| self.sets.get(device, ObjectKind::SetLayout, handle).cloned())
    }
}
