//! Keeps our own faults from the program.

use std::panic::{self, AssertUnwindSafe};

use spvguard_calls::text::Printable;
use spvguard_run::{log, log_once};

/// No panic may reach the program. After one, the call goes on without us.
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

/// The library has its own copy of the standard library, so a game in Rust keeps its own hook.
pub fn report_panics() {
    log::install();
    panic::set_hook(Box::new(|panic| {
        log_once!(warn, "internal error; some shaders may go unchecked: {}", Printable(panic))
    }));
}
