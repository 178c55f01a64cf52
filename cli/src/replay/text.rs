//! A replay's outcome for people.

use std::collections::BTreeMap;

use spvguard_calls::text::{Count, Printable, clipped, counted};
use spvguard_check::diagnostic::render;
use spvguard_replay::{Executable, Outcome};
use spvguard_report::pattern;

use super::row::{OnGpu, Row, Verdict};
use crate::gpus::{ONLY_MESA, Working};

/// A longer table leaves out the calls that are valid and that no driver failed on.
const MOST_PLAIN_ROWS: usize = 60;
const MOST_MEASURED: usize = 20;
const MOST_FRAMES: usize = 12;
/// Each driver has its own names for these.
const COSTS: [&str; 6] = ["gpr", "register", "spill", "scratch", "slm", "stack"];

pub fn introduction(gpus: &[Working]) -> Vec<String> {
    let each = gpus.iter().map(|it| format!("{} is {}", it.gpu.name, it.description()));
    each.chain(gpus.iter().any(|it| it.gpu.is_absent()).then(|| ONLY_MESA.into())).collect()
}

pub fn results(rows: &[Row], gpus: &[Working], with_statistics: bool) -> String {
    let parts =
        [table(rows, gpus), if with_statistics { statistics(rows, gpus) } else { Vec::new() }, skips(rows)];
    let parts = parts.into_iter().chain(rows.iter().map(failures)).filter(|it| !it.is_empty());
    let lines = parts.flat_map(|part| [String::new()].into_iter().chain(part));
    lines.map(|line| format!("{}\n", Printable(line.trim_end()))).collect::<String>() + "\n"
}

pub fn totals(rows: &[Row], gpus: &[Working]) -> Vec<String> {
    let of_gpu = |(column, working): (usize, &Working)| {
        let counts = Outcome::ALL.map(|outcome| {
            (outcome, rows.iter().filter(|it| it.results[column].attempt.outcome == outcome).count())
        });
        let shown = counts
            .iter()
            .filter(|it| it.1 > 0 || it.0 == Outcome::Compiled)
            .map(|it| format!("{} {}", Count(it.1 as u64), it.0));
        let made_up = rows.iter().filter(|it| it.results[column].attempt.made_up.is_some()).count() as u64;
        let made_up =
            (made_up > 0).then(|| format!("; for {}, only the shaders were tried", counted(made_up, "call")));
        format!(
            "on {}: {}{}",
            working.gpu.name,
            Vec::from_iter(shown).join(", "),
            made_up.unwrap_or_default()
        )
    };
    let invalid = rows.iter().filter(|it| it.verdict == Verdict::Invalid).count();
    let all = format!("{}, {} invalid", counted(rows.len() as u64, "call"), Count(invalid as u64));
    [all].into_iter().chain(gpus.iter().enumerate().map(of_gpu)).collect()
}

fn has_failure(row: &Row) -> bool {
    row.results.iter().any(|it| it.attempt.outcome.is_failure())
}

fn table(rows: &[Row], gpus: &[Working]) -> Vec<String> {
    let is_shown =
        |row: &&Row| rows.len() <= MOST_PLAIN_ROWS || row.verdict != Verdict::Valid || has_failure(row);
    let head = ["call", "spvguard"].into_iter().chain(gpus.iter().map(|it| &*it.gpu.name)).map(String::from);
    let mut cells = vec![Vec::from_iter(head)];
    for row in rows.iter().filter(is_shown) {
        let verdict = match row.verdict {
            Verdict::Valid => "valid",
            Verdict::Invalid => "invalid",
            Verdict::Unchecked => "unchecked",
        };
        let outcomes = row.results.iter().map(|OnGpu { attempt, .. }| {
            format!("{}{}", attempt.outcome, if attempt.made_up.is_some() { " (made up)" } else { "" })
        });
        cells.push([clipped(&row.call, 120), verdict.into()].into_iter().chain(outcomes).collect());
    }
    let widths = Vec::from_iter(
        (0..cells[0].len())
            .map(|column| cells.iter().map(|it| it[column].chars().count()).max().unwrap_or(0)),
    );
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}  ")).collect()
    };
    let left_out = Some(rows.len() + 1 - cells.len()).filter(|it| *it > 0);
    let left_out = left_out.map(|count| {
        format!("and {} that no driver failed on; --format json has all", counted(count as u64, "valid call"))
    });
    cells.iter().map(line).chain(left_out).collect()
}

