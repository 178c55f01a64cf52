//! What an id means: one of our rules, or one of the validator's.

use super::catalogue;
use crate::generated::validator_ids::VALIDATOR_IDS;

const SPECIFICATION: &str = "https://docs.vulkan.org/spec/latest";
const READ_THE_MESSAGE: &str =
    "change what the finding's message names, in the shader or in the tool that generates it";

/// The validator's ids that real shaders get most, or whose names say least: the number, the meaning and the fix.
const DESCRIBED: &[(&str, &str, &str)] = &[
    (
        "04633",
        "An entry point has parameters or a return value.",
        "pass inputs and outputs through variables",
    ),
    ("04634", "A function calls itself, directly or through others.", "turn the recursion into a loop"),
    (
        "10684",
        "A type has explicit layout decorations, such as Offset or ArrayStride, and is used in a storage class that has no layout.",
        "declare a second type without those decorations for Function, Private and plain Workgroup variables",
    ),
];

pub struct Explanation {
    pub meaning: String,
    pub fix: &'static str,
    /// To the clause in the Vulkan specification, for an id of the validator's.
    pub link: Option<String>,
}

/// Every id that the built-in validator or the one in our package can print.
pub fn validator_ids() -> impl Iterator<Item = String> {
    VALIDATOR_IDS.iter().map(|row| format!("VUID-{}", row.0))
}

/// Of an id that we have never seen, it says what the id's own parts tell.
pub fn explain(id: &str) -> Explanation {
    if let Some(rule) = catalogue::all().find(|rule| rule.has_id(id)) {
        return Explanation { meaning: rule.meaning.into(), fix: rule.fix.text(), link: None };
    }
    let name = id.strip_prefix("VUID-").unwrap_or(id);
    let (scope, subject, number) = match name.split('-').collect::<Vec<_>>()[..] {
        [scope, subject, number] => (scope, subject, number),
        _ => ("StandaloneSpirv", "None", ""),
    };
    let (names, is_retired) =
        VALIDATOR_IDS.iter().find(|row| row.0 == name).map_or(("", false), |row| (row.1, row.2));
    let (topic, page) = match scope {
        "StandaloneSpirv" => ("what any SPIR-V module for Vulkan may contain".into(), "appendices/spirvenv"),
        "RuntimeSpirv" => ("what a SPIR-V module may contain on this device".into(), "appendices/spirvenv"),
        built_in => (format!("how the built-in {built_in} is declared and used"), "chapters/interfaces"),
    };
    let names = [names, subject].into_iter().find(|it| !["", "None", scope].contains(it));
    let names = names.map(|it| format!(" It concerns {it}.")).unwrap_or_default();
    let (meaning, fix) = match DESCRIBED.iter().find(|row| row.0 == number) {
        Some(&(_, meaning, fix)) => (meaning.into(), fix),
        None => (format!("SPIRV-Tools checks this rule on {topic}.{names}"), READ_THE_MESSAGE),
    };
    let retired = if is_retired { " The specification has since reworded it under another id." } else { "" };
    Explanation { meaning: meaning + retired, fix, link: Some(format!("{SPECIFICATION}/{page}.html#{id}")) }
}
