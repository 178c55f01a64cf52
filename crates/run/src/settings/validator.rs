//! The user's choice of a validator.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use spvguard_check::validator::{Tool, ValidatorSetting};
use spvguard_os as os;

use super::sources::{Given, Sources};

impl Sources {
    pub(super) fn validator(&mut self) -> ValidatorSetting {
        let named = self.get("validator").and_then(|given| {
            let tool = self.tool(&given);
            if tool.is_none() {
                let choices = "builtin, a spirv-val program or a SPIRV-Tools shared library";
                self.complain(&given, format!("it takes {choices}; using the newest at hand"));
            }
            tool
        });
        let sdk = self.variable("VULKAN_SDK").map(|sdk| self.path(sdk).into());
        ValidatorSetting {
            named,
            sdk,
            search_path: self.search_path().into_iter().map(OsString::from).collect(),
        }
    }

    fn tool(&self, given: &Given) -> Option<Tool> {
        let path = self.path(&given.value);
        match () {
            () if given.is("builtin") => Some(Tool::BuiltIn),
            () if Tool::is_named_like_a_library(&path) => path.is_file().then(|| Tool::Library(path.into())),
            () => self.program(given).map(|path| Tool::Program(path.into())),
        }
    }

    fn program(&self, given: &Given) -> Option<PathBuf> {
        let name = given.text();
        let is_bare = Path::new(&name).components().count() == 1;
        let file = format!("{}{EXE_SUFFIX}", name.strip_suffix(EXE_SUFFIX).unwrap_or(&name));
        let on_path = self.search_path().into_iter().filter(|_| is_bare).map(|folder| folder.join(&file));
        on_path.chain([self.path(&given.value)]).find(|path| os::is_program(path))
    }
}
