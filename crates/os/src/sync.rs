//! Locks for code that runs inside a game.
//!
//! A forked child has a copy of each lock, held or not, and none of the threads that would release it. So a lock
//! shares no state with other locks, as those of `parking_lot` do, and a static one stands in a [`PerProcess`].

use std::sync::{self, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

use crate::Generation;

/// The layer contains its panics and goes on, so a panic does not poison this lock.
#[derive(Default)]
pub struct Mutex<T>(sync::Mutex<T>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a thread that may hold the lock itself, as when a signal handler calls `exit`.
    pub fn lock_within(&self, patience: Duration) -> Option<MutexGuard<'_, T>> {
        let mut started = None;
        loop {
            match self.0.try_lock() {
                Ok(guard) => return Some(guard),
                Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
                Err(_) if started.get_or_insert_with(Instant::now).elapsed() >= patience => return None,
                Err(_) => std::thread::sleep(Duration::from_micros(50)),
            }
        }
    }
}

/// No panic poisons this lock either.
#[derive(Default)]
pub struct RwLock<T>(sync::RwLock<T>);

impl<T> RwLock<T> {
    pub fn read(&self) -> sync::RwLockReadGuard<'_, T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> sync::RwLockWriteGuard<'_, T> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Condvar(sync::Condvar);

impl Condvar {
    /// Returns once the condition is false, or the time is up.
    pub fn wait_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        patience: Duration,
        condition: impl FnMut(&mut T) -> bool,
    ) -> MutexGuard<'a, T> {
        self.0.wait_timeout_while(guard, patience, condition).unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// A value of which a forked child gets a new one, without touching its parent's.
#[derive(Default)]
pub struct PerProcess<T>(OnceBox<(Generation, T, Self)>);

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    pub fn get(&self) -> &T {
        let (generation, value, of_child) =
            self.0.get_or_init(|| Box::new((Generation::current(), T::default(), Self::new())));
        if generation.is_current() { value } else { of_child.get() }
    }
}
