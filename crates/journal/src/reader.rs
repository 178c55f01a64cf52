//! The checker's end of a journal.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use spvguard_calls::{CodeReader, CodeStore, ShaderHash};
use spvguard_os as os;

use super::frame::{CODE, Found, Frame, Frames, RECORD, START, STATE, Stop, Stored};
use super::paths::{CHECKPOINT, segment_number};
use super::segment::SEGMENT_SIZE;
use super::{JournalPaths, Record, VERSION};
use crate::paths::CHECKPOINT_DRAFT;

/// So that a long backlog does not use up the open files.
const MOST_OPENED_AHEAD: usize = 32;
/// Each segment with code stays open until a checkpoint.
const MOST_BEHIND: u64 = 256 * SEGMENT_SIZE;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("its journal has version {0}, and this spvguard reads up to {VERSION}: use a newer one")]
    UnknownVersion(u32),
    #[error("its journal's checkpoint is damaged, so the rest of the run cannot be checked; without {} the findings so far can be read", .0.display())]
    DamagedCheckpoint(PathBuf),
    #[error("a part of its journal cannot be opened: {0}")]
    Unopened(#[from] io::Error),
}

/// What a checkpoint holds beside code.
pub struct SavedState {
    /// Of the journal.
    pub version: u32,
    bytes: Vec<u8>,
    folder: PathBuf,
}

impl SavedState {
    pub fn decode<State: DeserializeOwned>(&self) -> Result<State, ReadError> {
        postcard::from_bytes(&self.bytes).map_err(|_| ReadError::DamagedCheckpoint(self.folder.clone()))
    }
}

pub struct Reader {
    pub(crate) paths: JournalPaths,
    version: u32,
    /// The segment being read and those after it. Open files outlast a deleted run folder.
    segments: BTreeMap<u64, Frames>,
    /// The segment being read, or the last one that was.
    pub(crate) number: u64,
    pub(crate) code: HashMap<ShaderHash, Stored>,
    /// The call that the last frames of code belong to has not been read yet.
    is_inside_call: bool,
    /// Bytes before the reading position that are still on disk.
    kept: u64,
    /// How many of those are the last checkpoint's.
    checkpoint_size: u64,
    /// What the last checkpoint held beside code, or a pause after one that failed.
    overhead: u64,
}

impl Reader {
    /// With the state that the last checkpoint was given.
    pub fn open(paths: JournalPaths) -> Result<(Self, Option<SavedState>), ReadError> {
        let checkpoint = paths
            .folders()
            .find_map(|folder| Some((File::open(folder.join(CHECKPOINT)).ok()?, folder.to_owned())));
        let (segments, code) = Default::default();
        let mut reader = Self {
            paths,
            version: VERSION,
            segments,
            number: 0,
            code,
            is_inside_call: false,
            kept: 0,
            checkpoint_size: 0,
            overhead: 0,
        };
        let Some((checkpoint, folder)) = checkpoint else { return Ok((reader, None)) };
        let payload = reader.load(checkpoint)?.unwrap_or_default();
        let Ok(((number, offset), bytes)) = postcard::take_from_bytes::<Position>(&payload) else {
            return Err(ReadError::DamagedCheckpoint(folder));
        };
        let state = SavedState { version: reader.version, bytes: bytes.into(), folder };
        reader.number = number.saturating_sub(1);
        reader.open_new_segments()?;
        if let Some(segment) = reader.segments.get_mut(&number) {
            (reader.number, segment.offset) = (number, offset.min(u64::MAX / 2));
        }
        Ok((reader, Some(state)))
    }

    /// Takes note of its code, and gives the payload of its last frame.
    fn load(&mut self, checkpoint: File) -> Result<Option<Vec<u8>>, ReadError> {
        let mut frames = Frames::new(checkpoint);
        while let Ok(found) = frames.next() {
            if found.frame.kind == STATE {
                let payload = found.frame.payload.to_vec();
                (self.kept, self.checkpoint_size, self.overhead) =
                    (frames.offset, frames.offset, payload.len() as u64);
                return Ok(Some(payload));
            }
            take(&found, &mut self.version, &mut self.code)?;
        }
        Ok(None)
    }

    /// `None` at the end of what is written so far.
    pub fn read(&mut self) -> Result<Option<Record>, ReadError> {
        loop {
            // Known before the read: only then does a failed read mean that this segment is over.
            let next = self.segments.range(self.number + 1..).next().map(|it| *it.0);
            let stop = match self.segments.get_mut(&self.number).map_or(Err(Stop::End), Frames::next) {
                Ok(found) => {
                    self.kept += found.frame.size();
                    self.is_inside_call = found.frame.kind == CODE;
                    match take(&found, &mut self.version, &mut self.code)? {
                        Some(record) => return Ok(Some(record)),
                        None => continue,
                    }
                }
                Err(stop) => stop,
            };
            match next {
                Some(next) => {
                    self.segments.remove(&self.number);
                    if std::mem::replace(&mut self.number, next) + 1 != next || matches!(stop, Stop::Torn) {
                        return Ok(Some(Record::Gap));
                    }
                }
                None if self.open_new_segments()? => {}
                None => return Ok(None),
            }
        }
    }

