//! The ids that SPIRV-Tools can print, each with the names that its clause speaks of.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::bytes::Regex;
use serde_json::Value;

use crate::{Result, lines, read};

const MOST_NAMES: usize = 8;
/// The specification marks these up as code too, and they say nothing of a topic.
const FILLERS: [&str; 6] = ["Execution", "Model", "Mode", "Storage", "Class", "BuiltIn"];

/// `built_in` is the folder of the `spirv-tools-sys` crate.
pub fn table(prefix: &Path, built_in: &Path) -> Result<String> {
    let registry: Value =
        serde_json::from_str(&read(&prefix.join("share/vulkan/registry/validusage.json"))?)?;
    let scopes = registry["validation"].as_object().ok_or("validusage.json has no rules")?.values();
    let clauses = scopes.flat_map(|it| it["core"].as_array()).flatten();
    let clauses: BTreeMap<_, _> =
        clauses.filter_map(|it| Some((it["vuid"].as_str()?, it["text"].as_str()?))).collect();

    let current = ids_in(&prefix.join("carried/lib/libSPIRV-Tools.so"))?;
    let old = ids_in(&built_in.join("spirv-tools/source/val/validation_state.cpp"))?;
    // Releases between those two print these as well.
    let standalone = clauses.keys().copied().filter(|it| it.starts_with("VUID-StandaloneSpirv-"));
    let ids: BTreeSet<_> = current.iter().chain(&old).map(String::as_str).chain(standalone).collect();

    let code = Regex::new("<code>([A-Za-z0-9_]+)</code>")?;
    let rows = ids.into_iter().map(|id| {
        let number = &id[id.rfind('-').unwrap_or_default()..];
        let moved =
            || clauses.iter().find(|it| it.0.ends_with(number) && it.0.contains("Spirv-")).map(|it| it.1);
        let text = clauses.get(id).or_else(moved);
        let mut names = Vec::new();
        for found in code.captures_iter(text.map_or(&[], |it| it.as_bytes())) {
            let name = String::from_utf8_lossy(&found[1]).into_owned();
            if names.len() < MOST_NAMES && !names.contains(&name) && !FILLERS.contains(&name.as_str()) {
                names.push(name);
            }
        }
        let is_retired = text.is_none() && !current.contains(id);
        format!("({:?}, {:?}, {is_retired})", &id["VUID-".len()..], names.join(", "))
    });
    let columns =
        "/// The id without `VUID-`, the names in its clause, and whether the specification has retired it.";
    Ok(format!("{columns}\npub const VALIDATOR_IDS: &[(&str, &str, bool)] = &[\n{}];\n", lines(rows)))
}

fn ids_in(file: &Path) -> Result<BTreeSet<String>> {
    let bytes = fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
    let ids = Regex::new("VUID-[A-Za-z0-9]+-[A-Za-z0-9]+-[0-9]{5}")?;
    Ok(ids.find_iter(&bytes).map(|it| String::from_utf8_lossy(it.as_bytes()).into()).collect())
}
