//! One file of a journal, and the thread that keeps mapped ones ready.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use memmap2::MmapMut;
use spvguard_os as os;

use super::frame::Frame;

pub const SEGMENT_SIZE: u64 = 4 << 20;
/// Mapped pages count as the game's memory. A burst beyond these is written with system calls.
const MOST_MAPPED: usize = 3;
const PAGE_SIZE: usize = 4096;

pub struct Segment {
    file: File,
    map: Option<MmapMut>,
    used: u64,
}

impl Segment {
    /// One that is written with system calls.
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut segment = Self { file: create_new(path)?, map: None, used: 0 };
        segment.append([Frame::start()])?;
        Ok(segment)
    }

    fn create_mapped(path: &Path) -> io::Result<Self> {
        let file = create_new(path)?;
        let mut map = os::map_reserved(&file, SEGMENT_SIZE as usize)?;
        // Takes the page faults here, not on the game's thread.
        for page in map.chunks_mut(PAGE_SIZE) {
            std::hint::black_box(page)[0] = 0;
        }
        let mut segment = Self { file, map: Some(map), used: 0 };
        segment.append([Frame::start()])?;
        Ok(segment)
    }

    pub fn is_mapped(&self) -> bool {
        self.map.is_some()
    }

    pub fn is_deleted(&self) -> bool {
        os::is_deleted(&self.file)
    }

    pub fn copy_to(&self, path: &Path) -> io::Result<()> {
        let mut bytes = vec![0; self.used as usize];
        match &self.map {
            Some(map) => bytes.copy_from_slice(&map[..self.used as usize]),
            None => os::read_at(&self.file, 0, &mut bytes)?,
        }
        os::with_signals_blocked(|| fs::write(path, bytes))
    }

    pub fn has_room_for(&self, size: u64) -> bool {
        self.used + size <= SEGMENT_SIZE
    }

    pub fn append<'a>(&mut self, frames: impl IntoIterator<Item = Frame<'a>>) -> io::Result<()> {
        self.used += match &mut self.map {
            Some(map) => write_frames(frames, &mut map[self.used as usize..])?,
            // Cut back on failure, so that the reader does not take the torn frame for a loss.
            None => os::with_signals_blocked(|| {
                write_frames(frames, BufWriter::with_capacity(64 << 10, &self.file))
            })
            .inspect_err(|_| _ = self.file.set_len(self.used))?,
        };
        Ok(())
    }
}

fn write_frames<'a>(frames: impl IntoIterator<Item = Frame<'a>>, mut output: impl Write) -> io::Result<u64> {
    let size = frames.into_iter().map(|frame| frame.write(&mut output).map(|()| frame.size())).sum();
    output.flush().and(size)
}

fn create_new(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).open(path)
}

/// Makes a mapped segment for each one that is handed back.
pub struct Spares {
    ready: Receiver<(PathBuf, Segment)>,
    used: Sender<Option<Segment>>,
    thread: JoinHandle<()>,
}

impl Spares {
    pub fn start(folder: &Path) -> io::Result<Self> {
        let ((used, handed_back), (provide, ready)) = (channel(), channel());
        (0..MOST_MAPPED).for_each(|_| _ = used.send(None));
        let folder = folder.to_owned();
        let thread = os::spawn_thread("spvguard-spares", move || {
            for (number, full) in handed_back.into_iter().enumerate() {
                drop::<Option<Segment>>(full);
                let path = folder.join(format!("{number}.spare"));
                if !Segment::create_mapped(&path)
                    .is_ok_and(|spare| provide.send((path.clone(), spare)).is_ok())
                {
                    _ = fs::remove_file(path);
                    break;
                }
            }
        })?;
        Ok(Self { ready, used, thread })
    }

    /// Gives a spare its place in the journal, where one is ready.
    pub fn take(&self, path: impl FnOnce() -> PathBuf) -> io::Result<Option<Segment>> {
        self.ready
            .try_recv()
            .ok()
            .map(|(spare, segment)| fs::rename(spare, path()).map(|()| segment))
            .transpose()
    }

    pub fn hand_back(&self, full: Segment) {
        if full.is_mapped() {
            _ = self.used.send(Some(full));
        }
    }

    /// Deletes the spares. No file is made after this returns.
    pub fn stop(self) {
        if os::other_threads_are_gone() {
            return std::mem::forget(self);
        }
        drop(self.used);
        _ = self.thread.join();
        self.ready.into_iter().for_each(|(path, _)| _ = fs::remove_file(path));
    }
}
