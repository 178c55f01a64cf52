//! SPIRV-Tools: its C API, its options, and which of its complaints are faults.

mod advice;
mod choice;
mod complaint;
mod debug_info;
mod excision;
#[cfg(feature = "validator")]
#[allow(unsafe_code)]
mod library;
mod novelty;
mod options;
mod value_flow;
mod verdict;
mod version;
mod withdrawn;

pub use advice::explain_version;
pub use choice::{Tool, ValidatorSetting};
pub use complaint::{Complaint, Response};
pub use debug_info::without_debug_info;
pub use excision::{Excision, Next};
#[cfg(feature = "validator")]
pub use library::Library;
pub use novelty::Novelty;
pub use options::{DESCRIPTOR_LAYOUTS, OptionError, Options, TARGET_ENVS};
pub use value_flow::ValueFlow;
pub use verdict::{Validator, Validity, Verdict, verdict};
pub use version::Version;
pub use withdrawn::withdrawn_phrases;
