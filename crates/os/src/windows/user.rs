//! A user's variables, folders and shell, and the registry keys in which the loader looks for their layers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io};

use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE};

use crate::{LayerKind, UserFolder};

pub const HOME_VARIABLE: &str = "USERPROFILE";
pub const RUNS_FOLDER: UserFolder = local("spvguard");
pub const CACHE_FOLDER: UserFolder = local("spvguard-cache");
/// The prefix and the `share` folder of an installation.
pub const INSTALL_FOLDERS: [UserFolder; 2] = [local(r"Programs\spvguard"), local(r"Programs\spvguard\share")];

const VULKAN_KEY: &str = r"Software\Khronos\Vulkan";
/// Under the name of a file, this value puts it in use.
const ENABLED: u32 = 0;

const fn local(name: &'static str) -> UserFolder {
    UserFolder { variable: "LOCALAPPDATA", below_home: r"AppData\Local", name }
}

/// Windows has no common place for libraries such as SPIRV-Tools.
pub const SYSTEM_PREFIXES: &[&str] = &[];

/// Where a prefix may keep its shared libraries.
pub fn library_folders(prefix: &Path) -> Vec<PathBuf> {
    ["bin", "lib"].map(|it| prefix.join(it)).into()
}

/// Their names have no letter case, and `PATH` is usually spelled `Path`.
pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os().map(|(name, value)| (name.to_ascii_uppercase(), value))
}

/// The settings files that Vulkan Configurator has registered, whatever their names.
pub fn configured_files(_name: &str) -> Vec<PathBuf> {
    [LOCAL_MACHINE, CURRENT_USER]
        .into_iter()
        .flat_map(|hive| listed(hive, &format!(r"{VULKAN_KEY}\Settings")))
        .collect()
}

fn listed(hive: &Key, path: &str) -> Vec<PathBuf> {
    let Ok(key) = hive.open(path) else { return Vec::new() };
    let names = key.values().into_iter().flatten().map(|(name, _)| name);
    names.filter(|name| key.get_u32(name) == Ok(ENABLED)).map(PathBuf::from).collect()
}

fn key_of(kind: LayerKind) -> String {
    format!(r"{VULKAN_KEY}\{kind:?}Layers")
}

fn is_registered(kind: LayerKind, manifest: &Path) -> bool {
    listed(CURRENT_USER, &key_of(kind)).iter().any(|it| it == manifest)
}

pub fn register_layer(kind: LayerKind, manifest: &Path) -> io::Result<()> {
    Ok(CURRENT_USER.create(key_of(kind))?.set_u32(manifest.to_string_lossy(), ENABLED)?)
}

pub fn unregister_layer(kind: LayerKind, manifest: &Path) -> io::Result<()> {
    if is_registered(kind, manifest) {
        CURRENT_USER.create(key_of(kind))?.remove_value(manifest.to_string_lossy())?;
    }
    Ok(())
}

/// What the user has to run for the loader to find these manifests.
pub fn commands_to_register(_share: &Path, manifests: &[(LayerKind, PathBuf)]) -> Vec<String> {
    let missing = manifests.iter().filter(|(kind, manifest)| !is_registered(*kind, manifest));
    missing
        .map(|(kind, it)| {
            format!(r"reg add HKCU\{} /v {} /t REG_DWORD /d {ENABLED}", key_of(*kind), quoted(it))
        })
        .collect()
}

/// As one word of a command for `cmd`, which expands variables even between quotes.
pub fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('%', "\"^%\""))
}

/// The build and the processor. The registry's product name is left out, since Windows 11 calls itself 10 there.
pub fn describe_system() -> String {
    let machine = windows_registry::LOCAL_MACHINE;
    let build = machine
        .open(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion")
        .and_then(|it| it.get_string("CurrentBuildNumber"));
    let wine = if machine.open(r"SOFTWARE\Wine").is_ok() { " under Wine" } else { "" };
    format!("Windows, build {}{wine}, {}", build.unwrap_or("unknown".into()), std::env::consts::ARCH)
}

pub fn user_names() -> Vec<String> {
    std::env::var("USERNAME").into_iter().collect()
}
