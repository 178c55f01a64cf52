//! SPIRV-Tools: its options, and its complaints as findings.

mod advice;
#[cfg(feature = "validator")]
#[allow(unsafe_code)]
pub mod built_in;
mod excision;
mod novelty;
mod options;
mod specialize;

use serde::{Deserialize, Serialize};

pub use excision::{Excision, Next};
pub use novelty::{Novelty, novelty};
pub use options::{OptionError, Options, TARGET_ENVS};
pub use specialize::with_values;

use crate::rules::{self, code, specialization};
use crate::spirv::Module;
use crate::{Finding, Route, Source};

/// The release inside the `spirv-tools` crate, as year and number.
pub const BUILT_IN_VERSION: (u32, u32) = (2025, 3);

/// The first error that a validator met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Complaint {
    pub text: String,
    /// The index of the instruction.
    pub instruction: Option<usize>,
}

impl Complaint {
    /// `position` counts instructions from 1, with 0 for none.
    fn new(text: &str, position: usize) -> Self {
        Self { text: text.trim().into(), instruction: position.checked_sub(1) }
    }

    /// Reads what the `spirv-val` program prints: `error: line 12: ...`, after any warnings.
    pub fn from_output(output: &str) -> Option<Self> {
        const START: &str = "error: line ";
        let start = if output.starts_with(START) { 0 } else { output.find(&format!("\n{START}"))? + 1 };
        let (position, text) = output[start + START.len()..].split_once(": ")?;
        Some(Self::new(text, position.parse().ok()?))
    }

    /// Whether the validator stumbled over a number that it does not know.
    pub fn is_about_unknown_number(&self) -> bool {
        let first_line = self.text.lines().next().unwrap_or_default();
        first_line.starts_with("Invalid opcode:")
            || first_line.starts_with("Invalid ") && first_line.contains(" operand: ")
    }

    pub fn into_finding(self, module: &Module, route: Route) -> Finding {
        let mut finding = self.under(&code::VALID, module, route);
        finding.source = Source::Validator;
        rules::attribute(&mut finding, module);
        finding
    }

    /// For a complaint about the module as specialized.
    pub fn into_specialized_finding(self, module: &Module, route: Route) -> Finding {
        let mut finding = self.under(&specialization::STILL_VALID, module, route);
        // The module itself is valid, so the call's rule is the specific one.
        if let Some(via) = finding.via.take() {
            finding.message += &format!(" ({})", std::mem::replace(&mut finding.id, via));
        }
        finding.message.insert_str(0, "once specialized: ");
        finding.source = Source::ValidatorAfterSpecialization;
        finding
    }

    fn under(self, rule: &rules::Rule, module: &Module, route: Route) -> Finding {
        let (id, text) = split_id(&self.text);
        let instruction = self.instruction.and_then(|index| module.instructions.get(index));
        // SPIRV-Tools ends with the instruction, which our excerpt shows among its neighbours.
        let text =
            text.rsplit_once("\n  ").filter(|_| instruction.is_some()).map_or(text.as_str(), |it| it.0);

        let mut finding = rule.finding(route, text.split_whitespace().collect::<Vec<_>>().join(" "));
        if let Some(id) = id {
            finding.via = Some(std::mem::replace(&mut finding.id, id.into()));
        }
        if let Some(instruction) = instruction {
            finding.at(*instruction);
        }
        advice::advise(&mut finding, instruction.copied(), module);
        finding
    }
}

/// The first `[VUID-...]` of a message, and the message without it.
fn split_id(text: &str) -> (Option<&str>, String) {
    let found = || {
        let start = text.find("[VUID-")?;
        let (id, after) = text[start + 1..].split_once(']')?;
        let is_id = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        is_id.then(|| (Some(id), format!("{}{after}", &text[..start])))
    };
    found().unwrap_or_else(|| (None, text.into()))
}
