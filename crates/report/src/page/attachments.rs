//! What the page holds beside the findings: disassembly, pipelines, a replay and a diff.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value, json};
use spvguard_calls::{ShaderHash, with_all_they_use};

use super::Room;
use crate::calls::CallLine;
use crate::diff::{Change, Diff};
use crate::{Contents, Result};

/// Deflated and in base64. Past the room, a finding has only its excerpt.
pub(super) fn listings(
    contents: &Contents,
    shaders: &[ShaderHash],
    room: &mut Room,
) -> Result<BTreeMap<ShaderHash, Value>> {
    let mut listings = BTreeMap::new();
    for hash in shaders {
        let mut files = contents.dumps.get(hash).into_iter().flatten();
        let Some(file) = files.find(|it| it.ends_with(".spvasm")) else { continue };
        let Some(packed) = room.take(pack(&contents.mask.assembly(&fs::read(contents.folder.join(file))?))?)
        else {
            break;
        };
        listings.insert(*hash, packed);
    }
    Ok(listings)
}

/// Packed as the listings are.
pub(super) fn glsl(contents: &Contents, room: &mut Room) -> Result<BTreeMap<ShaderHash, Value>> {
    let mut sources = BTreeMap::new();
    for (hash, text) in contents.glsl.iter().filter(|it| contents.dumps.contains_key(it.0)) {
        sources.extend(room.take(pack(&contents.mask.text(text.as_bytes()))?).map(|it| (*hash, it)));
    }
    Ok(sources)
}

fn pack(text: &[u8]) -> Result<Value> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
    packer.write_all(text)?;
    Ok(BASE64_STANDARD.encode(packer.finish()?).into())
}

/// For each of those shaders, the first kept pipeline that has it.
pub(super) fn pipelines(
    contents: &Contents,
    shaders: &[ShaderHash],
    room: &mut Room,
) -> Result<BTreeMap<ShaderHash, Value>> {
    let (kept, mut first) = (contents.calls()?, BTreeMap::new());
    let mut calls = Vec::from_iter(&kept.calls);
    calls.sort_by_key(|it| !it.in_flight);
    for call in calls.into_iter().map(|it| &it.call) {
        for (object, pipeline) in call.objects.iter().filter_map(|it| Some((it, it.pipeline()?))) {
            for code in
                pipeline.library_stages.iter().chain(&pipeline.stages).filter_map(|it| it.code.readable())
            {
                first.entry(code.hash).or_insert((call.command, object, pipeline));
            }
        }
    }
    let mut pipelines = BTreeMap::new();
    for (hash, (command, object, pipeline)) in shaders.iter().filter_map(|it| Some((*it, first.get(it)?))) {
        let stages = pipeline.library_stages.iter().chain(&pipeline.stages).map(|it| {
            json!({ "stage": it.stage.kind.to_string(), "shader": it.code.readable().map(|it| it.hash), "entry": it.stage.entry })
        });
        let objects = with_all_they_use([*object], &mut HashSet::new())
            .into_iter()
            .rev()
            .filter(|it| it.module().is_none());
        let infos =
            objects.filter_map(|it| Some((it.structure()?.definition.name, CallLine::of_object(it)?)));
        let infos = infos.map(|(name, line)| Ok(json!([name, contents.mask.json(&line)?["info"]])));
        let value = json!({ "command": command.to_string(), "stages": Value::from_iter(stages), "infos": infos.collect::<Result<Value>>()? });
        pipelines.extend(room.take(value).map(|it| (hash, it)));
    }
    Ok(pipelines)
}

/// The calls that some GPU did not compile come first.
pub(super) fn replay(contents: &Contents, room: &mut Room) -> Value {
    let outcomes = |row: &Value| {
        Vec::from_iter(row["results"].as_array().into_iter().flatten().map(|it| it["outcome"].clone()))
    };
    let mut rows = Vec::from_iter(&contents.replay);
    rows.sort_by_key(|row| {
        ["skipped", "compiled"].map(|plain| outcomes(row).iter().all(|it| it == "compiled" || it == plain))
    });
    let mut failures = BTreeMap::<_, u64>::new();
    for result in rows.iter().filter_map(|it| it["results"].as_array()).flatten() {
        let [outcome, gpu] = ["outcome", "gpu"].map(|it| result[it].as_str().unwrap_or_default());
        if !["compiled", "skipped"].contains(&outcome) {
            *failures.entry((outcome, gpu)).or_default() += 1;
        }
    }
    let failures = room.take(Value::from_iter(
        failures.iter().take(20).map(|((outcome, gpu), count)| json!([count, outcome, gpu])),
    ));
    let shown = Value::from_iter(rows.iter().map_while(|row| room.take((*row).clone())));
    json!({ "rows": shown, "total": rows.len(), "failures": failures.unwrap_or(json!([])) })
}

/// A known kind with new shaders matters as a new kind does.
pub(super) fn diff(diff: &Diff, room: &mut Room) -> Value {
    let mut groups = Vec::from_iter(&diff.groups);
    groups.sort_by_key(|it| it.change != Change::New && it.shaders.new.is_empty());
    let rows = groups.iter().map_while(|it| {
        room.take(json!({ "change": it.change, "severity": it.severity, "id": it.id, "message": it.message, "extent": it.extent(), "target": it.target, "shader": it.shaders.new.first() }))
    });
    json!({ "rows": Value::from_iter(rows), "total": diff.groups.len(), "notes": diff.notes, "totals": diff.totals() })
}
