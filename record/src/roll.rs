//! How `spvguard run` learns which runs are its program's: each adds its folder to a file.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use crate::{os, protocol};

/// Names that file.
pub const VARIABLE: &str = "SPVGUARD_ROLL";

/// Gives whether there is a `spvguard run` to hear of it.
pub fn sign(run_folder: &Path) -> bool {
    let sign = |roll| protocol::send(File::options().append(true).open(roll)?, &run_folder.as_os_str());
    std::env::var_os(VARIABLE).is_some_and(|roll| os::shielded(|| sign(roll)).is_ok())
}

pub fn read(roll: &Path) -> io::Result<Vec<PathBuf>> {
    let mut file = BufReader::new(File::open(roll)?);
    Ok(std::iter::from_fn(|| protocol::receive::<OsString>(&mut file).ok()).map(PathBuf::from).collect())
}
