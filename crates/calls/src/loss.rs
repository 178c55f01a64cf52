//! A lost device, and work that has stalled. Part of the journal's format, and of `summary.json`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Handle, ObjectKind, ShaderHash};

/// A pipeline or a shader object in work that the program has not seen finish.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    pub kind: ObjectKind,
    pub handle: Handle,
    /// No work with it has been seen to finish.
    pub first_use: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceLost {
    /// The command that reported it.
    pub call: String,
    pub suspects: Vec<Suspect>,
    /// Bound objects whose shaders are not known: destroyed, or made from identifiers or binaries.
    pub unknown: u64,
    pub fault: Option<Fault>,
}

/// The work that had stalled when a program died, with no device reported lost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stall {
    pub suspects: Vec<Suspect>,
    /// This count means the same as `DeviceLost::unknown`.
    pub unknown: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub shaders: BTreeSet<ShaderHash>,
    /// The debug name of the pipeline, or of one of its shaders.
    pub name: Option<String>,
    pub has_findings: bool,
    pub first_use: bool,
}

/// What `VK_EXT_device_fault` says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub description: String,
    /// A line for each address, and for each of the vendor's own codes.
    pub details: Vec<String>,
}
