//! What the game and its checker say to each other. Shaders travel by the journal alone.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};
use spvguard_calls::CallId;
use spvguard_check::Severity;

use crate::log::LogSettings;
use crate::settings::Tools;

/// A layer and a program of different releases work together while this is the same.
pub const VERSION: u32 = 3;

/// The game's first message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StartMessage {
    pub run_folder: OsString,
    pub pid: u32,
    pub log: LogSettings,
    pub tools: Tools,
    /// The run is in the default folder, where old ones without findings go.
    pub removes_old_runs: bool,
    /// This checker takes over from one that was killed.
    pub is_replacement: bool,
}

/// Pairs a reply with its request.
pub type RequestId = u64;

/// The id of the checker's first message, which no request has.
pub const GREETING: RequestId = 0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered once the call's shaders are judged.
    Verdict(CallId),
    /// Answered once all that the journal holds is written to the run folder.
    Settle,
    /// The game can no longer write its journal.
    GiveUp,
}

pub type Reply = Vec<Notice>;

/// A finding, for the program's debug messengers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub severity: Severity,
    pub id: String,
    pub text: String,
}
