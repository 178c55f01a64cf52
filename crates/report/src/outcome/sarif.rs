//! SARIF 2.1.0, with all that GitHub's code scanning requires, and within its limits.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};

use flate2::Compression;
use flate2::bufread::GzEncoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use spvguard_calls::ShaderHash;
use spvguard_calls::text::{Printable, clipped, counted};
use spvguard_check::Severity;
use spvguard_check::diagnostic::{Diagnostic, Location, Origin, render};
use spvguard_check::rules::explanation::explain;

use super::{Found, NoteKind, Outcome};
use crate::pattern;

/// Code scanning refuses a file with more results, or one that is larger in gzip.
const MOST_RESULTS: usize = 25_000;
const LARGEST_UPLOAD: u64 = 10_000_000;
/// With the mark of a cut, within its 1,024 letters for a rule's description.
const LONGEST_TEXT: usize = 1000;

pub fn log(outcome: &Outcome) -> io::Result<String> {
    let places = outcome
        .findings
        .iter()
        .flat_map(|found| outcome.origins(&found.diagnostic).into_iter().map(move |it| (found, it)));
    let mut places: Vec<_> = places.collect();
    let total = places.len();
    let mut most = MOST_RESULTS;
    loop {
        if places.len() > most {
            places.sort_by_key(|(found, _)| (!found.fails, found.diagnostic.severity));
            places.truncate(most);
        }
        let log = with_results(outcome, &places, total - places.len());
        if log.len() as u64 <= LARGEST_UPLOAD || most == 0 || fits_packed(&log)? {
            return Ok(log);
        }
        most = places.len() * 3 / 4;
    }
}

fn fits_packed(log: &str) -> io::Result<bool> {
    let mut packed = GzEncoder::new(log.as_bytes(), Compression::fast()).take(LARGEST_UPLOAD);
    Ok(io::copy(&mut packed, &mut io::sink())? < LARGEST_UPLOAD)
}

fn with_results(outcome: &Outcome, places: &[(&Found, Origin)], left_out: usize) -> String {
    let ids: BTreeSet<_> = places.iter().map(|it| it.0.diagnostic.id.as_str()).collect();
    let mut seen = HashMap::new();
    let results = places.iter().map(|(found, origin)| {
        let mut result = result(found, origin, outcome.has_baseline);
        // Code scanning reads only the second, and takes results that share one for the same alert.
        let spot = fingerprint(&found.diagnostic, origin);
        let rank = seen.entry(spot).and_modify(|count| *count += 1).or_insert(1);
        result["partialFingerprints"] =
            json!({ "spot/v1": spot, "primaryLocationLineHash": format!("{spot}:{rank}") });
        result
    });
    let notification = |level, text: String| json!({ "level": level, "message": message(&text) });
    let unread = outcome.unread();
    let notes = outcome.notes.iter().chain(&unread).map(|note| {
        let level = match note.kind {
            NoteKind::Remark => "note",
            NoteKind::Unchecked => "warning",
            NoteKind::Failure => "error",
        };
        notification(level, note.to_string())
    });
    let cut = (left_out > 0).then(|| {
        let count = counted(left_out as u64, "result");
        notification(
            "warning",
            format!("left out, for the limits of code scanning: {count}; --format json has all"),
        )
    });
    let driver = json!({
        "name": "spvguard",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": ids.into_iter().map(rule).collect::<Value>(),
    });
    let invocation = json!({
        "executionSuccessful": outcome.is_whole() && (outcome.has_fault() || !outcome.fails_for_unchecked()),
        "toolExecutionNotifications": notes.chain(cut).collect::<Value>(),
    });
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "invocations": [invocation], "results": results.collect::<Value>() }],
    });
    format!("{log:#}\n")
}

fn rule(id: &str) -> Value {
    let explanation = explain(id);
    let meaning = json!({ "text": clipped(&explanation.meaning, LONGEST_TEXT) });
    let mut rule = json!({ "id": id, "shortDescription": meaning, "fullDescription": meaning, "help": { "text": explanation.fix } });
    explanation.link.into_iter().for_each(|link| rule["helpUri"] = link.into());
    rule
}

fn result(Found { diagnostic, is_known, .. }: &Found, origin: &Origin, has_baseline: bool) -> Value {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Unchecked => "note",
    };
    let key = origin.key.as_ref().map(|key| format!(", key {key}")).unwrap_or_default();
    let help = diagnostic.help.as_ref().map(|help| format!("; help: {help}")).unwrap_or_default();
    let text = clipped(&diagnostic.message, LONGEST_TEXT);
    let mut result = json!({
        "ruleId": diagnostic.id,
        "level": level,
        "message": message(&format!("{text} ({}{key}){help}", render::shader_line(diagnostic))),
        "properties": { "shader": diagnostic.shader, "stage": diagnostic.stage, "target": diagnostic.target },
    });
    // The source is where the fix goes, and each further location would count as another fault.
    let places = diagnostic.locations.first().and_then(in_source).into_iter().chain([in_binary(origin)]);
    for (key, place) in ["locations", "relatedLocations"].into_iter().zip(places) {
        result[key] = json!([{ "physicalLocation": place }]);
    }
    if has_baseline {
        result["baselineState"] = if *is_known { "unchanged" } else { "new" }.into();
    }
    result
}

/// Lines and columns count from 1, and the end is the column after the last.
fn region(line: u32, start: u32, end: u32) -> Value {
    json!({ "startLine": line, "startColumn": start, "endLine": line, "endColumn": end.max(start) })
}

fn in_source(location: &Location) -> Option<Value> {
    let source = location.source.as_ref().filter(|it| !it.file.is_empty() && it.line > 0)?;
    let end = source.text.as_ref().map_or(0, |text| text.encode_utf16().count() as u32 + 1);
    let region = region(source.line, source.column.unwrap_or(1).max(1), end);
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

/// Code scanning shows no result without a line, even in a file that has none.
fn in_binary(origin: &Origin) -> Value {
    let mut place = json!({ "artifactLocation": { "uri": uri(&origin.file) }, "region": region(1, 1, 1) });
    origin.offset.into_iter().for_each(|offset| place["region"]["byteOffset"] = offset.into());
    place
}

/// In SARIF's plain text, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let text = Printable(text).to_string();
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "]\\(") })
}

fn uri(file: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    // Code scanning matches paths from the top of a checkout, where it runs us.
    let below = std::env::current_dir()
        .ok()
        .and_then(|here| std::path::Path::new(file).strip_prefix(here).ok()?.to_str());
    let file = below.filter(|it| !it.is_empty()).unwrap_or(file);
    let encoded = utf8_percent_encode(&file.replace(std::path::MAIN_SEPARATOR, "/"), RESERVED).to_string();
    match encoded.as_bytes() {
        // A shader may come from another system than this one. A drive's colon stays.
        [_, b'%', b'3', b'A', b'/', ..] => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
        [b'/', ..] => format!("file://{encoded}"),
        _ => encoded,
    }
}

/// Names a kind of fault in one file. Code scanning keeps these, so they must not change.
fn fingerprint(diagnostic: &Diagnostic, origin: &Origin) -> ShaderHash {
    let Diagnostic { severity, id, target, message, .. } = diagnostic;
    ShaderHash::of(format!("{severity} {id} {target:?} {} {}", pattern(message), origin.place()).as_bytes())
}
