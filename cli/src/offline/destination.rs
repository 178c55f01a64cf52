//! Where a check's run folder goes. Nothing but an earlier check's files is ever replaced.

use std::fs;
use std::path::{Path, PathBuf};

use spvguard_os::describe_write_error;
use spvguard_report::{CHECK_PROGRAM, OwnFiles, folder, layout};
use spvguard_run::folder::{LOG, is_run_folder, new_run};
use tempfile::TempDir;

use crate::inputs::STANDARD_INPUT;
use crate::{Result, at, say};

pub enum Destination {
    Kept(PathBuf),
    Temporary(TempDir),
}

impl Destination {
    pub fn prepare(out: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        let Some(out) = out else {
            return Ok(Self::Temporary(tempfile::Builder::new().prefix("spvguard-").tempdir()?));
        };
        let is_input = |input: &PathBuf| {
            input.canonicalize().is_ok_and(|it| out.canonicalize().is_ok_and(|out| it.starts_with(out)))
        };
        // One that was interrupted has no summary, and a game's has a journal until it has one.
        let is_a_checks = || {
            folder::read_summary(out)
                .map_or(OwnFiles::is_listed_in(out) && !out.join("journal").exists(), |it| {
                    it.program.name == CHECK_PROGRAM
                })
        };
        let folder = match is_run_folder(out) {
            true if inputs.iter().any(is_input) => {
                return Err(at(out)("it is an input too; give --out another folder").into());
            }
            true if !is_a_checks() => {
                return Err(at(out)("it holds a game's run; give --out another folder").into());
            }
            true => clear(out, inputs).map(|()| out.into())?,
            false if fs::read_dir(out).is_ok_and(|mut it| it.next().is_some()) => new_run(out).1,
            false => out.into(),
        };
        let made = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(LOG), ""));
        made.map_err(|error| at(out)(describe_write_error(&error, &folder)))?;
        Ok(Self::Kept(folder))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Kept(path) => path,
            Self::Temporary(folder) => folder.path(),
        }
    }
}

/// Removes an earlier check's files, but for those that the user has changed.
fn clear(run: &Path, inputs: &[PathBuf]) -> Result<()> {
    // A slip in an input's name must not cost the earlier results.
    for input in inputs.iter().filter(|it| *it != Path::new(STANDARD_INPUT)) {
        input.metadata().map_err(at(input))?;
    }
    let own = OwnFiles::read(run);
    let changed = Vec::from_iter(own.others().into_iter().filter(|it| layout::is_run_file(it)));
    // The new run can do without a shader's text, and without nothing else.
    let is_text = |name: &&String| layout::dumped_shader(name.as_ref()).is_some() && !name.ends_with(".spv");
    if let Some(needed) = changed.iter().find(|it| !is_text(it)) {
        return Err(at(&run.join(needed))(
            "it is not as spvguard wrote it, so it stays; move it, or give --out another folder",
        )
        .into());
    }
    changed
        .iter()
        .for_each(|it| say(at(&run.join(it))("it is not as spvguard wrote it, so it stays as it is")));
    Ok(own.remove().map_err(at(run))?)
}
