//! A check's outcome for people.

use std::path::Path;

use spvguard_calls::text::{Count, counted};
use spvguard_check::Severity;
use spvguard_check::diagnostic::render;
use spvguard_report::outcome::{Note, NoteKind, Outcome};
use spvguard_report::{CHECK_PROGRAM, Summary, grouped};

pub fn findings(outcome: &Outcome) -> String {
    let new = outcome
        .findings
        .iter()
        .filter(|it| !it.is_known || it.diagnostic.severity == Severity::Unchecked)
        .map(|it| &it.diagnostic);
    grouped(new).iter().map(|group| format!("\n{}\n", render::group(group))).collect::<String>() + "\n"
}

/// Why the check does not count, where no input is to blame.
pub fn shortfall(summary: &Summary, notes: &[Note]) -> Option<Note> {
    let text = match summary.incomplete {
        true => "the run folder could not be written, so findings may be missing",
        false if !summary.is_whole() => "some shaders could not be read back or validated",
        false if summary.modules == 0 && notes.iter().all(|it| it.kind != NoteKind::Failure) => {
            "the input has no shader"
        }
        false => return None,
    };
    Some(Note { file: CHECK_PROGRAM.into(), text: text.into(), kind: NoteKind::Failure })
}

pub fn closing(outcome: &Outcome, kept_in: Option<&Path>) -> Vec<String> {
    let Outcome { summary, findings, .. } = outcome;
    let new = if outcome.has_baseline { "new " } else { "" };
    let [errors, warnings] =
        [Severity::Error, Severity::Warning].map(|it| counted(outcome.count(it), &format!("{new}{it}")));
    let mut lines: Vec<_> = summary.validator_line().into_iter().chain(summary.details()).collect();
    lines.push(format!("{}: {errors}, {warnings}", summary.totals_of_files()));
    if outcome.has_baseline {
        lines.push(format!(
            "{} in the baseline",
            Count(findings.iter().filter(|it| it.is_known).count() as u64)
        ));
    }
    match kept_in {
        Some(folder) => lines.push(format!("run folder {}", folder.display())),
        None if summary.offenders > 0 => {
            lines.push("--out DIR keeps each offender's code and disassembly".into())
        }
        None => {}
    }
    if !outcome.is_whole() {
        lines.push("not all of the input could be checked; see above".into());
    } else if outcome.fails_for_unchecked() && !outcome.has_fault() {
        lines.push(crate::NOT_ALL_JUDGED.into());
    }
    lines
}
