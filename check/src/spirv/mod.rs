//! A SPIR-V reader that takes any words: it refuses nothing, and every read may come back empty.

mod constants;
mod entry_point;
mod footprint;
pub(crate) mod grammar;
mod instruction;
mod module;
mod types;

pub use crate::generated::spirv::*;
pub use constants::{Constants, Scalar, SpecConstant};
pub use entry_point::{EntryPoint, Mode, Usage};
pub use footprint::{Bounds, Footprints};
pub use instruction::{Instruction, Operand};
pub use module::{HEADER_WORDS, MAGIC, Module, words};
pub use types::{Number, NumberKind, Type, Variable};

pub type Id = u32;
