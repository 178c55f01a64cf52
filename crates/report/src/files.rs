//! Writes to a run folder that may be full, read-only or gone. The first failure is the one message.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use spvguard_calls::ShaderHash;
use spvguard_calls::text::Printable;
use spvguard_os::{self as os, describe_write_error};
use tracing::warn;

use crate::layout::{self, LOG, OWN_FILES};
use crate::own_files::{Checksum, OwnFiles, named_hash};

pub struct Files {
    pub folder: PathBuf,
    pub has_failed: bool,
    /// The game may need what room comes free, so only the summary is written from then on.
    is_full: bool,
    has_warned: bool,
    own: OwnFiles,
    /// Those that the user made or changed under one of our names. They stay as they are.
    kept: HashSet<String>,
    /// The list of our files, open for appending, and its number of lines.
    list: Option<(File, usize)>,
    /// Written since `take_unsynced`.
    unsynced: HashSet<String>,
}

impl Files {
    /// What the folder already holds is the user's.
    pub fn new(folder: &Path) -> Self {
        let (has_failed, is_full, has_warned, list, unsynced) = Default::default();
        let (own, kept) = (OwnFiles::none(folder), layout::files_in(folder).into_iter().collect());
        Self { folder: folder.into(), has_failed, is_full, has_warned, own, kept, list, unsynced }
    }

    /// Goes on from what an earlier checker wrote, which a hard reset may have left in parts.
    pub fn resume(folder: &Path) -> Self {
        let (mut files, earlier) = (Self::new(folder), OwnFiles::read(folder));
        for name in files.kept.clone().iter().filter(|it| layout::is_run_file(it) && *it != LOG) {
            let Ok(content) = fs::read(folder.join(name)) else { continue };
            let is_whole = match named_hash(name) {
                Some(hash) => hash == ShaderHash::of(&content),
                None => !name.contains('/') || !content.is_empty() && earlier.wrote(name, &content),
            };
            // A disk takes a file block by block, and shows zeros for a block that it never got.
            let is_torn = !is_whole && (content.len().is_multiple_of(512) || content.ends_with(&[0; 4]));
            if is_torn {
                _ = fs::remove_file(folder.join(name));
            } else if is_whole || earlier.checksum(name).is_none() {
                files.own.add(name, Checksum::of(&content));
            } else {
                continue;
            }
            files.kept.remove(name);
        }
        files
    }

    pub fn own_names(&self) -> impl Iterator<Item = &str> {
        self.own.names()
    }

    pub fn take_unsynced(&mut self) -> Vec<PathBuf> {
        let list = (!self.unsynced.is_empty()).then(|| OWN_FILES.into());
        self.unsynced.drain().chain(list).map(|it| self.folder.join(it)).collect()
    }

    /// Before the file is written. A failure here shows with that file.
    fn list(&mut self, name: &str, checksum: Checksum) {
        const MOST_OUTDATED_LINES: usize = 1000;
        if self.list.as_ref().is_none_or(|it| it.1 > 2 * self.own.names().len() + MOST_OUTDATED_LINES) {
            let (path, lines) = (self.folder.join(OWN_FILES), self.own.names().len());
            self.list = None;
            self.list = write_whole(&path, self.own.text().as_bytes())
                .and_then(|()| File::options().append(true).open(path))
                .ok()
                .map(|file| (file, lines));
        }
        let line = self.own.add(name, checksum);
        self.list.take_if(|(file, lines)| {
            *lines += 1;
            file.write_all(line.as_bytes()).is_err()
        });
        self.unsynced.insert(name.into());
    }

    /// Removes all that was written. A journal that is still open may stay until the game has ended.
    pub fn discard(&mut self) {
        self.list = None;
        _ = self.own.remove();
        _ = fs::remove_dir(&self.folder);
    }

    /// Readers see the old content or the new, never a part.
    pub fn replace(&mut self, name: &str, content: impl AsRef<[u8]>) -> bool {
        !self.is_full && self.replace_anyway(name, content)
    }

