//! Files that appear whole or not at all, and only in the place of one that spvguard wrote.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use spvguard_os as os;
use spvguard_report::{bundle, fossilize, page};

use crate::{Result, at, interrupt};

/// What a command can write for its user.
#[derive(Clone, Copy)]
pub enum Output {
    Page,
    Zip,
    Archive,
}

impl Output {
    /// Fails where writing there would destroy an input, or anything but an earlier output of this kind.
    pub fn check_place(self, path: &Path, inputs: &[&Path]) -> Result<()> {
        if inputs.iter().any(|it| is_same_file(it, path)) {
            return Err(at(path)("that would replace the input; give another name").into());
        } else if !has_content(path) {
            return Ok(());
        }
        let mut head = Vec::new();
        File::open(path).and_then(|file| file.take(1024).read_to_end(&mut head)).map_err(at(path))?;
        let (is_own, kind) = match self {
            Self::Page => (page::is_own_page(&head), "a page"),
            Self::Zip => (bundle::is_report(path), "a zip file"),
            Self::Archive => (fossilize::is_own_archive(&head), "an archive"),
        };
        let why = format!("it is not {kind} that spvguard wrote, so it stays; give another name");
        if is_own { Ok(()) } else { Err(at(path)(why).into()) }
    }

    pub fn write(self, path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        // Another output of this command may have the same name.
        self.check_place(path, &[])?;
        write(path, fill)
    }
}

/// False for a pipe, and for an empty file such as `mktemp` makes.
pub fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

pub fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// The old file stays with whoever has it open. A link is replaced, not followed.
pub fn replace(path: &Path, is_executable: bool, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let _no_draft_is_left = interrupt::defer();
        let mut draft =
            tempfile::Builder::new().make_in(folder, |path| os::create_new(path, is_executable))?;
        fill(draft.as_file_mut())?;
        Ok(os::replace_file(draft.into_temp_path(), &path)?)
    };
    Ok(write().map_err(at(path))?)
}

/// A link is followed, and a failure leaves an earlier file as it was.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    if has_content(path) {
        replace(&path.canonicalize().map_err(at(path))?, false, fill)
    } else if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        // A pipe, or a link such as /dev/stdout.
        Ok(fill(&mut File::create(path).map_err(at(path))?).map_err(at(path))?)
    } else {
        replace(path, false, fill)
    }
}
