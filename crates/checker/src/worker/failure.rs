//! The limits of a step, and the ways in which it can fail.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

use spvguard_calls::Route;
use spvguard_check::Finding;
use spvguard_check::rules::limits_of_checking::{CRASHED, NO_VALIDATOR, OUT_OF_MEMORY, TIMED_OUT};
use spvguard_os as os;

pub const TIME_LIMIT: Duration = Duration::from_secs(10);
pub const MEMORY_LIMIT: u64 = 2 << 30;

/// C++ and Rust say these words when memory runs out.
const OUT_OF_MEMORY_WORDS: [&str; 2] = ["bad_alloc", "memory allocation of"];
/// What Rust says of any C++ exception. On Windows a worker says no more, and SPIRV-Tools seldom throws another.
const EXCEPTION: &str = "foreign exception";

#[derive(Debug)]
pub enum Failure {
    Crashed(String),
    TimedOut,
    OutOfMemory,
    Unavailable(String),
}

impl Failure {
    /// Tells a process that ran out of memory from one that crashed, by what it printed.
    pub fn of_process(status: ExitStatus, output: &str) -> Self {
        if os::ran_out_of_time(status) {
            Self::TimedOut
        } else if OUT_OF_MEMORY_WORDS.iter().any(|words| output.contains(words))
            || cfg!(windows) && output.contains(EXCEPTION)
        {
            Self::OutOfMemory
        } else {
            Self::Crashed(os::cause_of_death(status).unwrap_or_else(|| status.to_string()))
        }
    }

    pub fn finding(&self, who: &str, route: Route) -> Finding {
        match self {
            Self::Crashed(how) => CRASHED.finding(route, format!("{who} crashed on this shader: {how}")),
            Self::TimedOut => {
                TIMED_OUT.finding(route, format!("{who} did not finish in {} s", TIME_LIMIT.as_secs()))
            }
            Self::OutOfMemory => {
                OUT_OF_MEMORY.finding(route, format!("{who} needs more than {} GiB", MEMORY_LIMIT >> 30))
            }
            Self::Unavailable(why) => NO_VALIDATOR.finding(route, format!("{who} could not be run: {why}")),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Crashed(how) => write!(f, "it crashed: {how}"),
            Self::TimedOut => f.write_str("it does not answer"),
            Self::OutOfMemory => f.write_str("it ran out of memory"),
            Self::Unavailable(why) => f.write_str(why),
        }
    }
}