    /// Gives whether there were any. A segment that is there and cannot be opened must not pass for the journal's end.
    fn open_new_segments(&mut self) -> Result<bool, ReadError> {
        // A listing may miss a file that is made meanwhile. The next has all before the newest of this one.
        let Some(newest) = self.listing().map(|it| it.0).max().filter(|it| *it > self.number) else {
            return Ok(false);
        };
        let wanted = BTreeMap::from_iter(
            self.listing().filter(|(number, _)| (self.number + 1..=newest).contains(number)),
        );
        let known = self.segments.len();
        for (number, path) in wanted.into_iter().take(MOST_OPENED_AHEAD) {
            match File::open(path) {
                Ok(file) => _ = self.segments.insert(number, Frames::new(file)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(_) if self.segments.len() > known => break,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self.segments.len() > known)
    }

    fn listing(&self) -> impl Iterator<Item = (u64, PathBuf)> {
        let entries = self.paths.folders().flat_map(fs::read_dir).flatten().flatten();
        entries.filter_map(|entry| {
            Some((segment_number(&entry.file_name()).filter(|it| *it < u64::MAX)?, entry.path()))
        })
    }

    fn code(&self, hash: ShaderHash) -> Option<&Stored> {
        self.code.get(&hash)
    }

    /// In bytes, roughly: the segments after the one that is being read.
    pub fn backlog(&self) -> u64 {
        self.listing().filter(|it| it.0 > self.number).flat_map(|it| it.1.metadata()).map(|it| it.len()).sum()
    }

    /// One that goes on from the same place, and knows no earlier code.
    pub(crate) fn copy(&self) -> Self {
        Self { paths: self.paths.clone(), segments: self.segments.clone(), code: HashMap::new(), ..*self }
    }

    /// An older journal is only read to its end.
    pub fn can_checkpoint(&self) -> bool {
        self.version == VERSION && !self.is_inside_call
    }

    /// Whether enough has been read for `compact` to be worth asking.
    pub fn may_compact(&self) -> bool {
        self.can_checkpoint() && self.kept > 2 * (self.overhead + SEGMENT_SIZE)
    }

    /// Releases all that has been read, but for the `live` code and the `state`. It does so only
    /// once that at least halves the journal, which keeps the copying linear.
    pub fn compact<State: Serialize>(&mut self, live: &HashSet<ShaderHash>, state: impl FnOnce() -> State) {
        let live_size: u64 = live.iter().filter_map(|hash| self.code(*hash)).map(|it| it.length).sum();
        let is_due = self.kept > 2 * (live_size + self.overhead + SEGMENT_SIZE)
            || self.kept - self.checkpoint_size > MOST_BEHIND;
        if is_due && self.checkpoint(live, &state()).is_err() {
            self.overhead = self.kept / 2;
        }
    }

    pub fn checkpoint(&mut self, live: &HashSet<ShaderHash>, state: &impl Serialize) -> io::Result<()> {
        let folder = self.paths.folders().next().ok_or(io::ErrorKind::NotFound)?;
        let (draft, path) = (folder.join(CHECKPOINT_DRAFT), folder.join(CHECKPOINT));
        self.write_checkpoint(&draft, live, state).inspect_err(|_| _ = fs::remove_file(&draft))?;
        os::replace_file(draft, &path)?;
        os::sync_folder(folder)?;
        let checkpoint = File::open(path)?;
        self.code.clear();
        self.load(checkpoint).map_err(io::Error::other)?;
        // One from before the overflow would take room that the run folder needs.
        self.paths.folders().skip(1).for_each(|older| _ = fs::remove_file(older.join(CHECKPOINT)));
        self.listing().filter(|it| it.0 < self.number).for_each(|it| _ = fs::remove_file(it.1));
        Ok(())
    }

    fn write_checkpoint(
        &self,
        path: &Path,
        live: &HashSet<ShaderHash>,
        state: &impl Serialize,
    ) -> io::Result<()> {
        let mut output = BufWriter::new(File::create(path)?);
        Frame::start().write(&mut output)?;
        for stored in live.iter().filter_map(|hash| self.code(*hash)) {
            Frame::new(CODE, &stored.read()?).write(&mut output)?;
        }
        let position: Position = (self.number, self.segments.get(&self.number).map_or(0, |it| it.offset));
        let payload = postcard::to_stdvec(&(position, state)).map_err(io::Error::other)?;
        Frame::new(STATE, &payload).write(&mut output)?;
        output.into_inner()?.sync_data()
    }
}

/// Gives a record, and takes note of what any other frame says.
fn take(
    found @ Found { frame, .. }: &Found,
    version: &mut u32,
    code: &mut HashMap<ShaderHash, Stored>,
) -> Result<Option<Record>, ReadError> {
    match (frame.kind, frame.payload.first_chunk().map(|it| u32::from_le_bytes(*it))) {
        (START, Some(stated)) if stated > VERSION => return Err(ReadError::UnknownVersion(stated)),
        (START, Some(stated)) => *version = stated,
        // The first place stays, since each place that is in use keeps its segment open.
        (CODE, _) => _ = code.entry(ShaderHash(frame.checksum)).or_insert_with(|| found.place()),
        (RECORD, _) => return Ok(Some(Record::decode(*version, frame.payload).unwrap_or(Record::Gap))),
        _ => {}
    }
    Ok(None)
}

impl CodeStore for Reader {
    fn reader(&self, hash: ShaderHash) -> Option<CodeReader> {
        let stored = self.code(hash)?.clone();
        Some(Arc::new(move || stored.read()))
    }
}

/// A segment's number, and an offset in it.
type Position = (u64, u64);
