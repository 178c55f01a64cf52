//! What live handles stand for. Part of a checkpoint's format.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use spvguard_calls::{DeviceId, Handle, ObjectId, ObjectKind};

/// Each handle has a count, since a driver may give one handle to several equal objects.
#[derive(Clone, Serialize, Deserialize)]
pub struct Handles<T>(HashMap<ObjectId, (u32, T)>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> Handles<T> {
    pub fn insert(&mut self, object: ObjectId, value: T) {
        let count = self.0.get(&object).map_or(0, |it| it.0);
        self.0.insert(object, (count.saturating_add(1), value));
    }

    pub fn get(&self, device: DeviceId, kind: ObjectKind, handle: Handle) -> Option<&T> {
        self.0.get(&ObjectId { device, kind, handle }).map(|it| &it.1)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values().map(|it| &it.1)
    }

    pub fn of_device(&self, device: DeviceId) -> impl Iterator<Item = (ObjectId, &T)> {
        self.0.iter().filter(move |it| it.0.device == device).map(|(id, (_, value))| (*id, value))
    }

    /// Keeps the handles for which `convert` gives something.
    pub fn filter_map<U>(&self, mut convert: impl FnMut(ObjectId, &T) -> Option<U>) -> Handles<U> {
        Handles(
            self.0
                .iter()
                .filter_map(|(id, (count, value))| Some((*id, (*count, convert(*id, value)?))))
                .collect(),
        )
    }

    pub fn with(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    pub fn remove(&mut self, object: ObjectId) {
        match self.0.get_mut(&object) {
            Some((count, _)) if *count > 1 => *count -= 1,
            _ => _ = self.0.remove(&object),
        }
    }

    pub fn remove_device(&mut self, device: DeviceId) {
        self.0.retain(|object, _| object.device != device);
    }
}
