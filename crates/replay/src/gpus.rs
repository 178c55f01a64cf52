//! The GPUs that can be named: this machine's, and those that Mesa's drivers compile for with no such hardware.

use spvguard_calls::device::targets;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, io};

use memchr::memmem;
use serde_json::json;
use spvguard_os as os;
use tempfile::TempPath;

use crate::Result;

pub const LOCAL: &str = "local";

pub struct Vendor {
    pub name: &'static str,
    /// Mesa's name for its Vulkan driver.
    pub driver: &'static str,
    library: &'static str,
    /// Stands in for the kernel's driver.
    shim: &'static str,
    /// Tells the shim which chip to be.
    variable: &'static str,
    /// Those that are listed, each with its value for that variable. Any other name is passed on as it is.
    pub chips: &'static [(&'static str, &'static str)],
}

#[rustfmt::skip]
pub static VENDORS: [Vendor; 4] = [
    Vendor {
        name: "amd", driver: "RADV", library: "libvulkan_radeon.so", shim: "libamdgpu_noop_drm_shim.so", variable: "AMDGPU_GPU_ID",
        chips: &[
            ("pitcairn", "pitcairn"), ("polaris10", "polaris10"), ("vega10", "vega10"), ("navi10", "navi10"), ("navi21", "navi21"),
            ("vangogh", "vangogh"), ("navi31", "navi31"), ("gfx1100", "gfx1100"), ("gfx1201", "gfx1201"),
        ],
    },
    Vendor {
        name: "nvidia", driver: "NVK", library: "libvulkan_nouveau.so", shim: "libnouveau_noop_drm_shim.so", variable: "NOUVEAU_CHIPSET",
        chips: &[("tu102", "162"), ("ga102", "172"), ("ad102", "192"), ("gb202", "1b2")],
    },
    Vendor {
        name: "adreno", driver: "Turnip", library: "libvulkan_freedreno.so", shim: "libfreedreno_noop_drm_shim.so", variable: "FD_GPU_ID",
        chips: &[("630", "630"), ("660", "660"), ("740", "740"), ("750", "750")],
    },
    Vendor { name: "apple", driver: "Honeykrisp", library: "libvulkan_asahi.so", shim: "libasahi_noop_drm_shim.so", variable: "", chips: &[("m1", "")] },
];

/// From this release on, RADV has no device of its own for a missing GPU.
const FIRST_WITHOUT_NULL_DEVICE: u32 = 26;

/// A pipeline that comes from a cache is not compiled.
const CACHES_OFF: [(&str, &str); 3] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    ("AMD_VK_USE_PIPELINE_CACHE", "false"),
];
/// Each could bring in another driver, or hide ours.
const DRIVER_CHOICES: [&str; 5] = [
    "VK_ADD_DRIVER_FILES",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_LOADER_DRIVERS_DISABLE",
    "MESA_VK_DEVICE_SELECT",
    "RADV_FORCE_FAMILY",
];

/// Where Mesa is looked for.
pub struct Machine {
    folders: Vec<PathBuf>,
    /// Only for another Mesa than the system's.
    root: Option<PathBuf>,
}

/// How to start a driver. Whether it works shows then.
#[derive(Clone, Default)]
pub struct Gpu {
    pub name: String,
    pub(crate) rank: usize,
    /// Another distribution's Mesa needs that one's C library, and so its dynamic linker.
    linker: Option<PathBuf>,
    variables: Vec<(&'static str, OsString)>,
    /// Only for an absent GPU.
    manifest: Option<Arc<TempPath>>,
}

impl Machine {
    /// `mesa` is a prefix, or a folder that packages were unpacked into.
    pub fn new(mesa: Option<&Path>) -> Result<Self> {
        let root = mesa
            .map(|it| it.canonicalize().map_err(|error| format!("{}: {error}", it.display())))
            .transpose()?;
        let prefixes = match &root {
            Some(root) => vec![root.join("usr"), root.clone()],
            None => os::SYSTEM_PREFIXES.iter().map(PathBuf::from).collect(),
        };
        let folders = prefixes.iter().flat_map(|it| os::library_folders(it)).chain(root.clone());
        Ok(Self { folders: folders.collect(), root })
    }

    /// Such as `local`, `local:2`, `steam-deck` or `amd:vangogh`.
    pub fn gpu(&self, name: &str) -> Result<Gpu> {
        let name = name.to_lowercase().replace(char::is_whitespace, "");
        let compiler = match targets::find(&name) {
            Some(target) => target.chip().ok_or("it is only a target, with no compiler that runs here")?,
            None => &name,
        };
        let (kind, chip) = compiler.split_once(':').unwrap_or((compiler, "1"));
        if kind == LOCAL {
            let rank = chip.parse::<usize>().ok().and_then(|it| it.checked_sub(1));
            return Ok(Gpu {
                rank: rank.ok_or("this machine's GPUs are local, local:2 and so on")?,
                name,
                ..Gpu::default()
            });
        }
        let vendor = Vendor::named(kind).ok_or_else(|| {
            let names = Vec::from_iter(VENDORS.iter().map(|it| format!("{}:CHIP", it.name)));
            let compiled = targets::built_in().iter().filter(|it| it.chip().is_some()).map(|it| it.name);
            format!(
                "a GPU's name is all, {LOCAL}, {}, {}",
                Vec::from_iter(compiled).join(", "),
                names.join(", ")
            )
        })?;
        Ok(Gpu { name: name.clone(), ..self.absent(vendor, chip)? })
    }

