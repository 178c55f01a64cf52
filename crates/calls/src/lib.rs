//! What a creation call says, as plain data: devices, code, stages, layouts and pipelines.
//!
//! [`capture`] makes a [`Call`] from Vulkan's pointers. A call names other objects by their handles. With those
//! looked up it is a [`ResolvedCall`], which is what a checker takes. Types that derive `Serialize` are part of
//! the journal's format, so their fields and variants keep their order.
#![deny(unsafe_code)]

mod call;
#[allow(unsafe_code)]
pub mod capture;
mod code;
mod create_flags;
pub mod device;
mod generated;
mod hash;
pub mod pipeline;
mod resolved;
mod setup;
mod stage;
pub mod text;
mod totals;

pub use call::*;
pub use code::{BorrowedCode, Code, CodeReader, CodeStore, Flaw, MAX_CODE_SIZE, in_memory};
pub use device::Device;
pub use generated::values;
pub use hash::ShaderHash;
pub use resolved::{Objects, ResolvedCall, ResolvedPipeline, ResolvedStage, StageCode};
pub use setup::{DeviceSetup, Ignore, Policy, Program, Target};
pub use stage::{MapEntry, Route, Specialization, Stage, StageKind, Subgroups, Supply};
pub use totals::{InFlight, StageCounts};
