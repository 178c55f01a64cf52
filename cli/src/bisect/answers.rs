//! What the tester says of a run, or its exit status.

use std::io::{self, Write};

use clap::ValueEnum;
use spvguard_calls::rewrites::Rewrite;
use spvguard_os::Ending;

use super::search::{Effect, Step};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Answer {
    #[value(alias = "y")]
    Yes,
    #[value(alias = "n")]
    No,
    /// Cannot tell
    #[value(alias = "s", alias = "?")]
    Skip,
    /// Play this run again
    #[value(alias = "a")]
    Again,
    /// Take the answer before back
    #[value(alias = "b")]
    Back,
}

fn tints(step: &Step) -> bool {
    step.rewrites.0.contains_key(&Rewrite::Tint)
}

pub fn question(step: &Step) -> &'static str {
    match step {
        _ if step.rewrites.is_empty() => "Did the glitch show?",
        _ if tints(step) => "Is it magenta?",
        _ => "Is the glitch still there?",
    }
}

impl Answer {
    /// `None` for one that says nothing of the run. Without a rewrite, "cannot tell" means that it is played again.
    pub fn effect(self, step: &Step) -> Option<Effect> {
        match self {
            Self::Yes | Self::No if (self == Self::Yes) == tints(step) => Some(Effect::Helped),
            Self::Yes | Self::No => Some(Effect::None),
            Self::Skip if !step.rewrites.is_empty() => Some(Effect::Unknown),
            _ => None,
        }
    }
}

/// `None` where nobody is there to answer.
pub fn ask(step: &Step) -> io::Result<Option<Answer>> {
    loop {
        write!(io::stderr(), "{} [y]es, [n]o, [s]kip if you cannot tell, [a]gain, [b]ack: ", question(step))?;
        let mut line = String::new();
        if io::stdin().read_line(&mut line)? == 0 {
            return writeln!(io::stderr()).map(|()| None);
        } else if let Ok(answer) = Answer::from_str(line.trim(), true) {
            return Ok(Some(answer));
        }
    }
}

/// As `git bisect run` reads it, except that a crash is a failure too.
pub fn of_ending(ending: Ending) -> Effect {
    match ending {
        Ending::Exited(status) if status.success() => Effect::Helped,
        Ending::Exited(status) if status.code() == Some(125) => Effect::Unknown,
        _ => Effect::None,
    }
}
