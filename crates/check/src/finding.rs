//! What a check has to say.

use std::fmt;

use serde::{Deserialize, Serialize};
use spvguard_calls::StageKind;

use crate::spirv::Instruction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Certainly against the specification, on this device.
    Error,
    /// Only some drivers refuse it.
    Warning,
    /// We could not judge.
    Unchecked,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Unchecked => "unchecked",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    pub id: String,
    /// The id of the call's own rule, where `id` is a more specific one.
    pub via: Option<String>,
    pub message: String,
    pub help: Option<String>,
    pub entry: Option<(StageKind, String)>,
    pub places: Vec<Place>,
    /// The other GPU that it is about, as the user named it.
    pub target: Option<String>,
    /// Which tool can show it again.
    pub source: Source,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    #[default]
    Rules,
    Validator,
    /// The validator finds it once the faults before it are gone.
    ValidatorAfterOthers,
    ValidatorAfterSpecialization,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The instruction's index in the module.
    pub instruction: usize,
    pub label: String,
}

impl Finding {
    pub fn new(severity: Severity, id: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            severity,
            id: id.into(),
            via: None,
            message: message.into(),
            help: None,
            entry: None,
            places: Vec::new(),
            target: None,
            source: Source::Rules,
        }
    }

    pub fn at(&mut self, instruction: Instruction) -> &mut Self {
        self.label(instruction, "")
    }

    pub fn label(&mut self, instruction: Instruction, label: impl Into<String>) -> &mut Self {
        self.places.push(Place { instruction: instruction.index, label: label.into() });
        self
    }
}
