//! A finding as a person reads it.

use std::collections::BTreeMap;

use super::entry::{Entry, Names, Origin};
use crate::Printable;
use crate::text::clipped;

const MOST_PLACES: usize = 16;
const MOST_ORIGINS: usize = 5;
const WIDEST_INSTRUCTION: usize = 160;
const LONGEST_SENTENCE: usize = 2000;

pub fn headline(entry: &Entry) -> String {
    format!("{}[{}]: {}", entry.severity, entry.id, clipped(&entry.message, LONGEST_SENTENCE))
}

/// One line, for a finding that the log has shown before in other shaders.
pub fn brief(entry: &Entry) -> String {
    Printable(format!("{}[{}] again: {}", entry.severity, entry.id, subject(entry))).to_string()
}

pub fn full(entry: &Entry) -> String {
    let excerpt = excerpt(entry);
    let width = excerpt.keys().last().map_or(1, |line| line.to_string().len());
    let margin = " ".repeat(width);

    let mut lines = vec![headline(entry), format!("  {}", subject(entry))];
    lines.extend(origins(&entry.origins, MOST_ORIGINS).map(|origin| format!("  {origin}")));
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
fn excerpt(entry: &Entry) -> BTreeMap<usize, (&str, Option<&str>)> {
    let mut lines: BTreeMap<_, _> =
        entry.context.iter().map(|it| (it.line, (it.text.as_str(), None))).collect();
    let places = entry.locations.iter().take(MOST_PLACES);
    lines.extend(places.map(|place| (place.line, (place.text.as_str(), Some(place.label.as_str())))));
    lines
}

pub fn subject(entry: &Entry) -> String {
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

pub fn origins(all: &[Origin], most: usize) -> impl Iterator<Item = String> {
    let more = all
        .len()
        .checked_sub(most)
        .filter(|count| *count > 0)
        .map(|count| format!("and in {count} more places"));
    all.iter().take(most).map(|origin| format!("in {origin}")).chain(more)
}
