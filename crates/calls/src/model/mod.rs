//! One model of a create info, for every structure that a creation call can reach.
//!
//! A [`Definition`] is what `vk.xml` says of a structure, and a [`Structure`] is one with its values. It has
//! three other forms: [`Packed`] bytes, Fossilize's JSON, and Vulkan's [`Pointers`].

pub(crate) mod definition;
mod json;
pub(crate) mod packed;
mod pointers;
mod structure;

pub use crate::generated::structures;
pub use definition::{Definition, Element, Length, Member, Shape};
pub use packed::Packed;
pub use pointers::Pointers;
pub use structure::{Chained, Structure, Value};

/// Vulkan's structures nest far less. Only a chain that holds its own kind can go on for ever.
const DEEPEST: u32 = 24;

/// Why bytes or JSON are no structure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

impl Malformed {
    pub(crate) fn new(why: impl Into<String>) -> Self {
        Self(why.into())
    }
}
