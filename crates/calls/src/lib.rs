//! What a creation call says, as plain data: devices, code, stages, layouts, render passes and pipelines.
//!
//! [`capture`] makes a [`Call`] from Vulkan's pointers, with each create info whole, in the form of the [`model`].
//! A create info names other objects by their handles. With those looked up it is an [`Object`], which `resolve`
//! reads into the [`ResolvedCall`] that a checker takes.
#![deny(unsafe_code)]

mod call;
#[allow(unsafe_code)]
pub mod capture;
mod code;
pub mod device;
pub mod fossilize;
mod generated;
mod hash;
mod loss;
pub mod model;
mod object;
pub mod pipeline;
mod resolve;
mod resolved;
pub mod rewrites;
pub mod sanitizer;
mod selection;
mod setup;
mod stage;
pub mod text;
mod totals;
pub mod version1;

pub use call::*;
pub use code::{BorrowedCode, Code, CodeReader, CodeStore, Flaw, MAX_CODE_SIZE, in_memory};
pub use device::Device;
pub use generated::values;
pub use hash::ShaderHash;
pub use loss::{DeviceLost, Fault, Stall, Suspect, Unfinished};
pub use object::{Lookup, Object, UNKNOWN_OBJECT, WholeCall, with_all_they_use};
pub use resolved::{ResolvedCall, ResolvedPipeline, ResolvedStage, StageCode};
pub use selection::{Ignore, Shaders};
pub use setup::{DeviceSetup, Hazards, Policy, Program, Target};
pub use stage::{MapEntry, Route, Specialization, Stage, StageKind, Subgroups, Supply};
pub use totals::{InFlight, StageCounts};
