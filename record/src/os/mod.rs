//! All that depends on the operating system. Each system's folder offers the same names.

#[cfg_attr(unix, path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use std::io;
use std::thread::{Builder, JoinHandle};

pub use system::*;

/// A place in a user's folders.
#[derive(Clone, Copy)]
pub struct UserFolder {
    /// Names the folder that it lies in.
    pub variable: &'static str,
    /// That folder, where the variable is not set.
    pub below_home: &'static str,
    pub name: &'static str,
}

/// Which of the loader's two lists a layer is in.
#[derive(Clone, Copy, Debug)]
pub enum LayerKind {
    Explicit,
    Implicit,
}

pub fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    start_thread(Builder::new().name(name.into()), work)
}

/// SPIRV-Tools recurses once for each level of nesting. Only the pages in use take memory.
pub fn spawn_deep_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    const STACK_SIZE: usize = if usize::BITS < 64 { 32 << 20 } else { 256 << 20 };
    start_thread(Builder::new().name(name.into()).stack_size(STACK_SIZE), work)
}
