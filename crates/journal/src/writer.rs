//! The game's end of a journal.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use spvguard_calls::BorrowedCode;
use spvguard_os::{self as os, ClosedInForks};

use super::frame::{CODE, Frame, RECORD};
use super::paths::{lock_file_in, segment_name};
use super::segment::{SEGMENT_SIZE, Segment, Spares};
use super::{JournalPaths, LockOwner, Record};

/// Writes to a deleted file succeed, so we look, but too seldom to be felt in a burst.
const LOOK_FOR_DELETION: Duration = Duration::from_millis(1);

const SUMMARY_ROOM: usize = 64 << 10;
/// With no checker to release any, only this many of the first and of the last segments stay: 512 MiB.
const KEPT_UNREAD: [u64; 2] = [96, 32];

pub struct Writer {
    paths: JournalPaths,
    has_overflowed: bool,
    segment: Option<Segment>,
    number: u64,
    spares: Option<Spares>,
    last_look: Instant,
    /// What later records build on. It is repeated in the overflow, since the rest may be gone.
    preamble: Vec<Record>,
    encoded: Vec<u8>,
    /// One in each folder that it has written to.
    locks: Vec<ClosedInForks<File>>,
    /// Once there is no checker: the next segment to give up.
    next_dropped: Option<u64>,
    pub has_dropped: bool,
}

impl Writer {
    /// Nothing is on disk before the first record.
    pub fn new(paths: JournalPaths) -> Self {
        Self {
            paths,
            has_overflowed: false,
            segment: None,
            number: 0,
            spares: None,
            last_look: Instant::now(),
            preamble: Vec::new(),
            encoded: Vec::new(),
            locks: Vec::new(),
            next_dropped: None,
            has_dropped: false,
        }
    }

    /// Fails only where the overflow folder fails too.
    pub fn append(&mut self, code: &[BorrowedCode], record: &Record) -> io::Result<()> {
        match self.write(code, record) {
            Err(error) if !self.has_overflowed => {
                self.overflow(&error).and_then(|()| self.write(code, record))?
            }
            outcome => outcome?,
        }
        match record {
            Record::Started(_)
            | Record::System(_)
            | Record::Launch(_)
            | Record::Device(..)
            | Record::Replaceable(..)
            | Record::Replaced(_) => self.preamble.push(record.clone()),
            Record::DeviceDestroyed(id) => {
                self.preamble.retain(|it| !matches!(it, Record::Device(other, _) if other == id))
            }
            _ => {}
        }
        self.drop_middle()
    }

    /// Caps the journal's size, once no checker reads it.
    pub fn limit_size(&mut self) {
        self.next_dropped.get_or_insert(self.number + KEPT_UNREAD[0]);
    }

    /// The start has most of a game's shaders, and the end has the call that it dies in.
    fn drop_middle(&mut self) -> io::Result<()> {
        while let Some(number) = self.next_dropped.filter(|it| it + KEPT_UNREAD[1] <= self.number) {
            self.paths.folders().for_each(|folder| _ = fs::remove_file(folder.join(segment_name(number))));
            (self.next_dropped, self.has_dropped) = (Some(number + 1), true);
            self.preamble.clone().iter().try_for_each(|record| self.write(&[], record))?;
        }
        Ok(())
    }

    /// Makes sure that the checker can reach what was last appended.
    pub fn confirm(&mut self) -> io::Result<()> {
        if self.has_overflowed {
            Ok(())
        } else {
            self.look_for_deletion().or_else(|error| self.overflow(&error))
        }
    }

    fn look_for_deletion(&mut self) -> io::Result<()> {
        self.last_look = Instant::now();
        if self.segment.as_ref().is_some_and(Segment::is_deleted) {
            Err(io::ErrorKind::NotFound.into())
        } else {
            Ok(())
        }
    }

    /// After this the journal's folder can be deleted without a race.
    pub fn stop_preparing(&mut self) {
        if let Some(spares) = self.spares.take() {
            spares.stop();
        }
    }

    /// Only its locks stay. Windows deletes no file that is mapped.
    pub fn close(&mut self) {
        self.stop_preparing();
        self.segment = None;
    }

    fn write(&mut self, code: &[BorrowedCode], record: &Record) -> io::Result<()> {
        let mut encoded = std::mem::take(&mut self.encoded);
        encoded.clear();
        let encoded = postcard::to_extend(record, encoded).map_err(io::Error::other)?;
        let code = code.iter().map(|it| Frame { kind: CODE, checksum: it.hash.0, payload: it.bytes });
        let frames = code.chain([Frame::new(RECORD, &encoded)]);
        self.segment_for(frames.clone().map(|frame| frame.size()).sum())?.append(frames)?;
        self.encoded = encoded;
        Ok(())
    }

    fn segment_for(&mut self, size: u64) -> io::Result<&mut Segment> {
        if self.number == 0 && !self.has_overflowed {
            fs::create_dir_all(&self.paths.main)?;
            self.lock();
            // The game takes the room, since its own journal may fill the disk before the checker has started.
            _ = os::with_signals_blocked(|| fs::write(self.paths.reserve(), vec![b' '; SUMMARY_ROOM]));
            self.spares = Spares::start(&self.paths.main).ok();
        }
        if self.last_look.elapsed() > LOOK_FOR_DELETION {
            self.look_for_deletion()?;
        }
        if let Some(next) = self.next_segment(size)? {
            self.number += 1;
            if let (Some(full), Some(spares)) = (self.segment.replace(next), &self.spares) {
                spares.hand_back(full);
            }
        }
        self.segment.as_mut().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// `None` where the current one serves.
    fn next_segment(&self, size: u64) -> io::Result<Option<Segment>> {
        let current = self.segment.as_ref().filter(|it| it.has_room_for(size));
        if current.is_some_and(Segment::is_mapped) {
            return Ok(None);
        }
        let path = || self.folder().join(segment_name(self.number + 1));
        let spares = self.spares.as_ref().filter(|_| size < SEGMENT_SIZE / 2);
        match spares.map(|spares| spares.take(path)).transpose()?.flatten() {
            None if current.is_none() => Segment::create(&path()).map(Some),
            spare => Ok(spare),
        }
    }

    fn overflow(&mut self, cause: &io::Error) -> io::Result<()> {
        self.stop_preparing();
        self.has_overflowed = true;
        // A segment that could not even be started holds nothing, and its number is used again.
        _ = fs::remove_file(self.paths.main.join(segment_name(self.number + 1)));
        os::create_private_folder(&self.paths.overflow)?;
        self.lock();
        // The checker may not have opened it in time.
        if let Some(deleted) = self.segment.take().filter(Segment::is_deleted) {
            deleted.copy_to(&self.paths.overflow.join(segment_name(self.number)))?;
        }
        self.spares = Spares::start(&self.paths.overflow).ok();
        let mut records = self.preamble.clone();
        records.push(Record::Overflowed(os::describe_write_error(cause, &self.paths.main)));
        records.iter().try_for_each(|record| self.write(&[], record))
    }

    fn lock(&mut self) {
        let file = lock_file_in(self.folder(), LockOwner::Game).filter(|file| file.try_lock().is_ok());
        self.locks.extend(file.map(ClosedInForks::new));
    }

    fn folder(&self) -> &Path {
        if self.has_overflowed { &self.paths.overflow } else { &self.paths.main }
    }
}
