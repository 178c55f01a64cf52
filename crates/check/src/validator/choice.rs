//! Which SPIRV-Tools a user has asked for.

use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{OptionError, Options};

/// One copy of SPIRV-Tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tool {
    BuiltIn,
    Library(OsString),
    /// A `spirv-val`.
    Program(OsString),
}

impl Tool {
    /// A version may follow the extension, as in `libSPIRV-Tools.so.2026.4`.
    pub fn is_named_like_a_library(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.split('.').skip(1).any(|part| part.eq_ignore_ascii_case(DLL_EXTENSION))
    }

    pub fn library(&self) -> Option<OsString> {
        if let Self::Library(path) = self { Some(path.clone()) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