    /// Cheaper than `replace`, for a file that nothing names yet.
    pub fn create(&mut self, name: &str, content: impl AsRef<[u8]>) -> bool {
        let write =
            |path: &Path, bytes: &[u8]| fs::write(path, bytes).inspect_err(|_| _ = fs::remove_file(path));
        !self.is_full && self.write(name, content.as_ref(), write)
    }

    pub fn replace_anyway(&mut self, name: &str, content: impl AsRef<[u8]>) -> bool {
        self.write(name, content.as_ref(), write_whole)
    }

    fn write(&mut self, name: &str, content: &[u8], write: fn(&Path, &[u8]) -> io::Result<()>) -> bool {
        self.kept.contains(name) || {
            self.list(name, Checksum::of(content));
            self.succeeded(write(&self.folder.join(name), content))
        }
    }

    /// Takes no new room. It overwrites `reserve` or else the file itself, with the first text that fits and then spaces.
    pub fn overwrite(
        &mut self,
        name: &str,
        reserve: Option<&Path>,
        texts: impl Iterator<Item = String> + Clone,
    ) {
        let path = self.folder.join(name);
        let write_into = |target: &Path| {
            let mut file = File::options().write(true).open(target).ok()?;
            let room = file.metadata().ok()?.len() as usize;
            let mut bytes = texts.clone().find(|it| it.len() <= room)?.into_bytes();
            bytes.resize(room, b' ');
            file.write_all(&bytes).ok().map(|()| Checksum::of(&bytes))
        };
        let in_reserve =
            reserve.and_then(|it| write_into(it).filter(|_| os::replace_file(it, &path).is_ok()));
        if let Some(checksum) = in_reserve.or_else(|| write_into(&path)) {
            self.list(name, checksum);
        }
    }

    /// Adds all of the text or none of it.
    pub fn append(&mut self, name: &str, text: &str) {
        if self.is_full || self.kept.contains(name) {
            return;
        }
        self.list(name, self.own.checksum(name).unwrap_or_default().and(text.as_bytes()));
        let append = || {
            let path = self.folder.join(name);
            let mut file = File::options().create(true).append(true).open(&path)?;
            let length = file.metadata()?.len();
            file.write_all(text.as_bytes()).inspect_err(|_| _ = cut(&path, length))
        };
        self.succeeded(append());
    }

    /// The whole lines of a file, which is made where it is missing. It is cut where a dying writer or a reset tore it.
    pub fn resume_lines(&mut self, name: &str) -> Vec<String> {
        self.append(name, "");
        let path = self.folder.join(name);
        let mut bytes = fs::read(&path).unwrap_or_default();
        let written = &bytes[..memchr::memchr(0, &bytes).unwrap_or(bytes.len())];
        let whole = memchr::memrchr(b'\n', written).map_or(0, |last| last + 1);
        if whole < bytes.len() {
            bytes.truncate(whole);
            self.list(name, Checksum::of(&bytes));
            self.succeeded(cut(&path, whole as u64));
        }
        String::from_utf8_lossy(&bytes).lines().map(String::from).collect()
    }

    pub fn fail(&mut self, why: &str) {
        self.has_failed = true;
        self.warn(why);
    }

    pub fn warn(&mut self, why: &str) {
        if !std::mem::replace(&mut self.has_warned, true) {
            warn!(
                "{}",
                Printable(format!(
                    "cannot write to {}: {why}; findings still go to the log",
                    self.folder.display()
                ))
            );
        }
    }

    fn succeeded(&mut self, outcome: io::Result<()>) -> bool {
        let Err(error) = outcome else { return true };
        self.is_full |= matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
        self.fail(&describe_write_error(&error, &self.folder));
        false
    }
}

fn cut(path: &Path, length: u64) -> io::Result<()> {
    File::options().write(true).open(path)?.set_len(length)
}

fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = path.as_os_str().to_owned();
    draft.push(".draft");
    fs::write(&draft, content)
        .and_then(|()| os::replace_file(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}
