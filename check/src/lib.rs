//! A shader and a device in, findings out. No files, threads or Vulkan handles.
//!
//! [`rules`] are our own checks, in safe Rust. [`validator`] is SPIRV-Tools, which can crash or
//! hang on a bad module: the caller decides where that may happen.
#![deny(unsafe_code)]

mod demand;
pub mod device;
mod finding;
mod generated;
mod listing;
pub mod pipeline;
pub mod rules;
pub mod spirv;
mod stage;
pub mod targets;
pub mod validator;

pub use demand::{Demand, Resource};
pub use device::Device;
pub use finding::{Count, Finding, Place, Severity, Source};
pub use generated::values;
pub use listing::Listing;
pub use stage::{Flaw, MapEntry, Route, Specialization, Stage, StageKind, Subgroups, Supply};

/// Larger code is not read, and is reported as unchecked.
pub const MAX_CODE_SIZE: u64 = 64 << 20;

/// Changes whenever the source of this crate does, so that no verdict outlives the rules behind it.
pub const FINGERPRINT: &str = env!("SPVGUARD_CHECK_FINGERPRINT");
