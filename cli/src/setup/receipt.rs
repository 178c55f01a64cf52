//! What `install` laid down, so that `uninstall` removes that and no more.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use spvguard_os as os;

use super::layout::{Layout, Part};
use crate::{Result, at, files};

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    format: u32,
    parts: BTreeSet<Part>,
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

    /// Before the file is written.
    pub fn add(&mut self, part: Part, file: &Path) {
        self.parts.insert(part);
        self.add_folders_of(file);
    }

    fn add_folders_of(&mut self, file: &Path) {
        self.folders.extend(file.ancestors().skip(1).take_while(|it| !it.exists()).map(PathBuf::from));
    }

    pub fn write(mut self, layout: &Layout) -> Result<()> {
        self.add_folders_of(&path(layout));
        files::replace(&path(layout), false, |file| {
            Ok(serde_json::to_writer_pretty(file, &Self { format: FORMAT, ..self })?)
        })
    }

    /// Gives the files that it removed.
    pub fn undo(self, layout: &Layout) -> Result<Vec<PathBuf>> {
        for (kind, manifest) in self.parts.iter().filter_map(|it| Some((it.layer_kind()?, layout.path(*it))))
        {
            os::unregister_layer(kind, &manifest).map_err(at(&manifest))?;
        }
        let mut removed = Vec::new();
        for file in self.parts.iter().rev().map(|part| layout.path(*part)).chain([path(layout)]) {
            match os::remove_program(&file) {
                Ok(()) => removed.push(file),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(at(&file)(error).into()),
            }
        }
        // One that has something else in it by now stays.
        self.folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
        Ok(removed)
    }
}
