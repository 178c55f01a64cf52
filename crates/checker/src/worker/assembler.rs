//! Turns SPIR-V assembly into a module and back, with the SPIRV-Tools that gives the verdicts.

use std::ffi::OsString;

use super::{Isolation, Step, Task, Worker};

pub struct Assembler {
    worker: Worker,
    library: Option<OsString>,
}

impl Assembler {
    /// Without a library, the built-in one assembles.
    pub fn new(library: Option<OsString>, isolation: Isolation) -> Self {
        Self { worker: Worker::new(isolation), library }
    }

    /// The module gets the SPIR-V version of its `; Version:` line, or else the highest that `target_env` takes.
    pub fn assemble(&mut self, text: &str, target_env: &str) -> Result<Vec<u8>, String> {
        let target_env = stated_version(text).map_or(target_env.into(), |it| format!("spv{it}"));
        let task = Task::new(
            serde_bytes::ByteBuf::from(text).into(),
            Step::Assemble(self.library.clone(), target_env),
        );
        let output = self.worker.run(task).map_err(|failure| failure.to_string())?;
        Ok(output.code.unwrap_or_default().into_vec())
    }

    /// `None` for code that SPIRV-Tools cannot read.
    pub fn disassemble(&mut self, code: &[u8]) -> Option<String> {
        let task =
            Task::new(serde_bytes::ByteBuf::from(code).into(), Step::Disassemble(self.library.clone()));
        self.worker.run(task).ok()?.listing
    }
}

/// From the comments before the first instruction.
fn stated_version(text: &str) -> Option<&str> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut fields =
        lines.map_while(|line| line.strip_prefix(';')).filter_map(|comment| comment.split_once(':'));
    fields
        .find(|(name, _)| name.trim().eq_ignore_ascii_case("version"))
        .map(|(_, version)| version.trim())
        .filter(|it| it.starts_with("1."))
}
