//! Findings in, what people read out.
//!
//! A [`RunFolder`](folder::RunFolder) takes each checked shader, and writes the log's lines, the findings, the
//! dumps and the [`Summary`]. [`Contents`] reads such a folder back, for the [`page`], the zip file of
//! [`bundle`] and the archive of [`fossilize`]. An [`Outcome`](outcome::Outcome) is a finished check, as JSON, SARIF or JUnit.
#![forbid(unsafe_code)]

pub mod bundle;
mod calls;
mod consistency;
mod contents;
pub mod diff;
mod dump;
mod files;
pub mod folder;
pub mod fossilize;
mod groups;
mod inventory;
pub mod layout;
mod messages;
pub mod outcome;
mod own_files;
pub mod page;
mod pattern;
mod privacy;
mod selection;
mod summary;

pub use calls::{KeptCall, KeptCalls};
pub use contents::{Contents, WITHOUT_SHADERS};
pub use dump::{ShaderUse, StageLine, printable_lines};
pub use groups::grouped;
pub use inventory::ListedShader;
pub use layout::dumped_shader;
pub use own_files::OwnFiles;
pub use pattern::pattern;
pub use privacy::Mask;
pub use summary::{DeviceSummary, Ending, FORMAT, ShaderDemand, Summary, TargetSummary};

/// What a run folder of `spvguard check` calls its program.
pub const CHECK_PROGRAM: &str = "spvguard check";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
