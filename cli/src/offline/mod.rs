//! What `check`, `replay` and `reduce` share: they read their input into a run folder, and check it on the way.

mod destination;
pub mod device;

use std::path::{Path, PathBuf};

use spvguard_calls::text;
use spvguard_calls::{DeviceId, Program};
use spvguard_checker::internal::Engine;
use spvguard_checker::internal::{Assembler, Isolation, Options, select_validator};
use spvguard_report::CHECK_PROGRAM;
use spvguard_report::outcome::Note;
use spvguard_run::collection::Collection;
use spvguard_run::folder::{LOG, new_run};
use spvguard_run::log::{self, LogSettings};
use spvguard_run::offline::OfflineRun;
use spvguard_run::settings::{FILE_NAME, Settings, Tools};
use tempfile::TempDir;

use crate::inputs::{DeviceSource, InputReader, Selection};
use crate::{Result, say};
pub use destination::Destination;

/// The input has been read, and its checking may still go on.
pub struct Inputs {
    pub run: OfflineRun,
    pub notes: Vec<Note>,
    /// Those that had shaders, where a list of them was asked for.
    pub files: Vec<String>,
    /// The device of the input that said nothing of its own.
    pub plain_device: Option<DeviceId>,
    /// Code is read from them for as long as it is needed.
    _unpacked: (Vec<TempDir>, Vec<tempfile::TempPath>),
}

pub struct Reading<'a> {
    pub paths: &'a [PathBuf],
    pub selection: &'a Selection,
    pub tools: &'a Tools,
    pub devices: &'a dyn DeviceSource,
    pub lists_files: bool,
    /// The run gets a `collection`.
    pub collects: bool,
}

impl Reading<'_> {
    pub fn into_folder(self, folder: &Path) -> Result<Inputs> {
        log::direct(&LogSettings::silent(), Some(&folder.join(LOG)))?;
        let program = Program { name: CHECK_PROGRAM.into(), ..new_run(folder).0 };
        let mut run = OfflineRun::start(folder, program, self.tools, tempfile::tempfile_in(folder)?)?;
        run.collection =
            self.collects.then(|| tempfile::tempfile_in(folder).map(Collection::new)).transpose()?;
        let mut reader = InputReader::new(run, self.selection, self.tools, self.devices, folder);
        reader.files = self.lists_files.then(Vec::new);
        reader.read_all(self.paths);
        let InputReader { run, notes, files, plain_device, unpacked, copies, .. } = reader;
        Ok(Inputs {
            run,
            notes,
            files: files.unwrap_or_default(),
            plain_device,
            _unpacked: (unpacked, copies),
        })
    }
}

impl Inputs {
    /// For a reading that `collects`.
    pub fn take_collection(&mut self) -> Collection {
        self.run.settle();
        self.run.collection.take().expect("the reading collects")
    }
}

/// For one call at a time.
pub fn start_engine(tools: &Tools) -> std::io::Result<Engine> {
    let cache_folder = tools.cache_dir.as_ref().map(PathBuf::from);
    let options = Options {
        validator: tools.validator.clone(),
        cache_folder,
        isolation: Isolation::OwnWorkers,
        threads: 1,
    };
    Engine::start(&options, || {})
}

/// The same, with the collection's devices.
pub fn engine(tools: &Tools, collection: &Collection) -> std::io::Result<Engine> {
    let mut engine = start_engine(tools)?;
    collection.devices.iter().for_each(|(id, setup)| _ = engine.add_device(*id, setup.clone()));
    Ok(engine)
}

/// The file holds assembly or GLSL.
pub fn assemble(file: &Path, target_env: &str) -> Result<Vec<u8>> {
    if spvguard_calls::StageKind::is_glsl_file(file) {
        return crate::sources::compile(file, target_env);
    }
    let validator =
        select_validator(&Settings::read_without_working_folder().tools.validator, &Isolation::OwnWorkers)
            .validator;
    let mut assembler = Assembler::new(validator.library(), Isolation::OwnWorkers);
    Ok(assembler
        .assemble(&text::read(file)?, target_env)
        .map_err(|why| format!("it does not assemble: {why}"))?)
}

/// A checkout in CI must not be able to turn its own check off, or to name a program to run.
pub fn settings() -> Settings {
    let settings = Settings::read_without_working_folder();
    settings.complaints.iter().for_each(say);
    let here = Path::new(FILE_NAME).canonicalize().ok();
    if here.is_some() && here != settings.file.as_ref().and_then(|it| it.canonicalize().ok()) {
        say(format!(
            "{FILE_NAME} in the working folder is passed over; VK_LAYER_SETTINGS_PATH names a file to read"
        ));
    }
    settings
}

/// Control characters in the module's strings are spelled out.
pub fn disassembly(words: &[u32], engine: &Engine) -> String {
    let listing = engine.assembler(Isolation::OwnWorkers).disassemble(&spirv::Module::read(words));
    spvguard_report::printable_lines(listing.text())
}
