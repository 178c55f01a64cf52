//! The user's choice of a validator.

use std::env::consts::{DLL_EXTENSION, EXE_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use spvguard_check::validator::{OptionError, Options};

use super::sources::{Given, Sources};
use crate::os;

/// One copy of SPIRV-Tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tool {
    BuiltIn,
    Library(OsString),
    /// A `spirv-val`.
    Program(OsString),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValidatorSetting {
    /// `None` for the newest at hand.
    pub named: Option<Tool>,
    /// Where to look for the newest, from the game's environment, which the checker does not inherit.
    pub sdk: Option<OsString>,
    pub search_path: Vec<OsString>,
}

impl ValidatorSetting {
    /// Only a program that the user names can be given arguments that we do not know.
    pub fn accepts(&self, arguments: &[String]) -> Result<(), OptionError> {
        let options = Options::default().with_arguments(arguments)?;
        if let Some(Tool::Program(_)) = self.named { Ok(()) } else { options.for_library().map(drop) }
    }
}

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
            () if is_named_like_a_library(&path) => path.is_file().then(|| Tool::Library(path.into())),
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

/// A version may follow the extension, as in `libSPIRV-Tools.so.2026.4`.
fn is_named_like_a_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').skip(1).any(|part| part.eq_ignore_ascii_case(DLL_EXTENSION))
}
