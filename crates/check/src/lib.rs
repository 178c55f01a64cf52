//! Shaders and a device in, findings out. No files, threads or Vulkan handles.
//!
//! [`rules`] are our own checks of a module, in safe Rust, and some ask `flow` what it computes.
//! [`validator`] is SPIRV-Tools,
//! which can crash or hang on a bad module: the caller decides where that may happen. Both give a [`Finding`],
//! which [`diagnostic`] places in the disassembly and prints.
#![deny(unsafe_code)]

pub mod causes;
mod demand;
pub mod diagnostic;
mod finding;
mod flow;
mod generated;
mod listing;
mod requirement;
pub mod rules;
mod shader_facts;
pub mod stage;
pub mod targets;
pub mod validator;

pub use demand::{Demand, LargestDemands, Resource};
pub use finding::{Finding, Place, Seen, Severity, Source};
pub use listing::Listing;
pub use shader_facts::ShaderFacts;
