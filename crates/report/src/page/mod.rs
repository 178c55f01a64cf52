//! The page. Its scripts build it from JSON as the reader goes, and only ever set text.

mod attachments;
mod findings;

use serde_json::{Value, json};
use spvguard_calls::text::Printable;

use crate::diff::Diff;
use crate::{Contents, Result};

const TEMPLATE: &str = include_str!("page.html");
const SCRIPTS: [&str; 7] = [
    include_str!("dom.js"),
    include_str!("head.js"),
    include_str!("finding.js"),
    include_str!("viewer.js"),
    include_str!("chart.js"),
    include_str!("tables.js"),
    include_str!("page.js"),
];

/// The parts take what is left of this in turn, each up to its own share. With the rest, the page stays under 10 MB.
const ROOM: usize = 9_000_000;
const MOST_LINES: usize = 200;

/// Counts the bytes that are left for a part of the page.
struct Room(usize);

impl Room {
    /// `None` where it does not fit.
    fn take(&mut self, mut value: Value) -> Option<Value> {
        spell_out(&mut value);
        self.0 = self.0.checked_sub(as_script(&value).len())?;
        Some(value)
    }

    /// `fill` gets no more than `share` of it.
    fn share<T>(&mut self, share: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        let mut part = Self(share.min(self.0));
        self.0 -= part.0;
        let filled = fill(&mut part);
        self.0 += part.0;
        filled
    }
}

pub fn render(contents: &Contents, diff: Option<&Diff>) -> Result<String> {
    let (summary, mut room) = (&contents.summary, Room(ROOM));
    let mut head = serde_json::to_value(summary.with_lists_cut(2 * MOST_LINES))?;
    head["findings"].take();
    head["fate"] = summary.fate().into();
    head["details"] = Value::from_iter(summary.unread());
    head["advice"] = summary.advice().into();
    head["suspects"] = json!({
        "lost": summary.device_lost.as_ref().map(|it| it.suspects.len()),
        "stalled": summary.stalled.as_ref().map(|it| it.suspects.len()),
    });
    spell_out(&mut head);

    let replay = room.share(500_000, |room| attachments::replay(contents, room));
    let diff = diff.map(|diff| room.share(500_000, |room| attachments::diff(diff, room)));
    let shown = room.share(8_000_000, |room| findings::Shown::new(contents, room));
    let data = json!({
        "summary": head,
        "replay": replay,
        "diff": diff,
        "pipelines": room.share(500_000, |room| attachments::pipelines(contents, &shown.shaders, room))?,
        "glsl": room.share(300_000, |room| attachments::glsl(contents, room))?,
        "listings": attachments::listings(contents, &shown.shaders, &mut room)?,
        "groups": shown.groups,
        "groupsLeftOut": shown.groups_left_out,
        "hasShaders": contents.findings.iter().any(|it| it.shader.is_some_and(|hash| contents.dumps.contains_key(&hash))),
    });
    let text = summary.text(MOST_LINES).replace('&', "&amp;").replace('<', "&lt;");
    let parts = [include_str!("page.css"), &text, &as_script(&data), &SCRIPTS.join("\n"), ""];
    Ok(TEMPLATE.split("{{}}").zip(parts).flat_map(|(before, part)| [before, part]).collect())
}

/// No `<` is left that could end the script element.
fn as_script(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

/// Letters that turn or hide text would do so in a page as in a terminal.
fn spell_out(value: &mut Value) {
    match value {
        Value::String(text) => *text = Printable(&text).to_string(),
        Value::Array(items) => items.iter_mut().for_each(spell_out),
        Value::Object(fields) => fields.values_mut().for_each(spell_out),
        _ => {}
    }
}

/// Whether `render` wrote the file that begins with these bytes.
pub fn is_own_page(head: &[u8]) -> bool {
    memchr::memmem::find(head, b"<title>spvguard report</title>").is_some()
}
