//! What an installation consists of, and where each part goes.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use spvguard_checker::internal::CARRIED_FOLDER;
use spvguard_os::{self as os, LayerKind, user_folder};

use crate::{Result, at, files};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer"));
/// Empty but in a packaged build for x86-64.
const LIBRARY_32: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer-32"));
const FOLDER_32: &str = if cfg!(windows) { "x86" } else { "i386-linux-gnu" };
const MANIFEST: &str = include_str!("../../../manifest/VkLayer_spvguard.json");
const SWITCH: &str = include_str!("../../../manifest/VkLayer_spvguard_auto.json");

/// In the order of writing: the loader never sees a manifest before what it names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Program,
    /// The SPIRV-Tools of our package, and its optimizer.
    Validator,
    Optimizer,
    Library,
    Library32,
    Manifest,
    Manifest32,
    /// The implicit meta-layer that `SPVGUARD=1` turns on.
    Switch,
}

impl Part {
    pub fn carried() -> impl Iterator<Item = Self> {
        use Part::*;
        let all = [Program, Validator, Optimizer, Library, Library32, Manifest, Manifest32, Switch];
        all.into_iter().filter(|part| match part {
            Validator | Optimizer => part.source().is_some_and(|it| it.is_file()),
            Library32 | Manifest32 => !LIBRARY_32.is_empty(),
            _ => true,
        })
    }

    /// The file that it is copied from, for a part that is not inside this program.
    pub fn source(self) -> Option<PathBuf> {
        match self {
            Self::Program => env::current_exe().ok(),
            Self::Validator | Self::Optimizer => Some(Layout::of_this_program()?.path(self)),
            _ => None,
        }
    }

    /// For a manifest. An archive's differs from the one in our source only in its library.
    pub fn is_as_packaged(self, content: &[u8]) -> bool {
        let without_library = |text: &[u8]| {
            let mut manifest: Value = serde_json::from_slice(text).ok()?;
            manifest.get_mut("layer")?.as_object_mut()?.retain(|key, _| !key.starts_with("library_"));
            Some(manifest)
        };
        without_library(content)
            == without_library(if self == Self::Switch { SWITCH } else { MANIFEST }.as_bytes())
    }

    /// Of a manifest.
    pub fn layer_kind(self) -> Option<LayerKind> {
        match self {
            Self::Program | Self::Validator | Self::Optimizer | Self::Library | Self::Library32 => None,
            Self::Manifest | Self::Manifest32 => Some(LayerKind::Explicit),
            Self::Switch => Some(LayerKind::Implicit),
        }
    }
}

pub struct Layout {
    pub prefix: PathBuf,
    pub share: PathBuf,
}

impl Layout {
    pub fn below(prefix: &Path) -> Result<Self> {
        let prefix: PathBuf = path::absolute(prefix)?.components().collect();
        Ok(Self { share: prefix.join("share"), prefix })
    }

    /// Where the loader looks without being told.
    pub fn of_user() -> Result<Self> {
        let homeless = "there is no home folder; set HOME, or name a folder with --prefix";
        let [prefix, share] = os::INSTALL_FOLDERS.map(|it| user_folder(it).ok_or(homeless));
        Ok(Self { prefix: prefix?, share: share? })
    }

    pub fn of_this_program() -> Option<Self> {
        Self::below(env::current_exe().ok()?.parent().filter(|it| it.ends_with("bin"))?.parent()?).ok()
    }

    pub fn manifests(&self) -> PathBuf {
        self.share.join("vulkan").join("explicit_layer.d")
    }

