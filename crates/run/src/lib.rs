//! A run from start to end: the settings, the log, and the wiring of journal, checker and report.
//!
//! Inside the game, the [`recorder`] writes the journal. [`live`] reads it, in another process or on threads,
//! and fills the run [`folder`]. [`offline`] does the same for calls from files. Without the feature
//! `checker`, only the game's side is here.
#![forbid(unsafe_code)]

#[cfg(feature = "checker")]
pub mod collection;
pub mod folder;
#[cfg(feature = "checker")]
pub mod history;
#[cfg(feature = "checker")]
pub mod live;
pub mod log;
#[cfg(feature = "checker")]
pub mod offline;
pub mod protocol;
pub mod recorder;
pub mod replacements;
#[cfg(feature = "checker")]
mod reporter;
pub mod run_list;
pub mod settings;

#[cfg(feature = "checker")]
pub use reporter::cores;

pub const LAYER_NAME: &str = "VK_LAYER_SPVGUARD_validation";
