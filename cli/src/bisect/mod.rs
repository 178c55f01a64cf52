//! `spvguard bisect`: plays the program with the rewrites that `search` asks for, and takes the `answers`.

mod answers;
mod conclusion;
mod search;
mod state;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use spvguard_calls::rewrites::Rewrite;
use spvguard_calls::text::counted;
use spvguard_os::{self as os, Ending};
use spvguard_run::history;
use spvguard_run::settings::Settings;

use crate::files::Output;
use crate::run::launch::Launch;
use crate::{Result, runs, say};
use answers::Answer;
use search::{Effect, Step, Trial};
use state::{Played, State};

/// The exit status of a search that waits for an answer or a launch.
const UNFINISHED: u8 = 3;

#[derive(clap::Args)]
#[command(after_help = "It goes on where it was, after Ctrl-C or a reboot too.
As a Steam launch option: spvguard bisect --once -- %command%
Then answer after each launch with `spvguard bisect` in a terminal.

Exit status: 0 a shader was found, 1 nothing helps, 2 the glitch never showed or the job could not be done, 3 not finished.")]
pub struct Arguments {
    /// The program's exit status answers: 0 is no glitch, 125 is cannot tell, and all else is the glitch
    #[arg(long, requires = "words")]
    auto: bool,
    /// The rewrites to try, with commas [default: the repairs, then hide]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = Rewrite::named)]
    with: Vec<Rewrite>,
    /// End a run after this time. With --auto it counts as the glitch [default with --auto: 600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: Option<u64>,
    /// Play one run, and leave its question for later
    #[arg(long, requires = "words", conflicts_with = "auto")]
    once: bool,
    /// Answer the question that was left
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "words")]
    answer: Option<Answer>,
    /// Forget the search that is under way
    #[arg(long)]
    restart: bool,
    /// The zip file of the result [default: bisect-HASH.zip]
    #[arg(long, value_name = "FILE")]
    zip: Option<PathBuf>,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, value_name = "PROGRAM")]
    words: Vec<OsString>,
}

struct Bisection<'a> {
    arguments: &'a Arguments,
    settings: Settings,
    file: PathBuf,
    state: State,
}

