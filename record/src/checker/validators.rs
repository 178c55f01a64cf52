//! Finds the copies of SPIRV-Tools on this machine, and chooses the one that gives the verdicts.

use std::collections::HashSet;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use spvguard_check::validator::{Options, Version};

use super::external;
use super::sandbox::{Isolation, Sandbox};
use super::step::{Abilities, Step, Task};
use crate::os;
use crate::settings::{Tool, ValidatorSetting};

/// Below a prefix: where our package and an installation keep their SPIRV-Tools.
pub const CARRIED_FOLDER: &str = "lib/spvguard";

#[derive(Clone, Debug)]
pub struct Validator {
    pub tool: Tool,
    pub abilities: Abilities,
}

pub struct Selection {
    pub validator: Validator,
    /// A sentence for each copy that could not be used.
    pub passed_over: Vec<String>,
}

/// The choice that a checker process would make.
pub fn select_validator(setting: &ValidatorSetting) -> Selection {
    select(setting, Isolation::Processes)
}

pub fn select(setting: &ValidatorSetting, isolation: Isolation) -> Selection {
    // A library would be loaded into the game.
    let is_usable = |tool: &Tool| isolation == Isolation::Processes || !matches!(tool, Tool::Library(_));
    let mut passed_over = Vec::new();
    match &setting.named {
        Some(tool) if is_usable(tool) => {
            // One that does not work leaves every shader unchecked, with the reason.
            let abilities = ask_abilities(tool).unwrap_or_default();
            return Selection { validator: Validator { tool: tool.clone(), abilities }, passed_over };
        }
        Some(tool) => passed_over
            .push(format!("{} is not used: only the spvguard program loads a library", place(tool))),
        None => {}
    }
    let mut newest = Validator::built_in();
    for tool in candidates(setting).into_iter().filter(is_usable) {
        match ask_abilities(&tool) {
            Ok(abilities) if abilities.version > newest.abilities.version => {
                newest = Validator { tool, abilities }
            }
            Ok(_) => {}
            Err(why) => passed_over.push(format!("{} is not used: {why}", place(&tool))),
        }
    }
    Selection { validator: newest, passed_over }
}

/// Of equal releases the first wins, so libraries come before programs, which take a process for each module.
fn candidates(setting: &ValidatorSetting) -> Vec<Tool> {
    let sdk = setting.sdk.iter().map(PathBuf::from);
    let program_folders =
        sdk.clone().map(|it| it.join("bin")).chain(setting.search_path.iter().map(PathBuf::from));
    let programs = program_folders.map(|it| it.join(format!("spirv-val{EXE_SUFFIX}")));
    let programs: Vec<_> = programs.filter(|it| os::is_program(it)).collect();

    // A link on PATH may lead into the prefix, or the prefix may be made of links.
    let behind_links = programs.iter().flat_map(|it| [Some(it.clone()), it.canonicalize().ok()]).flatten();
    let prefixes =
        sdk.chain(os::SYSTEM_PREFIXES.iter().map(PathBuf::from)).chain(behind_links.filter_map(prefix_of));
    let carried = env::current_exe().ok().and_then(prefix_of).map(|it| it.join(CARRIED_FOLDER));
    let folders = carried.into_iter().chain(prefixes.flat_map(|prefix| os::library_folders(&prefix)));
    let libraries: Vec<_> = folders.filter_map(|folder| library_in(&folder)).collect();

    let mut seen = HashSet::new();
    let mut distinct = |paths: Vec<PathBuf>, kind: fn(OsString) -> Tool| {
        let paths = paths.into_iter().filter(|it| seen.insert(it.canonicalize().ok()));
        paths.map(|it| kind(it.into())).collect::<Vec<_>>()
    };
    [distinct(libraries, Tool::Library), distinct(programs, Tool::Program)].concat()
}

fn prefix_of(program: PathBuf) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.into())
}

/// Where a folder has both, the optimizer loads the first anyway.
fn library_in(folder: &Path) -> Option<PathBuf> {
    let files = ["SPIRV-Tools", "SPIRV-Tools-shared"]
        .map(|name| folder.join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")));
    files.into_iter().find(|it| it.is_file())
}

/// Each library gets a worker of its own, since two of one name do not go into one process.
fn ask_abilities(tool: &Tool) -> Result<Abilities, String> {
    let abilities = match tool {
        Tool::BuiltIn => Ok(Validator::built_in().abilities),
        Tool::Program(program) => external::abilities(program),
        Tool::Library(path) => {
            let task = Task::new(Default::default(), Step::Describe(Some(path.clone())));
            Sandbox::new(Isolation::Processes).run(task).map(|it| it.abilities)
        }
    };
    abilities.map_err(|failure| failure.to_string())
}

fn place(tool: &Tool) -> String {
    match tool {
        Tool::BuiltIn => "built in".into(),
        Tool::Library(path) | Tool::Program(path) => path.display().to_string(),
    }
}

impl Validator {
    pub fn built_in() -> Self {
        let abilities = Abilities {
            version: Some(Version::BUILT_IN),
            has_optimizer: true,
            takes_descriptor_layouts: false,
        };
        Self { tool: Tool::BuiltIn, abilities }
    }

    /// `None` for the built-in one, which also stands in for a program.
    pub fn library(&self) -> Option<OsString> {
        if let Tool::Library(path) = &self.tool { Some(path.clone()) } else { None }
    }

    /// Those of the options that it has.
    pub fn restrict(&self, options: Options) -> Options {
        if self.abilities.takes_descriptor_layouts { options } else { options.without_descriptor_layouts() }
    }

    /// Without a path, so the same on any machine.
    pub fn release(&self) -> String {
        self.abilities.version.map_or("SPIRV-Tools of an unknown version".into(), |it| it.to_string())
    }

    /// Changes when its file is replaced.
    pub fn fingerprint(&self) -> String {
        let file = if let Tool::Library(path) | Tool::Program(path) = &self.tool {
            fs::metadata(path).ok()
        } else {
            None
        };
        format!("{self:?} {:?}", file.map(|it| (it.len(), it.modified().ok())))
    }
}

impl fmt::Display for Validator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.release(), place(&self.tool))
    }
}
