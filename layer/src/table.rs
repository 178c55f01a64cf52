//! Finds what we keep of an object by its handle, with no lock that all threads share.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use foldhash::HashMap;
use spvguard_calls::Handle;
use spvguard_os::sync::Mutex;

const SHARDS: usize = 64;
const RECENT: usize = 16;

/// It outlives its object for as long as something refers to it.
pub struct Tracked<T> {
    value: T,
    is_live: AtomicBool,
    pub name: Mutex<Option<Box<str>>>,
}

pub type Shared<T> = Arc<Tracked<T>>;

impl<T> Tracked<T> {
    pub fn new(value: T) -> Shared<T> {
        Arc::new(Self { value, is_live: AtomicBool::new(true), name: Mutex::default() })
    }

    pub fn is_live(&self) -> bool {
        self.is_live.load(Acquire)
    }

    /// Such as `the view "albedo"`.
    pub fn called(&self, noun: &str) -> Option<String> {
        self.name.lock().as_ref().map(|name| format!("the {noun} \"{name}\""))
    }
}

impl<T> std::ops::Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Each handle has a count, since a driver may give one handle to several equal objects.
type Shard<T> = Mutex<HashMap<Handle, (u32, Shared<T>)>>;

pub struct Table<T>(Box<[Shard<T>; SHARDS]>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Box::new(std::array::from_fn(|_| Mutex::default())))
    }
}

impl<T> Table<T> {
    fn shard(&self, handle: Handle) -> &Shard<T> {
        &self.0[spread(handle) % SHARDS]
    }

    pub fn insert(&self, handle: Handle, value: T) {
        self.shard(handle).lock().entry(handle).or_insert_with(|| (0, Tracked::new(value))).0 += 1;
    }

    pub fn get(&self, handle: Handle) -> Option<Shared<T>> {
        self.shard(handle).lock().get(&handle).map(|it| it.1.clone())
    }

    /// Call it before the driver can give the handle to another thread.
    pub fn remove(&self, handle: Handle) {
        match self.shard(handle).lock().entry(handle) {
            Entry::Occupied(mut entry) if entry.get().0 > 1 => entry.get_mut().0 -= 1,
            Entry::Occupied(entry) => entry.remove().1.is_live.store(false, Release),
            Entry::Vacant(_) => {}
        }
    }

    pub fn remove_where(&self, is_removed: impl Fn(&T) -> bool) {
        for shard in self.0.iter() {
            shard
                .lock()
                .extract_if(|_, it| is_removed(&it.1))
                .for_each(|(_, it)| it.1.is_live.store(false, Release));
        }
    }

    pub fn name(&self, handle: Handle, name: &str) {
        self.get(handle).inspect(|it| *it.name.lock() = Some(name.into()));
    }
}

impl<T> Drop for Table<T> {
    fn drop(&mut self) {
        self.remove_where(|_| true);
    }
}

/// The objects that one thread or one command buffer has used lately, which spare it even a shard's lock.
pub struct Recent<T>([Option<(Handle, Shared<T>)>; RECENT]);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Recent<T> {
    pub const fn new() -> Self {
        Self([const { None }; RECENT])
    }

    #[inline]
    pub fn get(
        &mut self,
        handle: Handle,
        look_up: impl FnOnce(Handle) -> Option<Shared<T>>,
    ) -> Option<&Shared<T>> {
        let place = &mut self.0[spread(handle) % RECENT];
        if !place.as_ref().is_some_and(|it| it.0 == handle && it.1.is_live()) {
            *place = look_up(handle).map(|it| (handle, it));
        }
        place.as_ref().map(|it| &it.1)
    }
}

/// Handles are often addresses, whose low bits are all alike.
fn spread(handle: Handle) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    (handle.wrapping_mul(GOLDEN_RATIO) >> 48) as usize
}
