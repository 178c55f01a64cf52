//! How `spvguard run` learns which runs are its program's: each adds its folder to a file.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use spvguard_calls::ShaderHash;
use spvguard_os::{self as os, message};

/// Names that file. A layer of another release reads it too, so it keeps its name.
pub const VARIABLE: &str = "SPVGUARD_ROLL";

/// Gives whether there is a `spvguard run` to hear of it.
pub fn add(run_folder: &Path) -> bool {
    let append = |list| message::send(File::options().append(true).open(list)?, &run_folder.as_os_str());
    std::env::var_os(VARIABLE).is_some_and(|list| os::with_signals_blocked(|| append(list)).is_ok())
}

pub fn read(list: &Path) -> io::Result<Vec<PathBuf>> {
    let mut file = BufReader::new(File::open(list)?);
    Ok(std::iter::from_fn(|| message::receive::<OsString>(&mut file).ok()).map(PathBuf::from).collect())
}

/// The same for all the processes of one `spvguard run`, or else of one command. It tells nothing of the machine.
pub fn launch(run_folder: &Path) -> String {
    let shared = std::env::var_os(VARIABLE).or_else(|| os::process_group().map(OsString::from));
    ShaderHash::of(shared.as_deref().unwrap_or(run_folder.as_os_str()).as_encoded_bytes()).to_string()
}
