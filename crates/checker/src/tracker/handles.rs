//! What live handles stand for. Part of a checkpoint's format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spvguard_calls::{DeviceId, Handle, Object, ObjectKind};

/// With a count, since a driver may give one handle to several equal objects.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Handles<T>(BTreeMap<Object, (u32, T)>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Handles<T> {
    pub fn insert(&mut self, object: Object, value: T) {
        let count = self.0.get(&object).map_or(0, |it| it.0);
        self.0.insert(object, (count.saturating_add(1), value));
    }

    pub fn get(&self, device: DeviceId, kind: ObjectKind, handle: Handle) -> Option<&T> {
        self.0.get(&Object { device, kind, handle }).map(|it| &it.1)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values().map(|it| &it.1)
    }

    pub fn remove(&mut self, object: Object) {
        match self.0.get_mut(&object) {
            Some((count, _)) if *count > 1 => *count -= 1,
            _ => _ = self.0.remove(&object),
        }
    }

    pub fn remove_device(&mut self, device: DeviceId) {
        self.0.retain(|object, _| object.device != device);
    }
}
