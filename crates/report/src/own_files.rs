//! `files.jsonl`: what spvguard wrote in a run folder. Only that is deleted, overwritten or sent, and only while it
//! is as it was written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use spvguard_calls::ShaderHash;

use crate::folder::read_summary;
use crate::layout::{self, CODE, LOG, OWN_FILES, SHADERS, SUMMARY, SUMMARY_TEXT, json_line};
use crate::privacy::is_masked;

/// The first line, which also tells the list from a file of the user's.
const HEAD: &str = "{\"spvguard\":\"files\",\"format\":1}\n";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checksum {
    size: u64,
    crc32: u32,
}

impl Checksum {
    pub fn of(content: &[u8]) -> Self {
        Self::default().and(content)
    }

    /// That of the same file with more at its end.
    pub fn and(self, more: &[u8]) -> Self {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc32);
        hasher.update(more);
        Self { size: self.size + more.len() as u64, crc32: hasher.finalize() }
    }
}

#[derive(Serialize, Deserialize)]
struct Line {
    file: String,
    #[serde(flatten)]
    checksum: Checksum,
}

pub struct OwnFiles {
    folder: PathBuf,
    /// The latest checksum and the one before it. A line is written before its file, and the writer may die in between.
    all: HashMap<String, [Checksum; 2]>,
    /// The game writes the log too, so it has no checksum.
    has_log: bool,
}

impl OwnFiles {
    pub(crate) fn none(folder: &Path) -> Self {
        Self { folder: folder.into(), all: HashMap::new(), has_log: true }
    }

    pub fn is_listed_in(folder: &Path) -> bool {
        let mut head = [0; HEAD.len()];
        let read = fs::File::open(folder.join(OWN_FILES))
            .and_then(|mut it| io::Read::read_exact(&mut it, &mut head));
        read.is_ok() && head == HEAD.as_bytes()
    }

    /// The folder may be another person's, so only a run folder's own names are taken from it.
    pub fn read(folder: &Path) -> Self {
        if !Self::is_listed_in(folder) {
            return Self::of_earlier_release(folder);
        }
        let (mut own, bytes) = (Self::none(folder), fs::read(folder.join(OWN_FILES)).unwrap_or_default());
        let lines = bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Line>);
        lines.filter(|it| layout::is_run_file(&it.file)).for_each(|it| _ = own.add(&it.file, it.checksum));
        own
    }

    /// Such a folder has no list, and neither has an unpacked zip file. Its summary or its log was written last, so
    /// what is newer has been changed.
    fn of_earlier_release(folder: &Path) -> Self {
        /// A copy of the folder gives its files new times, in any order.
        const SLACK: Duration = Duration::from_secs(2);
        let mut own =
            Self { has_log: read_summary(folder).is_ok_and(|it| it.format > 0), ..Self::none(folder) };
        let changed = |name: &str| folder.join(name).metadata().and_then(|it| it.modified()).ok();
        let end = [SUMMARY, SUMMARY_TEXT, LOG].into_iter().filter_map(changed).max().filter(|_| own.has_log);
        for name in layout::files_in(folder).into_iter().filter(|it| layout::is_run_file(it) && it != LOG) {
            let is_old = changed(&name) <= end.map(|it| it + SLACK);
            let Some(content) = is_old.then(|| fs::read(folder.join(&name)).ok()).flatten() else { continue };
            if named_hash(&name).is_none_or(|named| named == ShaderHash::of(&content) || is_masked(&content))
            {
                own.add(&name, Checksum::of(&content));
            }
        }
        own
    }

    /// For a folder whose journal shows that a game's layer made it.
    pub fn claim_log(&mut self) {
        self.has_log = true;
    }

    /// Gives the line for the list.
    pub(crate) fn add(&mut self, name: &str, checksum: Checksum) -> String {
        let before = self.checksum(name).unwrap_or(checksum);
        self.all.insert(name.into(), [checksum, before]);
        json_line(&Line { file: name.into(), checksum })
    }

    pub(crate) fn checksum(&self, name: &str) -> Option<Checksum> {
        Some(self.all.get(name)?[0])
    }

    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.all.keys().map(String::as_str)
    }

    /// The whole list, with one line for each file.
    pub(crate) fn text(&self) -> String {
        let mut lines = Vec::from_iter(
            self.all.iter().map(|it| json_line(&Line { file: it.0.clone(), checksum: it.1[0] })),
        );
        lines.sort();
        HEAD.to_owned() + &lines.concat()
    }

    pub(crate) fn wrote(&self, name: &str, content: &[u8]) -> bool {
        self.all.get(name).is_some_and(|it| it.contains(&Checksum::of(content)))
    }

    /// Whether spvguard wrote that file, and it is still as it was written.
    pub fn has(&self, name: &str) -> bool {
        match name {
            LOG => self.has_log,
            OWN_FILES => Self::is_listed_in(&self.folder),
            _ => {
                let draft_of =
                    name.strip_suffix(".draft").filter(|it| self.all.contains_key(*it) || *it == OWN_FILES);
                draft_of.is_some()
                    || self.all.contains_key(name)
                        && fs::read(self.folder.join(name)).is_ok_and(|it| self.wrote(name, &it))
            }
        }
    }

    /// A shader keeps its hash where a report has masked a name in its code. Code that a user changed is another shader.
    pub fn hash_of_code(&self, name: &str, code: &[u8]) -> ShaderHash {
        named_hash(name).filter(|_| self.wrote(name, code)).unwrap_or_else(|| ShaderHash::of(code))
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        layout::files_in(&self.folder)
            .iter()
            .filter(|it| self.has(it))
            .map(|it| self.folder.join(it))
            .collect()
    }

    /// All else that the folder holds, by its path there.
    pub fn others(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let no_files = entries.filter(|it| {
            !it.file_type().is_ok_and(|kind| {
                kind.is_file() || kind.is_dir() && [SHADERS, CODE].iter().any(|own| it.file_name() == *own)
            })
        });
        let files = layout::files_in(&self.folder).into_iter().filter(|it| !self.has(it));
        files.chain(no_files.map(|it| it.file_name().display().to_string())).collect()
    }

    /// The list goes last, so that what a failure leaves is still known.
    pub fn remove(&self) -> io::Result<()> {
        let mut paths = self.paths();
        paths.sort_by_key(|it| it.ends_with(OWN_FILES));
        paths.iter().try_for_each(fs::remove_file)?;
        [SHADERS, CODE].iter().for_each(|name| _ = fs::remove_dir(self.folder.join(name)));
        Ok(())
    }
}

/// The hash in the name of a file with code.
pub(crate) fn named_hash(name: &str) -> Option<ShaderHash> {
    name.strip_suffix(".spv")?.rsplit('/').next()?.split('.').next()?.parse().ok()
}