pub fn bisect(arguments: &Arguments) -> Result<ExitCode> {
    arguments.zip.iter().try_for_each(|it| Output::Zip.check_place(it, &[]))?;
    let settings = runs::settings();
    let file = settings.dump_dir.join(state::FILE_NAME);
    let program = Vec::from_iter(arguments.words.iter().map(|it| it.to_string_lossy().into_owned()));
    let with = BTreeSet::from_iter(arguments.with.iter().copied());
    if arguments.restart && file.exists() {
        // A file that cannot be read is forgotten too.
        State::read(&file).into_iter().flatten().for_each(|it| it.runs.iter().for_each(remove_folders));
        std::fs::remove_file(&file)?;
        if program.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let state = match State::read(&file)? {
        Some(state) if program.is_empty() => state,
        None if program.is_empty() => {
            return Err("no search is under way; start one with `spvguard bisect -- PROGRAM`".into());
        }
        Some(state) if state.next().is_err() && !state.runs.is_empty() => {
            if state.program != program || !with.is_empty() && with != state.with {
                let name = state.program.join(" ");
                return Err(format!("another search is under way, with {name}; --restart forgets it").into());
            }
            state
        }
        _ => State::new(program, with),
    };
    Ok(Bisection { arguments, settings, file, state }.go_on()?.into())
}

impl Bisection<'_> {
    fn go_on(&mut self) -> Result<u8> {
        let Arguments { auto, once, words, .. } = self.arguments;
        if let Some(answer) = self.arguments.answer {
            self.take(answer)?;
        } else if *auto || *once {
            self.forget_unanswered();
        }
        loop {
            let step = match self.state.next() {
                Ok(conclusion) => return self.finish(&conclusion),
                Err(step) => step,
            };
            let number = self.state.runs.len() + usize::from(!self.state.is_asking);
            if self.state.is_asking {
                say(format!("run {number} had {}", step.purpose));
                let answer = if self.arguments.answer.is_none() { answers::ask(&step)? } else { None };
                let Some(answer) = answer else { return Ok(leave_question(&step)) };
                self.take(answer)?;
                continue;
            }
            let left = step.runs_left.map(|it| format!("; about {} to go", counted(it.into(), "run")));
            say(format!("run {number} has {}{}", step.purpose, left.unwrap_or_default()));
            if words.is_empty() {
                say("launch the game for it");
                return Ok(UNFINISHED);
            }
            match self.play(&step)? {
                Ending::Interrupted => {
                    say("interrupted; the same command goes on from here");
                    return Ok(UNFINISHED);
                }
                _ if *once => return Ok(leave_question(&step)),
                ending if *auto => self.note(answers::of_ending(ending))?,
                _ => {}
            }
        }
    }

    fn play(&mut self, step: &Step) -> Result<Ending> {
        let Arguments { words, auto, time_limit, .. } = self.arguments;
        let (setting, (launch, mut command)) = (step.rewrites.to_string(), Launch::prepare(words)?);
        // The dumps tell which shaders a run had, and go into the zip file.
        command.env("SPVGUARD_DUMP", "all").stdin(Stdio::null());
        // An empty variable would let a settings file speak.
        command.env("SPVGUARD_REWRITE", if setting.is_empty() { "off" } else { &setting });
        let limit = time_limit.or(auto.then_some(600)).map(Duration::from_secs);
        let ending = os::run_within(&mut command, limit, None)
            .map_err(|it| format!("cannot run {}: {it}", words[0].display()))?;
        match ending {
            Ending::TimedOut => say("the run was ended at its time limit"),
            Ending::Exited(status) if !status.success() => say(format!("the program ended with {status}")),
            _ => {}
        }
        let (mut folders, mut seen) = (launch.folders(), BTreeSet::new());
        folders.retain(|it| {
            runs::read(it, &self.settings.tools).map(|it| seen.extend(it.dumps.into_keys())).is_ok()
        });
        if seen.is_empty() && self.state.runs.is_empty() && ending != Ending::Interrupted {
            return Err("the program made no shader with the layer on; `spvguard run` says more".into());
        }
        self.state.runs.push(Played { trial: Trial { setting, seen, effect: Effect::Unknown }, folders });
        self.state.is_asking = true;
        self.state.write(&self.file).map(|()| ending)
    }

    fn take(&mut self, answer: Answer) -> Result<()> {
        let asked = self.state.next().err().filter(|_| self.state.is_asking);
        if asked.is_none() && answer != Answer::Back {
            return Err("no run waits for its answer".into());
        } else if let Some(effect) = asked.and_then(|it| answer.effect(&it)) {
            return self.note(effect);
        }
        self.forget_unanswered();
        self.state.is_asking = answer == Answer::Back && !self.state.runs.is_empty();
        self.state.write(&self.file)
    }

    fn note(&mut self, effect: Effect) -> Result<()> {
        self.state.runs.last_mut().expect("a run was asked about").trial.effect = effect;
        self.state.is_asking = false;
        self.state.write(&self.file)
    }

    fn forget_unanswered(&mut self) {
        self.state.forget_unanswered().iter().for_each(remove_folders);
    }

    fn finish(&self, conclusion: &search::Conclusion) -> Result<u8> {
        let (last, earlier) = self.state.runs.split_last().expect("a search takes a run");
        earlier.iter().for_each(remove_folders);
        say(format!("done after {}", counted(self.state.runs.len() as u64, "run")));
        conclusion::tell(conclusion, &last.folders, self.arguments.zip.as_deref(), &self.settings.tools)
    }
}

/// Each holds all of the game's shaders. As with `clean`, what the user has added or changed stays.
fn remove_folders(played: &Played) {
    played.folders.iter().filter(|it| !history::is_in_use(it)).for_each(|it| _ = history::remove(it));
}

fn leave_question(step: &Step) -> u8 {
    say(format!(
        "{} Answer with `spvguard bisect`, or with `spvguard bisect --answer yes`, no or skip",
        answers::question(step)
    ));
    UNFINISHED
}
