//! What we and a driver's process say to each other. Both are the same program.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use spvguard_calls::model::Packed;
use spvguard_calls::{Handle, ShaderHash};

use crate::Executable;

/// The answer is the profile of the device that was made, or why there is none.
#[derive(Serialize, Deserialize)]
pub struct Start {
    /// Of the device that the calls were made for.
    pub profile: String,
    /// Counts the GPUs from the one that a game would take.
    pub rank: usize,
    /// Mesa also chooses its workarounds by the name of the program's file.
    pub executable: Option<String>,
    pub wants_statistics: bool,
    pub wants_listings: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    /// The create infos of each command, with their keys. The last command is the call, and the others make what it uses.
    pub commands: Vec<Vec<(Handle, Packed)>>,
    pub code: HashMap<ShaderHash, ByteBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Compiled(Vec<Executable>, String),
    Refused(String),
    Skipped(String),
}
