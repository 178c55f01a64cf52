//! A user's variables, folders and shell, and where the loader looks for their layers.

use std::ffi::{CStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::{LayerKind, UserFolder, user_folder};

pub const HOME_VARIABLE: &str = "HOME";
pub const RUNS_FOLDER: UserFolder =
    UserFolder { variable: "XDG_STATE_HOME", below_home: ".local/state", name: "spvguard" };
pub const CACHE_FOLDER: UserFolder =
    UserFolder { variable: "XDG_CACHE_HOME", below_home: ".cache", name: "spvguard" };
/// The prefix and the `share` folder of an installation.
pub const INSTALL_FOLDERS: [UserFolder; 2] =
    [UserFolder { variable: "", below_home: ".local", name: "" }, DATA_FOLDER];
const DATA_FOLDER: UserFolder =
    UserFolder { variable: "XDG_DATA_HOME", below_home: ".local/share", name: "" };

/// Where packages and `make install` put libraries.
pub const SYSTEM_PREFIXES: &[&str] = &["/usr/local", "/usr"];

/// Where a prefix may keep the shared libraries of this architecture.
pub fn library_folders(prefix: &Path) -> Vec<PathBuf> {
    ["lib64", &format!("lib/{}-linux-gnu", env::consts::ARCH), "lib"].map(|it| prefix.join(it)).into()
}

pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os()
}

/// Where Vulkan Configurator leaves a settings file of this name.
pub fn configured_files(name: &str) -> Vec<PathBuf> {
    user_folder(DATA_FOLDER).map(|it| it.join("vulkan/settings.d").join(name)).into_iter().collect()
}

/// A manifest's folder is all that registers it here.
pub fn register_layer(_: LayerKind, _manifest: &Path) -> io::Result<()> {
    Ok(())
}

pub fn unregister_layer(_: LayerKind, _manifest: &Path) -> io::Result<()> {
    Ok(())
}

/// What the user has to run for the loader to find these manifests, which lie in `share/vulkan`.
pub fn commands_to_register(share: &Path, _: &[(LayerKind, PathBuf)]) -> Vec<String> {
    const DEFAULT: &str = "/usr/local/share:/usr/share";
    let listed = env::var_os("XDG_DATA_DIRS").filter(|it| !it.is_empty()).unwrap_or(DEFAULT.into());
    match env::split_paths(&listed).chain(user_folder(DATA_FOLDER)).any(|it| it == share) {
        true => Vec::new(),
        false => vec![format!("export XDG_DATA_DIRS={}:\"${{XDG_DATA_DIRS:-{DEFAULT}}}\"", quoted(share))],
    }
}

/// As one word of a command.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into()
}

/// The distribution, the kernel and the processor.
pub fn describe_system() -> String {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let release = read("/etc/os-release");
    let name = release.lines().find_map(|line| shlex::split(line.strip_prefix("PRETTY_NAME=")?)?.pop());
    let kernel = format!("Linux {}, {}", read("/proc/sys/kernel/osrelease").trim(), std::env::consts::ARCH);
    name.map_or(kernel.clone(), |name| format!("{name}, {kernel}"))
}

/// The login name and the full name, as far as they are known.
pub fn user_names() -> Vec<String> {
    let mut names = Vec::from_iter(["USER", "LOGNAME"].into_iter().flat_map(env::var));
    let mut room = [0; 4096];
    // SAFETY: zeros are a valid `passwd`. Where there is an entry, its texts are null or C strings in `room`.
    unsafe {
        let (mut entry, mut found) = (std::mem::zeroed(), std::ptr::null_mut());
        libc::getpwuid_r(libc::geteuid(), &mut entry, room.as_mut_ptr(), room.len(), &mut found);
        let texts =
            found.as_ref().into_iter().flat_map(|it| [it.pw_name, it.pw_gecos]).filter(|it| !it.is_null());
        // After the full name come a room and telephone numbers.
        names
            .extend(texts.filter_map(|it| Some(CStr::from_ptr(it).to_str().ok()?.split(',').next()?.into())));
    }
    names
}
