//! What came of one call on one GPU.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Frame;

#[derive(Clone, Debug, Serialize)]
pub struct Attempt {
    pub outcome: Outcome,
    /// What happened, or why nothing did. Empty for a call that was compiled.
    pub reason: String,
    /// The signal or the exception that ended the driver's process.
    pub signal: Option<String>,
    /// From the innermost.
    pub frames: Vec<Frame>,
    /// The last lines that the driver printed.
    pub said: Vec<String>,
    pub statistics: Vec<Executable>,
    /// The driver's own assembly and intermediate forms.
    #[serde(skip)]
    pub listing: String,
    /// Why the call's shaders were tried in made-up pipelines, in place of the call itself.
    pub made_up: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Compiled,
    Crashed,
    Hung,
    OutOfMemory,
    Refused,
    Skipped,
}

/// A part of a pipeline as the driver compiled it. Most have one stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Executable {
    pub name: String,
    /// By the driver's own names.
    pub values: BTreeMap<String, f64>,
}

impl Attempt {
    pub fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        let (signal, frames, said, listing, statistics) = Default::default();
        Self { outcome, reason: reason.into(), signal, frames, said, listing, statistics, made_up: None }
    }

    /// The innermost frame outside the C and C++ libraries, through which every `abort` and `memcpy` goes.
    pub fn place(&self) -> Option<&Frame> {
        self.frames.iter().find(|it| !it.is_in_runtime())
    }

    /// A hang is stopped wherever it happens to be, so only a crash has a place.
    pub fn fails_like(&self, other: &Self) -> bool {
        self.outcome == other.outcome
            && match self.outcome {
                Outcome::Crashed => (&self.signal, self.place()) == (&other.signal, other.place()),
                Outcome::Refused => self.reason == other.reason,
                outcome => outcome.is_failure(),
            }
    }
}

impl Outcome {
    pub const ALL: [Self; 6] =
        [Self::Compiled, Self::Crashed, Self::Hung, Self::OutOfMemory, Self::Refused, Self::Skipped];

    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Compiled | Self::Skipped)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Compiled => "compiled",
            Self::Crashed => "crashed",
            Self::Hung => "hung",
            Self::OutOfMemory => "out of memory",
            Self::Refused => "refused",
            Self::Skipped => "skipped",
        })
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reason)?;
        self.made_up.iter().try_for_each(|_| f.write_str(" in a made-up pipeline"))?;
        self.place().iter().try_for_each(|place| write!(f, ", at {place}"))
    }
}
