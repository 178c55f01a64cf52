//! Real programs that need a window.

use std::ffi::OsString;
use std::process::Command;

use crate::game::Game;
use crate::machine;

/// Stands before an OpenGL program.
pub const ZINK: &str = "env LIBGL_ALWAYS_SOFTWARE=1 MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink";

/// The whole command line, with a server of its own. `before` and `after` are split at spaces.
pub fn words(before: &str, program: &str, after: &str) -> Option<Vec<OsString>> {
    let libraries =
        machine::loader().and_then(|loader| Some(loader.parent()?.to_owned())).unwrap_or_default();
    let split = |text| str::split_whitespace(text).map(OsString::from);
    // xvfb-run joins stderr to stdout, and its server must not see the stack's libraries.
    let shell = ["-a", "sh", "-c", "LD_LIBRARY_PATH=$0 exec \"$@\" 2>>stderr"].map(OsString::from);
    let start = [machine::program("xvfb-run")?.into()].into_iter().chain(shell).chain([libraries.into()]);
    Some(start.chain(split(before)).chain([machine::program(program)?.into()]).chain(split(after)).collect())
}

impl Game {
    /// For another program's whole command line.
    pub fn command_line(&self, words: &[OsString]) -> Command {
        let mut command = self.command(&words[0]);
        command.args(&words[1..]).env("PATH", "/usr/bin:/bin");
        command
    }
}
