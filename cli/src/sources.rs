//! Between SPIR-V and source text, through glslang and SPIRV-Cross where they are installed.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use spvguard_calls::text::clipped;
use spvguard_os::{self as os, Ending};
use spvguard_report::{Contents, grouped, printable_lines};

use crate::Result;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const MEMORY_LIMIT: u64 = 2 << 30;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    Glsl,
    Hlsl,
    Msl,
}

/// `target_env` is such as `vulkan1.2` or `spv1.3`. The module has the source's lines in it.
pub fn compile(file: &Path, target_env: &str) -> Result<Vec<u8>> {
    let target_env = target_env.replace("spv", "spirv");
    let file = Path::new(if file.to_string_lossy().starts_with('-') { "." } else { "" }).join(file);
    let with = |name| {
        run(name, |command, out| {
            _ = command.args(["-V", "-g", "--quiet", "--target-env", &target_env, "-o"]).arg(out).arg(&file)
        })
    };
    let code = with("glslang").transpose().or_else(|| with("glslangValidator").transpose());
    code.ok_or("GLSL needs glslang on the PATH; install glslang-tools or the Vulkan SDK")?
}

/// Control characters in the text are spelled out.
pub fn decompile(file: &Path, language: Language) -> Result<String> {
    let options: &[&str] = match language {
        Language::Glsl => &["--vulkan-semantics"],
        Language::Hlsl => &["--hlsl", "--shader-model", "65"],
        Language::Msl => &["--msl", "--msl-version", "30000"],
    };
    let file = std::path::absolute(file)?;
    let text =
        run("spirv-cross", |command, out| _ = command.arg(&file).args(options).arg("--output").arg(out))?;
    let text = text.ok_or("source text needs spirv-cross on the PATH; install it, or the Vulkan SDK")?;
    Ok(printable_lines(&String::from_utf8_lossy(&text)))
}

/// The page gets the first shader of its first groups, as far as SPIRV-Cross reads them.
pub fn add_glsl(contents: &mut Contents) {
    const MOST: usize = 25;
    for hash in Vec::from_iter(grouped(&contents.findings).iter().filter_map(|it| it[0].shader).take(MOST)) {
        let file = contents.dumps.get(&hash).into_iter().flatten().find(|it| it.ends_with(".spv"));
        let text = file.and_then(|it| decompile(&contents.folder.join(it), Language::Glsl).ok());
        contents.glsl.extend(text.map(|it| (hash, it)));
    }
}

/// Gives the file that the program has written, or `None` where there is no such program.
fn run(program: &str, add_arguments: impl FnOnce(&mut Command, &Path)) -> Result<Option<Vec<u8>>> {
    let (folder, mut command) = (tempfile::tempdir()?, os::clean_command(program));
    let (out, log) = (folder.path().join("out"), File::create(folder.path().join("log"))?);
    add_arguments(command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log), &out);
    match os::run_within(&mut command, Some(TIME_LIMIT), Some(MEMORY_LIMIT)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(Ending::Exited(status)) if status.success() => Ok(Some(fs::read(out)?)),
        Ok(Ending::Exited(status)) => {
            let said = String::from_utf8_lossy(&fs::read(folder.path().join("log"))?)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            Err(format!("{program} ended with {status}: {}", clipped(&said, 500)).into())
        }
        ending => Err(format!(
            "{program} {}",
            if ending? == Ending::TimedOut { "took too long" } else { "was interrupted" }
        )
        .into()),
    }
}
