//! Finds the copies of SPIRV-Tools on this machine, and chooses the one that gives the verdicts.

use std::collections::HashSet;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use spvguard_check::validator::{Options, Tool, ValidatorSetting, Version};
use spvguard_os as os;

use crate::worker::{Isolation, Step, ValidatorInfo, Worker, spirv_val};

/// Below a prefix: where our package and an installation keep their SPIRV-Tools.
pub const CARRIED_FOLDER: &str = "lib/spvguard";

#[derive(Clone, Debug)]
pub struct Validator {
    pub tool: Tool,
    pub info: ValidatorInfo,
}

pub struct Selection {
    pub validator: Validator,
    /// A sentence for each copy that could not be used.
    pub passed_over: Vec<String>,
}

pub fn select_validator(setting: &ValidatorSetting, isolation: &Isolation) -> Selection {
    let is_library = |tool: &Tool| matches!(tool, Tool::Library(_));
    let mut passed_over = Vec::new();
    match &setting.named {
        // No library is loaded into a game.
        Some(tool) if !is_library(tool) || *isolation != Isolation::InGame => {
            // One that does not work leaves every shader unchecked, with the reason.
            let info = if *tool == Tool::BuiltIn {
                Validator::built_in().info
            } else {
                describe(tool, isolation).unwrap_or_default()
            };
            return Selection { validator: Validator { tool: tool.clone(), info }, passed_over };
        }
        Some(tool) => passed_over
            .push(format!("{} is not used: only the spvguard program loads a library", place(tool))),
        None => {}
    }
    let mut newest = Validator::built_in();
    // To learn a library's version is to load it.
    for tool in
        candidates(setting, isolation).into_iter().filter(|it| isolation.has_workers() || !is_library(it))
    {
        match describe(&tool, isolation) {
            Ok(info) if info.version > newest.info.version => newest = Validator { tool, info },
            Ok(_) => {}
            Err(why) => passed_over.push(format!("{} is not used: {why}", place(&tool))),
        }
    }
    Selection { validator: newest, passed_over }
}

/// Of equal releases the first wins, so libraries come before programs, which take a process for each module.
fn candidates(setting: &ValidatorSetting, isolation: &Isolation) -> Vec<Tool> {
    let sdk = setting.sdk.iter().map(PathBuf::from);
    let program_folders =
        sdk.clone().map(|it| it.join("bin")).chain(setting.search_path.iter().map(PathBuf::from));
    let programs = program_folders.map(|it| it.join(format!("spirv-val{EXE_SUFFIX}")));
    let programs: Vec<_> = programs.filter(|it| os::is_program(it)).collect();

    // A link on PATH may lead into the prefix, or the prefix may be made of links.
    let behind_links = programs.iter().flat_map(|it| [Some(it.clone()), it.canonicalize().ok()]).flatten();
    let prefixes =
        sdk.chain(os::SYSTEM_PREFIXES.iter().map(PathBuf::from)).chain(behind_links.filter_map(prefix_of));
    let spvguard =
        if let Isolation::Workers(program) = isolation { program.canonicalize() } else { env::current_exe() };
    let carried = spvguard.ok().and_then(prefix_of).map(|it| it.join(CARRIED_FOLDER));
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

/// Finds SPIRV-Tools in a folder. The first name wins, since the optimizer would load that library anyway.
fn library_in(folder: &Path) -> Option<PathBuf> {
    let files = ["SPIRV-Tools", "SPIRV-Tools-shared"]
        .map(|name| folder.join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")));
    files.into_iter().find(|it| it.is_file())
}

/// Each library gets a worker of its own, since two of one name do not go into one process.
pub fn describe(tool: &Tool, isolation: &Isolation) -> Result<ValidatorInfo, String> {
    let info = match tool {
        Tool::Program(program) => spirv_val::describe(program),
        Tool::BuiltIn | Tool::Library(_) => {
            // A worker that ends at once must not raise SIGPIPE in the caller.
            os::with_signals_blocked(|| {
                Worker::new(isolation.clone()).run(Step::Describe(tool.library()), &[])
            })
        }
    };
    info.map_err(|failure| failure.to_string())
}

fn place(tool: &Tool) -> String {
    match tool {
        Tool::BuiltIn => "built in".into(),
        Tool::Library(path) | Tool::Program(path) => path.display().to_string(),
    }
}

impl Validator {
    pub fn built_in() -> Self {
        let info = ValidatorInfo {
            version: Some(Version::BUILT_IN),
            has_optimizer: true,
            takes_descriptor_layouts: false,
        };
        Self { tool: Tool::BuiltIn, info }
    }

    /// `None` for the built-in one, which also stands in for a program.
    pub fn library(&self) -> Option<OsString> {
        self.tool.library()
    }

    /// Leaves out the options that this release of SPIRV-Tools lacks.
    pub fn restrict(&self, options: Options) -> Options {
        if self.info.takes_descriptor_layouts { options } else { options.without_descriptor_layouts() }
    }

    /// The release's name has no path in it, so it is the same on any machine.
    pub fn release(&self) -> String {
        self.info.version.map_or("SPIRV-Tools of an unknown version".into(), |it| it.to_string())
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
