//! A shader's code: how a call names it, and where it is read from.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ShaderHash;

/// Larger code is not read, and is reported as unchecked.
pub const MAX_CODE_SIZE: u64 = 64 << 20;

/// Stands for code that a [`CodeStore`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Code {
    pub hash: ShaderHash,
    pub flaw: Option<Flaw>,
}

/// What was wrong with the pointer to the code, or with its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Flaw {
    Null,
    Misaligned,
    TooLarge { size: u64 },
}

/// Code in its owner's memory, with its hash.
#[derive(Clone, Copy)]
pub struct BorrowedCode<'a> {
    pub hash: ShaderHash,
    pub bytes: &'a [u8],
}

impl<'a> BorrowedCode<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { hash: ShaderHash::of(bytes), bytes }
    }
}

/// Reads one shader's code, on whichever thread checks it.
pub type CodeReader = Arc<dyn Fn() -> io::Result<Vec<u8>> + Send + Sync>;

/// Where code waits until it is checked, so that a long queue takes little memory.
pub trait CodeStore {
    fn reader(&self, hash: ShaderHash) -> Option<CodeReader>;
}

impl CodeStore for HashMap<ShaderHash, CodeReader> {
    fn reader(&self, hash: ShaderHash) -> Option<CodeReader> {
        self.get(&hash).cloned()
    }
}

/// A store with one copy of each, which all its readers share.
pub fn in_memory<'a>(code: impl IntoIterator<Item = BorrowedCode<'a>>) -> impl CodeStore {
    let reader = |bytes: Vec<u8>| -> CodeReader { Arc::new(move || Ok(bytes.clone())) };
    code.into_iter().map(|code| (code.hash, reader(code.bytes.into()))).collect::<HashMap<_, _>>()
}
