//! What a check has to say.

use std::fmt;

use serde::{Deserialize, Serialize};
use spvguard_calls::StageKind;

use spirv::Instruction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Certainly against the specification, on this device.
    Error,
    /// It is not certainly an error here: an undefined result, a driver's bug or failure, or a limit of another GPU.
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
    /// The features or extensions, any of which would end it.
    pub needs: Vec<String>,
    pub entry: Option<(StageKind, String)>,
    pub places: Vec<Place>,
    /// The parts of its pipeline that it is about, a line for each.
    pub state: Vec<String>,
    /// An instruction of the stage before.
    pub in_previous: Option<usize>,
    /// The other GPU that it is about, as the user named it.
    pub target: Option<String>,
    pub seen: Option<Seen>,
    /// Which tool can show it again.
    pub source: Source,
}

/// What the sanitizer saw of a fault while its shader ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    /// The values and the position are those of the first invocation to report, or what was bound at the first such draw.
    pub values: Option<String>,
    pub position: String,
    /// In how many invocations. Counting stops at `MOST_COUNTED`. A fault in what is bound is not counted.
    pub count: Option<u32>,
    /// How many different pipelines with this shader were running, and the names of some.
    pub pipelines: u64,
    pub pipeline_names: Vec<String>,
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
            needs: Vec::new(),
            entry: None,
            places: Vec::new(),
            state: Vec::new(),
            in_previous: None,
            target: None,
            seen: None,
            source: Source::Rules,
        }
    }

    pub fn at(&mut self, instruction: Instruction) -> &mut Self {
        self.label(instruction, "")
    }

    pub fn showing(&mut self, state: impl IntoIterator<Item = impl fmt::Display>) -> &mut Self {
        const MOST_LINES: usize = 16;
        let mut lines = state.into_iter();
        self.state = lines.by_ref().take(MOST_LINES).map(|it| it.to_string()).collect();
        self.state.extend(Some(lines.count()).filter(|it| *it > 0).map(|more| format!("and {more} more")));
        self
    }

    /// Any one of these features or extensions would end it.
    pub fn needing(&mut self, needs: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        self.needs = needs.into_iter().map(|it| it.to_string()).collect();
        self
    }

    pub fn against(&mut self, in_previous: Instruction) -> &mut Self {
        self.in_previous = Some(in_previous.index);
        self
    }

    pub fn label(&mut self, instruction: Instruction, label: impl Into<String>) -> &mut Self {
        self.places.push(Place { instruction: instruction.index, label: label.into() });
        self
    }
}
