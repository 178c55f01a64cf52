//! What this machine has. A test that needs more says so, and fails where `SPVGUARD_TEST_ALL` is set.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use spvguard_calls::Device;

use crate::game::Game;
use crate::gpu::Setup;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn skip(why: &str) {
    assert!(env::var_os("SPVGUARD_TEST_ALL").is_none(), "cannot run: {why}");
    // Past the harness's capture, which would hide it.
    _ = writeln!(
        std::io::stderr(),
        "SKIPPED in {}: {why}",
        std::thread::current().name().unwrap_or_default()
    );
}

fn needed<T>(found: Option<T>, what: &str) -> Option<T> {
    found.or_else(|| {
        skip(&format!("there is no {what}"));
        None
    })
}

/// The folder with the libraries and the program, of this profile and up to date.
pub fn built() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        // `cargo test` builds no cdylib. With the examples, dependencies have the features that they have for tests.
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["build", "--quiet", "--workspace", "--lib", "--bins", "--examples"])
            .args((!cfg!(debug_assertions)).then_some("--release"));
        assert!(cargo.current_dir(root()).status().unwrap().success());
        let program = env::current_exe().unwrap();
        program.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().into()
    })
}

/// A prefix with a newer Vulkan stack than the system's.
fn prefixes() -> impl Iterator<Item = PathBuf> {
    env::var_os("SPVGUARD_TEST_STACK").map(PathBuf::from).into_iter().chain(["/usr".into()])
}

pub fn current_stack() -> Option<PathBuf> {
    needed(env::var_os("SPVGUARD_TEST_STACK").map(PathBuf::from), "SPVGUARD_TEST_STACK")
}

/// The prefix of the SPIRV-Tools that the Linux archive carries.
pub fn carried_validator() -> Option<PathBuf> {
    current_stack()?
        .join("carried")
        .canonicalize()
        .ok()
        .or_else(|| needed(None, "carried in SPVGUARD_TEST_STACK"))
}

pub fn in_stack(path: &str) -> Option<PathBuf> {
    needed(prefixes().map(|prefix| prefix.join(path)).find(|it| it.exists()), path)
}

pub fn loader() -> Option<PathBuf> {
    prefixes().map(|prefix| prefix.join("lib/libvulkan.so.1")).find(|it| it.exists())
}

pub fn lavapipe() -> PathBuf {
    let manifests = prefixes().flat_map(|prefix| files_in(&prefix.join("share/vulkan/icd.d")));
    let is_wanted =
        |path: &PathBuf| path.to_str().is_some_and(|it| it.contains("lvp_icd") && !it.contains("i686"));
    manifests.into_iter().find(is_wanted).expect("lavapipe is not installed: run scripts/test.sh")
}

pub fn program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders = prefixes().take(1).map(|it| it.join("bin")).chain(env::split_paths(&path));
    needed(folders.find_map(|folder| Some(folder.join(name)).filter(|it| it.is_file())), name)
}

/// A `spirv-val` of that year or a later one.
pub fn spirv_val_since(year: u32) -> Option<PathBuf> {
    let path = program("spirv-val")?;
    let version = String::from_utf8(Command::new(&path).arg("--version").output().unwrap().stdout).unwrap();
    let own_year: u32 = version
        .strip_prefix("SPIRV-Tools ")
        .and_then(|it| it.trim_start_matches('v').get(..4)?.parse().ok())
        .unwrap_or(0);
    needed(Some(path).filter(|_| own_year >= year), &format!("spirv-val of {year} or later"))
}

/// Test material that is not the project's to ship.
pub fn material(name: &str) -> Option<PathBuf> {
    let folder = env::var_os("SPVGUARD_TEST_MATERIAL").map(|it| Path::new(&it).join(name));
    needed(folder.filter(|it| it.exists()), &format!("{name} in SPVGUARD_TEST_MATERIAL"))
}

/// An archive of `scripts/package.sh`, by the end of its name.
pub fn package(ending: &str) -> Option<PathBuf> {
    let files = env::var_os("SPVGUARD_TEST_DIST").map(|it| files_in(it.as_ref())).unwrap_or_default();
    needed(
        files.into_iter().find(|it| it.to_string_lossy().ends_with(ending)),
        &format!("*{ending} in SPVGUARD_TEST_DIST"),
    )
}

/// A file of `scripts/clients.sh`.
pub fn client(name: &str) -> Option<PathBuf> {
    needed(env::var_os("SPVGUARD_TEST_CLIENTS").map(|it| Path::new(&it).join(name)), "SPVGUARD_TEST_CLIENTS")
}

/// Sorted, and with those of the folders below.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

pub fn offered_by_lavapipe() -> &'static Device {
    static OFFERED: OnceLock<Device> = OnceLock::new();
    OFFERED.get_or_init(|| {
        let run = Game::new()
            .without_layer()
            .play(|| fs::write("offered.json", Setup::offered().to_profile()).unwrap());
        Device::from_profile(&fs::read_to_string(run.home().join("offered.json")).unwrap()).unwrap()
    })
}

/// The set-up, if lavapipe offers it.
pub fn on_lavapipe(words: &str) -> Option<Setup> {
    needed(
        Some(Setup::new(words)).filter(|setup| setup.is_within(offered_by_lavapipe())),
        &format!("lavapipe with {words}"),
    )
}
