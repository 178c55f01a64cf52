//! JUnit XML, with a test for each file.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use spvguard_calls::text::Printable;
use spvguard_check::Severity;
use spvguard_check::diagnostic::render;

use super::{Found, Note, NoteKind, Outcome};
use crate::{CHECK_PROGRAM, Result};

#[derive(Default)]
struct File<'a> {
    findings: Vec<&'a Found>,
    notes: Vec<&'a Note>,
}

pub fn report(outcome: &Outcome) -> Result<String> {
    let mut files: BTreeMap<String, File> =
        outcome.files.iter().map(|it| (it.clone(), File::default())).collect();
    for found in &outcome.findings {
        let mut names: Vec<_> = outcome.origins(&found.diagnostic).into_iter().map(|it| it.file).collect();
        names.dedup();
        names.into_iter().for_each(|name| files.entry(name).or_default().findings.push(found));
    }
    let unread = outcome.unread();
    outcome
        .notes
        .iter()
        .chain(&unread)
        .for_each(|note| files.entry(note.file.clone()).or_default().notes.push(note));

    let (mut report, mut suite) = (Report::new("spvguard"), TestSuite::new(CHECK_PROGRAM));
    suite.add_test_cases(files.into_iter().map(|(name, file)| case(&name, &file)));
    Ok(report.add_test_suite(suite).to_string()?)
}

fn case(name: &str, File { findings, notes }: &File) -> TestCase {
    let notes_shown = notes.iter().map(|note| Printable(note).to_string());
    let text = notes_shown
        .chain(findings.iter().map(|it| render::full(&it.diagnostic)))
        .collect::<Vec<_>>()
        .join("\n\n");
    let note = |kind| notes.iter().find(|it| it.kind == kind).map(|it| it.text.clone());
    let unchecked = findings.iter().find(|it| it.diagnostic.severity == Severity::Unchecked);
    let unchecked = unchecked.map(|it| render::headline(&it.diagnostic)).or(note(NoteKind::Unchecked));
    let (mut status, message) =
        match (findings.iter().find(|it| it.fails), note(NoteKind::Failure), unchecked) {
            (Some(found), ..) => {
                (TestCaseStatus::non_success(NonSuccessKind::Failure), render::headline(&found.diagnostic))
            }
            (_, Some(why), _) => (TestCaseStatus::non_success(NonSuccessKind::Error), why),
            (.., Some(why)) => (TestCaseStatus::skipped(), why),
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
