//! A finding as a person reads it.

use std::collections::BTreeMap;

use spvguard_check::Listing;

use super::entry::{Entry, Names};
use crate::Printable;
use crate::text::clipped;

const MOST_PLACES: usize = 16;
const WIDEST_INSTRUCTION: usize = 160;
const LONGEST_SENTENCE: usize = 2000;

pub fn headline(entry: &Entry) -> String {
    format!("{}[{}]: {}", entry.severity, entry.id, clipped(&entry.message, LONGEST_SENTENCE))
}

/// One line, for a finding that the log has shown before in other shaders.
pub fn brief(entry: &Entry) -> String {
    Printable(format!("{}[{}] again: {}", entry.severity, entry.id, subject(entry))).to_string()
}

pub fn full(entry: &Entry, listing: Option<&Listing>) -> String {
    let excerpt = listing.map(|listing| excerpt(entry, listing)).unwrap_or_default();
    let width = excerpt.keys().last().map_or(1, |line| line.to_string().len());
    let margin = " ".repeat(width);

    let mut lines = vec![headline(entry), format!("  {}", subject(entry))];
    let mut last_line = None;
    for (line, (text, label)) in excerpt {
        match last_line.replace(line) {
            None => lines.push(format!("{margin} |")),
            Some(last) if last + 1 < line => lines.push(format!("{margin} :")),
            Some(_) => {}
        }
        lines.push(format!("{line:>width$} | {}", clipped(text, WIDEST_INSTRUCTION)));
        if let Some(label) = label {
            let carets = "^".repeat(text.find(' ').unwrap_or(text.len()).min(WIDEST_INSTRUCTION));
            lines.push(format!("{margin} | {carets} {label}").trim_end().into());
        }
    }
    let unshown = entry.locations.len().checked_sub(MOST_PLACES).filter(|count| *count > 0);
    let notes = [
        unshown.map(|count| format!("and {count} more places, in findings.jsonl")),
        entry.help.as_ref().map(|help| format!("help: {help}")),
        entry.file.as_ref().map(|file| format!("saved as {file}")),
    ];
    lines.extend(notes.into_iter().flatten().map(|note| format!("{margin} = {note}")));
    lines.iter().map(|line| Printable(line).to_string()).collect::<Vec<_>>().join("\n")
}

/// By line: the instruction, and its label if it is one of the finding's places.
fn excerpt<'a>(entry: &'a Entry, listing: &'a Listing) -> BTreeMap<usize, (&'a str, Option<&'a str>)> {
    let mut lines = BTreeMap::new();
    // Several places are each other's context.
    if let [only] = &entry.locations[..] {
        let around = only.instruction.saturating_sub(2)..=only.instruction + 1;
        lines.extend(
            around.filter_map(|index| listing.instruction(index)).map(|(line, text)| (line, (text, None))),
        );
    }
    let places = entry.locations.iter().take(MOST_PLACES);
    lines.extend(places.map(|place| (place.line, (place.text.as_str(), Some(place.label.as_str())))));
    lines
}

fn subject(entry: &Entry) -> String {
    let stage = entry.stage.as_ref().map(|stage| format!("{stage} ")).unwrap_or_default();
    let values = entry.specialization.iter().map(|it| match &it.name {
        Some(name) => format!("{name}={}", it.value),
        None => format!("#{}={}", it.id, it.value),
    });
    let values = Some(values.collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty());
    let parts = [
        Some(entry.shader.map_or(format!("{stage}stage"), |hash| format!("{stage}shader {hash}"))),
        entry.entry.as_ref().map(|name| format!("entry point \"{name}\"")),
        values.map(|values| format!("specialized {values}")),
        names(&entry.names),
    ];
    clipped(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "), LONGEST_SENTENCE)
}

pub fn names(names: &Names) -> Option<String> {
    let named = [("named", &names.shader_name), ("pipeline", &names.pipeline_name)];
    let parts = named.into_iter().filter_map(|(what, name)| Some(format!("{what} \"{}\"", name.as_ref()?)));
    parts.reduce(|first, second| format!("{first}, {second}"))
}
