//! Finds our state for a dispatchable handle, and a command by its name.

use std::collections::BTreeMap;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use ash::vk;

/// Keyed by the loader's table, which a physical device shares with its instance.
/// It has no lock, so threads do not wait for each other, and a forked child can use what it has inherited.
pub struct Registry<T>(ArcSwapOption<BTreeMap<usize, Arc<T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(ArcSwapOption::const_empty())
    }

    /// # Safety
    /// `handle` is a live dispatchable handle.
    pub unsafe fn insert(&self, handle: impl vk::Handle, state: Arc<T>) {
        // SAFETY: the caller's promise.
        unsafe { key(handle) }.map(|key| self.change(|all| all.insert(key, state.clone())));
    }

    /// # Safety
    /// `handle` is null, or a live dispatchable handle.
    pub unsafe fn get(&self, handle: impl vk::Handle) -> Option<Arc<T>> {
        // SAFETY: the caller's promise.
        self.0.load().as_ref()?.get(&unsafe { key(handle) }?).cloned()
    }

    /// # Safety
    /// As for `get`.
    pub unsafe fn remove(&self, handle: impl vk::Handle) -> Option<Arc<T>> {
        // SAFETY: the caller's promise.
        let key = unsafe { key(handle) }?;
        self.change(|all| all.remove(&key))
    }

    pub fn is_empty(&self) -> bool {
        self.0.load().as_ref().is_none_or(|it| it.is_empty())
    }

    /// `change` gets a copy, and again where another thread was quicker.
    fn change(&self, change: impl Fn(&mut BTreeMap<usize, Arc<T>>) -> Option<Arc<T>>) -> Option<Arc<T>> {
        let mut displaced = None;
        self.0.rcu(|all| {
            let mut all = all.as_deref().cloned().unwrap_or_default();
            displaced = change(&mut all);
            Some(Arc::new(all))
        });
        displaced
    }
}

/// # Safety
/// As for `Registry::get`.
unsafe fn key(handle: impl vk::Handle) -> Option<usize> {
    // SAFETY: such a handle points to an object that begins with a pointer.
    unsafe { (handle.as_raw() as usize as *const usize).as_ref() }.copied()
}

/// Declares a table of the commands below us.
/// ash's own tables fill a missing command with one that panics.
macro_rules! commands {
    ($table:ident { $($field:ident: $type:ty = $name:literal;)+ }) => {
        pub struct $table { $(pub $field: Option<$type>,)+ }

        impl $table {
            /// # Safety
            /// `lookup` gives null, or the command with that name.
            pub unsafe fn load(lookup: impl Fn(&std::ffi::CStr) -> vk::PFN_vkVoidFunction) -> Self {
                // SAFETY: each name stands beside the type of its command.
                unsafe { Self { $($field: std::mem::transmute::<vk::PFN_vkVoidFunction, Option<$type>>(lookup($name)),)+ } }
            }

        }
    };
}

pub(crate) use commands;

/// The hook with this name, as the loader takes it. Each row has a hook, its type and its command's name.
macro_rules! find_hook {
    ($wanted:expr; $($hook:path: $type:ty = $name:literal;)+) => {
        match $wanted {
            $(name if name == $name => $crate::dispatch::untyped($hook as $type as *const ()),)+
            _ => None,
        }
    };
}
pub(crate) use find_hook;

/// `hook` is the address of a function.
pub fn untyped(hook: *const ()) -> vk::PFN_vkVoidFunction {
    // SAFETY: only `unsafe` code can call it, which casts it back to the type of the command that it named.
    unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(hook) }
}
