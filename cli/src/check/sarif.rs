//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use spvguard_check::Severity;
use spvguard_check::rules::catalogue;
use spvguard_record::folder::{Location, Origin, render};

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
    // The source is where the fix goes, and each further location would count as another fault.
    let places = entry.locations.first().and_then(in_source).into_iter().chain(origin.map(in_binary));
    for (key, place) in ["locations", "relatedLocations"].into_iter().zip(places) {
        result[key] = json!([{ "physicalLocation": place }]);
    }
    if let Some(origin) = origin {
        result["partialFingerprints"] = json!({ "spot/v1": Spot::of(entry, origin).fingerprint() });
    }
    if has_baseline {
        result["baselineState"] = if *is_known { "unchanged" } else { "new" }.into();
    }
    result
}

fn in_source(location: &Location) -> Option<Value> {
    let source = location.source.as_ref().filter(|it| !it.file.is_empty())?;
    let mut region = json!({ "startLine": source.line });
    source.column.into_iter().for_each(|column| region["startColumn"] = column.into());
    let mut place =
        json!({ "artifactLocation": { "uri": uri(&source.file.replace('\\', "/")) }, "region": region });
    match (&source.text, source.column) {
        (Some(text), None) => place["region"]["snippet"] = json!({ "text": text }),
        (Some(text), Some(_)) => {
            place["contextRegion"] = json!({ "startLine": source.line, "snippet": { "text": text } })
        }
        (None, _) => {}
    }
    Some(place)
}

fn in_binary(origin: &Origin) -> Value {
    let mut place = json!({ "artifactLocation": { "uri": uri(&origin.file) } });
    origin.offset.into_iter().for_each(|offset| place["region"] = json!({ "byteOffset": offset }));
    place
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
    match encoded.as_bytes() {
        // A shader may come from another system than this one. A drive's colon stays.
        [_, b'%', b'3', b'A', b'/', ..] => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
        [b'/', ..] => format!("file://{encoded}"),
        _ => encoded,
    }
}
