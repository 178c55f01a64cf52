//! Shell completions and man pages, from the same definitions as `--help`.

use std::fs;
use std::path::Path;

use clap::Command;
use clap_complete::Shell;

use crate::{Result, at};

pub fn completions(program: Command, shell: Shell) -> String {
    // Hidden subcommands would be offered too.
    let visible = program.get_subcommands().filter(|it| !it.is_hide_set()).cloned();
    let mut program = Command::new("spvguard").version(env!("CARGO_PKG_VERSION")).subcommands(visible);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "spvguard", &mut script);
    String::from_utf8_lossy(&script).into()
}

pub fn write_man_pages(program: Command, folder: &Path) -> Result<()> {
    Ok(fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(program, folder))
        .map_err(at(folder))?)
}
