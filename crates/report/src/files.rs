//! Writes to a run folder that may be full, read-only or gone. The first failure is the one message.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use spvguard_calls::text::Printable;
use spvguard_os::{self as os, describe_write_error};
use tracing::warn;

pub struct Files {
    pub folder: PathBuf,
    pub has_failed: bool,
    /// The game may need what room comes free, so only the summary is written from then on.
    is_full: bool,
    has_warned: bool,
}

impl Files {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), has_failed: false, is_full: false, has_warned: false }
    }

    /// Readers see the old content or the new, never a part.
    pub fn replace(&mut self, name: &str, content: impl AsRef<[u8]>) -> bool {
        !self.is_full && self.replace_anyway(name, content)
    }

    /// Cheaper than `replace`, for a file that nothing names yet.
    pub fn create(&mut self, name: &str, content: impl AsRef<[u8]>) -> bool {
        let path = self.folder.join(name);
        !self.is_full && self.succeeded(fs::write(&path, content).inspect_err(|_| _ = fs::remove_file(&path)))
    }

    pub fn replace_anyway(&mut self, name: &str, content: impl AsRef<[u8]>) -> bool {
        let (draft, path) = (self.folder.join(format!("{name}.draft")), self.folder.join(name));
        let written = fs::write(&draft, content).and_then(|()| os::replace_file(&draft, path));
        self.succeeded(written.inspect_err(|_| _ = fs::remove_file(&draft)))
    }

    /// Takes no new room. It overwrites `reserve` or else the file itself, with the first text that fits and then spaces.
    pub fn overwrite(&self, name: &str, reserve: &Path, texts: impl Iterator<Item = String> + Clone) {
        let path = self.folder.join(name);
        let write_into = |target: &Path| {
            let mut file = File::options().write(true).open(target).ok()?;
            let room = file.metadata().ok()?.len() as usize;
            let mut bytes = texts.clone().find(|it| it.len() <= room)?.into_bytes();
            bytes.resize(room, b' ');
            file.write_all(&bytes).ok()
        };
        write_into(reserve)
            .and_then(|()| os::replace_file(reserve, &path).ok())
            .or_else(|| write_into(&path));
    }

    /// Adds all of the text or none of it.
    pub fn append(&mut self, name: &str, text: &str) {
        let append = || {
            let path = self.folder.join(name);
            let mut file = File::options().create(true).append(true).open(&path)?;
            let length = file.metadata()?.len();
            file.write_all(text.as_bytes()).inspect_err(|_| _ = cut(&path, length))
        };
        if !self.is_full {
            self.succeeded(append());
        }
    }

    /// The whole lines of a file, which is made where it is missing. A last line that a dying writer tore is cut off.
    pub fn resume_lines(&mut self, name: &str) -> Vec<String> {
        self.append(name, "");
        let path = self.folder.join(name);
        let mut bytes = fs::read(&path).unwrap_or_default();
        let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        if whole < bytes.len() {
            bytes.truncate(whole);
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
