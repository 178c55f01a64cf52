//! What a validator says of a module, and the findings that come of it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use spvguard_calls::Route;

use super::advice;
use crate::rules::{self, code, specialization};
use crate::{Finding, Listing, Source};
use spirv::{Id, Instruction, Module};

/// What one run of a validator gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub complaint: Option<Complaint>,
    /// It passed a module with an extension that it does not know.
    pub has_unknown_extension: bool,
}

impl Response {
    pub fn valid(warnings: &str) -> Self {
        Self { complaint: None, has_unknown_extension: warnings.contains("Found unrecognized extension") }
    }
}

impl From<Complaint> for Response {
    fn from(complaint: Complaint) -> Self {
        Self { complaint: Some(complaint), has_unknown_extension: false }
    }
}

/// The first error that a validator met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Complaint {
    pub text: String,
    /// The index of the instruction.
    pub instruction: Option<usize>,
}

impl Complaint {
    /// `position` counts instructions from 1, with 0 for none.
    pub(super) fn new(text: &str, position: usize) -> Self {
        // Newer releases go on with lines of the shader's source, which a finding shows by itself.
        let text = text.split_once("\n\n  --> ").map_or(text, |it| it.0);
        Self { text: text.trim().into(), instruction: position.checked_sub(1) }
    }

    /// Reads what a `spirv-val` that fails has printed: `error: line 12: ...`, or else its last warning.
    pub fn from_output(output: &str) -> Option<Self> {
        let output = format!("\n{output}");
        let (_, rest) =
            output.split_once("\nerror: line ").or_else(|| output.rsplit_once("\nwarning: line "))?;
        let (position, text) = rest.split_once(": ")?;
        Some(Self::new(text, position.parse().ok()?))
    }

    /// Whether the validator stumbled over a number that it does not know.
    pub fn is_about_unknown_number(&self) -> bool {
        let first_line = self.text.lines().next().unwrap_or_default();
        first_line.starts_with("Invalid opcode:")
            || first_line.starts_with("Invalid ") && first_line.contains(" operand: ")
    }

    /// The ids that it writes as `7[%name]`, each with the place of its name in the text.
    pub(super) fn ids(&self) -> impl Iterator<Item = (Id, Range<usize>)> {
        self.text.match_indices("[%").filter_map(|(start, bracket)| {
            let (before, start) = (&self.text[..start], start + bracket.len());
            let number = &before[before.trim_end_matches(|it: char| it.is_ascii_digit()).len()..];
            let length = self.text[start..].find(|it: char| !it.is_ascii_alphanumeric() && it != '_')?;
            Some((number.parse().ok()?, start..start + length))
        })
    }

    /// Calls each id what the module's listing calls it.
    pub fn with_names(self, module: &Module, listing: &Listing) -> Self {
        let (mut text, mut copied) = (String::new(), 0);
        for (id, place) in self.ids() {
            if let Some(name) = listing.name(module, id) {
                text.extend([&self.text[copied..place.start], name]);
                copied = place.end;
            }
        }
        Self { text: text + &self.text[copied..], ..self }
    }

    pub(super) fn place_in<'a>(&self, module: &Module<'a>) -> Option<Instruction<'a>> {
        module.instructions.get(self.instruction?).copied()
    }

    /// For a complaint about debug info.
    pub fn into_warning(self, module: &Module, route: Route) -> Finding {
        let Finding { message, places, entry, source, .. } = self.into_finding(module, route);
        Finding { places, entry, source, ..code::DEBUG_INFO.finding(route, message) }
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
        let instruction = self.place_in(module);
        // SPIRV-Tools ends with the instruction, which our excerpt shows among its neighbours.
        let text =
            text.rsplit_once("\n  ").filter(|_| instruction.is_some()).map_or(text.as_str(), |it| it.0);

        let mut finding = rule.finding(route, text.split_whitespace().collect::<Vec<_>>().join(" "));
        if let Some(id) = id {
            finding.via = Some(std::mem::replace(&mut finding.id, id.into()));
        }
        if let Some(instruction) = instruction {
            finding.at(instruction);
        }
        advice::advise(&mut finding, instruction, module);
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
