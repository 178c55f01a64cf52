//! spvguard's verdict on SPIR-V, for a named GPU and with no Vulkan device.
//!
//! Make a [`Checker`] for a [`Device`]. Hand it a module, a [`Stage`] or a [`Pipeline`], and get [`Findings`].
//!
//! ```
//! use spvguard_checker::{Checker, Device};
//!
//! let mut checker = Checker::new(&Device::named("amd-rx-5700")?)?;
//! let findings = checker.check_module(b"not SPIR-V");
//! assert!(findings.has_error());
//! assert_eq!(findings[0].id(), "VUID-VkShaderModuleCreateInfo-pCode-07912");
//! println!("{findings}");
//! # Ok::<(), spvguard_checker::Error>(())
//! ```
#![forbid(unsafe_code)]

// `api` is the public face of the `engine`. A call becomes items in `linking`. The `scheduler` gets a `job` for each new
// item, whose steps run in a `worker`.
mod api;
mod cache;
mod checkpoint;
mod criteria;
mod engine;
mod item;
mod job;
mod linking;
mod on_demand;
mod scheduler;
mod tracker;
mod validators;
mod worker;

pub use api::{
    Builder, Checker, Code, Device, DeviceBuilder, Error, Finding, Findings, Location, Pipeline, Stage,
    StageKind,
};
pub use spvguard_check::Severity;

/// What the layer and the program need beside. It may change with any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::checkpoint::{Checkpoint, CheckpointVersion1};
    pub use crate::criteria::Key;
    pub use crate::engine::{
        CheckedCall, Engine, NewStage, Options, Pending, Request, Submission, Submitted,
    };
    pub use crate::item::{CheckItem, Incident, Nameable};
    pub use crate::job::{Checked, JobResult};
    pub use crate::linking::Created;
    pub use crate::tracker::{Additions, ObjectTracker};
    pub use crate::validators::{CARRIED_FOLDER, Selection, select_validator};
    pub use crate::worker::{Assembler, Isolation, serve_as_worker};
}

/// Changes with any source that can change a verdict, so that no verdict outlives the code behind it.
const FINGERPRINT: &str = env!("SPVGUARD_FINGERPRINT");
