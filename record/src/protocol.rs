//! What the game and its checker say to each other. Shaders travel by the journal alone.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spvguard_check::Severity;

use crate::journal::CallId;
use crate::log::LogSettings;
use crate::settings::Tools;

/// A layer and a program of different releases work together while this is the same.
pub const VERSION: u32 = 2;

/// The game's first message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Briefing {
    pub run_folder: OsString,
    pub pid: u32,
    pub log: LogSettings,
    pub tools: Tools,
    /// This checker takes over from one that was killed.
    pub is_replacement: bool,
}

/// Pairs a reply with its request.
pub type Ticket = u64;

/// The ticket of the checker's first message, which no request has.
pub const GREETING: Ticket = 0;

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

pub fn send(mut output: impl Write, message: &impl Serialize) -> io::Result<()> {
    const LENGTH: usize = size_of::<u64>();
    let mut bytes = postcard::to_extend(message, vec![0; LENGTH]).map_err(io::Error::other)?;
    let length = (bytes.len() - LENGTH) as u64;
    bytes[..LENGTH].copy_from_slice(&length.to_le_bytes());
    output.write_all(&bytes)
}

pub fn receive<T: DeserializeOwned>(mut input: impl Read) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; size_of::<u64>()], Vec::new());
    input.read_exact(&mut length)?;
    input.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
