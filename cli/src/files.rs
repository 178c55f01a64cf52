//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::path::Path;

use spvguard_os as os;

use crate::{Result, at};

/// The old file stays with whoever has it open. A link is replaced, not followed.
pub fn replace(path: &Path, is_executable: bool, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut draft =
            tempfile::Builder::new().make_in(folder, |path| os::create_new(path, is_executable))?;
        fill(draft.as_file_mut())?;
        Ok(os::replace_file(draft.into_temp_path(), &path)?)
    };
    Ok(write().map_err(at(path))?)
}

/// A failure leaves an earlier file as it was, and the file may be the one that is being read.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    // A pipe or a link, such as /dev/stdout, is written through.
    if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        fill(&mut File::create(path).map_err(at(path))?).map_err(at(path))?;
    } else {
        replace(path, false, fill)?;
    }
    Ok(())
}
