//! A run whose files contradict each other is damaged input, and must not pass a gate.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use spvguard_calls::text::counted;
use spvguard_check::Severity;
use spvguard_check::diagnostic::Diagnostic;

use crate::contents::BRIEF;
use crate::layout::{self, FINDINGS, SUMMARY, is_device_file};
use crate::{Result, Summary};

/// A run that has not ended, or that could not write all, says so by itself.
pub fn check(run: &Path, summary: &Summary, findings: &[Diagnostic]) -> Result<()> {
    let is_final = summary.ended.is_some() && !summary.incomplete && !run.join("journal").exists();
    let fault =
        is_final.then(|| missing_device(run, summary, findings).or_else(|| contradiction(summary, findings)));
    fault.flatten().map_or(Ok(()), |why| Err(format!("it is damaged: {why}").into()))
}

fn missing_device(run: &Path, summary: &Summary, findings: &[Diagnostic]) -> Option<String> {
    let first = (summary.modules > 0 && summary.devices.is_empty()).then(|| layout::device_file(1));
    let named =
        summary.devices.iter().map(|it| &it.file).chain(findings.iter().map(|it| &it.device)).chain(&first);
    let files = HashSet::<_>::from_iter(named.filter(|it| is_device_file(it)));
    files.into_iter().filter(|it| !run.join(it).is_file()).min().map(|it| format!("it lacks {it}"))
}

fn contradiction(summary: &Summary, findings: &[Diagnostic]) -> Option<String> {
    let mut counts = BTreeMap::<_, [u64; 2]>::new();
    summary.findings.iter().for_each(|it| counts.entry((it.severity, &it.id)).or_default()[0] += it.count);
    findings.iter().for_each(|it| counts.entry((it.severity, &it.id)).or_default()[1] += 1);
    let errors = findings.iter().filter(|it| it.severity == Severity::Error);
    let offenders = HashSet::<_>::from_iter(errors.filter_map(|it| it.shader)).len() as u64;
    // A brief report has only some findings, and may list only some groups. Errors go first in both.
    if summary.notes.iter().any(|it| it.starts_with(BRIEF)) {
        let has_error = findings.iter().any(|it| it.severity == Severity::Error);
        return (has_error != summary.has_error())
            .then(|| format!("only one of {SUMMARY} and {FINDINGS} has an error"));
    }
    let of_groups =
        counts.into_iter().map(|((severity, id), counts)| (format!("{severity}[{id}] finding"), counts));
    let mut all = of_groups.chain([("offender".into(), [summary.offenders, offenders])]);
    let (what, [stated, found]) = all.find(|(_, [stated, found])| stated != found)?;
    Some(format!("{SUMMARY} counts {}, and {FINDINGS} has {found}", counted(stated, &what)))
}
