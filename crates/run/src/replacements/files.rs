//! The files that replace shaders: their names and their formats.

use std::fs;
use std::path::{Path, PathBuf};

use spirv::{MAGIC, Module, Op};
use spvguard_calls::{BorrowedCode, MAX_CODE_SIZE, ShaderHash, StageKind};
use spvguard_os as os;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FORMATS: [&str; 6] = ["spv", "spvasm", "glsl", "hlsl", "slang", "wgsl"];

pub fn is_shader(file: &Path) -> bool {
    has_extension(file, "spv") || has_extension(file, "spvasm") || StageKind::is_glsl_file(file)
}

pub fn without_format(name: &str) -> &str {
    without_ending(name, &FORMATS)
}

/// `sky` for `shaders/sky.frag.glsl`. A file replaces the shaders whose name has the same stem.
pub fn stem(name: &str) -> &str {
    without_ending(
        without_format(name.rsplit(['/', '\\']).next().unwrap_or(name)),
        &StageKind::file_suffixes(),
    )
}

fn without_ending<'n>(name: &'n str, endings: &[&str]) -> &'n str {
    let parts =
        name.rsplit_once('.').filter(|(_, last)| endings.iter().any(|it| it.eq_ignore_ascii_case(last)));
    parts.map_or(name, |it| it.0)
}

/// A dump is copied with its text, and then one of the two is changed. There is at least one file.
/// The original's bytes are empty where only its hash is still known.
pub fn edited<'a>(files: &'a [PathBuf], original: BorrowedCode) -> &'a Path {
    let edited = files.iter().max_by_key(|file| {
        let about = file.metadata().ok();
        // A copy from a zip file may have a name masked.
        let is_masked = |copy: &[u8]| {
            copy.len() == original.bytes.len()
                && copy.iter().zip(original.bytes).all(|(copy, own)| copy == own || *copy == b'~')
        };
        let is_readable = about.as_ref().is_some_and(|it| it.is_file() && it.len() <= MAX_CODE_SIZE);
        let is_original = is_readable
            && fs::read(file).is_ok_and(|it| ShaderHash::of(&it) == original.hash || is_masked(&it));
        (!is_original, about.and_then(|it| it.modified().ok()), *file)
    });
    edited.unwrap_or(&files[0])
}

/// Text that states no version of SPIR-V gets this one. `assembler` is the `spvguard` program.
pub fn read(file: &Path, (major, minor): (u8, u8), assembler: Option<&Path>) -> Result<Vec<u32>> {
    let about = file.metadata()?;
    if !about.is_file() || about.len() > MAX_CODE_SIZE {
        return Err(format!("it is no file of up to {} MiB", MAX_CODE_SIZE >> 20).into());
    }
    let target_env = format!("spv{}.{minor}", major.max(1));
    let code = match assembler {
        _ if has_extension(file, "spv") => fs::read(file)?,
        Some(program) => assemble_with(program, file, &target_env)?,
        None if StageKind::is_glsl_file(file) => return Err("GLSL needs the spvguard program".into()),
        None => assemble_here(file, &target_env)?,
    };
    let words = spirv::words(&code);
    match words.first() {
        Some(&MAGIC) if code.len().is_multiple_of(4) && spirv::is_whole(&words) => Ok(words),
        Some(&MAGIC) => Err("the module is cut off or damaged".into()),
        _ => Err("it is not a SPIR-V module; text belongs in a .spvasm file".into()),
    }
}

/// GLSL's entry point is always `main`, while the game's stages ask for the name that its own code has.
pub fn with_entry_name(words: &[u32], name: &str) -> Vec<u32> {
    let module = Module::read(words);
    let renamed = module.edited(|editor| {
        for entry in module.entry_points() {
            let operands = [&[entry.model.0, entry.function], &spirv::text_words(name)[..], entry.interface];
            editor.replace(entry.declaration.index, Op::EntryPoint, operands.concat());
        }
    });
    renamed.words
}

fn assemble_with(program: &Path, file: &Path, target_env: &str) -> Result<Vec<u8>> {
    let mut command = os::clean_command(program);
    command.args(["assemble", target_env]).arg(file);
    let output = os::run_in_cloned_process(|| command.output())?;
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(said.trim().trim_start_matches("spvguard: ").into())
    }
}

fn has_extension(file: &Path, wanted: &str) -> bool {
    file.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted))
}

#[cfg(feature = "checker")]
fn assemble_here(file: &Path, target_env: &str) -> Result<Vec<u8>> {
    use spvguard_checker::internal::{Assembler, Isolation};
    Ok(Assembler::new(None, Isolation::InGame).assemble(&spvguard_calls::text::read(file)?, target_env)?)
}

#[cfg(not(feature = "checker"))]
fn assemble_here(_: &Path, _: &str) -> Result<Vec<u8>> {
    Err("this build of the layer needs the spvguard program to assemble text".into())
}
