//! What `spvguard run` says and exits with, once its program has ended.

use std::io::{self, Write};
use std::path::PathBuf;

use spvguard_calls::text::{Count, counted};
use spvguard_check::Severity;
use spvguard_check::diagnostic::render;
use spvguard_report::outcome::Outcome;
use spvguard_report::{Contents, Summary};
use spvguard_run::settings::Tools;

use crate::gate::Gate;
use crate::{FAILED, FOUND_ERRORS, at, runs, say};

const GROUPS_SHOWN: usize = 20;
const NEVER_LOADED: &str = "nothing was checked: the layer saw no Vulkan device. The program may not use Vulkan or \
    may have ended before making a device, may hand the game to a process that was already running, may run as \
    administrator, may load its driver without the Vulkan loader, or may be in a sandbox or of another \
    architecture. With a loader before 1.3.234, use \
    `spvguard install`. `spvguard doctor` tests the set-up.";
const NO_SHADER: &str = "nothing was checked: the layer was on, but the program made no shader. It may only have \
    asked about the GPU, ended before drawing, or drawn with another API.";

/// The runs of all the processes that the program started.
#[derive(Default)]
pub struct Runs {
    /// Those that made a shader.
    outcomes: Vec<Outcome>,
    unreadable: usize,
}

impl Runs {
    /// Prints the summary of each.
    pub fn finish(folders: &[PathBuf], tools: &Tools, gate: &Gate) -> Self {
        let mut all = Self::default();
        for folder in folders {
            match runs::read(folder, tools) {
                Ok(Contents { summary, .. }) if summary.saw_no_shader() && summary.ended.is_some() => {}
                Ok(Contents { summary, findings, .. }) => {
                    _ = writeln!(io::stderr(), "spvguard: {}", summary.text(GROUPS_SHOWN));
                    let outcome = gate.apply(summary, findings, folder.display().to_string());
                    let new = outcome.findings.iter().filter(|it| it.fails && outcome.has_baseline);
                    new.take(GROUPS_SHOWN).for_each(|it| {
                        say(format!(
                            "not in the baseline: {} ({})",
                            render::headline(&it.diagnostic),
                            render::shader_line(&it.diagnostic)
                        ))
                    });
                    say(format!("run folder {}", folder.display()));
                    all.outcomes.push(outcome);
                }
                // A run without shaders is removed, and one that could not be written has a gap above it.
                Err(_) if !folder.exists() && folder.parent().is_some_and(|it| it.is_dir()) => {}
                Err(error) => {
                    say(at(folder)(error));
                    all.unreadable += 1;
                }
            }
        }
        if all.outcomes.len() + all.unreadable == 0 {
            say(if folders.is_empty() { NEVER_LOADED } else { NO_SHADER });
        }
        all
    }

    fn sum(&self, count: impl Fn(&Summary) -> u64) -> u64 {
        self.outcomes.iter().map(|it| count(&it.summary)).sum()
    }

    pub fn verdict(&self) -> u8 {
        // A run folder that could not be written may have its errors only in the summary.
        let has_fault = |it: &Outcome| it.has_fault() || !it.has_baseline && it.summary.has_error();
        let has_unchecked = self.outcomes.iter().any(Outcome::fails_for_unchecked);
        if self.outcomes.iter().any(has_fault) {
            FOUND_ERRORS
        } else if self.outcomes.is_empty()
            || self.unreadable > 0
            || !self.outcomes.iter().all(Outcome::is_whole)
        {
            FAILED
        } else if has_unchecked {
            say(crate::NOT_ALL_JUDGED);
            FAILED
        } else {
            0
        }
    }

    pub fn into_outcome(self) -> Outcome {
        let all = self.outcomes.into_iter().reduce(Outcome::join);
        let all = all.unwrap_or_else(|| Gate::default().apply(Summary::default(), Vec::new(), String::new()));
        // So that a run without findings is one test that passes.
        Outcome { files: Vec::from_iter(all.findings.is_empty().then(|| all.input.clone())), ..all }
    }

    pub fn total(&self) -> String {
        let mut sum = Summary {
            modules: self.sum(|it| it.modules),
            offenders: self.sum(|it| it.offenders),
            unchecked: self.sum(|it| it.unchecked),
            ignored: self.sum(|it| it.ignored),
            ..Summary::default()
        };
        sum.stages.stages = self.sum(|it| it.stages.stages);
        let new = if self.outcomes.iter().any(|it| it.has_baseline) { "new " } else { "" };
        let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| {
            counted(self.outcomes.iter().map(|it| it.count(severity)).sum(), &format!("{new}{severity}"))
        });
        let processes = self.outcomes.len() as u64;
        let noun = if processes == 1 { "process" } else { "processes" };
        let unread = if self.unreadable > 0 {
            format!("; {} could not be read", counted(self.unreadable as u64, "run"))
        } else {
            String::new()
        };
        format!(
            "in all, {} {noun} with shaders: {}: {errors}, {warnings}{unread}",
            Count(processes),
            sum.totals()
        )
    }
}
