//! All that depends on the operating system: files, processes, threads, streams and a user's folders.
//!
//! The folders `linux` and `windows` offer the same names, and this crate exports one of them.

mod helper;
mod limited;
pub mod message;
pub mod sync;
#[cfg_attr(unix, path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread::{Builder, JoinHandle};
use std::{env, io};

pub use helper::{Helper, last_text_of};
pub use limited::{Ending, run_within};
pub use system::*;

/// Begins each line of `report_own_crash`.
pub const FRAME_MARK: &str = "spvguard frame ";

/// A place in a user's folders.
#[derive(Clone, Copy)]
pub struct UserFolder {
    /// Names the folder that it lies in.
    pub variable: &'static str,
    /// That folder, where the variable is not set.
    pub below_home: &'static str,
    pub name: &'static str,
}

impl UserFolder {
    /// `variable` gives the value of an environment variable.
    pub fn find(self, variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
        let named = variable(self.variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let parent = named.or_else(|| Some(Path::new(&variable(HOME_VARIABLE)?).join(self.below_home)))?;
        Some(parent.join(self.name).components().collect())
    }
}

/// By this process's environment, in which an empty variable counts as unset.
pub fn user_folder(which: UserFolder) -> Option<PathBuf> {
    which.find(|name| env::var_os(name).filter(|it| !it.as_encoded_bytes().trim_ascii().is_empty()))
}

/// The folders of a `PATH`, but for those that depend on the working folder.
pub fn search_path(path: Option<&OsString>) -> Vec<PathBuf> {
    path.into_iter().flat_map(env::split_paths).filter(|it| it.is_absolute()).collect()
}

/// The `spvguard` program that belongs to the library which this code is in, or else one on the search path.
pub fn find_spvguard(search_path: &[PathBuf]) -> Option<PathBuf> {
    let library = library_path().unwrap_or_default();
    let beside = library.parent().map(Path::to_owned);
    // The library may be in `lib`, or in a folder for its architecture below that.
    let in_prefix = library.ancestors().skip(2).take(2).map(|prefix| prefix.join("bin"));
    let folders = beside.into_iter().chain(in_prefix).chain(search_path.iter().cloned());
    let programs = folders.map(|it| it.join("spvguard").with_extension(env::consts::EXE_EXTENSION));
    programs.filter(|it| it.is_absolute()).find(|it| is_program(it))
}

/// Why a folder cannot be written, in a user's terms.
pub fn describe_write_error(error: &io::Error, folder: &Path) -> String {
    let obstacle = folder.ancestors().find(|it| it.exists()).filter(|it| !it.is_dir());
    match (error.kind(), obstacle) {
        (_, Some(file)) => format!("{} is a file", file.display()),
        (io::ErrorKind::NotFound, _) => "it was removed, or could not be made".into(),
        _ => error.to_string(),
    }
}

/// Which of the loader's two lists a layer is in.
#[derive(Clone, Copy, Debug)]
pub enum LayerKind {
    Explicit,
    Implicit,
}

pub fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    start_thread(Builder::new().name(name.into()), work)
}

/// SPIRV-Tools recurses once for each level of nesting. Only the pages in use take memory.
pub fn spawn_deep_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    const STACK_SIZE: usize = if usize::BITS < 64 { 32 << 20 } else { 256 << 20 };
    start_thread(Builder::new().name(name.into()).stack_size(STACK_SIZE), work)
}
