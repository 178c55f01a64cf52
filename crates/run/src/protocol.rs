//! What the game and its checker say to each other. The game's shaders travel by the journal alone.

use spvguard_check::rules::bound::Needs;
use std::ffi::OsString;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::CallId;
use spvguard_calls::Shaders;
use spvguard_calls::sanitizer::{Order, Outcome};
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
    pub zip: Option<ZipOrder>,
}

/// The checker has none of the game's environment, so it is told whose names to mask.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ZipOrder {
    pub folder: OsString,
    pub home: Option<OsString>,
    pub user_names: Vec<String>,
}

/// Pairs a reply with its request.
pub type RequestId = u64;

/// The id of the checker's first message, which no request has.
pub const GREETING: RequestId = 0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered once the call's shaders are judged.
    Verdict(CallId),
    /// Answered with the outcomes of the call's stages.
    Sanitize(CallId, Arc<Order>),
    /// The reply says what the selected stages of the call need of their descriptors.
    Reflect(CallId, Arc<Shaders>),
    /// Answered with the faults that running shaders have reported since the last such request.
    Faults,
    /// Answered once all that the journal holds is written to the run folder.
    Settle,
    /// The game can no longer write its journal.
    GiveUp,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub notices: Vec<Notice>,
    /// For each create info, those of its stages.
    pub outcomes: Option<Vec<Vec<Outcome>>>,
    pub needs: Option<Vec<Vec<Option<Needs>>>>,
}

impl From<Vec<Notice>> for Reply {
    fn from(notices: Vec<Notice>) -> Self {
        Self { notices, ..Self::default() }
    }
}

/// A finding, for the program's debug messengers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub severity: Severity,
    pub id: String,
    pub text: String,
}
