//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use spvguard_check::Severity;
use spvguard_check::rules::catalogue;
use spvguard_record::folder::{Origin, render};

use super::baseline::Spot;
use super::{Found, Outcome};

pub fn log(outcome: &Outcome) -> String {
    let ids: BTreeSet<_> = outcome.findings.iter().map(|it| it.entry.id.as_str()).collect();
    let results = outcome.findings.iter().flat_map(|found| {
        let origins =
            found.entry.origins.iter().map(Some).chain(found.entry.origins.is_empty().then_some(None));
        origins.map(move |origin| result(found, origin, outcome.has_baseline))
    });
    let notifications = outcome.notes.iter().map(|note| {
        json!({ "level": if note.is_failure { "error" } else { "note" }, "message": message(&note.to_string()) })
    });
    let driver = json!({
        "name": "spvguard",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": ids.into_iter().map(rule).collect::<Value>(),
    });
    let invocation = json!({
        "executionSuccessful": outcome.is_whole(),
        "toolExecutionNotifications": notifications.collect::<Value>(),
    });
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "invocations": [invocation], "results": results.collect::<Value>() }],
    });
    format!("{log:#}\n")
}

fn rule(id: &str) -> Value {
    match catalogue::all().find(|rule| rule.full_ids().any(|own| own == id)) {
        Some(rule) => {
            json!({ "id": id, "shortDescription": { "text": rule.meaning }, "help": { "text": rule.fix } })
        }
        None => json!({ "id": id }),
    }
}

fn result(Found { entry, is_known }: &Found, origin: Option<&Origin>, has_baseline: bool) -> Value {
    let level = match entry.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Unchecked => "note",
    };
    let key = origin.and_then(|it| it.key.as_ref()).map(|key| format!(", key {key}")).unwrap_or_default();
    let help = entry.help.as_ref().map(|help| format!("; help: {help}")).unwrap_or_default();
    let mut result = json!({
        "ruleId": entry.id,
        "level": level,
        "message": message(&format!("{} ({}{key}){help}", entry.message, render::subject(entry))),
        "properties": { "shader": entry.shader, "stage": entry.stage, "target": entry.target },
    });
    if let Some(origin) = origin {
        let mut place = json!({ "artifactLocation": { "uri": uri(&origin.file) } });
        if let Some(offset) = origin.offset {
            place["region"] = json!({ "byteOffset": offset });
        }
        result["locations"] = json!([{ "physicalLocation": place }]);
        result["partialFingerprints"] = json!({ "spot/v1": Spot::of(entry, origin).fingerprint() });
    }
    if has_baseline {
        result["baselineState"] = if *is_known { "unchanged" } else { "new" }.into();
    }
    result
}

/// In SARIF's plain text, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let text = spvguard_record::Printable(text).to_string();
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "]\\(") })
}

fn uri(file: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let encoded = utf8_percent_encode(&file.replace(std::path::MAIN_SEPARATOR, "/"), RESERVED).to_string();
    match Path::new(file).is_absolute() {
        // A drive's colon stays.
        true if !encoded.starts_with('/') => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
        true => format!("file://{encoded}"),
        false => encoded,
    }
}
