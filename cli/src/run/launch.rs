//! Starts a program with the layer on, and learns which run folders are its own.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use spvguard_os as os;
use spvguard_run::{LAYER_NAME, run_list};
use tempfile::TempPath;

use crate::{Result, at, setup};

pub struct Launch {
    list: TempPath,
}

impl Launch {
    /// `words` are the program and its arguments.
    pub fn prepare(words: &[OsString]) -> Result<(Self, Command)> {
        let layer = setup::private_copy()?;
        let list = tempfile::Builder::new().prefix("runs-").tempfile_in(&layer.prefix)?.into_temp_path();
        let (mut command, manifests) = (os::command_as_typed(&words[0]), layer.manifests());
        command.args(&words[1..]).env(run_list::VARIABLE, &list);
        // The loader does not read the second where the first is set.
        let search =
            ["VK_LAYER_PATH"].into_iter().find(|it| env::var_os(it).is_some()).unwrap_or("VK_ADD_LAYER_PATH");
        for (variable, ours) in [(search, manifests.as_os_str()), ("VK_INSTANCE_LAYERS", LAYER_NAME.as_ref())]
        {
            let others = env::var_os(variable).unwrap_or_default();
            let others =
                env::split_paths(&others).filter(|it| ![ours, "".as_ref()].contains(&it.as_os_str()));
            command.env(
                variable,
                env::join_paths([ours.into()].into_iter().chain(others)).map_err(at(ours.as_ref()))?,
            );
        }
        Ok((Self { list }, command))
    }

    /// Call it once the program has ended.
    pub fn folders(self) -> Vec<PathBuf> {
        run_list::read(&self.list).unwrap_or_default()
    }
}
