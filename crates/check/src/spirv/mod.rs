//! A SPIR-V reader that takes any words: it refuses nothing, and every read may come back empty.

mod accesses;
mod constants;
mod entry_point;
mod footprint;
pub(crate) mod grammar;
mod instruction;
mod interface;
mod module;
mod resource_uses;
mod scalar;
mod source;
mod types;

pub use crate::generated::spirv::*;
pub use accesses::{Accesses, Part};
pub use constants::{Constants, SpecConstant};
pub use entry_point::{EntryPoint, Mode, Usage};
pub use footprint::{Bounds, Footprints};
pub use grammar::is_newer_extension;
pub use instruction::{Instruction, Operand};
pub use interface::{BuiltInUse, Interface, Slot};
pub use module::{HEADER_WORDS, MAGIC, Module, bytes, first_stage, is_whole, words};
pub use resource_uses::{Element, ResourceUse, resource_uses};
pub use scalar::{Scalar, arithmetic};
pub use source::SourceLine;
pub use types::{Image, Number, NumberKind, Type, Variable};

pub type Id = u32;
