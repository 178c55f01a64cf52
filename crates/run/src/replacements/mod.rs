//! The shaders of `SPVGUARD_REPLACE_DIR`, which take the place of a program's.

mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use spirv::Outline;
use spvguard_calls::capture::Salt;
use spvguard_calls::text::Printable;
use spvguard_calls::{BorrowedCode, ShaderHash, StageKind};
use spvguard_os as os;
use spvguard_os::sync::Mutex;
use tracing::{info, warn};

pub struct Replacements {
    /// The key is the hash of the code that is replaced.
    by_hash: BTreeMap<ShaderHash, Replacement>,
    /// The key is a file's name without the ending of its format, so that `sky.vert` and `sky.frag` are two.
    by_name: BTreeMap<String, Replacement>,
    /// The `spvguard` program, which assembles text.
    assembler: Option<PathBuf>,
    pub salt: Salt,
}

#[derive(Default)]
struct Replacement {
    /// A binary, its text, or both.
    files: Vec<PathBuf>,
    /// Read when the program first makes a shader that it may be for.
    loaded: OnceLock<Loaded>,
    /// The shaders that the log has told of.
    told: Mutex<BTreeSet<ShaderHash>>,
}

struct Loaded {
    file: PathBuf,
    /// The error says why the file cannot be used.
    code: Result<(Vec<u32>, Original), String>,
}

/// What decides on a replacement. It outlives the code, since a module gets its debug name after it is made.
pub struct Original {
    hash: ShaderHash,
    outline: Outline,
}

impl Original {
    pub fn of(code: BorrowedCode) -> Self {
        Self { hash: code.hash, outline: Outline::of(&spirv::words(code.bytes)) }
    }

    /// A stage names its entry point, and a driver may crash where that is missing.
    fn has_entry_points_of(&self, other: &Self) -> bool {
        let wanted = &other.outline.entry_points;
        !wanted.is_empty() && wanted.iter().all(|it| self.outline.entry_points.contains(it))
    }
}

/// The callback gets a file that the program has made a shader for.
type OnUse<'a> = &'a dyn Fn(&Path);

impl Replacements {
    /// `None` where the folder has none. What is wrong goes into `complaints`.
    pub fn list(folder: &Path, search_path: &[PathBuf], complaints: &mut Vec<String>) -> Option<Self> {
        let mut complain =
            |why: &str| complaints.push(format!("{}: no shader is replaced: {why}", folder.display()));
        let entries = fs::read_dir(folder).inspect_err(|error| complain(&error.to_string())).ok()?;
        let (mut by_hash, mut by_name) = (BTreeMap::new(), BTreeMap::new());
        for path in entries.flatten().map(|it| it.path()).filter(|it| files::is_shader(it)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let replacement: &mut Replacement =
                match name.split('.').next().and_then(|it| it.trim().parse().ok()) {
                    Some(hash) => by_hash.entry(hash).or_default(),
                    None => by_name.entry(files::without_format(&name).to_owned()).or_default(),
                };
            replacement.files.push(path);
        }
        if by_hash.is_empty() && by_name.is_empty() {
            complain("it has no .spv, .spvasm or GLSL file");
            return None;
        }
        Some(Self { by_hash, by_name, assembler: os::find_spvguard(search_path), salt: Salt::new() })
    }

    pub fn has_names(&self) -> bool {
        !self.by_name.is_empty()
    }

    /// One file of each replacement.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.by_hash.values().chain(self.by_name.values()).map(|it| &*it.files[0])
    }

    /// A whole hash counts before a name.
    pub fn find(&self, code: BorrowedCode, debug_name: Option<&str>, on_use: OnUse) -> Option<&[u32]> {
        if let Some(replacement) = self.by_hash.get(&code.hash) {
            let original = Original::of(code);
            return replacement.apply(self.load(replacement, &original, code.bytes), &original, on_use);
        }
        if !self.has_names() || self.is_replacement(code.hash) {
            return None;
        }
        self.find_named(&Original::of(code), code.bytes, debug_name, on_use)
    }

    /// For a module that the program has just named.
    pub fn find_late(&self, original: &Original, debug_name: &str, on_use: OnUse) -> Option<&[u32]> {
        let is_decided = self.by_hash.contains_key(&original.hash)
            || self.is_replacement(original.hash)
            || self.find_named(original, &[], None, on_use).is_some();
        (!is_decided).then(|| self.find_named(original, &[], Some(debug_name), on_use))?
    }

    /// A replacement may have a name in it that a file is for.
    fn is_replacement(&self, hash: ShaderHash) -> bool {
        self.by_name
            .values()
            .any(|it| matches!(it.loaded.get(), Some(Loaded { code: Ok((_, own)), .. }) if own.hash == hash))
    }

    fn find_named(
        &self,
        original: &Original,
        code: &[u8],
        debug_name: Option<&str>,
        on_use: OnUse,
    ) -> Option<&[u32]> {
        let names = Vec::from_iter(
            debug_name.into_iter().chain(original.outline.source_file.as_deref()).map(files::stem),
        );
        let is_named = |stem: &str| names.contains(&stem) || original.hash.is_abbreviated_as(stem);
        self.by_name.iter().filter(|it| is_named(files::stem(it.0))).find_map(|(_, replacement)| {
            let loaded = self.load(replacement, original, code);
            // The stages of a pipeline often share a name.
            let fits = |(_, own): &(_, Original)| own.has_entry_points_of(original);
            loaded.code.as_ref().map_or(true, fits).then(|| replacement.apply(loaded, original, on_use))?
        })
    }

    /// `code` is the original's, where that is still at hand.
    fn load<'r>(&self, replacement: &'r Replacement, original: &Original, code: &[u8]) -> &'r Loaded {
        replacement.loaded.get_or_init(|| {
            let file = files::edited(&replacement.files, BorrowedCode { hash: original.hash, bytes: code })
                .to_owned();
            let words = files::read(&file, original.outline.version, self.assembler.as_deref());
            let is_glsl_for_hash =
                StageKind::is_glsl_file(&file) && self.by_hash.contains_key(&original.hash);
            let described = |words: Vec<u32>| {
                let words = match &original.outline.entry_points[..] {
                    [(_, name)] if is_glsl_for_hash => files::with_entry_name(&words, name),
                    _ => words,
                };
                let own = Original::of(BorrowedCode::new(&spirv::bytes(&words)));
                (words, own)
            };
            Loaded { code: words.map(described).map_err(|why| why.to_string()), file }
        })
    }
}

impl Replacement {
    fn apply<'r>(
        &self,
        Loaded { file, code }: &'r Loaded,
        original: &Original,
        on_use: OnUse,
    ) -> Option<&'r [u32]> {
        let (hash, file) = (original.hash, Printable(file.display()));
        let (is_new, count) = {
            let mut told = self.told.lock();
            (told.insert(hash), told.len())
        };
        if is_new {
            (count == 1).then(|| on_use(&self.files[0]));
            match code {
                Ok((_, own)) => info!("shader {hash} is replaced by {file}, as shader {}", own.hash),
                Err(why) => warn!("shader {hash} stays as it is: {file}: {}", Printable(why)),
            }
        }
        Some(&code.as_ref().ok()?.0)
    }
}
