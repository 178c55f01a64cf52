//! Values over a stream or in a file, each behind its length.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn send(mut output: impl Write, message: &impl Serialize) -> io::Result<()> {
    const LENGTH: usize = size_of::<u64>();
    let mut bytes = postcard::to_extend(message, vec![0; LENGTH]).map_err(io::Error::other)?;
    let length = (bytes.len() - LENGTH) as u64;
    bytes[..LENGTH].copy_from_slice(&length.to_le_bytes());
    output.write_all(&bytes)
}

pub fn receive<T: DeserializeOwned>(mut input: impl Read) -> io::Result<T> {
    /// The length is only a claim, so the rest gets room as it comes.
    const AT_ONCE: u64 = 1 << 20;
    let mut length = [0; size_of::<u64>()];
    input.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut bytes = vec![0; length.min(AT_ONCE) as usize];
    input.read_exact(&mut bytes)?;
    input.take(length.saturating_sub(AT_ONCE)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
