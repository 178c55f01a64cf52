//! What `install` laid down, so that `uninstall` removes that and no more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use spvguard_calls::ShaderHash;
use spvguard_os as os;

use super::layout::{Layout, Part};
use crate::{Result, at, files};

const FORMAT: u32 = 2;

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    format: u32,
    parts: BTreeSet<Part>,
    /// The hash of each part as it was written. Format 1 has none, and its parts count as unchanged.
    #[serde(default)]
    hashes: BTreeMap<Part, ShaderHash>,
    /// Those that did not exist before.
    folders: BTreeSet<PathBuf>,
}

fn path(layout: &Layout) -> PathBuf {
    layout.share.join("spvguard").join("installed.json")
}

impl Receipt {
    pub fn exists(layout: &Layout) -> bool {
        path(layout).is_file()
    }

    pub fn read(layout: &Layout) -> Result<Option<Self>> {
        let path = path(layout);
        let Some(bytes) = Self::exists(layout).then(|| fs::read(&path)) else { return Ok(None) };
        let receipt: Self = serde_json::from_slice(&bytes.map_err(at(&path))?).map_err(at(&path))?;
        if receipt.format > FORMAT {
            Err(at(&path)("a newer spvguard wrote it").into())
        } else {
            Ok(Some(receipt))
        }
    }

    /// Whether `install` wrote that file, and it is as it was written.
    pub fn has(&self, part: Part, file: &Path) -> bool {
        let is_unchanged = |hash: &ShaderHash| fs::read(file).is_ok_and(|it| ShaderHash::of(&it) == *hash);
        self.parts.contains(&part) && self.hashes.get(&part).is_none_or(is_unchanged)
    }

    pub fn add(&mut self, part: Part, content: &[u8]) {
        self.hashes.insert(part, ShaderHash::of(content));
        self.parts.insert(part);
    }

    /// Before the file is written.
    pub fn add_folders_of(&mut self, file: &Path) {
        self.folders.extend(file.ancestors().skip(1).take_while(|it| !it.exists()).map(PathBuf::from));
    }

    pub fn write(mut self, layout: &Layout) -> Result<()> {
        self.add_folders_of(&path(layout));
        files::replace(&path(layout), false, |file| {
            Ok(serde_json::to_writer_pretty(file, &Self { format: FORMAT, ..self })?)
        })
    }

    /// Gives a line for each file.
    pub fn undo(self, layout: &Layout) -> Result<Vec<String>> {
        for (kind, manifest) in self.parts.iter().filter_map(|it| Some((it.layer_kind()?, layout.path(*it))))
        {
            os::unregister_layer(kind, &manifest).map_err(at(&manifest))?;
        }
        let files = self.parts.iter().rev().map(|part| (*part, layout.path(*part)));
        let (own, changed): (Vec<_>, Vec<_>) =
            files.partition(|(part, file)| !file.exists() || self.has(*part, file));
        let mut lines = Vec::from_iter(
            changed.iter().map(|it| format!("kept {}, which was changed since", it.1.display())),
        );
        for file in own.into_iter().map(|it| it.1).chain([path(layout)]) {
            match os::remove_program(&file) {
                Ok(()) => lines.push(format!("removed {}", file.display())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(at(&file)(error).into()),
            }
        }
        // One that has something else in it by now stays.
        self.folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
        Ok(lines)
    }
}
