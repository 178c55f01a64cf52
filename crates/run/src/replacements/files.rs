//! The shaders of `SPVGUARD_REPLACE_DIR`, which take the place of a program's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use spirv::{MAGIC, Module};
use spvguard_calls::capture::Salt;
use spvguard_calls::text::Printable;
use spvguard_calls::{BorrowedCode, MAX_CODE_SIZE, ShaderHash};
use spvguard_os as os;
use tracing::{info, warn};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Replacements {
    /// The key is the hash of the code that is replaced.
    all: BTreeMap<ShaderHash, Replacement>,
    /// The `spvguard` program, which assembles text.
    assembler: Option<PathBuf>,
    pub salt: Salt,
}

#[derive(Default)]
struct Replacement {
    /// A binary, its text, or both.
    files: Vec<PathBuf>,
    /// Read when the program first makes the shader. `None` inside where that failed.
    words: OnceLock<Option<Vec<u32>>>,
}

impl Replacements {
    /// `None` where the folder has none. What is wrong goes into `complaints`.
    pub fn list(folder: &Path, search_path: &[PathBuf], complaints: &mut Vec<String>) -> Option<Self> {
        let mut complain = |path: &Path, why: &str| complaints.push(format!("{}: {why}", path.display()));
        let entries = fs::read_dir(folder)
            .inspect_err(|error| complain(folder, &format!("no shader is replaced: {error}")))
            .ok()?;
        let mut all = BTreeMap::<_, Replacement>::new();
        for path in entries
            .flatten()
            .map(|it| it.path())
            .filter(|it| has_extension(it, "spv") || has_extension(it, "spvasm") || is_glsl(it))
        {
            match path.file_name().and_then(|name| name.to_str()?.split('.').next()?.trim().parse().ok()) {
                Some(hash) => all.entry(hash).or_default().files.push(path),
                None => complain(
                    &path,
                    "it replaces nothing, since its name does not begin with a shader's hash and a dot",
                ),
            }
        }
        if all.is_empty() {
            complain(
                folder,
                "no shader is replaced: it has no .spv or .spvasm that is named as in a run's shaders/",
            );
            return None;
        }
        Some(Self { all, assembler: os::find_spvguard(search_path), salt: Salt::new() })
    }

    /// `on_first_use` is called when the program first makes a shader that there is a file for.
    pub fn find(&self, original: BorrowedCode, on_first_use: impl FnOnce()) -> Option<&[u32]> {
        let Replacement { files, words } = self.all.get(&original.hash)?;
        let load = || {
            on_first_use();
            let (file, hash) = (edited(files, original)?, original.hash);
            let (words, file) = (self.read(file, original), Printable(file.display()));
            match &words {
                Ok(words) => info!(
                    "shader {hash} is replaced by {file}, as shader {}",
                    ShaderHash::of(&spirv::bytes(words))
                ),
                Err(why) => warn!("shader {hash} stays as it is: {file}: {}", Printable(why)),
            }
            words.ok()
        };
        words.get_or_init(load).as_deref()
    }

    /// Each shader, with a file that replaces it.
    pub fn files(&self) -> impl Iterator<Item = (ShaderHash, &Path)> {
        self.all.iter().map(|(hash, it)| (*hash, &*it.files[0]))
    }

    fn read(&self, file: &Path, original: BorrowedCode) -> Result<Vec<u32>> {
        let about = file.metadata()?;
        if !about.is_file() || about.len() > MAX_CODE_SIZE {
            return Err(format!("it is no file of up to {} MiB", MAX_CODE_SIZE >> 20).into());
        }
        let code = if is_glsl(file) && self.assembler.is_none() {
            return Err("GLSL needs the spvguard program".into());
        } else if has_extension(file, "spvasm") || is_glsl(file) {
            self.assemble(file, &target_env(original))?
        } else {
            fs::read(file)?
        };
        let words = spirv::words(&code);
        match words.first() {
            Some(&MAGIC) if code.len().is_multiple_of(4) && spirv::is_whole(&words) => Ok(words),
            Some(&MAGIC) => Err("the module is cut off or damaged".into()),
            _ => Err("it is not a SPIR-V module; text belongs in a .spvasm file".into()),
        }
    }

    fn assemble(&self, file: &Path, target_env: &str) -> Result<Vec<u8>> {
        let Some(program) = &self.assembler else { return assemble_here(file, target_env) };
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
}

/// A dump is copied with its text, and then one of the two is changed.
fn edited<'a>(files: &'a [PathBuf], original: BorrowedCode) -> Option<&'a PathBuf> {
    files.iter().max_by_key(|file| {
        let about = file.metadata().ok();
        let is_as_long = about.as_ref().is_some_and(|it| it.len() == original.bytes.len() as u64);
        // A copy from a zip file may have a name masked.
        let is_same =
            |copy: Vec<u8>| copy.iter().zip(original.bytes).all(|(copy, own)| copy == own || *copy == b'~');
        let is_original = is_as_long && fs::read(file).is_ok_and(is_same);
        (!is_original, about.and_then(|it| it.modified().ok()), *file)
    })
}

/// The environment in which text is assembled where it states no version.
fn target_env(original: BorrowedCode) -> String {
    let (major, minor) = Module::read(&spirv::words(original.bytes)).version();
    format!("spv{}.{minor}", major.max(1))
}

/// glslang takes the stage from the name, such as `sky.frag` or `sky.frag.glsl`.
pub fn is_glsl(file: &Path) -> bool {
    let name = if has_extension(file, "glsl") { file.with_extension("") } else { file.into() };
    name.extension().and_then(|it| it.to_str()).is_some_and(|it| GLSL_STAGES.contains(&it))
}

const GLSL_STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit", "rchit",
    "rmiss", "rcall",
];

fn has_extension(file: &Path, wanted: &str) -> bool {
    file.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted))
}

pub fn read_text(file: &Path) -> io::Result<String> {
    spvguard_calls::text::decode(&fs::read(file)?).map_err(io::Error::other)
}

#[cfg(feature = "checker")]
fn assemble_here(file: &Path, target_env: &str) -> Result<Vec<u8>> {
    use spvguard_checker::internal::{Assembler, Isolation};
    Ok(Assembler::new(None, Isolation::InGame).assemble(&read_text(file)?, target_env)?)
}

#[cfg(not(feature = "checker"))]
fn assemble_here(_: &Path, _: &str) -> Result<Vec<u8>> {
    Err("this build of the layer needs the spvguard program to assemble text".into())
}
