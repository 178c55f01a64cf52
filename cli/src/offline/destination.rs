//! Where a check's run folder goes. Nothing but an earlier check's files is ever replaced.

use std::path::{Path, PathBuf};
use std::{fs, io};

use spvguard_os::describe_write_error;
use spvguard_report::{CHECK_PROGRAM, dumped_shader, folder, layout};
use spvguard_run::folder::{LOG, is_run_folder, new_run};
use tempfile::TempDir;

use crate::{Result, at};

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
        let is_ours = || {
            folder::read_summary(out)
                .map_or(!out.join("journal").exists(), |it| it.program.name == CHECK_PROGRAM)
        };
        let folder = match is_run_folder(out) {
            true if inputs.iter().any(is_input) => {
                return Err(at(out)("it is an input too; give --out another folder").into());
            }
            true if !is_ours() => {
                return Err(at(out)("it holds a game's run; give --out another folder").into());
            }
            true => clear(out).map(|()| out.into()).map_err(at(out))?,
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

fn clear(run: &Path) -> io::Result<()> {
    let own = [
        layout::FINDINGS,
        layout::STAGES,
        layout::CALLS,
        layout::REPLAY,
        layout::SUMMARY,
        layout::SUMMARY_TEXT,
    ];
    let own = own.map(|name| run.join(name));
    let dumps = fs::read_dir(run.join(layout::SHADERS)).into_iter().flatten().flatten().map(|it| it.path());
    let code = fs::read_dir(run.join(layout::CODE)).into_iter().flatten().flatten().map(|it| it.path());
    let is_code = |file: &PathBuf| {
        let hash = file.file_stem().and_then(|it| it.to_str()?.parse().ok());
        hash.is_some_and(|hash| *file == run.join(layout::code_file(hash)))
    };
    own.into_iter()
        .filter(|it| it.exists())
        .chain((1..).map(|id| run.join(layout::device_file(id))).take_while(|it| it.exists()))
        .chain(dumps.filter(|it| dumped_shader(it).is_some()))
        .chain(code.filter(is_code))
        .try_for_each(fs::remove_file)
}
