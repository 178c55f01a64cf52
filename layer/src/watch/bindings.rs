//! What each command buffer binds.

use spvguard_calls::sanitizer::Mismatch;
use std::cell::RefCell;
use std::sync::Arc;

use ash::vk::{self, Handle as _};
use foldhash::HashSet;
use spvguard_calls::Handle;
use spvguard_os::Generation;
use spvguard_os::sync::Mutex;

use super::Bound;
use crate::commands::DeviceCommands;
use crate::descriptors::{BoundState, Descriptors};
use crate::table::{Recent, Shared, Table, Tracked};

thread_local! {
    static RECENT: RefCell<Recent<CommandBuffer>> = const { RefCell::new(Recent::new()) };
}

pub struct CommandBuffer {
    pool: Handle,
    /// They are here so that a command need not look its device up.
    pub next: Arc<DeviceCommands>,
    /// Only a program that breaks Vulkan's rules can make a thread wait for this lock.
    pub bindings: Mutex<Bindings>,
    generation: Generation,
}

#[derive(Default)]
pub struct Bindings {
    all: HashSet<Bound>,
    /// Made at its first submission, and shared by all until it is recorded again.
    submitted: Option<Arc<[Bound]>>,
    pub descriptors: Option<Box<BoundState>>,
}

impl Bindings {
    pub fn bind(&mut self, bound: impl IntoIterator<Item = Bound>) {
        bound.into_iter().filter(|it| it.1 != 0).for_each(|it| _ = self.all.insert(it));
    }

    pub fn begin(&mut self) {
        self.all.clear();
        self.submitted = None;
        self.descriptors.iter_mut().for_each(|it| it.begin());
    }

    /// For one that is recorded to its end.
    pub fn bound(&mut self) -> Arc<[Bound]> {
        self.submitted.get_or_insert_with(|| self.all.iter().copied().collect()).clone()
    }
}

#[derive(Default)]
pub struct CommandBuffers(pub Table<CommandBuffer>);

impl CommandBuffers {
    pub fn add(
        &self,
        handles: &[vk::CommandBuffer],
        pool: Handle,
        next: &Arc<DeviceCommands>,
        descriptors: Option<&Arc<Descriptors>>,
    ) {
        for handle in handles {
            let bindings = Bindings {
                descriptors: descriptors.map(|it| BoundState::new(it.clone()).into()),
                ..Bindings::default()
            };
            self.0.insert(
                handle.as_raw(),
                CommandBuffer {
                    pool,
                    next: next.clone(),
                    bindings: Mutex::new(bindings),
                    generation: Generation::current(),
                },
            );
        }
    }

    pub fn remove_pool(&self, pool: Handle) {
        self.0.remove_where(|it| it.pool == pool);
    }
}

/// The command buffers of one submit.
pub struct Submitted<'a> {
    pub all: &'a CommandBuffers,
    /// The mismatches in descriptors that could be updated until this submit.
    pub mismatches: Vec<Mismatch>,
}

impl Submitted<'_> {
    /// Gives what the command buffer binds.
    pub fn add(&mut self, handle: vk::CommandBuffer) -> Option<Arc<[Bound]>> {
        let buffer = self.all.0.get(handle.as_raw())?;
        let bindings = &mut *buffer.bindings.lock();
        self.mismatches.extend(bindings.descriptors.iter().flat_map(|it| it.submit()));
        Some(bindings.bound())
    }
}

impl CommandBuffer {
    /// `look_up` is asked only for one that this thread has not used lately.
    #[inline]
    pub fn with_recent<T>(
        handle: vk::CommandBuffer,
        look_up: impl FnOnce(Handle) -> Option<Shared<Self>>,
        work: impl FnOnce(&Tracked<Self>) -> T,
    ) -> Option<T> {
        let find = |recent: &RefCell<Recent<Self>>| {
            recent
                .try_borrow_mut()
                .ok()?
                .get(handle.as_raw(), look_up)
                .filter(|it| it.generation.is_current())
                .map(|it| work(it))
        };
        RECENT.try_with(find).ok()?
    }
}
