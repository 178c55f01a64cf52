//! Turns SPIR-V assembly into a module and back, with the SPIRV-Tools that gives the verdicts.

use std::ffi::OsString;

use spirv::Module;
use spvguard_check::Listing;

use super::{Isolation, Step, Worker};

pub struct Assembler {
    worker: Worker,
    library: Option<OsString>,
}

impl Assembler {
    /// Where no library is given, the built-in SPIRV-Tools assembles.
    pub fn new(library: Option<OsString>, isolation: Isolation) -> Self {
        Self { worker: Worker::new(isolation), library }
    }

    /// The module gets the SPIR-V version of its `; Version:` line, or else the highest that `target_env` takes.
    pub fn assemble(&mut self, text: &str, target_env: &str) -> Result<Vec<u8>, String> {
        let target_env = stated_version(text).map_or(target_env.into(), |it| format!("spv{it}"));
        let words =
            self.worker.run::<Vec<u32>>(Step::Assemble(self.library.clone(), target_env), text.as_bytes());
        words.map(|it| spirv::bytes(&it)).map_err(|failure| failure.to_string())
    }

    pub fn disassemble(&mut self, module: &Module) -> Listing {
        self.worker.listing(self.library.clone(), module.words)
    }
}

/// Reads the SPIR-V version from the comments before the first instruction.
fn stated_version(text: &str) -> Option<&str> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut fields =
        lines.map_while(|line| line.strip_prefix(';')).filter_map(|comment| comment.split_once(':'));
    fields
        .find(|(name, _)| name.trim().eq_ignore_ascii_case("version"))
        .map(|(_, version)| version.trim())
        .filter(|it| it.starts_with("1."))
}
