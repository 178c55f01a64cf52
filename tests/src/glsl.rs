//! GLSL, compiled by glslang.

use std::fs;
use std::process::Command;

use crate::machine;
use crate::shell::Said;

/// SPIR-V 1.5. `stage` is a file's ending, such as `frag`. `None` where there is no compiler.
pub fn compile(stage: &str, source: &str, options: &[&str]) -> Option<Vec<u8>> {
    let (compiler, folder) = (machine::program("glslangValidator")?, tempfile::tempdir().unwrap());
    let name = format!("shader.{stage}");
    fs::write(folder.path().join(&name), source).unwrap();
    let mut command = Command::new(compiler);
    command.args(["--target-env", "vulkan1.2", "-o", "out.spv", &name]).args(options);
    Said::by(command.current_dir(&folder)).expect(0, &[]);
    Some(fs::read(folder.path().join("out.spv")).unwrap())
}
