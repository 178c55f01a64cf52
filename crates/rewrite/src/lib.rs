//! A valid module in, a module out. No files, threads or Vulkan handles.
//!
//! [`sanitize`] puts checks into a stage, and explains what they report. Its passes write their code with a `builder`.

#![forbid(unsafe_code)]

mod builder;
mod cfg;
mod loop_exits;
mod pass;
pub mod sanitize;
mod shapes;
