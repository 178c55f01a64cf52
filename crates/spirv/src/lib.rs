//! Reads and edits SPIR-V. The reader takes any words: it refuses nothing, and every read may come back empty.
//!
//! [`Module::read`] is the way in, and [`Editor`] makes a changed copy.

#![forbid(unsafe_code)]

mod accesses;
mod constants;
mod edit;
mod entry_point;
mod footprint;
#[allow(non_upper_case_globals, reason = "the names are the specification's")]
#[rustfmt::skip]
#[path = "generated/grammar.rs"]
mod generated;
mod grammar;
mod instruction;
mod interface;
mod module;
mod outline;
mod resource_uses;
mod scalar;
mod source;
mod types;
mod uses;
mod values;

pub use accesses::{Accesses, Part};
pub use constants::{Constants, SpecConstant};
pub use edit::{Edited, Editor, New, Section, empty_shader};
pub use entry_point::{EntryPoint, Mode, Usage};
pub use footprint::{Bounds, Footprints};
pub use generated::*;
pub use grammar::is_newer_extension;
pub use instruction::{Instruction, Operand};
pub use interface::{BuiltInUse, Interface, Slot};
pub use module::{HEADER_WORDS, MAGIC, Module, bytes, first_model, is_whole, offsets, text_words, words};
pub use outline::Outline;
pub use resource_uses::{Element, Reach, ResourceUse, resource_uses};
pub use scalar::{Scalar, arithmetic};
pub use source::SourceLine;
pub use types::{Image, Number, NumberKind, Type, Variable};
pub use uses::{Use, Uses};

pub type Id = u32;
