//! What each command buffer binds.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use ash::vk::{self, Handle as _};
use foldhash::{HashMap, HashSet};

use spvguard_calls::Handle;
use spvguard_os::Generation;
use spvguard_os::sync::Mutex;

use super::Bound;
use crate::commands::DeviceCommands;

/// Counts the times that command buffers have gone, after which a handle may mean another one.
static REMOVALS: AtomicU64 = AtomicU64::new(0);

/// The handle, the count of removals at that time, and the command buffer.
type Recent = Option<(Handle, u64, Arc<CommandBuffer>)>;

thread_local! {
    /// A thread records few command buffers at a time, so a bind takes no lock that threads share.
    static RECENT: RefCell<[Recent; 4]> = const { RefCell::new([None, None, None, None]) };
}

pub struct CommandBuffer {
    pool: Handle,
    /// The next layer's, here so that a bind need not look its device up.
    pub bind_pipeline: Option<vk::PFN_vkCmdBindPipeline>,
    pub bind_shaders: Option<vk::PFN_vkCmdBindShadersEXT>,
    bindings: Mutex<Bindings>,
    generation: Generation,
}

#[derive(Default)]
struct Bindings {
    all: HashSet<Bound>,
    /// Made at its first submission, and shared by all until it is recorded again.
    submitted: Option<Arc<[Bound]>>,
}

impl CommandBuffer {
    pub fn bind(&self, bound: impl IntoIterator<Item = Bound>) {
        let all = &mut self.bindings.lock().all;
        bound.into_iter().filter(|it| it.1 != 0).for_each(|it| _ = all.insert(it));
    }

    pub fn begin(&self) {
        let mut bindings = self.bindings.lock();
        bindings.all.clear();
        bindings.submitted = None;
    }
}

#[derive(Default)]
pub struct CommandBuffers(Mutex<HashMap<Handle, Arc<CommandBuffer>>>);

impl CommandBuffers {
    pub fn add(&self, handles: &[vk::CommandBuffer], pool: Handle, next: &DeviceCommands) {
        let (bind_pipeline, bind_shaders) = (next.bind_pipeline, next.bind_shaders);
        let new = || {
            Arc::new(CommandBuffer {
                pool,
                bind_pipeline,
                bind_shaders,
                bindings: Mutex::default(),
                generation: Generation::current(),
            })
        };
        self.0.lock().extend(handles.iter().map(|it| (it.as_raw(), new())));
    }

    /// Before the driver can give the handles to another thread.
    pub fn remove(&self, handles: &[vk::CommandBuffer]) {
        let mut all = self.0.lock();
        handles.iter().for_each(|it| _ = all.remove(&it.as_raw()));
        REMOVALS.fetch_add(1, Release);
    }

    pub fn remove_pool(&self, pool: Handle) {
        self.0.lock().retain(|_, it| it.pool != pool);
        REMOVALS.fetch_add(1, Release);
    }

    pub fn get(&self, handle: vk::CommandBuffer) -> Option<Arc<CommandBuffer>> {
        self.0.lock().get(&handle.as_raw()).cloned()
    }

    /// For one that is recorded to its end.
    pub fn bound_by(&self, handle: vk::CommandBuffer) -> Option<Arc<[Bound]>> {
        let buffer = self.get(handle)?;
        let Bindings { all, submitted } = &mut *buffer.bindings.lock();
        Some(submitted.get_or_insert_with(|| all.iter().copied().collect()).clone())
    }
}

impl Drop for CommandBuffers {
    fn drop(&mut self) {
        REMOVALS.fetch_add(1, Release);
    }
}

impl CommandBuffer {
    /// `look_up` is asked only for one that this thread has not used lately.
    #[inline]
    pub fn with_recent<T>(
        handle: vk::CommandBuffer,
        look_up: impl FnOnce() -> Option<Arc<Self>>,
        work: impl FnOnce(&Self) -> T,
    ) -> Option<T> {
        let (raw, removals) = (handle.as_raw(), REMOVALS.load(Acquire));
        let find = |recent: &RefCell<[Recent; 4]>| {
            let recent = &mut *recent.try_borrow_mut().ok()?;
            let is_it = |it: &Recent| {
                it.as_ref().is_some_and(|it| (it.0, it.1) == (raw, removals) && it.2.generation.is_current())
            };
            if !recent.iter().any(is_it) {
                let found = look_up()?;
                recent.rotate_right(1);
                recent[0] = Some((raw, removals, found));
            }
            recent.iter().find(|it| is_it(it))?.as_ref().map(|it| work(&it.2))
        };
        RECENT.try_with(find).ok()?
    }
}
