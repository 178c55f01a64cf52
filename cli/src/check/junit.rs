//! JUnit XML, with a test for each file.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use spvguard_check::Severity;
use spvguard_record::Printable;
use spvguard_record::folder::render;

use super::{Found, Outcome};
use crate::Result;
use crate::inputs::Note;

#[derive(Default)]
struct File<'a> {
    findings: Vec<&'a Found>,
    notes: Vec<&'a Note>,
}

pub fn report(outcome: &Outcome) -> Result<String> {
    let mut files: BTreeMap<&str, File> =
        outcome.files.iter().map(|it| (it.as_str(), File::default())).collect();
    for found in &outcome.findings {
        let mut names: Vec<_> = found.entry.origins.iter().map(|it| it.file.as_str()).collect();
        names.dedup();
        names.extend(names.is_empty().then_some(super::PROGRAM));
        names.into_iter().for_each(|name| files.entry(name).or_default().findings.push(found));
    }
    outcome.notes.iter().for_each(|note| files.entry(&note.file).or_default().notes.push(note));

    let (mut report, mut suite) = (Report::new("spvguard"), TestSuite::new(super::PROGRAM));
    suite.add_test_cases(files.into_iter().map(|(name, file)| case(name, &file)));
    Ok(report.add_test_suite(suite).to_string()?)
}

fn case(name: &str, File { findings, notes }: &File) -> TestCase {
    let notes_shown = notes.iter().map(|note| Printable(note).to_string());
    let text =
        notes_shown.chain(findings.iter().map(|it| render::full(&it.entry))).collect::<Vec<_>>().join("\n\n");
    let unchecked = findings.iter().find(|it| it.entry.severity == Severity::Unchecked);
    let (mut status, message) =
        match (findings.iter().find(|it| it.fails()), notes.iter().find(|it| it.is_failure), unchecked) {
            (Some(found), ..) => {
                (TestCaseStatus::non_success(NonSuccessKind::Failure), render::headline(&found.entry))
            }
            (_, Some(note), _) => (TestCaseStatus::non_success(NonSuccessKind::Error), note.text.clone()),
            (.., Some(found)) => (TestCaseStatus::skipped(), render::headline(&found.entry)),
            _ => (TestCaseStatus::success(), String::new()),
        };
    status.set_message(Printable(&message).to_string()).set_description(&text);
    let mut case = TestCase::new(Printable(name).to_string(), status);
    case.set_classname("spvguard");
    if message.is_empty() && !text.is_empty() {
        case.set_system_out(text);
    }
    case
}
