//! The findings that the page has room for, and the counts of the others.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};
use spvguard_calls::ShaderHash;
use spvguard_check::diagnostic::{Diagnostic, MOST_PLACES, render};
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
        for (group, diagnostic) in by_importance(&all, &contents.summary, MOST_IN_FULL) {
            let Some(value) = room.take(finding(diagnostic)) else { break };
            kept[group].insert(std::ptr::from_ref(diagnostic), value);
            shaders.extend(diagnostic.shader);
        }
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
                let value = kept.remove(&std::ptr::from_ref(*it));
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

fn finding(diagnostic: &Diagnostic) -> Value {
    let Diagnostic { severity, id, stage, target, shader, size, message, help, generator, locations, .. } =
        diagnostic;
    let source = |it: &spvguard_check::diagnostic::Location| {
        it.source.as_ref().map(|it| format!("{}:{}", it.file, it.line))
    };
    let marks = locations.iter().take(16 * MOST_PLACES).map(|it| json!([it.line, it.label, source(it)]));
    let origin = diagnostic.origins.first().map(ToString::to_string);
    let file = origin.or(locations.iter().find_map(source)).or(diagnostic.file.clone());
    // Those two wrap, so they stand apart. The first line is the message.
    let text = render::full(&Diagnostic { help: None, generator: None, ..diagnostic.clone() });
    let shown_by = match () {
        () if [IN_FLIGHT, DRIVER_CRASHED, DRIVER_REFUSED].iter().any(|it| it.has_id(id)) => Some("driver"),
        () if SUSPECT.has_id(id) || STALLED.has_id(id) => Some("gpu"),
        () => None,
    };
    json!({
        "severity": severity, "id": id, "stage": stage, "target": target, "shader": shader, "size": size,
        "message": message, "help": help, "generator": generator, "file": file, "shownBy": shown_by,
        "subject": render::shader_line(diagnostic),
        "marks": Value::from_iter(marks),
        "lines": Value::from_iter(text.lines().skip(1)),
    })
}