    /// Fails with what to install.
    pub fn absent(&self, vendor: &Vendor, chip: &str) -> Result<Gpu> {
        let library = self.find(vendor.library, "mesa-vulkan-drivers")?;
        let listed = vendor.chips.iter().find(|it| it.0 == chip).map(|it| it.1);
        let value = listed
            .or(Some(chip).filter(|_| !vendor.variable.is_empty() && !chip.is_empty()))
            .ok_or("there is no such chip")?;
        let folder = library.parent().unwrap_or(&library);
        let linker = self.root.as_ref().and_then(|_| linker_in(folder));
        let inherited = env::var_os("LD_LIBRARY_PATH").filter(|it| linker.is_none() && !it.is_empty());
        let mut search = vec![folder.into()];
        let mut variables = vec![("NODEVICE_SELECT", "1".into())];
        if vendor.driver == "RADV" && mesa_release(&library).is_some_and(|it| it < FIRST_WITHOUT_NULL_DEVICE)
        {
            variables.push(("RADV_FORCE_FAMILY", value.into()));
            variables.extend(linker.as_ref().map(|_| ("LD_PRELOAD", "".into())));
        } else {
            // By its name alone, since that variable cannot hold a path with a space.
            search.extend(self.find(vendor.shim, "mesa-drm-shim")?.parent().map(PathBuf::from));
            variables.push(("LD_PRELOAD", vendor.shim.into()));
            variables.extend((!value.is_empty()).then(|| (vendor.variable, value.into())));
        }
        search.extend(inherited.iter().flat_map(env::split_paths));
        let manifest =
            manifest(&library).map_err(|error| format!("cannot write a temporary file: {error}"))?;
        variables.extend(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|it| (it, manifest.as_os_str().into())));
        variables.push(("LD_LIBRARY_PATH", env::join_paths(search).map_err(|error| error.to_string())?));
        Ok(Gpu {
            name: format!("{}:{chip}", vendor.name),
            rank: 0,
            linker,
            variables,
            manifest: Some(manifest.into()),
        })
    }

    fn find(&self, library: &str, package: &str) -> Result<PathBuf> {
        self.folders.iter().map(|it| it.join(library)).find(|it| it.is_file()).ok_or_else(|| match &self.root {
            _ if cfg!(windows) => "Mesa compiles for absent GPUs only on Linux".into(),
            Some(root) => format!("{} has no {library}, which is in Debian's package {package}", root.display()),
            None => format!("there is no {library}; install the package {package} of Debian 13 or later, or name another Mesa with --mesa"),
        })
    }
}

impl Vendor {
    pub fn named(name: &str) -> Option<&'static Self> {
        VENDORS.iter().find(|it| it.name.eq_ignore_ascii_case(name))
    }
}

impl Gpu {
    /// The name that it has as a target too, where it is one.
    pub fn common_name(&self) -> &str {
        targets::find(&self.name).map_or(&self.name, |it| it.name)
    }

    pub fn is_absent(&self) -> bool {
        self.manifest.is_some()
    }

    /// This very program, in that driver's surroundings.
    pub(crate) fn command(&self) -> io::Result<Command> {
        let mut command = self.linker.as_ref().map_or_else(os::own_command, Command::new);
        if self.linker.is_some() {
            command.arg(env::current_exe()?);
        }
        for name in DRIVER_CHOICES.iter().filter(|_| self.is_absent()) {
            command.env_remove(name);
        }
        // NVK is written in Rust, and a backtrace would push its message out of the last lines.
        command
            .env("RUST_BACKTRACE", "0")
            .env("DISABLE_SPVGUARD", "1")
            .envs(CACHES_OFF)
            .envs(self.variables.iter().cloned());
        Ok(command)
    }
}

fn linker_in(folder: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.filter(|it| it.file_name().to_string_lossy().starts_with("ld-linux")).map(|it| it.path()).min()
}

/// The first number of the version that the driver gives as its own.
fn mesa_release(library: &Path) -> Option<u32> {
    const MARK: &[u8] = b"Mesa ";
    let bytes = fs::read(library).ok()?;
    memmem::find_iter(&bytes, MARK).find_map(|at| {
        let number = bytes.get(at + MARK.len()..)?.first_chunk::<3>()?.strip_suffix(b".")?;
        str::from_utf8(number).ok()?.parse().ok()
    })
}

/// One of our own, since that of an unpacked package names the system's library.
fn manifest(library: &Path) -> io::Result<TempPath> {
    let file = tempfile::Builder::new().prefix("spvguard-").suffix(".json").tempfile()?;
    let driver = json!({ "library_path": library.to_string_lossy(), "api_version": "1.4.0" });
    serde_json::to_writer(&file, &json!({ "file_format_version": "1.0.0", "ICD": driver }))?;
    Ok(file.into_temp_path())
}
