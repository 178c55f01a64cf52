//! Brings a journal to the disk, so that a hard reset loses only its last moment.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use memmap2::MmapOptions;
use spvguard_os as os;

use crate::JournalPaths;
use crate::frame::Frames;
use crate::paths::segment_number;
use crate::segment::SEGMENT_SIZE;

pub struct JournalSync {
    folder: PathBuf,
    /// The newest segment that was seen, with its frames as far as they are on the disk.
    newest: Option<(u64, Frames)>,
}

impl JournalSync {
    /// The overflow folder is memory, so only the run folder counts.
    pub fn new(paths: JournalPaths) -> Self {
        Self { folder: paths.main, newest: None }
    }

    pub fn sync(&mut self) -> io::Result<()> {
        let known = self.newest.as_ref().map(|it| it.0);
        let entries = fs::read_dir(&self.folder)?.flatten();
        let segments = entries.filter_map(|it| Some((segment_number(&it.file_name())?, it.path())));
        let mut segments = Vec::from_iter(segments.filter(|it| Some(it.0) >= known));
        segments.sort();
        for (number, path) in &segments {
            // One that has gone meanwhile was released by a checkpoint.
            _ = self.sync_segment(*number, path);
        }
        if segments.last().map(|it| it.0) > known {
            self.folder.ancestors().take(3).try_for_each(os::sync_folder)?;
        }
        Ok(())
    }

    fn sync_segment(&mut self, number: u64, path: &Path) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(path)?;
        let (_, frames) = match self.newest.take().filter(|it| it.0 == number) {
            Some(same) => self.newest.insert(same),
            None => self.newest.insert((number, Frames::new(file.try_clone()?))),
        };
        let before = frames.offset;
        while frames.next().is_ok() {}
        match file.metadata()?.len() {
            _ if frames.offset == before => Ok(()),
            // The kernel takes a page back from the game to write it out, so the pages ahead of the game are spared.
            SEGMENT_SIZE => MmapOptions::new().map_raw(&file)?.flush_range(0, frames.offset as usize),
            _ => file.sync_data(),
        }
    }
}
