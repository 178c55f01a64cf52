//! The page. Its script builds it from JSON as the reader goes, and only ever sets text.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value, json};
use spvguard_calls::ShaderHash;
use spvguard_calls::text::Printable;
use spvguard_check::diagnostic::{Diagnostic, render};

use crate::{Contents, Result, grouped};

const TEMPLATE: &str = include_str!("page.html");
/// Of packed disassembly. Past it, a finding has only its excerpt.
const ROOM_FOR_LISTINGS: usize = 24 << 20;

pub fn render(contents: &Contents, _: Option<&crate::diff::Diff>) -> Result<String> {
    let groups = grouped(&contents.findings);
    let mut summary = serde_json::to_value(&contents.summary)?;
    summary["findings"].take();
    summary["fate"] = contents.summary.fate().into();
    summary["details"] = contents.summary.unread().into();
    spell_out(&mut summary);
    let data = json!({
        "summary": summary,
        "groups": groups.iter().map(|group| group.iter().map(|it| finding(it)).collect::<Value>()).collect::<Value>(),
        "listings": listings(contents, &groups)?,
        "hasShaders": !contents.dumps.is_empty(),
    });
    let text = contents.summary.text(usize::MAX).replace('&', "&amp;").replace('<', "&lt;");
    // No `<` is left that could end the script element.
    let data = data.to_string().replace('<', "\\u003c");
    let parts =
        [include_str!("page.css"), &text, &data, include_str!("chart.js"), include_str!("page.js"), ""];
    Ok(TEMPLATE.split("{{}}").zip(parts).flat_map(|(before, part)| [before, part]).collect())
}

fn finding(diagnostic: &Diagnostic) -> Value {
    let marks = diagnostic.locations.iter().map(|it| json!([it.line, it.label]));
    let mut value = json!({
        "severity": diagnostic.severity,
        "id": diagnostic.id,
        "stage": diagnostic.stage,
        "target": diagnostic.target,
        "shader": diagnostic.shader,
        "size": diagnostic.size,
        "message": diagnostic.message,
        "subject": render::shader_line(diagnostic),
        "marks": marks.collect::<Value>(),
    });
    spell_out(&mut value);
    // Its first line is the message.
    value["text"] = render::full(diagnostic).split_once('\n').map(|it| it.1).into();
    value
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

/// Deflated and in base64. The shaders that lead their groups get their room first.
fn listings(contents: &Contents, groups: &[Vec<&Diagnostic>]) -> Result<BTreeMap<ShaderHash, String>> {
    let (mut listings, mut room) = (BTreeMap::new(), ROOM_FOR_LISTINGS);
    let diagnostics = groups.iter().map(|group| &group[0]).chain(groups.iter().flatten());
    for hash in diagnostics.filter_map(|it| it.shader) {
        let mut files = contents.dumps.get(&hash).into_iter().flatten();
        let file = files.find(|it| it.extension().is_some_and(|it| it == "spvasm"));
        let Some(file) = file.filter(|_| !listings.contains_key(&hash)) else { continue };
        let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
        packer.write_all(&contents.homes.out_of_text(&fs::read(file)?))?;
        let packed = packer.finish()?;
        let Some(left) = room.checked_sub(packed.len()) else { break };
        room = left;
        listings.insert(hash, BASE64_STANDARD.encode(packed));
    }
    Ok(listings)
}