    pub fn path(&self, part: Part) -> PathBuf {
        let library = format!("{DLL_PREFIX}VkLayer_spvguard{DLL_SUFFIX}");
        match part {
            Part::Program => self.prefix.join("bin").join(format!("spvguard{EXE_SUFFIX}")),
            Part::Validator => {
                self.prefix.join(CARRIED_FOLDER).join(format!("{DLL_PREFIX}SPIRV-Tools{DLL_SUFFIX}"))
            }
            Part::Optimizer => {
                self.prefix.join(CARRIED_FOLDER).join(format!("{DLL_PREFIX}SPIRV-Tools-opt{DLL_SUFFIX}"))
            }
            Part::Library => self.prefix.join("lib").join(library),
            Part::Library32 => self.prefix.join("lib").join(FOLDER_32).join(library),
            Part::Manifest => self.manifests().join("VkLayer_spvguard.json"),
            Part::Manifest32 => self.manifests().join("VkLayer_spvguard_32.json"),
            Part::Switch => {
                self.share.join("vulkan").join("implicit_layer.d").join("VkLayer_spvguard_auto.json")
            }
        }
    }

    pub fn content(&self, part: Part) -> Result<Vec<u8>> {
        Ok(match part {
            Part::Program | Part::Validator | Part::Optimizer => {
                let source = part.source().ok_or("this program's files are gone")?;
                fs::read(&source).map_err(at(&source))?
            }
            Part::Library => LIBRARY.into(),
            Part::Library32 => LIBRARY_32.into(),
            Part::Manifest => manifest(&self.path(Part::Library), usize::BITS)?,
            Part::Manifest32 => manifest(&self.path(Part::Library32), 32)?,
            Part::Switch => SWITCH.into(),
        })
    }

    /// Replaces the file and leaves the old one to whoever is running it.
    pub fn write(&self, part: Part, content: &[u8]) -> Result<()> {
        files::replace(&self.path(part), part.layer_kind().is_none(), |file| Ok(file.write_all(content)?))
    }

    /// What the user still has to do for the loader to find this layout.
    pub fn hint(&self) -> Option<String> {
        let manifests: Vec<_> =
            Part::carried().filter_map(|it| Some((it.layer_kind()?, self.path(it)))).collect();
        let commands = os::commands_to_register(&self.share, &manifests).join(" && ");
        (!commands.is_empty()).then(|| format!("The loader does not look there until you: {commands}"))
    }

    /// What keeps the loader from this layout although it is registered, each with its remedy.
    pub fn obstacles(&self) -> Vec<String> {
        let switch = self.path(Part::Switch);
        let hidden = [("VK_LAYER_PATH", self.path(Part::Manifest)), ("VK_IMPLICIT_LAYER_PATH", switch)];
        let hidden = hidden.into_iter().filter_map(|(variable, manifest)| {
            let (folder, listed) = (manifest.parent()?, env::var_os(variable)?);
            let is_listed = env::split_paths(&listed).any(|it| it == folder || it == manifest);
            let replacement = variable.replace("VK_", "VK_ADD_");
            (!is_listed).then(|| format!(
                "{variable} hides it, so that SPVGUARD=1 does nothing: add {} to that variable, or use {replacement} in its place.",
                folder.display()
            ))
        });
        let filter = env::var_os("VK_LOADER_LAYERS_DISABLE")
            .map(|_| "VK_LOADER_LAYERS_DISABLE may turn it off.".into());
        // The loader reads the registry in the system's code page, and then takes the path for UTF-8.
        let spelling = (cfg!(windows) && !self.share.as_os_str().is_ascii()).then(|| {
            "its path has letters outside ASCII, as under such a user name, so the loader may not find it: install with \
             --prefix C:\\spvguard, or use `spvguard run`."
                .into()
        });
        hidden.chain(filter).chain(spelling).collect()
    }
}

/// With an absolute path, since Steam's container imports the library without its manifest's folder.
fn manifest(library: &Path, bits: u32) -> Result<Vec<u8>> {
    let mut manifest: Value = serde_json::from_str(MANIFEST)?;
    let path = library.to_str().ok_or_else(|| at(library)("a manifest can only hold a path in UTF-8"))?;
    manifest["layer"]["library_path"] = path.into();
    manifest["layer"]["library_arch"] = bits.to_string().into();
    Ok(format!("{manifest:#}\n").into())
}
