//! Where a shader's code waits until it is judged.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use crate::ShaderHash;
use crate::journal::Reader;

/// Reads one shader's code, on whichever thread judges it.
pub type Fetch = Arc<dyn Fn() -> io::Result<Vec<u8>> + Send + Sync>;

pub trait Shelf {
    fn fetch(&self, hash: ShaderHash) -> Option<Fetch>;
}

impl Shelf for Reader {
    fn fetch(&self, hash: ShaderHash) -> Option<Fetch> {
        let stored = self.code(hash)?.clone();
        Some(Arc::new(move || stored.read()))
    }
}

impl Shelf for HashMap<ShaderHash, Fetch> {
    fn fetch(&self, hash: ShaderHash) -> Option<Fetch> {
        self.get(&hash).cloned()
    }
}
