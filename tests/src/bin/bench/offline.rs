//! `spvguard check` against `spirv-val`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;

use spvguard_calls::Device;
use spvguard_calls::device::ApiVersion;
use spvguard_check::validator::Options;
use spvguard_tests::machine;

use crate::{ROUNDS, median, milliseconds};

/// `spvguard check` beside a `spirv-val` for each file, both on every core and with the same options.
pub fn compare(folder: &Path, files: &[PathBuf]) {
    let validator = machine::program("spirv-val").expect("spirv-val is not installed");
    let quietly =
        |command: &mut Command| command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().code();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let options = Options::for_device(&Device { api_version: ApiVersion::new(1, 3), ..Device::boundless() })
        .arguments();
    let theirs = || {
        let queue = Mutex::new(files.iter());
        let lane = || {
            for file in std::iter::from_fn(|| queue.lock().unwrap().next()) {
                quietly(Command::new(&validator).args(&options).arg(file));
            }
        };
        thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(lane)));
    };
    let mut ours = Command::new(machine::built().join("spvguard"));
    ours.env("SPVGUARD_CACHE_DIR", "off").arg("check").arg(folder);
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| [milliseconds(theirs), milliseconds(|| assert!(matches!(quietly(&mut ours), Some(0 | 1))))])
        .collect();
    let [theirs, ours] = [0, 1].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
    println!(
        "On {cores} cores, spirv-val for each file takes {theirs:.0} ms and spvguard check {ours:.0} ms: {:.1} times as fast.\n",
        theirs / ours
    );
}
