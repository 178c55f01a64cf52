//! The findings that the page has room for, in full or as short rows, and the counts of the others.

use spvguard_check::causes;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};
use spvguard_calls::ShaderHash;
use spvguard_check::diagnostic::{Diagnostic, Location, MOST_PLACES, render};
use spvguard_check::rules::limits_of_checking::{
    DRIVER_CRASHED, DRIVER_REFUSED, IN_FLIGHT, STALLED, SUSPECT,
};

use super::Room;
use crate::groups::{MOST_IN_FULL, kind};
use crate::selection::by_importance;
use crate::{Contents, grouped};

pub struct Shown {
    /// Each has its `findings`, and the counts of those `leftOut` by their stages.
    pub groups: Vec<Value>,
    pub groups_left_out: usize,
    /// From the most important.
    pub shaders: Vec<ShaderHash>,
}

impl Shown {
    pub(super) fn new(contents: &Contents, room: &mut Room) -> Self {
        let all = grouped(&contents.findings);
        let (mut kept, mut shaders) = (vec![HashMap::new(); all.len()], Vec::new());
        let merged = merged_ids(&contents.findings);
        let other_words = |it: &Diagnostic| {
            let ids = merged.get(&std::ptr::from_ref(it)).into_iter().flatten().map(ToString::to_string);
            Vec::from_iter(it.origins.iter().skip(1).map(ToString::to_string).chain(ids)).join(" ")
        };
        room.share(6_000_000, |room| {
            for (group, diagnostic) in by_importance(&all, &contents.summary, MOST_IN_FULL) {
                let Some(value) = room.take(finding(diagnostic, other_words(diagnostic))) else { break };
                kept[group].insert(std::ptr::from_ref(diagnostic), value);
                shaders.extend(diagnostic.shader);
            }
        });
        let mut seen = HashSet::new();
        shaders.retain(|it| seen.insert(*it));

        // A brief report has fewer findings than its summary counts.
        let mut missing =
            HashMap::<_, _>::from_iter(contents.summary.findings.iter().map(|it| (it.kind(), it.count)));
        for diagnostic in &contents.findings {
            missing.entry(kind(diagnostic)).and_modify(|count| *count = count.saturating_sub(1));
        }
        let groups = all.iter().zip(kept).filter(|it| !it.1.is_empty()).map(|(group, mut kept)| {
            let mut left_out = BTreeMap::<_, u64>::from_iter(
                missing.get(&kind(group[0])).filter(|it| **it > 0).map(|it| ("", *it)),
            );
            let findings = group.iter().filter_map(|it| {
                let value = kept
                    .remove(&std::ptr::from_ref(*it))
                    .or_else(|| room.take(short_row(it, other_words(it))));
                if value.is_none() {
                    *left_out.entry(it.stage.as_deref().unwrap_or("none")).or_default() += 1;
                }
                value
            });
            let findings = Value::from_iter(findings);
            json!({ "findings": findings, "leftOut": left_out })
        });
        let groups = Vec::from_iter(groups);
        Self { groups_left_out: all.len() - groups.len(), groups, shaders }
    }
}

/// For each finding that stands for others, their ids.
fn merged_ids(findings: &[Diagnostic]) -> HashMap<*const Diagnostic, Vec<&str>> {
    let mut merged = HashMap::<_, Vec<_>>::new();
    for (at, lead) in
        causes::leads(&Vec::from_iter(findings)).into_iter().enumerate().filter(|it| it.0 != it.1)
    {
        merged.entry(std::ptr::from_ref(&findings[lead])).or_default().push(findings[at].id.as_str());
    }
    merged
}

fn source(location: &Location) -> Option<String> {
    location.source.as_ref().map(|it| format!("{}:{}", it.file, it.line))
}

fn file(Diagnostic { origins, locations, file, .. }: &Diagnostic) -> Option<String> {
    origins.first().map(ToString::to_string).or(locations.iter().find_map(source)).or(file.clone())
}

/// The page takes the rest from the first finding of its group. The search also looks at `also`.
fn short_row(diagnostic: &Diagnostic, also: String) -> Value {
    let Diagnostic { stage, shader, size, message, .. } = diagnostic;
    json!([stage, shader, size, message, render::shader_line(diagnostic), file(diagnostic), also])
}

fn finding(diagnostic: &Diagnostic, also: String) -> Value {
    let Diagnostic { severity, id, stage, target, shader, size, message, help, generator, locations, .. } =
        diagnostic;

    let marks = locations.iter().take(16 * MOST_PLACES).map(|it| json!([it.line, it.label, source(it)]));

    // The page wraps the help and the generator, so they stay out of these lines. The first line is the message.
    let text = render::full(&Diagnostic { help: None, generator: None, ..diagnostic.clone() });
    let shown_by = match () {
        () if [IN_FLIGHT, DRIVER_CRASHED, DRIVER_REFUSED].iter().any(|it| it.has_id(id)) => Some("driver"),
        () if SUSPECT.has_id(id) || STALLED.has_id(id) => Some("gpu"),
        () => None,
    };
    json!({
        "severity": severity, "id": id, "stage": stage, "target": target, "shader": shader, "size": size,
        "message": message, "help": help, "generator": generator, "file": file(diagnostic), "also": also, "shownBy": shown_by,
        "subject": render::shader_line(diagnostic),
        "marks": Value::from_iter(marks),
        "lines": Value::from_iter(text.lines().skip(1)),
    })
}
