//! What the log and the terminal are told of findings. Repeats are folded.

use std::collections::HashMap;

use spvguard_calls::text::{Count, Printable, REPEATS};
use spvguard_calls::{DebugNames, ShaderHash};
use spvguard_check::diagnostic::{Diagnostic, render};
use spvguard_check::{Severity, causes};
use tracing::{error, info, warn};

/// Later findings of a group take one line of the log.
const SHOWN_IN_FULL: u64 = 3;
/// On a terminal, later ones are only counted.
const SHOWN_AT_ALL: u64 = 10;

#[derive(Default)]
pub struct Messages {
    late_names: u64,
    /// The features and extensions that messages about each shader have named.
    named_needs: HashMap<(Severity, Option<ShaderHash>, Option<String>), Vec<String>>,
}

impl Messages {
    /// False where an earlier message about its shader has named what the device lacks.
    pub fn is_new_cause(&mut self, Diagnostic { severity, shader, target, needs, .. }: &Diagnostic) -> bool {
        needs.is_empty() || {
            let named = self.named_needs.entry((*severity, *shader, target.clone())).or_default();
            let is_new = !causes::covers(named, needs);
            named.extend(needs.iter().filter(|_| is_new).cloned());
            is_new
        }
    }

    /// Gives the line that it has logged.
    pub fn say_names(&mut self, hash: ShaderHash, names: &DebugNames) -> String {
        let text =
            Printable(format!("shader {hash}: {}", render::names(names).unwrap_or_default())).to_string();
        self.late_names += 1;
        if self.late_names <= SHOWN_AT_ALL {
            info!("{text}")
        } else {
            info!(target: REPEATS, "{text}")
        }
        text
    }
}

/// `count` is that of its group so far.
pub fn say_finding(diagnostic: &Diagnostic, text: &str, count: u64) {
    let is_error = diagnostic.severity == Severity::Error;
    let say = |text: &str| if is_error { error!("{text}") } else { warn!("{text}") };
    match count {
        ..=SHOWN_IN_FULL => say(text),
        _ if count <= SHOWN_AT_ALL => say(&render::brief(diagnostic)),
        _ if is_error => error!(target: REPEATS, "{}", render::brief(diagnostic)),
        _ => warn!(target: REPEATS, "{}", render::brief(diagnostic)),
    }
    if count == SHOWN_AT_ALL + 1 || count > SHOWN_AT_ALL && count == 10u64.pow(count.ilog10()) {
        say(&format!(
            "{} findings of one kind so far, {}; the run's own log has each",
            Count(count),
            Printable(&diagnostic.id)
        ));
    }
}
