//! Finds our state for a dispatchable handle, and a command by its name.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use parking_lot::RwLock;

/// Keyed by the loader's table, which a physical device shares with its instance.
pub struct Registry<T>(RwLock<BTreeMap<usize, Arc<T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    /// # Safety
    /// `handle` is a live dispatchable handle.
    pub unsafe fn insert(&self, handle: impl vk::Handle, state: T) {
        // SAFETY: the caller's promise.
        self.0.write().extend(unsafe { key(handle) }.map(|key| (key, Arc::new(state))));
    }

    /// # Safety
    /// `handle` is null, or a live dispatchable handle.
    pub unsafe fn get(&self, handle: impl vk::Handle) -> Option<Arc<T>> {
        // SAFETY: the caller's promise.
        self.0.read().get(&unsafe { key(handle) }?).cloned()
    }

    /// # Safety
    /// As for `get`.
    pub unsafe fn remove(&self, handle: impl vk::Handle) -> Option<Arc<T>> {
        // SAFETY: the caller's promise.
        self.0.write().remove(&unsafe { key(handle) }?)
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().is_empty()
    }
}

/// # Safety
/// As for `Registry::get`.
unsafe fn key(handle: impl vk::Handle) -> Option<usize> {
    // SAFETY: such a handle points to an object that begins with a pointer.
    unsafe { (handle.as_raw() as usize as *const usize).as_ref() }.copied()
}

/// Declares a table of commands. One holds those of the layer below, and another our hooks.
/// ash's own tables fill a missing command with one that panics.
macro_rules! commands {
    ($table:ident { $($field:ident: $type:ty = $name:literal;)+ }) => {
        #[derive(Default)]
        pub struct $table { $(pub $field: Option<$type>,)+ }

        impl $table {
            /// # Safety
            /// `lookup` gives null, or the command with that name.
            pub unsafe fn load(lookup: impl Fn(&std::ffi::CStr) -> vk::PFN_vkVoidFunction) -> Self {
                // SAFETY: each name stands beside the type of its command.
                unsafe { Self { $($field: std::mem::transmute::<vk::PFN_vkVoidFunction, Option<$type>>(lookup($name)),)+ } }
            }

            pub fn find(&self, name: &std::ffi::CStr) -> vk::PFN_vkVoidFunction {
                $(if name == $name {
                    // SAFETY: the caller casts it back to the type of the command that it named.
                    return unsafe { std::mem::transmute::<Option<$type>, vk::PFN_vkVoidFunction>(self.$field) };
                })+
                None
            }
        }
    };
}

pub(crate) use commands;