/// A row's failures, and whether the bug is the generator's, the program's or the driver's.
fn failures(row: &Row) -> Vec<String> {
    if !has_failure(row) {
        return Vec::new();
    }
    let mut lines = vec![row.call.clone()];
    lines.extend(row.shaders.iter().map(|it| format!("  {} shader {}", it.stage, it.shader)));
    for OnGpu { gpu, attempt } in row.results.iter().filter(|it| it.attempt.outcome.is_failure()) {
        lines.push(format!("  on {gpu}: {}", attempt.reason));
        lines.extend(attempt.made_up.iter().map(|why| format!("    in a made-up pipeline, since {why}")));
        lines.extend(attempt.said.iter().map(|line| format!("    > {line}")));
        lines.extend(attempt.frames.iter().take(MOST_FRAMES).map(|frame| format!("    at {frame}")));
    }
    lines.push(match (row.errors.first(), &row.not_enabled, row.verdict) {
        (Some(error), ..) => format!(
            "  it is invalid, so the bug is its generator's: {}",
            clipped(&render::headline(error), 300)
        ),
        (_, Some(need), _) => format!(
            "  the call needs what the program did not enable, so the bug may be the program's: {need}"
        ),
        (.., Verdict::Valid) => "  it is valid, so the bug is the driver's".into(),
        _ => "  it could not be judged, so the bug may be its generator's or the driver's".into(),
    });
    lines
}

/// A line for each kind of reason that a call was not replayed as it is.
fn skips(rows: &[Row]) -> Vec<String> {
    let mut kinds = BTreeMap::new();
    for row in rows {
        for OnGpu { gpu, attempt } in &row.results {
            let (what, reason) = match &attempt.made_up {
                Some(reason) => ("tried in made-up pipelines", reason),
                None if attempt.outcome == Outcome::Skipped => ("skipped", &attempt.reason),
                None => continue,
            };
            kinds.entry((gpu, what, pattern(reason))).or_insert((0, reason, &row.call)).0 += 1;
        }
    }
    let line = |((gpu, what, _), (count, reason, call)): (_, (u64, &String, _))| {
        let others = Some(count - 1).filter(|it| *it > 0).map(|it| format!(" and {} more", Count(it)));
        format!("{what} on {gpu}: {} ({call}{})", clipped(reason, 300), others.unwrap_or_default())
    };
    kinds.into_iter().map(line).collect()
}

/// Of the statistics whose names have one of these words.
/// The sum of those figures, in the row's worst stage. One figure alone may be the same for every shader, as RADV's SGPRs are.
fn greatest(row: &Row, words: &[&str]) -> u64 {
    let sum = |stage: &Executable| {
        let wanted =
            stage.values.iter().filter(|it| words.iter().any(|word| it.0.to_lowercase().contains(word)));
        wanted.map(|it| *it.1).sum::<f64>() as u64
    };
    row.results.iter().flat_map(|it| &it.attempt.statistics).map(sum).max().unwrap_or(0)
}

/// Those that spill the most come first, and then those with the most registers.
fn statistics(rows: &[Row], gpus: &[Working]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut measured = Vec::from_iter(
        rows.iter().filter(|row| row.results.iter().any(|it| !it.attempt.statistics.is_empty())),
    );
    measured.sort_by_cached_key(|row| {
        std::cmp::Reverse([&COSTS[2..4], &COSTS[..2]].map(|words| greatest(row, words)))
    });
    for row in measured.iter().take(MOST_MEASURED) {
        lines.push(row.call.clone());
        for OnGpu { gpu, attempt } in &row.results {
            for Executable { name, values } in &attempt.statistics {
                let costs =
                    values.iter().filter(|it| COSTS.iter().any(|word| it.0.to_lowercase().contains(word)));
                lines.push(format!(
                    "  on {gpu}, {name}: {}",
                    Vec::from_iter(costs.map(|it| format!("{} {}", it.0, it.1))).join(", ")
                ));
            }
        }
    }
    if measured.len() > MOST_MEASURED {
        lines.push(format!(
            "those are the worst {MOST_MEASURED} of {}; --format json has all",
            Count(measured.len() as u64)
        ));
    }
    let silent = gpus
        .iter()
        .enumerate()
        .filter(|(column, _)| rows.iter().all(|it| it.results[*column].attempt.statistics.is_empty()));
    lines.extend(silent.map(|it| format!("{} gave no statistics", it.1.gpu.name)));
    lines
}
